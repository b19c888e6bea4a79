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
    aabb box = vl_branch_aabb(world, number);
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
    const hot_data *hot[WIDTH];
    const table pages = world->draft.hot;
    const uint32_t count = leaf->count;
    UNROLLED
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        hot[lane] = hot_in(&pages, objects->children[lane < count ? lane : 0] & ~LEAF);
    // An object can go a long way within a coarse leaf, and end up where a fine one would suit it.
    float usual_width = self->renewals[leaf->bvh].usual_width;
    bool is_coarse = usual_width > 0 && centroid_bounds_width(leaf->centroid_bounds) > usual_width;
    node before;
    if (is_coarse)
        before = *objects;
    self->kernels->place(hot, leaf->count, objects);
    leaf->escaped = (uint16_t)(self->kernels->find_escaped(objects, leaf->centroid_bounds) & ((1u << leaf->count) - 1));
    if (is_coarse)
        leaf->escaped |= (uint16_t)vl_find_jumped(leaf, &before, usual_width / 8);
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

uint32_t vl_arrival_aabbs(commit *self, uint32_t bvh, uint32_t *next, aabb *aabbs) {
    const hot_data *hot[WIDTH];
    node placed;
    uint32_t count = 0;
    for (; *next < self->arrival_count && count < WIDTH; ++*next) {
        volley_object arrival = ((const volley_object *)self->arrivals.data)[*next];
        const hot_data *object = find_object(&self->world->draft, arrival); // The same commit may have removed it
        if (object && bvh_of(object) == bvh) {
            placed.children[count] = LEAF | arrival.index;
            hot[count++] = object;
        }
    }
    if (!count)
        return 0;
    for (uint32_t lane = count; lane < WIDTH; lane++)
        hot[lane] = hot[0];
    self->kernels->place(hot, count, &placed);
    for (uint32_t lane = 0; lane < count; lane++) {
        aabbs[lane] = node_aabb(&placed, lane);
        if (bvh == LEVEL_BVH)
            aabb_include(&self->world->draft.level_changes, &aabbs[lane]);
    }
    return count;
}
