// The contents at a bare point. No surface holds one, so it enters only the shapes that have solids.
#ifndef VOLLEY_TRAVERSE_POINT_WALK_H
#define VOLLEY_TRAVERSE_POINT_WALK_H

#include "narrowphase/ray.h"
#include "traverse/box_walk.h"
#include "traverse/search.h"

typedef struct point_walk {
    const snapshot *state;
    statistics *stats;
    object_filter filter;
    vec point;
    const hot_data *object;
    const transform *transform;
    uint32_t contents;
} point_walk;

static const float never = INFINITY;

// `slack` is as in prepare_move.
ALWAYS_INLINE swept_box box_around_point(vec point, double slack, uint32_t mask) {
    float pad = SLAB_PAD * (float)(magnitude(point) + slack) + LEAST_MAGNITUDE;
    return (swept_box){{(float)point.x - pad, (float)point.x + pad, (float)point.y - pad, (float)point.y + pad,
                        (float)point.z - pad, (float)point.z + pad},
                       mask};
}

static inline void test_solid_for_point(void *context, uint32_t leaf) {
    point_walk *self = context;
    const volley_shape *shape = self->object->shape;
    const polytope *solid = kind_of(leaf) == POLYTOPE_LEAF ? &shape->polytopes[leaf & CHILD_INDEX] : NULL;
    uint32_t contents = solid && shape->has_contents ? solid->contents : self->object->contents;
    self->stats->candidates++;
    if (!(contents & ~self->contents))
        return;
    self->stats->narrow_tests++;
    if (vl_solid_holds(self->point, self->transform, shape, solid))
        self->contents |= contents;
}

static void enter_with_point(void *context, uint32_t leaf) {
    point_walk *self = context;
    const hot_data *object = self->object = hot_at(self->state, leaf & CHILD_INDEX);
    const volley_shape *shape = object->shape;
    if (shape->leaf_kind == TRIANGLE_LEAF || shape->bvh.root == NO_CHILD ||
        !filter_admits(self->state, &self->filter, object, leaf & CHILD_INDEX))
        return;
    transform own;
    const transform *to_world = self->transform = transform_for(object, &own);
    uint32_t patch, lane;
    if (shape->grid) {
        if (shape->grid->thickness > 0 &&
            vl_is_buried(shape->grid, point_to_local(to_world, self->point), &patch, &lane))
            self->contents |= object->contents;
    } else if (shape->bvh.root & LEAF) {
        test_solid_for_point(self, shape->bvh.root);
    } else {
        char *nodes = shape->nodes;
        double slack = SHAPE_SLACK * self->state->reach;
        swept_box box = to_world == &own
                            ? box_around_point(point_to_local(&own, self->point),
                                               (slack + magnitude(self->point)) / least_scale(&own), self->filter.mask)
                            : box_around_point(self->point, slack, self->filter.mask);
        walk_box(&(bvh){&nodes, 31, CHILD_INDEX, sizeof(node), shape->bvh.root}, box, &never, test_solid_for_point,
                 self, self->stats);
    }
}

// The filter has no callback, and no list of the only objects.
static uint32_t contents_at_point(const snapshot *state, const volley_filter *filter, volley_vec3 point,
                                  statistics *stats) {
    point_walk self = {state, stats, filter_of(state, filter, 0), widen(point)};
    for (uint32_t which = filter->flags & VOLLEY_SKIP_LEVEL ? OTHER_BVH : LEVEL_BVH; which < BVH_COUNT; which++)
        if (kind_of(state->first_children[which]) == OBJECT_LEAF)
            enter_with_point(&self, state->first_children[which]);
        else if (state->bvhs[which].root != NO_CHILD)
            walk_box(&state->bvhs[which], box_around_point(self.point, SHAPE_SLACK * state->reach, self.filter.mask),
                     &never, enter_with_point, &self, stats);
    return self.contents;
}

#endif
