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

ALWAYS_INLINE volley_hit hit_of(const trace_hit *found, vec stop, vec point, vec normal) {
    const primitive_ref *ref = &found->ref;
    return (volley_hit){found->outcome,
                        found->fraction,
                        narrow(stop),
                        narrow(point),
                        narrow(normal),
                        primitive_object(ref),
                        0,
                        ref->primitive.id,
                        primitive_contents(ref),
                        material_at(ref, point, found->flags & VOLLEY_HIT_EXIT ? negated(normal) : normal),
                        found->outcome == VOLLEY_HIT ? found->flags : 0u};
}

static inline volley_hit clear_hit(volley_vec3 end) {
    return (volley_hit){.outcome = VOLLEY_CLEAR, .fraction = 1, .end = end};
}

static inline void write_hit_and_detail(const trace_list *list, uint32_t request, const volley_hit *hit,
                                        const volley_hit_detail *detail) {
    write_output(&list->hits, request, hit, sizeof *hit);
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
