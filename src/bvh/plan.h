// Plans a BVH whose leaves are single boxes, by the surface area heuristic. A plan only says what goes in each node, so
// its user can put the nodes anywhere. It keeps its memory, and is quick enough to be made during a frame.
#ifndef VOLLEY_BVH_PLAN_H
#define VOLLEY_BVH_PLAN_H

#include "bvh/node.h"
#include "core/memory.h"

typedef struct bvh_plan {
    const volley_allocator *allocator;
    buffer groups;
    uint32_t group_count;
    aabb *aabbs;
} bvh_plan;

// What a lane of a planned node holds: one of the AABBs, or else a group of them that is a node of its own.
typedef struct planned_lane {
    uint32_t index;
    bool is_group;
} planned_lane;

// After this, plans of up to `count` AABBs allocate nothing.
bool vl_reserve_plan(bvh_plan *plan, uint32_t count);

// Reorders the AABBs, of which there must be at least one. The root is group 0. False if memory runs out.
bool vl_plan_bvh(bvh_plan *plan, aabb *aabbs, uint32_t count);

// Writes the lanes of a group's node, and returns how many it has.
uint32_t vl_planned_lanes(const bvh_plan *plan, uint32_t group, planned_lane lanes[WIDTH]);

#endif
