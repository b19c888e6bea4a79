// The inline kernels of one instruction set, behind pointers, so that the tests need no instruction-set flags.
#ifndef VOLLEY_TESTS_PROBES_H
#define VOLLEY_TESTS_PROBES_H

#include "kernel/kernels.h"
#include "simd/occluders.h"
#include <volley/trace.h>

typedef struct quad_verdict {
    float time, slack;
    bool misses, inside;
} quad_verdict;

typedef bool frustum_probe(const moving_box *highest, const moving_box *lowest, const float_node *boxes);
frustum_probe vl_sse2_probe_frustum, vl_avx2_probe_frustum, vl_avx512_probe_frustum, vl_neon_probe_frustum;

// A kernel that takes a ray in each lane gets the same one in all of them.
typedef struct probes {
    const kernels *table;
    uint32_t (*node)(const moving_box *moving, const tree *in, const node *boxes);
    // With `is_seen`, by the test for rays that share their origin.
    quad_verdict (*quad)(const float origin[3], const float move[3], float drift, const quad *leaf, bool is_seen);
    // The times are as clip_by_solid gives them.
    uint32_t (*solid)(const float origin[3], const float move[3], const solid_leaf *solid, float times[4]);
    lane_verdict (*convex)(const volley_ray *ray, const hot_data *object);
    float (*level_with)(const volley_ray *ray, const hot_data *object);
    volley_vec3 (*unrotate)(const hot_data *object, const float vector[3]);
    uint32_t (*sweep_quads)(const traversal_ray *ray, const outline *outline, const quad *quads, uint32_t wanted,
                            float *entry_times);
    bool (*sweep_planes)(const traversal_ray *ray, const outline *outline, const solid_leaf *solid);
    bool (*blocked)(const volley_ray *ray, float t_definite, const occluder *entry);
    bool (*shadowed)(const volley_ray *ray, const occluder *entry);
    frustum_probe *frustum;
} probes;

extern const probes vl_sse2_probes, vl_avx2_probes, vl_avx512_probes, vl_neon_probes;

#endif
