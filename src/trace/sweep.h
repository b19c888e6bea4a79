// The part of a trace that only a moving volume has.
#ifndef VOLLEY_TRACE_SWEEP_H
#define VOLLEY_TRACE_SWEEP_H

#include "trace/trace.h"

// Takes the search's start to `position`, and with it the mover, which is the search's own.
static inline void place_mover(search *search, convex *mover, vec position) {
    mover->origin = add(position, search->offset);
    search->start = position;
    search->mover = mover;
}

// Moves the volume that vl_set_mover has stored off the search's start. False if the offset is invalid.
static inline bool offset_mover(search *search, volley_vec3 offset, convex *mover) {
    if (is_zero(widen(offset)))
        return true;
    search->offset = out_of_axes(mover, widen(offset));
    mover->reach += magnitude(search->offset); // The position that is rounded lies this far from the volume
    place_mover(search, mover, search->start);
    return point_in_range(offset);
}

// False if the sweep's own fields are invalid.
static inline bool set_sweep_mover(search *search, const volley_sweep *sweep, convex *mover) {
    return !(sweep->reserved | sweep->reserved_2) && vl_set_mover(search, &sweep->volume, sweep->skin, mover) &&
           offset_mover(search, sweep->offset, mover);
}

// Whether the triangle is one-sided, and the mover's centre is behind it.
static inline bool is_behind(const search *search, const primitive_ref *ref, const convex *mover,
                             const convex *target) {
    return target->kind == CORE_TRIANGLE && culls_back_faces(search, ref) &&
           dot(triangle_front(target), sub(centre_of(mover), target->origin)) < 0;
}

// How far the mover is from the target along a unit direction that points to the mover.
static inline double gap_along(const convex *mover, const convex *target, vec normal) {
    double mover_low, target_high, unused;
    vl_core_range(mover, normal, &mover_low, &unused);
    vl_core_range(target, normal, &unused, &target_high);
    return mover_low - target_high - mover->radius - target->radius;
}

// The gap to the primitive that the search is visiting. What is buried can only come up.
static inline gap gap_to(const search *search, const convex *target) {
    if (!search->buried)
        return vl_gap(search->mover, (vec){0, 0, 0}, target);
    vec up = normalized(triangle_front(target));
    return (gap){gap_along(search->mover, target, up), up};
}

// Sets the impact and the flags of `found`, and may set the trace's `fragile`.
test_result vl_test_mover(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found);

// Whether a primitive that the mover would come within its skin of lies in a surface that it is sliding on. The mover
// goes along the search's move, or makes the turn if that is not null.
bool vl_is_past_seam(const search *search, const convex *target, const turn *turn);

// Whether the search's mover would start inside something at `position`.
bool vl_starts_inside(const search *model, vec position);

// Whether one of the primitives that a ray or mover starts in holds all of its move.
bool vl_stays_inside(const search *model);

// The closest hit of the search's mover along another move, with another skin.
void vl_retrace(const search *model, vec move, double skin, trace *found);

#endif
