#include "query/trace.h"
#include "narrowphase/contact.h"

// A hit's end stays this share of the move's largest coordinate off the surface: twice what rounding it can undo.
#define STEP_BACK 0x1p-22

bool vl_set_mover(search *search, const volley_volume *volume, float skin, convex *mover) {
    if (!size_in_range(skin) || !vl_convex_of_volume(volume, search->start, mover))
        return false;
    search->growth = skin;
    search->mover = is_bare_point(mover) && skin == 0 ? NULL : mover;
    return true;
}

// A mover that starts within its skin of a floor may slide along it. At a seam the next primitive would then come
// within the skin, although it lies in the same floor. So a primitive is screened off if it stays behind the plane of
// such a contact.
typedef struct screening {
    search search;
    const convex *screened;
    vec move;
} screening;

static void visit_screen(search *search, const transform *transform, const primitive_ref *ref) {
    const screening *self = (const screening *)search;
    convex screen;
    primitive_convex(transform, ref, &screen);
    tolerance of_screen = tolerance_of(search->mover, &screen),
              of_screened = tolerance_of(search->mover, self->screened);
    gap at = vl_gap(search->mover, (vec){0, 0, 0}, &screen);
    if (at.distance < of_screen.inside || at.distance >= search->growth - of_screen.noise)
        return;
    double mover_low, target_high, unused;
    vl_core_range(search->mover, at.normal, &mover_low, &unused);
    vl_core_range(self->screened, at.normal, &unused, &target_high);
    double least =
        mover_low - target_high - search->mover->radius - self->screened->radius + min_d(dot(at.normal, self->move), 0);
    if (least >= max_d(at.distance - max_d(of_screen.graze, of_screened.graze), of_screened.floor))
        search->t_max = SEARCH_OVER;
}

static NEVER_INLINE bool is_screened(const search *search, const convex *target) {
    impact bare = {.fragile = false};
    if (vl_sweep(search->mover, search->move, 0, target, 1, &bare) == MEETS)
        return false;
    screening self = {search_like(search, visit_screen, (vec){0, 0, 0}), target, search->move};
    vl_search_world(&self.search);
    return self.search.t_max < 0;
}

static test_result test_mover(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found) {
    const search *search = &self->search;
    convex target;
    primitive_convex(transform, ref, &target);
    bool is_triangle = target.kind == CORE_TRIANGLE, culls = is_triangle && culls_back_faces(search, ref);
    if (culls && (dot(triangle_front(&target), search->move) > 0 ||
                  dot(triangle_front(&target), sub(search->start, target.origin)) < 0))
        return MISSES;
    found->impact.fragile = false;
    test_result result = vl_sweep(search->mover, search->move, search->growth, &target, search->t_max, &found->impact);
    self->fragile |= found->impact.fragile;
    if (result != MEETS)
        return result;
    if ((float)found->impact.time > search->t_max || (search->growth > 0 && is_screened(search, &target)))
        return MISSES;
    if (is_triangle) {
        vec front = triangle_front(&target);
        found->flags = dot(front, found->impact.normal) < -0x1p-20 * magnitude(front) ? VOLLEY_HIT_BACK : 0;
    }
    return MEETS;
}

ALWAYS_INLINE bool test_primitive(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found,
                                  passage *passage) {
    const search *search = &self->search;
    test_result result;
    found->flags = 0;
    if (search->mover) {
        result = test_mover(self, transform, ref, found);
    } else if (primitive_is_triangle(ref)) {
        vec start = point_to_local(transform, search->start), move = direction_to_local(transform, search->move);
        ordered_ray ray = order_ray(&start, &move);
        crossing crossed = ray_crosses(&ray, ref->triangles, ref->lane, culls_back_faces(search, ref));
        result = crossed.meets ? MEETS : MISSES;
        found->impact.time = min_d(crossed.time, 1);
        found->flags = crossed.from_behind ? VOLLEY_HIT_BACK : 0;
    } else {
        result = vl_ray_meets_solid(search->start, search->move, transform, ref->object->shape, primitive_polytope(ref),
                                    passage);
        if (result == MEETS) {
            found->impact.time = passage->enter;
            found->impact.normal = passage->enter_normal;
        }
    }
    if (result == MISSES)
        return false;
    found->ref = *ref;
    found->outcome = result == MEETS ? VOLLEY_HIT : VOLLEY_INSIDE;
    found->fraction = result == MEETS ? (float)found->impact.time + 0.0f : 0;
    return true;
}

bool vl_test_primitive(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found,
                       passage *passage) {
    return test_primitive(self, transform, ref, found, passage);
}

static inline bool beats(const snapshot *state, const trace_hit *found, const trace_hit *best) {
    if (found->outcome != best->outcome)
        return found->outcome > best->outcome;
    if (found->fraction != best->fraction)
        return found->fraction < best->fraction;
    return wins_tie(state, found->ref.index, found->ref.primitive, best->ref.index, best->ref.primitive);
}

void vl_visit_for_trace(search *search, const transform *transform, const primitive_ref *ref) {
    trace *self = (trace *)search;
    trace_hit found;
    passage passage;
    if (self->best.outcome == VOLLEY_INSIDE &&
        !wins_tie(search->state, ref->index, ref->primitive, self->best.ref.index, self->best.ref.primitive))
        return;
    if (!test_primitive(self, transform, ref, &found, &passage))
        return;
    if (found.outcome == VOLLEY_INSIDE ? search->filter->flags & VOLLEY_SKIP_INSIDE : found.fraction >= self->before)
        return;
    if (beats(search->state, &found, &self->best)) {
        self->best = found;
        search->t_max = self->any ? SEARCH_OVER : found.fraction;
    }
}

// A ball around each of the target's objects is enough for this.
float vl_time_before_target(const snapshot *state, const volley_ray *ray) {
    vec start = widen(ray->start), move = sub(widen(ray->end), start);
    double earliest = 1, squared = dot(move, move);
    for (uint32_t index = NO_INDEX; (index = next_of_entity(state, ray->filter.target_entity, index)) != NO_INDEX;) {
        const hot_data *object = hot_at(state, index);
        double radius = 1.75 * object->shape->reach * magnitude(widen(object->scale));
        earliest = min_d(earliest, (dot(sub(widen(object->position), start), move) - radius * sqrt(squared)) /
                                       (squared + 1e-300));
    }
    return (float)earliest;
}

void vl_bound_by_target(trace *self) {
    const volley_filter *filter = self->search.filter;
    const snapshot *state = self->search.state;
    uint32_t index = next_of_entity(state, filter->target_entity, NO_INDEX);
    if (index == NO_INDEX)
        return;
    volley_filter open = {.flags = filter->flags & VOLLEY_CULL_BACK_FACES};
    trace to_target = {.search = self->search, .best.outcome = VOLLEY_CLEAR, .before = INFINITY};
    to_target.search.filter = &open;
    to_target.search.mask = UINT32_MAX;
    for (; index != NO_INDEX; index = next_of_entity(state, filter->target_entity, index))
        vl_search_object(&to_target.search, index);
    if (to_target.best.outcome != VOLLEY_CLEAR) {
        self->before = to_target.best.fraction;
        self->search.t_max = to_target.best.outcome == VOLLEY_INSIDE ? SEARCH_OVER : self->before;
    }
}

bool vl_starts_inside(const search *model, vec position) {
    convex mover = *model->mover;
    mover.origin = position;
    trace still = {.search = search_like(model, vl_visit_for_trace, (vec){0, 0, 0}),
                   .best.outcome = VOLLEY_CLEAR,
                   .before = 0,
                   .any = true};
    still.search.start = position;
    still.search.mover = &mover;
    still.search.growth = 0;
    vl_search_world(&still.search);
    return still.best.outcome == VOLLEY_INSIDE;
}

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
    detail->face_normal = narrow(vl_face_normal(target, point, normal));
    detail->feature = vl_feature_towards(target, mover ? normal : ray_feature_direction(target, point, normal));
    detail->mover_feature =
        mover ? vl_feature_towards(mover, negated(normal)) : (volley_feature){VOLLEY_FEATURE_VERTEX, 0};
    if (target->kind == CORE_TRIANGLE)
        vl_barycentric(target, point, detail->barycentric);
}

ALWAYS_INLINE vec ray_normal(const trace_hit *found) {
    if (!primitive_is_triangle(&found->ref))
        return normalized(found->impact.normal);
    const hot_data *object = found->ref.object;
    vec corners[3];
    primitive_corners(&found->ref, corners);
    vec front = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
    if (!is_unrotated(object->rotation) || object->scale.x != 1 || object->scale.y != 1 || object->scale.z != 1) {
        transform transform;
        transform_of(object, &transform);
        front = normal_to_world(&transform, front);
    }
    return scaled(front, (found->flags & VOLLEY_HIT_BACK ? -1 : 1) / length(front));
}

static NEVER_INLINE vec locate_contact(const search *search, const trace_hit *found, vec normal,
                                       volley_hit_detail *detail) {
    transform transform;
    convex target;
    transform_of(found->ref.object, &transform);
    primitive_convex(&transform, &found->ref, &target);
    vec shift = scaled(search->move, found->impact.time);
    vec point = !search->mover            ? add(search->start, shift)
                : found->impact.has_point ? found->impact.point
                                          : vl_contact_point(search->mover, shift, &target, normal);
    if (detail) {
        vl_describe_contact(search->mover, &target, point,
                            found->flags & VOLLEY_HIT_EXIT && target.kind != CORE_TRIANGLE ? negated(normal) : normal,
                            detail);
    }
    return point;
}

static inline vec stepped_back(const search *search, double time, vec normal, volley_vec3 end) {
    double gap = STEP_BACK * max_d(magnitude(search->start), magnitude(widen(end))),
           speed = max_d(-dot(normal, search->move), 1e-300);
    return add_scaled(search->start, search->move, max_d(time - gap / speed, 0));
}

ALWAYS_INLINE volley_hit hit_of(const trace_hit *found, vec stop, vec point, vec normal) {
    const primitive_ref *ref = &found->ref;
    return (volley_hit){found->outcome,
                        found->fraction,
                        narrow(stop),
                        narrow(point),
                        narrow(normal),
                        primitive_object(ref),
                        0,
                        ref->primitive,
                        primitive_contents(ref),
                        primitive_material(ref),
                        found->outcome == VOLLEY_HIT ? found->flags : 0u};
}

// A normal ends in a square root and a division, and an end position in another. In loops of their own they overlap
// from ray to ray.
void vl_write_ray_hits(const trace *traces, const volley_ray *const *rays, uint64_t walks, const uint32_t *indices,
                       volley_hit *hits) {
    vec normals[WAVE];
    FOR_EACH_BIT (walk, walks) {
        normals[walk] = ray_normal(&traces[walk].best);
    }
    FOR_EACH_BIT (walk, walks) {
        const search *search = &traces[walk].search;
        double time = traces[walk].best.impact.time;
        hits[indices[walk]] = hit_of(&traces[walk].best, stepped_back(search, time, normals[walk], rays[walk]->end),
                                     add_scaled(search->start, search->move, time), normals[walk]);
    }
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
        detail->user = cold_at(search->state, ref->index)->user;
    }
    vec normal = {0, 0, 0}, point = {0, 0, 0}, stop = search->start;
    if (found->outcome == VOLLEY_HIT) {
        double time = found->impact.time;
        normal = search->mover ? found->impact.normal : ray_normal(found);
        point = detail || (search->mover && !found->impact.has_point) ? locate_contact(search, found, normal, detail)
                : search->mover                                       ? found->impact.point
                                                                      : add_scaled(search->start, search->move, time);
        stop = stepped_back(search, time, normal, end);
        if (self->fragile && search->mover && vl_starts_inside(search, widen(narrow(stop))))
            stop = search->start;
    }
    *hit = hit_of(found, stop, point, normal);
}
