#include "commit/rtree/rtree.h"

// Returns the objects below the branch, or SIZE_MAX / 2 at least if something is wrong.
static size_t count_valid(const volley_world *world, uint32_t number, uint32_t bvh, uint32_t level, const aabb *above) {
    const size_t wrong = SIZE_MAX / 2;
    const branch *self = branch_at(world, number);
    if (!self->block || self->block->branch != number || self->bvh != bvh || self->level != level || self->dirty ||
        !self->count)
        return wrong;
    size_t count = 0;
    for (uint32_t lane = 0; lane < WIDTH && count < wrong; lane++) {
        const aabb own = node_aabb(&self->block->node, lane);
        if (lane >= self->count) {
            count += own.child == NO_CHILD && !own.contents && own.min[0] > own.max[0] ? 0 : wrong;
        } else if (!aabb_holds(above, &own) || (own.contents & ~above->contents) ||
                   (above->child & ~own.child & MERGED) || (level == 0) != (own.child >> 31)) {
            return wrong;
        } else if (level == 0) {
            const hot_data *object = hot_at(&world->draft, own.child & CHILD_INDEX);
            count += object->shape && bvh_of(object) == bvh && own.contents == active_contents(object) &&
                             !region_of(object) == !(own.child & MERGED) &&
                             slot_at(&world->slots, own.child & CHILD_INDEX)->place == number * WIDTH + lane
                         ? 1
                         : wrong;
        } else {
            const uint32_t below = child_branch(world, self, lane);
            count += branch_at(world, below)->parent == number * WIDTH + lane
                         ? count_valid(world, below, bvh, level - 1, &own)
                         : wrong;
        }
    }
    return min_size(count, wrong);
}

bool vl_rtrees_are_valid(const volley_world *world) {
    const snapshot *draft = &world->draft;
    const aabb all = {{-INFINITY, -INFINITY, -INFINITY}, 0, {INFINITY, INFINITY, INFINITY}, UINT32_MAX};
    bool valid = true;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        valid &=
            draft->object_counts[bvh] ==
            (world->roots[bvh] == NO_INDEX ? 0
                                           : count_valid(world, world->roots[bvh], bvh, draft->heights[bvh] - 1, &all));
    return valid;
}
