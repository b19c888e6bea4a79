# The headers of a later release, made by adding a field to every struct that is passed with its size. Those that end in a
# hit grow with that.
set(added_bytes 16)
set(later ${CMAKE_CURRENT_BINARY_DIR}/later)
file(STRINGS ${PROJECT_SOURCE_DIR}/src/core/sized.h table REGEX "ROW\\(volley_")
string(REGEX MATCHALL "volley_[a-z_]+, [a-z_]+," grown "${table}")
list(TRANSFORM grown REPLACE ",.*" "")
list(JOIN grown "|" grown)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/volley/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers} ${PROJECT_SOURCE_DIR}/src/core/sized.h)
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX REPLACE "} (${grown}|volley_scene_desc);" "    uint8_t added[${added_bytes}];\n} \\1;" text "${text}")
  cmake_path(GET header FILENAME name)
  file(CONFIGURE OUTPUT ${later}/volley/${name} CONTENT "${text}" @ONLY)
endforeach()

# The library of that release. It has only the scalar kernels and is not optimised, so that it builds in seconds.
add_library(volley_later STATIC ${volley_sources} ${PROJECT_SOURCE_DIR}/src/simd/dispatch.c)
volley_target_options(volley_later)
target_include_directories(volley_later PRIVATE ${later} ${PROJECT_SOURCE_DIR}/src)
target_compile_options(volley_later PRIVATE -O0 -UNDEBUG)
target_compile_definitions(volley_later PRIVATE VOLLEY_THIS_ISA=scalar)
target_link_libraries(volley_later PUBLIC m)

function(volley_sizes_suite name headers library)
  add_executable(${name} sizes_test.c)
  volley_target_options(${name})
  target_include_directories(${name} BEFORE PRIVATE ${headers})
  target_compile_options(${name} PRIVATE ${criterion_options})
  target_link_libraries(${name} PRIVATE ${library} PkgConfig::CRITERION)
  if(library STREQUAL Volley::volley AND TARGET Volley::io)
    target_link_libraries(${name} PRIVATE Volley::io)
    target_compile_definitions(${name} PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
  endif()
  add_test(NAME ${name} COMMAND ${name} --timeout 300)
endfunction()

# The folder 1.0 holds the headers of that release, and never changes.
volley_sizes_suite(release_1_0_tests 1.0 Volley::volley)
volley_sizes_suite(shorter_struct_tests 1.0 volley_later)
volley_sizes_suite(longer_struct_tests ${later} Volley::volley)
target_compile_definitions(longer_struct_tests PRIVATE LONGER_STRUCTS ADDED_BYTES=${added_bytes})

# Each source is linted once, with the headers that are in the repository.
set_target_properties(volley_later shorter_struct_tests longer_struct_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
