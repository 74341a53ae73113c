find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.cpp)
add_library(plyline_test_support STATIC ${support_sources})
target_include_directories(plyline_test_support PUBLIC unit)
target_link_libraries(plyline_test_support PUBLIC plyline_core GTest::gtest GTest::gtest_main)
target_link_libraries(plyline_test_support PRIVATE LibArchive::LibArchive)
target_compile_definitions(plyline_test_support PRIVATE OWN_DATA_DIR="${CMAKE_CURRENT_SOURCE_DIR}/data")

# plyline_tests(FOLDER LIBRARY...) builds unit/FOLDER/*.cpp as the program FOLDER_tests.
function(plyline_tests folder)
    file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE plyline_test_support ${ARGN})
    # Test bodies are not where the time goes, and they compile much faster so.
    target_compile_options(${folder}_tests PRIVATE -O1)
    set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

# The opponent in the command-line tests of match-run.
add_executable(mock-engine cli/mock_engine.cpp)
target_link_libraries(mock-engine PRIVATE plyline_chess)
set_target_properties(mock-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What the tests of match-tune tune.
add_executable(tunable-engine cli/tunable_engine.cpp)
target_link_libraries(tunable-engine PRIVATE plyline_chess)
set_target_properties(tunable-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What tests/faults loads into a tool to stop it at a chosen moment.
add_library(tripwire MODULE faults/tripwire.cpp)
target_link_libraries(tripwire PRIVATE plyline_settings ${CMAKE_DL_LIBS} rt)

# The fixed opponents of tests/bench/tinychess-strength.
add_executable(chess-opponent bench/chess_opponent.cpp)
target_link_libraries(chess-opponent PRIVATE plyline_search)
set_target_properties(chess-opponent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What limits a step: this CPU's ceilings, and the host's share of a GPU's step.
add_executable(cpu-ceilings bench/cpu_ceilings.cpp)
target_include_directories(cpu-ceilings PRIVATE .)
target_link_libraries(cpu-ceilings PRIVATE plyline_core hwy::hwy)
target_compile_definitions(cpu-ceilings PRIVATE $<TARGET_PROPERTY:plyline_kernels,COMPILE_DEFINITIONS>)
target_compile_options(cpu-ceilings PRIVATE $<TARGET_PROPERTY:plyline_kernels,COMPILE_OPTIONS>)
add_library(avx2-only MODULE bench/avx2_only.cpp)
target_link_libraries(avx2-only PRIVATE plyline_settings hwy::hwy)
add_executable(gpu-host-share bench/gpu_host_share.cpp)
target_link_libraries(gpu-host-share PRIVATE plyline_nnue_gpu plyline_bench)
set_target_properties(cpu-ceilings PROPERTIES UNITY_BUILD OFF)
set_target_properties(cpu-ceilings gpu-host-share PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

plyline_tests(core)
plyline_tests(kernels plyline_kernels hwy::hwy)
plyline_tests(learner plyline_nnue_torch plyline_nnue_engine)
plyline_tests(stream plyline_stream)
plyline_tests(chess plyline_chess)
plyline_tests(datagen plyline_datagen)
plyline_tests(syzygy plyline_syzygy)
plyline_tests(match plyline_match_flags)
plyline_tests(tune plyline_tune_flags)
plyline_tests(scripts plyline_commands)
plyline_tests(experiment plyline_experiment)
plyline_tests(train plyline_train_loop)
plyline_tests(ranks plyline_train_loop)
plyline_tests(selfplay plyline_selfplay)
plyline_tests(tinychess plyline_tinychess)
plyline_tests(monitor plyline_monitor_dashboard)
plyline_tests(nnue plyline_nnue)
plyline_tests(engine plyline_nnue_engine)
plyline_tests(search plyline_search)
plyline_tests(leela_learner plyline_leela_torch plyline_train_formats)
plyline_tests(leela_data plyline_leela_data_convert libdeflate::libdeflate_shared)
plyline_tests(leela_engine plyline_leela_engine plyline_lc0_net)
plyline_tests(data plyline_data_convert plyline_data_survey)
plyline_tests(bench plyline_bench)
plyline_tests(rating plyline_rating)
plyline_tests(doudizhu plyline_doudizhu)
plyline_tests(douzero plyline_families_learners)
plyline_tests(devices plyline_families_learners plyline_bench torch ${CMAKE_DL_LIBS})

# The GPU back end's tests run on a simulated grid, with all its code under the sanitizers, and on a real one.
set(gpu_test_sources unit/learner/back_end_cases.cpp unit/learner/random_batch.cpp)
file(GLOB gpu_sources CONFIGURE_DEPENDS ../lib/gpu/*.cpp ../lib/nnue/gpu/*.cpp)
plyline_tests(gpu plyline_nnue_torch)
target_sources(gpu_tests PRIVATE ${gpu_test_sources} unit/learner/trajectories.cpp ${gpu_sources})
if(NOT PLYLINE_SANITIZER)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(gpu_tests PRIVATE ${sanitizers})
    target_link_options(gpu_tests PRIVATE ${sanitizers})
endif()
# It takes the longest, so it starts first.
set_tests_properties(gpu PROPERTIES COST 100)
if(PLYLINE_CUDA)
    plyline_tests(cuda plyline_nnue_torch)
    target_sources(cuda_tests PRIVATE ${gpu_test_sources} unit/gpu/gpu_learner_cases.cpp)
endif()

add_subdirectory(fuzz)
plyline_tests(fuzz plyline_fuzz)
