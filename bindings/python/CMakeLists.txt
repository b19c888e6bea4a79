# The libraries that go into the wheel. pyproject.toml drives this.
cmake_minimum_required(VERSION 3.22)
project(VolleyPython LANGUAGES C CXX)

set(BUILD_SHARED_LIBS ON)
set(VOLLEY_IO ON)
# Python programs fork, which OpenMP does not survive, and they do not pin threads.
set(VOLLEY_OPENMP OFF)
set(VOLLEY_HWLOC OFF)
set(VOLLEY_QHULL ON)
add_subdirectory(../.. volley)

# A wheel cannot hold the links that a versioned library has. The names keep them apart from an installed Volley.
foreach(library volley volley_io)
    set_property(TARGET ${library} PROPERTY VERSION)
    set_property(TARGET ${library} PROPERTY SOVERSION)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${library}_python SUFFIX .so)
endforeach()
install(TARGETS volley volley_io LIBRARY DESTINATION volley)
install(FILES ../../LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
