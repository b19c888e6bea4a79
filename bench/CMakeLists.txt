enable_language(CXX)

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
list(JOIN volley_float_options " " float_options)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/flags.txt "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${float_options}")
add_custom_target(volley_build_facts BYPRODUCTS build_facts.h VERBATIM COMMAND ${CMAKE_COMMAND}
    -DSOURCE=${PROJECT_SOURCE_DIR} "-DCOMPILER=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
    -DFLAGS_FILE=flags.txt -DOUTPUT=build_facts.h -P ${PROJECT_SOURCE_DIR}/cmake/BuildFacts.cmake)

# All but main, which volley-mpi shares.
file(GLOB bench_sources CONFIGURE_DEPENDS *.c level/*.c workload/*.c study/*.c report/*.c)
list(FILTER bench_sources EXCLUDE REGEX "/main.c$")
add_library(volley_benchmarks STATIC ${bench_sources})
volley_target_options(volley_benchmarks)
add_dependencies(volley_benchmarks volley_build_facts)
target_include_directories(volley_benchmarks PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH jansson>=2.14)
target_link_libraries(volley_benchmarks PUBLIC volley_support PkgConfig::JANSSON)
if(VOLLEY_HWLOC)
    target_include_directories(volley_benchmarks SYSTEM PRIVATE ${VOLLEY_HWLOC_LIBRARY_INCLUDE_DIRS})
    target_link_libraries(volley_benchmarks PRIVATE ${VOLLEY_HWLOC_LIBRARY_LINK_LIBRARIES})
    target_compile_definitions(volley_benchmarks PRIVATE HAS_HWLOC)
endif()

# A peer may need the newer C++ runtime that comes beside it. The folder is looked up now, because the peer's target is
# not visible from the tests' folder.
function(volley_link_beside peer)
  get_target_property(library ${peer} LOCATION)
  get_filename_component(folder ${library} DIRECTORY)
  target_link_directories(volley_benchmarks PUBLIC ${folder})
endfunction()

# The peers are optional.
find_package(embree 4 CONFIG QUIET)
if(NOT embree_FOUND)
  find_package(embree 3 CONFIG QUIET)
endif()
if(embree_FOUND)
  file(GLOB embree_sources CONFIGURE_DEPENDS embree/*.c)
  target_sources(volley_benchmarks PRIVATE ${embree_sources})
  target_compile_definitions(volley_benchmarks PRIVATE HAS_EMBREE=${embree_VERSION_MAJOR})
  target_link_libraries(volley_benchmarks PRIVATE embree)
  volley_link_beside(embree)
endif()

find_package(Jolt CONFIG QUIET)
if(Jolt_FOUND)
  # A package built for distribution lacks the profiler and the debug renderer, but names them for every release build.
  get_target_property(jolt_configurations Jolt::Jolt IMPORTED_CONFIGURATIONS)
  if(jolt_configurations STREQUAL DISTRIBUTION)
    get_target_property(jolt_definitions Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
    list(FILTER jolt_definitions EXCLUDE REGEX "CONFIG:|>$")
    set_target_properties(Jolt::Jolt PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${jolt_definitions};NDEBUG")
  endif()
  volley_link_beside(Jolt::Jolt)
  # In a library of its own, so that Jolt's instruction-set flags reach nothing else.
  add_library(volley_bench_jolt STATIC engine_jolt.cpp)
  volley_target_options(volley_bench_jolt)
  target_include_directories(volley_bench_jolt PRIVATE .)
  target_link_libraries(volley_bench_jolt PRIVATE Jolt::Jolt volley_support)
  target_compile_definitions(volley_benchmarks PRIVATE HAS_JOLT)
  target_link_libraries(volley_benchmarks PRIVATE volley_bench_jolt)
endif()
message(STATUS "volley-bench peers: Embree ${embree_FOUND}, Jolt ${Jolt_FOUND}")

function(volley_bench_program name)
    volley_program(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE volley_benchmarks)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

volley_bench_program(volley-bench main.c)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
    volley_bench_program(volley-mpi mpi/main.c mpi/ranks.c mpi/study.c mpi/trace.c)
    target_link_libraries(volley-mpi PRIVATE MPI::MPI_C)
endif()
