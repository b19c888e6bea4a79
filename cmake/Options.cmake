# The same bits everywhere need one order of operations, whatever a parent project asks for.
set(volley_float_options -fno-fast-math -ffp-contract=off -fno-math-errno)

# The compiler options of every target of the project. They are private, so a parent project's flags stay its own.
function(volley_target_options target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF CXX_STANDARD 17)
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise /experimental:c11atomics)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    return()
  endif()
  target_compile_options(${target} PRIVATE ${volley_float_options}
    -Wall -Wextra -Wpedantic -Wconversion -Wundef -Wformat=2
    -Wno-missing-field-initializers # Zero means default throughout the API
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes -Wvla>
    $<$<BOOL:${MINGW}>:-Wno-float-conversion> # Its own isinf and isfinite set that off
        $<$<BOOL:${VOLLEY_WERROR}>:-Werror>)
  target_compile_definitions(${target} PRIVATE _XOPEN_SOURCE=700)
endfunction()

function(volley_program target)
  add_executable(${target} ${ARGN})
  volley_target_options(${target})
  target_link_libraries(${target} PRIVATE Volley::volley)
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  endif()
endfunction()
