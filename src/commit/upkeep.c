// Keeps a world's BVH good while objects come, go and wander. It is an R-tree: every leaf is at the same depth, so no
// order of edits makes it deep. An object that escapes from its leaf's centroid bounds is inserted again, and a node
// whose subtree has seen enough such changes deals its grandchildren out afresh. Both are paid for by the edits that
// cause them.
#include "bvh/partition.h"
#include "commit/commit.h"

// A node is regrouped after this many changes for each child. A child that splits or goes counts as that many.
enum { CHURN_PER_CHILD = 8 };

// A parent of leaves is cut in two when it has more objects than the first, and given up with fewer than the second.
enum { MOST_OBJECTS = 15 * FILL, FEWEST_OBJECTS = 2 * FILL };

static bool is_due(const branch *self) {
    return self->block && self->bvh < BVH_COUNT && self->level > 0 && self->churn >= CHURN_PER_CHILD * self->count;
}

static void note_churn(commit *self, const branch *child, uint32_t amount) {
    if (child->parent == NO_INDEX)
        return;
    branch *parent = branch_at(self->world, child->parent / WIDTH);
    // A parent of leaves that is nearly full is seen to at once, since a split by leaves would make two that overlap.
    amount = amount == CHURN_PER_CHILD && parent->level == 1 && parent->count >= WIDTH - 2 ? CHURN_PER_CHILD * WIDTH
                                                                                           : amount;
    parent->churn = (uint16_t)min_size(parent->churn + amount, UINT16_MAX);
    if (is_due(parent) && self->waiting_count < MAX_WAITING) {
        for (uint32_t i = 0; i < self->waiting_count; i++)
            if (self->waiting[i] == child->parent / WIDTH)
                return;
        self->waiting[self->waiting_count++] = child->parent / WIDTH;
    }
}

static void refit_upwards(volley_world *world, uint32_t number) {
    for (;;) {
        uint32_t place = branch_at(world, number)->parent;
        aabb box = vl_branch_aabb(world, number);
        world->draft.nodes_touched++;
        if (place == NO_INDEX)
            return;
        number = place / WIDTH;
        node *parent = &branch_at(world, number)->block->node;
        aabb before = node_aabb(parent, place % WIDTH);
        if (same_aabb(&box, &before) && !world->has_velocities)
            return;
        node_set(parent, place % WIDTH, &box);
    }
}

// Readies the parent of a branch that has given some of its children to a new sibling, and returns its number.
static uint32_t parent_after_split(commit *self, uint32_t number) {
    volley_world *world = self->world;
    const branch *split = branch_at(world, number);
    aabb kept = vl_branch_aabb(world, number);
    self->degradation[split->bvh] += split->level > 0;
    if (split->parent == NO_INDEX) {
        uint32_t root = vl_branch_create(world, split->bvh, split->level + 1u);
        vl_branch_append(world, root, &kept);
        vl_branch_make_root(world, split->bvh, root);
    }
    note_churn(self, split, CHURN_PER_CHILD);
    node_set(&branch_at(world, split->parent / WIDTH)->block->node, split->parent % WIDTH, &kept);
    return split->parent / WIDTH;
}

// Adds a child to a writable branch. A full one is split in two, and its parent gets the new half in the same way.
static void add_child(commit *self, uint32_t number, aabb child) {
    volley_world *world = self->world;
    while (branch_at(world, number)->count == WIDTH) {
        const branch *full = branch_at(world, number),
                     *parent = full->parent == NO_INDEX ? NULL : branch_at(world, full->parent / WIDTH);
        aabb aabbs[WIDTH + 1];
        for (uint32_t lane = 0; lane < WIDTH; lane++)
            aabbs[lane] = node_aabb(&full->block->node, lane);
        aabbs[WIDTH] = child;
        vl_partition(aabbs, WIDTH + 1, 2);
        uint32_t half = (uint32_t)group_start(WIDTH + 1, 2, 1),
                 sibling = vl_branch_create(world, full->bvh, full->level);
        vl_branch_fill(world, number, aabbs, half, parent);
        vl_branch_fill(world, sibling, aabbs + half, WIDTH + 1 - half, parent);
        vl_settle_parent(world, number);
        vl_settle_parent(world, sibling);
        child = vl_branch_aabb(world, sibling);
        number = parent_after_split(self, number);
    }
    vl_branch_append(world, number, &child);
    if (branch_at(world, number)->parent == NO_INDEX)
        vl_settle_parent(world, number);
    refit_upwards(world, number);
}

void vl_bvh_insert(commit *self, uint32_t bvh, const aabb *object) {
    volley_world *world = self->world;
    uint32_t number = world->roots[bvh];
    if (number == NO_INDEX) {
        number = vl_branch_create(world, bvh, 0);
        vl_branch_fill(world, number, object, 1, NULL);
        vl_branch_make_root(world, bvh, number);
        refit_upwards(world, number);
        return;
    }
    number = vl_choose_leaf(world, bvh, object);
    (void)vl_branch_writable(world, number);
    note_churn(self, branch_at(world, number), 1);
    add_child(self, number, *object);
}

// Takes a child out of a writable branch, and frees the branches that this leaves empty. Returns the lowest one left.
static uint32_t take_out(commit *self, uint32_t place) {
    volley_world *world = self->world;
    for (uint32_t amount = 1;; amount = CHURN_PER_CHILD) {
        uint32_t number = place / WIDTH;
        const branch *holder = branch_at(world, number);
        vl_branch_take_out(world, number, place % WIDTH);
        note_churn(self, holder, amount);
        if (holder->count)
            return number;
        place = holder->parent;
        vl_branch_free(world, number);
        if (place == NO_INDEX) {
            vl_branch_make_root(world, holder->bvh, NO_INDEX);
            return NO_INDEX;
        }
    }
}

void vl_bvh_remove(commit *self, uint32_t index) {
    uint32_t place = slot_at(&self->world->slots, index)->place;
    vl_mark_dirty(self, place / WIDTH);
    (void)take_out(self, place);
}

void vl_reinsert_escaped(commit *self, uint32_t leaf) {
    volley_world *world = self->world;
    uint32_t lanes = branch_at(world, leaf)->escaped, count = count_bits(lanes), bvh = branch_at(world, leaf)->bvh;
    size_t per_escaped = world->draft.heights[bvh] + 2u;
    branch_at(world, leaf)->escaped = 0;
    if (!count || !vl_reserve_nodes(world, count * per_escaped, world->pool.frozen ? count * per_escaped : 0))
        return;
    aabb escaped[WIDTH];
    uint32_t found = 0, lowest = leaf;
    FOR_EACH_BIT (lane, lanes) {
        escaped[found++] = node_aabb(&branch_at(world, leaf)->block->node, (uint32_t)lane);
    }
    for (uint32_t i = found; i-- > 0;)
        lowest = take_out(self, slot_at(&world->slots, escaped[i].child & ~LEAF)->place);
    if (lowest != NO_INDEX)
        refit_upwards(world, lowest);
    for (uint32_t i = 0; i < found; i++)
        vl_bvh_insert(self, bvh, &escaped[i]);
}

// Gives a writable branch new children, made from these grandchildren. With `anew` it also gets new centroid bounds
// around them.
static void deal_out(volley_world *world, uint32_t number, aabb *aabbs, uint32_t count, bool anew) {
    branch *parent = branch_at(world, number);
    aabb children[WIDTH];
    uint32_t groups = (uint32_t)min_size(divide_up(count, FILL), WIDTH);
    vl_partition(aabbs, count, groups);
    for (uint32_t group = 0; group < groups; group++) {
        size_t first = group_start(count, groups, group);
        uint32_t child = vl_branch_create(world, parent->bvh, parent->level - 1u);
        vl_branch_fill(world, child, aabbs + first, (uint32_t)(group_start(count, groups, group + 1) - first),
                       anew ? NULL : parent);
        vl_settle_parent(world, child);
        children[group] = vl_branch_aabb(world, child);
    }
    vl_branch_fill(world, number, children, groups, NULL);
    parent->churn = 0;
    if (anew)
        vl_settle_parent(world, number);
}

static void regroup(commit *self, uint32_t number) {
    volley_world *world = self->world;
    const branch *parent = branch_at(world, number);
    const node *lanes = vl_branch_writable(world, number);
    aabb aabbs[WIDTH * WIDTH];
    uint32_t count = 0, bvh = parent->bvh, place = parent->parent;
    for (uint32_t lane = 0; lane < parent->count; lane++) {
        const block *child = pool_block(&world->pool, lanes->children[lane]);
        for (uint32_t i = 0; i < branch_at(world, child->branch)->count; i++)
            aabbs[count++] = node_aabb(&child->node, i);
        vl_branch_free(world, child->branch);
    }
    if (parent->level == 1 && count > MOST_OBJECTS) {
        uint32_t sibling = vl_branch_create(world, bvh, 1);
        vl_partition(aabbs, count, 2);
        deal_out(world, number, aabbs, count / 2, true);
        deal_out(world, sibling, aabbs + count / 2, count - count / 2, true);
        add_child(self, parent_after_split(self, number), vl_branch_aabb(world, sibling));
    } else if (parent->level == 1 && count < FEWEST_OBJECTS && place != NO_INDEX &&
               vl_reserve_nodes(world, (size_t)count * (world->draft.heights[bvh] + 2),
                                world->pool.frozen ? (size_t)count * world->draft.heights[bvh] : 0)) {
        self->degradation[bvh]++;
        note_churn(self, branch_at(world, number), CHURN_PER_CHILD);
        vl_branch_free(world, number);
        uint32_t lowest = take_out(self, place);
        if (lowest != NO_INDEX)
            refit_upwards(world, lowest);
        for (uint32_t i = 0; i < count; i++)
            vl_bvh_insert(self, bvh, &aabbs[i]);
    } else {
        deal_out(world, number, aabbs, count, place == NO_INDEX);
    }
}

static void drop_lone_roots(volley_world *world) {
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        while (world->draft.heights[bvh] > 1 && branch_at(world, world->roots[bvh])->count == 1) {
            uint32_t root = world->roots[bvh];
            vl_branch_make_root(world, bvh,
                                pool_block(&world->pool, branch_at(world, root)->block->node.children[0])->branch);
            vl_branch_free(world, root);
        }
}

// Regroups the branch that has waited longest, and returns whether to go on. The others wait for later commits.
bool vl_regroup_next(commit *self) {
    volley_world *world = self->world;
    if (!self->waiting_count || !self->regroup_budget) {
        drop_lone_roots(world);
        return false;
    }
    uint32_t number = self->waiting[0];
    self->waiting_count--;
    for (uint32_t i = 0; i < self->waiting_count; i++)
        self->waiting[i] = self->waiting[i + 1];
    if (is_due(branch_at(world, number)) && vl_reserve_nodes(world, 2 * WIDTH + MAX_LEVELS, MAX_LEVELS)) {
        regroup(self, number);
        self->regroup_budget--;
    }
    return true;
}
