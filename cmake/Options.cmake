# The same bits everywhere need one order of operations, whatever a parent project asks for.
set(volley_float_options -fno-fast-math -ffp-contract=off -fno-math-errno)

# Nobody steps through Volley to debug a game, and unoptimised its kernels are far too slow to play with.
include(CMakeDependentOption)
cmake_dependent_option(VOLLEY_OPTIMIZE "Optimise Volley also in a parent's debug build" ON "NOT PROJECT_IS_TOP_LEVEL" OFF)
if(VOLLEY_OPTIMIZE AND MSVC)
    # These checks cannot go with optimisation. The change holds only in Volley's own folder.
    string(REGEX REPLACE "[-/](RTC[1csu]+|Od|Ob0)" "" CMAKE_C_FLAGS_DEBUG "${CMAKE_C_FLAGS_DEBUG}")
endif()

# The compiler options of every target of the project. They are private, so a parent project's flags stay its own.
function(volley_target_options target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF CXX_STANDARD 17)
  # Files have private names in common, and link-time optimisation would inline Volley under the parent's rules for floats.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF)
  foreach(config DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_${config} OFF)
  endforeach()
  if(VOLLEY_OPTIMIZE)
    set(volley_is_unoptimised "$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>")
    target_compile_options(${target} PRIVATE "$<${volley_is_unoptimised}:$<IF:$<BOOL:${MSVC}>,/O2,-O3>>")
    target_compile_definitions(${target} PRIVATE "$<${volley_is_unoptimised}:NDEBUG>")
  endif()
  if(MSVC)
    # clang-cl takes /fp:precise as leave to contract.
    target_compile_options(${target} PRIVATE /fp:precise
      $<IF:$<C_COMPILER_ID:Clang>,/clang:-ffp-contract=off$<SEMICOLON>/clang:-fno-lto,/experimental:c11atomics$<SEMICOLON>/GL->)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    return()
  endif()
  target_compile_options(${target} PRIVATE ${volley_float_options} -fno-lto
    -Wall -Wextra -Wpedantic -Wconversion -Wundef -Wformat=2
    -Wno-missing-field-initializers # Zero means default throughout the API
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes -Wvla>
    $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-float-conversion> # An enumerator is C's only named int constant
    $<$<BOOL:${MINGW}>:-Wno-float-conversion> # Its own isinf and isfinite set that off
    $<$<BOOL:${VOLLEY_WERROR}>:-Werror>)
  target_compile_definitions(${target} PRIVATE _XOPEN_SOURCE=700 $<$<BOOL:${APPLE}>:_DARWIN_C_SOURCE>)
endfunction()

function(volley_program target)
  add_executable(${target} ${ARGN})
  volley_target_options(${target})
  target_link_libraries(${target} PRIVATE Volley::volley)
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  endif()
endfunction()

# The build links the files that it found. An installed package names only the libraries, so that it works on another machine.
function(volley_link_privately target)
  foreach(library ${ARGN})
    if(IS_ABSOLUTE ${library})
      get_filename_component(name ${library} NAME_WE)
      string(REGEX REPLACE "^lib" "" name ${name})
      target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${library}> $<INSTALL_INTERFACE:$<IF:$<BOOL:${MSVC}>,,-l>${name}>)
      set(library -l${name})
    else()
      target_link_libraries(${target} PRIVATE ${library})
    endif()
    string(REGEX REPLACE "^([^-])" "-l\\1" library ${library})
    set_property(TARGET ${target} APPEND PROPERTY VOLLEY_LINK_FLAGS ${library})
  endforeach()
endfunction()
