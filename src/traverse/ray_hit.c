#include "traverse/ray_hit.h"
#include "traverse/callback.h"

void vl_ray_to_local(const hot_data *object, vec *start, vec *move) {
    transform transform;
    transform_of(object, &transform);
    *start = point_to_local(&transform, *start);
    *move = direction_to_local(&transform, *move);
}

static NEVER_INLINE bool is_accepted(const ray_at_leaf *at, const transform *transform, uint32_t lane) {
    trace asking;
    primitive_ref ref;
    begin_trace(&asking, at->state, &at->ray->filter, NULL, at->ray->start, at->ray->end, false);
    read_primitive(at->object, at->index, at->leaf, lane, &ref);
    return vl_callback_accepts(&asking.search, transform, &ref);
}

static void narrow_triangles(const ray_at_leaf *at, const transform *transform, vec start, vec move, uint32_t lanes,
                             ray_hit *best) {
    const volley_shape *shape = at->object->shape;
    uint32_t flags = at->ray->filter.flags;
    start = point_to_local(transform, start);
    move = direction_to_local(transform, move);
    const ordered_ray ordered = order_ray(&start, &move);
    FOR_EACH_BIT (lane, lanes) {
        primitive read;
        const primitive *triangle = &read;
        if (kind_of(at->leaf) == TRIANGLE_LEAF)
            read_triangle(&shape->blocks[at->leaf & CHILD_INDEX], (uint32_t)lane, &read);
        else
            leaves_of(shape)->read(shape, at->leaf & CHILD_INDEX, (uint32_t)lane, &read);
        crossing crossed =
            ray_crosses(&ordered, triangle->corners, (flags & VOLLEY_CULL_BACK_FACES) || shape->one_sided);
        if (crossed.meets && beats_hit(at, (float)crossed.time, triangle->id, best) &&
            (!(flags & VOLLEY_HAS_CALLBACK) || is_accepted(at, transform, (uint32_t)lane)))
            *best = hit_on_triangle(at, (uint32_t)lane, triangle->id, crossed.time, primitive_front(triangle),
                                    crossed.from_behind);
    }
}

static void narrow_solid(const ray_at_leaf *at, const transform *transform, vec start, vec move, uint32_t lanes,
                         ray_hit *best) {
    const volley_shape *shape = at->object->shape;
    const polytope *solid = kind_of(at->leaf) == POLYTOPE_LEAF ? &shape->polytopes[at->leaf & CHILD_INDEX] : NULL;
    uint32_t flags = at->ray->filter.flags, primitive = solid ? solid->primitive : 0;
    passage passage;
    test_result result = MEETS;
    if (solid && lanes >= BY_FIRST_FACE) {
        uint32_t face = lowest_bit(lanes / BY_FIRST_FACE);
        passage.enter = ray_enters_face(start, move, transform, &solid->faces[face]);
        passage.enter_normal = normal_to_world(transform, solid->faces[face].normal);
    } else {
        result = vl_ray_meets_solid(start, move, transform, shape, solid, &passage);
    }
    if (result == MISSES || (result == STARTS_INSIDE && (flags & VOLLEY_SKIP_INSIDE)))
        return;
    float fraction = result == MEETS ? (float)passage.enter + 0.0f : INSIDE_FRACTION;
    if (beats_hit(at, fraction, primitive, best) && (!(flags & VOLLEY_HAS_CALLBACK) || is_accepted(at, transform, 0)))
        *best = (ray_hit){result == MEETS ? passage.enter : 0,
                          passage.enter_normal,
                          at->object,
                          {at->index, at->leaf, 0},
                          primitive,
                          fraction,
                          0};
}

void vl_narrow_ray(const ray_at_leaf *at, uint32_t lanes, ray_hit *best) {
    transform own;
    const transform *transform = transform_for(at->object, &own);
    vec start = widen(at->ray->start), move = sub(widen(at->ray->end), start);
    if (kind_of(at->leaf) == TRIANGLE_LEAF || kind_of(at->leaf) == PATCH_LEAF)
        narrow_triangles(at, transform, start, move, lanes, best);
    else
        narrow_solid(at, transform, start, move, lanes, best);
}

float vl_ray_meets_target(const snapshot *state, const volley_ray *ray, statistics *stats) {
    trace whole;
    begin_trace(&whole, state, &ray->filter, stats, ray->start, ray->end, false);
    return vl_time_of_target(&whole.search);
}
