// The stretches of a ray that lie within objects, for spans and transmittance.
#ifndef VOLLEY_QUERY_STRETCHES_H
#define VOLLEY_QUERY_STRETCHES_H

#include "query/run.h"

typedef struct stretch_end {
    double time;
    bool is_surface; // Otherwise it is an end of the ray, and the rest is not set
    vec normal;      // Outward, and of any length
    primitive_slot slot;
} stretch_end;

typedef struct stretch {
    stretch_end enter, leave;
    uint32_t contents;
    bool is_sheet;
} stretch;

typedef struct stretch_search stretch_search;

struct stretch_search {
    search search; // Stretches that start after its t_max may be left out
    // Is given each object that the ray may meet and the filter admits. It decides whether to look for its stretches.
    void (*meet)(stretch_search *self, const hot_data *object, uint32_t index);
    void (*take)(stretch_search *self, const hot_data *object, uint32_t index, const stretch *found);
    traversal_ray ray;
    uint32_t needed_flags; // An object must have all of these
};

// Goes through the objects of one of the world's BVHs, nearest first.
void vl_meet_objects(stretch_search *self, uint32_t which);

// Hands over an object's stretches in order. With `as_sheets`, each triangle that blocks the ray is a stretch by
// itself.
void vl_find_stretches(stretch_search *owner, const hot_data *object, uint32_t index, bool as_sheets);

#endif
