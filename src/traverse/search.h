// The broad phase of one request. It takes the request through the BVHs of a view, in order of entry time, and hands
// each primitive that the kernels could not rule out to the query's own visitor.
#ifndef VOLLEY_TRAVERSE_SEARCH_H
#define VOLLEY_TRAVERSE_SEARCH_H

#include "kernel/kernels.h"
#include "traverse/filter.h"
#include "traverse/primitive.h"
#include "traverse/single.h"

typedef struct search search;
typedef void visitor(search *search, const transform *transform, const primitive_ref *ref);

// A visitor that has seen enough sets t_max to this.
#define SEARCH_OVER (-1.0f)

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
    // Its visitor may get a primitive more than once, and an object's primitives apart. It can then walk braids and
    // spatial splits.
    bool takes_repeats;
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

static inline uint32_t root_for(const search *self, const volley_shape *shape) {
    return self->takes_repeats ? shape->traced_root : shape->bvh.root;
}

static inline bool search_admits(search *self, const hot_data *object, uint32_t index) {
    return filter_admits(self->state, &self->filter, object, index);
}

static inline bool culls_back_faces(const search *self, const primitive_ref *ref) {
    return (search_flags(self) & VOLLEY_CULL_BACK_FACES) || ref->object->shape->one_sided;
}

// A traversal ray's flags within a shape.
static inline uint32_t flags_within(const volley_filter *filter, const volley_shape *shape) {
    return filter->flags | (shape->one_sided ? ONE_SIDED_SHAPE : 0);
}

static inline void set_limits(traversal_ray *ray, const search *self) {
    ray->t_max = self->t_max;
    ray->t_definite = 0;
    ray->mask = self->filter.mask;
}

// Prepares a traversal ray for the world's BVHs. The second does it for a bare ray in an object's local space, and
// leaves the limits as they are.
void vl_prepare_for_world(const search *self, double extra_growth, traversal_ray *ray);
void vl_prepare_local_ray(vec start, vec move, const hot_data *object, traversal_ray *ray);

// The narrow phase of a leaf.
void vl_visit_lanes(search *self, const hot_data *object, uint32_t index, uint32_t leaf, uint32_t lanes);

struct pending_trace;
struct trace_list;

// The walks that have kernels inlined into them, and so are compiled for each instruction set.
typedef struct walks {
    void (*search_world)(search *self);
    // From one child of the shape's BVH down.
    void (*search_shape)(search *self, const hot_data *object, uint32_t index, uint32_t child);
    void (*trace_all)(const struct trace_list *list);
    void (*trace_ray)(const struct trace_list *list, const struct pending_trace *pending);
} walks;

extern const walks vl_scalar_walks, vl_sse2_walks, vl_avx2_walks, vl_avx512_walks, vl_neon_walks;
extern const walks *const vl_walks[];

static inline const walks *walks_of(const snapshot *state) {
    return vl_walks[state->kernels->isa];
}

// The same for a search that has a mover.
typedef struct volume_walks {
    void (*search_world)(search *self);
    void (*search_shape)(search *self, const hot_data *object, uint32_t index, uint32_t child);
    uint32_t (*contents_at_point)(const snapshot *state, const volley_filter *filter, volley_vec3 point,
                                  statistics *stats);
} volume_walks;

extern const volume_walks vl_scalar_volume_walks, vl_sse2_volume_walks, vl_avx2_volume_walks, vl_avx512_volume_walks,
    vl_neon_volume_walks;
extern const volume_walks *const vl_volume_walks[];

static inline const volume_walks *volume_walks_of(const snapshot *state) {
    return vl_volume_walks[state->kernels->isa];
}

// A search can begin at three levels. Only the world goes by the filter's list of the only objects, and a shape applies
// no filter but the mask.
static inline void search_world(search *self) {
    if (self->mover)
        volume_walks_of(self->state)->search_world(self);
    else
        walks_of(self->state)->search_world(self);
}

static inline void search_from(search *self, const hot_data *object, uint32_t index, uint32_t child) {
    (self->mover ? volume_walks_of(self->state)->search_shape : walks_of(self->state)->search_shape)(self, object,
                                                                                                     index, child);
}

static inline void search_shape(search *self, const hot_data *object, uint32_t index) {
    search_from(self, object, index, root_for(self, object->shape));
}

static inline void search_object(search *self, uint32_t index) {
    const hot_data *object = hot_at(self->state, index);
    if (search_admits(self, object, index))
        search_shape(self, object, index);
}

#endif
