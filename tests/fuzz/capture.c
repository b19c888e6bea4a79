// Captures. The checksums are put right first, or nothing would get past them.
#include "fuzz.h"
#include <string.h>
#include <volley/capture.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = malloc(size + 1);
    EXPECT(bytes);
    memcpy(bytes, data, size);
    for (size_t at = 0, step = 1; step && at < size; at += step)
        step = seal(bytes + at, size - at);
    volley_workers_desc alone = {.size = sizeof alone, .thread_count = 1};
    volley_replay *replay;
    volley_step step = {.size = sizeof step};
    volley_difference difference = {.size = sizeof difference};
    if (!volley_replay_create(bytes, size, &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &alone},
                              &replay))
        while (!volley_replay_next(replay, &step) && step.kind)
            (void)volley_replay_run(replay, &difference);
    EXPECT(step.kind == VOLLEY_STEP_END);
    volley_replay_destroy(replay);
    free(bytes);
    return 0;
}
