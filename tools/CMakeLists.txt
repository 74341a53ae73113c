# The loops are in the libraries.
add_compile_options(${quick_flags})

# What all tools share, without any net family: the entry point, and the guard of their outputs.
set(base_sources commands/output_guard.cpp commands/output_kinds.cpp commands/ordo_rank.cpp commands/tool_main.cpp)
add_library(plyline_tool_base STATIC ${base_sources})
target_include_directories(plyline_tool_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(plyline_tool_base PUBLIC plyline_train_run)

# The flags of every tool that reads recipes, since one recipe file serves them all.
file(GLOB command_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} commands/*.cpp)
list(REMOVE_ITEM command_sources ${base_sources})
add_library(plyline_commands STATIC ${command_sources})
target_link_libraries(plyline_commands PUBLIC plyline_tool_base plyline_families plyline_datagen_gen)

# match-run reads no recipe, so no other tool needs its flags.
file(GLOB match_flag_sources CONFIGURE_DEPENDS commands/match/*.cpp)
add_library(plyline_match_flags STATIC ${match_flag_sources})
target_include_directories(plyline_match_flags PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(plyline_match_flags PUBLIC plyline_match plyline_tool_base)

add_library(plyline_tune_flags STATIC commands/tune/tune_flags.cpp)
target_link_libraries(plyline_tune_flags PUBLIC plyline_match_flags plyline_tune)

add_custom_target(tools)
add_dependencies(tools includes)

# Installing writes this over a tool's search path for libraries, which must therefore have room for it.
set(installed_search_path $ORIGIN/../lib/plyline)
list(APPEND CMAKE_BUILD_RPATH ${installed_search_path})

# plyline_bare_tool(NAME LIBRARY...) builds NAME from the source file of that name, with "-" written as "_".
function(plyline_bare_tool name)
    string(REPLACE "-" "_" source ${name}.cpp)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${ARGN} plyline_tool_base)
    add_dependencies(tools ${name})
    set_property(GLOBAL APPEND PROPERTY plyline_tools ${name})
endfunction()

# The same for a tool that reads recipes.
function(plyline_tool name)
    plyline_bare_tool(${name} plyline_commands ${ARGN})
endfunction()

plyline_tool(batch-stream)
plyline_bare_tool(ordo-rank plyline_rating)
plyline_tool(train-step plyline_families_learners plyline_parallel_torch)
plyline_tool(self-play plyline_families_learners)
plyline_tool(bench-threads plyline_families_learners plyline_bench)
plyline_tool(train-ctl)
plyline_tool(run-watch plyline_monitor_dashboard)
plyline_tool(run-report plyline_monitor)
plyline_tool(chunk-convert plyline_data_convert)
plyline_tool(chunk-label)
plyline_tool(chunk-gen)
plyline_tool(chunk-stat plyline_data_survey)
plyline_tool(ckpt-export)
plyline_tool(net-describe)
plyline_tool(net-eval)
plyline_tool(net-uci)
plyline_tool(script-flags plyline_experiment)
target_sources(script-flags PRIVATE imitation_actions.cpp script_actions.cpp)
plyline_tool(deal-match plyline_douzero_torch)
plyline_bare_tool(leela-infer plyline_leela_torch)
plyline_bare_tool(match-tune plyline_tune_flags)
plyline_bare_tool(match-run plyline_match_flags)

get_property(tools GLOBAL PROPERTY plyline_tools)
install(CODE "set(tools ${tools})
    set(built [[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}]])
    set(search_path [[${installed_search_path}]])")
install(SCRIPT install.cmake)

# The tools that only load nets must not be able to load a library, or to start any program but leela-infer. They
# reach the code that can through the registries of flags and families, but never call it, so the linker drops it.
foreach(library commands datagen datagen_gen datagen_label leela_engine match syzygy)
    target_compile_options(plyline_${library} PRIVATE -ffunction-sections -fdata-sections)
endforeach()
foreach(tool ckpt-export leela-infer net-describe net-eval net-uci)
    target_link_options(${tool} PRIVATE LINKER:--gc-sections)
endforeach()
