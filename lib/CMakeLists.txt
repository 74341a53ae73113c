# plyline_library(FOLDER DEPENDENCY...) builds FOLDER/*.cpp as plyline_FOLDER, with "/" written as "_".
# The libraries stand in dependency order: each may include only from those that it names, and from theirs.
function(plyline_library folder)
    string(REPLACE "/" "_" name plyline_${folder})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(${name} STATIC ${sources})
    file(GLOB cuda_sources CONFIGURE_DEPENDS ${folder}/*.cu)
    if(PLYLINE_CUDA AND cuda_sources)
        target_sources(${name} PRIVATE ${cuda_sources})
        target_link_libraries(${name} PUBLIC CUDA::cudart)
    endif()
    foreach(source ${sources})
        # Highway's kernels include themselves, so they cannot be part of a unity file.
        file(STRINGS ${source} is_kernel REGEX "hwy/foreach_target.h")
        if(is_kernel)
            set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
        endif()
    endforeach()
    target_link_libraries(${name} PUBLIC plyline_settings ${ARGN})

    set(usable ${folder})
    foreach(dependency ${ARGN})
        list(APPEND usable ${usable_by_${dependency}})
    endforeach()
    list(REMOVE_DUPLICATES usable)
    set(usable_by_${name} ${usable} PARENT_SCOPE)
    list(JOIN usable " " rule)
    set(include_rules "${include_rules}${rule}\n" PARENT_SCOPE)
endfunction()

# plyline_compile_quickly(LIBRARY...) is for code that no loop over samples runs. -O1 compiles it a third sooner.
set(quick_flags $<$<CONFIG:Release>:-O1> CACHE INTERNAL "")
function(plyline_compile_quickly)
    foreach(name ${ARGN})
        target_compile_options(plyline_${name} PRIVATE ${quick_flags})
    endforeach()
endfunction()

# plyline_messages(NAME FILE) builds the classes of a .proto file, which is no code of ours to warn of or lint.
function(plyline_messages name file)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
    string(REPLACE .proto .pb stem ${generated}/${file})
    file(MAKE_DIRECTORY ${generated})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h DEPENDS ${file}
        COMMAND ${PLYLINE_PROTOC} --cpp_out=${generated} ${file} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
    add_library(${name} STATIC ${stem}.cc)
    target_include_directories(${name} SYSTEM PUBLIC ${generated})
    target_link_libraries(${name} PUBLIC protobuf::libprotobuf-lite)
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Highway compiles a kernel once for each of its targets. Ours are AVX-512, AVX2, SSE4 and NEON. Of NEON only
# the baseline: for the others, GCC cannot compile a std::array of vectors.
set(unused_targets "HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_DL|HWY_SSSE3|HWY_SSE2|HWY_ALL_SVE|HWY_NEON|HWY_NEON_BF16")
add_library(plyline_simd INTERFACE)
target_link_libraries(plyline_simd INTERFACE hwy::hwy)
target_compile_definitions(plyline_simd INTERFACE "HWY_DISABLED_TARGETS=(${unused_targets}|HWY_AVX3_ZEN4)")

plyline_library(core nlohmann_json::nlohmann_json cxxopts::cxxopts zstd::libzstd_shared ZLIB::ZLIB ${XXHASH_LIBRARY})
target_link_libraries(plyline_core PRIVATE LibArchive::LibArchive BZip2::BZip2 ICU::uc)
target_include_directories(plyline_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(plyline_core PRIVATE CXXOPTS_NO_REGEX)
set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS PLYLINE_VERSION="${PROJECT_VERSION}")

# The bfloat16 dot product comes with Highway's target for Zen 4, which nothing else gains from.
plyline_library(kernels plyline_core)
target_link_libraries(plyline_kernels PRIVATE hwy::hwy)
target_compile_definitions(plyline_kernels PRIVATE "HWY_DISABLED_TARGETS=(${unused_targets})")
# With this pass, GCC copies every integer accumulator at each turn of a loop.
set(for_integer_sums $<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre>)
target_compile_options(plyline_kernels PRIVATE ${for_integer_sums})

plyline_library(chess plyline_core)
target_link_libraries(plyline_chess PRIVATE hwy::hwy)

plyline_library(syzygy plyline_chess)
target_link_libraries(plyline_syzygy PRIVATE ${CMAKE_DL_LIBS})

plyline_library(data plyline_chess)
plyline_library(data/convert plyline_data)
plyline_library(data/survey plyline_data)
target_link_libraries(plyline_data_survey PRIVATE hwy::hwy_contrib)

plyline_library(stream plyline_core)
target_include_directories(plyline_stream SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})

plyline_library(parallel plyline_stream)
plyline_library(parallel/torch plyline_parallel)
target_link_libraries(plyline_parallel_torch PRIVATE torch)
target_compile_definitions(plyline_parallel_torch PRIVATE USE_C10D_GLOO $<$<BOOL:${PLYLINE_CUDA}>:USE_C10D_NCCL>)
foreach(header algorithm common/error context rendezvous/store transport/device)
    file(CONFIGURE OUTPUT gloo/gloo/${header}.h CONTENT "#include \"parallel/torch/gloo_declarations.h\"\n")
endforeach()
target_include_directories(plyline_parallel_torch PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/gloo)

plyline_library(train/optim plyline_kernels)
target_link_libraries(plyline_train_optim PRIVATE plyline_simd)
plyline_library(train/model plyline_train_optim)
plyline_library(train plyline_train_model plyline_stream)
plyline_library(train/formats plyline_train)
target_link_libraries(plyline_train_formats PRIVATE LibArchive::LibArchive)
plyline_library(train/run plyline_train_formats)
plyline_messages(plyline_events train/run/event.proto)
target_link_libraries(plyline_train_run PRIVATE plyline_events absl::crc32c)
plyline_library(train/loop plyline_train_run plyline_parallel)
plyline_library(train/torch plyline_train)
target_link_libraries(plyline_train_torch PRIVATE torch)

plyline_library(gpu plyline_train)

plyline_library(selfplay plyline_train_loop)

plyline_library(search plyline_chess)

plyline_library(match plyline_syzygy)

plyline_library(tune plyline_match)

plyline_library(datagen plyline_data_convert plyline_match plyline_search plyline_stream)
plyline_library(datagen/gen plyline_datagen plyline_stream plyline_syzygy)
plyline_library(datagen/label plyline_datagen plyline_syzygy)

plyline_library(nnue/model plyline_data plyline_train)
plyline_library(nnue/description plyline_nnue_model)
# The presets are part of the program. Stockfish's stand oldest first, the order in which a file is matched to them.
set(presets sf12 sf15.1 sf16 sf16.1 sf17 sf-small sf18 sf19 sf-dev-2026-08 sf-dev-2026-10)
file(GLOB preset_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nnue/presets nnue/presets/*.net)
list(TRANSFORM preset_files REPLACE "[.]net$" "")
list(APPEND presets ${preset_files})
list(REMOVE_DUPLICATES presets)
foreach(preset ${presets})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS nnue/presets/${preset}.net)
    file(READ nnue/presets/${preset}.net text)
    string(APPEND preset_list "{\"${preset}\", R\"net(${text})net\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets/presets.inc CONTENT "@preset_list@" @ONLY)
target_include_directories(plyline_nnue_description PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets)
plyline_library(nnue plyline_nnue_description plyline_train_formats plyline_simd)

plyline_library(nnue/learner plyline_nnue)
plyline_library(nnue/tuned plyline_nnue_learner plyline_simd)
# The dot product of 16-bit integers, VNNI, comes with Highway's target AVX3_DL.
string(REPLACE HWY_AVX3_DL HWY_AVX3_ZEN4 unused_by_nnue "${unused_targets}")
target_compile_options(plyline_nnue_tuned PUBLIC -UHWY_DISABLED_TARGETS "-DHWY_DISABLED_TARGETS=(${unused_by_nnue})")
target_compile_options(plyline_nnue_tuned PRIVATE ${for_integer_sums})
plyline_library(nnue/gpu plyline_nnue_learner plyline_gpu)
plyline_library(nnue/torch plyline_nnue_tuned plyline_nnue_gpu plyline_train_torch)
target_link_libraries(plyline_nnue_torch PRIVATE torch)

plyline_library(nnue/engine plyline_nnue plyline_search plyline_simd)
target_link_libraries(plyline_nnue_engine PRIVATE OpenSSL::Crypto)

plyline_library(leela plyline_data plyline_train plyline_simd)
plyline_library(leela/tuned plyline_leela plyline_kernels plyline_simd)
plyline_library(leela/data plyline_leela)
target_link_libraries(plyline_leela_data PRIVATE LibArchive::LibArchive libdeflate::libdeflate_shared)

plyline_library(leela/data/convert plyline_leela_data)
target_link_libraries(plyline_leela_data_convert PRIVATE libdeflate::libdeflate_shared ICU::uc)
plyline_library(leela/data/rescore plyline_leela_data_convert plyline_datagen_label)
plyline_library(leela/engine plyline_leela_tuned plyline_train_formats plyline_search libdeflate::libdeflate_shared)
plyline_messages(plyline_lc0_net leela/engine/lc0_net.proto)
target_link_libraries(plyline_leela_engine PRIVATE plyline_lc0_net)
plyline_library(leela/torch plyline_leela_engine plyline_leela_tuned plyline_train_torch)
target_link_libraries(plyline_leela_torch PRIVATE torch)

plyline_library(leela/teacher plyline_leela_data_rescore plyline_leela_engine)

plyline_library(doudizhu plyline_chess)
plyline_library(douzero plyline_doudizhu plyline_kernels plyline_selfplay)
plyline_library(douzero/tuned plyline_douzero plyline_simd)
plyline_library(douzero/torch plyline_douzero_tuned plyline_train_torch)
target_link_libraries(plyline_douzero_torch PRIVATE torch)

plyline_library(tinychess plyline_selfplay plyline_search plyline_kernels)
plyline_library(tinychess/torch plyline_tinychess plyline_train_torch)
target_link_libraries(plyline_tinychess_torch PRIVATE torch)

plyline_library(families plyline_tinychess plyline_douzero plyline_leela_teacher plyline_nnue_engine)

plyline_library(families/learners plyline_families plyline_douzero_torch plyline_leela_torch plyline_tinychess_torch plyline_nnue_torch)
target_compile_definitions(plyline_families_learners PRIVATE $<$<BOOL:${PLYLINE_CUDA}>:PLYLINE_CUDA>)

plyline_library(bench plyline_families)

plyline_library(rating plyline_chess)
target_link_libraries(plyline_rating PRIVATE ICU::uc)
# No square root here is of a negative number, so none needs a call that could set errno.
target_compile_options(plyline_rating PRIVATE -fno-math-errno)

plyline_library(experiment plyline_rating plyline_match)

plyline_library(monitor plyline_train_run plyline_experiment plyline_tune)
plyline_library(monitor/dashboard plyline_monitor ftxui::component)

plyline_compile_quickly(
    bench douzero_torch events experiment families families_learners lc0_net leela_torch monitor monitor_dashboard
    nnue_description nnue_torch parallel parallel_torch train_loop train_torch tune)

file(CONFIGURE OUTPUT include-rules CONTENT "${include_rules}")
file(GLOB_RECURSE checked_files CONFIGURE_DEPENDS *.cpp *.cu *.h)
add_custom_command(OUTPUT includes-checked
    COMMAND ${CMAKE_COMMAND} -DLIB=${CMAKE_CURRENT_SOURCE_DIR} -DRULES=include-rules
        -P ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch includes-checked
    DEPENDS ${checked_files} check_includes.cmake ${CMAKE_CURRENT_BINARY_DIR}/include-rules VERBATIM)
add_custom_target(includes ALL DEPENDS includes-checked)
