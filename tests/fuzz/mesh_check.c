// The checks of mesh files that come before assimp.
#include "io/mesh/mesh_check.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *const names[] = {"a.ply", "a.stl", "a.ase", "a.fbx"}, *copy = calloc(size + 1, 1), message[256];
    EXPECT(copy);
    memcpy(copy, data, size);
    for (int i = 0; i < 4; i++) {
        loader reading = {.message = message, .message_size = sizeof message};
        EXPECT(vl_mesh_check_whole(&reading, &(source){names[i], copy, size}) == !reading.status);
    }
    list face_counts = {0};
    (void)vl_gltf_check(&(loader){.message = message, .message_size = sizeof message}, &(source){*names, copy, size},
                        &face_counts);
    free(face_counts.data);
    free(copy);
    return 0;
}
