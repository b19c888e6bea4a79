// The layouts that the kernels read. Shapes and worlds share one node, so one slab test serves both.
#ifndef VOLLEY_BVH_NODE_H
#define VOLLEY_BVH_NODE_H

#include "core/compiler.h"
#include "core/vector.h"
#include <assert.h>

// Children of a node, and triangles of a triangle block: one AVX-512 register, two of AVX2, or four of SSE2 or NEON.
#define WIDTH 16

// A loop over lanes that takes its bits from here, and not from a shift, is one that compilers can vectorise.
static const uint32_t lane_bits[WIDTH] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

// A child names its kind in its top four bits, so a walk knows what to do with it without asking the shape. The other
// bits are its index among the nodes, objects or leaves of that kind.
typedef enum child_kind {
    WORLD_NODE = 0,
    SHAPE_NODE = 1,
    OBJECT_LEAF = 8,
    TILE_LEAF = 9, // Of a heightfield. It unpacks into a node whose children are patches
    // The kinds of leaf that hold primitives.
    TRIANGLE_LEAF = 10,
    PATCH_LEAF = 11,
    POLYTOPE_LEAF = 12,
    CONVEX_LEAF = 13, // A whole sphere, capsule or box
    CHILD_KIND_COUNT = 16,
} child_kind;

#define KIND_SHIFT 28
#define CHILD_INDEX 0x0fffffffu
// Every leaf has this bit, and a world's leaves have no other.
#define LEAF 0x80000000u
#define NO_CHILD 0xffffffffu
static_assert(LEAF >> KIND_SHIFT == OBJECT_LEAF, "A world's leaf is LEAF | index");

static inline uint32_t child_of(child_kind kind, uint32_t index) {
    assert(index <= CHILD_INDEX);
    return (uint32_t)kind << KIND_SHIFT | index;
}
static inline child_kind kind_of(uint32_t child) {
    return (child_kind)(child >> KIND_SHIFT);
}

// No BVH is deeper, so a walk's stack has a fixed size.
#define MAX_BVH_DEPTH 40

typedef struct node {
    float bounds[6][WIDTH]; // Minimum and maximum of x, of y, of z
    uint32_t children[WIDTH];
    uint32_t contents[WIDTH]; // All the bits below each child; 0 in an unused lane
} node;

// Where a BVH's nodes are: in one array for a shape, and in the chunks of a pool for a world.
typedef struct bvh {
    char *const *chunks;
    uint32_t chunk_shift, chunk_mask, stride;
    uint32_t root; // NO_CHILD if the BVH is empty. A convex shape has a leaf here
} bvh;

static inline const node *bvh_node(const bvh *bvh, uint32_t reference) {
    assert(!(reference & LEAF));
    return (const node *)(bvh->chunks[reference >> bvh->chunk_shift] +
                          (size_t)(reference & bvh->chunk_mask) * bvh->stride);
}

typedef struct triangle_block {
    float corners[3][3][WIDTH]; // Axis, then corner
    float sizes[WIDTH];         // The longest side of each triangle's AABB
    uint32_t contents[WIDTH];   // 0 in an unused lane, which repeats a triangle
    uint32_t primitives[WIDTH];
} triangle_block;

// Unit planes of a hull or brush, rounded to float. Unused lanes repeat a plane.
typedef struct plane_block {
    float normal[3][WIDTH];
    float distance[WIDTH];
} plane_block;

// A child on its way into a node.
typedef struct aabb {
    float min[3];
    uint32_t child;
    float max[3];
    uint32_t contents;
} aabb;

static inline aabb empty_aabb(void) {
    return (aabb){{INFINITY, INFINITY, INFINITY}, NO_CHILD, {-INFINITY, -INFINITY, -INFINITY}, 0};
}

static inline void aabb_include(aabb *box, const aabb *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->min[axis] = min_f(box->min[axis], other->min[axis]);
        box->max[axis] = max_f(box->max[axis], other->max[axis]);
    }
    box->contents |= other->contents;
}

static inline aabb point_aabb(volley_vec3 p) {
    return (aabb){{p.x, p.y, p.z}, 0, {p.x, p.y, p.z}, 0};
}

static inline volley_bounds aabb_bounds(const aabb *box) {
    return (volley_bounds){{box->min[0], box->min[1], box->min[2]}, {box->max[0], box->max[1], box->max[2]}};
}

// Half the surface area, which is in proportion to the odds that a ray meets the box.
static inline float aabb_area(const aabb *box) {
    float x = box->max[0] - box->min[0], y = box->max[1] - box->min[1], z = box->max[2] - box->min[2];
    return x * y + y * z + z * x;
}

static inline aabb node_aabb(const node *node, uint32_t lane) {
    return (aabb){{node->bounds[0][lane], node->bounds[2][lane], node->bounds[4][lane]},
                  node->children[lane],
                  {node->bounds[1][lane], node->bounds[3][lane], node->bounds[5][lane]},
                  node->contents[lane]};
}

static inline void node_set(node *node, uint32_t lane, const aabb *child) {
    for (size_t axis = 0; axis < 3; axis++) {
        node->bounds[2 * axis][lane] = child->min[axis];
        node->bounds[2 * axis + 1][lane] = child->max[axis];
    }
    node->children[lane] = child->child;
    node->contents[lane] = child->contents;
}

static inline void node_clear(node *node) {
    aabb none = empty_aabb();
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        node_set(node, lane, &none);
}

#endif
