// What a query can read of one primitive.
#ifndef VOLLEY_TRAVERSE_PRIMITIVE_H
#define VOLLEY_TRAVERSE_PRIMITIVE_H

#include "traverse/search.h"

static inline bool primitive_is_triangle(const primitive_ref *ref) {
    return !shape_is_convex(ref->object->shape) && !ref->object->shape->polytopes;
}

// Null unless it is a hull or a brush.
static inline const polytope *primitive_polytope(const primitive_ref *ref) {
    return ref->object->shape->polytopes ? &ref->object->shape->polytopes[ref->leaf] : NULL;
}

// In the object's local space.
static inline void primitive_corners(const primitive_ref *ref, vec corners[3]) {
    const volley_shape *shape = ref->object->shape;
    if (!shape->blocks) {
        vl_heightfield_triangle(&shape->grid, ref->primitive, corners);
        return;
    }
    for (uint32_t corner = 0; corner < 3; corner++)
        corners[corner] = triangle_corner(&shape->blocks[ref->leaf], ref->lane, corner);
}

static inline void primitive_convex(const transform *transform, const primitive_ref *ref, convex *made) {
    if (primitive_is_triangle(ref)) {
        vec corners[3];
        primitive_corners(ref, corners);
        convex_of_triangle(transform, corners, made);
    } else {
        vl_convex_of_solid(transform, ref->object->shape, primitive_polytope(ref), made);
    }
}

static inline uint32_t primitive_contents(const primitive_ref *ref) {
    const volley_shape *shape = ref->object->shape;
    return !shape->has_contents ? ref->object->contents
           : shape->blocks      ? shape->blocks[ref->leaf].contents[ref->lane]
                                : primitive_polytope(ref)->contents;
}

static inline uint32_t primitive_material(const primitive_ref *ref) {
    const volley_shape *shape = ref->object->shape;
    if (shape->blocks)
        return shape->materials ? shape->materials[ref->primitive] : 0;
    return shape->polytopes        ? primitive_polytope(ref)->material
           : shape->grid.materials ? shape->grid.materials[ref->primitive / 2]
                                   : 0;
}

static inline volley_object primitive_object(const primitive_ref *ref) {
    return (volley_object){ref->index, ref->object->generation};
}

static inline bool culls_back_faces(const search *search, const primitive_ref *ref) {
    return (search->filter->flags & VOLLEY_CULL_BACK_FACES) || ref->object->shape->one_sided;
}

// The order of ties: the object's key, then its index, then the primitive.
static inline bool wins_tie(const snapshot *state, uint32_t index, uint32_t primitive, uint32_t other_index,
                            uint32_t other_primitive) {
    if (index == other_index)
        return primitive < other_primitive;
    uint32_t key = cold_at(state, index)->key, other_key = cold_at(state, other_index)->key;
    return key != other_key ? key < other_key : index < other_index;
}

#endif
