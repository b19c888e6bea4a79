// The test across lanes for each kind of leaf that a ray or a sweep meets in a shape's local space. A whole sphere,
// capsule or box has one lane, so those are tested many rays at a time, in convex.h.
#ifndef VOLLEY_SIMD_LEAVES_H
#define VOLLEY_SIMD_LEAVES_H

#include "simd/heightfields.h"
#include "simd/sweeps.h"

ALWAYS_INLINE lane_verdict intersect_patch(const traversal_ray *ray, const heightfield *grid, uint32_t patch) {
    grid_point origin = patch_origin(grid, patch);
    triangle_block halves[2];
    unpack_patch(grid, origin, halves);
    lane_verdict first = intersect_triangles(ray, &halves[0]), second = intersect_triangles(ray, &halves[1]);
    uint32_t maybe = first.maybe | second.maybe << WIDTH, real = maybe ? vl_patch_lanes(grid, origin) : 0;
    return (lane_verdict){maybe & real, (first.definite | second.definite << WIDTH) & real};
}

ALWAYS_INLINE lane_verdict intersect_leaf(child_kind kind, const traversal_ray *ray, const volley_shape *shape,
                                          uint32_t leaf) {
    assert(shape_has_leaf(shape, child_of(kind, leaf)) && kind != CONVEX_LEAF);
    return kind == TRIANGLE_LEAF ? intersect_triangles(ray, &shape->blocks[leaf])
           : kind == PATCH_LEAF  ? intersect_patch(ray, shape->grid, leaf)
                                 : intersect_polytope(ray, &shape->polytopes[leaf]);
}

static NEVER_INLINE uint32_t sweep_patch(const traversal_ray *ray, const outline *outline, const heightfield *grid,
                                         uint32_t patch, float entry_times[MAX_LEAF_LANES]) {
    grid_point origin = patch_origin(grid, patch);
    triangle_block halves[2];
    unpack_patch(grid, origin, halves);
    uint32_t maybe = 0;
    for (uint32_t half = 0; half < 2; half++)
        maybe |= sweep_triangles(ray, outline, &halves[half], entry_times + half * WIDTH) << half * WIDTH;
    return maybe ? maybe & vl_patch_lanes(grid, origin) : 0;
}

// The lanes that the outline may touch by the ray's t_max, and for those a time that is no later than the touch.
ALWAYS_INLINE uint32_t sweep_leaf(child_kind kind, const traversal_ray *ray, const outline *outline,
                                  const volley_shape *shape, uint32_t leaf, float entry_times[MAX_LEAF_LANES]) {
    assert(shape_has_leaf(shape, child_of(kind, leaf)) && kind != CONVEX_LEAF);
    if (kind == TRIANGLE_LEAF)
        return sweep_triangles(ray, outline, &shape->blocks[leaf], entry_times);
    if (kind == PATCH_LEAF)
        return sweep_patch(ray, outline, shape->grid, leaf, entry_times);
    entry_times[0] = 0;
    return (shape->polytopes[leaf].contents & ray->mask) && sweep_planes(ray, outline, &shape->polytopes[leaf]);
}

#endif
