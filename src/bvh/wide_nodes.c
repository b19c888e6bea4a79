// Folds a builder's binary tree into wide nodes.
#include "bvh/builder.h"
#include "bvh/fold.h"

typedef struct folder {
    const bvh_builder *builder;
    binary_node *binary;
    float (*costs)[WIDTH]; // Of each node that has children, by half the index of its left one
    built_bvh *built;
} folder;

static const float *costs_of(const folder *self, const binary_node *subtree) {
    static const float of_leaf[WIDTH];
    return subtree->left ? self->costs[subtree->left / 2] : of_leaf;
}

static aabb aabb_of(const binary_node *subtree) {
    return aabb_of_rows(&subtree->bounds, 0, subtree->contents);
}

static void price_subtree(folder *self, binary_node *subtree) {
    if (!subtree->left) {
        const aabb *first = self->builder->references + subtree->first;
        const quad *quads = self->builder->quads;
        for (const aabb *each = first; each < first + subtree->count; each++) {
            subtree->contents |= each->contents;
            subtree->surface += min_f(aabb_area(each), quads ? quad_of(quads, each)->area : INFINITY);
        }
        subtree->leaf_count = 1;
        return;
    }
    binary_node *left = &self->binary[subtree->left], *right = left + 1;
    float spread[WIDTH];
    price_subtree(self, left);
    price_subtree(self, right);
    price_spread(costs_of(self, left), left->leaf_count, costs_of(self, right), spread);
    price_folding(spread, rows_area(&subtree->bounds), self->costs[subtree->left / 2]);
    subtree->contents = left->contents | right->contents;
    subtree->leaf_count = left->leaf_count + right->leaf_count;
    subtree->surface = left->surface + right->surface;
}

// Spreads a subtree over at most `room` lanes, and returns how many it takes.
static uint32_t spread_subtree(const folder *self, const binary_node *subtree, uint32_t room,
                               const binary_node **lanes) {
    if (!subtree->left) {
        *lanes = subtree;
        return 1;
    }
    const binary_node *children = &self->binary[subtree->left];
    uint32_t share = left_share(costs_of(self, &children[0]), costs_of(self, &children[1]), room), taken = 0;
    for (const binary_node *half = children; half < children + 2; half++) {
        uint32_t given = half == children ? share : room - taken;
        if (costs_of(self, half)[given - 1] < costs_of(self, half)[0])
            taken += spread_subtree(self, half, given, lanes + taken);
        else
            lanes[taken++] = half;
    }
    return taken;
}

// The odds that a ray through the box is blocked in it, for each step that it takes to find out.
static float blocking_odds(const binary_node *child) {
    float cover = child->surface / (rows_area(&child->bounds) + 1e-30f);
    float steps = child->left ? 1 + sqrtf(sqrtf((float)child->leaf_count)) : 1;
    return cover / (1 + cover) / steps;
}

// An any-hit walk takes the last lane first.
static NEVER_INLINE void order_lanes(const binary_node **lanes, uint32_t count) {
    float odds[WIDTH];
    for (uint32_t i = 0; i < count; i++) {
        const binary_node *moved = lanes[i];
        float own = blocking_odds(moved);
        uint32_t place = i;
        for (; place > 0 && own < odds[place - 1]; place--) {
            lanes[place] = lanes[place - 1];
            odds[place] = odds[place - 1];
        }
        lanes[place] = moved;
        odds[place] = own;
    }
}

static uint32_t add_leaf(folder *self, const binary_node *leaf) {
    built_bvh *built = self->built;
    if (!self->builder->quads)
        return self->builder->references[leaf->first].child;
    ((leaf_range *)built->leaves.data)[built->leaf_count] = (leaf_range){leaf->first, leaf->count};
    return child_of(TRIANGLE_LEAF, built->leaf_count++);
}

static bool add_node(folder *self, const binary_node *subtree) {
    built_bvh *built = self->built;
    uint32_t place = built->node_count++;
    if (!vl_buffer_reserve(self->builder->allocator, &built->nodes, built->node_count, sizeof(node)))
        return false;
    const binary_node *lanes[WIDTH];
    uint32_t count = spread_subtree(self, subtree, WIDTH, lanes);
    order_lanes(lanes, count);
    node_clear((node *)built->nodes.data + place);
    for (uint32_t lane = 0; lane < count; lane++) {
        aabb placed = aabb_of(lanes[lane]);
        placed.child = lanes[lane]->left ? child_of(SHAPE_NODE, built->node_count) : add_leaf(self, lanes[lane]);
        if (lanes[lane]->left && !add_node(self, lanes[lane]))
            return false;
        node_set((node *)built->nodes.data + place, lane, &placed);
    }
    return true;
}

bool vl_fold_bvh(bvh_builder *self, built_bvh *built) {
    uint32_t leaves = atomic_load_explicit(&self->binary_count, memory_order_relaxed) / 2 + 1;
    buffer costs = {NULL, 0};
    bool done = vl_buffer_reserve(self->allocator, &costs, leaves, sizeof(float[WIDTH])) &&
                vl_buffer_reserve(self->allocator, &built->nodes, built->node_count + leaves / 8 + 1, sizeof(node)) &&
                (!self->quads || vl_buffer_reserve(self->allocator, &built->leaves, leaves, sizeof(leaf_range)));
    if (done) {
        folder folder = {self, self->binary.data, costs.data, built};
        price_subtree(&folder, folder.binary);
        built->bounds = aabb_of(folder.binary);
        done = add_node(&folder, folder.binary);
    }
    vl_buffer_release(self->allocator, &costs);
    return done;
}
