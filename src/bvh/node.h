// The layouts that the kernels read. Shapes and worlds share one node, so one slab test serves both.
#ifndef VOLLEY_BVH_NODE_H
#define VOLLEY_BVH_NODE_H

#include "core/compiler.h"
#include "core/vector.h"
#include <assert.h>

// Children of a node, and triangles of a quad block: one AVX-512 register, two of AVX2, or four of SSE2 or NEON.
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

// A mesh keeps its triangles in quads: pairs that share an edge. With corners A, B, C and D, the first triangle is ABC
// and the second CBD. So if each corner has a row, the triangle in lane L has its corners at L, L + QUADS and
// L + 2 QUADS. The first QUADS lanes then have the first triangles, and the rest have the second ones, wound backwards.
enum { QUAD_SHIFT = 3, QUADS = 1 << QUAD_SHIFT };
static_assert(2 * QUADS == WIDTH, "A quad block has a triangle in each lane");

// The bits of a lane's primitive above its index.
#define PRIMITIVE_INDEX 0x07ffffffu
#define FIRST_CORNER_SHIFT 27     // Two bits: which of the quad's corners is the triangle's own first
#define REPEATED_LANE 0x20000000u // A spatial split has put the quad in several leaves, and another has the original
#define UNUSED_LANE 0x80000000u   // Its corners are those of another lane

typedef struct quad_block {
    float corners[3][4][QUADS]; // Axis, then corner
    uint32_t primitives[WIDTH];
    float sizes[QUADS]; // The longest side of each quad's AABB
    uint32_t contents[QUADS];
} quad_block;

// Rows of corners as in a quad_block, for any number of quads.
typedef struct quad_rows {
    const float *corners;
    uint32_t count;
} quad_rows;

static inline quad_rows rows_of_block(const quad_block *block) {
    return (quad_rows){&block->corners[0][0][0], QUADS};
}

// A row of the triangles' corners, by lane.
static inline const float *corner_row(quad_rows quads, size_t axis, size_t corner) {
    return quads.corners + (4 * axis + corner) * quads.count;
}

// Which corners of its quad a lane's triangle has, in its own order.
static inline const uint8_t *corners_of_lane(const quad_block *block, uint32_t lane) {
    static const uint8_t orders[2][4][4] = {{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}}, {[1] = {1, 3, 2}, {2, 1, 3}, {3, 2, 1}}};
    assert(!(block->primitives[lane] & UNUSED_LANE));
    return orders[lane / QUADS][block->primitives[lane] >> FIRST_CORNER_SHIFT & 3];
}

// The lanes that have triangles with any of these contents.
static inline uint32_t block_lanes(const quad_block *block, uint32_t mask) {
    uint32_t found = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        found |= (uint32_t)((block->contents[lane % QUADS] & mask) && !(block->primitives[lane] & UNUSED_LANE)) << lane;
    return found;
}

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
