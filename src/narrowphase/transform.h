// An object's pose in double precision. An object that is only moved is moved exactly.
#ifndef VOLLEY_NARROWPHASE_TRANSFORM_H
#define VOLLEY_NARROWPHASE_TRANSFORM_H

#include "world/block.h"

typedef struct frame {
    vec position, scale;
    matrix rotation;
    bool turned, stretched;
} frame;

static inline void frame_of(const record *object, frame *made) {
    made->position = widen(object->position);
    made->scale = widen(object->scale);
    made->turned = !is_unrotated(object->rotation);
    made->stretched = object->scale.x != 1 || object->scale.y != 1 || object->scale.z != 1;
    made->rotation = rotation_matrix(object->rotation);
}

static inline bool frame_is_identity(const frame *frame) {
    return !frame->turned && !frame->stretched && is_zero(frame->position);
}
static inline vec unturned(const frame *frame, vec v) {
    return frame->turned ? transposed_times(&frame->rotation, v) : v;
}
static inline vec turned(const frame *frame, vec v) {
    return frame->turned ? times(&frame->rotation, v) : v;
}

static inline vec unscaled(const frame *frame, vec v) {
    return frame->stretched ? (vec){v.x / frame->scale.x, v.y / frame->scale.y, v.z / frame->scale.z} : v;
}

static inline vec direction_to_local(const frame *frame, vec v) {
    return unscaled(frame, unturned(frame, v));
}
static inline vec point_to_local(const frame *frame, vec p) {
    return direction_to_local(frame, sub(p, frame->position));
}
static inline vec direction_to_world(const frame *frame, vec v) {
    return turned(frame, frame->stretched ? product(v, frame->scale) : v);
}
static inline vec point_to_world(const frame *frame, vec p) {
    return add(direction_to_world(frame, p), frame->position);
}

// Outside stays outside under a mirror. The result is not of unit length.
static inline vec normal_to_world(const frame *frame, vec n) {
    return turned(frame, unscaled(frame, n));
}
static inline vec normal_to_local(const frame *frame, vec n) {
    return product(unturned(frame, n), frame->scale);
}

static inline double least_scale(const frame *frame) {
    return min_d(min_d(fabs(frame->scale.x), fabs(frame->scale.y)), fabs(frame->scale.z));
}
static inline bool frame_mirrors(const frame *frame) {
    return frame->scale.x * frame->scale.y * frame->scale.z < 0;
}

#endif
