// A search as two single walks: through the world's BVHs, and within each object through its shape's.
#ifndef VOLLEY_TRAVERSE_TWO_LEVELS_H
#define VOLLEY_TRAVERSE_TWO_LEVELS_H

#include "traverse/trace.h"

typedef struct level_walk {
    search *search;
    traversal_ray *ray;
    // Within a shape.
    const hot_data *object;
    uint32_t index;
    const outline *outline;
} level_walk;

static inline uint32_t test_node(void *context, const node *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    return intersect_node(((const level_walk *)context)->ray, at, entry_times);
}

static void walk_tile(level_walk *self, uint32_t tile);

ALWAYS_INLINE void search_leaf(level_walk *self, uint32_t leaf) {
    search *search = self->search;
    const volley_shape *shape = self->object->shape;
    if (kind_of(leaf) == TILE_LEAF) {
        walk_tile(self, leaf & CHILD_INDEX);
        return;
    }
    search->stats->candidates++;
    float entry_times[MAX_LEAF_LANES];
    lane_verdict verdict = {0, 0};
    if (search->mover)
        verdict.maybe = sweep_leaf(kind_of(leaf), self->ray, self->outline, shape, leaf & CHILD_INDEX, entry_times);
    else
        verdict = intersect_leaf(kind_of(leaf), self->ray, shape, leaf & CHILD_INDEX);
    if (!search->takes_repeats)
        verdict.maybe = without_repeats(shape, leaf, verdict.maybe);
    if (!verdict.maybe)
        return;
    if (verdict.definite) {
        search->blocker = (primitive_slot){self->index, leaf, lowest_bit(verdict.definite)};
        search->t_max = SEARCH_OVER;
    } else {
        vl_visit_lanes(search, self->object, self->index, leaf, verdict.maybe, search->mover ? entry_times : NULL);
    }
    self->ray->t_max = search->t_max;
}

static inline void visit_shape_leaf(void *context, const node *parent, uint32_t lane) {
    search_leaf(context, parent->children[lane]);
}

static void walk_shape(level_walk *self, const bvh *bvh) {
    search *search = self->search;
    if (search->t_definite > 0)
        walk_bvh(bvh, LIKELIEST_FIRST, &search->t_max, test_node, visit_shape_leaf, self, search->stats);
    else
        walk_bvh(bvh, NEAREST_FIRST, &search->t_max, test_node, visit_shape_leaf, self, search->stats);
}

static NEVER_INLINE void walk_tile(level_walk *self, uint32_t tile) {
    _Alignas(CACHE_LINE) node patches;
    char *chunk = (char *)&patches;
    unpack_tile(self->object->shape->grid, tile, &patches);
    walk_shape(self, &(bvh){&chunk, 0, 0, 0, 0});
}

// `in_world` is the search's ray in the world, or null. It serves as it is for an object with the identity transform.
static void enter_shape(search *self, const hot_data *object, uint32_t index, uint32_t child, traversal_ray *in_world) {
    if (child == NO_CHILD)
        return;
    if (kind_of(child) == CONVEX_LEAF) {
        self->stats->candidates++;
        vl_visit_lanes(self, object, index, child, 1, NULL);
        return;
    }
    traversal_ray local;
    outline outline;
    level_walk within = {self, in_world, object, index, &outline};
    if (!in_world || self->mover || !(object->flags & OBJECT_IN_WORLD_SPACE)) {
        transform transform;
        transform_of(object, &transform);
        vl_prepare_for_shape(self, object, &transform, within.ray = &local, &outline);
    }
    within.ray->flags = flags_within(self->filter.given, object->shape);
    bvh subtree = object->shape->bvh;
    subtree.root = child;
    if (child & LEAF)
        search_leaf(&within, child);
    else
        walk_shape(&within, &subtree);
}

static void search_shape_from(search *self, const hot_data *object, uint32_t index, uint32_t child) {
    enter_shape(self, object, index, child, NULL);
}

ALWAYS_INLINE void enter_object(level_walk *self, piece piece) {
    const hot_data *object = hot_at(self->search->state, piece.object);
    if (search_admits(self->search, object, piece.object))
        enter_shape(self->search, object, piece.object,
                    piece.child ? piece.child : root_for(self->search, object->shape), self->ray);
    self->ray->t_max = self->search->t_max;
}

static inline void visit_object(void *context, const node *parent, uint32_t lane) {
    level_walk *self = context;
    enter_object(self, piece_of(self->search->state->bvhs[0].chunks, parent->children[lane]));
}

// The level comes first, so that its hit shortens the move for all the other objects.
static void search_both_bvhs(search *self) {
    const volley_filter *filter = self->filter.given;
    traversal_ray ray;
    level_walk walk = {.search = self, .ray = &ray};
    if (self->mover) {
        vl_prepare_for_world(self, 0, &ray);
    } else {
        prepare_slabs(&ray, self->start, self->move, all_axes(0), SHAPE_SLACK * self->state->reach);
        prepare_shear(&ray);
        set_limits(&ray, self);
    }
    if (filter->flags & VOLLEY_ONLY_LISTED) {
        for (uint32_t i = 0; i < filter->object_count && self->t_max >= 0; i++)
            if (!listed_before(filter, i))
                enter_object(&walk, (piece){listed_objects(filter)[i].index, WHOLE_SHAPE});
        return;
    }
    const bvh *bvhs = self->takes_repeats ? self->state->traced : self->state->bvhs;
    for (uint32_t which = self->filter.barred_flags & VOLLEY_OBJECT_LEVEL ? OTHER_BVH : LEVEL_BVH;
         which < BVH_COUNT && self->t_max >= 0; which++)
        if (bvhs[which].root != NO_CHILD)
            walk_bvh(&bvhs[which], NEAREST_FIRST, &self->t_max, test_node, visit_object, &walk, self->stats);
}

#endif
