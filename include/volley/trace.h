// Traces: rays, swept shapes, turning shapes and moving objects.
#ifndef VOLLEY_TRACE_H
#define VOLLEY_TRACE_H

#include <volley/query.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_ray {
    volley_vec3 start, end;
    /// Optional. Give a ray the same key every frame, and an any-hit batch first tries what blocked it last time.
    /// It never changes an answer.
    uint64_t key;
    volley_filter filter;
} volley_ray;

typedef struct volley_sweep {
    volley_vec3 start, end; ///< Of the volume's origin
    uint64_t key;           ///< As for a ray
    volley_filter filter;
    volley_volume volume;
    float skin; ///< Contact comes when the gap falls to this. From within it, only a move inward is blocked
    uint32_t reserved;
    /// Where the volume's centre is from its origin, along the volume's own axes. A box from `mins` to `maxs` has their
    /// mean.
    volley_vec3 offset;
    uint32_t reserved_2;
} volley_sweep;

/// The contact is on the back of a triangle.
#define VOLLEY_HIT_BACK 1u
/// The ray leaves a solid here. The normal still faces the ray, so it points into the solid.
#define VOLLEY_HIT_EXIT 2u

/// With VOLLEY_CLEAR only `fraction` and `end` are set. With VOLLEY_INSIDE there is no point or normal. With
/// VOLLEY_INVALID, `end` is the request's start if that is in range. The rest is zero.
typedef struct volley_hit {
    uint32_t outcome;   ///< volley_outcome
    float fraction;     ///< The share of the move made before contact
    volley_vec3 end;    ///< Where the move stops: a little short of the contact, so that it is a valid start
    volley_vec3 point;  ///< The contact, on the surface that was hit
    volley_vec3 normal; ///< Unit length, facing the mover
    volley_object object;
    uint32_t part;      ///< Always 0: kept for objects of several shapes
    uint32_t primitive; ///< The triangle or brush; 0 for a convex shape
    uint32_t contents;  ///< The primitive's, or the object's if it has none of its own
    uint32_t material;  ///< Of the primitive or, if a brush has one for each side, of the side that was touched
    uint32_t flags;     ///< VOLLEY_HIT_ bits
} volley_hit;

/// What a hit can tell on request.
typedef struct volley_hit_detail {
    /// The normal of the face that was touched; at an edge or vertex, of the face there that is most like the contact
    /// normal.
    volley_vec3 face_normal;
    float barycentric[2];         ///< On a triangle, the weights of its second and third vertex at the contact
    volley_feature feature;       ///< What was touched on the primitive
    volley_feature mover_feature; ///< What touched it
    uint32_t entity;
    uint64_t user;
    /// The plane through the contact point that parts the two. It has the hit's normal.
    volley_plane plane;
    /// With VOLLEY_INSIDE: 1 if the whole move stays in one of the primitives that it starts in, and 0 if it gets out
    /// of each. This is id Tech's `allsolid`.
    uint32_t stays_inside;
    uint32_t reserved;
} volley_hit_detail;

/// The first thing that blocks each ray.
/// @param rays `count` rays.
/// @param count The number of requests.
/// @param hits Room for `count` hits.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_closest_rays(const volley_ray *rays, size_t count, volley_hit *hits) {
    return volley_query_of(VOLLEY_QUERY_CLOSEST_RAYS, count, rays, sizeof *rays, hits, sizeof *hits);
}

/// Whether anything blocks each ray: VOLLEY_CLEAR, VOLLEY_HIT (also for a start inside) or VOLLEY_INVALID.
/// @param rays `count` rays.
/// @param count The number of requests.
/// @param outcomes Room for `count` bytes.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_any_rays(const volley_ray *rays, size_t count, uint8_t *outcomes) {
    return volley_query_of(VOLLEY_QUERY_ANY_RAYS, count, rays, sizeof *rays, outcomes, sizeof *outcomes);
}

/// The first thing that blocks each sweep (a shape cast). A sweep of a point with no skin is a ray, so one array can
/// mix both.
/// @param sweeps `count` sweeps.
/// @param count The number of requests.
/// @param hits Room for `count` hits.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_closest_sweeps(const volley_sweep *sweeps, size_t count, volley_hit *hits) {
    return volley_query_of(VOLLEY_QUERY_CLOSEST_SWEEPS, count, sweeps, sizeof *sweeps, hits, sizeof *hits);
}

/// Whether anything blocks each sweep, as volley_any_rays says it.
/// @param sweeps `count` sweeps.
/// @param count The number of requests.
/// @param outcomes Room for `count` bytes.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_any_sweeps(const volley_sweep *sweeps, size_t count, uint8_t *outcomes) {
    return volley_query_of(VOLLEY_QUERY_ANY_SWEEPS, count, sweeps, sizeof *sweeps, outcomes, sizeof *outcomes);
}

/// Makes a query of closest rays, closest sweeps, motions or first collisions also write a detail for each request.
/// @param query A query from one of the typed functions.
/// @param details Room for a detail for each request.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_with_details(volley_query query, volley_hit_detail *details) {
    return volley_query_with_items(query, details, sizeof *details, 1);
}

/// The nearest `k` hits of each ray, in order, so a count is at most `k`, which must not be 0. Primitives that it
/// starts in come first, as VOLLEY_INSIDE. Hits on one object at one fraction from one side count once, as at an edge
/// that triangles share.
/// @param rays `count` rays.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param hits Room for `count * k` hits.
/// @param k The most to find for each request, at least 1.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_ray_hits(const volley_ray *rays, size_t count, volley_list *lists, volley_hit *hits,
                                           size_t k) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_RAY_HITS, count, rays, sizeof *rays, lists, sizeof *lists), hits, sizeof *hits, k);
}

/// The nearest `k` hits of each sweep, as for rays: where it first meets each primitive, as if the others were not
/// there.
/// @param sweeps `count` sweeps.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param hits Room for `count * k` hits.
/// @param k The most to find for each request, at least 1.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_sweep_hits(const volley_sweep *sweeps, size_t count, volley_list *lists,
                                             volley_hit *hits, size_t k) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_SWEEP_HITS, count, sweeps, sizeof *sweeps, lists, sizeof *lists), hits,
        sizeof *hits, k);
}

/// A volume moves from `start` to `end` and then, if nothing stopped it, turns. With `end` at `start` it only turns.
typedef struct volley_motion {
    volley_vec3 start, end;
    volley_filter filter;
    volley_volume volume;
    float skin;
    volley_vec3 pivot;  ///< A point on the axis, in the world
    volley_vec3 axis;   ///< Any length but zero, unless the angle is zero too
    float angle;        ///< Radians, counter-clockwise seen from the tip of the axis; at most a full turn either way
    volley_vec3 offset; ///< As for a sweep. It turns with the volume
    uint32_t reserved;
} volley_motion;

typedef struct volley_motion_result {
    uint32_t outcome;     ///< volley_outcome
    float turn_fraction;  ///< The share of the angle turned before contact; 0 if the translation was blocked
    volley_quat rotation; ///< The volume's rotation at the end. With `hit->end` it is a valid start
    volley_hit hit;       ///< Its fraction is that of the translation. Last, so that it can grow
} volley_motion_result;

/// Where each motion is stopped.
/// @param motions `count` motions.
/// @param count The number of requests.
/// @param results Room for `count` results.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_motions(const volley_motion *motions, size_t count, volley_motion_result *results) {
    return volley_query_of(VOLLEY_QUERY_MOTIONS, count, motions, sizeof *motions, results, sizeof *results);
}

/// A convex object of the world in straight flight. It ignores itself.
typedef struct volley_flight {
    volley_object object;
    volley_vec3 velocity;
    float duration;
    volley_filter filter;
    volley_vec3 start;  ///< Read only with `has_start`
    uint32_t has_start; ///< Non-zero: it sets out from `start`, not from its position
    float skin;
    uint32_t reserved;
} volley_flight;

/// What each flight hits first. The time of impact is `fraction * duration`.
/// @param flights `count` flights.
/// @param count The number of requests.
/// @param hits Room for `count` hits.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_first_collisions(const volley_flight *flights, size_t count, volley_hit *hits) {
    return volley_query_of(VOLLEY_QUERY_FIRST_COLLISIONS, count, flights, sizeof *flights, hits, sizeof *hits);
}

/// Traces one ray, now.
/// @param view A held view.
/// @param ray The ray.
/// @return The first hit. A null argument gives VOLLEY_INVALID.
/// @threads Any.
VOLLEY_INLINE volley_hit volley_trace_ray(const volley_view *view, const volley_ray *ray) {
    volley_hit hit = {VOLLEY_INVALID, 0, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0}, 0, 0, 0, 0, 0};
    volley_query query = volley_closest_rays(ray, 1, &hit);
    (void)volley_run(view, &query);
    return hit;
}

/// Traces one sweep, now.
/// @param view A held view.
/// @param sweep The sweep.
/// @return The first hit. A null argument gives VOLLEY_INVALID.
/// @threads Any.
VOLLEY_INLINE volley_hit volley_trace_sweep(const volley_view *view, const volley_sweep *sweep) {
    volley_hit hit = {VOLLEY_INVALID, 0, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0}, 0, 0, 0, 0, 0};
    volley_query query = volley_closest_sweeps(sweep, 1, &hit);
    (void)volley_run(view, &query);
    return hit;
}

/// Tests one line of sight, now.
/// @param view A held view.
/// @param ray The ray.
/// @return Whether the ray is valid and nothing blocks it.
/// @threads Any.
VOLLEY_INLINE bool volley_ray_is_clear(const volley_view *view, const volley_ray *ray) {
    uint8_t outcome = VOLLEY_INVALID;
    volley_query query = volley_any_rays(ray, 1, &outcome);
    (void)volley_run(view, &query);
    return outcome == VOLLEY_CLEAR;
}

VOLLEY_END_DECLARATIONS

#endif
