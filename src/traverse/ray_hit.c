#include "traverse/ray_hit.h"

ALWAYS_INLINE bool beats_hit(const snapshot *state, float fraction, uint32_t index, uint32_t primitive,
                             const ray_hit *best) {
    return fraction < best->fraction || (fraction == best->fraction && best->object &&
                                         wins_tie(state, index, primitive, best->slot.object, best->primitive));
}

static bool callback_accepts(const exact_ray *ray, const hot_data *object, primitive_slot slot) {
    search asking;
    transform room;
    primitive_ref ref;
    begin_search(&asking, ray->state, ray->filter, NULL, NULL, ray->start.v, ray->move.v);
    read_primitive(object, slot, &ref);
    return vl_callback_accepts(&asking, transform_for(object, &room), &ref);
}

static void narrow_quad(const exact_ray *ray, const hot_data *object, const transform *to_world, primitive_slot slot,
                        bool asks, ray_hit *best) {
    const vec start = point_to_local(to_world, ray->start.v), move = direction_to_local(to_world, ray->move.v);
    const ordered_ray ordered = order_ray(&start, &move);
    quad room;
    const quad *leaf = quad_of_leaf(object->shape, slot.leaf, &room);
    sheared_quad at;
    const uint32_t covering = shear_quad(&ordered, leaf, &at);
    const bool culls = (ray->filter->flags & VOLLEY_CULL_BACK_FACES) || leaf->size < 0;
    FOR_EACH_BIT (half, slot.lane == BOTH_HALVES ? covering & halves_of(leaf) : 1u << slot.lane) {
        slot.lane = (uint32_t)half;
        const crossing crossed = half_crossing(&at, leaf, slot.lane, speed_of(&ordered), culls, false);
        if (crossed.meets &&
            beats_hit(ray->state, (float)crossed.time, slot.object, leaf->primitives[half] & PRIMITIVE_INDEX, best) &&
            (!asks || !(ray->filter->flags & VOLLEY_HAS_CALLBACK) || callback_accepts(ray, object, slot)))
            keep_crossing(crossed, object, slot, leaf, best);
    }
}

static void narrow_solid(const exact_ray *ray, const hot_data *object, const transform *to_world, primitive_slot slot,
                         bool asks, ray_hit *best) {
    const volley_shape *shape = object->shape;
    const polytope *solid = shape->polytopes ? &shape->polytopes[slot.leaf] : NULL;
    const uint32_t flags = ray->filter->flags, primitive = solid ? solid->primitive : 0;
    passage passage;
    test_result result = MEETS;
    if (solid && (slot.lane & SOLE_FACE)) {
        const face *entered = &solid->faces[slot.lane % SOLE_FACE];
        passage.enter = ray_enters_face(ray->start.v, ray->move.v, to_world, entered);
        passage.enter_normal = normal_to_world(to_world, entered->normal);
    } else {
        result = vl_ray_meets_solid(ray->start.v, ray->move.v, to_world, shape, solid, &passage);
    }
    if (result == MISSES || (result == STARTS_INSIDE && (flags & VOLLEY_SKIP_INSIDE)))
        return;
    const float fraction = result == MEETS ? (float)passage.enter + 0.0f : INSIDE_FRACTION;
    if (beats_hit(ray->state, fraction, slot.object, primitive, best) &&
        (!asks || !(flags & VOLLEY_HAS_CALLBACK) || callback_accepts(ray, object, slot)))
        *best =
            (ray_hit){result == MEETS ? passage.enter : 0, passage.enter_normal, object, slot, primitive, fraction, 0};
}

void FOR_THIS_ISA(narrow_ray)(const exact_ray *ray, primitive_slot slot, bool asks, ray_hit *best) {
    const hot_data *object = hot_at(ray->state, slot.object);
    transform room;
    if (object->shape->kind->has_triangles)
        narrow_quad(ray, object, transform_for(object, &room), slot, asks, best);
    else
        narrow_solid(ray, object, transform_for(object, &room), slot, asks, best);
}

float FOR_THIS_ISA(settle_ray)(const snapshot *state, const volley_filter *filter, traced_ray *ray,
                               primitive_slot other, statistics *stats) {
    if (!memcmp(&ray->slot, &other, sizeof other))
        return INFINITY;
    const exact_ray exact = exact_ray_of(state, filter, ray->start, ray->end);
    ray_hit best = {.fraction = INFINITY};
    if (ray->slot.object != NO_INDEX)
        FOR_THIS_ISA(narrow_ray)(&exact, ray->slot, false, &best);
    assert(ray->slot.object == NO_INDEX || best.fraction <= 1);
    FOR_THIS_ISA(narrow_ray)(&exact, other, true, &best);
    stats->narrow_tests += 1u + (ray->slot.object != NO_INDEX);
    if (best.fraction > 1 || !memcmp(&ray->slot, &best.slot, sizeof other))
        return INFINITY;
    ray->slot = best.slot;
    return best.fraction;
}
