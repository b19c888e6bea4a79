// Brings the boxes up to date above objects that changed: leaves side by side, then the levels above them in turn.
#include "commit/rtree/rtree.h"

void vl_mark_dirty(rtrees *self, uint32_t number) {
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
    const float before = self->size;
    const aabb box = vl_branch_aabb(world, number);
    self->growth = self->size - before;
    if (self->parent != NO_INDEX)
        node_set(&branch_at(world, self->parent / WIDTH)->block->node, self->parent % WIDTH, &box);
}

// It works out all of the leaf's boxes again. Across lanes that costs no more than the ones that changed.
//
// When a leaf has used up its slack, those that have moved the most have strayed. An object can also go a long way
// within a wide leaf, and end up where a narrow one would suit it.
void vl_refit_leaf(rtrees *self, uint32_t number) {
    volley_world *world = self->world;
    branch *leaf = branch_at(world, number);
    if (!leaf->block)
        return;
    float_node *objects = &leaf->block->node;
    const hot_data *hot[WIDTH];
    const table pages = world->draft.hot;
    const uint32_t count = leaf->count;
    FOR_EACH_LANE (lane)
        hot[lane] = hot_in(&pages, objects->children[lane < count ? lane : 0] & CHILD_INDEX);
    const lanes3 before = load_corner(objects, 0);
    world->draft.kernels->place(hot, count, objects);
    tell_parent(world, number);
    const lanes moved = lane_and(magnitude3(sub3(load_corner(objects, 0), before)), lanes_not_in(~first_lanes(count)));
    float far = self->renewals[leaf->bvh].usual_size;
    if ((leaf->slack -= leaf->growth) < 0)
        far = min_f(far, most_in_lanes(moved) / 2);
    leaf->strays = self->is_shifting || leaf->parent == NO_INDEX ? 0 : (uint8_t)mask_bits(lane_less(splat(far), moved));
}

static void note_refit(rtrees *self, branch *refitted) {
    const float objects = (float)((size_t)refitted->count << WIDTH_BITS * refitted->level);
    self->wear[refitted->bvh] +=
        objects * fabsf(refitted->growth) / (refitted->size - min_f(refitted->growth, 0) + LEAST_PAD);
    refitted->dirty = false;
}

void vl_count_strays(rtrees *self) {
    for (uint32_t i = 0; i < self->dirty_leaf_count; i++) {
        branch *leaf = branch_at(self->world, ((const uint32_t *)self->dirty_leaves.data)[i]);
        self->stray_counts[leaf->bvh] += count_bits(leaf->strays);
        if (leaf->block)
            note_refit(self, leaf);
    }
}

void vl_take_out_strays(rtrees *self, uint32_t number) {
    volley_world *world = self->world;
    branch *leaf = branch_at(world, number);
    for (uint32_t left = leaf->strays; left; left ^= 1u << highest_bit(left)) {
        ((aabb *)self->strays.data)[self->stray_count++] = node_aabb(&leaf->block->node, highest_bit(left));
        vl_bvh_take_out(self, number * WIDTH + highest_bit(left));
    }
    if (leaf->block) {
        const aabb rest = vl_branch_settle(world, number);
        node_set(&branch_at(world, leaf->parent / WIDTH)->block->node, leaf->parent % WIDTH, &rest);
    }
}

void vl_refit_upper_levels(rtrees *self) {
    for (uint32_t level = 1; level < MAX_LEVELS; level++) {
        for (uint32_t number = self->dirty_branches[level]; number != NO_INDEX;
             number = branch_at(self->world, number)->next)
            if (branch_at(self->world, number)->block) {
                tell_parent(self->world, number);
                note_refit(self, branch_at(self->world, number));
            }
        self->dirty_branches[level] = NO_INDEX;
    }
}

uint32_t vl_arrival_aabbs(rtrees *self, uint32_t bvh, uint32_t *next, aabb *aabbs) {
    const hot_data *hot[WIDTH];
    float_node placed;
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
    self->world->draft.kernels->place(hot, count, &placed);
    for (uint32_t lane = 0; lane < count; lane++) {
        aabbs[lane] = node_aabb(&placed, lane);
        if (bvh == LEVEL_BVH)
            aabb_include(&self->world->draft.level_changes, &aabbs[lane]);
    }
    return count;
}
