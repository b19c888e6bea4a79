// Puts single children into an R-tree, and takes them out.
#include "bvh/partition.h"
#include "commit/rtree/rtree.h"

// A child goes where it costs least: the growth of the areas of all the boxes above it, plus a share of the lowest
// one's. By growth alone, a huge box would take all that lies within it.
#define AREA_SHARE 0.125f

// In objects to renew. With more than 1 for an insertion, a small tree that only grows is renewed too.
#define BACKLOG_OF_INSERTION 1.25f
#define BACKLOG_OF_REMOVAL 0.25f

// Where many boxes overlap, a few are enough to look into.
enum { MOST_VISITS = 32 };

typedef struct place_search {
    volley_world *world;
    const aabb *child;
    uint32_t visits, best;
    float least_cost, crowd_width;
} place_search;

// Queries come where the objects are, so a box that is wider than their crowd costs hardly more for being wider still.
// Otherwise each far object would blow up a path of its own.
ALWAYS_INLINE lanes box_area(const place_search *self, lanes3 sides) {
    const lanes crowd = splat(self->crowd_width);
    sides = min3(sides, add_scaled3((lanes3){crowd, crowd, crowd}, sides, splat(0x1p-5f)));
    return dot3(sides, (lanes3){sides.y, sides.z, sides.x});
}

// Branch and bound, with the cheapest lane first. The node that is sought is `depth` levels down.
static void find_place(place_search *self, const float_node *at, uint32_t depth, float cost_above) {
    const lanes3 low = load_corner(at, 0), high = load_corner(at, 1);
    const lanes grown = box_area(self, sub3(max3(high, splat3(self->child->max)), min3(low, splat3(self->child->min))));
    float growths[WIDTH];
    const lanes growth = lane_add(lane_sub(grown, box_area(self, sub3(high, low))), splat(cost_above));
    lanes costs = lane_add_product(growth, grown, splat(ldexpf(AREA_SHARE, 3 - 3 * (int)depth)));
    costs = lane_select(lane_at_most(low.x, high.x), costs, splat(INFINITY));
    lane_store(growths, growth);
    self->visits++;
    for (float cost; (cost = least_in_lanes(costs)) < self->least_cost;) {
        const uint32_t lane = lowest_bit(mask_bits(lane_at_most(costs, splat(cost))));
        if (depth == 1) {
            self->best = at->children[lane];
            self->least_cost = cost;
            return;
        }
        find_place(self, &node_block_at(self->world, at->children[lane])->node, depth - 1, growths[lane]);
        costs = lane_select(lanes_not_in(self->visits < MOST_VISITS ? 1u << lane : ALL_LANES), costs, splat(INFINITY));
    }
}

static void refit_upwards(volley_world *world, uint32_t number) {
    for (;;) {
        const uint32_t place = branch_at(world, number)->parent;
        const aabb box = vl_branch_aabb(world, number);
        world->draft.nodes_touched++;
        if (place == NO_INDEX)
            return;
        number = place / WIDTH;
        float_node *parent = &branch_at(world, number)->block->node;
        const aabb before = node_aabb(parent, place % WIDTH);
        if (aabb_holds(&box, &before) && aabb_holds(&before, &box) && box.contents == before.contents &&
            box.child == before.child && !world->has_velocities)
            return;
        node_set(parent, place % WIDTH, &box);
    }
}

// Shares a full branch's children and one more with a new sibling, which it leaves in `child`. Returns their parent.
static uint32_t split(volley_world *world, uint32_t number, aabb *child) {
    const branch *full = branch_at(world, number);
    const uint32_t sibling = vl_branch_create(world, full->bvh, full->level);
    aabb aabbs[WIDTH + 1] = {[WIDTH] = *child};
    for (uint32_t lane = WIDTH; lane-- > 0;) {
        aabbs[lane] = node_aabb(&full->block->node, lane);
        vl_branch_take_out(world, number, lane);
    }
    vl_partition(aabbs, WIDTH + 1, 2);
    for (uint32_t i = 0; i <= WIDTH; i++)
        vl_branch_append(world, i < group_start(WIDTH + 1, 2, 1) ? number : sibling, &aabbs[i]);
    const aabb kept = vl_branch_settle(world, number);
    *child = vl_branch_settle(world, sibling);
    if (full->parent == NO_INDEX) {
        const uint32_t root = vl_branch_create(world, full->bvh, full->level + 1u);
        vl_branch_append(world, root, &kept);
        vl_branch_make_root(world, full->bvh, root);
    }
    node_set(&branch_at(world, full->parent / WIDTH)->block->node, full->parent % WIDTH, &kept);
    return full->parent / WIDTH;
}

void vl_bvh_insert(rtrees *self, uint32_t bvh, uint32_t level, const aabb *child) {
    volley_world *world = self->world;
    if (world->roots[bvh] == NO_INDEX)
        vl_branch_make_root(world, bvh, vl_branch_create(world, bvh, level));
    assert(level < world->draft.heights[bvh]);
    place_search search = {world, child, 0, world->draft.bvhs[bvh].root, INFINITY, self->renewals[bvh].crowd_width};
    if (world->draft.heights[bvh] - 1 > level)
        find_place(&search, &node_block_at(world, search.best)->node, world->draft.heights[bvh] - 1 - level, 0);
    world->draft.nodes_touched += search.visits;
    uint32_t number = node_block_at(world, search.best)->branch;
    aabb added = *child;
    (void)vl_branch_writable(world, number);
    while (branch_at(world, number)->count == WIDTH)
        number = split(world, number, &added);
    vl_branch_append(world, number, &added);
    refit_upwards(world, number);
    self->renewals[bvh].backlog += BACKLOG_OF_INSERTION;
}

void vl_bvh_take_out(rtrees *self, uint32_t place) {
    volley_world *world = self->world;
    const uint32_t bvh = branch_at(world, place / WIDTH)->bvh;
    self->renewals[bvh].backlog += BACKLOG_OF_REMOVAL;
    while (place != NO_INDEX) {
        const uint32_t number = place / WIDTH;
        vl_branch_take_out(world, number, place % WIDTH);
        if (branch_at(world, number)->count)
            return;
        place = branch_at(world, number)->parent;
        vl_branch_free(world, number);
    }
    vl_branch_make_root(world, bvh, NO_INDEX);
}

void vl_drop_lone_roots(volley_world *world) {
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        while (world->draft.heights[bvh] > 1 && branch_at(world, world->roots[bvh])->count == 1) {
            const uint32_t root = world->roots[bvh];
            vl_branch_make_root(world, bvh, child_branch(world, branch_at(world, root), 0));
            vl_branch_free(world, root);
        }
}
