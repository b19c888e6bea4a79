// Quake 3 levels.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    put_file("fuzzed.bsp", data, size);
    try_scene("fuzzed.bsp");
    return 0;
}
