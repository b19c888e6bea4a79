// Builds a shape's BVH: a binary BVH by the surface area heuristic, then the cheapest way to fold it into wide nodes.
#ifndef VOLLEY_BVH_BUILDER_H
#define VOLLEY_BVH_BUILDER_H

#include "bvh/node.h"
#include "core/memory.h"

typedef struct leaf_range {
    uint32_t first, count; // Of the reordered AABBs
} leaf_range;

typedef struct built_bvh {
    buffer nodes;  // node; the root is the first
    buffer leaves; // leaf_range; the index of a leaf child is its place here
    uint32_t node_count, leaf_count;
    aabb bounds;
} built_bvh;

// Reorders the AABBs. `areas` is each primitive's surface, by its AABB's `child`, and orders the children for
// any-hit rays; with null every box counts as solid. Release `built` whatever the result.
bool vl_build_bvh(const volley_allocator *allocator, aabb *aabbs, uint32_t count, child_kind leaf_kind,
                  uint32_t leaf_size, const float *areas, built_bvh *built);
void vl_release_built_bvh(const volley_allocator *allocator, built_bvh *built);

#endif
