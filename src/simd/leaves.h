// The test across lanes for each kind of leaf that a ray or a sweep meets in a shape's local space. A whole sphere,
// capsule or box has one lane, so those are tested many rays at a time, in convex.h.
#ifndef VOLLEY_SIMD_LEAVES_H
#define VOLLEY_SIMD_LEAVES_H

#include "simd/heightfields.h"
#include "simd/sweeps.h"

// Adds the children that overlap a box to the nodes or to the leaves. Each list needs room for WIDTH more.
ALWAYS_INLINE void list_children(const swept_box *box, const node *at, uint32_t **nodes, uint32_t **leaves) {
    FOR_EACH_LANE_GROUP (first) {
        lane_mask apart = lane_disjoint(lane_load(&at->contents[first]), splat_bits(box->mask));
        UNROLLED
        for (size_t low = 0; low < 6; low += 2)
            apart = mask_or(apart, mask_or(lane_less(splat(box->bounds[low + 1]), lane_load(&at->bounds[low][first])),
                                           lane_less(lane_load(&at->bounds[low + 1][first]), splat(box->bounds[low]))));
        lanes children = lane_load(&at->children[first]);
        uint32_t overlapping = mask_bits(apart) ^ ALL_LANES,
                 ends = overlapping & mask_bits(lane_less_bits(children, splat_bits(0)));
        lane_store_chosen(*nodes, children, overlapping ^ ends);
        lane_store_chosen(*leaves, children, ends);
        *nodes += count_lanes(overlapping ^ ends);
        *leaves += count_lanes(ends);
    }
}

// The cells of a patch that the ray's line may touch.
ALWAYS_INLINE uint32_t cells_near(const traversal_ray *ray, const volley_shape *shape, grid_point origin) {
    uint32_t near = (1u << WIDTH) - 1;
    FOR_EACH_LANE_GROUP (first) {
        lane_cells cells = load_cells(shape->grid, origin, first);
        lane_axes axes[2];
        separate_cells(ray, shape->reach, &cells, axes);
        near ^= mask_bits(mask_or(lane_less(splat(0), axes[0].gap), lane_less(splat(0), axes[1].gap))) << first;
    }
    return near;
}

static NEVER_INLINE lane_verdict intersect_near_cells(const traversal_ray *ray, const heightfield *grid,
                                                      grid_point origin, uint32_t near) {
    patch_quads quads;
    near = (near | near << WIDTH) & vl_patch_lanes(grid, origin);
    return near ? intersect_near_triangles(ray, unpack_patch(grid, origin, &quads), near) : (lane_verdict){0, 0};
}

// A ray's test of a leaf has two parts. The first is quick and does not branch, and rules out most leaves by giving no
// maybes. Only `any`-hit rays get definite lanes.
ALWAYS_INLINE lane_verdict begin_leaf_test(child_kind kind, const traversal_ray *ray, const volley_shape *shape,
                                           uint32_t leaf, bool any) {
    assert(shape_has_leaf(shape, child_of(kind, leaf)) && kind != CONVEX_LEAF);
    if (kind == POLYTOPE_LEAF)
        return intersect_polytope(ray, &shape->polytopes[leaf], any);
    return (lane_verdict){kind == TRIANGLE_LEAF ? triangles_near(ray, &shape->blocks[leaf])
                                                : cells_near(ray, shape, patch_origin(shape->grid, leaf)),
                          0};
}

// The second goes on from a verdict that has some. A ray that needs its hit's time skips it for a mesh, where nearly
// all of those are hits.
static inline bool has_second_part(child_kind kind, bool any) {
    return kind == PATCH_LEAF || (kind == TRIANGLE_LEAF && any);
}

ALWAYS_INLINE lane_verdict end_leaf_test(child_kind kind, const traversal_ray *ray, const volley_shape *shape,
                                         uint32_t leaf, lane_verdict begun) {
    return kind == TRIANGLE_LEAF ? intersect_near_triangles(ray, rows_of_block(&shape->blocks[leaf]), begun.maybe)
           : kind == PATCH_LEAF  ? intersect_near_cells(ray, shape->grid, patch_origin(shape->grid, leaf), begun.maybe)
                                 : begun;
}

ALWAYS_INLINE lane_verdict intersect_leaf(child_kind kind, const traversal_ray *ray, const volley_shape *shape,
                                          uint32_t leaf, bool any) {
    lane_verdict begun = begin_leaf_test(kind, ray, shape, leaf, any);
    return begun.maybe && has_second_part(kind, any) ? end_leaf_test(kind, ray, shape, leaf, begun) : begun;
}

static NEVER_INLINE uint32_t sweep_patch(const traversal_ray *ray, const outline *outline, const heightfield *grid,
                                         uint32_t patch, float entry_times[MAX_LEAF_LANES]) {
    grid_point origin = patch_origin(grid, patch);
    patch_quads quads;
    return sweep_triangles(ray, outline, unpack_patch(grid, origin, &quads), vl_patch_lanes(grid, origin), entry_times);
}

// The lanes that the outline may touch by the ray's t_max, and for those a time that is no later than the touch.
ALWAYS_INLINE uint32_t sweep_leaf(child_kind kind, const traversal_ray *ray, const outline *outline,
                                  const volley_shape *shape, uint32_t leaf, float entry_times[MAX_LEAF_LANES]) {
    assert(shape_has_leaf(shape, child_of(kind, leaf)) && kind != CONVEX_LEAF);
    if (kind == TRIANGLE_LEAF)
        return sweep_triangles(ray, outline, rows_of_block(&shape->blocks[leaf]),
                               lanes_in_mask(&shape->blocks[leaf], ray->mask), entry_times);
    if (kind == PATCH_LEAF)
        return sweep_patch(ray, outline, shape->grid, leaf, entry_times);
    entry_times[0] = 0;
    return (shape->polytopes[leaf].contents & ray->mask) && sweep_planes(ray, outline, &shape->polytopes[leaf]);
}

#endif
