// Homes keep a tree from decaying. If wandering objects simply joined the nearest box, neighbouring boxes would trade
// objects at random and grow into each other. So each parent of leaves keeps the region that it was made for, an object
// joins the one whose region it is in, and it moves on once it has left its leaf's share of that. Regions hold doubled
// centres, which saves halving them.
#include "commit/commit.h"

// A leaf's home is the box of its objects' centres, grown by these shares of that box and of the objects. Wider homes
// move fewer objects between leaves, and let the leaves overlap more.
#define SPREAD_SHARE 0.06f
#define SIZE_SHARE 0.15f

static void clear_home(float home[6]) {
    for (size_t side = 0; side < 6; side++)
        home[side] = side % 2 ? -INFINITY : INFINITY;
}

static void widen_home(float home[6], const entry *object, float margin) {
    for (size_t axis = 0; axis < 3; axis++) {
        float centre = object->min[axis] + object->max[axis];
        home[2 * axis] = min_f(home[2 * axis], centre - margin);
        home[2 * axis + 1] = max_f(home[2 * axis + 1], centre + margin);
    }
}

static float home_width(const float home[6]) {
    return max_f(max_f(home[1] - home[0], home[3] - home[2]), home[5] - home[4]);
}

static float doubled_width(const entry *object) {
    return (object->max[0] - object->min[0] + object->max[1] - object->min[1] + object->max[2] - object->min[2]) *
           (2.0f / 3);
}

void vl_settle_leaf(branch *leaf, const entry *objects, uint32_t count, const branch *parent) {
    float size = 0;
    clear_home(leaf->home);
    for (uint32_t i = 0; i < count; i++) {
        widen_home(leaf->home, &objects[i], 0);
        size += doubled_width(&objects[i]);
    }
    float margin = SPREAD_SHARE * home_width(leaf->home) + SIZE_SHARE * size / (float)count;
    for (size_t low = 0; low < 6; low += 2) {
        leaf->home[low] = (parent ? max_f(leaf->home[low], parent->home[low]) : leaf->home[low]) - margin;
        leaf->home[low + 1] =
            (parent ? min_f(leaf->home[low + 1], parent->home[low + 1]) : leaf->home[low + 1]) + margin;
    }
}

void vl_settle_parent(volley_world *world, uint32_t number) {
    branch *parent = branch_at(world, number);
    if (parent->level != 1)
        return;
    clear_home(parent->home);
    for (uint32_t lane = 0; lane < parent->count; lane++) {
        const block *leaf = pool_block(&world->pool, parent->block->node.children[lane]);
        for (uint32_t i = 0; i < branch_at(world, leaf->branch)->count; i++) {
            entry object = node_entry(&leaf->node, i);
            widen_home(parent->home, &object, 0);
        }
    }
}

typedef struct home_search {
    const volley_world *world;
    const entry *object;
    volley_vec3 centre;
    const block *best;
    float distance, width;
    uint32_t visits;
} home_search;

// Where many boxes overlap, a few are enough to look at.
enum { MAX_VISITS = 24 };

// Among the parents of leaves whose boxes hold the centre, the one with the nearest home, and of those the smallest.
static void search_homes(home_search *self, const block *at, uint32_t level) {
    if (level > 1) {
        FOR_EACH_BIT (lane, self->world->draft.kernels->ball_node(&self->centre, 0, UINT32_MAX, &at->node).possible) {
            if (self->visits++ < MAX_VISITS)
                search_homes(self, pool_block(&self->world->pool, at->node.children[lane]), level - 1);
        }
        return;
    }
    const float *home = branch_at(self->world, at->branch)->home;
    float distance = 0, width = home_width(home);
    for (size_t axis = 0; axis < 3; axis++) {
        float centre = self->object->min[axis] + self->object->max[axis];
        distance += max_f(max_f(home[2 * axis] - centre, centre - home[2 * axis + 1]), 0);
    }
    // An object larger than the home would blow up the box. It is better off with other large ones.
    if (doubled_width(self->object) <= width && distance <= width &&
        (distance < self->distance || (distance == self->distance && width < self->width))) {
        self->best = at;
        self->distance = distance;
        self->width = width;
    }
}

uint32_t vl_find_home(volley_world *world, uint32_t tree, const entry *object) {
    const block *at = branch_at(world, world->roots[tree])->block;
    uint32_t level = world->draft.heights[tree] - 1;
    volley_vec3 centre = {(object->min[0] + object->max[0]) / 2, (object->min[1] + object->max[1]) / 2,
                          (object->min[2] + object->max[2]) / 2};
    home_search search = {world, object, centre, NULL, INFINITY, INFINITY, 0};
    if (level > 1)
        search_homes(&search, at, level);
    if (search.best) {
        at = search.best;
        level = 1;
    }
    world->draft.nodes_touched += search.visits + level + 1;
    for (; level > 0; level--) {
        if (level == 1)
            widen_home(branch_at(world, at->branch)->home, object, 0);
        at = pool_block(&world->pool, at->node.children[world->draft.kernels->choose_child(&at->node, object)]);
    }
    widen_home(branch_at(world, at->branch)->home, object, SIZE_SHARE * doubled_width(object));
    return at->branch;
}
