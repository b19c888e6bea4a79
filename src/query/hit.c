#include "query/hit.h"
#include "query/sweeps.h"

// A hit's end stays this share of the move's largest coordinate off the surface: twice what rounding it can undo.
#define STEP_BACK 0x1p-22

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

ALWAYS_INLINE vec ray_normal(const trace_hit *found) {
    if (!found->ref.primitive.is_triangle)
        return normalized(found->impact.normal);
    const hot_data *object = found->ref.object;
    const primitive *triangle = &found->ref.primitive;
    vec front = cross(sub(primitive_corner(triangle, 1), primitive_corner(triangle, 0)),
                      sub(primitive_corner(triangle, 2), primitive_corner(triangle, 0)));
    if (!is_unrotated(object->rotation) || object->scale.x != 1 || object->scale.y != 1 || object->scale.z != 1) {
        transform transform;
        transform_of(object, &transform);
        front = normal_to_world(&transform, front);
    }
    return scaled(front, (found->flags & VOLLEY_HIT_BACK ? -1 : 1) / length(front));
}

static NEVER_INLINE void describe_ray_hit(const trace_hit *found, vec point, vec normal, volley_hit_detail *detail) {
    transform transform;
    convex target;
    transform_of(found->ref.object, &transform);
    primitive_convex(&transform, &found->ref, &target);
    vl_describe_contact(NULL, &target, point,
                        found->flags & VOLLEY_HIT_EXIT && target.kind != CORE_TRIANGLE ? negated(normal) : normal,
                        detail);
}

static inline vec stepped_back(const search *search, double time, vec normal, volley_vec3 end) {
    double gap = STEP_BACK * max_d(magnitude(search->start), magnitude(widen(end))),
           speed = max_d(-dot(normal, search->move), 1e-300);
    return add_scaled(search->start, search->move, max_d(time - gap / speed, 0));
}

void vl_write_hit(const trace *self, const trace_hit *found, volley_vec3 end, volley_hit *hit,
                  volley_hit_detail *detail) {
    const search *search = &self->search;
    if (detail)
        *detail = (volley_hit_detail){.entity = 0};
    if (found->outcome == VOLLEY_CLEAR) {
        *hit = (volley_hit){.outcome = VOLLEY_CLEAR, .fraction = 1, .end = end};
        return;
    }
    const primitive_ref *ref = &found->ref;
    if (detail) {
        detail->entity = ref->object->entity;
        detail->user = cold_at(search->state, ref->slot.object)->user;
    }
    if (found->outcome == VOLLEY_INSIDE) {
        *hit = hit_of(found, search->start, (vec){0, 0, 0}, (vec){0, 0, 0});
    } else if (search->mover) {
        vl_write_sweep_hit(self, found, hit, detail);
    } else {
        vec normal = ray_normal(found), point = add_scaled(search->start, search->move, found->impact.time);
        *hit = hit_of(found, stepped_back(search, found->impact.time, normal, end), point, normal);
        if (detail)
            describe_ray_hit(found, point, normal, detail);
    }
}

// A ray's normal ends in a square root and a division, and its end position in another. In loops of their own they
// overlap from ray to ray.
void vl_write_hits(const trace_list *list, const trace *const *traces, const uint32_t *requests, uint32_t count) {
    uint32_t plain[MAX_WALKS], plain_count = 0;
    vec normals[MAX_WALKS];
    assert(count <= MAX_WALKS);
    for (uint32_t i = 0; i < count; i++) {
        const volley_ray *request = request_at(list, requests[i]);
        volley_hit *hit = &list->hits[requests[i]];
        volley_hit_detail *detail = list->details ? &list->details[requests[i] * list->detail_stride] : NULL;
        if (!traces[i])
            write_invalid(request->start, hit, detail);
        else if (detail || traces[i]->search.mover || traces[i]->best.outcome != VOLLEY_HIT)
            vl_write_hit(traces[i], &traces[i]->best, request->end, hit, detail);
        else
            plain[plain_count++] = i;
    }
    for (uint32_t i = 0; i < plain_count; i++)
        normals[i] = ray_normal(&traces[plain[i]]->best);
    for (uint32_t i = 0; i < plain_count; i++) {
        const trace *ray = traces[plain[i]];
        uint32_t request = requests[plain[i]];
        double time = ray->best.impact.time;
        list->hits[request] =
            hit_of(&ray->best, stepped_back(&ray->search, time, normals[i], request_at(list, request)->end),
                   add_scaled(ray->search.start, ray->search.move, time), normals[i]);
    }
}
