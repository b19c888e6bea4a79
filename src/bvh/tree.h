// The BVH of a shape or of a region of the world, which never changes once it is built.
//
// It is a run of cache lines that holds nodes and leaves. A node has 8 children, and each is a node or one other thing,
// so in a level a leaf's box is nearly the leaf. Planes have 16 bits, on a grid over the whole tree. A part that is too
// fine for that grid, or has too many lines for a child to name, is a subtree with a grid and lines of its own.
#ifndef VOLLEY_BVH_TREE_H
#define VOLLEY_BVH_TREE_H

#include "bvh/aabb.h"

#define WIDTH 8

// No tree is deeper and no subtrees are nested deeper, so a walk's stack has a fixed size.
enum { MAX_BVH_DEPTH = 48, MAX_TOP_DEPTH = 24, MAX_NESTING = 3 };

// From the top, a child is a clear bit, the classes of the contents below it, an index and its kind.
typedef enum child_kind {
    NODE_CHILD, // For the first four, the index is a line of the tree
    QUAD_CHILD,
    SOLID_CHILD,
    SUBTREE_CHILD,
    OBJECT_CHILD, // A place in the table that follows a region's first line
    PATCH_CHILD,  // A heightfield's cell, as the first of a patch
    CELL_CHILD,   // These two are only ever on a walk's stack
    FLOAT_NODE_CHILD,
} child_kind;

enum { KIND_BITS = 3, CLASS_SHIFT = 24, MAX_TREE_LINES = 1 << (CLASS_SHIFT - KIND_BITS) };
#define CLASS_BITS 0x7f000000u

static inline uint32_t child_of(child_kind kind, uint32_t index) {
    return index << KIND_BITS | (uint32_t)kind;
}
static inline child_kind kind_of(uint32_t child) {
    return (child_kind)(child % (1u << KIND_BITS));
}
static inline uint32_t index_of(uint32_t child) {
    return child % (1u << CLASS_SHIFT) >> KIND_BITS;
}

// A node has no room for 32 bits of contents. VOLLEY_SOLID has a class to itself, and the other bits take turns at six.
// A mask and contents that share a bit also share a class.
static inline uint32_t classes_of(uint32_t contents) {
    uint32_t rest = contents >> 1 | contents >> 19;
    return (((rest | rest >> 6 | rest >> 12) & 63) << 1 | (contents & 1)) << CLASS_SHIFT;
}

typedef struct line {
    _Alignas(CACHE_LINE) uint32_t words[CACHE_LINE / sizeof(uint32_t)];
} line;

// An unused lane has its box inside out and no classes. A very wide pad may still let a ray in, so its child is the
// tree's first line, which is all zeros: a quad with no contents.
typedef struct node {
    uint16_t planes[3][WIDTH][2]; // Axis, child, then low and high, in cells
    uint32_t children[WIDTH];
} node;

#define UNUSED_CHILD ((uint32_t)QUAD_CHILD)

// Two triangles that share an edge: ABC and ACD. A lone triangle has A again as D.
typedef struct quad {
    float corners[3][4]; // Axis, then corner
    float size;          // The longest side of its box. It has a sign if only the front blocks
    uint32_t contents;
    // Each triangle's index, with the bits below. A copy has the leaf and the object that it was made from instead.
    uint32_t primitives[2];
} quad;

#define PRIMITIVE_INDEX 0x07ffffffu
#define TURN_SHIFT 27          // Two bits: which of those three corners is the triangle's own first
#define SPLIT_LEAF 0x20000000u // In the first word: spatial splits have made it the child of several nodes
#define LONE_QUAD 0x80000000u  // In the second, also of a copy

static inline uint32_t turn_of(const quad *whole, uint32_t half) {
    return whole->primitives[half] >> TURN_SHIFT & 3;
}

// Which corners of a quad one of its triangles has, in that triangle's own order.
static inline const uint8_t *corners_of_half(const quad *whole, uint32_t half) {
    static const uint8_t around[2][8] = {{0, 1, 2, 0, 1}, {0, 2, 3, 0, 2}};
    return &around[half][turn_of(whole, half)];
}

// A bit for each triangle that it has.
static inline uint32_t halves_of(const quad *whole) {
    return 3 >> (whole->primitives[1] >> 31);
}

// Unit planes, rounded to float. Unused lanes repeat a plane.
typedef struct plane_block {
    float normal[3][WIDTH];
    float distance[WIDTH];
} plane_block;

// A hull or a brush. Its plane blocks follow it.
typedef struct solid_leaf {
    _Alignas(CACHE_LINE) uint32_t face_count;
    uint32_t contents;
    uint32_t leaf, object; // Its place among its shape's polytopes. Only a copy has the object
    aabb bounds;           // In its shape
    float reach;           // The largest coordinate
    uint32_t zero, flags;  // The second is where a quad has SPLIT_LEAF
} solid_leaf;

static inline bool is_split(const void *leaf) {
    static_assert(offsetof(solid_leaf, flags) == offsetof(quad, primitives), "Both have the flag in one word");
    return *(const uint32_t *)((const char *)leaf + offsetof(quad, primitives)) & SPLIT_LEAF;
}

static inline const plane_block *planes_of_leaf(const solid_leaf *solid) {
    return (const plane_block *)(solid + 1);
}
static inline uint32_t lines_of_solid(uint32_t face_count) {
    return 1 + (face_count + WIDTH - 1) / WIDTH * (uint32_t)(sizeof(plane_block) / sizeof(line));
}

// A tree's flags. A walk keeps them in one word with those of a filter.
#define TREE_OF_COPIES 0x10000u   // Its quads and solids name their leaves and objects
#define TREE_OF_ENTITIES 0x20000u // Some of those objects have an entity or an owner
#define REGION_SHIFT 22           // From here up is the number of the region that it is of, or 0

typedef struct tree {
    _Alignas(CACHE_LINE) float corner[3];
    float drift; // How far its leaves may be from the true ones, on each axis
    float cell[3];
    uint32_t time_mask; // The bits above those that its children need for their indices and kinds
    uint64_t offset;    // In bytes, from here to its lines. It may wrap around
    uint32_t flags;
    uint32_t first_line; // Among all those of its shape or region
    uint32_t line_count; // Without those of its subtrees
    uint32_t root;       // NO_CHILD if it is empty
    // A second root, or NO_CHILD. It reaches each split leaf once, by the box around all of it.
    uint32_t whole_root;
    uint32_t entry_line; // The rest of its lines are its entry points. 0 if it has none
} tree;

static_assert(sizeof(node) == 2 * sizeof(line) && sizeof(quad) == sizeof(line) && sizeof(solid_leaf) == sizeof(line) &&
                  sizeof(tree) == sizeof(line),
              "Each is whole lines");

static inline const line *lines_of(const tree *of) {
    return (const line *)(uintptr_t)((uintptr_t)of + of->offset);
}
static inline const void *child_in(const tree *of, uint32_t child) {
    return lines_of(of) + index_of(child);
}
static inline void set_lines(tree *of, const void *lines) {
    of->offset = (uint64_t)(uintptr_t)lines - (uintptr_t)of;
}
static inline void copy_tree(tree *to, const tree *from) {
    *to = *from;
    set_lines(to, lines_of(from));
}

static inline uint32_t time_mask_for(uint32_t index_count) {
    return UINT32_MAX << highest_bit(child_of(FLOAT_NODE_CHILD, index_count)) << 1;
}

ALWAYS_INLINE void load_corners(const quad *whole, four corners[4]) {
    UNROLLED
    for (size_t axis = 0; axis < 4; axis++)
        corners[axis] = axis < 3 ? four_load(whole->corners[axis]) : four_splat(0);
    four_transpose(&corners[0], &corners[1], &corners[2], &corners[3]);
}

ALWAYS_INLINE box4 box_of_quad(const quad *whole) {
    four corners[4];
    load_corners(whole, corners);
    return (box4){four_min(four_min(corners[0], corners[1]), four_min(corners[2], corners[3])),
                  four_max(four_max(corners[0], corners[1]), four_max(corners[2], corners[3]))};
}

// With smaller cells, a slab test's products could underflow. The largest shape at the largest scale is within the
// second.
#define LEAST_CELL 0x1p-60f
#define MAX_TREE_COORDINATE 0x1p54f

// Lays a tree's grid over a box, and clears the rest of it.
void vl_lay_grid(tree *made, box4 bounds);

// Fills a node with `count` children, whose boxes lie in the tree's. Each gets the classes of its contents.
void vl_fill_node(const tree *in, const aabb *const *boxes, const uint32_t *children, uint32_t count, node *filled);

// The box of a node's lane without that pad, which holds the one that it was given to within CELL_ROUNDING.
aabb vl_lane_aabb(const tree *in, const node *parent, uint32_t lane);

// A node's boxes are stored this many cells larger on each side, which is all the pad that most rays need.
enum { STORED_PAD = 2 };

// Working out a plane's cell takes 3 roundings of at most 2^16 cells.
#define CELL_ROUNDING 0x1p-6f

// The object of an OBJECT_CHILD, given a tree's lines and its `first_line`.
static inline uint32_t object_in_region(const line *lines, uint32_t first_line, uint32_t child) {
    return ((const uint32_t *)(lines - first_line + 1))[index_of(child)];
}

// Hands over each quad, solid, object or patch of a tree and its subtrees once, with the tree that it is in.
typedef void leaf_reader(void *context, const tree *in, uint32_t child);
void vl_read_leaves(const tree *top, leaf_reader *read, void *context);

#endif
