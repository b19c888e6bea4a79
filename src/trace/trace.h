// One trace: it keeps the best hit as a search visits primitives.
#ifndef VOLLEY_TRACE_TRACE_H
#define VOLLEY_TRACE_TRACE_H

#include "core/check.h"
#include "narrowphase/sweep.h"
#include "traverse/search.h"
#include <volley/trace.h>

// What one primitive does to a trace.
typedef struct trace_hit {
    primitive_ref ref;
    impact impact; // For a ray and a triangle the normal is left for later, since most are beaten
    float fraction;
    uint8_t outcome, flags;
} trace_hit;

typedef struct trace {
    search search; // Its growth is the skin
    trace_hit best;
    float before; // Only hits strictly earlier than this count
    bool any;
    bool fragile; // The end position has to be checked
} trace;

void vl_visit_for_trace(search *search, const transform *transform, const primitive_ref *ref);

static inline void clear_trace(trace *self, bool any) {
    self->best.outcome = VOLLEY_CLEAR;
    self->before = INFINITY;
    self->any = any;
    self->fragile = false;
    self->search.takes_repeats = true;
}

static inline void begin_trace(trace *self, const snapshot *state, const volley_filter *filter, statistics *stats,
                               volley_vec3 start, volley_vec3 end, bool any) {
    begin_search(&self->search, state, filter, stats, vl_visit_for_trace, widen(start), sub(widen(end), widen(start)));
    self->search.filter.barred_flags |= VOLLEY_OBJECT_NOT_TRACED;
    clear_trace(self, any);
}

static inline bool move_is_valid(const snapshot *state, volley_vec3 start, volley_vec3 end,
                                 const volley_filter *filter) {
    return point_in_range(start) && point_in_range(end) && filter_is_valid(state, filter);
}

// Gives a search its mover, which is stored in `mover`. A point with no skin stays a ray. False if either is invalid.
bool vl_set_mover(search *search, const volley_volume *volume, float skin, convex *mover);

// The fraction at which a search's move meets its filter's target entity. That is SEARCH_OVER if it starts inside it,
// and infinite if it never does.
float vl_time_of_target(const search *search);
float vl_time_of_rays_target(const snapshot *state, const volley_ray *ray, statistics *stats);

// Whether anything blocks a valid ray, but for the surfaces that it ends on: those that it meets after this fraction,
// and then goes less than the error bound into. `blocker` gets one.
#define NEAR_END (63 / 64.0f)
bool vl_is_blocked_short_of_end(const snapshot *state, const volley_ray *ray, statistics *stats,
                                primitive_slot *blocker);

// Ends the move where it meets the filter's target entity.
void vl_bound_by_target(trace *self);

// Tests one primitive, and returns whether it blocks or holds the start. For a ray and a solid it also fills `passage`.
bool vl_test_primitive(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found,
                       passage *passage);

#endif
