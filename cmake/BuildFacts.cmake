# Run at every build: writes the commit, compiler and flags that a study records. The file changes only if they do.
cmake_minimum_required(VERSION 3.22)
execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude "*"
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit OR NOT EXISTS ${SOURCE}/.git)
    set(commit unknown)
endif()
file(READ ${FLAGS_FILE} flags)
string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" flags "${flags}")
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT
    "#define BUILD_COMMIT \"@commit@\"\n#define BUILD_COMPILER \"@COMPILER@\"\n#define BUILD_FLAGS \"@flags@\"\n")
