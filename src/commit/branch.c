// Single nodes of a world's BVHs: making them, copying them on write, and keeping the links between them true.
#include "commit/commit.h"

enum { CROWDED = WIDTH - 2 };

bool vl_reserve_nodes(volley_world *world, size_t new_nodes, size_t other_blocks) {
    size_t lacking = new_nodes > world->free_branch_count ? new_nodes - world->free_branch_count : 0;
    return (!lacking ||
            vl_buffer_reserve(&world->allocator, &world->branches, world->branch_count + lacking, sizeof(branch))) &&
           (world->pool.free_count >= new_nodes + other_blocks ||
            vl_pool_reserve(&world->pool, new_nodes + other_blocks));
}

static void set_count(volley_world *world, branch *self, uint32_t count) {
    if (self->bvh < BVH_COUNT)
        world->crowded_count += (uint32_t)(count >= CROWDED) - (uint32_t)(self->count >= CROWDED);
    self->count = (uint8_t)count;
}

uint32_t vl_branch_create(volley_world *world, uint32_t bvh, uint32_t level) {
    uint32_t number = world->free_branch_count ? world->free_branch : world->branch_count++;
    branch *made = branch_at(world, number);
    if (world->free_branch_count) {
        world->free_branch = made->parent;
        world->free_branch_count--;
    }
    *made =
        (branch){.block = vl_pool_take(&world->pool), .parent = NO_INDEX, .level = (uint8_t)level, .bvh = (uint8_t)bvh};
    made->block->branch = number;
    made->block->speed = 0;
    node_clear(&made->block->node);
    return number;
}

// The free list runs through `parent`, since `next` may still be part of a list to refit.
void vl_branch_free(volley_world *world, uint32_t number) {
    branch *freed = branch_at(world, number);
    set_count(world, freed, 0);
    vl_pool_retire(&world->pool, freed->block);
    freed->block = NULL;
    freed->escaped = 0;
    freed->parent = world->free_branch;
    world->free_branch = number;
    world->free_branch_count++;
}

void vl_branch_make_root(volley_world *world, uint32_t bvh, uint32_t number) {
    branch *root = number == NO_INDEX ? NULL : branch_at(world, number);
    world->roots[bvh] = number;
    if (root)
        root->parent = NO_INDEX;
    if (bvh < BVH_COUNT) {
        world->draft.bvhs[bvh].root = root ? root->block->self : NO_CHILD;
        world->draft.heights[bvh] = root ? root->level + 1u : 0;
    }
}

// The ancestors of a writable node are always writable.
node *vl_branch_writable(volley_world *world, uint32_t number) {
    branch *self = branch_at(world, number);
    if (pool_is_frozen(&world->pool, self->block)) {
        self->block = vl_pool_copy(&world->pool, self->block);
        if (self->parent == NO_INDEX)
            vl_branch_make_root(world, self->bvh, number);
        else
            vl_branch_writable(world, self->parent / WIDTH)->children[self->parent % WIDTH] = self->block->self;
    }
    return &self->block->node;
}

static void put(volley_world *world, uint32_t number, uint32_t lane, const aabb *child) {
    node_set(&branch_at(world, number)->block->node, lane, child);
    if (child->child & LEAF)
        slot_at(&world->slots, child->child & ~LEAF)->place = number * WIDTH + lane;
    else
        branch_at(world, pool_block(&world->pool, child->child)->branch)->parent = number * WIDTH + lane;
}

// The branch must be writable, here and in the next two.
void vl_branch_fill(volley_world *world, uint32_t number, const aabb *aabbs, uint32_t count, const branch *parent) {
    branch *self = branch_at(world, number);
    aabb none = empty_aabb();
    for (uint32_t lane = 0; lane < count; lane++)
        put(world, number, lane, &aabbs[lane]);
    for (uint32_t lane = count; lane < self->count; lane++)
        node_set(&self->block->node, lane, &none);
    set_count(world, self, count);
    self->escaped = 0;
    if (self->level == 0)
        vl_settle_leaf(self, aabbs, count, parent);
    world->draft.nodes_touched++;
}

void vl_branch_append(volley_world *world, uint32_t number, const aabb *child) {
    branch *self = branch_at(world, number);
    put(world, number, self->count, child);
    set_count(world, self, self->count + 1u);
}

void vl_branch_take_out(volley_world *world, uint32_t number, uint32_t lane) {
    branch *self = branch_at(world, number);
    uint32_t last = self->count - 1u;
    aabb moved = node_aabb(&self->block->node, last), none = empty_aabb();
    if (lane != last)
        put(world, number, lane, &moved);
    node_set(&self->block->node, last, &none);
    set_count(world, self, last);
}

static float top_speed(const volley_world *world, const branch *self) {
    float speed = 0;
    for (uint32_t lane = 0; lane < self->count; lane++) {
        uint32_t child = self->block->node.children[lane];
        speed = max_f(speed, child & LEAF ? (float)magnitude(widen(cold_at(&world->draft, child & ~LEAF)->velocity))
                                          : pool_block(&world->pool, child)->speed);
    }
    return speed;
}

aabb vl_branch_aabb(volley_world *world, uint32_t number) {
    const branch *self = branch_at(world, number);
    aabb box;
    world->draft.kernels->enclose(&self->block->node, &box);
    box.child = self->block->self;
    if (world->has_velocities)
        self->block->speed = top_speed(world, self);
    return box;
}
