// Renews a world's BVH as fast as edits wear it. A small one is built anew whole. For a large one, a pass cuts space
// in halves, depth first, as a build from nothing would. When a part is down to a thousand objects or so, they leave
// their nodes for new subtrees, and the tree is whole after each such step. The levels above those subtrees are built
// anew after the last step, or once they are too many.
#include "bvh/partition.h"
#include "commit/rtree/rtree.h"

// The backlog that a node's wear adds for each object below it, and the most that one edit adds by that.
#define BACKLOG_OF_WEAR 1.5f
#define MOST_FOR_AN_EDIT 0.25f

// A part is halved if it has this many nodes of any one level above the leaves. New subtrees have that height.
enum { ENOUGH_NODES = 28, SUBTREE_HEIGHT = 2, SUBTREE_OBJECTS = WIDTH * WIDTH * WIDTH };

void vl_note_wear(rtrees *self, size_t edit_count) {
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        self->renewals[bvh].backlog += min_f(BACKLOG_OF_WEAR * self->wear[bvh], MOST_FOR_AN_EDIT * (float)edit_count);
}

static void insert_in_order(float *numbers, uint32_t count, float added) {
    for (; count > 0 && numbers[count - 1] > added; count--)
        numbers[count] = numbers[count - 1];
    numbers[count] = added;
}

// It goes by leaves from all over the tree, and how far each is from the last, so that outliers do not count.
static void measure_leaves(const volley_world *world, uint32_t bvh, renewal *pass) {
    enum { SAMPLES = 16 };
    float sizes[SAMPLES] = {0}, distances[SAMPLES] = {0};
    box4 last = empty_box4();
    for (uint32_t i = 0; i < SAMPLES && world->roots[bvh] != NO_INDEX; i++) {
        const branch *at = branch_at(world, world->roots[bvh]);
        for (uint32_t share = i * 0x9e3779b9u; at->level > 0;) {
            const uint64_t place = (uint64_t)share * at->count;
            at = branch_at(world, child_branch(world, at, (uint32_t)(place >> 32)));
            share = (uint32_t)place;
        }
        const aabb own = node_aabb(&at->block->node, 0);
        insert_in_order(sizes, i, at->size);
        insert_in_order(distances, i, longest_side(box4_union(last, box4_of(&own))));
        last = box4_of(&own);
    }
    pass->usual_size = sizes[SAMPLES / 2];
    pass->crowd_width = 2 * distances[SAMPLES - 3];
}

void vl_restart_renewal(rtrees *self, uint32_t bvh) {
    renewal *pass = &self->renewals[bvh];
    pass->pending_count = 0;
    pass->backlog = 0;
    measure_leaves(self->world, bvh, pass);
}

// ---- Finding a part

typedef struct census {
    rtrees *trees;
    centre_box within;
    aabb *found;
    uint32_t count;
} census;

// The lanes whose centres are in the part, or with `may_hold` those whose boxes reach into it.
static uint32_t lanes_within(const census *self, const branch *at, bool may_hold) {
    lane_mask outside = splat_bits(0);
    self->trees->world->draft.nodes_touched++;
    for (size_t axis = 0; axis < 3; axis++) {
        const lanes low = lane_load(at->block->node.bounds[2 * axis]),
                    high = lane_load(at->block->node.bounds[2 * axis + 1]);
        outside = lane_or(outside,
                          lane_or(lane_less(lane_add(may_hold ? high : low, high), splat(self->within.low[axis])),
                                  lane_at_most(splat(self->within.high[axis]), lane_add(low, may_hold ? low : high))));
    }
    return first_lanes(at->count) & ~mask_bits(outside);
}

// Collects those children of the nodes of a level whose centres are in the part.
static void collect(census *self, uint32_t number, uint32_t level) {
    const volley_world *world = self->trees->world;
    const branch *at = branch_at(world, number);
    FOR_EACH_BIT (lane, self->count + WIDTH <= MOST_RENEWED ? lanes_within(self, at, at->level > level) : 0) {
        if (at->level > level)
            collect(self, child_branch(world, at, (uint32_t)lane), level);
        else
            self->found[self->count++] = node_aabb(&at->block->node, (uint32_t)lane);
    }
}

static float centre_at_rank(aabb *boxes, uint32_t count, uint32_t rank, uint32_t axis) {
    float least = INFINITY;
    vl_select(boxes, count, rank, axis);
    for (uint32_t i = rank; i < count; i++)
        least = min_f(least, boxes[i].min[axis] + boxes[i].max[axis]);
    return least;
}

// Cuts at the median, across the axis on which the quartiles are farthest apart. False for boxes at one point.
static bool halve(renewal *self, const census *part) {
    const uint32_t count = part->count;
    uint32_t widest = 0;
    float spread = 0, lowest = 0, highest = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float low = centre_at_rank(part->found, count, count / 4, axis),
                    high = centre_at_rank(part->found, count, count - 1 - count / 4, axis);
        if (high - low > spread)
            widest = axis, spread = high - low, lowest = low, highest = high;
    }
    if (spread == 0 || self->pending_count + 2 > MAX_PENDING)
        return false;
    const float median = centre_at_rank(part->found, count, count / 2, widest);
    centre_box *halves = self->pending + self->pending_count;
    halves[0] = halves[1] = part->within;
    halves[0].low[widest] = halves[1].high[widest] = median > lowest ? median : highest;
    self->pending_count += 2;
    return true;
}

// ---- Renewing it

// Takes the part's objects out from below a branch, and returns whether that changed it. The caller frees it if it is
// empty. A leaf's last two go along, or they would keep the old nodes alive.
static bool take_out_objects(census *self, uint32_t number) {
    volley_world *world = self->trees->world;
    const branch *at = branch_at(world, number);
    if (self->count + WIDTH > MOST_RENEWED ||
        !vl_reserve_nodes(world, 0, self->trees->promised_nodes + self->trees->promised_copies))
        return false;
    uint32_t chosen = lanes_within(self, at, at->level > 0);
    bool has_changed = false;
    if (!at->level && chosen && count_bits(chosen) + 2 >= at->count)
        chosen = first_lanes(at->count);
    for (; chosen; chosen ^= 1u << highest_bit(chosen)) {
        const uint32_t lane = highest_bit(chosen), below = at->level ? child_branch(world, at, lane) : NO_INDEX;
        if (at->level && !take_out_objects(self, below))
            continue;
        float_node *node = vl_branch_writable(world, number);
        has_changed = true;
        if (!at->level) {
            self->found[self->count++] = node_aabb(node, lane);
        } else if (branch_at(world, below)->count) {
            const aabb rest = vl_branch_settle(world, below);
            node_set(node, lane, &rest);
            continue;
        } else {
            vl_branch_free(world, below);
        }
        vl_branch_take_out(world, number, lane);
    }
    return has_changed;
}

// Objects that are far larger than the others, or far from them, are inserted singly, so that those of all parts
// gather.
static void renew_part(rtrees *self, uint32_t bvh, census *part) {
    enum { MOST_SUBTREES = MOST_RENEWED / SUBTREE_OBJECTS };
    volley_world *world = self->world;
    self->promised_nodes = vl_most_nodes_for(MOST_RENEWED) + nodes_to_insert(world, bvh, MOST_SUBTREES);
    self->promised_copies = copies_for(world, MOST_SUBTREES + 1);
    part->count = 0;
    if (vl_reserve_nodes(world, self->promised_nodes, self->promised_copies) &&
        take_out_objects(part, world->roots[bvh])) {
        uint32_t usual = (uint32_t)vl_set_outliers_aside(part->found, part->count);
        if (!vl_reserve_nodes(world,
                              self->promised_nodes + nodes_to_insert(world, bvh, part->count - usual) +
                                  2 * (size_t)(part->count - usual),
                              self->promised_copies + copies_for(world, part->count - usual)))
            usual = part->count;
        const size_t groups = divide_up(usual, SUBTREE_OBJECTS);
        (void)vl_branch_aabb(world, world->roots[bvh]);
        vl_partition(part->found, usual, groups);
        for (size_t group = 0; group < groups; group++) {
            const size_t first = group_start(usual, groups, group);
            const aabb made = vl_build_subtree(
                world, bvh,
                (subtree){part->found + first, group_start(usual, groups, group + 1) - first, SUBTREE_HEIGHT, 0});
            vl_bvh_insert(self, bvh, SUBTREE_HEIGHT + 1, &made);
        }
        for (uint32_t i = usual; i < part->count; i++)
            vl_bvh_insert(self, bvh, 0, &part->found[i]);
    }
    self->promised_nodes = self->promised_copies = 0;
}

static size_t count_children(const volley_world *world, const branch *at, uint32_t level) {
    size_t count = at->level == level ? at->count : 0;
    for (uint32_t lane = 0; at->level > level && lane < at->count; lane++)
        count += count_children(world, branch_at(world, child_branch(world, at, lane)), level);
    return count;
}

static void rebuild_above(rtrees *self, uint32_t bvh, uint32_t level) {
    volley_world *world = self->world;
    const size_t count = count_children(world, branch_at(world, world->roots[bvh]), level);
    if (vl_buffer_reserve(&world->allocator, &self->aabbs, count, sizeof(aabb)) &&
        vl_reserve_nodes(world, vl_most_nodes_for(count), 0))
        vl_rebuild_above(self, bvh, level);
}

// Returns the objects that it has renewed, or what it has cost in those.
static uint32_t take_step(rtrees *self, uint32_t bvh) {
    volley_world *world = self->world;
    renewal *pass = &self->renewals[bvh];
    census part = {self, {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}}, self->aabbs.data};
    if (pass->pending_count)
        part.within = pass->pending[--pass->pending_count];
    for (uint32_t level = world->draft.heights[bvh] - 1; level > 1; level--) {
        part.count = 0;
        collect(&part, world->roots[bvh], level);
        if (part.count >= ENOUGH_NODES && halve(pass, &part))
            return ENOUGH_NODES;
    }
    renew_part(self, bvh, &part);
    if (!pass->pending_count ||
        world->draft.heights[bvh] > highest_bit(world->draft.object_counts[bvh]) / WIDTH_BITS + 2)
        rebuild_above(self, bvh, SUBTREE_HEIGHT + 1);
    return part.count + ENOUGH_NODES;
}

bool vl_renew_next(rtrees *self) {
    volley_world *world = self->world;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        renewal *pass = &self->renewals[bvh];
        const uint32_t count = world->draft.object_counts[bvh];
        // One whole pass mends all that there is to mend.
        const float backlog = pass->backlog = min_f(pass->backlog, (float)count);
        if (world->draft.heights[bvh] < 2 || backlog < (float)min_size(count, MOST_RENEWED / 2))
            continue;
        if (count <= MOST_RENEWED && backlog == (float)count) {
            rebuild_above(self, bvh, 0);
            vl_restart_renewal(self, bvh);
            return true;
        }
        if (count > MOST_RENEWED && vl_buffer_reserve(&world->allocator, &self->aabbs, MOST_RENEWED, sizeof(aabb))) {
            pass->backlog = backlog - (float)take_step(self, bvh);
            measure_leaves(world, bvh, pass);
            return true;
        }
    }
    return false;
}
