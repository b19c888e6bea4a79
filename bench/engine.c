// The engines that this build has, and what they share.
#include "engine.h"
#include "support/program.h"

const engine *const engine_families[] = {volley_engines,
#ifdef HAS_EMBREE
                                         embree_engines,
#endif
#ifdef HAS_JOLT
                                         jolt_engines,
#endif
                                         NULL};

double time_pass(const workload *work, const engine *engine, void *state, double *frame_times) {
    double total = 0;
    engine->rewind(state);
    for (uint32_t frame = 0; frame < work->spec.frame_count; frame++) {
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
