// The intervals of a ray that lie within objects, for spans and transmittance.
#ifndef VOLLEY_QUERY_INTERVALS_H
#define VOLLEY_QUERY_INTERVALS_H

#include "query/run.h"

typedef struct interval_end {
    double time;
    bool is_surface; // Otherwise it is an end of the ray, and the rest is not set
    vec normal;      // Outward, and of any length
    primitive_slot slot;
} interval_end;

typedef struct interval {
    interval_end enter, leave;
    uint32_t contents;
    bool is_sheet;
} interval;

typedef struct interval_search interval_search;

struct interval_search {
    search search; // Intervals that start after its t_max may be left out
    // Is given each object that the ray may meet and the filter admits. It decides whether to look for its intervals.
    void (*meet)(interval_search *self, const hot_data *object, uint32_t index);
    void (*take)(interval_search *self, const hot_data *object, uint32_t index, const interval *found);
    traversal_ray ray;
    uint32_t needed_flags; // An object must have all of these
};

// Goes through the objects of one of the world's BVHs, nearest first.
void vl_meet_objects(interval_search *self, uint32_t which);

// Hands over an object's intervals in order. With `as_sheets`, each triangle that blocks the ray is an interval by
// itself.
void vl_find_intervals(interval_search *owner, const hot_data *object, uint32_t index, bool as_sheets);

#endif
