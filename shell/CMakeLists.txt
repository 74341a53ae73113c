# Installs the pipelines' scripts, and makes the completion of their flags and the tools' for bash and zsh.
set(scripts climb distil easy-train leela-train quickstart recipe-train selfplay-train)

get_property(tools GLOBAL PROPERTY plyline_tools)
list(REMOVE_ITEM tools leela-infer script-flags)
set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/zsh/site-functions/_quickstart
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lib/make-completion ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${share} ${tools} ${scripts}
    DEPENDS lib/make-completion lib/completion.awk script-flags ${tools} VERBATIM)
add_custom_target(completion ALL DEPENDS ${share}/zsh/site-functions/_quickstart)
install(DIRECTORY ${share} DESTINATION .)

# The scripts and the examples stand as they do in a checkout, with links between them and the tools.
set(home share/plyline)
install(PROGRAMS ${scripts} DESTINATION ${home}/shell)
install(DIRECTORY lib DESTINATION ${home}/shell FILES_MATCHING PATTERN *.bash PATTERN __pycache__ EXCLUDE
    REGEX "/(build|conda|gpu.*|pack)\\.bash$" EXCLUDE)
install(DIRECTORY ../examples DESTINATION ${home} USE_SOURCE_PERMISSIONS)
install(FILES ../README.md ../LICENSE DESTINATION ${home})

# install_link(PATH TARGET)
function(install_link path target)
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/${folder})
    file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/links/${path} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${path} DESTINATION ${folder})
endfunction()

install_link(${home}/build/bin ../../../bin)
foreach(script ${scripts})
    install_link(bin/${script} ../${home}/shell/${script})
endforeach()
