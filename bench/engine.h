// An engine under test, in one of its modes.
#ifndef VOLLEY_BENCH_ENGINE_H
#define VOLLEY_BENCH_ENGINE_H

#include "workload.h"

VOLLEY_BEGIN_DECLARATIONS

typedef struct settings {
    uint32_t threads;
    volley_isa isa; // Peers are held to it too, where they can be
    volley_pinning pinning;
    uint32_t sectors;
} settings;

// For neighbours, `fraction` is unused and `found` is a count; otherwise `found` says blocked.
typedef struct answer {
    uint32_t found;
    float fraction;
} answer;

typedef struct engine {
    const char *name;
    int mode;
    // Null if this mode does not do the workload.
    void *(*create)(int mode, const workload *work, const settings *settings);
    // Before each pass over the frames: forget what was learnt, and put the boxes back.
    void (*rewind)(void *state);
    // Timed: everything from the plain requests to the results in the engine's own form.
    void (*run_frame)(void *state, uint32_t frame);
    answer (*answer_of)(const void *state, uint32_t request);
    void (*destroy)(void *state);
} engine;

// Each list ends with a null name.
extern const engine volley_engines[], embree_engines[], jolt_engines[];

// Those that this build has, ending with null.
extern const engine *const engine_families[];

// Runs every frame from the start, and writes each one's microseconds. Returns their mean.
double time_pass(const workload *work, const engine *engine, void *state, double *frame_times);

// One more pass of a Volley engine: the sums of its counters, and the bytes of its world and shapes.
void volley_count_pass(void *state, volley_counters *sums, size_t *bytes);

// Has `work` called for ranges of 256 requests, on that many threads.
void for_each_range(uint32_t count, uint32_t threads, void (*work)(void *state, uint32_t first, uint32_t end),
                    void *state);

// Builds the level once, and gives the seconds that it took and the bytes that it keeps.
typedef struct build_cost {
    double seconds;
    size_t bytes;
} build_cost;

build_cost volley_build_cost(const level *level);
build_cost embree_build_cost(const level *level, const settings *settings, bool high_quality);

// The peers' tests of a box. `rows` are its unit axes.
typedef struct placed_box {
    float centre[3], half[3], rows[3][3];
} placed_box;

static inline placed_box place_box(pose at, volley_vec3 half) {
    float x = at.rotation.x, y = at.rotation.y, z = at.rotation.z, w = at.rotation.w;
    placed_box box = {{at.position.x, at.position.y, at.position.z},
                      {half.x, half.y, half.z},
                      {{1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
                       {2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
                       {2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)}}};
    return box;
}

static inline float along_row(const placed_box *box, int row, float x, float y, float z) {
    return box->rows[row][0] * x + box->rows[row][1] * y + box->rows[row][2] * z;
}

static inline bool box_is_within(const placed_box *box, volley_vec3 centre, float radius) {
    float squared = 0;
    for (int row = 0; row < 3; row++) {
        float beyond = __builtin_fabsf(along_row(box, row, centre.x - box->centre[0], centre.y - box->centre[1],
                                                 centre.z - box->centre[2])) -
                       box->half[row];
        beyond = (beyond + __builtin_fabsf(beyond)) / 2;
        squared += beyond * beyond;
    }
    return squared <= radius * radius;
}

// Room for each request's neighbours.
enum { NEIGHBOUR_ROOM = 4096 };

VOLLEY_END_DECLARATIONS

#endif
