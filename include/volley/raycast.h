// Raycasts: rays as an origin, a direction and a range, read from the caller's own arrays, with one filter for all.
#ifndef VOLLEY_RAYCAST_H
#define VOLLEY_RAYCAST_H

#include <volley/trace.h>

VOLLEY_BEGIN_DECLARATIONS

/// Where the coordinates of an array of vectors are. Those of vector i lie `i * stride` bytes on from the three
/// pointers, so a stride of 0 gives every ray the same one. All zeros is no array.
typedef struct volley_vectors {
    const float *x, *y, *z;
    size_t stride;
} volley_vectors;

/// Vectors of three floats each, `stride` bytes apart: an array of volley_vec3, or a member of an array of structs.
/// @param first The x of the first vector, or null for no array.
/// @param stride In bytes; 0 repeats one vector.
/// @return The description.
/// @threads Any.
VOLLEY_INLINE volley_vectors volley_strided_vectors(const void *first, size_t stride) {
    const float *x = (const float *)first;
    volley_vectors vectors = {x, x ? x + 1 : x, x ? x + 2 : x, stride};
    return vectors;
}

/// Vectors as a structure of arrays (SoA).
/// @param x A float for each vector.
/// @param y The same.
/// @param z The same.
/// @return The description.
/// @threads Any.
VOLLEY_INLINE volley_vectors volley_split_vectors(const float *x, const float *y, const float *z) {
    volley_vectors vectors = {x, y, z, sizeof(float)};
    return vectors;
}

/// Each raycast is the volley_ray from its origin to its end, and has that ray's answer. Give either `directions` or
/// `ends`. From a direction, the end is worked out in double precision and rounded to float.
typedef struct volley_raycasts {
    volley_vectors origins;
    volley_vectors directions; ///< Of any length but zero
    volley_vectors ends;
    /// float: how far each goes along its direction, in the world's units. A ray whose range is INFINITY is endless:
    /// it goes on to VOLLEY_MAX_COORDINATE. Default: endless. It cannot be given with `ends`
    volley_array ranges;
    volley_array keys; ///< uint64_t, as in volley_ray. Default: none
    volley_filter filter;
} volley_raycasts;

/// The compact result of a raycast. With VOLLEY_CLEAR or VOLLEY_INVALID it has no object or primitive.
typedef struct volley_raycast_hit {
    uint32_t outcome; ///< volley_outcome
    /// From the origin to the contact. If the ray is clear, this is its range, or the distance to its end. It is 0 for
    /// VOLLEY_INSIDE and VOLLEY_INVALID
    float distance;
    volley_object object;
    uint32_t primitive;
} volley_raycast_hit;

/// The first thing that blocks each of `count` raycasts. `casts` must stay for as long as its arrays do.
/// @param casts Describes all of them.
/// @param count The number of requests.
/// @param hits Room for `count` hits.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_closest_raycasts(const volley_raycasts *casts, size_t count,
                                                   volley_raycast_hit *hits) {
    return volley_query_of(VOLLEY_QUERY_CLOSEST_RAYCASTS, count, casts, sizeof *casts, hits, sizeof *hits);
}

/// Makes a query of closest raycasts also write each one's full hit, with its point, normal and material.
/// @param query From volley_closest_raycasts.
/// @param hits Room for a hit for each raycast.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_with_hits(volley_query query, volley_hit *hits) {
    return volley_query_with_items(query, hits, sizeof *hits, 1);
}

/// Whether anything blocks each of `count` raycasts, as volley_any_rays says it.
/// @param casts Describes all of them.
/// @param count The number of requests.
/// @param outcomes Room for `count` bytes.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_any_raycasts(const volley_raycasts *casts, size_t count, uint8_t *outcomes) {
    return volley_query_of(VOLLEY_QUERY_ANY_RAYCASTS, count, casts, sizeof *casts, outcomes, sizeof *outcomes);
}

/// Casts one ray, now.
/// @param view A held view.
/// @param origin Where it starts.
/// @param direction Of any length but zero.
/// @param range In the world's units. May be INFINITY.
/// @param mask The contents to find; 0 for all.
/// @return The first hit. A null view gives VOLLEY_INVALID.
/// @threads Any.
VOLLEY_INLINE volley_raycast_hit volley_raycast(const volley_view *view, volley_vec3 origin, volley_vec3 direction,
                                                float range, uint32_t mask) {
    volley_raycasts cast = {{&origin.x, &origin.y, &origin.z, 0},
                            {&direction.x, &direction.y, &direction.z, 0},
                            {NULL, NULL, NULL, 0},
                            {&range, 0},
                            {NULL, 0},
                            {mask, 0, 0, 0, NULL, 0, 0}};
    volley_raycast_hit hit = {VOLLEY_INVALID, 0, {0, 0}, 0};
    volley_query query = volley_closest_raycasts(&cast, 1, &hit);
    (void)volley_run(view, &query);
    return hit;
}

VOLLEY_END_DECLARATIONS

#endif
