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

typedef struct parent_search {
    const volley_world *world;
    const aabb *object;
    volley_vec3 centre;
    float usual_width;
    const block *best;
    float distance, width; // Of the best one's centroid bounds
    uint32_t visits;
} parent_search;

// Where many boxes overlap, a few are enough to look at.
enum { MAX_VISITS = 32 };

// A parent that is this many times as wide as another is of a coarser kind: it holds large or far-flung objects.
#define COARSER 4

// The nearest parent wins, so that bounds do not creep over each other. But a coarse one gets only what no fine one is
// near, and a fine one never gets what would blow up its box.
static void weigh_parent(parent_search *self, const block *at) {
    const branch *parent = branch_at(self->world, at->branch);
    const float *bounds = parent->centroid_bounds;
    float distance = 0, width = centroid_bounds_width(bounds);
    for (size_t axis = 0; axis < 3; axis++) {
        float centre = self->object->min[axis] + self->object->max[axis];
        distance += max_f(max_f(bounds[2 * axis] - centre, centre - bounds[2 * axis + 1]), 0);
    }
    float reach = max_f(distance, doubled_width(self->object));
    bool is_fine = width > 0 && width <= COARSER * self->usual_width;
    if (is_fine && reach > max_f(width, self->usual_width))
        return;
    width = max_f(width, reach);
    if (!self->best || COARSER * width < self->width ||
        (width <= COARSER * self->width &&
         (distance < self->distance || (distance == self->distance && width < self->width)))) {
        self->best = at;
        self->distance = distance;
        self->width = width;
    }
}

// Weighs the parents of leaves whose boxes are within a distance of the centre.
static void search_parents(parent_search *self, const block *at, uint32_t level, float distance) {
    if (self->visits++ >= MAX_VISITS)
        return;
    FOR_EACH_BIT (lane, self->world->draft.kernels->ball_node(&self->centre, distance, UINT32_MAX, &at->node).maybe) {
        const block *child = pool_block(&self->world->pool, at->node.children[lane]);
        if (level == 2)
            weigh_parent(self, child);
        else
            search_parents(self, child, level - 1, distance);
    }
}

uint32_t vl_choose_branch(volley_world *world, uint32_t bvh, uint32_t level, const aabb *child) {
    const block *at = branch_at(world, world->roots[bvh])->block;
    for (uint32_t above = world->draft.heights[bvh] - 1; above > level; above--) {
        at = pool_block(&world->pool, at->node.children[world->draft.kernels->choose_child(&at->node, child)]);
        world->draft.nodes_touched++;
    }
    return at->branch;
}

uint32_t vl_choose_parent(volley_world *world, uint32_t bvh, const aabb *object, float usual_width) {
    const block *root = branch_at(world, world->roots[bvh])->block;
    uint32_t level = world->draft.heights[bvh] - 1;
    parent_search search = {world,
                            object,
                            {(object->min[0] + object->max[0]) / 2, (object->min[1] + object->max[1]) / 2,
                             (object->min[2] + object->max[2]) / 2},
                            usual_width};
    if (level == 1)
        weigh_parent(&search, root);
    // Each search looks farther, until it has a parent that no finer one beyond could beat.
    float distance = 0;
    while (level > 1) {
        search.visits = 0;
        search_parents(&search, root, level, distance);
        world->draft.nodes_touched += search.visits;
        if (search.visits >= MAX_VISITS || !(distance < 4 * VOLLEY_MAX_COORDINATE) || !(usual_width > 0) ||
            (search.best && (search.width <= COARSER * usual_width || distance > usual_width / 4)))
            break;
        distance = max_f(8 * distance, usual_width / 16);
    }
    return search.best ? search.best->branch : NO_INDEX;
}

uint32_t vl_choose_leaf(volley_world *world, uint32_t number, const aabb *object) {
    branch *chosen = branch_at(world, number);
    if (chosen->level == 1) {
        const node *leaves = &chosen->block->node;
        widen_centroid_bounds(chosen->centroid_bounds, object, 0);
        number = pool_block(&world->pool, leaves->children[world->draft.kernels->choose_child(leaves, object)])->branch;
    }
    widen_centroid_bounds(branch_at(world, number)->centroid_bounds, object, SIZE_SHARE * doubled_width(object));
    return number;
}

uint32_t vl_find_jumped(const branch *leaf, const node *before, float far) {
    const node *now = &leaf->block->node;
    uint32_t jumped = 0;
    for (uint32_t lane = 0; lane < leaf->count; lane++)
        for (size_t low = 0; low < 6; low += 2)
            jumped |= (uint32_t)(fabsf(now->bounds[low][lane] - before->bounds[low][lane]) > far) << lane;
    return jumped;
}
