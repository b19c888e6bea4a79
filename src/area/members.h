// The objects that touch an area. They are found in the view's own BVHs when asked for, so they are current in every
// view, and a commit pays nothing for areas.
#ifndef VOLLEY_AREA_MEMBERS_H
#define VOLLEY_AREA_MEMBERS_H

#include "area/graph.h"
#include "world/view.h"

// Each AABB has an object's box, contents and index. An object can come up once for each cell.
typedef struct members {
    const volley_allocator *allocator;
    buffer aabbs, candidates;
    size_t count, candidate_count;
    bool failed;
} members;

#define EVERYWHERE ((aabb){{-1e17f, -1e17f, -1e17f}, 0, {1e17f, 1e17f, 1e17f}, 0})

// Appends the objects whose boxes reach into the area; with a null area, into `within`.
void vl_members_add(members *self, const snapshot *state, const area *area, const aabb *within);

// Clears the contents of those whose shapes do not. It comes apart from the above, so that hot data can be fetched
// ahead.
void vl_members_settle(members *self, const snapshot *state);

void vl_members_release(members *self);

#endif
