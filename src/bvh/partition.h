// Balanced splits of boxes, for BVHs that are rebuilt often.
#ifndef VOLLEY_BVH_PARTITION_H
#define VOLLEY_BVH_PARTITION_H

#include "bvh/aabb.h"

// Reorders the AABBs into `groups` compact runs of nearly equal length. Run i starts at group_start(i).
void vl_partition(aabb *aabbs, size_t count, size_t groups);

static inline size_t group_start(size_t count, size_t groups, size_t group) {
    return (size_t)((uint64_t)count * group / groups);
}

// Puts the `rank` AABBs with the lowest centres along the axis first. Axis 3 is the size.
void vl_select(aabb *aabbs, size_t count, size_t rank, uint32_t axis);

// Moves boxes that are far larger than the rest, or far from them, to the end, and returns how many are left. Dealt out
// among the others, each of them would blow up a group of its own.
size_t vl_set_outliers_aside(aabb *aabbs, size_t count);

#endif
