// The narrow phase of closest-hit and any-hit rays. It needs nothing but the request and the best hit so far, so the
// walks can keep little for each ray.
#ifndef VOLLEY_TRAVERSE_RAY_HIT_H
#define VOLLEY_TRAVERSE_RAY_HIT_H

#include "narrowphase/ray_quad.h"
#include "traverse/search.h"
#include <volley/trace.h>

typedef struct exact_ray {
    const snapshot *state;
    const volley_filter *filter;
    wide_vec start, move;
} exact_ray;

ALWAYS_INLINE exact_ray exact_ray_of(const snapshot *state, const volley_filter *filter, volley_vec3 start,
                                     volley_vec3 end) {
    const vec move = sub(widen(end), widen(start));
    return (exact_ray){state, filter, {{start.x, start.y, start.z}}, {{move.x, move.y, move.z}}};
}

typedef struct ray_hit {
    double time; // 0 if it starts inside
    vec normal;  // A solid's. It points out, in the world, and is not of unit length
    const hot_data *object;
    primitive_slot slot;
    uint32_t primitive;
    float fraction; // Infinite while the ray is clear, and negative if it starts inside
    uint32_t flags; // VOLLEY_HIT_ bits
} ray_hit;

// A start inside beats every hit. It is the time of a target that the ray starts in too, so that neither precedes the
// other.
#define INSIDE_FRACTION SEARCH_OVER

static inline uint32_t outcome_of(const ray_hit *hit) {
    return hit->fraction < 0 ? VOLLEY_INSIDE : hit->fraction <= 1 ? VOLLEY_HIT : VOLLEY_CLEAR;
}

// As a quad's lane.
enum { BOTH_HALVES = 2 };

// Tests a primitive exactly, and keeps it if it beats `best`. Only with `asks` does it go by the filter's callback.
void FOR_THIS_ISA(narrow_ray)(const exact_ray *ray, primitive_slot slot, bool asks, ray_hit *best);

ALWAYS_INLINE void keep_crossing(crossing crossed, const hot_data *object, primitive_slot slot, const quad *leaf,
                                 ray_hit *best) {
    best->time = crossed.time;
    best->object = object;
    best->slot = slot;
    best->primitive = leaf->primitives[slot.lane] & PRIMITIVE_INDEX;
    best->fraction = (float)crossed.time;
    best->flags = crossed.from_behind ? VOLLEY_HIT_BACK : 0;
}

// A ray, and the primitive that it is known to hit. Kernels load it as rows of four words.
typedef struct traced_ray {
    volley_vec3 start;
    uint32_t request;
    volley_vec3 end;
    float step;          // The share of the ray for each unit of its walk's time
    primitive_slot slot; // Its object is NO_INDEX while the ray is clear
    float sure_before;   // A hit that surely comes before this time takes the place of that one
} traced_ray;

// Decides between what a ray has hit and another primitive, which the kernels could not. Returns the fraction of the
// winner, or infinity if nothing has changed.
float FOR_THIS_ISA(settle_ray)(const snapshot *state, const volley_filter *filter, traced_ray *ray,
                               primitive_slot other, statistics *stats);

#endif
