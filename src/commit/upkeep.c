// Keeps a world's BVH good while objects come, go and wander. It is an R-tree (Guttman, 1984): every leaf is at the
// same depth, so no order of edits makes it deep. An object that escapes from its leaf's centroid bounds is inserted
// again, and a node whose subtree has seen enough such changes deals its grandchildren out afresh. Both are paid for by
// the edits that cause them.
#include "bvh/partition.h"
#include "commit/commit.h"

// A node is regrouped after this many changes for each child. A child that splits or goes counts as that many.
enum { CHURN_PER_CHILD = 8 };

// A parent of leaves is cut in two when it has more objects than the first, and given up with fewer than the second.
enum { MOST_OBJECTS = 15 * FILL, FEWEST_OBJECTS = 4 * FILL };

// The objects that must be renewed to make up for an insertion, and for a parent of leaves that is split or given up.
#define DEBT_OF_INSERTION 0.25f
#define DEBT_OF_PARENT (2.0f * FILL * FILL)

// Dealing out leaves would make parents that overlap, so level 2 is left to the sweep of renewal.c.
static bool is_due(const branch *self) {
    return self->block && self->bvh < BVH_COUNT && self->level > 0 && self->level != 2 &&
           self->churn >= CHURN_PER_CHILD * self->count;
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
    self->renewals[split->bvh].debt += split->level == 1 ? DEBT_OF_PARENT : 0;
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

// Hangs a new parent of leaves for the objects in a BVH that has such parents.
static void add_parent(commit *self, uint32_t bvh, aabb *objects, uint32_t count) {
    volley_world *world = self->world;
    uint32_t parent = vl_branch_create(world, bvh, 1);
    deal_out(world, parent, objects, count, true);
    aabb child = vl_branch_aabb(world, parent);
    uint32_t holder = vl_choose_branch(world, bvh, 2, &child);
    (void)vl_branch_writable(world, holder);
    note_churn(self, branch_at(world, holder), CHURN_PER_CHILD);
    add_child(self, branch_at(world, holder)->level == 1 ? parent_after_split(self, holder) : holder, child);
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
    self->renewals[bvh].debt += DEBT_OF_INSERTION;
    if (self->renewals[bvh].usual_width == 0 && world->draft.heights[bvh] == 2)
        vl_measure_parents(self, bvh);
    if (world->draft.heights[bvh] > 1)
        number = vl_choose_parent(world, bvh, object, self->renewals[bvh].usual_width);
    if (number == NO_INDEX && self->renewals[bvh].usual_width > 0 &&
        vl_reserve_nodes(world, self->promised_nodes + MAX_LEVELS, self->promised_copies + MAX_LEVELS)) {
        aabb alone = *object;
        add_parent(self, bvh, &alone, 1);
        return;
    }
    if (number == NO_INDEX)
        number = vl_choose_branch(world, bvh, 1, object);
    number = vl_choose_leaf(world, number, object);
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

uint32_t vl_take_out_escaped(commit *self, uint32_t leaf, aabb *escaped) {
    volley_world *world = self->world;
    uint32_t count = 0, lowest = leaf;
    FOR_EACH_BIT (lane, branch_at(world, leaf)->escaped) {
        escaped[count++] = node_aabb(&branch_at(world, leaf)->block->node, (uint32_t)lane);
    }
    branch_at(world, leaf)->escaped = 0;
    for (uint32_t i = count; i-- > 0;)
        lowest = take_out(self, slot_at(&world->slots, escaped[i].child & ~LEAF)->place);
    if (lowest != NO_INDEX)
        refit_upwards(world, lowest);
    return count;
}

bool vl_promise_insertions(commit *self, uint32_t bvh, size_t count, size_t nodes, size_t removals) {
    volley_world *world = self->world;
    self->promised_nodes = nodes + nodes_to_insert(world, bvh, count);
    self->promised_copies = copies_for(world, count + nodes + removals);
    return vl_reserve_nodes(world, self->promised_nodes, self->promised_copies);
}

// A parent that loses objects here is about to lose the rest, so it is not regrouped for that.
static void settle_remains(volley_world *world, uint32_t number) {
    if (number == NO_INDEX || !branch_at(world, number)->block)
        return;
    branch_at(world, number)->churn = 0;
    vl_settle_parent(world, number);
}

void vl_take_out_all(commit *self, const aabb *objects, uint32_t count) {
    volley_world *world = self->world;
    for (uint32_t i = 0, parent = NO_INDEX; i < count;) {
        uint32_t leaf = slot_at(&world->slots, objects[i].child & ~LEAF)->place / WIDTH, lowest = leaf,
                 own_parent = branch_at(world, leaf)->parent / WIDTH;
        if (own_parent != parent)
            settle_remains(world, parent);
        parent = own_parent;
        (void)vl_branch_writable(world, leaf);
        for (uint32_t place;
             i < count && (place = slot_at(&world->slots, objects[i].child & ~LEAF)->place) / WIDTH == leaf; i++)
            lowest = take_out(self, place);
        if (lowest != NO_INDEX)
            refit_upwards(world, lowest);
        if (i == count)
            settle_remains(world, parent);
    }
}

void vl_add_parents(commit *self, uint32_t bvh, aabb *objects, uint32_t count) {
    size_t groups = divide_up(count, MOST_OBJECTS - FILL);
    vl_partition(objects, count, groups);
    for (size_t group = 0; group < groups; group++) {
        size_t first = group_start(count, groups, group);
        add_parent(self, bvh, objects + first, (uint32_t)(group_start(count, groups, group + 1) - first));
    }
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
               vl_promise_insertions(self, bvh, count, 0, 1)) {
        self->renewals[bvh].debt += DEBT_OF_PARENT;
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

// Takes a level out of a BVH whose root's great-grandchildren would fit under one level of nodes.
static void lower_root(commit *self, uint32_t bvh) {
    volley_world *world = self->world;
    uint32_t root = world->roots[bvh], count = 0;
    aabb aabbs[WIDTH * (WIDTH - 2)];
    if (world->draft.heights[bvh] < 5 || branch_at(world, root)->count > 3)
        return;
    const node *top = &branch_at(world, root)->block->node;
    for (int pass = 0; pass < 2; pass++) {
        if (pass && (count > COUNT_OF(aabbs) || !vl_reserve_nodes(world, WIDTH + 1, 0)))
            return;
        count = 0;
        for (uint32_t lane = 0; lane < branch_at(world, root)->count; lane++) {
            const block *child = pool_block(&world->pool, top->children[lane]);
            for (uint32_t i = 0; i < branch_at(world, child->branch)->count; i++) {
                const block *below = pool_block(&world->pool, child->node.children[i]);
                for (uint32_t k = 0; k < branch_at(world, below->branch)->count; k++, count++)
                    if (pass)
                        aabbs[count] = node_aabb(&below->node, k);
                if (pass)
                    vl_branch_free(world, below->branch);
            }
            if (pass)
                vl_branch_free(world, child->branch);
        }
    }
    vl_branch_free(world, root);
    root = vl_branch_create(world, bvh, world->draft.heights[bvh] - 2);
    deal_out(world, root, aabbs, count, true);
    vl_branch_make_root(world, bvh, root);
    (void)vl_branch_aabb(world, root);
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
        for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
            lower_root(self, bvh);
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
