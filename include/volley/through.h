// Rays that go through things: how much light gets through smoke and leaves, and how thick the walls on the way are.
#ifndef VOLLEY_THROUGH_H
#define VOLLEY_THROUGH_H

#include <volley/trace.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_light_ray {
    volley_vec3 start, end;
    uint64_t key; ///< As for a ray
    volley_filter filter;
    float threshold; ///< From 0 to 1. A transmittance below this is given as 0, which may save work
    uint32_t reserved;
} volley_light_ray;

typedef struct volley_transmittance {
    uint32_t outcome;    ///< VOLLEY_CLEAR if any light gets through, and otherwise VOLLEY_HIT or VOLLEY_INVALID
    float transmittance; ///< The share that does
} volley_transmittance;

/// The share of light that gets along each ray. An object with neither a density nor an opacity stops all of it. Any
/// other lets through exp(-density * the length inside it), and (1 - opacity) at each crossing of its surface.
/// @param rays `count` rays.
/// @param count The number of requests.
/// @param results Room for `count` results.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_transmittances(const volley_light_ray *rays, size_t count,
                                                 volley_transmittance *results) {
    return volley_query_of(VOLLEY_QUERY_TRANSMITTANCES, count, rays, sizeof *rays, results, sizeof *results);
}

/// Finds the transmittance along one ray, now.
/// @param view A held view.
/// @param ray The ray.
/// @return From 0 to 1. An invalid ray gives 0.
/// @threads Any.
VOLLEY_INLINE float volley_trace_light(const volley_view *view, const volley_light_ray *ray) {
    volley_transmittance result = {VOLLEY_INVALID, 0};
    volley_query query = volley_transmittances(ray, 1, &result);
    (void)volley_run(view, &query);
    return result.transmittance;
}

/// One end of a span. If that is an end of the ray and not a surface, all but the fraction is zero.
typedef struct volley_span_end {
    float fraction;
    volley_vec3 normal;           ///< Unit length, out of the solid
    uint32_t primitive, material; ///< As in volley_hit
} volley_span_end;

#define VOLLEY_SPAN_STARTS_INSIDE 1u
#define VOLLEY_SPAN_ENDS_INSIDE 2u

/// A part of a ray within one object. Brushes that abut or overlap make one span. In a mesh it runs from a front
/// face to the back face that matches it. A triangle that nothing matches is a sheet, whose span has no thickness.
typedef struct volley_span {
    volley_span_end enter, leave;
    float thickness; ///< In the world's units
    volley_object object;
    uint32_t contents; ///< Every bit of the primitives that make it
    uint32_t flags;    ///< VOLLEY_SPAN_ bits
} volley_span;

/// The first `k` spans of each ray, in the order in which it enters them, so a count is at most `k`, which must not be
/// 0. Those of different objects may overlap. The outcome is VOLLEY_INSIDE if the ray starts in one. The filter's
/// target entity is not used.
/// @param rays `count` rays.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param spans Room for `count * k` spans.
/// @param k The most to find for each request, at least 1.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_ray_spans(const volley_ray *rays, size_t count, volley_list *lists,
                                            volley_span *spans, size_t k) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_RAY_SPANS, count, rays, sizeof *rays, lists, sizeof *lists), spans, sizeof *spans,
        k);
}

VOLLEY_END_DECLARATIONS

#endif
