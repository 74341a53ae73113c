# Puts every target under PLYLINE_SANITIZER. .ci/sanitize runs the tests so.
if(PLYLINE_SANITIZER STREQUAL address)
    # The large arrays are mapped, where it sees no bounds, so the standard library checks their spans.
    set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
elseif(PLYLINE_SANITIZER STREQUAL thread)
    # The only fences order memory between processes, where it sees nothing anyway.
    set(flags -fsanitize=thread -Wno-tsan)
else()
    message(FATAL_ERROR "PLYLINE_SANITIZER is ${PLYLINE_SANITIZER}, not address or thread")
endif()
# The tests load modules into the system's programs too, which have no sanitizer.
set(checked $<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>)
target_compile_options(plyline_settings INTERFACE "$<$<AND:${checked},$<COMPILE_LANGUAGE:CXX>>:${flags};-O1;-g1>")
target_link_options(plyline_settings INTERFACE "$<${checked}:${flags}>")

add_library(sanitizer_defaults OBJECT defaults.cpp)
target_compile_definitions(sanitizer_defaults PRIVATE REPORT_PATH="${PROJECT_BINARY_DIR}/reports/report")
target_sources(plyline_settings INTERFACE
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:sanitizer_defaults>>)
