// An object's pose in double precision. An object that is only moved is moved exactly.
#ifndef VOLLEY_NARROWPHASE_TRANSFORM_H
#define VOLLEY_NARROWPHASE_TRANSFORM_H

#include "world/object.h"

typedef struct transform {
    vec position, scale;
    matrix rotation;
    bool rotated, scaled;
} transform;

static const transform identity_transform = {.scale = {1, 1, 1}, .rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static inline void transform_of(const hot_data *object, transform *made) {
    made->position = widen(object->position);
    made->scale = widen(object->scale);
    made->rotated = !is_unrotated(object->rotation);
    made->scaled = object->scale.x != 1 || object->scale.y != 1 || object->scale.z != 1;
    made->rotation = rotation_matrix(object->rotation);
}

// The same, but it works out none for an object in world space.
static inline const transform *transform_for(const hot_data *object, transform *room) {
    if (object->flags & OBJECT_IN_WORLD_SPACE)
        return &identity_transform;
    transform_of(object, room);
    return room;
}

static inline vec unrotated(const transform *transform, vec v) {
    return transform->rotated ? transposed_times(&transform->rotation, v) : v;
}
static inline vec rotated(const transform *transform, vec v) {
    return transform->rotated ? times(&transform->rotation, v) : v;
}

static inline vec unscaled(const transform *transform, vec v) {
    return transform->scaled ? (vec){v.x / transform->scale.x, v.y / transform->scale.y, v.z / transform->scale.z} : v;
}

static inline vec direction_to_local(const transform *transform, vec v) {
    return unscaled(transform, unrotated(transform, v));
}
static inline vec point_to_local(const transform *transform, vec p) {
    return direction_to_local(transform, sub(p, transform->position));
}
static inline vec direction_to_world(const transform *transform, vec v) {
    return rotated(transform, transform->scaled ? product(v, transform->scale) : v);
}
static inline vec point_to_world(const transform *transform, vec p) {
    return add(direction_to_world(transform, p), transform->position);
}

// Outside stays outside under a mirror. The result is not of unit length.
static inline vec normal_to_world(const transform *transform, vec n) {
    return rotated(transform, unscaled(transform, n));
}
static inline vec normal_to_local(const transform *transform, vec n) {
    return product(unrotated(transform, n), transform->scale);
}

static inline double least_scale(const transform *transform) {
    return min_d(min_d(fabs(transform->scale.x), fabs(transform->scale.y)), fabs(transform->scale.z));
}
static inline bool transform_mirrors(const transform *transform) {
    return transform->scale.x * transform->scale.y * transform->scale.z < 0;
}

#endif
