// Neighbours: the objects around a point or in a box. Touching counts. VOLLEY_BY_BOUNDS goes by bounds, not shapes.
#ifndef VOLLEY_NEAR_H
#define VOLLEY_NEAR_H

#include <volley/query.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_ball {
    volley_vec3 centre;
    float radius;
    volley_filter filter;
} volley_ball;

typedef struct volley_region {
    volley_bounds bounds;
    volley_filter filter;
} volley_region;

typedef struct volley_neighbour {
    volley_object object;
    float distance;    ///< 0 from inside a solid
    volley_vec3 point; ///< The object's closest point
    uint32_t part;     ///< As in volley_hit
    uint32_t primitive;
} volley_neighbour;

/// The objects that reach into each ball, by index.
/// @param balls `count` balls.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param objects Room for `count * capacity` handles.
/// @param capacity The most items to write for each request. May be 0.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_within_radius(const volley_ball *balls, size_t count, volley_list *lists,
                                                volley_object *objects, size_t capacity) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_WITHIN_RADIUS, count, balls, sizeof *balls, lists, sizeof *lists), objects,
        sizeof *objects, capacity);
}

/// The objects that reach into each box, by index.
/// @param regions `count` boxes.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param objects Room for `count * capacity` handles.
/// @param capacity The most items to write for each request. May be 0.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_within_box(const volley_region *regions, size_t count, volley_list *lists,
                                             volley_object *objects, size_t capacity) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_WITHIN_BOX, count, regions, sizeof *regions, lists, sizeof *lists), objects,
        sizeof *objects, capacity);
}

/// The `k` objects nearest to each centre and within its radius, nearest first, so a count is at most `k`, which must
/// not be 0. For no limit, give a radius of VOLLEY_MAX_COORDINATE.
/// @param balls `count` balls.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param neighbours Room for `count * k` of them.
/// @param k The most to find for each request, at least 1.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_nearest(const volley_ball *balls, size_t count, volley_list *lists,
                                          volley_neighbour *neighbours, size_t k) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_NEAREST, count, balls, sizeof *balls, lists, sizeof *lists), neighbours,
        sizeof *neighbours, k);
}

VOLLEY_END_DECLARATIONS

#endif
