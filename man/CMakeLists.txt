# NAME.SECTION.md becomes man/manSECTION/NAME.SECTION in the build folder, where man finds it from bin/.
find_program(MD2MAN go-md2man)
if(NOT MD2MAN)
    message(STATUS "go-md2man is not installed, so the man pages are not built")
    return()
endif()

set(fit_tables ${CMAKE_CURRENT_SOURCE_DIR}/fit_tables.awk)
set(literal_text ${CMAKE_CURRENT_SOURCE_DIR}/literal_text.sed)
file(GLOB sources CONFIGURE_DEPENDS *.md)
foreach(source ${sources})
    cmake_path(GET source STEM LAST_ONLY page)
    string(REGEX MATCH "[0-9]$" section ${page})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/man${section}/${page})
    add_custom_command(OUTPUT ${output}
        COMMAND ${MD2MAN} -in ${source} -out ${output}.raw
        COMMAND awk -f ${fit_tables} ${output}.raw > ${output}.fitted
        COMMAND sed -f ${literal_text} ${output}.fitted > ${output}
        COMMAND ${CMAKE_COMMAND} -E rm ${output}.raw ${output}.fitted
        DEPENDS ${source} ${fit_tables} ${literal_text} VERBATIM)
    list(APPEND pages ${output})
    install(FILES ${output} DESTINATION share/man/man${section})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
