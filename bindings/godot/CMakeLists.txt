# The Godot add-on. It is packed as addons/volley in the build folder, and as volley-godot.zip.
cmake_minimum_required(VERSION 3.22)
project(VolleyGodot LANGUAGES C)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(GODOT NAMES $ENV{GODOT} godot godot4 REQUIRED DOC "Godot 4.4 or later, which writes the interface's header")
add_custom_command(OUTPUT gdextension_interface.h COMMAND ${GODOT} --headless --quiet --dump-gdextension-interface VERBATIM)

# The work runs on Godot's threads.
foreach(option THREADS OPENMP HWLOC)
    set(VOLLEY_${option} OFF)
endforeach()
set(VOLLEY_QHULL ON)
add_subdirectory(../.. volley)

set(addon ${PROJECT_BINARY_DIR}/addons/volley)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(volley_godot MODULE ${sources} gdextension_interface.h)
volley_target_options(volley_godot)
target_include_directories(volley_godot SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(volley_godot PRIVATE Volley::volley)
set_target_properties(volley_godot PROPERTIES C_VISIBILITY_PRESET hidden PREFIX lib LIBRARY_OUTPUT_DIRECTORY $<1:${addon}/bin>
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

# A player's machine has no qhull, so a shared one goes along.
set(dependencies "")
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(volley_godot PRIVATE LINKER:--exclude-libs,ALL)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${QHULL_LIBRARY} OUTPUT_VARIABLE headers)
    if(headers MATCHES "SONAME +([^\n]+)")
        configure_file(${QHULL_LIBRARY} ${addon}/bin/${CMAKE_MATCH_1} COPYONLY)
        set(dependencies "linux = {\"bin/${CMAKE_MATCH_1}\": \"\"}")
    endif()
endif()
configure_file(volley.gdextension.in ${addon}/volley.gdextension @ONLY)
file(GLOB scripts CONFIGURE_DEPENDS addon/*)
foreach(script ${scripts} ../../LICENSE)
    configure_file(${script} ${addon} COPYONLY)
endforeach()
add_custom_target(pack ALL COMMAND ${CMAKE_COMMAND} -E tar cf volley-godot.zip --format=zip addons VERBATIM)
add_dependencies(pack volley_godot)
