#include "trace/hit.h"
#include "trace/sweeps.h"

// From a point of the core's surface into the ray's feature: the vertex or edge that it is within a rounding of, or the
// face.
static vec ray_feature_direction(const convex *target, vec point, vec normal) {
    double near = 0x1p-30 * (target->reach + magnitude(target->origin));
    vec sum = {0, 0, 0};
    uint32_t sides = target->kind == CORE_POLYTOPE ? target->solid->face_count : target->kind == CORE_BOX ? 6 : 3;
    for (uint32_t i = 0; i < sides && target->radius == 0; i++) {
        vec outward = target->kind == CORE_POLYTOPE ? polytope_normal(target, i)
                      : target->kind == CORE_BOX    ? scaled(body_axis(target, i / 2), i % 2 ? 1 : -1)
                                                    : cross(sub(target->corners[(i + 1) % 3], target->corners[i]),
                                                            scaled(triangle_front(target), target->rotated ? -1 : 1));
        outward = normalized(outward);
        if (dot(outward, sub(vl_core_support(target, outward), point)) <= near)
            sum = add(sum, outward);
    }
    return length(sum) > 0x1p-10 ? normalized(sum) : normal;
}

void vl_describe_contact(const convex *mover, const convex *target, vec point, vec normal, volley_hit_detail *detail) {
    detail->plane = (volley_plane){narrow(normal), (float)dot(normal, point) + 0.0f};
    detail->face_normal = narrow(vl_face_normal(target, point, normal));
    detail->feature = vl_feature_towards(target, mover ? normal : ray_feature_direction(target, point, normal));
    detail->mover_feature =
        mover ? vl_feature_towards(mover, negated(normal)) : (volley_feature){VOLLEY_FEATURE_VERTEX, 0};
    if (target->kind == CORE_TRIANGLE)
        vl_barycentric(target, point, detail->barycentric);
}

void vl_detail_ray_hit(const trace_hit *found, vec point, vec normal, volley_hit_detail *detail) {
    transform transform;
    convex target;
    transform_of(found->ref.object, &transform);
    primitive_convex(&transform, &found->ref, &target);
    vl_describe_contact(NULL, &target, point,
                        found->flags & VOLLEY_HIT_EXIT && target.kind != CORE_TRIANGLE ? negated(normal) : normal,
                        detail);
}

void vl_write_hit(const trace *self, const trace_hit *found, volley_vec3 end, volley_hit *hit,
                  volley_hit_detail *detail) {
    const search *search = &self->search;
    if (detail)
        *detail = (volley_hit_detail){.entity = 0};
    if (found->outcome == VOLLEY_CLEAR) {
        set_clear_hit(hit, end);
        return;
    }
    const primitive_ref *ref = &found->ref;
    if (detail) {
        detail->entity = ref->object->entity;
        detail->user = cold_at(search->state, ref->slot.object)->user;
    }
    if (found->outcome == VOLLEY_INSIDE) {
        set_hit(hit, found, doubles_of_vec(search->start), doubles_splat(0), doubles_splat(0));
    } else if (search->mover) {
        vl_write_sweep_hit(self, found, hit, detail);
    } else {
        write_contact(doubles_of_vec(search->start), doubles_of_vec(search->move), end, found, found->impact.time,
                      doubles_of_vec(found->impact.normal), hit, detail);
    }
}

// ---- Lists of rays

void vl_describe_in_full(const exact_ray *ray, volley_vec3 end, const ray_hit *best, volley_hit *hit,
                         volley_hit_detail *detail) {
    trace whole;
    whole.search.state = ray->state;
    whole.search.start = ray->start.v;
    whole.search.move = ray->move.v;
    whole.search.mover = NULL;
    whole.best.outcome = (uint8_t)outcome_of(best);
    if (whole.best.outcome != VOLLEY_CLEAR) {
        read_primitive(best->object, best->slot, &whole.best.ref);
        whole.best.fraction = max_f(best->fraction, 0);
        whole.best.flags = (uint8_t)best->flags;
        whole.best.impact.time = best->time;
        whole.best.impact.normal = whole.best.ref.primitive.is_triangle ? (vec){0, 0, 0} : best->normal;
    }
    vl_write_hit(&whole, &whole.best, end, hit, detail);
}

// It is written in place, as set_hit explains.
ALWAYS_INLINE void write_compact_hit(const trace_list *list, uint32_t request, const exact_ray *ray,
                                     const ray_hit *best) {
    volley_raycast_hit room, *hit = begin_output(&list->compact_hits, request, &room, sizeof room);
    if (best->fraction <= 1) {
        hit->outcome = outcome_of(best);
        hit->distance = distance_of_hit(ray->move.v, best->time);
        hit->object = (volley_object){best->slot.object, best->object->generation};
        hit->primitive = best->primitive;
    } else {
        *hit = clear_raycast(list->raycasts, request, (float)length(ray->move.v));
    }
    end_output(&list->compact_hits, request, &room, sizeof room);
}

void vl_write_ray_hit(const trace_list *list, uint32_t request, const exact_ray *ray, volley_vec3 end,
                      const ray_hit *best) {
    if (list->compact_hits.data)
        write_compact_hit(list, request, ray, best);
    if (!list->hits.data)
        return;
    volley_hit room;
    volley_hit_detail detail;
    describe_ray_hit(ray, &end, best, begin_hit(list, request, &room), list->details.data ? &detail : NULL);
    end_hit_and_detail(list, request, &room, &detail);
}

void vl_write_invalid_ray(const trace_list *list, uint32_t request, volley_vec3 start) {
    volley_hit room;
    volley_hit_detail detail;
    if (list->compact_hits.data)
        write_output(&list->compact_hits, request, &(volley_raycast_hit){VOLLEY_INVALID}, sizeof(volley_raycast_hit));
    if (list->hits.data) {
        write_invalid(start, begin_hit(list, request, &room), &detail);
        end_hit_and_detail(list, request, &room, &detail);
    }
}
