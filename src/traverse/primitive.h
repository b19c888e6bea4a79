// What a query can read of one primitive.
#ifndef VOLLEY_TRAVERSE_PRIMITIVE_H
#define VOLLEY_TRAVERSE_PRIMITIVE_H

#include "traverse/search.h"

static inline bool part_is_triangle(const part *part) {
    return !shape_is_convex(part->object->shape) && !part->object->shape->polytopes;
}

// Null unless it is a hull or a brush.
static inline const polytope *part_polytope(const part *part) {
    return part->object->shape->polytopes ? &part->object->shape->polytopes[part->leaf] : NULL;
}

// In the object's own frame.
static inline void part_corners(const part *part, vec corners[3]) {
    const volley_shape *shape = part->object->shape;
    if (!shape->packets) {
        vl_heightfield_triangle(&shape->grid, part->primitive, corners);
        return;
    }
    for (uint32_t corner = 0; corner < 3; corner++)
        corners[corner] = packet_corner(&shape->packets[part->leaf], part->lane, corner);
}

static inline void part_convex(const frame *frame, const part *part, convex *made) {
    if (part_is_triangle(part)) {
        vec corners[3];
        part_corners(part, corners);
        convex_of_triangle(frame, corners, made);
    } else {
        vl_convex_of_solid(frame, part->object->shape, part_polytope(part), made);
    }
}

static inline uint32_t part_contents(const part *part) {
    const volley_shape *shape = part->object->shape;
    return !shape->has_contents ? part->object->contents
           : shape->packets     ? shape->packets[part->leaf].contents[part->lane]
                                : part_polytope(part)->contents;
}

static inline uint32_t part_material(const part *part) {
    const volley_shape *shape = part->object->shape;
    if (shape->packets)
        return shape->materials ? shape->materials[part->primitive] : 0;
    return shape->polytopes        ? part_polytope(part)->material
           : shape->grid.materials ? shape->grid.materials[part->primitive / 2]
                                   : 0;
}

static inline volley_object part_handle(const part *part) {
    return (volley_object){part->index, part->object->generation};
}

static inline bool culls_back_faces(const search *search, const part *part) {
    return (search->filter->flags & VOLLEY_CULL_BACK_FACES) || part->object->shape->one_sided;
}

// The order of ties: the object's key, then its index, then the primitive.
static inline bool wins_tie(const snapshot *state, uint32_t index, uint32_t primitive, uint32_t other_index,
                            uint32_t other_primitive) {
    if (index == other_index)
        return primitive < other_primitive;
    uint32_t key = annex_at(state, index)->key, other_key = annex_at(state, other_index)->key;
    return key != other_key ? key < other_key : index < other_index;
}

#endif
