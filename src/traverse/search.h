// The broad phase of one request. It takes the request through the BVHs of a view, in order of entry time, and hands
// each primitive that the kernels could not rule out to the query's own visitor.
#ifndef VOLLEY_TRAVERSE_SEARCH_H
#define VOLLEY_TRAVERSE_SEARCH_H

#include "traverse/walk.h"

typedef struct search search;
typedef void visitor(search *search, const transform *transform, const primitive_ref *ref);

struct search {
    const snapshot *state;
    statistics *stats;
    visitor *visit;
    object_filter filter;
    vec start, move;
    const convex *mover; // Null for a bare ray
    double growth;       // How far beyond the mover to look
    float t_max;         // The latest time that still matters. Visitors lower it
    vec offset;          // From `start` to the mover's origin
    bool buried;         // During a visit: the mover's centre is in the solid ground below this triangle
    bool counts_cuts;    // A mover that cuts a one-sided triangle from the front is inside it
    bool takes_repeats;  // As in a walk
};

static inline void begin_search(search *self, const snapshot *state, const volley_filter *filter, statistics *stats,
                                visitor *visit, vec start, vec move) {
    self->state = state;
    self->stats = stats;
    self->visit = visit;
    self->filter = filter_of(state, filter, 0);
    self->start = start;
    self->move = move;
    self->mover = NULL;
    self->growth = 0;
    self->t_max = 1;
    self->offset = (vec){0, 0, 0};
    self->buried = self->counts_cuts = self->takes_repeats = false;
}

// The same request, filters and mover with another visitor.
static inline search search_like(const search *model, visitor *visit, vec move) {
    search made = *model;
    made.visit = visit;
    made.move = move;
    made.t_max = 1;
    made.buried = made.takes_repeats = false;
    return made;
}

static inline uint32_t search_flags(const search *self) {
    return self->filter.given->flags;
}

// The point whose side of a surface says which side the mover is on.
static inline vec centre_of(const convex *mover) {
    vec centre = mover->origin, half;
    if (mover->kind != CORE_BOX)
        vl_core_box(mover, &centre, &half);
    return centre;
}

static inline bool search_admits(search *self, const hot_data *object, uint32_t index) {
    return filter_admits(self->state, &self->filter, object, index);
}

static inline bool culls_back_faces(const search *self, const primitive_ref *ref) {
    return (search_flags(self) & VOLLEY_CULL_BACK_FACES) || ref->object->shape->one_sided;
}

// For the float nodes of the world's BVHs.
void vl_prepare_for_world(const search *self, double extra_growth, traversal_ray *ray);

// A search can begin at the world or at a shape. Only the world goes by the filter's list of the only objects, and a
// shape applies no filter but the mask.
void vl_search_world(search *self);
void vl_search_shape(search *self, const hot_data *object, uint32_t index);

// Hands over the primitives of one leaf, if the filter admits them.
void vl_search_leaf(search *self, primitive_slot slot);

static inline void search_object(search *self, uint32_t index) {
    const hot_data *object = hot_at(self->state, index);
    if (search_admits(self, object, index))
        vl_search_shape(self, object, index);
}

// callback.c. Both need a filter that has a callback, which no kernel's word may stand in for. A primitive that a ray
// misses is turned down without asking.
bool vl_callback_accepts(const search *self, const transform *transform, const primitive_ref *ref);
bool vl_callback_accepts_object(const search *self, const hot_data *object, uint32_t index);

// Hands a primitive to the search's visitor, unless its filter's callback refuses it.
ALWAYS_INLINE void visit_primitive(search *self, const transform *transform, const hot_data *object,
                                   primitive_slot slot) {
    primitive_ref ref;
    self->stats->narrow_tests++;
    read_primitive(object, slot, &ref);
    if (!(search_flags(self) & VOLLEY_HAS_CALLBACK) || vl_callback_accepts(self, transform, &ref))
        self->visit(self, transform, &ref);
}

#endif
