// Brings the boxes up to date above objects that changed: leaves side by side, then the levels above them in turn.
#include "commit/commit.h"

void vl_mark_dirty(commit *self, uint32_t number) {
    volley_world *world = self->world;
    (void)vl_branch_writable(world, number);
    for (branch *at = branch_at(world, number); !at->dirty; at = branch_at(world, number)) {
        at->dirty = true;
        world->draft.nodes_touched++;
        if (at->level == 0) {
            ((uint32_t *)self->dirty_leaves.data)[self->dirty_leaf_count++] = number;
        } else {
            at->next = self->dirty_branches[at->level];
            self->dirty_branches[at->level] = number;
        }
        if (at->parent == NO_INDEX)
            break;
        number = at->parent / WIDTH;
    }
}

static void tell_parent(volley_world *world, uint32_t number) {
    branch *self = branch_at(world, number);
    entry box = vl_branch_entry(world, number);
    self->dirty = false;
    if (self->parent != NO_INDEX)
        node_set(&branch_at(world, self->parent / WIDTH)->block->node, self->parent % WIDTH, &box);
}

// It works out all of the leaf's boxes again. Across lanes that costs no more than the ones that changed.
void vl_refit_leaf(commit *self, uint32_t number) {
    volley_world *world = self->world;
    branch *leaf = branch_at(world, number);
    if (!leaf->block)
        return;
    node *objects = &leaf->block->node;
    const record *records[WIDTH];
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        records[lane] = record_at(&world->draft, objects->children[lane < leaf->count ? lane : 0] & ~LEAF);
    self->kernels->place(records, leaf->count, objects);
    leaf->strays = (uint16_t)(self->kernels->find_strays(objects, leaf->home) & ((1u << leaf->count) - 1));
    tell_parent(world, number);
}

void vl_refit_upper_levels(commit *self) {
    for (uint32_t level = 1; level < MAX_LEVELS; level++) {
        for (uint32_t number = self->dirty_branches[level]; number != NO_INDEX;
             number = branch_at(self->world, number)->next)
            if (branch_at(self->world, number)->block)
                tell_parent(self->world, number);
        self->dirty_branches[level] = NO_INDEX;
    }
}

uint32_t vl_arrival_entries(commit *self, uint32_t tree, uint32_t *next, entry *entries) {
    const record *records[WIDTH];
    node placed;
    uint32_t count = 0;
    for (; *next < self->arrival_count && count < WIDTH; ++*next) {
        volley_object arrival = ((const volley_object *)self->arrivals.data)[*next];
        const record *object = find_record(&self->world->draft, arrival); // The same commit may have removed it
        if (object && tree_of(object) == tree) {
            placed.children[count] = LEAF | arrival.index;
            records[count++] = object;
        }
    }
    if (!count)
        return 0;
    for (uint32_t lane = count; lane < WIDTH; lane++)
        records[lane] = records[0];
    self->kernels->place(records, count, &placed);
    for (uint32_t lane = 0; lane < count; lane++)
        entries[lane] = node_entry(&placed, lane);
    return count;
}
