// Single nodes of a world's BVHs: making them, copying them on write, and keeping the links between them true.
#include "commit/rtree/rtree.h"

enum { CROWDED = WIDTH - 2 };

// A leaf may grow by this many times its size. Where all objects wander, renewal comes before most leaves have.
#define SLACK 2.5f

bool vl_reserve_nodes(volley_world *world, size_t new_nodes, size_t copies) {
    size_t lacking = new_nodes > world->free_branch_count ? new_nodes - world->free_branch_count : 0;
    return (!lacking ||
            vl_buffer_reserve(&world->allocator, &world->branches, world->branch_count + lacking, sizeof(branch))) &&
           (world->node_pool.free_count >= new_nodes + copies ||
            vl_pool_reserve(&world->node_pool, new_nodes + copies));
}

static void set_count(volley_world *world, branch *self, uint32_t count) {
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
        (branch){.block = vl_pool_take(&world->node_pool), .parent = NO_INDEX, .level = (uint8_t)level, .bvh = bvh & 1};
    made->block->branch = number;
    made->block->speed = 0;
    node_clear(&made->block->node);
    world->draft.nodes_touched++;
    return number;
}

// The free list runs through `parent`, since `next` may still be part of a list to refit.
void vl_branch_free(volley_world *world, uint32_t number) {
    branch *freed = branch_at(world, number);
    set_count(world, freed, 0);
    vl_pool_retire(&world->node_pool, &freed->block->tag);
    freed->block = NULL;
    freed->strays = 0;
    freed->parent = world->free_branch;
    world->free_branch = number;
    world->free_branch_count++;
}

void vl_branch_make_root(volley_world *world, uint32_t bvh, uint32_t number) {
    branch *root = number == NO_INDEX ? NULL : branch_at(world, number);
    world->roots[bvh] = number;
    if (root)
        root->parent = NO_INDEX;
    world->draft.bvhs[bvh].root = root ? root->block->tag.self : NO_CHILD;
    world->draft.heights[bvh] = root ? root->level + 1u : 0;
}

// The ancestors of a writable node are always writable.
float_node *vl_branch_writable(volley_world *world, uint32_t number) {
    branch *self = branch_at(world, number);
    if (pool_is_frozen(&world->node_pool, &self->block->tag)) {
        self->block = vl_pool_copy(&world->node_pool, self->block);
        if (self->parent == NO_INDEX) {
            vl_branch_make_root(world, self->bvh, number);
        } else {
            uint32_t *child = &vl_branch_writable(world, self->parent / WIDTH)->children[self->parent % WIDTH];
            *child = (*child & MERGED) | self->block->tag.self;
        }
    }
    return &self->block->node;
}

static void put(volley_world *world, uint32_t number, uint32_t lane, const aabb *child) {
    node_set(&branch_at(world, number)->block->node, lane, child);
    if (child->child & LEAF)
        slot_at(&world->slots, child->child & CHILD_INDEX)->place = number * WIDTH + lane;
    else
        branch_at(world, node_block_at(world, child->child)->branch)->parent = number * WIDTH + lane;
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
        speed =
            max_f(speed, child & LEAF ? (float)magnitude(widen(cold_at(&world->draft, child & CHILD_INDEX)->velocity))
                                      : node_block_at(world, child)->speed);
    }
    return speed;
}

// An unused lane has the bit too.
static uint32_t merged_bit_of(const float_node *node) {
    uint32_t shared = MERGED;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        shared &= node->children[lane];
    return shared;
}

void vl_mark_merged(volley_world *world, uint32_t index, bool is_merged) {
    uint32_t bit = is_merged ? MERGED : 0;
    for (uint32_t place = slot_at(&world->slots, index)->place; place != NO_INDEX;
         place = branch_at(world, place / WIDTH)->parent) {
        if ((branch_at(world, place / WIDTH)->block->node.children[place % WIDTH] & MERGED) == bit)
            return;
        float_node *holder = vl_branch_writable(world, place / WIDTH);
        holder->children[place % WIDTH] ^= MERGED;
        bit = merged_bit_of(holder);
    }
}

aabb vl_branch_aabb(volley_world *world, uint32_t number) {
    branch *self = branch_at(world, number);
    aabb box = enclose_node(&self->block->node);
    self->size = (box.max[0] - box.min[0]) + (box.max[1] - box.min[1]) + (box.max[2] - box.min[2]);
    box.child = self->block->tag.self | merged_bit_of(&self->block->node);
    if (world->has_velocities)
        self->block->speed = top_speed(world, self);
    return box;
}

aabb vl_branch_settle(volley_world *world, uint32_t number) {
    const aabb box = vl_branch_aabb(world, number);
    branch_at(world, number)->slack = SLACK * branch_at(world, number)->size;
    return box;
}
