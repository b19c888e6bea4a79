// The vectors, transforms and boxes that the programs share.
#ifndef VOLLEY_SUPPORT_GEOMETRY_H
#define VOLLEY_SUPPORT_GEOMETRY_H

#include <math.h>
#include <volley/world.h>

#define DEGREE 0.017453292f

typedef struct pose {
    volley_vec3 position;
    volley_quat rotation;
} pose;

static inline volley_vec3 vec3_plus(volley_vec3 from, volley_vec3 way, float times) {
    volley_vec3 sum = {from.x + way.x * times, from.y + way.y * times, from.z + way.z * times};
    return sum;
}
static inline volley_vec3 vec3_minus(volley_vec3 a, volley_vec3 b) {
    return vec3_plus(a, b, -1);
}
static inline volley_vec3 vec3_scaled(volley_vec3 v, float times) {
    volley_vec3 scaled = {v.x * times, v.y * times, v.z * times};
    return scaled;
}
static inline float vec3_dot(volley_vec3 a, volley_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline volley_vec3 vec3_cross(volley_vec3 a, volley_vec3 b) {
    volley_vec3 cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return cross;
}
static inline float vec3_distance(volley_vec3 a, volley_vec3 b) {
    return hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z);
}

static inline float vec3_length(volley_vec3 v) {
    return sqrtf(vec3_dot(v, v));
}
static inline volley_vec3 vec3_unit(volley_vec3 v) {
    return vec3_scaled(v, 1 / vec3_length(v));
}
static inline volley_vec3 vec3_between(volley_vec3 from, volley_vec3 to, float share) {
    return vec3_plus(from, vec3_minus(to, from), share);
}

// The rotation `first`, and then `second`.
static inline volley_quat quat_then(volley_quat first, volley_quat second) {
    volley_vec3 a = {second.x, second.y, second.z}, b = {first.x, first.y, first.z};
    volley_vec3 axis = vec3_plus(vec3_plus(vec3_cross(a, b), a, first.w), b, second.w);
    volley_quat product = {axis.x, axis.y, axis.z, second.w * first.w - vec3_dot(a, b)};
    return product;
}

// An oriented box, which also serves as a transform with `half` as its scale. `rows` are its unit axes.
typedef struct placed_box {
    float centre[3], half[3], rows[3][3];
} placed_box;

// The rotation must have unit length.
static inline placed_box place_box(pose at, volley_vec3 half) {
    float x = at.rotation.x, y = at.rotation.y, z = at.rotation.z, w = at.rotation.w;
    placed_box box = {{at.position.x, at.position.y, at.position.z},
                      {half.x, half.y, half.z},
                      {{1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
                       {2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
                       {2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)}}};
    return box;
}

// Here and below, the object must state its rotation and scale, and not leave them zero.
static inline bool has_transform(const volley_object_desc *object) {
    volley_vec3 at = object->position, scale = object->scale;
    volley_quat q = object->rotation;
    return at.x != 0 || at.y != 0 || at.z != 0 || q.x != 0 || q.y != 0 || q.z != 0 || scale.x != 1 || scale.y != 1 ||
           scale.z != 1;
}

static inline placed_box object_transform(const volley_object_desc *object) {
    volley_quat q = object->rotation;
    float size = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    pose at = {object->position, {q.x / size, q.y / size, q.z / size, q.w / size}};
    return place_box(at, object->scale);
}

static inline volley_vec3 transform_point(const placed_box *transform, volley_vec3 p) {
    float moved[3];
    for (int axis = 0; axis < 3; axis++)
        moved[axis] = transform->centre[axis] + transform->rows[0][axis] * transform->half[0] * p.x +
                      transform->rows[1][axis] * transform->half[1] * p.y +
                      transform->rows[2][axis] * transform->half[2] * p.z;
    volley_vec3 result = {moved[0], moved[1], moved[2]};
    return result;
}

static inline float along_row(const placed_box *box, int row, float x, float y, float z) {
    return box->rows[row][0] * x + box->rows[row][1] * y + box->rows[row][2] * z;
}

static inline bool box_is_within(const placed_box *box, volley_vec3 centre, float radius) {
    float squared = 0;
    for (int row = 0; row < 3; row++) {
        float beyond = __builtin_fabsf(along_row(box, row, centre.x - box->centre[0], centre.y - box->centre[1],
                                                 centre.z - box->centre[2])) -
                       box->half[row];
        beyond = (beyond + __builtin_fabsf(beyond)) / 2;
        squared += beyond * beyond;
    }
    return squared <= radius * radius;
}

#endif
