// The single walk of a search that has a mover: through the world's BVHs, and within each object through its shape's.
//
// A long move takes a node's children by entry time, so that an early hit prunes the rest. A move that is short beside
// its mover enters nearly everything at once, and ordering gains nothing. It first lists all the leaves that it
// reaches, in a loop whose only branch is its end, and then tests them.
#ifndef VOLLEY_TRAVERSE_VOLUME_WALK_H
#define VOLLEY_TRAVERSE_VOLUME_WALK_H

#include "traverse/callback.h"
#include "traverse/outline.h"
#include "traverse/sweep.h"

// The mover in the space of one BVH.
typedef struct volume_walk {
    search *search;
    traversal_ray ray;
    outline outline;
    bool is_short;
    // Within a shape.
    const hot_data *object;
    const transform *transform;
    uint32_t index;
    uint32_t buried_leaf, buried_lane; // The triangle above a buried mover, which has been visited; or NO_CHILD
} volume_walk;

typedef void child_visitor(volume_walk *self, uint32_t child);

// Leaves wait in a list until this many have gathered.
enum { LISTED_LEAVES = 32 };

#ifdef VOLLEY_LANES
// Adds the children that the move reaches to the nodes or to the leaves. Each list needs room for WIDTH more.
ALWAYS_INLINE void list_children(const traversal_ray *ray, const node *at, uint32_t **nodes, uint32_t **leaves) {
    FOR_EACH_LANE_GROUP (first) {
        lanes times, children = lane_load(&at->children[first]);
        uint32_t crossed = intersect_node_lanes(ray, at, first, &times),
                 inner = crossed & mask_bits(lane_disjoint(children, splat_bits(LEAF)));
        lane_store_chosen(*nodes, children, inner);
        lane_store_chosen(*leaves, children, crossed ^ inner);
        *nodes += count_lanes(inner);
        *leaves += count_lanes(crossed ^ inner);
    }
}
#else
static void list_children(const traversal_ray *ray, const node *at, uint32_t **nodes, uint32_t **leaves) {
    float times[WIDTH];
    FOR_EACH_BIT (lane, intersect_node(ray, at, times))
        *(*(at->children[lane] & LEAF ? leaves : nodes))++ = at->children[lane];
}
#endif

ALWAYS_INLINE void walk_unordered(volume_walk *self, const bvh *bvh, child_visitor *visit) {
    uint32_t nodes[MAX_BVH_DEPTH * WIDTH], leaves[LISTED_LEAVES + WIDTH], *top = nodes, opened = 0;
    search *search = self->search;
    *top++ = bvh->root;
    do {
        uint32_t *end = leaves;
        do {
            const node *at = bvh_node(bvh, *--top);
            list_children(&self->ray, at, &top, &end);
            opened++;
        } while (top > nodes && end < leaves + LISTED_LEAVES);
        for (const uint32_t *leaf = leaves; leaf < end && search->t_max >= 0; leaf++)
            visit(self, *leaf);
    } while (top > nodes && search->t_max >= 0);
    search->stats->nodes += opened;
}

static inline uint32_t cross_with_volume(void *context, const node *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    return intersect_node(&((const volume_walk *)context)->ray, at, entry_times);
}

static void walk_volume_tile(volume_walk *self, uint32_t tile);

ALWAYS_INLINE void visit_lane(volume_walk *self, uint32_t leaf, uint32_t lane) {
    visit_primitive(self->search, self->transform, self->object, self->index, leaf, lane);
}

static void test_volume_leaf(volume_walk *self, uint32_t leaf) {
    search *search = self->search;
    const volley_shape *shape = self->object->shape;
    if (kind_of(leaf) == TILE_LEAF) {
        walk_volume_tile(self, leaf & CHILD_INDEX);
        return;
    }
    search->stats->candidates++;
    float times[MAX_LEAF_LANES];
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

static void walk_volume_shape(volume_walk *self, const bvh *bvh) {
    if (self->is_short)
        walk_unordered(self, bvh, test_volume_leaf);
    else
        walk_bvh(bvh, NEAREST_FIRST, &self->search->t_max, cross_with_volume, visit_volume_leaf, self,
                 self->search->stats);
}

static NEVER_INLINE void walk_volume_tile(volume_walk *self, uint32_t tile) {
    _Alignas(CACHE_LINE) node patches;
    char *chunk = (char *)&patches;
    unpack_tile(self->object->shape->grid, tile, &patches);
    walk_volume_shape(self, &(bvh){&chunk, 0, 0, 0, 0});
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
    bvh subtree = shape->bvh;
    subtree.root = child;
    if (child & LEAF)
        test_volume_leaf(self, child);
    else
        walk_volume_shape(self, &subtree);
}

ALWAYS_INLINE bool is_short_move(const search *search, const outline *outline) {
    const float most_extents = 4;
    return magnitude(search->move) <=
           most_extents * min_f(min_f(outline->extent[0], outline->extent[1]), outline->extent[2]);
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
    prepare_volume(search, &transform,
                   object->shape->reach * magnitude(transform.scale) + magnitude(transform.position), &local.ray,
                   &local.outline);
    local.is_short = is_short_move(search, &local.outline);
    walk_volume_from(&local, child);
}

// An object with the identity transform is walked with the world's own traversal ray.
static void enter_with_volume(volume_walk *self, uint32_t leaf) {
    search *search = self->search;
    uint32_t index = leaf & CHILD_INDEX;
    const hot_data *object = hot_at(search->state, index);
    uint32_t root = root_for(search, object->shape);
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
    self.search = search;
    self.transform = &identity_transform;
    prepare_volume(search, &identity_transform, state->reach, &self.ray, &self.outline);
    self.is_short = is_short_move(search, &self.outline);
    if (filter->flags & VOLLEY_ONLY_LISTED) {
        for (uint32_t i = 0; i < filter->object_count && search->t_max >= 0; i++)
            if (!listed_before(filter, i))
                enter_with_volume(&self, listed_objects(filter)[i].index);
        return;
    }
    for (uint32_t which = search->filter.barred_flags & VOLLEY_OBJECT_LEVEL ? OTHER_BVH : LEVEL_BVH;
         which < BVH_COUNT && search->t_max >= 0; which++) {
        const bvh *objects = &state->bvhs[which];
        if (objects->root == NO_CHILD)
            continue;
        if (self.is_short)
            walk_unordered(&self, objects, enter_with_volume);
        else
            walk_bvh(objects, NEAREST_FIRST, &search->t_max, cross_with_volume, visit_object_with_volume, &self,
                     search->stats);
    }
}

#endif
