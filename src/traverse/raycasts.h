// Reads raycasts from the caller's arrays as rays.
#ifndef VOLLEY_TRAVERSE_RAYCASTS_H
#define VOLLEY_TRAVERSE_RAYCASTS_H

#include "core/check.h"
#include "core/compiler.h"
#include "core/vector.h"
#include <volley/raycast.h>

static inline volley_vec3 vector_at(const volley_vectors *vectors, size_t index) {
    volley_vec3 read;
    read_element(volley_array_of(vectors->x, vectors->stride), index, &read.x, sizeof read.x);
    read_element(volley_array_of(vectors->y, vectors->stride), index, &read.y, sizeof read.y);
    read_element(volley_array_of(vectors->z, vectors->stride), index, &read.z, sizeof read.z);
    return read;
}

static inline float range_at(const volley_raycasts *casts, size_t index) {
    float range = INFINITY;
    if (casts->ranges.data)
        read_element(casts->ranges, index, &range, sizeof range);
    return range;
}

// The index may be past the end of the arrays, so the addresses are worked out as numbers.
ALWAYS_INLINE void prefetch_raycast(const volley_raycasts *casts, size_t index) {
    const volley_vectors *second = casts->ends.x ? &casts->ends : &casts->directions;
    PREFETCH((const void *)((uintptr_t)casts->origins.x + index * casts->origins.stride));
    PREFETCH((const void *)((uintptr_t)second->x + index * second->stride));
}

// Where a ray from a valid origin leaves the range of coordinates, if it goes that far.
volley_vec3 vl_far_end(vec origin, vec direction, double times);

// One that is invalid gets an end that is not a number.
ALWAYS_INLINE void read_raycast(const volley_raycasts *casts, size_t index, volley_ray *ray) {
    ray->start = vector_at(&casts->origins, index);
    ray->key = 0;
    ray->filter = casts->filter;
    if (casts->keys.data)
        read_element(casts->keys, index, &ray->key, sizeof ray->key);
    if (casts->ends.x) {
        ray->end = vector_at(&casts->ends, index);
        return;
    }
    vec origin = widen(ray->start), direction = widen(vector_at(&casts->directions, index));
    double times = range_at(casts, index) / length(direction);
    vec end = add_scaled(origin, direction, times);
    bool is_in_range = (times >= 0) & (fabs(end.x) + fabs(end.y) + fabs(end.z) <= VOLLEY_MAX_COORDINATE);
    ray->end = is_in_range ? narrow(end) : vl_far_end(origin, direction, times);
}

// The status of a whole query of them.
volley_status vl_check_raycasts(const volley_raycasts *casts, size_t count);

#endif
