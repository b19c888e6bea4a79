// Builds a shape's BVH: a binary one by the surface area heuristic, which is then folded into wide nodes.
//
// The work comes in rounds of tasks that can run side by side. A task either splits one large node, or builds the whole
// subtree of a small one. The BVH does not depend on the order in which they run.
#ifndef VOLLEY_BVH_BUILDER_H
#define VOLLEY_BVH_BUILDER_H

#include "bvh/spatial_split.h"
#include "core/memory.h"
#include <stdatomic.h>
#include <volley/shape.h>

typedef struct leaf_range {
    uint32_t first, count; // Of the reordered references
} leaf_range;

typedef struct built_bvh {
    buffer nodes;  // node
    buffer leaves; // leaf_range, for a BVH of quads. The index of a leaf child is its place here
    uint32_t node_count, leaf_count;
    aabb bounds;
} built_bvh;

typedef struct binary_node {
    rows bounds;
    uint32_t first, count, room; // Of the references. Spatial splits may fill the room
    uint32_t depth;
    uint32_t left; // The right child is the next node. 0 in a leaf
    // Folding fills these in, for all that is below.
    uint32_t contents, leaf_count;
    float surface;
} binary_node;

typedef struct bvh_builder {
    const volley_allocator *allocator;
    aabb *references;
    const quad *quads; // If null, each reference is a leaf of its own, with the `child` that it has
    volley_build_quality quality;
    float unit_area;
    buffer binary, tasks;
    _Atomic uint32_t binary_count;
    uint32_t first_task, task_count; // Of this round
} bvh_builder;

// How many references the array needs room for.
uint32_t vl_reference_room(uint32_t quad_count, volley_build_quality quality);

// The first four fields must be set, and the rest zero. There must be a reference. False, here and below, if memory
// runs out. Release the builder whatever happens.
bool vl_begin_bvh(bvh_builder *self, uint32_t count);
void vl_run_bvh_task(bvh_builder *self, uint32_t task);

// After all tasks of a round. The tree is done once `task_count` is 0.
bool vl_plan_bvh_round(bvh_builder *self);

// wide_nodes.c: adds the finished tree to `built`, with its root first.
bool vl_fold_bvh(bvh_builder *self, built_bvh *built);

void vl_release_bvh_builder(bvh_builder *self);
void vl_release_built_bvh(const volley_allocator *allocator, built_bvh *built);

#endif
