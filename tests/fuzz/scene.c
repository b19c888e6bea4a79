// Scene files, and by their first bytes height images and .tri meshes.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = size && *data == 0x89 ? "fuzzed.png" : size && *data == 0 ? "fuzzed.tri" : "fuzzed.json";
    put_file(path, data, size);
    try_scene(path);
    return 0;
}
