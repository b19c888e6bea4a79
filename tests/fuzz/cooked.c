// Cooked scenes. The checksums are put right first, or nothing would get past them.
#include "fuzz.h"
#include "io/cooked/format.h"

// As docs/cooked.md describes it.
static uint64_t mix(uint64_t sum, uint64_t word) {
    uint64_t product = (sum ^ word) * 0x9e3779b97f4a7c15u;
    return product << 31 | product >> 33;
}

// Returns the envelope's size, or 0.
static size_t seal(char *bytes, size_t room) {
    uint64_t head[4], sums[4] = {1, 2, 3, 4};
    if (room < sizeof head)
        return 0;
    memcpy(head, bytes, sizeof head);
    if (head[2] > room || head[2] < sizeof head || head[2] % sizeof head)
        return 0;
    for (size_t at = sizeof head; at < head[2]; at += 8) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        sums[at / 8 % 4] = mix(sums[at / 8 % 4], word);
    }
    head[3] = mix(mix(mix(mix(head[2] - sizeof head, sums[0]), sums[1]), sums[2]), sums[3]);
    memcpy(bytes, head, sizeof head);
    return head[2];
}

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
