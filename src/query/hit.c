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

// From a normal as a ray_hit has it.
ALWAYS_INLINE vec ray_normal(const hot_data *object, bool is_triangle, vec normal, uint32_t flags) {
    if (!(object->flags & OBJECT_IN_WORLD_SPACE) && is_triangle) {
        transform transform;
        transform_of(object, &transform);
        normal = normal_to_world(&transform, normal);
    }
    return scaled(normal, (1 - 2 * (int)(flags & VOLLEY_HIT_BACK)) / length(normal));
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

// A far end says nothing of the rounding at the contact, and a far start only through that of doubles.
ALWAYS_INLINE vec stepped_back(vec start, vec move, volley_vec3 end, double time, vec normal, const hot_data *object) {
    double from = magnitude(start), size = max_d(from, magnitude(widen(end))),
           near = 16 * magnitude(add_scaled(start, move, time));
    if (near < size)
        size = min_d(size, max_d(max_d(near, 0x1p-14 * from), object->shape->reach * magnitude(widen(object->scale)) +
                                                                  magnitude(widen(object->position))));
    double gap = STEP_BACK * size, speed = max_d(-dot(normal, move), 1e-300);
    return add_scaled(start, move, max_d(time - gap / speed, 0));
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
        set_hit(hit, found, search->start, (vec){0, 0, 0}, (vec){0, 0, 0});
    } else if (search->mover) {
        vl_write_sweep_hit(self, found, hit, detail);
    } else {
        bool is_triangle = ref->primitive.is_triangle;
        vec normal = ray_normal(ref->object, is_triangle,
                                is_triangle ? primitive_front(&ref->primitive) : found->impact.normal, found->flags),
            point = add_scaled(search->start, search->move, found->impact.time);
        set_hit(hit, found, stepped_back(search->start, search->move, end, found->impact.time, normal, ref->object),
                point, normal);
        if (detail)
            describe_ray_hit(found, point, normal, detail);
    }
}

// ---- Lists of rays

// Any result of a ray, by way of a trace.
static NEVER_INLINE void write_in_full(const trace_list *list, const traced_ray *traced) {
    const volley_ray *ray = traced->ray;
    const ray_hit *best = traced->hit;
    volley_hit room, *hit = begin_hit(list, traced->request, &room);
    volley_hit_detail detail, *wanted = list->details.data ? &detail : NULL;
    if (best) {
        trace whole;
        begin_trace(&whole, list->state, &ray->filter, list->stats, ray->start, ray->end, false);
        whole.best.outcome = (uint8_t)outcome_of(best);
        if (whole.best.outcome != VOLLEY_CLEAR) {
            read_primitive(best->object, best->slot.object, best->slot.leaf, best->slot.lane, &whole.best.ref);
            whole.best.fraction = max_f(best->fraction, 0);
            whole.best.flags = (uint8_t)best->flags;
            whole.best.impact.time = best->time;
            whole.best.impact.normal = best->normal;
        }
        vl_write_hit(&whole, &whole.best, ray->end, hit, wanted);
    } else {
        write_invalid(ray->start, hit, wanted);
    }
    end_hit_and_detail(list, traced->request, &room, &detail);
}

ALWAYS_INLINE void write_plain_hit(const trace_list *list, const traced_ray *traced, bool of_quads) {
    const ray_hit *best = traced->hit;
    trace_hit found;
    found.outcome = VOLLEY_HIT;
    found.fraction = best->fraction;
    found.flags = (uint8_t)best->flags;
    found.ref.object = best->object;
    found.ref.slot = best->slot;
    if (of_quads) {
        const quad_block *block = &best->object->shape->blocks[best->slot.leaf & CHILD_INDEX];
        found.ref.primitive.id = best->primitive;
        found.ref.primitive.contents = block->contents[best->slot.lane % QUADS];
        found.ref.primitive.solid = NULL;
        found.ref.primitive.is_triangle = true;
    } else {
        read_primitive(best->object, best->slot.object, best->slot.leaf, best->slot.lane, &found.ref);
    }
    vec start = widen(traced->ray->start), move = sub(widen(traced->ray->end), start),
        normal = ray_normal(best->object, found.ref.primitive.is_triangle, best->normal, best->flags);
    volley_hit room;
    set_hit(begin_hit(list, traced->request, &room), &found,
            stepped_back(start, move, traced->ray->end, best->time, normal, best->object),
            add_scaled(start, move, best->time), normal);
    end_hit(list, traced->request, &room);
}

// They are written in place, as set_hit explains.
static NEVER_INLINE void write_compact_hits(const trace_list *list, const traced_ray *rays, uint32_t count) {
    const output to = list->compact_hits;
    for (const traced_ray *each = rays; each < rays + count; each++) {
        const ray_hit *best = each->hit;
        volley_raycast_hit room, *hit = begin_output(&to, each->request, &room, sizeof room);
        if (best && best->fraction <= 1) {
            hit->outcome = VOLLEY_HIT + (best->fraction < 0);
            hit->distance = (float)(best->time * length(sub(widen(each->ray->end), widen(each->ray->start)))) + 0.0f;
            hit->object = (volley_object){best->slot.object, best->object->generation};
            hit->primitive = best->primitive;
        } else {
            *hit = (volley_raycast_hit){best ? VOLLEY_CLEAR : VOLLEY_INVALID};
            if (best)
                hit->distance = list->raycasts->ends.x
                                    ? (float)length(sub(widen(each->ray->end), widen(each->ray->start)))
                                    : range_at(list->raycasts, each->request);
        }
        end_output(&to, each->request, &room, sizeof room);
    }
}

// The usual hits are first listed by kind, so that the loops that write them do not branch, and overlap their roots and
// divisions from ray to ray.
void vl_write_hits(const trace_list *list, const traced_ray *rays, uint32_t count) {
    assert(count <= MAX_WALKS);
    if (list->compact_hits.data)
        write_compact_hits(list, rays, count);
    if (!list->hits.data)
        return;
    if (count == 1 && rays->hit && !list->details.data && outcome_of(rays->hit) == VOLLEY_HIT) {
        write_plain_hit(list, rays, kind_of(rays->hit->slot.leaf) == TRIANGLE_LEAF);
        return;
    }
    enum { OF_QUADS, OF_OTHERS, CLEAR, UNUSUAL, KINDS };
    uint8_t lists[KINDS][MAX_WALKS];
    uint32_t counts[KINDS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const ray_hit *best = rays[i].hit;
        uint32_t kind = !best || list->details.data || best->fraction < 0 ? UNUSUAL
                        : best->fraction > 1                              ? CLEAR
                                                                          : kind_of(best->slot.leaf) != TRIANGLE_LEAF;
        lists[kind][counts[kind]++] = (uint8_t)i;
    }
    for (uint32_t i = 0; i < counts[OF_QUADS]; i++)
        write_plain_hit(list, &rays[lists[OF_QUADS][i]], true);
    for (uint32_t i = 0; i < counts[OF_OTHERS]; i++)
        write_plain_hit(list, &rays[lists[OF_OTHERS][i]], false);
    for (uint32_t i = 0; i < counts[CLEAR]; i++) {
        const traced_ray *clear = &rays[lists[CLEAR][i]];
        volley_hit room;
        set_clear_hit(begin_hit(list, clear->request, &room), clear->ray->end);
        end_hit(list, clear->request, &room);
    }
    for (uint32_t i = 0; i < counts[UNUSUAL]; i++)
        write_in_full(list, &rays[lists[UNUSUAL][i]]);
}
