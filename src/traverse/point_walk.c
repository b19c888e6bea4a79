// The contents at a bare point. No surface holds one, so it enters only the shapes that have solids.
#include "traverse/walks.h"

typedef struct probe {
    moving_box moving;
    uint32_t index;
} probe;

typedef struct walker {
    walk base;
    vec point;
    uint32_t contents;
} walker;

#define STOPS_AT_ANY true
#define TAKES_REPEATS(self) true

#include "traverse/walk_world.h"

ALWAYS_INLINE void meet_quad(walker *self, probe *here, const quad *leaf, primitive_slot slot, const tree *in,
                             bool is_copy) {
    (void)self, (void)here, (void)leaf, (void)slot, (void)in, (void)is_copy;
}

static void test_solid(walker *self, const hot_data *object, const polytope *solid) {
    const uint32_t contents = object->shape->has_contents && solid ? solid->contents : object->contents;
    transform room;
    if (!(contents & ~self->contents))
        return;
    self->base.stats->narrow_tests++;
    if (vl_solid_holds(self->point, transform_for(object, &room), object->shape, solid))
        self->contents |= contents;
}

ALWAYS_INLINE void meet_solid(walker *self, probe *here, const solid_leaf *leaf, primitive_slot slot, const tree *in) {
    (void)here, (void)leaf, (void)in;
    const hot_data *object = hot_at(self->base.state, slot.object);
    test_solid(self, object, &object->shape->polytopes[slot.leaf]);
}

ALWAYS_INLINE void meet_convex(walker *self, const hot_data *object, uint32_t index) {
    (void)index;
    test_solid(self, object, NULL);
}

ALWAYS_INLINE bool may_hold(const volley_shape *shape) {
    return !shape->kind->has_triangles || (shape->grid && shape->grid->thickness > 0);
}

ALWAYS_INLINE bool begin_shape(walker *self, probe *here, const hot_data *object) {
    (void)here;
    const volley_shape *shape = object->shape;
    transform room;
    uint32_t cell, half;
    if (shape->grid && may_hold(shape) &&
        vl_is_buried(shape->grid, point_to_local(transform_for(object, &room), self->point), &cell, &half))
        self->contents |= object->contents;
    return !shape->kind->has_triangles;
}

ALWAYS_INLINE bool take_to_local(walker *self, const probe *world, const hot_data *object, probe *local) {
    (void)world;
    if (!may_hold(object->shape))
        return false;
    transform to_world;
    transform_of(object, &to_world);
    const double reach =
        magnitude(self->point) + magnitude(to_world.position) + object->shape->reach * magnitude(to_world.scale);
    local->moving = moving_point(four_of_vec(point_to_local(&to_world, self->point)), four_splat(0),
                                 (float)(reach / least_scale(&to_world)));
    return true;
}

uint32_t FOR_THIS_ISA(find_contents)(const snapshot *state, const volley_filter *given, volley_vec3 point,
                                     statistics *stats) {
    object_filter filter = filter_of(state, given, 0);
    junction stack[STACK_ROOM];
    walker self = {walk_of(state, stats, &filter, 1, stack), widen(point), 0};
    probe world = {moving_point(four_of(point.x, point.y, point.z, 0), four_splat(0), state->reach), NO_INDEX};
    walk_world(&self, &world);
    return self.contents;
}
