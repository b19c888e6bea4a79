# What the tests share. It needs no Criterion, so the plain programs can run under an emulator or a thread sanitizer.
add_library(volley_test_support STATIC support/model.c support/allocator.c support/digest.c support/ball.c
    ${PROJECT_SOURCE_DIR}/tools/support/reference.c)
volley_target_options(volley_test_support)
target_include_directories(volley_test_support PUBLIC support ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(volley_test_support PUBLIC Volley::volley)

function(volley_plain_test name)
  volley_program(${name} programs/${name}.c)
  target_link_libraries(${name} PRIVATE volley_test_support ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

volley_plain_test(same_bits)
volley_plain_test(soak)
if(VOLLEY_EXAMPLES)
  volley_plain_test(manual)
  target_include_directories(manual PRIVATE ${PROJECT_BINARY_DIR}/examples)
endif()
if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  find_package(Threads REQUIRED)
  volley_plain_test(stress Threads::Threads)
endif()

# OpenMP binds the first thread as the program loads, so only a new process shows what that does to the count of cores.
if(VOLLEY_OPENMP AND UNIX AND NOT CMAKE_CROSSCOMPILING)
  volley_program(default_threads programs/default_threads.c)
  add_test(NAME default_threads COMMAND sh -c
    "[ $($0) = $(OMP_PROC_BIND=true $0) ] && [ $($0) = $(OMP_PLACES=cores $0) ] && $0" $<TARGET_FILE:default_threads>)
endif()

option(VOLLEY_FUZZERS "Build the libFuzzer targets, with clang" OFF)
if(VOLLEY_FUZZERS)
    foreach(name api scene cooked capture bsp id_tech_4 meshes tables)
        volley_program(fuzz_${name} fuzz/${name}.c fuzz/fuzz.c)
        target_link_libraries(fuzz_${name} PRIVATE volley_benchmarks z -fsanitize=fuzzer)
        target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    endforeach()
endif()

# The inline kernels, compiled as the library compiles them. They reach hidden symbols.
set(probe_libraries "")
foreach(isa sse2 avx2 avx512 neon)
    if(TARGET volley_${isa} AND NOT BUILD_SHARED_LIBS)
        add_library(probes_${isa} OBJECT simd/probes.c simd/frustum_probe.c)
        volley_target_options(probes_${isa})
        foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
            set_property(TARGET probes_${isa} PROPERTY ${property} $<TARGET_PROPERTY:volley_${isa},${property}>)
        endforeach()
        if(SIMDE_INCLUDE_DIR)
            target_include_directories(probes_${isa} SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
        endif()
        string(TOUPPER ${isa} ISA)
        target_compile_definitions(probes_${isa} INTERFACE VOLLEY_HAS_${ISA})
        list(APPEND probe_libraries probes_${isa})
    endif()
endforeach()

option(VOLLEY_CRITERION "Build the tests that need Criterion" ON)
if(NOT VOLLEY_CRITERION)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Criterion's macros convert freely.
set(criterion_options -Wno-conversion -Wno-format-nonliteral -Wno-pedantic)

function(volley_suite name)
  file(GLOB suite_sources CONFIGURE_DEPENDS ${ARGN})
  volley_program(${name} ${suite_sources})
  target_link_libraries(${name} PRIVATE volley_test_support PkgConfig::CRITERION Threads::Threads)
  target_compile_options(${name} PRIVATE ${criterion_options})
  add_test(NAME ${name} COMMAND ${name} --timeout 300)
endfunction()

volley_suite(library_tests support/checks.c shape/*.c world/*.c narrowphase/*.c commit/*.c traverse/*.c query/*.c
    batch/*.c area/*.c sight/*.c debug/*.c capture/*.c threads/jobs_test.c threads/pool_test.c)
if(NOT BUILD_SHARED_LIBS)
  target_sources(library_tests PRIVATE core/sized_test.c threads/topology_test.c) # They reach hidden symbols
endif()
if(VOLLEY_OPENMP)
  target_link_libraries(library_tests PRIVATE OpenMP::OpenMP_C)
endif()
target_compile_definitions(library_tests PRIVATE HAS_THREADS=$<BOOL:${VOLLEY_THREADS}>
  HAS_OPENMP=$<BOOL:${VOLLEY_OPENMP}> HAS_HWLOC=$<BOOL:${VOLLEY_HWLOC}> HAS_QHULL=$<BOOL:${VOLLEY_QHULL}>)

add_subdirectory(abi)

if(probe_libraries)
    volley_suite(margin_tests support/checks.c simd/aim.c simd/margin.c simd/*_test.c)
    target_link_libraries(margin_tests PRIVATE ${probe_libraries})
    target_compile_options(margin_tests PRIVATE -fno-strict-aliasing)
endif()

if(VOLLEY_TOOLS)
  volley_suite(tool_tests support/files.c io/*.c tools/*.c)
  find_package(PNG REQUIRED)
    target_link_libraries(tool_tests PRIVATE Volley::io PNG::PNG jansson)
    set(tool_test_definitions PROGRAMS="$<TARGET_FILE_DIR:volley_command>" SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
    target_compile_definitions(tool_tests PRIVATE ${tool_test_definitions})
    add_dependencies(tool_tests volley_command)
endif()

if(TARGET volley-bench)
    enable_language(CXX) # To link the parts of the benchmarks that are C++
    volley_suite(bench_tests support/files.c bench/*.c)
    target_link_libraries(bench_tests PRIVATE volley_benchmarks)
    target_compile_definitions(bench_tests PRIVATE ${tool_test_definitions} HAS_HWLOC=$<BOOL:${VOLLEY_HWLOC}>
        $<$<TARGET_EXISTS:volley-mpi>:MPI_LAUNCHER="${MPIEXEC_EXECUTABLE}">)
  volley_plain_test(walkers volley_benchmarks)
  # These check the benchmarks' answers, never their times.
  add_test(NAME bench_compare COMMAND volley-bench compare --quick --small --requests 512 --frames 4 --passes 1)
  add_test(NAME bench_scale COMMAND volley-bench scale --quick)
  add_test(NAME bench_ablate COMMAND volley-bench ablate --quick)
  add_test(NAME bench_areas COMMAND volley-bench areas --quick)
  add_test(NAME bench_perception COMMAND volley-bench perception --quick)
  add_test(NAME bench_frames COMMAND volley-bench frames --quick --capture)
endif()
