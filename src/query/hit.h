// Writes what a trace has found as the caller's hit.
#ifndef VOLLEY_QUERY_HIT_H
#define VOLLEY_QUERY_HIT_H

#include "traverse/trace_list.h"

// `end` is the request's own, which a clear trace returns unchanged. `detail` may be null.
void vl_write_hit(const trace *self, const trace_hit *found, volley_vec3 end, volley_hit *hit,
                  volley_hit_detail *detail);

// The same for the closest-hit traces of a list.
hit_writer vl_write_hits;

// What moves to a hit's end then stays where it is.
static inline void write_invalid(volley_vec3 start, volley_hit *hit, volley_hit_detail *detail) {
    *hit = (volley_hit){.outcome = VOLLEY_INVALID, .end = point_in_range(start) ? start : (volley_vec3){0, 0, 0}};
    if (detail)
        *detail = (volley_hit_detail){.entity = 0};
}

// The features and face normal of a contact between a mover, which may be null, and a primitive.
void vl_describe_contact(const convex *mover, const convex *target, vec point, vec normal, volley_hit_detail *detail);

#endif
