cmake_minimum_required(VERSION 3.25)
project(plyline VERSION 0.1.0 LANGUAGES CXX)

option(PLYLINE_WERROR "Turn on strict compiler warnings, as errors" OFF)
option(PLYLINE_TESTS "Build the unit tests" ON)
set(PLYLINE_SANITIZER "" CACHE STRING "Build everything with a sanitizer: address, which brings UBSan, or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(ICU REQUIRED COMPONENTS uc)
find_package(BZip2 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(cxxopts REQUIRED)
find_package(fmt REQUIRED)
find_package(ftxui REQUIRED)
find_package(hwy REQUIRED)
find_package(libdeflate REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(zstd REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/interprocess/mapped_region.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
# Before libtorch, whose wheel would otherwise define an empty target of protobuf's name.
find_package(Protobuf CONFIG REQUIRED)
set(PLYLINE_PROTOC protobuf::protoc CACHE STRING "protoc, of libprotobuf's version")
include(lib/libtorch.cmake)

# What every target of ours is compiled with.
add_library(plyline_settings INTERFACE)
target_include_directories(plyline_settings INTERFACE ${PROJECT_SOURCE_DIR}/lib)
set(warnings
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast -Wnon-virtual-dtor
    -Woverloaded-virtual -Wimplicit-fallthrough -Wno-missing-field-initializers -Werror)
set(cxx_flags
    # Looking for warnings takes 6% of the time, and collecting GCC's garbage before it has 512 MB as much.
    "$<$<BOOL:${PLYLINE_WERROR}>:${warnings}>"
    $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>
    # Streams are the same on every machine, so the compiler may not fuse a multiply and an add unasked.
    -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # The baseline has POPCNT. Wider SIMD is chosen at run time.
    list(APPEND cxx_flags -march=x86-64-v2)
    # Highway then takes it for its target SSE4, and compiles no kernel for an older one.
    target_compile_definitions(plyline_settings INTERFACE HWY_DISABLE_PCLMUL_AES)
endif()
# The host code that nvcc generates has line directives and casts that the stricter warnings refuse.
set(cuda_flags --expt-relaxed-constexpr -lineinfo -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers
    $<$<BOOL:${PLYLINE_WERROR}>:--Werror=all-warnings>)
target_compile_options(plyline_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_link_options(plyline_settings INTERFACE LINKER:--as-needed)
target_link_libraries(plyline_settings INTERFACE fmt::fmt Threads::Threads)
if(PLYLINE_SANITIZER)
    add_subdirectory(tests/sanitizers)
endif()

add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(shell)
add_subdirectory(man)
if(PLYLINE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME plyline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
