// Mesh files, of a format that their first bytes choose. FBX is left out, since assimp parses it.
#include "fuzz.h"
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const kinds[][2] = {{"ply", "fuzzed.ply"}, {"*", "fuzzed.ase"}, {"FORM", "fuzzed.lwo"},
                                           {"v", "fuzzed.obj"},   {"#", "fuzzed.obj"}, {"glTF", "fuzzed.glb"},
                                           {"{", "fuzzed.gltf"},  {"", "fuzzed.stl"}};
    size_t kind = 0;
    while (strlen(kinds[kind][0]) > size ||
           (*kinds[kind][0] && memcmp(data, kinds[kind][0], strlen(kinds[kind][0])) != 0))
        kind++;
    put_file(kinds[kind][1], data, size);
    try_scene(kinds[kind][1]);
    return 0;
}
