enable_language(CXX)
find_library(CSV_LIBRARY csv REQUIRED)

# What the programs share.
add_library(volley_support STATIC numbers.cpp output.c program.c text.c town.c)
volley_target_options(volley_support)
target_include_directories(volley_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(volley_support PUBLIC Volley::volley)

file(GLOB command_sources CONFIGURE_DEPENDS command_*.c table*.c)
volley_program(volley_command main.c session.c ${command_sources})
set_target_properties(volley_command PROPERTIES OUTPUT_NAME volley)
target_link_libraries(volley_command PRIVATE volley_support Volley::io ${CSV_LIBRARY})
if(VOLLEY_OPENMP)
  target_link_libraries(volley_command PRIVATE OpenMP::OpenMP_C)
else()
  target_compile_options(volley_command PRIVATE -Wno-unknown-pragmas)
endif()
install(TARGETS volley_command)
