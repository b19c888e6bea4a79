// The boxes are cut in two until only small groups are left. That binary tree is then folded into wide nodes.
#include "bvh/plan.h"
#include "bvh/fold.h"
#include "bvh/object_split.h"

enum {
    SMALL_GROUP = 10,     // It is not split. With less, nodes are emptier and hardly better
    MAX_SPLIT_DEPTH = 48, // Groups that lie deeper are halved
};

typedef struct group {
    // cost[k]: the least total area of nodes if the group may fill k + 1 lanes of the node above it.
    float cost[WIDTH];
    uint32_t first, count;
    uint32_t right; // The left half is the next group. 0 if it is not split
} group;

static group *group_at(const bvh_plan *plan, uint32_t index) {
    return (group *)plan->groups.data + index;
}

static bool plan_group(bvh_plan *plan, uint32_t first, uint32_t count, uint32_t depth, const rows *bounds) {
    uint32_t index = plan->group_count++, right = 0;
    if (plan->group_count * sizeof(group) > plan->groups.bytes &&
        !vl_buffer_reserve(plan->allocator, &plan->groups, plan->group_count, sizeof(group)))
        return false;
    float spread[WIDTH];
    if (count <= SMALL_GROUP) {
        for (uint32_t k = 0; k < WIDTH; k++)
            spread[k] = k + 1 >= count ? 0 : INFINITY;
    } else {
        halves split = depth < MAX_SPLIT_DEPTH ? vl_split_objects(plan->aabbs + first, count, bounds, 0, false)
                                               : vl_halve(plan->aabbs + first, count);
        if (!plan_group(plan, first, split.counts[0], depth + 1, &split.bounds[0]))
            return false;
        right = plan->group_count;
        if (!plan_group(plan, first + split.counts[0], split.counts[1], depth + 1, &split.bounds[1]))
            return false;
        price_spread(group_at(plan, index + 1)->cost, split.counts[0], group_at(plan, right)->cost, spread);
    }
    group *made = group_at(plan, index);
    price_folding(spread, rows_area(bounds), made->cost);
    made->first = first;
    made->count = count;
    made->right = right;
    return true;
}

bool vl_reserve_plan(bvh_plan *plan, uint32_t count) {
    return vl_buffer_reserve(plan->allocator, &plan->groups, 2 * (size_t)count, sizeof(group));
}

bool vl_plan_bvh(bvh_plan *plan, aabb *aabbs, uint32_t count) {
    assert(count > 0);
    plan->aabbs = aabbs;
    plan->group_count = 0;
    const rows bounds = enclosing_rows(aabbs, count);
    return plan_group(plan, 0, count, 0, &bounds);
}

// Spreads a group over at most `room` lanes, and returns how many it takes.
static uint32_t spread_group(const bvh_plan *plan, uint32_t index, uint32_t room, planned_lane *lanes) {
    const group *self = group_at(plan, index);
    if (self->count <= room) {
        for (uint32_t i = 0; i < self->count; i++)
            lanes[i] = (planned_lane){self->first + i, false};
        return self->count;
    }
    const uint32_t parts[2] = {index + 1, self->right};
    uint32_t share = left_share(group_at(plan, parts[0])->cost, group_at(plan, parts[1])->cost, room), taken = 0;
    for (int side = 0; side < 2; side++) {
        const group *half = group_at(plan, parts[side]);
        uint32_t given = side ? room - taken : share;
        if (half->count <= given || half->cost[given - 1] < half->cost[0])
            taken += spread_group(plan, parts[side], given, lanes + taken);
        else
            lanes[taken++] = (planned_lane){parts[side], true};
    }
    return taken;
}

uint32_t vl_planned_lanes(const bvh_plan *plan, uint32_t group, planned_lane lanes[WIDTH]) {
    return spread_group(plan, group, WIDTH, lanes);
}
