// The inline kernels of one instruction set, behind pointers, so that the tests need no instruction-set flags.
#ifndef VOLLEY_TESTS_PROBES_H
#define VOLLEY_TESTS_PROBES_H

#include "kernel/kernels.h"
#include "kernel/occluder.h"
#include <volley/trace.h>

typedef struct one_cell {
    float x[2], y[2], heights[2][2];
} one_cell;

typedef struct move_intervals {
    float origin[3], low[3], high[3];
} move_intervals;

// A kernel that takes a ray in each lane gets the same one in all of them.
typedef struct probes {
    const kernels *table;
    // The object and the leads may be null. The leads come back in the object's space.
    void (*prepare)(const volley_ray *ray, const hot_data *object, ray_leads *leads, traversal_ray *prepared);
    uint32_t (*triangles_near)(const traversal_ray *ray, const quad_block *triangles);
    lane_verdict (*triangles)(const traversal_ray *ray, const quad_block *triangles, uint32_t near);
    lane_verdict (*polytope)(const traversal_ray *ray, const polytope *solid, bool any);
    void (*cell_gaps)(const traversal_ray *ray, float reach, const one_cell *cell, float gaps[2]);
    lane_verdict (*convex)(const volley_ray *ray, const hot_data *object);
    uint32_t (*sweep_triangles)(const traversal_ray *ray, const outline *outline, const quad_block *triangles,
                                float *entry_times);
    bool (*sweep_planes)(const traversal_ray *ray, const outline *outline, const polytope *solid);
    bool (*blocked)(const volley_ray *ray, float t_definite, const cache_entry *entry);
    bool (*within_clearance)(const volley_ray *ray, const cache_entry *entry);
    float (*share_along)(float gap, const float direction[3], const ray_leads *leads);
    float (*share_among_triangles)(const traversal_ray *ray, const ray_leads *leads, const quad_block *triangles,
                                   float enough);
    bool (*stays_off_polytope)(const traversal_ray *ray, const ray_leads *leads, const polytope *solid, float share);
    bool (*frustum_crosses)(const move_intervals *moves, const node *boxes);
    bool (*frustum_may_hit)(const move_intervals *moves, const quad_block *triangles);
} probes;

extern const probes vl_sse2_probes, vl_avx2_probes, vl_avx512_probes, vl_neon_probes;

#endif
