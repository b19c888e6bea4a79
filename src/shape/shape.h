// A shape is one allocation: this header, the lines of its tree, and then its own data.
#ifndef VOLLEY_SHAPE_SHAPE_H
#define VOLLEY_SHAPE_SHAPE_H

#include "bvh/builder.h"
#include "bvh/entry_points.h"
#include "shape/heightfield.h"
#include "shape/kinds.h"
#include "shape/polytope.h"
#include <stdatomic.h>

// The root of a sphere, capsule or box, which has no tree: the object itself is the leaf.
#define CONVEX_ROOT ((uint32_t)OBJECT_CHILD)

struct volley_shape {
    tree tree;

    // The shape lies within this box grown by the radius. For a sphere, capsule or box, that is the shape.
    volley_vec3 centre;
    float radius;
    volley_vec3 half_extents;
    uint32_t is_smaller; // Than that

    float reach; // The largest coordinate
    bool has_contents, one_sided;
    uint8_t nesting; // Of its trees
    const shape_kind *kind;
    const uint32_t *materials; // Of a mesh, by primitive; may be null
    const polytope *polytopes; // Of a hull or brush set
    const heightfield *grid;
    uint32_t contents, line_count;
    volley_bounds bounds;
    size_t primitive_count, dropped_count, bytes;
    volley_allocator allocator;
    atomic_size_t references;
};

static_assert(offsetof(volley_shape, radius) == offsetof(volley_shape, centre) + 12 &&
                  offsetof(volley_shape, is_smaller) == offsetof(volley_shape, half_extents) + 12,
              "Kernels load a shape's box as two rows of four floats");

static inline const line *lines_of_shape(const volley_shape *shape) {
    return (const line *)(shape + 1);
}
static inline bool shape_is_convex(const volley_shape *shape) {
    return shape->kind->is_convex;
}
static inline bool shape_is_round(const volley_shape *shape) {
    return shape->kind->is_round;
}

// Makes a shape with room for the lines, and `data_bytes` of aligned room at `*data`.
volley_shape *vl_shape_allocate(const volley_allocator *allocator, volley_shape_kind kind, uint32_t line_count,
                                size_t data_bytes, char **data);
void vl_shape_set_bounds(volley_shape *shape, const aabb *bounds);

// Gives a shape the tree that a builder has folded, and its bounds. Returns the slices in which that is to be written.
uint32_t vl_shape_take_tree(volley_shape *shape, tree_builder *folded);

// Whether its tree can be walked safely, and leads only to its own primitives.
bool vl_shape_is_sound(const volley_shape *shape);
bool vl_quad_is_sound(const volley_shape *shape, const quad *leaf);

// solids.c. The first makes the hull behind planes of double precision. The second gives a builder a leaf for each
// polytope, and begins the tree. It is false if memory runs out.
volley_status vl_hull_of_faces(const volley_allocator *allocator, const face *faces, uint32_t count,
                               volley_shape **shape);
bool vl_begin_solid_tree(tree_builder *self, const polytope_builder *polytopes);

// Each is null if memory runs out.
volley_shape *vl_pack_hull(const volley_allocator *allocator, const polytope_builder *polytopes);
volley_shape *vl_pack_brushes(tree_builder *folded, const polytope_builder *polytopes, size_t brush_count);

// Every constructor goes through this: it checks the common arguments and sets the float mode.
typedef volley_status shape_maker(const volley_allocator *allocator, const void *desc, volley_shape **shape);
volley_status vl_shape_create(shape_maker *make, const volley_allocator *allocator, const void *desc,
                              volley_shape **shape);

#endif
