// Builds a world's BVH anew, for a commit that adds or scatters a large share of its objects, and so pays for it.
#include "bvh/partition.h"
#include "commit/commit.h"

// The objects that a child of a node of this level should hold.
static size_t child_share(uint32_t level) {
    size_t share = 1;
    while (level-- > 0)
        share *= FILL;
    return share;
}

static uint32_t root_level(size_t count) {
    uint32_t level = 0;
    while (count > child_share(level) * (level ? FILL + 2 : WIDTH))
        level++;
    return level;
}

static size_t child_count(size_t count, uint32_t level) {
    return divide_up(count, child_share(level));
}

typedef struct span {
    size_t first, count;
} span;

static span child_span(span all, uint32_t level, size_t child) {
    size_t children = child_count(all.count, level), first = group_start(all.count, children, child);
    return (span){all.first + first, group_start(all.count, children, child + 1) - first};
}

static size_t nodes_below(size_t count, uint32_t level) {
    size_t nodes = 1;
    for (size_t child = 0; level > 0 && child < child_count(count, level); child++)
        nodes += nodes_below(child_span((span){0, count}, level, child).count, level - 1);
    return nodes;
}

size_t vl_rebuilt_node_count(size_t object_count) {
    return nodes_below(object_count, root_level(object_count));
}

static void dismantle(commit *self, uint32_t number) {
    volley_world *world = self->world;
    const branch *old = branch_at(world, number);
    for (uint32_t lane = 0; lane < old->count; lane++)
        if (old->level == 0)
            ((aabb *)self->aabbs.data)[self->aabb_count++] = node_aabb(&old->block->node, lane);
        else
            dismantle(self, pool_block(&world->pool, old->block->node.children[lane])->branch);
    vl_branch_free(world, number);
}

uint32_t vl_rebuild_gather(commit *self) {
    uint32_t bvh = self->rebuilt_bvh, next = 0;
    aabb *aabbs = self->aabbs.data;
    self->aabb_count = 0;
    if (self->world->roots[bvh] != NO_INDEX)
        dismantle(self, self->world->roots[bvh]);
    while (next < self->arrival_count)
        self->aabb_count += vl_arrival_aabbs(self, bvh, &next, aabbs + self->aabb_count);
    uint32_t level = root_level(self->aabb_count);
    if (level == 0)
        return 1;
    vl_partition(aabbs, self->aabb_count, child_count(self->aabb_count, level));
    return (uint32_t)child_count(self->aabb_count, level);
}

static void sort_subtree(aabb *aabbs, span objects, uint32_t level) {
    if (level == 0)
        return;
    size_t children = child_count(objects.count, level);
    vl_partition(aabbs + objects.first, objects.count, children);
    for (size_t child = 0; child < children; child++)
        sort_subtree(aabbs, child_span(objects, level, child), level - 1);
}

void vl_rebuild_sort(commit *self, uint32_t slice) {
    uint32_t level = root_level(self->aabb_count);
    if (level > 0)
        sort_subtree(self->aabbs.data, child_span((span){0, self->aabb_count}, level, slice), level - 1);
}

static uint32_t link_subtree(commit *self, span objects, uint32_t level) {
    uint32_t number = vl_branch_create(self->world, self->rebuilt_bvh, level);
    if (level == 0)
        vl_branch_fill(self->world, number, (const aabb *)self->aabbs.data + objects.first, (uint32_t)objects.count,
                       NULL);
    for (size_t child = 0; level > 0 && child < child_count(objects.count, level); child++) {
        aabb made = vl_branch_aabb(self->world, link_subtree(self, child_span(objects, level, child), level - 1));
        vl_branch_append(self->world, number, &made);
    }
    vl_settle_parent(self->world, number);
    return number;
}

void vl_rebuild_link(commit *self) {
    uint32_t root =
        self->aabb_count ? link_subtree(self, (span){0, self->aabb_count}, root_level(self->aabb_count)) : NO_INDEX;
    vl_branch_make_root(self->world, self->rebuilt_bvh, root);
    if (root != NO_INDEX)
        (void)vl_branch_aabb(self->world, root);
}
