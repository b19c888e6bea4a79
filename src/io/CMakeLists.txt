enable_language(CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(VOLLEY_IO_LIBRARIES REQUIRED NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH
    jansson tinygltf draco assimp libzip libpng zlib)
# meshoptimizer has no pkg-config file, and GLU's asks for all of OpenGL, where only its tessellator is used.
find_library(MESHOPTIMIZER_LIBRARY meshoptimizer REQUIRED)
find_path(MESHOPTIMIZER_INCLUDE_DIR meshoptimizer.h REQUIRED)
find_library(GLU_LIBRARY GLU REQUIRED)
find_path(GLU_INCLUDE_DIR GL/glu.h REQUIRED)

# The programs get a copy of these, since a shared libvolley_io hides its own.
add_library(volley_text OBJECT ../text/decoder.c ../text/numbers.cpp)
volley_library_options(volley_text)

file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(volley_io ${io_sources} $<TARGET_OBJECTS:volley_text>)
add_library(Volley::io ALIAS volley_io)
volley_library_options(volley_io)
set_target_properties(volley_io PROPERTIES EXPORT_NAME io)
target_include_directories(volley_io SYSTEM PRIVATE ${VOLLEY_IO_LIBRARIES_INCLUDE_DIRS}
    ${MESHOPTIMIZER_INCLUDE_DIR} ${GLU_INCLUDE_DIR})
target_link_libraries(volley_io PUBLIC volley)
volley_link_privately(volley_io ${VOLLEY_IO_LIBRARIES_LINK_LIBRARIES}
    ${MESHOPTIMIZER_LIBRARY} ${GLU_LIBRARY})
set_target_properties(volley_io PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(volley_io volley_text PROPERTIES CXX_VISIBILITY_PRESET hidden)

# A program in C does not bring C++'s runtime by itself.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(std)?c[+][+]$")
list(TRANSFORM cxx_runtime PREPEND -l)
volley_link_privately(volley_io ${cxx_runtime})
if(BUILD_SHARED_LIBS AND UNIX AND NOT APPLE)
    target_link_options(volley_io PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
