// One trace: it keeps the best hit as a search visits primitives, and writes it out.
#ifndef VOLLEY_QUERY_TRACE_H
#define VOLLEY_QUERY_TRACE_H

#include "core/check.h"
#include "narrowphase/sweep.h"
#include "traverse/primitive.h"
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

static inline void begin_trace(trace *self, const snapshot *state, const volley_filter *filter, statistics *stats,
                               volley_vec3 start, volley_vec3 end, bool any) {
    begin_search(&self->search, state, filter, stats, vl_visit_for_trace, widen(start), sub(widen(end), widen(start)));
    self->search.is_trace = true;
    self->best.outcome = VOLLEY_CLEAR;
    self->before = INFINITY;
    self->any = any;
    self->fragile = false;
}

static inline bool move_is_valid(const snapshot *state, volley_vec3 start, volley_vec3 end,
                                 const volley_filter *filter) {
    return point_in_range(start) && point_in_range(end) &&
           (!(filter->flags | filter->object_count | filter->reserved) || vl_filter_is_valid(state, filter));
}

// Gives a search its mover, which is stored in `mover`. A point with no skin stays a ray. False if either is invalid.
bool vl_set_mover(search *search, const volley_volume *volume, float skin, convex *mover);

// Ends the move where it meets the filter's target entity.
void vl_bound_by_target(trace *self);

// A time that is no later than that, and much cheaper to find. It may be negative.
float vl_time_before_target(const snapshot *state, const volley_ray *ray);

// Tests one primitive, and returns whether it blocks or holds the start. For a ray and a solid it also fills `passage`.
bool vl_test_primitive(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found,
                       passage *passage);

// `end` is the request's own, which a clear trace returns unchanged. `detail` may be null.
void vl_write_hit(const trace *self, const trace_hit *found, volley_vec3 end, volley_hit *hit,
                  volley_hit_detail *detail);

// The same for the rays of a group that hit something, where no details are wanted.
void vl_write_ray_hits(const trace *traces, const volley_ray *const *rays, uint64_t walks, const uint32_t *indices,
                       volley_hit *hits);

// What moves to a hit's end then stays where it is.
static inline void write_invalid(volley_vec3 start, volley_hit *hit, volley_hit_detail *detail) {
    *hit = (volley_hit){.outcome = VOLLEY_INVALID, .end = point_in_range(start) ? start : (volley_vec3){0, 0, 0}};
    if (detail)
        *detail = (volley_hit_detail){.entity = 0};
}

// The features and face normal of a contact between a mover, which may be null, and a primitive.
void vl_describe_contact(const convex *mover, const convex *target, vec point, vec normal, volley_hit_detail *detail);

// Whether the search's mover would start inside something at `position`.
bool vl_starts_inside(const search *model, vec position);

#endif
