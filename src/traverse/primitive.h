// What a query can read of one primitive of one object.
#ifndef VOLLEY_TRAVERSE_PRIMITIVE_H
#define VOLLEY_TRAVERSE_PRIMITIVE_H

#include "narrowphase/convex.h"
#include "shape/primitive.h"
#include "world/view.h"
#include <string.h>

// Where a primitive is kept. shape/kinds.h says what a leaf and a lane are.
typedef struct primitive_slot {
    uint32_t object; // Its index
    uint32_t leaf, lane;
} primitive_slot;

typedef struct primitive_ref {
    const hot_data *object;
    primitive_slot slot;
    primitive primitive;
} primitive_ref;

static inline void read_primitive(const hot_data *object, primitive_slot slot, primitive_ref *ref) {
    ref->object = object;
    ref->slot = slot;
    object->shape->kind->read(object->shape, slot.leaf, slot.lane, &ref->primitive);
}

static inline void primitive_convex(const transform *transform, const primitive_ref *ref, convex *made) {
    const primitive *own = &ref->primitive;
    if (own->is_triangle)
        convex_of_triangle(transform,
                           (const vec[3]){primitive_corner(own, 0), primitive_corner(own, 1), primitive_corner(own, 2)},
                           made);
    else
        vl_convex_of_solid(transform, ref->object->shape, own->solid, made);
}

static inline uint32_t primitive_contents(const primitive_ref *ref) {
    return ref->object->shape->has_contents ? ref->primitive.contents : ref->object->contents;
}

static inline uint32_t primitive_material(const primitive_ref *ref) {
    return material_of(ref->object->shape, &ref->primitive);
}

static inline volley_object primitive_object(const primitive_ref *ref) {
    return (volley_object){ref->slot.object, ref->object->generation};
}

// The order of ties: the object's key, then its index, then the primitive.
static inline bool wins_tie(const snapshot *state, uint32_t index, uint32_t primitive, uint32_t other_index,
                            uint32_t other_primitive) {
    if (index == other_index)
        return primitive < other_primitive;
    uint32_t key = cold_at(state, index)->key, other_key = cold_at(state, other_index)->key;
    return key != other_key ? key < other_key : index < other_index;
}

static inline bool ref_wins_tie(const snapshot *state, const primitive_ref *ref, const primitive_ref *other) {
    return wins_tie(state, ref->slot.object, ref->primitive.id, other->slot.object, other->primitive.id);
}

#endif
