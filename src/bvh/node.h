// The layouts that the kernels read. Shapes and worlds share one node, so one slab test serves both.
#ifndef VOLLEY_BVH_NODE_H
#define VOLLEY_BVH_NODE_H

#include "core/compiler.h"
#include "core/vector.h"

// Children of a node, and triangles of a packet: one AVX-512 register, two of AVX2, or four of SSE2 or NEON.
#define WIDTH 16

// A child with this bit is a leaf: an object's index, or a shape's packet, brush or tile.
#define LEAF 0x80000000u
#define NO_CHILD 0xffffffffu

// No tree is deeper, so a walk's stack has a fixed size.
#define MAX_TREE_DEPTH 40

typedef struct node {
    float bounds[6][WIDTH]; // Minimum and maximum of x, of y, of z
    uint32_t children[WIDTH];
    uint32_t contents[WIDTH]; // All the bits below each child; 0 in an unused lane
} node;

// Where a tree's nodes are: in one array for a shape, and in the chunks of a pool for a world.
typedef struct tree {
    char *const *chunks;
    uint32_t chunk_shift, chunk_mask, stride;
    uint32_t root; // NO_CHILD if the tree is empty
} tree;

static inline const node *tree_node(const tree *tree, uint32_t reference) {
    return (const node *)(tree->chunks[reference >> tree->chunk_shift] +
                          (size_t)(reference & tree->chunk_mask) * tree->stride);
}

typedef struct packet {
    float corners[3][3][WIDTH]; // Axis, then corner
    uint32_t contents[WIDTH];   // 0 in an unused lane
    uint32_t primitives[WIDTH];
} packet;

// Where a shape keeps a primitive, in one number.
static inline uint32_t spot_of(uint32_t leaf, uint32_t lane) {
    return leaf * WIDTH + lane;
}

static inline vec packet_corner(const packet *packet, uint32_t lane, uint32_t corner) {
    return (vec){packet->corners[0][corner][lane], packet->corners[1][corner][lane], packet->corners[2][corner][lane]};
}

// Unit planes of a hull or brush, rounded to float. Unused lanes repeat a plane.
typedef struct plane_packet {
    float normal[3][WIDTH];
    float distance[WIDTH];
} plane_packet;

// A child on its way into a node.
typedef struct entry {
    float min[3];
    uint32_t child;
    float max[3];
    uint32_t contents;
} entry;

static inline entry empty_entry(void) {
    return (entry){{INFINITY, INFINITY, INFINITY}, NO_CHILD, {-INFINITY, -INFINITY, -INFINITY}, 0};
}

static inline void entry_include(entry *box, const entry *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->min[axis] = min_f(box->min[axis], other->min[axis]);
        box->max[axis] = max_f(box->max[axis], other->max[axis]);
    }
    box->contents |= other->contents;
}

static inline entry point_entry(volley_vec3 p) {
    return (entry){{p.x, p.y, p.z}, 0, {p.x, p.y, p.z}, 0};
}

static inline volley_bounds entry_bounds(const entry *box) {
    return (volley_bounds){{box->min[0], box->min[1], box->min[2]}, {box->max[0], box->max[1], box->max[2]}};
}

// Half the surface area, which is in proportion to the odds that a ray meets the box.
static inline float entry_area(const entry *box) {
    float x = box->max[0] - box->min[0], y = box->max[1] - box->min[1], z = box->max[2] - box->min[2];
    return x * y + y * z + z * x;
}

static inline entry node_entry(const node *node, uint32_t lane) {
    return (entry){{node->bounds[0][lane], node->bounds[2][lane], node->bounds[4][lane]},
                   node->children[lane],
                   {node->bounds[1][lane], node->bounds[3][lane], node->bounds[5][lane]},
                   node->contents[lane]};
}

static inline void node_set(node *node, uint32_t lane, const entry *child) {
    for (size_t axis = 0; axis < 3; axis++) {
        node->bounds[2 * axis][lane] = child->min[axis];
        node->bounds[2 * axis + 1][lane] = child->max[axis];
    }
    node->children[lane] = child->child;
    node->contents[lane] = child->contents;
}

static inline void node_clear(node *node) {
    entry none = empty_entry();
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        node_set(node, lane, &none);
}

#endif
