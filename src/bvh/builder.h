// Builds a shape's tree: a binary tree by the surface area heuristic, then the cheapest way to fold it into wide nodes.
#ifndef VOLLEY_BVH_BUILDER_H
#define VOLLEY_BVH_BUILDER_H

#include "bvh/node.h"
#include "core/memory.h"

typedef struct leaf_range {
    uint32_t first, count; // Of the reordered entries
} leaf_range;

typedef struct built_tree {
    buffer nodes;  // node; the root is the first
    buffer leaves; // leaf_range; a child of LEAF | i is leaf i
    uint32_t node_count, leaf_count;
    entry bounds;
} built_tree;

// Reorders the entries. `areas` is each primitive's surface, by its entry's `child`, and orders the children for
// any-hit rays; with null every box counts as solid. Release `built` whatever the result.
bool vl_build_tree(const volley_allocator *allocator, entry *entries, uint32_t count, uint32_t leaf_size,
                   const float *areas, built_tree *built);
void vl_release_built_tree(const volley_allocator *allocator, built_tree *built);

#endif
