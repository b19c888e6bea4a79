// Centroid bounds keep a BVH from degrading. If wandering objects simply joined the nearest box, neighbouring boxes
// would trade objects at random and grow into each other. So each leaf, and each parent of leaves, stores bounds for
// its objects' centres. An object joins the leaf whose bounds it is in, and is reinserted once it has escaped from
// them. The bounds hold doubled centres, which saves halving them.
#include "commit/commit.h"

// A leaf's centroid bounds are the box of its objects' centres, grown by these shares of that box and of the objects.
// Wider bounds move fewer objects between leaves, and let the leaves overlap more.
#define SPREAD_SHARE 0.06f
#define SIZE_SHARE 0.15f

static void clear_centroid_bounds(float centroid_bounds[6]) {
    for (size_t side = 0; side < 6; side++)
        centroid_bounds[side] = side % 2 ? -INFINITY : INFINITY;
}

static void widen_centroid_bounds(float centroid_bounds[6], const aabb *object, float margin) {
    for (size_t axis = 0; axis < 3; axis++) {
        float centre = object->min[axis] + object->max[axis];
        centroid_bounds[2 * axis] = min_f(centroid_bounds[2 * axis], centre - margin);
        centroid_bounds[2 * axis + 1] = max_f(centroid_bounds[2 * axis + 1], centre + margin);
    }
}

static float centroid_bounds_width(const float centroid_bounds[6]) {
    return max_f(max_f(centroid_bounds[1] - centroid_bounds[0], centroid_bounds[3] - centroid_bounds[2]),
                 centroid_bounds[5] - centroid_bounds[4]);
}

static float doubled_width(const aabb *object) {
    return (object->max[0] - object->min[0] + object->max[1] - object->min[1] + object->max[2] - object->min[2]) *
           (2.0f / 3);
}

void vl_settle_leaf(branch *leaf, const aabb *objects, uint32_t count, const branch *parent) {
    float size = 0;
    clear_centroid_bounds(leaf->centroid_bounds);
    for (uint32_t i = 0; i < count; i++) {
        widen_centroid_bounds(leaf->centroid_bounds, &objects[i], 0);
        size += doubled_width(&objects[i]);
    }
    float margin = SPREAD_SHARE * centroid_bounds_width(leaf->centroid_bounds) + SIZE_SHARE * size / (float)count;
    for (size_t low = 0; low < 6; low += 2) {
        leaf->centroid_bounds[low] =
            (parent ? max_f(leaf->centroid_bounds[low], parent->centroid_bounds[low]) : leaf->centroid_bounds[low]) -
            margin;
        leaf->centroid_bounds[low + 1] =
            (parent ? min_f(leaf->centroid_bounds[low + 1], parent->centroid_bounds[low + 1])
                    : leaf->centroid_bounds[low + 1]) +
            margin;
    }
}

void vl_settle_parent(volley_world *world, uint32_t number) {
    branch *parent = branch_at(world, number);
    if (parent->level != 1)
        return;
    clear_centroid_bounds(parent->centroid_bounds);
    for (uint32_t lane = 0; lane < parent->count; lane++) {
        const block *leaf = pool_block(&world->pool, parent->block->node.children[lane]);
        for (uint32_t i = 0; i < branch_at(world, leaf->branch)->count; i++) {
            aabb object = node_aabb(&leaf->node, i);
            widen_centroid_bounds(parent->centroid_bounds, &object, 0);
        }
    }
}

typedef struct leaf_search {
    const volley_world *world;
    const aabb *object;
    volley_vec3 centre;
    const block *best;
    float distance, width;
    uint32_t visits;
} leaf_search;

// Where many boxes overlap, a few are enough to look at.
enum { MAX_VISITS = 24 };

// Among the parents of leaves whose boxes hold the centre, the one with the nearest centroid bounds, and of those the
// smallest.
static void search_leaves(leaf_search *self, const block *at, uint32_t level) {
    if (level > 1) {
        FOR_EACH_BIT (lane, self->world->draft.kernels->ball_node(&self->centre, 0, UINT32_MAX, &at->node).maybe) {
            if (self->visits++ < MAX_VISITS)
                search_leaves(self, pool_block(&self->world->pool, at->node.children[lane]), level - 1);
        }
        return;
    }
    const float *centroid_bounds = branch_at(self->world, at->branch)->centroid_bounds;
    float distance = 0, width = centroid_bounds_width(centroid_bounds);
    for (size_t axis = 0; axis < 3; axis++) {
        float centre = self->object->min[axis] + self->object->max[axis];
        distance += max_f(max_f(centroid_bounds[2 * axis] - centre, centre - centroid_bounds[2 * axis + 1]), 0);
    }
    // An object larger than the centroid bounds would blow up the box. It is better off with other large ones.
    if (doubled_width(self->object) <= width && distance <= width &&
        (distance < self->distance || (distance == self->distance && width < self->width))) {
        self->best = at;
        self->distance = distance;
        self->width = width;
    }
}

uint32_t vl_choose_leaf(volley_world *world, uint32_t bvh, const aabb *object) {
    const block *at = branch_at(world, world->roots[bvh])->block;
    uint32_t level = world->draft.heights[bvh] - 1;
    volley_vec3 centre = {(object->min[0] + object->max[0]) / 2, (object->min[1] + object->max[1]) / 2,
                          (object->min[2] + object->max[2]) / 2};
    leaf_search search = {world, object, centre, NULL, INFINITY, INFINITY, 0};
    if (level > 1)
        search_leaves(&search, at, level);
    if (search.best) {
        at = search.best;
        level = 1;
    }
    world->draft.nodes_touched += search.visits + level + 1;
    for (; level > 0; level--) {
        if (level == 1)
            widen_centroid_bounds(branch_at(world, at->branch)->centroid_bounds, object, 0);
        at = pool_block(&world->pool, at->node.children[world->draft.kernels->choose_child(&at->node, object)]);
    }
    widen_centroid_bounds(branch_at(world, at->branch)->centroid_bounds, object, SIZE_SHARE * doubled_width(object));
    return at->branch;
}
