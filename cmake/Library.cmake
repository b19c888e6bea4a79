# libvolley.
set(volley_folders core threads lanes bvh shape world narrowphase kernel scalar commit commit/rtree commit/regions traverse cache
  trace query query/mover batch area sight debug capture exports)
list(TRANSFORM volley_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c" OUTPUT_VARIABLE volley_patterns)
file(GLOB volley_sources CONFIGURE_DEPENDS ${volley_patterns})

# These are compiled for each instruction set. Those of the first list are also compiled for the scalar reference.
set(volley_portable_sources traverse/ray_hit.c traverse/ray_walk.c traverse/volume_walk.c traverse/point_walk.c trace/any_ray.c
  trace/closest_ray.c cache/occluder.c sight/cull.c sight/look.c sight/sightings.c)
set(volley_lane_sources simd/kernels.c traverse/packet_walk.c traverse/wave.c traverse/wave_frames.c traverse/wave_leaves.c
  traverse/wave_patches.c cache/look_up.c cache/shadows.c trace/bound_by_targets.c trace/load_group.c trace/staged.c trace/write_hits.c)
list(TRANSFORM volley_portable_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
list(TRANSFORM volley_lane_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
list(REMOVE_ITEM volley_sources ${volley_lane_sources})

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  find_path(SIMDE_INCLUDE_DIR simde/x86/sse2.h CMAKE_FIND_ROOT_PATH_BOTH)
  if(NOT SIMDE_INCLUDE_DIR)
    message(FATAL_ERROR "Volley needs SIMDe's headers: install libsimde-dev, or set SIMDE_INCLUDE_DIR.")
  endif()
endif()

add_library(volley ${volley_sources} ${PROJECT_SOURCE_DIR}/src/simd/dispatch.c)
target_compile_definitions(volley PRIVATE VOLLEY_THIS_ISA=scalar)
add_library(Volley::volley ALIAS volley)
target_include_directories(volley PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

function(volley_library_options target)
  volley_target_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  if(SIMDE_INCLUDE_DIR)
    target_include_directories(${target} SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
  endif()
  if(EMSCRIPTEN)
    target_compile_options(${target} PRIVATE -msimd128)
  endif()
  if(NOT MSVC)
    # A tree's lines and a wave's arena each hold structs of many types.
    target_compile_options(${target} PRIVATE -fno-strict-aliasing)
  endif()
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} DEFINE_SYMBOL VOLLEY_BUILDING_SHARED)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    # GCC clears small structs with a string instruction that takes longer to start than memset takes in all.
    target_compile_options(${target} PRIVATE -mstringop-strategy=libcall)
  endif()
endfunction()
volley_library_options(volley)

# Only these objects get an instruction set's flags.
function(volley_kernels isa)
  string(TOUPPER ${isa} ISA)
  add_library(volley_${isa} OBJECT ${volley_portable_sources} ${volley_lane_sources})
  volley_library_options(volley_${isa})
  target_compile_definitions(volley_${isa} PRIVATE VOLLEY_LANES VOLLEY_THIS_ISA=${isa} VOLLEY_THIS_ISA_NUMBER=VOLLEY_ISA_${ISA})
  if(isa MATCHES avx)
    target_compile_definitions(volley_${isa} PRIVATE VOLLEY_WIDE_LANES)
  endif()
  # These run only with exceptions masked. Without the option, GCC vectorises no loop that chooses between floats.
  target_compile_options(volley_${isa} PRIVATE ${ARGN} $<$<C_COMPILER_ID:GNU>:-fno-trapping-math>)
  target_sources(volley PRIVATE $<TARGET_OBJECTS:volley_${isa}>)
  target_compile_definitions(volley PRIVATE VOLLEY_HAS_${ISA})
  target_compile_definitions(volley_${isa} PRIVATE VOLLEY_HAS_${ISA})
endfunction()

if(EMSCRIPTEN)
  volley_kernels(sse2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  # GCC's first scheduling pass makes the kernels spill registers.
  volley_kernels(neon $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  volley_kernels(sse2)
  if(MSVC)
    volley_kernels(avx2 /arch:AVX2)
    volley_kernels(avx512 /arch:AVX512)
  else()
    set(volley_avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
    if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU)
      # GCC for Windows spills wide registers with aligned moves to a stack that it does not align.
      list(APPEND volley_avx2_flags -Wa,-muse-unaligned-vector-move)
    endif()
    volley_kernels(avx2 ${volley_avx2_flags})
    set(volley_avx512_flags -mavx512f -mavx512dq -mavx512bw -mavx512vl)
    # Some versions of clang make 512-bit registers a feature of their own, which zig cc leaves off.
    include(CheckCCompilerFlag)
    check_c_compiler_flag("-Werror -mevex512" VOLLEY_HAS_EVEX512_FLAG)
    if(VOLLEY_HAS_EVEX512_FLAG)
      list(APPEND volley_avx512_flags -mevex512)
    endif()
    volley_kernels(avx512 ${volley_avx2_flags} ${volley_avx512_flags})
  endif()
endif()

if(NOT MSVC)
  target_link_libraries(volley PUBLIC m)
endif()
# Not by their imported targets, so that an installed Volley needs no find modules and suits a project without C.
if(VOLLEY_OPENMP)
    separate_arguments(volley_openmp_flags NATIVE_COMMAND "${OpenMP_C_FLAGS}")
    target_compile_options(volley PRIVATE ${volley_openmp_flags})
    target_include_directories(volley SYSTEM PRIVATE ${OpenMP_C_INCLUDE_DIRS})
    volley_link_privately(volley ${OpenMP_C_LIBRARIES})
endif()
if(VOLLEY_HWLOC)
  target_include_directories(volley SYSTEM PRIVATE ${VOLLEY_HWLOC_LIBRARY_INCLUDE_DIRS})
  volley_link_privately(volley ${VOLLEY_HWLOC_LIBRARY_LINK_LIBRARIES})
  target_compile_definitions(volley PRIVATE VOLLEY_HAS_HWLOC)
endif()
if(VOLLEY_QHULL)
  target_include_directories(volley SYSTEM PRIVATE ${QHULL_INCLUDE_DIR})
  volley_link_privately(volley ${QHULL_LIBRARY})
  target_compile_definitions(volley PRIVATE VOLLEY_HAS_QHULL)
endif()
