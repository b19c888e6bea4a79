// The broad phase that every query shares. It takes a request through the BVHs of a view, in order of entry time, and
// hands each primitive that the kernels could not rule out to the query's own visitor.
#ifndef VOLLEY_TRAVERSE_SEARCH_H
#define VOLLEY_TRAVERSE_SEARCH_H

#include "kernel/kernels.h"
#include "narrowphase/convex.h"
#include "world/view.h"

typedef struct statistics {
    uint64_t nodes, candidates, narrow_tests, early_outs, occluder_tries, occluder_hits, sector_tries, sector_hits;
} statistics;

// One primitive of one object.
typedef struct primitive_ref {
    const hot_data *object;
    uint32_t index;
    uint32_t leaf, lane; // Where the shape keeps it
    uint32_t primitive;
    const triangle_block *triangles; // That a triangle is in. A heightfield's is valid only during the visit
} primitive_ref;

typedef struct search search;
typedef void visitor(search *search, const transform *transform, const primitive_ref *ref);

// A visitor that has seen enough sets the limit to this.
#define SEARCH_OVER (-1.0f)

struct search {
    const snapshot *state;
    const volley_filter *filter;
    statistics *stats;
    visitor *visit;
    vec start, move;
    const convex *mover; // Null for a bare ray. Its origin is `start`
    double growth;       // How far beyond the mover to look
    float t_max;         // The latest time that still matters. Visitors lower it
    uint32_t mask;
    uint32_t skipped;    // An object's index, or NO_INDEX
    uint32_t pass_owner; // The owner of the filter's pass entity, once `knows_pass_owner`
    bool knows_pass_owner;
    bool is_trace;
};

bool vl_filter_is_valid(const snapshot *state, const volley_filter *filter);

static inline void begin_search(search *self, const snapshot *state, const volley_filter *filter, statistics *stats,
                                visitor *visit, vec start, vec move) {
    *self = (search){state,    filter, stats, visit, start, move, NULL, 0, 1, filter->mask ? filter->mask : UINT32_MAX,
                     NO_INDEX, 0,      false};
}

// The same request, filters and mover with another visitor.
static inline search search_like(const search *model, visitor *visit, vec move) {
    search made = *model;
    made.visit = visit;
    made.move = move;
    made.t_max = 1;
    return made;
}

// An ordinary object with no entity or owner passes any filter that has only a mask and a pass entity.
static inline bool is_anonymous(const hot_data *object) {
    return !object->entity && !(object->flags & (OBJECT_HAS_OWNER | VOLLEY_OBJECT_NOT_TRACED));
}

bool vl_filter_admits(search *self, const hot_data *object, uint32_t index);

static inline bool search_admits(search *self, const hot_data *object, uint32_t index) {
    const volley_filter *filter = self->filter;
    if (!(active_contents(object) & self->mask) || index == self->skipped ||
        (self->is_trace && (object->flags & VOLLEY_OBJECT_NOT_TRACED)))
        return false;
    return (!(filter->flags | filter->object_count) && (!filter->pass_entity || is_anonymous(object))) ||
           vl_filter_admits(self, object, index);
}

// A search within one object's shape.
typedef struct shape_search {
    const hot_data *object;
    uint32_t index;
    const transform *transform;
    traversal_ray *traversal;
    outline *outline;
} shape_search;

// Aims the search at the world's BVHs, or at a shape in its own frame.
void vl_prepare_for_world(const search *self, double extra_growth, traversal_ray *traversal);
void vl_prepare_for_shape(const search *self, const shape_search *within);

// Each level of the search can be entered directly. Only the first applies the filter's list of the only objects, and
// only the first three apply the rest of it.
void vl_search_world(search *self);
void vl_search_bvh(search *self, const bvh *objects);
void vl_search_object(search *self, uint32_t index);
void vl_search_shape(search *self, const hot_data *object, uint32_t index);
void vl_search_leaf(search *self, const shape_search *within, uint32_t leaf);

// Of the `lanes`, the one with the least time, which it also takes out of them.
static inline uint32_t take_earliest(uint32_t *lanes, const float *times) {
    uint32_t earliest = lowest_bit(*lanes);
    FOR_EACH_BIT (lane, *lanes & (*lanes - 1)) {
        earliest = times[lane] < times[earliest] ? (uint32_t)lane : earliest;
    }
    *lanes &= ~(1u << earliest);
    return earliest;
}

// Whether entry `i` of the filter's list repeats an earlier one.
static inline bool listed_before(const volley_filter *filter, uint32_t i) {
    for (uint32_t earlier = 0; earlier < i; earlier++)
        if (filter->objects[earlier].index == filter->objects[i].index)
            return true;
    return false;
}

#endif
