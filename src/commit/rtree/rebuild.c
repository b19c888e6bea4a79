// Builds R-trees and their parts anew, from the top down, by cuts at medians.
#include "bvh/partition.h"
#include "commit/rtree/rtree.h"

static subtree lowest_over(aabb *children, size_t count, uint32_t level) {
    return (subtree){children, count, count > 1 ? highest_bit((uint32_t)count - 1) / WIDTH_BITS : 0, level};
}

static size_t part_count(subtree whole) {
    return divide_up(whole.count, (size_t)1 << WIDTH_BITS * whole.height);
}

static subtree part_of(subtree whole, size_t part) {
    const size_t parts = part_count(whole), first = group_start(whole.count, parts, part);
    return (subtree){whole.children + first, group_start(whole.count, parts, part + 1) - first, whole.height - 1,
                     whole.level};
}

// A subtree with a sibling is at least half full, and so its leaves have at least 6 children each on average.
size_t vl_most_nodes_for(size_t child_count) {
    return child_count / 5 + MAX_LEVELS;
}

static void sort_subtree(subtree plan) {
    if (!plan.height)
        return;
    vl_partition(plan.children, plan.count, part_count(plan));
    for (size_t part = 0; plan.height > 1 && part < part_count(plan); part++)
        sort_subtree(part_of(plan, part));
}

static aabb link_subtree(volley_world *world, uint32_t bvh, subtree plan) {
    const uint32_t number = vl_branch_create(world, bvh, plan.level + plan.height);
    for (size_t part = 0, parts = part_count(plan); part < parts; part++) {
        const aabb made = plan.height ? link_subtree(world, bvh, part_of(plan, part)) : plan.children[part];
        vl_branch_append(world, number, &made);
    }
    return vl_branch_settle(world, number);
}

aabb vl_build_subtree(volley_world *world, uint32_t bvh, subtree plan) {
    assert(plan.count > 0 && part_count(plan) <= WIDTH);
    sort_subtree(plan);
    return link_subtree(world, bvh, plan);
}

static void dismantle(rtrees *self, uint32_t number, uint32_t level) {
    volley_world *world = self->world;
    const branch *old = branch_at(world, number);
    for (uint32_t lane = 0; lane < old->count; lane++)
        if (old->level == level)
            ((aabb *)self->aabbs.data)[self->aabb_count++] = node_aabb(&old->block->node, lane);
        else
            dismantle(self, child_branch(world, old, lane), level);
    vl_branch_free(world, number);
}

void vl_rebuild_above(rtrees *self, uint32_t bvh, uint32_t level) {
    self->aabb_count = 0;
    dismantle(self, self->world->roots[bvh], level);
    const aabb built = vl_build_subtree(self->world, bvh, lowest_over(self->aabbs.data, self->aabb_count, level));
    vl_branch_make_root(self->world, bvh, node_block_at(self->world, built.child)->branch);
}

uint32_t vl_rebuild_gather(rtrees *self) {
    const uint32_t bvh = self->rebuilt_bvh;
    aabb *aabbs = self->aabbs.data;
    self->aabb_count = 0;
    if (self->world->roots[bvh] != NO_INDEX)
        dismantle(self, self->world->roots[bvh], 0);
    for (uint32_t next = 0; next < self->arrival_count;)
        self->aabb_count += vl_arrival_aabbs(self, bvh, &next, aabbs + self->aabb_count);
    const subtree whole = lowest_over(aabbs, self->aabb_count, 0);
    if (!whole.height)
        return 1;
    vl_partition(aabbs, whole.count, part_count(whole));
    return (uint32_t)part_count(whole);
}

void vl_rebuild_sort(rtrees *self, uint32_t slice) {
    const subtree whole = lowest_over(self->aabbs.data, self->aabb_count, 0);
    if (whole.height)
        sort_subtree(part_of(whole, slice));
}

void vl_rebuild_link(rtrees *self) {
    volley_world *world = self->world;
    const subtree whole = lowest_over(self->aabbs.data, self->aabb_count, 0);
    vl_branch_make_root(world, self->rebuilt_bvh,
                        whole.count ? node_block_at(world, link_subtree(world, self->rebuilt_bvh, whole).child)->branch
                                    : NO_INDEX);
    vl_restart_renewal(self, self->rebuilt_bvh);
}
