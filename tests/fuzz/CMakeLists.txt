# Every build compiles the targets, for fuzz_tests to replay. tests/fuzz/run makes the fuzzer, with Clang.
option(PLYLINE_FUZZER "Link the fuzz targets with libFuzzer" OFF)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(plyline_fuzz STATIC ${sources})
target_include_directories(plyline_fuzz PUBLIC ..)
target_compile_options(plyline_fuzz PRIVATE -O1)
target_link_libraries(plyline_fuzz PUBLIC
    plyline_test_support plyline_commands plyline_tune_flags plyline_bench plyline_monitor plyline_rating
    plyline_nnue_tuned plyline_leela_tuned)

if(PLYLINE_FUZZER)
    add_executable(fuzzer $<TARGET_OBJECTS:plyline_fuzz>)
    target_link_libraries(fuzzer PRIVATE plyline_fuzz)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
