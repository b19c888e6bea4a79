// How everything but the kernels reads a shape's primitives, whatever its kind.
#ifndef VOLLEY_SHAPE_PRIMITIVE_H
#define VOLLEY_SHAPE_PRIMITIVE_H

#include "lanes/doubles.h"
#include "shape/shape.h"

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

ALWAYS_INLINE doubles primitive_front(const primitive *triangle) {
    doubles corners[3];
    UNROLLED
    for (size_t i = 0; i < 3; i++)
        corners[i] =
            doubles_of_four(four_of(triangle->corners[0][i], triangle->corners[1][i], triangle->corners[2][i], 0));
    return doubles_cross(doubles_sub(corners[1], corners[0]), doubles_sub(corners[2], corners[0]));
}

static inline uint32_t material_of(const volley_shape *shape, const primitive *of) {
    return of->solid                               ? of->solid->material
           : shape->materials                      ? shape->materials[of->id]
           : shape->grid && shape->grid->materials ? shape->grid->materials[of->id / 2]
                                                   : 0;
}

ALWAYS_INLINE void read_triangle(const quad *whole, uint32_t half, primitive *found) {
    assert(halves_of(whole) >> half & 1);
    const uint8_t *order = corners_of_half(whole, half);
    found->id = whole->primitives[half] & PRIMITIVE_INDEX;
    found->contents = whole->contents;
    found->solid = NULL;
    found->is_triangle = true;
    UNROLLED
    for (int i = 0; i < 9; i++)
        found->corners[i / 3][i % 3] = whole->corners[i / 3][order[i % 3]];
}

// A leaf of a shape that has triangles. A heightfield's is made in `room`.
ALWAYS_INLINE const quad *quad_of_leaf(const volley_shape *shape, uint32_t leaf, quad *room) {
    assert(shape->kind->has_triangles && (shape->grid || leaf < shape->line_count));
    return shape->grid ? vl_quad_of_cell(shape->grid, leaf, room) : (const quad *)&lines_of_shape(shape)[leaf];
}

// A piece of a shape's surface that no ray can cross without hitting the shape. A curved shape's has no corners.
typedef struct facet {
    four corners[4]; // Counter-clockwise from the front. Four need not be flat or convex
    uint32_t corner_count;
    uint32_t contents; // The bits that all of it has
    uint32_t two_sided;
    float uncertainty; // How far the corners may be from the true ones
} facet;

#endif
