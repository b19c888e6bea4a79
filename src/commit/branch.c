// Single nodes of a world's trees: making them, copying them on write, and keeping the links between them true.
#include "commit/commit.h"

enum { CROWDED = WIDTH - 2 };

// A leaf's home is the box of its objects' centres, grown by these shares of that box and of the objects. Wider homes
// move fewer objects between leaves, and let the leaves overlap more.
#define HOME_SPREAD_SHARE 0.1f
#define HOME_SIZE_SHARE 0.25f

bool vl_reserve_nodes(volley_world *world, size_t new_nodes, size_t other_blocks) {
    size_t lacking = new_nodes > world->free_branch_count ? new_nodes - world->free_branch_count : 0;
    return (!lacking ||
            vl_buffer_reserve(&world->allocator, &world->branches, world->branch_count + lacking, sizeof(branch))) &&
           (world->pool.free_count >= new_nodes + other_blocks ||
            vl_pool_reserve(&world->pool, new_nodes + other_blocks));
}

static void set_count(volley_world *world, branch *self, uint32_t count) {
    world->crowded_count += (uint32_t)(count >= CROWDED) - (uint32_t)(self->count >= CROWDED);
    self->count = (uint8_t)count;
}

uint32_t vl_branch_create(volley_world *world, uint32_t tree, uint32_t level) {
    uint32_t number = world->free_branch_count ? world->free_branch : world->branch_count++;
    branch *made = branch_at(world, number);
    if (world->free_branch_count) {
        world->free_branch = made->parent;
        world->free_branch_count--;
    }
    *made = (branch){
        .block = vl_pool_take(&world->pool), .parent = NO_INDEX, .level = (uint8_t)level, .tree = (uint8_t)tree};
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
    freed->strays = 0;
    freed->parent = world->free_branch;
    world->free_branch = number;
    world->free_branch_count++;
}

void vl_branch_make_root(volley_world *world, uint32_t tree, uint32_t number) {
    branch *root = number == NO_INDEX ? NULL : branch_at(world, number);
    world->roots[tree] = number;
    world->draft.trees[tree].root = root ? root->block->self : NO_CHILD;
    world->draft.heights[tree] = root ? root->level + 1u : 0;
    if (root)
        root->parent = NO_INDEX;
}

// The ancestors of a writable node are always writable.
node *vl_branch_writable(volley_world *world, uint32_t number) {
    branch *self = branch_at(world, number);
    if (pool_is_frozen(&world->pool, self->block)) {
        self->block = vl_pool_copy(&world->pool, self->block);
        if (self->parent == NO_INDEX)
            vl_branch_make_root(world, self->tree, number);
        else
            vl_branch_writable(world, self->parent / WIDTH)->children[self->parent % WIDTH] = self->block->self;
    }
    return &self->block->node;
}

static void put(volley_world *world, uint32_t number, uint32_t lane, const entry *child) {
    node_set(&branch_at(world, number)->block->node, lane, child);
    if (child->child & LEAF)
        slot_at(&world->slots, child->child & ~LEAF)->place = number * WIDTH + lane;
    else
        branch_at(world, pool_block(&world->pool, child->child)->branch)->parent = number * WIDTH + lane;
}

static void widen_home(branch *leaf, const entry *object, float margin) {
    for (size_t axis = 0; axis < 3; axis++) {
        float centre = object->min[axis] + object->max[axis];
        leaf->home[2 * axis] = min_f(leaf->home[2 * axis], centre - margin);
        leaf->home[2 * axis + 1] = max_f(leaf->home[2 * axis + 1], centre + margin);
    }
}

static float width_of(const entry *object) {
    return (object->max[0] - object->min[0] + object->max[1] - object->min[1] + object->max[2] - object->min[2]) / 3;
}

static void settle_home(branch *leaf, const entry *objects, uint32_t count) {
    float size = 0, spread = 0;
    for (size_t side = 0; side < 6; side++)
        leaf->home[side] = side % 2 ? -INFINITY : INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        widen_home(leaf, &objects[i], 0);
        size += width_of(&objects[i]);
    }
    for (size_t axis = 0; axis < 3; axis++)
        spread = max_f(spread, leaf->home[2 * axis + 1] - leaf->home[2 * axis]);
    float margin = HOME_SPREAD_SHARE * spread + 2 * HOME_SIZE_SHARE * size / (float)count;
    for (size_t side = 0; side < 6; side++)
        leaf->home[side] += side % 2 ? margin : -margin;
}

// The branch must be writable, here and in the next two.
void vl_branch_fill(volley_world *world, uint32_t number, const entry *entries, uint32_t count) {
    branch *self = branch_at(world, number);
    entry none = empty_entry();
    for (uint32_t lane = 0; lane < count; lane++)
        put(world, number, lane, &entries[lane]);
    for (uint32_t lane = count; lane < self->count; lane++)
        node_set(&self->block->node, lane, &none);
    set_count(world, self, count);
    self->strays = 0;
    if (self->level == 0)
        settle_home(self, entries, count);
    world->draft.nodes_touched++;
}

void vl_branch_append(volley_world *world, uint32_t number, const entry *child) {
    branch *self = branch_at(world, number);
    put(world, number, self->count, child);
    set_count(world, self, self->count + 1u);
    if (self->level == 0)
        widen_home(self, child, 2 * HOME_SIZE_SHARE * width_of(child));
}

void vl_branch_take_out(volley_world *world, uint32_t number, uint32_t lane) {
    branch *self = branch_at(world, number);
    uint32_t last = self->count - 1u;
    entry moved = node_entry(&self->block->node, last), none = empty_entry();
    if (lane != last)
        put(world, number, lane, &moved);
    node_set(&self->block->node, last, &none);
    set_count(world, self, last);
}

static float top_speed(const volley_world *world, const branch *self) {
    float speed = 0;
    for (uint32_t lane = 0; lane < self->count; lane++) {
        uint32_t child = self->block->node.children[lane];
        speed = max_f(speed, child & LEAF ? (float)magnitude(widen(annex_at(&world->draft, child & ~LEAF)->velocity))
                                          : pool_block(&world->pool, child)->speed);
    }
    return speed;
}

entry vl_branch_entry(volley_world *world, uint32_t number) {
    const branch *self = branch_at(world, number);
    entry box;
    world->draft.kernels->enclose(&self->block->node, &box);
    box.child = self->block->self;
    if (world->has_velocities)
        self->block->speed = top_speed(world, self);
    return box;
}
