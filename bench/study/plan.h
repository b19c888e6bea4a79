// A study file: lists of values, whose cross product is the study's points.
#ifndef VOLLEY_BENCH_STUDY_PLAN_H
#define VOLLEY_BENCH_STUDY_PLAN_H

#include "engine.h"

#include <jansson.h>

// The last changes fastest, so that points which share a workload follow each other, and a peer runs just after Volley.
typedef enum axis {
    LEVEL,
    WORKLOAD,
    OBJECTS,
    BATCH,
    MOVE_LENGTH,
    SEED,
    SECTORS,
    ISA,
    THREADS,
    PINNING,
    ENGINE,
    AXIS_COUNT
} axis;
extern const char *const axis_names[AXIS_COUNT], *const pinning_names[];

typedef struct plan {
    const char *path;
    json_t *values; // Every key, and for each axis a list. Null in a list stands for the workload's own value
    uint32_t version, frames, repeats, warmup;
    size_t point_count;
    char id[17];         // A hash of the values, and of the levels' bytes
    bool has_adopted_id; // From a folder whose rows may have had other requests
} plan;

typedef struct study_point {
    size_t number;
    const char *level, *engine;
    workload_spec spec;
    uint64_t seed;
    settings settings;
} study_point;

// Fails on a key or value that no machine could run. `folder` is that of the results, and may be null.
void plan_open(plan *self, const char *path, const char *folder);
void plan_close(plan *self);
study_point plan_point(const plan *self, size_t number);

// A level's file is relative to the study's.
void plan_open_level(const plan *self, const char *name, level *opened);

// The plan.json of a folder of results, or null.
json_t *read_folder_plan(const char *folder);

static inline uint64_t hash_more(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    return hash;
}

#endif
