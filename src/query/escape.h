// Depenetration, for the queries that have to free a mover.
#ifndef VOLLEY_QUERY_ESCAPE_H
#define VOLLEY_QUERY_ESCAPE_H

#include "query/position.h"

typedef struct way_out {
    vec position; // Rounded to float. It is the start unless the mover is freed
    primitive_ref deepest;
    vec normal; // Of the shortest way out of that primitive
} way_out;

// What a way out need not be clear of. The function may be null.
typedef struct escape_filter {
    bool (*passes)(const void *context, const search *search, const transform *transform, const primitive_ref *ref);
    const void *context;
} escape_filter;

// A triangle's unit normal on the side of the mover's centre.
static inline vec normal_towards(const convex *triangle, const convex *mover) {
    const vec front = normalized(triangle_front(triangle));
    return dot(front, sub(centre_of(mover), triangle->origin)) < 0 ? negated(front) : front;
}

// Frees the search's mover from what it is within the search's growth of. Returns VOLLEY_CLEAR if there is nothing, and
// then sets only the position, and VOLLEY_INSIDE if it finds no way out.
volley_outcome vl_escape(const search *model, escape_filter filter, way_out *found);

#endif
