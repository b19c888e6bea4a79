// What the single walk needs of the reference kernels, under the names of the SIMD ones. They cull by boxes alone.
#ifndef VOLLEY_SCALAR_LEAVES_H
#define VOLLEY_SCALAR_LEAVES_H

#include "scalar/boxes.h"
#include "shape/leaf.h"
#include <string.h>

#define FOR_THIS_ISA(name) vl_scalar_##name

static inline uint32_t intersect_node(const traversal_ray *ray, const node *node, float *entry_times) {
    return vl_intersect_boxes(ray, node, entry_times);
}

static inline void list_children(const swept_box *box, const node *at, uint32_t **nodes, uint32_t **leaves) {
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        bool overlaps = at->contents[lane] & box->mask;
        for (size_t low = 0; low < 6; low += 2)
            overlaps &= at->bounds[low][lane] <= box->bounds[low + 1] && at->bounds[low + 1][lane] >= box->bounds[low];
        if (overlaps)
            *(*(at->children[lane] & LEAF ? leaves : nodes))++ = at->children[lane];
    }
}

static inline void unpack_tile(const heightfield *grid, uint32_t index, node *patches) {
    vl_unpack_tile(grid, index, patches);
}

static inline uint32_t sweep_leaf(child_kind kind, const traversal_ray *ray, const outline *outline,
                                  const volley_shape *shape, uint32_t leaf, float entry_times[MAX_LEAF_LANES]) {
    (void)outline;
    if (kind == TRIANGLE_LEAF)
        return vl_sweep_triangle_boxes(ray, rows_of_block(&shape->blocks[leaf]), 0, entry_times) &
               block_lanes(&shape->blocks[leaf], ray->mask);
    memset(entry_times, 0, MAX_LEAF_LANES * sizeof *entry_times);
    if (kind == PATCH_LEAF)
        return vl_patch_lanes(shape->grid, patch_origin(shape->grid, leaf));
    return (shape->polytopes[leaf].contents & ray->mask) != 0;
}

static inline lane_verdict intersect_leaf(child_kind kind, const traversal_ray *ray, const volley_shape *shape,
                                          uint32_t leaf, bool any) {
    (void)any;
    float entry_times[MAX_LEAF_LANES];
    return (lane_verdict){sweep_leaf(kind, ray, NULL, shape, leaf, entry_times), 0};
}

#endif
