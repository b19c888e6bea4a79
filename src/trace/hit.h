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

ALWAYS_INLINE double reach_in_world(float shape_reach, vec scale, vec position) {
    return shape_reach * magnitude(scale) + magnitude(position);
}

// A far end says nothing of the rounding at the contact, and a far start only through that of doubles.
ALWAYS_INLINE vec stepped_back(vec start, vec move, vec end, double time, vec normal, double object_reach) {
    const double from = magnitude(start), near = 16 * magnitude(add_scaled(start, move, time)),
                 size = min_d(max_d(from, magnitude(end)), max_d(max_d(near, 0x1p-14 * from), object_reach));
    return add_scaled(start, move, max_d(time - STEP_BACK * size / max_d(-dot(normal, move), 1e-300), 0));
}

// A normal of unit length that faces the ray. The side is 1, or -1 from behind.
ALWAYS_INLINE vec facing_normal(vec outward, double side) {
    return scaled(outward, side / length(outward));
}

ALWAYS_INLINE float distance_of_hit(vec move, double time) {
    return (float)(time * length(move)) + 0.0f;
}

// The result of a raycast that is clear.
ALWAYS_INLINE volley_raycast_hit clear_raycast(const volley_raycasts *casts, uint32_t request, vec move) {
    return (volley_raycast_hit){VOLLEY_CLEAR, casts->ends.x ? (float)length(move) : range_at(casts, request)};
}

// Hits are written in place, a field at a time. A copy would have to wait for every division before it, since a wide
// load cannot take its bytes from several stores that are still under way.
ALWAYS_INLINE void set_hit(volley_hit *hit, const trace_hit *found, vec stop, vec point, vec normal) {
    const primitive_ref *ref = &found->ref;
    hit->outcome = found->outcome;
    hit->fraction = found->fraction;
    hit->end = narrow(stop);
    hit->point = narrow(point);
    hit->normal = narrow(normal);
    hit->object = primitive_object(ref);
    hit->part = 0;
    hit->primitive = ref->primitive.id;
    hit->contents = primitive_contents(ref);
    hit->flags = found->outcome == VOLLEY_HIT ? found->flags : 0u;
    hit->material = material_at(ref, point, found->flags & VOLLEY_HIT_EXIT ? negated(normal) : normal);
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
ALWAYS_INLINE void write_contact(vec start, vec move, volley_vec3 end, const trace_hit *found, double time, vec outward,
                                 volley_hit *hit, volley_hit_detail *detail) {
    const hot_data *object = found->ref.object;
    transform room;
    if (found->ref.primitive.is_triangle)
        outward = primitive_front(&found->ref.primitive);
    if (found->ref.primitive.is_triangle && !(object->flags & OBJECT_IN_WORLD_SPACE))
        outward = normal_to_world(transform_for(object, &room), outward);
    const vec normal = facing_normal(outward, 1 - 2.0 * ((found->flags & VOLLEY_HIT_BACK) != 0)),
              point = add_scaled(start, move, time);
    const double reach = object->flags & OBJECT_IN_WORLD_SPACE
                             ? object->shape->reach
                             : reach_in_world(object->shape->reach, widen(object->scale), widen(object->position));
    set_hit(hit, found, stepped_back(start, move, widen(end), time, normal, reach), point, normal);
    if (detail)
        vl_detail_ray_hit(found, point, normal, detail);
}

// Both write what a ray's walk has found. The first goes by way of a trace, which a plain contact with a triangle is
// spared.
void vl_describe_in_full(const exact_ray *ray, volley_vec3 end, const ray_hit *best, volley_hit *hit,
                         volley_hit_detail *detail);

ALWAYS_INLINE void describe_ray_hit(const exact_ray *ray, volley_vec3 end, const ray_hit *best, volley_hit *hit,
                                    volley_hit_detail *detail) {
    if (!detail && best->fraction > 1) {
        set_clear_hit(hit, end);
    } else if (detail || !best->object->shape->kind->has_triangles) {
        vl_describe_in_full(ray, end, best, hit, detail);
    } else {
        quad room;
        trace_hit found;
        found.outcome = VOLLEY_HIT;
        found.fraction = best->fraction;
        found.flags = (uint8_t)best->flags & VOLLEY_HIT_BACK;
        found.ref.object = best->object;
        found.ref.slot = best->slot;
        read_triangle(quad_of_leaf(best->object->shape, best->slot.leaf, &room), best->slot.lane, &found.ref.primitive);
        write_contact(ray->start, ray->move, end, &found, best->time, (vec){0, 0, 0}, hit, NULL);
    }
}

#endif
