// The table of leaf kinds. A shape keeps its primitives in the lanes of its leaves, and this is how everything but the
// kernels reads them, whatever the shape. The kernels have one test across lanes for each kind.
#ifndef VOLLEY_SHAPE_LEAF_H
#define VOLLEY_SHAPE_LEAF_H

#include "shape/shape.h"

// A patch has two triangles for each of its cells.
enum { MAX_LEAF_LANES = 2 * WIDTH };

// A triangle, a polytope, or else the shape's own sphere, capsule or box. It is in the shape's local space.
typedef struct primitive {
    uint32_t id;
    uint32_t contents; // All bits if it has none of its own
    const polytope *solid;
    bool is_triangle;
    float corners[3][3]; // Of a triangle: axis, then corner
} primitive;

static inline vec primitive_corner(const primitive *triangle, uint32_t corner) {
    return (vec){triangle->corners[0][corner], triangle->corners[1][corner], triangle->corners[2][corner]};
}

static inline vec primitive_front(const primitive *triangle) {
    return cross(sub(primitive_corner(triangle, 1), primitive_corner(triangle, 0)),
                 sub(primitive_corner(triangle, 2), primitive_corner(triangle, 0)));
}

static inline uint32_t material_of(const volley_shape *shape, const primitive *of) {
    return of->solid          ? of->solid->material
           : shape->materials ? shape->materials[of->id]
           : shape->grid      ? shape->grid->materials[of->id / 2]
                              : 0;
}

ALWAYS_INLINE void read_triangle(const quad_block *block, uint32_t lane, primitive *found) {
    const uint8_t *order = corners_of_lane(block, lane);
    found->id = block->primitives[lane] & PRIMITIVE_INDEX;
    found->contents = block->contents[lane % QUADS];
    found->solid = NULL;
    found->is_triangle = true;
    UNROLLED
    for (int i = 0; i < 9; i++)
        found->corners[i / 3][i % 3] = block->corners[i / 3][order[i % 3]][lane % QUADS];
}

// A leaf's lanes, less those whose primitives another leaf has the originals of.
static inline uint32_t without_repeats(const volley_shape *shape, uint32_t child, uint32_t lanes) {
    FOR_EACH_BIT (lane, shape->traced_root == shape->bvh.root ? 0 : lanes) {
        lanes ^= (uint32_t)((shape->blocks[child & CHILD_INDEX].primitives[lane] & REPEATED_LANE) != 0) << lane;
    }
    return lanes;
}

// A piece of a shape's surface that no ray can cross without hitting the shape.
typedef struct facet {
    vec corners[4]; // Counter-clockwise from the front. Four need not be flat or convex
    uint32_t corner_count;
    uint32_t contents; // The bits that all of it has
    bool two_sided;
    double uncertainty; // How far the corners may be from the true ones
} facet;

// Each takes the index of a leaf. A solid fills its leaf, so its lane is free to name the face that a ray came in by.
typedef struct leaf_kind {
    void (*read)(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found);
    // The lane's facet, as large as it can be made. Where that has four corners, the first three are a facet too.
    // A curved shape has none, and gives no corners.
    void (*facet)(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found);
} leaf_kind;

extern const leaf_kind vl_leaf_kinds[CHILD_KIND_COUNT];

static inline bool shape_has_leaf(const volley_shape *shape, uint32_t child) {
    return (kind_of(child) == shape->leaf_kind) & ((child & CHILD_INDEX) < shape->leaf_count);
}

static inline const leaf_kind *leaves_of(const volley_shape *shape) {
    return &vl_leaf_kinds[shape->leaf_kind];
}

#endif
