// The single walk of a search that has a mover: through the world's BVHs, and within each object through its shape's.
//
// A long move takes a node's children by entry time, so that an early hit prunes the rest. A move that is short beside
// its mover enters nearly everything at once, and ordering gains nothing. It goes by the box around all of it.
#ifndef VOLLEY_TRAVERSE_VOLUME_WALK_H
#define VOLLEY_TRAVERSE_VOLUME_WALK_H

#include "traverse/box_walk.h"
#include "traverse/callback.h"
#include "traverse/outline.h"
#include "traverse/sweep.h"

// The mover in the space of one BVH.
typedef struct volume_walk {
    search *search;
    traversal_ray ray;
    outline outline;
    swept_box box;
    float size; // The magnitude, until the slabs have been set; then 0
    bool is_short;
    // Within a shape.
    const hot_data *object;
    const transform *transform;
    uint32_t index;
    uint32_t buried_leaf, buried_lane; // The triangle above a buried mover, which has been visited; or NO_CHILD
} volume_walk;

ALWAYS_INLINE void need_slabs(volume_walk *self) {
    if (self->size > 0)
        set_slabs(&self->ray, self->outline.extent, self->size);
    self->size = 0;
}

ALWAYS_INLINE void begin_volume_walk(volume_walk *self, search *search, const transform *transform, double reach) {
    const float most_extents = 2, *extent = self->outline.extent, *move = self->ray.move;
    self->search = search;
    self->transform = transform;
    self->size = prepare_volume(search, transform, reach, &self->ray, &self->outline);
    self->is_short = max_f(max_f(fabsf(move[0]), fabsf(move[1])), fabsf(move[2])) <=
                     most_extents * min_f(min_f(extent[0], extent[1]), extent[2]);
    if (self->is_short)
        enclose_move(&self->ray, extent, self->size, &self->box);
    else
        need_slabs(self);
}

static inline uint32_t cross_with_volume(void *context, const node *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    return intersect_node(&((const volume_walk *)context)->ray, at, entry_times);
}

static void walk_volume_tile(volume_walk *self, uint32_t tile);

ALWAYS_INLINE void visit_lane(volume_walk *self, uint32_t leaf, uint32_t lane) {
    visit_primitive(self->search, self->transform, self->object, self->index, leaf, lane);
}

static void test_volume_leaf(void *context, uint32_t leaf) {
    volume_walk *self = context;
    search *search = self->search;
    const volley_shape *shape = self->object->shape;
    if (kind_of(leaf) == TILE_LEAF) {
        walk_volume_tile(self, leaf & CHILD_INDEX);
        return;
    }
    search->stats->candidates++;
    float times[MAX_LEAF_LANES];
    if (kind_of(leaf) != POLYTOPE_LEAF)
        need_slabs(self);
    uint32_t maybe = sweep_leaf(kind_of(leaf), &self->ray, &self->outline, shape, leaf & CHILD_INDEX, times);
    if (!search->takes_repeats)
        maybe = without_repeats(shape, leaf, maybe);
    if (leaf == self->buried_leaf)
        maybe &= ~(1u << self->buried_lane);
    while (maybe) {
        uint32_t lane = take_earliest(&maybe, times);
        if (times[lane] > search->t_max) {
            search->stats->early_outs += count_bits(maybe) + 1;
            break;
        }
        visit_lane(self, leaf, lane);
    }
    self->ray.t_max = search->t_max;
}

static inline void visit_volume_leaf(void *context, const node *parent, uint32_t lane) {
    test_volume_leaf(context, parent->children[lane]);
}

static void walk_volume_shape(volume_walk *self, char *nodes, uint32_t root) {
    const bvh *bvh = &(struct bvh){&nodes, 31, CHILD_INDEX, sizeof(node), root};
    if (self->is_short)
        walk_box(bvh, self->box, &self->search->t_max, test_volume_leaf, self, self->search->stats);
    else
        walk_bvh(bvh, NEAREST_FIRST, &self->search->t_max, cross_with_volume, visit_volume_leaf, self,
                 self->search->stats);
}

static NEVER_INLINE void walk_volume_tile(volume_walk *self, uint32_t tile) {
    _Alignas(CACHE_LINE) node patches;
    unpack_tile(self->object->shape->grid, tile, &patches);
    walk_volume_shape(self, (char *)&patches, 0);
}

static NEVER_INLINE void visit_ground_above(volume_walk *self) {
    vec centre = point_to_local(self->transform, centre_of(self->search->mover));
    uint32_t patch;
    if (!vl_is_buried(self->object->shape->grid, centre, &patch, &self->buried_lane))
        return;
    self->buried_leaf = child_of(PATCH_LEAF, patch);
    self->search->buried = true;
    visit_lane(self, self->buried_leaf, self->buried_lane);
    self->search->buried = false;
}

// The walk is in the shape's space, and knows its object.
ALWAYS_INLINE void walk_volume_from(volume_walk *self, uint32_t child) {
    const volley_shape *shape = self->object->shape;
    self->buried_leaf = NO_CHILD;
    if (shape->grid && shape->grid->thickness > 0)
        visit_ground_above(self);
    if ((self->ray.t_max = self->search->t_max) < 0)
        return;
    if (child & LEAF)
        test_volume_leaf(self, child);
    else
        walk_volume_shape(self, shape->nodes, child);
}

static NEVER_INLINE void search_shape_with_volume(search *search, const hot_data *object, uint32_t index,
                                                  uint32_t child) {
    if (child == NO_CHILD)
        return;
    transform transform;
    volume_walk local;
    transform_of(object, &transform);
    local.search = search;
    local.object = object;
    local.transform = &transform;
    local.index = index;
    if (kind_of(child) == CONVEX_LEAF) {
        search->stats->candidates++;
        visit_lane(&local, child, 0);
        return;
    }
    begin_volume_walk(&local, search, &transform,
                      object->shape->reach * magnitude(transform.scale) + magnitude(transform.position));
    walk_volume_from(&local, child);
}

// An object with the identity transform is walked with the world's own traversal ray.
static void enter_with_volume(void *context, uint32_t leaf) {
    volume_walk *self = context;
    search *search = self->search;
    piece piece = piece_of(search->state->bvhs[0].chunks, leaf);
    uint32_t index = piece.object;
    const hot_data *object = hot_at(search->state, index);
    uint32_t root = piece.child == WHOLE_SHAPE ? root_for(search, object->shape) : piece.child;
    if (!search_admits(search, object, index) || root == NO_CHILD)
        return;
    if ((object->flags & OBJECT_IN_WORLD_SPACE) && kind_of(root) != CONVEX_LEAF) {
        self->object = object;
        self->index = index;
        walk_volume_from(self, root);
    } else {
        search_shape_with_volume(search, object, index, root);
    }
    self->ray.t_max = search->t_max;
}

static inline void visit_object_with_volume(void *context, const node *parent, uint32_t lane) {
    enter_with_volume(context, parent->children[lane]);
}

// The level comes first, so that its hit shortens the move for all the other objects.
static void search_world_with_volume(search *search) {
    const volley_filter *filter = search->filter.given;
    const snapshot *state = search->state;
    volume_walk self;
    begin_volume_walk(&self, search, &identity_transform, state->reach);
    if (filter->flags & VOLLEY_ONLY_LISTED) {
        for (uint32_t i = 0; i < filter->object_count && search->t_max >= 0; i++)
            if (!listed_before(filter, i))
                enter_with_volume(&self, listed_objects(filter)[i].index);
        return;
    }
    for (uint32_t which = search->filter.barred_flags & VOLLEY_OBJECT_LEVEL ? OTHER_BVH : LEVEL_BVH;
         which < BVH_COUNT && search->t_max >= 0; which++) {
        const bvh *objects =
            search->takes_repeats && !state->solid_ground_count ? &state->traced[which] : &state->bvhs[which];
        if (objects->root == NO_CHILD)
            continue;
        if (kind_of(state->first_children[which]) == OBJECT_LEAF &&
            (hot_at(state, state->first_children[which] & CHILD_INDEX)->flags & OBJECT_IN_WORLD_SPACE))
            enter_with_volume(&self, state->first_children[which]);
        else if (self.is_short)
            walk_box(objects, self.box, &search->t_max, enter_with_volume, &self, search->stats);
        else
            walk_bvh(objects, NEAREST_FIRST, &search->t_max, cross_with_volume, visit_object_with_volume, &self,
                     search->stats);
    }
}

#endif
