#include "bvh/builder.h"
#include "bvh/partition.h"
#include <string.h>

enum { BIN_COUNT = 32 };

typedef struct binary_node {
    aabb box;
    uint32_t first, count;
    uint32_t left, right; // 0 in a leaf
    float surface;        // Of the primitives below
    // cost[k]: the least total area of wide nodes if this subtree may fill k + 1 lanes of the wide node above it.
    float cost[WIDTH];
    uint8_t left_lanes[WIDTH]; // The left child's share of those lanes; 0 if the subtree takes a single lane
    uint8_t own_left_lanes;    // The left child's share if this becomes a wide node
} binary_node;

typedef struct builder {
    const volley_allocator *allocator;
    aabb *aabbs;
    const float *areas;
    child_kind leaf_kind;
    uint32_t leaf_size;
    buffer binary;
    uint32_t binary_count;
    built_bvh *built;
} builder;

static binary_node *binary_at(const builder *self, uint32_t index) {
    return (binary_node *)self->binary.data + index;
}

typedef struct split {
    float cost;
    uint32_t axis, bin;
} split;

typedef struct bins {
    float low[3], scale[3];
    uint32_t count;
} bins;

static inline uint32_t bin_of(const bins *bins, const aabb *box, uint32_t axis) {
    return (uint32_t)(int32_t)min_f((box->min[axis] + box->max[axis] - bins->low[axis]) * bins->scale[axis],
                                    (float)(bins->count - 1));
}

static bins bins_over(const aabb *aabbs, uint32_t count) {
    bins result = {{INFINITY, INFINITY, INFINITY}, {0}, count < 4 * BIN_COUNT ? BIN_COUNT / 2 : BIN_COUNT};
    float high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++) {
            result.low[axis] = min_f(result.low[axis], aabbs[i].min[axis] + aabbs[i].max[axis]);
            high[axis] = max_f(high[axis], aabbs[i].min[axis] + aabbs[i].max[axis]);
        }
    for (int axis = 0; axis < 3; axis++)
        result.scale[axis] =
            high[axis] - result.low[axis] > 1e-30f ? (float)result.count / (high[axis] - result.low[axis]) : 0;
    return result;
}

// A leaf costs the same however full it is, so sides are priced in whole leaves.
static float side_cost(const builder *self, const aabb *box, uint32_t count) {
    return aabb_area(box) * (float)divide_up(count, max_size(self->leaf_size, 1));
}

static split cheapest_split(const builder *self, const aabb *aabbs, uint32_t count, const bins *bins) {
    aabb boxes[3][BIN_COUNT];
    uint32_t counts[3][BIN_COUNT] = {{0}};
    for (uint32_t axis = 0; axis < 3; axis++)
        for (uint32_t bin = 0; bin < bins->count; bin++)
            boxes[axis][bin] = empty_aabb();
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t bin = bin_of(bins, &aabbs[i], axis);
            aabb_include(&boxes[axis][bin], &aabbs[i]);
            counts[axis][bin]++;
        }
    split best = {INFINITY, 0, 0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        float right_costs[BIN_COUNT];
        aabb side = empty_aabb();
        uint32_t taken = 0;
        for (uint32_t bin = bins->count; bin-- > 1;) {
            aabb_include(&side, &boxes[axis][bin]);
            taken += counts[axis][bin];
            right_costs[bin] = taken ? side_cost(self, &side, taken) : INFINITY;
        }
        side = empty_aabb();
        taken = 0;
        for (uint32_t bin = 1; bin < bins->count; bin++) {
            aabb_include(&side, &boxes[axis][bin - 1]);
            taken += counts[axis][bin - 1];
            float cost = taken ? side_cost(self, &side, taken) + right_costs[bin] : INFINITY;
            if (cost < best.cost)
                best = (split){cost, axis, bin};
        }
    }
    return best;
}

// Returns the length of the left side. Halving takes over where the heuristic might pass the depth limit.
static NEVER_INLINE uint32_t divide(const builder *self, aabb *aabbs, uint32_t count, uint32_t depth) {
    if ((uint64_t)count < (uint64_t)self->leaf_size << (MAX_BVH_DEPTH - 2 - depth)) {
        bins bins = bins_over(aabbs, count);
        split best = cheapest_split(self, aabbs, count, &bins);
        uint32_t left = 0;
        for (uint32_t i = 0; i < count && best.bin; i++) {
            aabb moved = aabbs[i];
            aabbs[i] = aabbs[left];
            aabbs[left] = moved;
            left += bin_of(&bins, &moved, best.axis) < best.bin;
        }
        if (left)
            return left;
    }
    vl_partition(aabbs, count, 2);
    return count / 2;
}

static void price_foldings(binary_node *parent, const binary_node *left, const binary_node *right) {
    for (uint32_t lanes = 2; lanes <= WIDTH; lanes++) {
        parent->cost[lanes - 1] = INFINITY;
        parent->left_lanes[lanes - 1] = 1;
        for (uint32_t share = 1; share < lanes; share++) {
            float cost = left->cost[share - 1] + right->cost[lanes - share - 1];
            if (cost < parent->cost[lanes - 1]) {
                parent->cost[lanes - 1] = cost;
                parent->left_lanes[lanes - 1] = (uint8_t)share;
            }
        }
    }
    parent->own_left_lanes = parent->left_lanes[WIDTH - 1];
    parent->cost[0] = parent->cost[WIDTH - 1] + aabb_area(&parent->box) + 1e-30f;
    for (uint32_t lanes = 2; lanes <= WIDTH; lanes++)
        if (parent->cost[0] < parent->cost[lanes - 1]) {
            parent->cost[lanes - 1] = parent->cost[0];
            parent->left_lanes[lanes - 1] = 0;
        }
}

static bool build_binary(builder *self, uint32_t first, uint32_t count, uint32_t depth) {
    uint32_t index = self->binary_count++;
    if (!vl_buffer_reserve(self->allocator, &self->binary, self->binary_count, sizeof(binary_node)))
        return false;
    binary_node made = {.box = empty_aabb(), .first = first, .count = count};
    if (count <= self->leaf_size) {
        for (const aabb *item = self->aabbs + first; item < self->aabbs + first + count; item++) {
            aabb_include(&made.box, item);
            made.surface += self->areas ? self->areas[item->child] : aabb_area(item);
        }
        self->built->leaf_count++;
    } else {
        uint32_t left_count = divide(self, self->aabbs + first, count, depth);
        made.left = self->binary_count;
        if (!build_binary(self, first, left_count, depth + 1))
            return false;
        made.right = self->binary_count;
        if (!build_binary(self, first + left_count, count - left_count, depth + 1))
            return false;
        const binary_node *left = binary_at(self, made.left), *right = binary_at(self, made.right);
        made.box = left->box;
        aabb_include(&made.box, &right->box);
        made.surface = left->surface + right->surface;
        price_foldings(&made, left, right);
    }
    *binary_at(self, index) = made;
    return true;
}

static uint32_t gather_lanes(const builder *self, uint32_t index, uint32_t lanes, uint32_t share, uint32_t *gathered) {
    const binary_node *parent = binary_at(self, index);
    if (!share) {
        *gathered = index;
        return 1;
    }
    uint32_t count =
        gather_lanes(self, parent->left, share, binary_at(self, parent->left)->left_lanes[share - 1], gathered);
    uint32_t rest = lanes - share;
    return count + gather_lanes(self, parent->right, rest, binary_at(self, parent->right)->left_lanes[rest - 1],
                                gathered + count);
}

// The odds that a ray through the box is blocked in it, for each step that it takes to find out.
static float blocking_odds(const builder *self, const binary_node *child) {
    float cover = child->surface / (aabb_area(&child->box) + 1e-30f);
    float steps = child->left ? 1 + sqrtf(sqrtf((float)child->count / (float)self->leaf_size)) : 1;
    return cover / (1 + cover) / steps;
}

static bool fold(builder *self, uint32_t index, uint32_t *reference) {
    built_bvh *built = self->built;
    uint32_t place = built->node_count++;
    *reference = child_of(SHAPE_NODE, place);
    if (!vl_buffer_reserve(self->allocator, &built->nodes, built->node_count, sizeof(node)))
        return false;
    uint32_t lanes[WIDTH];
    uint32_t count = gather_lanes(self, index, WIDTH, binary_at(self, index)->own_left_lanes, lanes);
    // An any-hit walk takes the last lane first.
    for (uint32_t i = 1; i < count; i++)
        for (uint32_t j = i; j > 0 && blocking_odds(self, binary_at(self, lanes[j])) <
                                          blocking_odds(self, binary_at(self, lanes[j - 1]));
             j--) {
            uint32_t swapped = lanes[j];
            lanes[j] = lanes[j - 1];
            lanes[j - 1] = swapped;
        }
    node_clear((node *)built->nodes.data + place);
    for (uint32_t lane = 0; lane < count; lane++) {
        const binary_node *child = binary_at(self, lanes[lane]);
        aabb placed = child->box;
        if (!child->left) {
            placed.child = child_of(self->leaf_kind, built->leaf_count);
            ((leaf_range *)built->leaves.data)[built->leaf_count++] = (leaf_range){child->first, child->count};
        } else if (!fold(self, lanes[lane], &placed.child)) {
            return false;
        }
        node_set((node *)built->nodes.data + place, lane, &placed);
    }
    return true;
}

bool vl_build_bvh(const volley_allocator *allocator, aabb *aabbs, uint32_t count, child_kind leaf_kind,
                  uint32_t leaf_size, const float *areas, built_bvh *built) {
    *built = (built_bvh){.bounds = empty_aabb()};
    if (!count)
        return true;
    builder self = {allocator, aabbs, areas, leaf_kind, leaf_size, {NULL, 0}, 0, built};
    bool done = vl_buffer_reserve(allocator, &self.binary, 3 * (size_t)count / leaf_size + 1, sizeof(binary_node)) &&
                build_binary(&self, 0, count, 0) &&
                vl_buffer_reserve(allocator, &built->leaves, built->leaf_count, sizeof(leaf_range));
    if (done) {
        uint32_t root;
        built->bounds = binary_at(&self, 0)->box;
        built->leaf_count = 0;
        done = fold(&self, 0, &root);
    }
    vl_buffer_release(allocator, &self.binary);
    return done;
}

void vl_release_built_bvh(const volley_allocator *allocator, built_bvh *built) {
    vl_buffer_release(allocator, &built->nodes);
    vl_buffer_release(allocator, &built->leaves);
}
