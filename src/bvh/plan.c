// The boxes are cut in two by binned splits (Wald, 2007) until only small groups are left. The binary tree is then
// folded into the wide nodes that have the least area in all, by dynamic programming (Ylitie, Karras and Laine, 2017).
//
// Objects differ in size far more than triangles do, and a split by centres would drag a huge one down among the small
// ones. So size is a fourth axis to split along.
#include "bvh/plan.h"
#include "bvh/partition.h"
#include <string.h>

enum {
    BIN_COUNT = 16,
    SIZE_AXIS = 3,
    SMALL_GROUP = 10,     // It is not split. With less, nodes are emptier and hardly better
    NARROW_AXIS = 8,      // An axis is not tried if another has this many times its range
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

// A box as two rows of four, which compilers keep in a register each. The fourth numbers mean nothing.
typedef struct rows {
    _Alignas(16) float low[4], high[4];
} rows;

static const rows no_rows = {{INFINITY, INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};

ALWAYS_INLINE rows rows_of(const aabb *box) {
    rows loaded;
    static_assert(sizeof loaded == sizeof *box, "An AABB is two rows");
    memcpy(&loaded, box, sizeof loaded);
    return loaded;
}

ALWAYS_INLINE void include_rows(rows *restrict all, const rows *restrict more) {
    NOT_UNROLLED
    for (int i = 0; i < 4; i++) {
        all->low[i] = min_f(all->low[i], more->low[i]);
        all->high[i] = max_f(all->high[i], more->high[i]);
    }
}

ALWAYS_INLINE float rows_area(const rows *box) {
    float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1], z = box->high[2] - box->low[2];
    return x * y + y * z + z * x;
}

// Twice the centre, or the sum of the sides.
ALWAYS_INLINE float key_of(const aabb *box, uint32_t axis) {
    return axis == SIZE_AXIS ? box->max[0] - box->min[0] + (box->max[1] - box->min[1]) + (box->max[2] - box->min[2])
                             : box->min[axis] + box->max[axis];
}

typedef struct split {
    float cost, low, scale;
    uint32_t axis, bin;
} split;

ALWAYS_INLINE uint32_t bin_of(const split *along, const aabb *box) {
    return (uint32_t)(int32_t)min_f((key_of(box, along->axis) - along->low) * along->scale, BIN_COUNT - 1);
}

ALWAYS_INLINE void try_axis(const aabb *aabbs, uint32_t count, const rows *keys, uint32_t axis, split *best) {
    float range = keys->high[axis] - keys->low[axis];
    if (!(range > 1e-30f))
        return;
    split along = {INFINITY, keys->low[axis], BIN_COUNT / range, axis, 0};
    rows bins[BIN_COUNT];
    uint32_t counts[BIN_COUNT] = {0}, used = 0;
    for (uint32_t bin = 0; bin < BIN_COUNT; bin++)
        bins[bin] = no_rows;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bin = bin_of(&along, &aabbs[i]);
        rows box = rows_of(&aabbs[i]);
        include_rows(&bins[bin], &box);
        counts[bin]++;
        used |= 1u << bin;
    }
    float costs_below[BIN_COUNT];
    rows side = no_rows;
    uint32_t taken = 0;
    FOR_EACH_BIT (bin, used) {
        costs_below[bin] = taken ? rows_area(&side) * (float)taken : INFINITY;
        include_rows(&side, &bins[bin]);
        taken += counts[bin];
    }
    side = no_rows;
    taken = 0;
    while (used) {
        uint32_t bin = highest_bit(used);
        used ^= 1u << bin;
        include_rows(&side, &bins[bin]);
        taken += counts[bin];
        float cost = costs_below[bin] + rows_area(&side) * (float)taken;
        along.bin = cost < along.cost ? bin : along.bin;
        along.cost = min_f(cost, along.cost);
    }
    if (along.cost < best->cost)
        *best = along;
}

// Returns the length of the left side.
static NEVER_INLINE uint32_t divide(aabb *aabbs, uint32_t count, uint32_t depth) {
    rows keys = no_rows;
    for (uint32_t i = 0; i < count; i++) {
        const aabb *box = &aabbs[i];
        for (uint32_t axis = 0; axis < 4; axis++) {
            keys.low[axis] = min_f(keys.low[axis], key_of(box, axis));
            keys.high[axis] = max_f(keys.high[axis], key_of(box, axis));
        }
    }
    float widest = 0;
    for (uint32_t axis = 0; axis < 4; axis++)
        widest = max_f(widest, keys.high[axis] - keys.low[axis]);
    split best = {.cost = INFINITY};
    UNROLLED
    for (uint32_t axis = 0; axis < 4; axis++)
        if (depth < MAX_SPLIT_DEPTH && (keys.high[axis] - keys.low[axis]) * NARROW_AXIS >= widest)
            try_axis(aabbs, count, &keys, axis, &best);
    uint32_t left = 0;
    for (uint32_t i = 0; i < count && best.bin; i++) {
        aabb moved = aabbs[i];
        bool goes_left = bin_of(&best, &aabbs[i]) < best.bin;
        aabbs[i] = aabbs[left];
        aabbs[left] = moved;
        left += goes_left;
    }
    if (left && left < count)
        return left;
    vl_partition(aabbs, count, 2);
    return count / 2;
}

// Fills `costs` as for a group that is spread over its lanes, and is no node itself.
static void price_spread(const group *left, const group *right, float costs[WIDTH]) {
    float padded[2 * WIDTH];
    for (uint32_t k = 0; k < WIDTH; k++) {
        padded[k] = costs[k] = INFINITY;
        padded[WIDTH + k] = right->cost[k];
    }
    for (uint32_t share = 1; share < WIDTH && share <= left->count; share++) {
        NOT_UNROLLED
        for (size_t k = 0; k < WIDTH; k++)
            costs[k] = min_f(costs[k], left->cost[share - 1] + (padded + WIDTH - share)[k]);
    }
}

static bool plan_group(bvh_plan *plan, uint32_t first, uint32_t count, uint32_t depth, rows *bounds) {
    uint32_t index = plan->group_count++, right = 0;
    if (plan->group_count * sizeof(group) > plan->groups.bytes &&
        !vl_buffer_reserve(plan->allocator, &plan->groups, plan->group_count, sizeof(group)))
        return false;
    float spread[WIDTH];
    if (count <= SMALL_GROUP) {
        *bounds = no_rows;
        for (uint32_t i = first; i < first + count; i++) {
            rows box = rows_of(&plan->aabbs[i]);
            include_rows(bounds, &box);
        }
        for (uint32_t k = 0; k < WIDTH; k++)
            spread[k] = k + 1 >= count ? 0 : INFINITY;
    } else {
        uint32_t left_count = divide(plan->aabbs + first, count, depth);
        rows right_bounds;
        if (!plan_group(plan, first, left_count, depth + 1, bounds))
            return false;
        right = plan->group_count;
        if (!plan_group(plan, first + left_count, count - left_count, depth + 1, &right_bounds))
            return false;
        include_rows(bounds, &right_bounds);
        price_spread(group_at(plan, index + 1), group_at(plan, right), spread);
    }
    group *made = group_at(plan, index);
    float as_node = spread[WIDTH - 1] + min_f(rows_area(bounds), 1e30f) + 1e-30f;
    for (uint32_t k = 0; k < WIDTH; k++)
        made->cost[k] = min_f(spread[k], as_node);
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
    return plan_group(plan, 0, count, 0, &(rows){0});
}

// Spreads a group over at most `room` lanes, and returns how many it takes.
static uint32_t spread_group(const bvh_plan *plan, uint32_t index, uint32_t room, planned_lane *lanes) {
    const group *self = group_at(plan, index);
    if (self->count <= room) {
        for (uint32_t i = 0; i < self->count; i++)
            lanes[i] = (planned_lane){self->first + i, false};
        return self->count;
    }
    const uint32_t halves[2] = {index + 1, self->right};
    const float *left = group_at(plan, halves[0])->cost, *right = group_at(plan, halves[1])->cost;
    uint32_t share = 1, taken = 0;
    for (uint32_t other = 2; other < room; other++)
        if (left[other - 1] + right[room - other - 1] < left[share - 1] + right[room - share - 1])
            share = other;
    for (int side = 0; side < 2; side++) {
        const group *half = group_at(plan, halves[side]);
        uint32_t given = side ? room - taken : share;
        if (half->count <= given || half->cost[given - 1] < half->cost[0])
            taken += spread_group(plan, halves[side], given, lanes + taken);
        else
            lanes[taken++] = (planned_lane){halves[side], true};
    }
    return taken;
}

uint32_t vl_planned_lanes(const bvh_plan *plan, uint32_t index, planned_lane lanes[WIDTH]) {
    return spread_group(plan, index, WIDTH, lanes);
}
