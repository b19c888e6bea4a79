// Writes what a trace has found as the caller's hit.
#ifndef VOLLEY_TRACE_HIT_H
#define VOLLEY_TRACE_HIT_H

#include "narrowphase/contact.h"
#include "trace/trace_list.h"

// The material of the side that has this point and outward normal. With a zero normal it is the primitive's own.
static inline uint32_t material_at(const primitive_ref *ref, vec point, vec normal) {
    const polytope *solid = ref->primitive.solid;
    return solid && solid->side_materials && !is_zero(normal) ? vl_side_material(ref->object, solid, point, normal)
                                                              : primitive_material(ref);
}

// `end` is the request's own, which a clear trace returns unchanged. `detail` may be null.
void vl_write_hit(const trace *self, const trace_hit *found, volley_vec3 end, volley_hit *hit,
                  volley_hit_detail *detail);

// Each writes all the results of one of a list's rays. The first is for a closest-hit ray, which may be clear.
void vl_write_ray_hit(const trace_list *list, uint32_t request, const exact_ray *ray, volley_vec3 end,
                      const ray_hit *best);
void vl_write_invalid_ray(const trace_list *list, uint32_t request, volley_vec3 start);

// A hit's end stays this share of the move's largest coordinate off the surface: twice what rounding it can undo.
#define STEP_BACK 0x1p-22

ALWAYS_INLINE double reach_in_world(double shape_reach, vec scale, vec position) {
    return shape_reach * magnitude(scale) + magnitude(position);
}

// A far end says nothing of the rounding at the contact, and a far start only through that of doubles.
// `from`, `contact` and `to` are the magnitudes of those points, and `along` the move's product with the normal.
ALWAYS_INLINE double time_stepped_back(double time, double from, double contact, double to, double object_reach,
                                       double along) {
    const double size = min_d(max_d(from, to), max_d(max_d(16 * contact, 0x1p-14 * from), object_reach));
    return max_d(time - STEP_BACK * size / max_d(-along, 1e-300), 0);
}

ALWAYS_INLINE float distance_of_hit(vec move, double time) {
    return (float)(time * length(move)) + 0.0f;
}

// The result of a raycast that is clear.
ALWAYS_INLINE volley_raycast_hit clear_raycast(const volley_raycasts *casts, uint32_t request, float length) {
    return (volley_raycast_hit){VOLLEY_CLEAR, casts->ends.x ? length : range_at(casts, request)};
}

// Hits are written in place, a field at a time. A copy would have to wait for every division before it, since a wide
// load cannot take its bytes from several stores that are still under way.
ALWAYS_INLINE void set_hit(volley_hit *hit, const trace_hit *found, doubles stop, doubles point, doubles normal) {
    const primitive_ref *ref = &found->ref;
    hit->outcome = found->outcome;
    hit->fraction = found->fraction;
    // Each of these writes a word too many, which the next field then takes.
    four_store((char *)hit + offsetof(volley_hit, end), doubles_narrow(stop));
    four_store((char *)hit + offsetof(volley_hit, point), doubles_narrow(point));
    four_store((char *)hit + offsetof(volley_hit, normal), doubles_narrow(normal));
    hit->object = primitive_object(ref);
    hit->part = 0;
    hit->primitive = ref->primitive.id;
    hit->contents = primitive_contents(ref);
    hit->flags = found->outcome == VOLLEY_HIT ? found->flags : 0u;
    hit->material = material_at(ref, vec_of_doubles(point),
                                scaled(vec_of_doubles(normal), found->flags & VOLLEY_HIT_EXIT ? -1 : 1));
}

ALWAYS_INLINE volley_hit *begin_hit(const trace_list *list, uint32_t request, volley_hit *room) {
    return begin_output(&list->hits, request, room, sizeof *room);
}

ALWAYS_INLINE void end_hit(const trace_list *list, uint32_t request, const volley_hit *room) {
    end_output(&list->hits, request, room, sizeof *room);
}

static inline void set_clear_hit(volley_hit *hit, volley_vec3 end) {
    *hit = (volley_hit){.outcome = VOLLEY_CLEAR, .fraction = 1, .end = end};
}

static inline void end_hit_and_detail(const trace_list *list, uint32_t request, const volley_hit *room,
                                      const volley_hit_detail *detail) {
    end_hit(list, request, room);
    if (list->details.data)
        write_output(&list->details, request, detail, sizeof *detail);
}

// What moves to a hit's end then stays where it is.
static inline void write_invalid(volley_vec3 start, volley_hit *hit, volley_hit_detail *detail) {
    *hit = (volley_hit){.outcome = VOLLEY_INVALID, .end = point_in_range(start) ? start : (volley_vec3){0, 0, 0}};
    if (detail)
        *detail = (volley_hit_detail){.entity = 0};
}

// The features and face normal of a contact between a mover, which may be null, and a primitive.
void vl_describe_contact(const convex *mover, const convex *target, vec point, vec normal, volley_hit_detail *detail);

void vl_detail_ray_hit(const trace_hit *found, vec point, vec normal, volley_hit_detail *detail);

// The rest of a hit by a bare ray. `outward` is a solid's normal.
ALWAYS_INLINE void write_contact(doubles start, doubles move, volley_vec3 end, const trace_hit *found, double time,
                                 doubles outward, volley_hit *hit, volley_hit_detail *detail) {
    const hot_data *object = found->ref.object;
    transform room;
    if (found->ref.primitive.is_triangle)
        outward = primitive_front(&found->ref.primitive);
    double reach = object->shape->reach;
    if (!(object->flags & OBJECT_IN_WORLD_SPACE)) {
        reach = reach_in_world(object->shape->reach, widen(object->scale), widen(object->position));
        if (found->ref.primitive.is_triangle)
            outward = doubles_of_vec(normal_to_world(transform_for(object, &room), vec_of_doubles(outward)));
    }
    static_assert(VOLLEY_HIT_BACK == 1, "The flag is a number");
    const double side = 1 - 2 * (int)(found->flags & VOLLEY_HIT_BACK);
    const doubles normal = doubles_scaled(outward, side / sqrt(doubles_dot(outward, outward))),
                  point = doubles_add(start, doubles_scaled(move, time));
    const double stop =
        time_stepped_back(time, doubles_magnitude(start), doubles_magnitude(point),
                          max_f(max_f(fabsf(end.x), fabsf(end.y)), fabsf(end.z)), reach, doubles_dot(normal, move));
    set_hit(hit, found, doubles_add(start, doubles_scaled(move, stop)), point, normal);
    if (detail)
        vl_detail_ray_hit(found, vec_of_doubles(point), vec_of_doubles(normal), detail);
}

// Both write what a ray's walk has found. The first goes by way of a trace, which a plain contact with a triangle is
// spared.
void vl_describe_in_full(const exact_ray *ray, volley_vec3 end, const ray_hit *best, volley_hit *hit,
                         volley_hit_detail *detail);

ALWAYS_INLINE void describe_ray_hit(const exact_ray *ray, const volley_vec3 *end, const ray_hit *best, volley_hit *hit,
                                    volley_hit_detail *detail) {
    if (!detail && best->fraction > 1) {
        set_clear_hit(hit, *end);
        return;
    }
    assert(detail || best->object);
    if (detail || !best->object->shape->kind->has_triangles) {
        vl_describe_in_full(ray, *end, best, hit, detail);
    } else {
        quad room;
        trace_hit found;
        found.outcome = VOLLEY_HIT;
        found.fraction = best->fraction;
        found.flags = (uint8_t)best->flags & VOLLEY_HIT_BACK;
        found.ref.object = best->object;
        found.ref.slot = best->slot;
        read_triangle(quad_of_leaf(best->object->shape, best->slot.leaf, &room), best->slot.lane, &found.ref.primitive);
        write_contact(doubles_load(ray->start.at), doubles_load(ray->move.at), *end, &found, best->time,
                      doubles_splat(0), hit, NULL);
    }
}

#endif
