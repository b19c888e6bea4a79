// The single walk of a bare ray: through the world's BVHs, and within each object through its shape's. It either keeps
// the ray's first or any hit, or hands what the ray may meet to a search's visitor.
#ifndef VOLLEY_TRAVERSE_RAY_WALK_H
#define VOLLEY_TRAVERSE_RAY_WALK_H

#include "traverse/course.h"
#include "traverse/trace_list.h"

typedef struct ray_walk {
    traversal_ray in_world;
    traversal_ray *ray; // In the space of the BVH that is being walked
    course course;
    ray_at_leaf at;
    object_filter *filter;
    statistics *stats;
    search *search; // Null for a trace, which has the rest
    bool any;
    float target_time;
    ray_hit best;
} ray_walk;

static inline uint32_t test_node(void *context, const node *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    return intersect_node(((const ray_walk *)context)->ray, at, entry_times);
}

ALWAYS_INLINE void end_walk_at(ray_walk *self, float fraction) {
    self->ray->t_max = self->in_world.t_max = min_f(self->in_world.t_max, time_on_course(&self->course, fraction));
}

static NEVER_INLINE void settle_lanes(ray_walk *self, uint32_t lanes) {
    const ray_at_leaf *at = &self->at;
    if (self->search) {
        vl_visit_lanes(self->search, at->object, at->index, at->leaf,
                       self->search->takes_repeats ? lanes : without_repeats(at->object->shape, at->leaf, lanes));
        end_walk_at(self, self->search->t_max);
        return;
    }
    self->stats->narrow_tests += count_bits(lanes);
    narrow_ray(at, lanes, &self->best);
    if (!self->any)
        end_walk_at(self, max_f(self->best.fraction, 0));
    else if (precedes_target(at->state, at->ray, self->stats, &self->target_time, &self->best))
        end_walk_at(self, SEARCH_OVER);
    else if (!isnan(self->target_time))
        end_walk_at(self, self->target_time);
}

static void walk_tile(ray_walk *self, uint32_t tile);

ALWAYS_INLINE void search_leaf(ray_walk *self, uint32_t leaf, bool any) {
    const volley_shape *shape = self->at.object->shape;
    if (kind_of(leaf) == TILE_LEAF) {
        walk_tile(self, leaf & CHILD_INDEX);
        return;
    }
    self->stats->candidates++;
    self->at.leaf = leaf;
    lane_verdict verdict = intersect_leaf(kind_of(leaf), self->ray, shape, leaf & CHILD_INDEX, any);
    if (any && verdict.definite) {
        self->best.fraction = 0;
        self->best.slot = (primitive_slot){self->at.index, leaf, lowest_bit(verdict.definite)};
        self->ray->t_max = self->in_world.t_max = SEARCH_OVER;
    } else if (verdict.maybe) {
        settle_lanes(self, verdict.maybe);
    }
}

static inline void visit_leaf_for_any(void *context, const node *parent, uint32_t lane) {
    search_leaf(context, parent->children[lane], true);
}

static inline void visit_leaf_in_order(void *context, const node *parent, uint32_t lane) {
    search_leaf(context, parent->children[lane], false);
}

static NEVER_INLINE void walk_from(ray_walk *self, char *nodes, uint32_t child) {
    const bvh subtree = {&nodes, 31, CHILD_INDEX, sizeof(node), child};
    if (child & LEAF)
        search_leaf(self, child, self->any);
    else if (self->any)
        walk_bvh(&subtree, LIKELIEST_FIRST, &self->in_world.t_max, test_node, visit_leaf_for_any, self, self->stats);
    else
        walk_bvh(&subtree, NEAREST_FIRST, &self->in_world.t_max, test_node, visit_leaf_in_order, self, self->stats);
}

static NEVER_INLINE void walk_tile(ray_walk *self, uint32_t tile) {
    _Alignas(CACHE_LINE) node patches;
    unpack_tile(self->at.object->shape->grid, tile, &patches);
    walk_from(self, (char *)&patches, 0);
}

static NEVER_INLINE void walk_in_local_space(ray_walk *self, uint32_t child) {
    const search *search = self->search;
    bool is_whole = search && self->course.stretch == 0;
    vec start = is_whole ? search->start : widen(self->course.start);
    traversal_ray local;
    vl_prepare_local_ray(start, is_whole ? search->move : sub(widen(self->course.end), start), self->at.object, &local);
    memcpy(&local, &self->in_world, offsetof(traversal_ray, inverse));
    self->ray = &local;
    walk_from(self, self->at.object->shape->nodes, child);
    self->ray = &self->in_world;
}

ALWAYS_INLINE void enter_shape(ray_walk *self, const hot_data *object, uint32_t index, uint32_t child) {
    if (child == NO_CHILD)
        return;
    self->at.object = object;
    self->at.index = index;
    self->in_world.flags = flags_within(self->filter->given, object->shape);
    if (kind_of(child) == CONVEX_LEAF) {
        self->stats->candidates++;
        self->at.leaf = child;
        settle_lanes(self, 1);
    } else if (object->flags & OBJECT_IN_WORLD_SPACE) {
        walk_from(self, object->shape->nodes, child);
    } else {
        walk_in_local_space(self, child);
    }
}

// Nothing of a trace's target comes strictly before the target.
ALWAYS_INLINE void enter_piece(ray_walk *self, piece piece) {
    const hot_data *object = hot_at(self->at.state, piece.object);
    if (filter_admits(self->at.state, self->filter, object, piece.object) &&
        (self->search || !object->entity || object->entity != self->filter->given->target_entity))
        enter_shape(self, object, piece.object,
                    self->search && !self->search->takes_repeats ? object->shape->bvh.root
                                                                 : first_child_in(piece, object));
}

static inline void visit_object(void *context, const node *parent, uint32_t lane) {
    ray_walk *self = context;
    enter_piece(self, piece_of(self->at.state->bvhs[0].chunks, parent->children[lane]));
}

static NEVER_INLINE void walk_objects(ray_walk *self, const bvh *objects) {
    if (self->any)
        walk_bvh(objects, LIKELIEST_FIRST, &self->in_world.t_max, test_node, visit_object, self, self->stats);
    else
        walk_bvh(objects, NEAREST_FIRST, &self->in_world.t_max, test_node, visit_object, self, self->stats);
}

static NEVER_INLINE void walk_listed(ray_walk *self) {
    const volley_filter *filter = self->filter->given;
    for (uint32_t i = 0; i < filter->object_count && self->in_world.t_max >= 0; i++)
        if (!listed_before(filter, i))
            enter_piece(self, (piece){listed_objects(filter)[i].index, WHOLE_SHAPE});
}

// The level comes first, so that its hit shortens the move for all the other objects.
ALWAYS_INLINE void walk_world(ray_walk *self) {
    const snapshot *state = self->at.state;
    if (self->filter->given->flags & VOLLEY_ONLY_LISTED) {
        walk_listed(self);
        return;
    }
    bool takes_repeats = !self->search || self->search->takes_repeats;
    for (uint32_t which = self->filter->barred_flags & VOLLEY_OBJECT_LEVEL ? OTHER_BVH : LEVEL_BVH;
         which < BVH_COUNT && self->in_world.t_max >= 0; which++) {
        uint32_t first = state->first_children[which];
        if (kind_of(first) == OBJECT_LEAF)
            enter_piece(self, (piece){first & CHILD_INDEX, WHOLE_SHAPE});
        else if (first != NO_CHILD)
            walk_objects(self, takes_repeats ? &state->traced[which] : &state->bvhs[which]);
    }
}

// ---- Searches

static void begin_search_walk(ray_walk *self, search *search) {
    vec start = search->start, move = search->move;
    self->course.stretch = 0;
    if (magnitude(move) > search->state->long_move) {
        self->course = vl_clip_to_world(search->state, start, move);
        start = widen(self->course.start);
        move = sub(widen(self->course.end), start);
    }
    prepare_slabs(&self->in_world, start, move, all_axes(0), SHAPE_SLACK * search->state->reach);
    prepare_shear(&self->in_world);
    set_limits(&self->in_world, search);
    self->in_world.t_max = time_on_course(&self->course, search->t_max);
    self->ray = &self->in_world;
    self->at.state = search->state;
    self->filter = &search->filter;
    self->stats = search->stats;
    self->search = search;
    self->any = false;
}

static void search_both_bvhs(search *search) {
    ray_walk self;
    begin_search_walk(&self, search);
    walk_world(&self);
}

static void search_shape_from(search *search, const hot_data *object, uint32_t index, uint32_t child) {
    if (kind_of(child) == CONVEX_LEAF) {
        search->stats->candidates++;
        vl_visit_lanes(search, object, index, child, 1);
        return;
    }
    ray_walk self;
    begin_search_walk(&self, search);
    enter_shape(&self, object, index, child);
}

// ---- Traces

// False if the ray is invalid.
ALWAYS_INLINE bool begin_trace_walk(ray_walk *self, const trace_list *list, const volley_ray *ray) {
    const snapshot *state = list->state;
    float length;
    if (!prepare_ray(&self->in_world, &ray->start, SHAPE_SLACK * state->reach, &length) ||
        !filter_is_valid(state, &ray->filter))
        return false;
    memcpy(&self->course, ray, offsetof(course, skipped));
    self->course.stretch = 0;
    if (length > state->long_move) {
        self->course = vl_clip_to_world(state, widen(ray->start), sub(widen(ray->end), widen(ray->start)));
        (void)prepare_ray(&self->in_world, &self->course, SHAPE_SLACK * state->reach, &length);
    }
    self->any = list->outcomes != NULL;
    self->in_world.t_max = 1;
    // Only the narrow phase knows of targets and callbacks.
    self->in_world.t_definite =
        self->any && (ray->filter.target_entity | (ray->filter.flags & VOLLEY_HAS_CALLBACK)) ? 0.0f : 1.0f;
    self->in_world.mask = self->filter->mask;
    self->ray = &self->in_world;
    self->at.state = state;
    self->at.ray = ray;
    self->stats = list->stats;
    self->search = NULL;
    self->target_time = UNKNOWN_TIME;
    self->best.fraction = INFINITY;
    return true;
}

static void trace_ray(const trace_list *list, const pending_trace *pending) {
    ray_walk self;
    volley_ray room;
    const volley_ray *ray = ray_at(list, pending->request, &room, 0);
    object_filter filter =
        filter_of(list->state, &ray->filter,
                  VOLLEY_OBJECT_NOT_TRACED | (pending->flags & LEVEL_IS_CLEAR ? VOLLEY_OBJECT_LEVEL : 0));
    self.filter = &filter;
    if (!begin_trace_walk(&self, list, ray)) {
        write_invalid_request(list, pending->request, ray);
        return;
    }
    primitive_slot slot;
    if (cached_object(list, pending, &slot))
        enter_piece(&self, (piece){slot.object, slot.leaf});
    walk_world(&self);
    if (!self.any) {
        (void)precedes_target(list->state, ray, list->stats, &self.target_time, &self.best);
        list->write_hits(list, &(traced_ray){ray, &self.best, pending->request}, 1);
    } else if (self.best.fraction <= 1) {
        finish_blocked(list, pending, self.best.slot);
    } else {
        finish_clear(list, pending, ray, NULL, 0);
    }
}

#endif
