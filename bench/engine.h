// An engine under test, in one of its modes.
#ifndef VOLLEY_BENCH_ENGINE_H
#define VOLLEY_BENCH_ENGINE_H

#include "workload/workload.h"

VOLLEY_BEGIN_DECLARATIONS

typedef struct settings {
    uint32_t threads;
    volley_isa isa; // Peers are held to it too, where they can be
    volley_pinning pinning;
    uint32_t sectors;
} settings;

// For neighbours, `fraction` is unused and `found` is a count; otherwise `found` says blocked, or out of view.
typedef struct answer {
    uint32_t found;
    float fraction;
    volley_vec3 position; // Of a walker, whose `found` says that it stands
} answer;

typedef struct engine {
    const char *name;
    int mode;
    // Null if this mode does not do the workload.
    void *(*create)(int mode, const workload *work, const settings *settings);
    // Before each pass over the frames: forget what was learnt, and put the objects back.
    void (*rewind)(void *state);
    // Timed: everything from the plain requests to the results in the engine's own form.
    void (*run_frame)(void *state, uint32_t frame);
    answer (*answer_of)(const void *state, uint32_t index);
    void (*destroy)(void *state);
} engine;

enum { MAX_ENGINES = 48 };

// Each list ends with a null name.
extern const engine volley_engines[], replay_engines[], embree_engines[], jolt_engines[];

// Those that this build has, ending with null.
extern const engine *const engine_families[];

// The names of Embree's modes that have a last-occluder cache start with this. They have a ratio of their own.
#define CACHED_PEER "embree-cached"

bool is_volley(const char *engine_name);
bool is_cached_peer(const char *engine_name);

// A peer's name stands for all of its modes, but for those that have a cache. The second is for any mode of this build.
bool is_mode_of(const char *engine_name, const engine *mode);
bool has_engine(const char *engine_name);

// Small calls follow each other on one thread, for every engine.
static inline uint32_t threads_for(const workload *work, const settings *settings) {
    return work->spec.call_size ? 1 : settings->threads;
}

// Runs every frame from the start, and writes each one's microseconds. Returns their mean.
double time_pass(const workload *work, const engine *engine, void *state, double *frame_times);

// One more pass of a Volley engine: the sums of its counters, and the bytes of its world and shapes.
void volley_count_pass(void *state, volley_counters *sums, size_t *bytes);

// Whether the pair, as ids, is among those that see.
bool is_sighted(const volley_sight_results *results, sight_pair pair);

// Has `work` called for ranges of 256 requests, on that many threads.
void for_each_range(uint32_t count, uint32_t threads, void (*work)(void *state, uint32_t first, uint32_t end),
                    void *state);

// Builds the level once, and gives the seconds that it took and the bytes that it keeps.
typedef struct build_cost {
    double seconds;
    size_t bytes;
} build_cost;

build_cost volley_build_cost(const level *level, volley_build_quality quality);
build_cost embree_build_cost(const level *level, const settings *settings, bool high_quality);

// Room for each request's neighbours.
enum { NEIGHBOUR_ROOM = 4096 };

VOLLEY_END_DECLARATIONS

#endif
