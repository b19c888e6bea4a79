// Keeps a world's tree good while objects come, go and wander. It is an R-tree: every leaf is at the same depth, so no
// order of edits makes it deep. An object that leaves its leaf's home is inserted again, and a node whose subtree has
// seen enough such changes deals its grandchildren out afresh. Both are paid for by the edits that cause them.
#include "bvh/partition.h"
#include "commit/commit.h"

// A node is regrouped after this many changes for each child. A child that splits or goes counts as that many.
enum { CHURN_PER_CHILD = 8 };

// A parent of leaves is cut in two when it has more objects than the first, and given up with fewer than the second.
enum { MOST_OBJECTS = 15 * FILL, FEWEST_OBJECTS = 2 * FILL };

static bool is_due(const branch *self) {
    return self->block && self->level > 0 && self->churn >= CHURN_PER_CHILD * self->count;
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

static bool same_box(const entry *a, const entry *b) {
    bool same = a->contents == b->contents;
    for (int axis = 0; axis < 3; axis++)
        same &= (a->min[axis] == b->min[axis]) & (a->max[axis] == b->max[axis]);
    return same;
}

static void refit_upwards(volley_world *world, uint32_t number) {
    for (;;) {
        uint32_t place = branch_at(world, number)->parent;
        entry box = vl_branch_entry(world, number);
        world->draft.nodes_touched++;
        if (place == NO_INDEX)
            return;
        number = place / WIDTH;
        node *parent = &branch_at(world, number)->block->node;
        entry before = node_entry(parent, place % WIDTH);
        if (same_box(&box, &before) && !world->has_velocities)
            return;
        node_set(parent, place % WIDTH, &box);
    }
}

// Readies the parent of a branch that has given some of its children to a new sibling, and returns its number.
static uint32_t parent_after_split(commit *self, uint32_t number) {
    volley_world *world = self->world;
    const branch *split = branch_at(world, number);
    entry kept = vl_branch_entry(world, number);
    self->wear[split->tree] += split->level > 0;
    if (split->parent == NO_INDEX) {
        uint32_t root = vl_branch_create(world, split->tree, split->level + 1u);
        vl_branch_append(world, root, &kept);
        vl_branch_make_root(world, split->tree, root);
    }
    note_churn(self, split, CHURN_PER_CHILD);
    node_set(&branch_at(world, split->parent / WIDTH)->block->node, split->parent % WIDTH, &kept);
    return split->parent / WIDTH;
}

// Adds a child to a writable branch. A full one is split in two, and its parent gets the new half in the same way.
static void add_child(commit *self, uint32_t number, entry child) {
    volley_world *world = self->world;
    while (branch_at(world, number)->count == WIDTH) {
        const branch *full = branch_at(world, number),
                     *parent = full->parent == NO_INDEX ? NULL : branch_at(world, full->parent / WIDTH);
        entry entries[WIDTH + 1];
        for (uint32_t lane = 0; lane < WIDTH; lane++)
            entries[lane] = node_entry(&full->block->node, lane);
        entries[WIDTH] = child;
        vl_partition(entries, WIDTH + 1, 2);
        uint32_t half = (uint32_t)group_start(WIDTH + 1, 2, 1),
                 sibling = vl_branch_create(world, full->tree, full->level);
        vl_branch_fill(world, number, entries, half, parent);
        vl_branch_fill(world, sibling, entries + half, WIDTH + 1 - half, parent);
        vl_settle_parent(world, number);
        vl_settle_parent(world, sibling);
        child = vl_branch_entry(world, sibling);
        number = parent_after_split(self, number);
    }
    vl_branch_append(world, number, &child);
    if (branch_at(world, number)->parent == NO_INDEX)
        vl_settle_parent(world, number);
    refit_upwards(world, number);
}

void vl_tree_insert(commit *self, uint32_t tree, const entry *object) {
    volley_world *world = self->world;
    uint32_t number = world->roots[tree];
    if (number == NO_INDEX) {
        number = vl_branch_create(world, tree, 0);
        vl_branch_fill(world, number, object, 1, NULL);
        vl_branch_make_root(world, tree, number);
        refit_upwards(world, number);
        return;
    }
    number = vl_find_home(world, tree, object);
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
            vl_branch_make_root(world, holder->tree, NO_INDEX);
            return NO_INDEX;
        }
    }
}

void vl_tree_remove(commit *self, uint32_t index) {
    uint32_t place = slot_at(&self->world->slots, index)->place;
    vl_mark_dirty(self, place / WIDTH);
    (void)take_out(self, place);
}

void vl_rehome_strays(commit *self, uint32_t leaf) {
    volley_world *world = self->world;
    uint32_t lanes = branch_at(world, leaf)->strays, count = count_bits(lanes), tree = branch_at(world, leaf)->tree;
    size_t per_stray = world->draft.heights[tree] + 2u;
    branch_at(world, leaf)->strays = 0;
    if (!count || !vl_reserve_nodes(world, count * per_stray, world->pool.frozen ? count * per_stray : 0))
        return;
    entry strays[WIDTH];
    uint32_t found = 0, lowest = leaf;
    FOR_EACH_BIT (lane, lanes) {
        strays[found++] = node_entry(&branch_at(world, leaf)->block->node, (uint32_t)lane);
    }
    for (uint32_t i = found; i-- > 0;)
        lowest = take_out(self, slot_at(&world->slots, strays[i].child & ~LEAF)->place);
    if (lowest != NO_INDEX)
        refit_upwards(world, lowest);
    for (uint32_t i = 0; i < found; i++)
        vl_tree_insert(self, tree, &strays[i]);
}

// Gives a writable branch new children, made from these grandchildren. With `anew` it also gets a new home around them.
static void deal_out(volley_world *world, uint32_t number, entry *entries, uint32_t count, bool anew) {
    branch *parent = branch_at(world, number);
    entry children[WIDTH];
    uint32_t groups = (uint32_t)min_size(divide_up(count, FILL), WIDTH);
    vl_partition(entries, count, groups);
    for (uint32_t group = 0; group < groups; group++) {
        size_t first = group_start(count, groups, group);
        uint32_t child = vl_branch_create(world, parent->tree, parent->level - 1u);
        vl_branch_fill(world, child, entries + first, (uint32_t)(group_start(count, groups, group + 1) - first),
                       anew ? NULL : parent);
        vl_settle_parent(world, child);
        children[group] = vl_branch_entry(world, child);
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
    entry entries[WIDTH * WIDTH];
    uint32_t count = 0, tree = parent->tree, place = parent->parent;
    for (uint32_t lane = 0; lane < parent->count; lane++) {
        const block *child = pool_block(&world->pool, lanes->children[lane]);
        for (uint32_t i = 0; i < branch_at(world, child->branch)->count; i++)
            entries[count++] = node_entry(&child->node, i);
        vl_branch_free(world, child->branch);
    }
    if (parent->level == 1 && count > MOST_OBJECTS) {
        uint32_t sibling = vl_branch_create(world, tree, 1);
        vl_partition(entries, count, 2);
        deal_out(world, number, entries, count / 2, true);
        deal_out(world, sibling, entries + count / 2, count - count / 2, true);
        add_child(self, parent_after_split(self, number), vl_branch_entry(world, sibling));
    } else if (parent->level == 1 && count < FEWEST_OBJECTS && place != NO_INDEX &&
               vl_reserve_nodes(world, (size_t)count * (world->draft.heights[tree] + 2),
                                world->pool.frozen ? (size_t)count * world->draft.heights[tree] : 0)) {
        self->wear[tree]++;
        note_churn(self, branch_at(world, number), CHURN_PER_CHILD);
        vl_branch_free(world, number);
        uint32_t lowest = take_out(self, place);
        if (lowest != NO_INDEX)
            refit_upwards(world, lowest);
        for (uint32_t i = 0; i < count; i++)
            vl_tree_insert(self, tree, &entries[i]);
    } else {
        deal_out(world, number, entries, count, place == NO_INDEX);
    }
}

static void drop_lone_roots(volley_world *world) {
    for (uint32_t tree = 0; tree < TREE_COUNT; tree++)
        while (world->draft.heights[tree] > 1 && branch_at(world, world->roots[tree])->count == 1) {
            uint32_t root = world->roots[tree];
            vl_branch_make_root(world, tree,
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
