// The requests of each workload, made from a seed and a level before anything is timed. Every engine gets the same
// ones.
#ifndef VOLLEY_BENCH_WORKLOAD_H
#define VOLLEY_BENCH_WORKLOAD_H

#include "level.h"

VOLLEY_BEGIN_DECLARATIONS

typedef enum job_kind { ANY_RAYS, CLOSEST_RAYS, SWEEPS, NEIGHBOURS } job_kind;
typedef enum pattern { PATTERN_SIGHT, PATTERN_RANDOM, PATTERN_LONG, PATTERN_SHORT, PATTERN_POINTS } pattern;

typedef struct workload_spec {
    const char *name;
    job_kind job;
    enum pattern pattern;
    uint32_t request_count, frame_count;
    uint32_t steps_per_frame; // Of walking, between the frames that are traced
    uint32_t box_count;
    volley_vec3 half_extents; // Of a swept shape, which is also grown by the radius
    float radius;             // Or of a search for neighbours
    float move_length;
} workload_spec;

// Ends with a null name.
extern const workload_spec workload_specs[];

typedef struct segment {
    volley_vec3 start, end;
} segment;

typedef struct pose {
    volley_vec3 position;
    volley_quat rotation;
} pose;

// In sight, request i is the same pair in every frame.
typedef struct workload {
    workload_spec spec;
    const struct level *level;
    segment *segments;      // Frame by frame
    volley_vec3 *box_sizes; // Half extents
    pose *poses;            // Frame by frame, or once if the boxes stand still
} workload;

void workload_create(workload *self, const workload_spec *spec, const level *level, uint64_t seed);
void workload_destroy(workload *self);

static inline bool boxes_move(const workload *self) {
    return self->spec.box_count && self->spec.job != NEIGHBOURS;
}
static inline const segment *frame_segments(const workload *self, uint32_t frame) {
    return self->segments + (size_t)frame * self->spec.request_count;
}
static inline const pose *frame_poses(const workload *self, uint32_t frame) {
    return self->poses + (boxes_move(self) ? (size_t)frame * self->spec.box_count : 0);
}

VOLLEY_END_DECLARATIONS

#endif
