// What the tests of a still volume share.
#ifndef VOLLEY_QUERY_POSITION_H
#define VOLLEY_QUERY_POSITION_H

#include "query/run.h"
#include "trace/sweep.h"

// The search always has a mover, even for a point, and its growth is the skin. False if the request is invalid.
static inline bool begin_position(run *run, const volley_position *request, visitor *visit, search *search,
                                  convex *mover) {
    begin_search(search, run->state, &request->filter, &run->stats, visit, widen(request->position), (vec){0, 0, 0});
    bool valid = move_is_valid(run->state, request->position, request->direction, &request->filter) &&
                 size_in_range(request->margin) && vl_set_mover(search, &request->volume, request->skin, mover) &&
                 !request->reserved && offset_mover(search, request->offset, mover);
    search->mover = mover;
    return valid;
}

// Makes the primitive's convex form, and returns false if the volume is behind a one-sided triangle.
static inline bool facing_convex(const search *search, const transform *transform, const primitive_ref *ref,
                                 convex *target) {
    primitive_convex(transform, ref, target);
    return search->buried || !is_behind(search, ref, search->mover, target);
}

static inline bool overlaps(const search *search, const transform *transform, const primitive_ref *ref) {
    if (search->buried)
        return true;
    if (is_bare_point(search->mover) && search->growth == 0)
        return !ref->primitive.is_triangle &&
               vl_solid_holds(search->mover->origin, transform, ref->object->shape, ref->primitive.solid);
    convex target;
    gap at;
    return facing_convex(search, transform, ref, &target) &&
           vl_is_within(search->mover, &target, search->growth + tolerance_of(search->mover, &target).inside, &at);
}

#endif
