// Cooked scenes. The checksums are put right first, or nothing would get past them.
#include "fuzz.h"
#include "io/cooked/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scene_head head;
    char *bytes = malloc(size + 1);
    EXPECT(bytes);
    memcpy(bytes, data, size);
    if (size >= sizeof head) {
        memcpy(&head, bytes, sizeof head);
        uint64_t at = layout_of(&head).end;
        head.checksum = at <= size ? tables_checksum(bytes, at) : 0;
        memcpy(bytes, &head, sizeof head);
        for (size_t step = 1; step && at < size; at += step)
            step = seal(bytes + at, size - at);
    }
    put_file("fuzzed.volley", bytes, size);
    free(bytes);
    try_scene("fuzzed.volley");
    return 0;
}
