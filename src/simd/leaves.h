// The test across lanes for each kind of leaf that a ray or a sweep meets in a shape's local space. A whole sphere,
// capsule or box has one lane, so those are tested many rays at a time, in convex.h.
#ifndef VOLLEY_SIMD_LEAVES_H
#define VOLLEY_SIMD_LEAVES_H

#include "simd/heightfields.h"
#include "simd/sweeps.h"

// The cells of a patch that may be within `radius` of the ray's line.
ALWAYS_INLINE uint32_t cells_near(const traversal_ray *ray, float radius, const volley_shape *shape,
                                  grid_point origin) {
    uint32_t near = (1u << WIDTH) - 1;
    FOR_EACH_LANE_GROUP (first) {
        lane_cells cells = load_cells(shape->grid, origin, first);
        near ^= missed_cells(ray, radius, shape->reach, &cells) << first;
    }
    return near;
}

static NEVER_INLINE lane_verdict intersect_near_cells(const traversal_ray *ray, const heightfield *grid,
                                                      grid_point origin, uint32_t near) {
    uint32_t real = vl_patch_lanes(grid, origin);
    if (!(near &= real))
        return (lane_verdict){0, 0};
    triangle_block halves[2];
    unpack_patch(grid, origin, halves);
    lane_verdict first = intersect_near_triangles(ray, &halves[0], near),
                 second = intersect_near_triangles(ray, &halves[1], near);
    return (lane_verdict){(first.maybe | second.maybe << WIDTH) & real,
                          (first.definite | second.definite << WIDTH) & real};
}

ALWAYS_INLINE lane_verdict intersect_patch(const traversal_ray *ray, const volley_shape *shape, uint32_t patch) {
    grid_point origin = patch_origin(shape->grid, patch);
    uint32_t near = cells_near(ray, 0, shape, origin);
    return near ? intersect_near_cells(ray, shape->grid, origin, near) : (lane_verdict){0, 0};
}

ALWAYS_INLINE lane_verdict intersect_leaf(child_kind kind, const traversal_ray *ray, const volley_shape *shape,
                                          uint32_t leaf) {
    assert(shape_has_leaf(shape, child_of(kind, leaf)) && kind != CONVEX_LEAF);
    return kind == TRIANGLE_LEAF ? intersect_triangles(ray, &shape->blocks[leaf])
           : kind == PATCH_LEAF  ? intersect_patch(ray, shape, leaf)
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

// Whether any of the leaf may be within `radius` of the ray, on every axis. The ray's slabs must be grown by at least
// that.
static NEVER_INLINE bool comes_near_leaf(child_kind kind, const traversal_ray *ray, float radius,
                                         const volley_shape *shape, uint32_t leaf) {
    if (kind == PATCH_LEAF) {
        grid_point origin = patch_origin(shape->grid, leaf);
        return cells_near(ray, radius, shape, origin) & vl_patch_lanes(shape->grid, origin);
    }
    outline box = {.kind = OUTLINE_ALIGNED_BOX, .extent = {radius, radius, radius}};
    float entry_times[MAX_LEAF_LANES];
    return sweep_leaf(kind, ray, &box, shape, leaf, entry_times);
}

#endif
