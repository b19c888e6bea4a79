// Writes what a trace has found as the caller's hit.
#ifndef VOLLEY_QUERY_HIT_H
#define VOLLEY_QUERY_HIT_H

#include "narrowphase/contact.h"
#include "traverse/trace_list.h"

// The material of the side that has this point and outward normal. With a zero normal it is the primitive's own.
static inline uint32_t material_at(const primitive_ref *ref, vec point, vec normal) {
    const polytope *solid = ref->primitive.solid;
    return solid && solid->side_materials && !is_zero(normal) ? vl_side_material(ref->object, solid, point, normal)
                                                              : primitive_material(ref);
}

// `end` is the request's own, which a clear trace returns unchanged. `detail` may be null.
void vl_write_hit(const trace *self, const trace_hit *found, volley_vec3 end, volley_hit *hit,
                  volley_hit_detail *detail);

// The same for the closest-hit rays of a list.
hit_writer vl_write_hits;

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

#endif
