// The node of a BVH that is edited or made for one call. Its planes are floats, so a box can change by itself.
#ifndef VOLLEY_BVH_FLOAT_NODE_H
#define VOLLEY_BVH_FLOAT_NODE_H

#include "bvh/tree.h"
#include "lanes/lanes.h"

// A child is an index with these bits above it. The second says that all the objects below are in regions.
#define LEAF 0x80000000u
#define MERGED 0x40000000u
#define CHILD_INDEX 0x0fffffffu

typedef struct float_node {
    float bounds[6][WIDTH]; // Minimum and maximum of x, of y, of z
    uint32_t children[WIDTH];
    uint32_t contents[WIDTH]; // All the bits below each child; 0 in an unused lane
} float_node;

// Where such a BVH's nodes are, in the chunks of a pool.
typedef struct bvh {
    char *const *chunks;
    uint32_t chunk_shift, chunk_mask, stride;
    uint32_t root; // NO_CHILD if the BVH is empty
} bvh;

static inline const float_node *bvh_node(const bvh *bvh, uint32_t child) {
    assert(!(child & LEAF));
    return (const float_node *)(bvh->chunks[(child & CHILD_INDEX) >> bvh->chunk_shift] +
                                (size_t)(child & bvh->chunk_mask) * bvh->stride);
}

static inline aabb node_aabb(const float_node *node, uint32_t lane) {
    return (aabb){{node->bounds[0][lane], node->bounds[2][lane], node->bounds[4][lane]},
                  node->children[lane],
                  {node->bounds[1][lane], node->bounds[3][lane], node->bounds[5][lane]},
                  node->contents[lane]};
}

static inline void node_set(float_node *node, uint32_t lane, const aabb *child) {
    for (size_t axis = 0; axis < 3; axis++) {
        node->bounds[2 * axis][lane] = child->min[axis];
        node->bounds[2 * axis + 1][lane] = child->max[axis];
    }
    node->children[lane] = child->child;
    node->contents[lane] = child->contents;
}

ALWAYS_INLINE lanes3 load_corner(const float_node *node, uint32_t high) {
    return (lanes3){lane_load(node->bounds[high]), lane_load(node->bounds[2 + high]),
                    lane_load(node->bounds[4 + high])};
}

// The box around all of its lanes, with their contents.
ALWAYS_INLINE aabb enclose_node(const float_node *node) {
    const lanes3 low = load_corner(node, 0), high = load_corner(node, 1);
    uint32_t contents = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        contents |= node->contents[lane];
    const four least = most_in_each(lane_negate(low.x), lane_negate(low.y), lane_negate(low.z), splat(0));
    return aabb_of_box4((box4){four_xor(least, four_splat(-0.0f)), most_in_each(high.x, high.y, high.z, splat(0))},
                        NO_CHILD, contents);
}

static inline void node_clear(float_node *node) {
    aabb none = empty_aabb();
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        node_set(node, lane, &none);
}

#endif
