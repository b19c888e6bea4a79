// Tests of a point or volume that stands still: contacts, contents, overlaps, and the way out.
#ifndef VOLLEY_POSITION_H
#define VOLLEY_POSITION_H

#include <volley/query.h>

VOLLEY_BEGIN_DECLARATIONS

/// A volume at a position. It overlaps what it sinks into by more than the error bound, or comes closer to than its
/// skin. A bare point overlaps the solids that it is in or on.
typedef struct volley_position {
    volley_vec3 position;
    float skin;
    volley_filter filter;
    volley_volume volume;
    volley_vec3 direction; ///< For contacts. Any length; zero looks all around
    float margin;          ///< For contacts: how far beyond the skin to look
    volley_vec3 offset;    ///< Where the volume's centre is from `position`, along the volume's own axes
    uint32_t reserved;
} volley_position;

typedef struct volley_contact {
    float distance;          ///< The gap along the normal, less the skin. Negative when it sinks in
    volley_vec3 point;       ///< On the surface of the object
    volley_vec3 normal;      ///< Unit length, facing the volume
    volley_vec3 face_normal; ///< As in volley_hit_detail
    volley_object object;
    uint32_t part, primitive, contents, material; ///< As in volley_hit
    volley_feature feature, mover_feature;        ///< As in volley_hit_detail
} volley_contact;

/// One contact for each primitive within the margin, nearest first. With a direction, they are the primitives that
/// would block a move of `margin` that way, and those that it is inside: this is the ground check. The outcome is
/// VOLLEY_INSIDE if it sinks into any, and VOLLEY_HIT if there are only others.
/// @param positions `count` positions.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param contacts Room for `count * capacity` contacts.
/// @param capacity The most items to write for each request. May be 0.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_contacts(const volley_position *positions, size_t count, volley_list *lists,
                                           volley_contact *contacts, size_t capacity) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_CONTACTS, count, positions, sizeof *positions, lists, sizeof *lists), contacts,
        sizeof *contacts, capacity);
}

typedef struct volley_contents_result {
    uint32_t outcome;  ///< VOLLEY_CLEAR, VOLLEY_INSIDE or VOLLEY_INVALID
    uint32_t contents; ///< Every bit of every primitive that it overlaps
} volley_contents_result;

/// The contents at each position.
/// @param positions `count` positions.
/// @param count The number of requests.
/// @param results Room for `count` results.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_contents(const volley_position *positions, size_t count,
                                           volley_contents_result *results) {
    return volley_query_of(VOLLEY_QUERY_CONTENTS, count, positions, sizeof *positions, results, sizeof *results);
}

/// The objects that each position overlaps, by index. The outcome is VOLLEY_HIT if there are any.
/// @param positions `count` positions.
/// @param count The number of requests.
/// @param lists Room for `count` outcomes and counts.
/// @param objects Room for `count * capacity` handles.
/// @param capacity The most items to write for each request. May be 0.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_overlaps(const volley_position *positions, size_t count, volley_list *lists,
                                           volley_object *objects, size_t capacity) {
    return volley_query_with_items(
        volley_query_of(VOLLEY_QUERY_OVERLAPS, count, positions, sizeof *positions, lists, sizeof *lists), objects,
        sizeof *objects, capacity);
}

typedef struct volley_escape {
    /// VOLLEY_CLEAR if it is free already, VOLLEY_HIT if `position` frees it, VOLLEY_INSIDE if no way out was found.
    uint32_t outcome;
    float depth;           ///< How far it has to go
    volley_vec3 direction; ///< Unit length
    volley_vec3 position;  ///< Where it overlaps nothing
    volley_object object;  ///< What it sank into deepest
} volley_escape;

/// The move that frees each position, also called depenetration. Out of one primitive it is the shortest; out of
/// several it is short, but may not be. It never takes the volume's centre through a surface that it was in front of.
/// @param positions `count` positions.
/// @param count The number of requests.
/// @param escapes Room for `count` results.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_escapes(const volley_position *positions, size_t count, volley_escape *escapes) {
    return volley_query_of(VOLLEY_QUERY_ESCAPES, count, positions, sizeof *positions, escapes, sizeof *escapes);
}

VOLLEY_END_DECLARATIONS

#endif
