// Reads raycasts from the caller's arrays as rays.
#ifndef VOLLEY_TRACE_RAYCASTS_H
#define VOLLEY_TRACE_RAYCASTS_H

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

// How many directions take a valid origin to the end of the range of coordinates. An axis without a move gives infinity
// or NaN, and min_d passes over both.
ALWAYS_INLINE double times_to_edge(vec origin, vec direction) {
    double times = INFINITY;
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        double by = component(direction, axis);
        times = min_d((copysign(VOLLEY_MAX_COORDINATE, by) - component(origin, axis)) / by, times);
    }
    return times;
}

// One that is invalid gets an end that is not a number.
ALWAYS_INLINE volley_vec3 end_of_raycast(vec origin, vec direction, double range) {
    const double squared = dot(direction, direction);
    double times = range < INFINITY ? range / sqrt(squared) : range;
    if (!(times * magnitude(direction) + magnitude(origin) <= VOLLEY_MAX_COORDINATE))
        times = min_d(times_to_edge(origin, direction), times);
    return narrow(add_scaled(origin, direction, ((range >= 0) & (squared > 0) & (squared < INFINITY)) ? times : NAN));
}

ALWAYS_INLINE void read_raycast(const volley_raycasts *casts, size_t index, volley_ray *ray) {
    ray->start = vector_at(&casts->origins, index);
    ray->end = casts->ends.x ? vector_at(&casts->ends, index)
                             : end_of_raycast(widen(ray->start), widen(vector_at(&casts->directions, index)),
                                              range_at(casts, index));
    ray->key = 0;
    ray->filter = casts->filter;
}

// The status of a whole query of them.
volley_status vl_check_raycasts(const volley_raycasts *casts, size_t count);

#endif
