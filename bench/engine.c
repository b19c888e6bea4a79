// The engines that this build has, and what they share.
#include "engine.h"
#include "support/program.h"

#include <string.h>

const engine *const engine_families[] = {volley_engines, replay_engines,
#ifdef HAS_EMBREE
                                         embree_engines,
#endif
#ifdef HAS_JOLT
                                         jolt_engines,
#endif
                                         NULL};

bool is_volley(const char *engine_name) {
    return strncmp(engine_name, "volley", strlen("volley")) == 0;
}

bool is_mode_of(const char *engine_name, const engine *mode) {
    const size_t length = strlen(engine_name);
    return strncmp(mode->name, engine_name, length) == 0 &&
           (!mode->name[length] || (mode->name[length] == '-' && !is_volley(engine_name) &&
                                    is_cached_peer(mode->name) == is_cached_peer(engine_name)));
}

bool has_engine(const char *engine_name) {
    for (const engine *const *family = engine_families; *family; family++)
        for (const engine *mode = *family; mode->name; mode++)
            if (is_mode_of(engine_name, mode))
                return true;
    return false;
}

bool is_cached_peer(const char *engine_name) {
    return strncmp(engine_name, CACHED_PEER, strlen(CACHED_PEER)) == 0;
}

enum { CACHE_LINE = 64, OTHER_WORK_BYTES = 64 << 20 };

static void read_lines(const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i += CACHE_LINE)
        (void)((const volatile uint8_t *)data)[i];
}

// Stands for the rest of a game's frame. The game has then just made the requests and poses, so those are in cache.
static void evict_caches(const workload *work, uint32_t frame) {
    static volatile uint8_t *other_work;
    if (!other_work)
        other_work = allocate(OTHER_WORK_BYTES, 1);
    for (size_t i = 0; i < OTHER_WORK_BYTES; i += CACHE_LINE)
        other_work[i] = (uint8_t)frame;
    if (work->segments)
        read_lines(frame_segments(work, frame), work->spec.request_count * sizeof(segment));
    read_lines(frame_poses(work, frame), work->object_count * sizeof(pose));
}

double time_pass(const workload *work, const engine *engine, void *state, double *frame_times) {
    double total = 0;
    engine->rewind(state);
    for (uint32_t frame = 0; frame < work->spec.frame_count; frame++) {
        if (has_trait(work, TRAIT_COLD))
            evict_caches(work, frame);
        double began = seconds_now();
        engine->run_frame(state, frame);
        total += frame_times[frame] = 1e6 * (seconds_now() - began);
    }
    return total / work->spec.frame_count;
}

void for_each_range(uint32_t count, uint32_t threads, void (*work)(void *state, uint32_t first, uint32_t end),
                    void *state) {
    enum { RANGE = 256 };
    if (threads == 1) {
        work(state, 0, count);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads((int)threads)
    for (uint32_t first = 0; first < count; first += RANGE)
        work(state, first, count - first < RANGE ? count : first + RANGE);
}
