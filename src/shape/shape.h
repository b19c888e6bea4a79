// A shape is one allocation: this header, its BVH's nodes, and then its own data.
#ifndef VOLLEY_SHAPE_SHAPE_H
#define VOLLEY_SHAPE_SHAPE_H

#include "bvh/builder.h"
#include "shape/heightfield.h"
#include "shape/polytope.h"
#include <stdatomic.h>
#include <volley/shape.h>

struct volley_shape {
    // The shape lies within this box grown by the radius. For a sphere, capsule or box, that is the shape.
    volley_vec3 centre;
    float radius;
    volley_vec3 half_extents;
    uint32_t is_smaller; // Than that

    float reach; // The largest coordinate

    child_kind leaf_kind; // Of the leaves that hold its primitives
    uint32_t leaf_count;
    bool has_contents, one_sided;
    char *nodes;
    const quad_block *blocks; // Of a mesh
    uint32_t traced_root;     // Where traces start. Unlike `bvh`, it may reach a primitive in several leaves
    bvh bvh;
    const polytope *polytopes; // Of a hull or brush set
    const uint32_t *materials; // Of a mesh, by primitive; may be null
    const heightfield *grid;
    volley_shape_kind kind;
    uint32_t contents;
    volley_bounds bounds;
    size_t primitive_count, dropped_count, bytes;
    volley_allocator allocator;
    atomic_size_t references;
};

static_assert(offsetof(volley_shape, radius) == offsetof(volley_shape, centre) + 12 &&
                  offsetof(volley_shape, is_smaller) == offsetof(volley_shape, half_extents) + 12,
              "Kernels load a shape's box as two rows of four floats");

static inline bool shape_is_convex(const volley_shape *shape) {
    return shape->kind <= VOLLEY_SHAPE_HULL;
}
static inline bool shape_is_round(const volley_shape *shape) {
    return shape->kind <= VOLLEY_SHAPE_CAPSULE;
}

// Makes a shape with a copy of the BVH, which may be null, and `data_bytes` of aligned room at `*data`.
volley_shape *vl_shape_allocate(const volley_allocator *allocator, volley_shape_kind kind, const built_bvh *built,
                                size_t data_bytes, char **data);
void vl_shape_set_bounds(volley_shape *shape, const aabb *bounds);

// The hull behind planes of double precision.
volley_status vl_hull_of_faces(const volley_allocator *allocator, const face *faces, uint32_t count,
                               volley_shape **shape);

// Every constructor goes through this: it checks the common arguments and sets the float mode.
typedef volley_status shape_maker(const volley_allocator *allocator, const void *desc, volley_shape **shape);
volley_status vl_shape_create(shape_maker *make, const volley_allocator *allocator, const void *desc,
                              volley_shape **shape);

#endif
