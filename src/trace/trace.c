#include "trace/sweep.h"

ALWAYS_INLINE bool test_primitive(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found,
                                  passage *passage) {
    const search *search = &self->search;
    test_result result;
    found->flags = 0;
    if (search->mover) {
        result = vl_test_mover(self, transform, ref, found);
    } else if (ref->primitive.is_triangle) {
        vec start = point_to_local(transform, search->start), move = direction_to_local(transform, search->move);
        ordered_ray ray = order_ray(&start, &move);
        crossing crossed = ray_crosses(&ray, ref->primitive.corners, culls_back_faces(search, ref));
        result = crossed.meets ? MEETS : MISSES;
        found->impact.time = crossed.time;
        found->flags = crossed.from_behind ? VOLLEY_HIT_BACK : 0;
    } else {
        result = vl_ray_meets_solid(search->start, search->move, transform, ref->object->shape, ref->primitive.solid,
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
    return ref_wins_tie(state, &found->ref, &best->ref);
}

void vl_visit_for_trace(search *search, const transform *transform, const primitive_ref *ref) {
    trace *self = (trace *)search;
    trace_hit found;
    passage passage;
    if (self->best.outcome == VOLLEY_INSIDE && !ref_wins_tie(search->state, ref, &self->best.ref))
        return;
    if (!test_primitive(self, transform, ref, &found, &passage))
        return;
    if (found.outcome == VOLLEY_INSIDE ? search_flags(search) & VOLLEY_SKIP_INSIDE : found.fraction >= self->before)
        return;
    if (beats(search->state, &found, &self->best)) {
        self->best = found;
        search->t_max = self->any ? SEARCH_OVER : found.fraction;
    }
}

float vl_time_of_target(const search *search) {
    const volley_filter *filter = search->filter.given;
    volley_filter open = {target_mask(filter->flags, search->filter.mask), filter->flags & VOLLEY_CULL_BACK_FACES};
    trace to_target;
    to_target.search = search_like(search, vl_visit_for_trace, search->move);
    to_target.search.filter = filter_of(search->state, &open, VOLLEY_OBJECT_NOT_TRACED);
    clear_trace(&to_target, false);
    for (uint32_t index = NO_INDEX; (index = next_of_entity(search->state, filter->target_entity, index)) != NO_INDEX;)
        search_object(&to_target.search, index);
    return to_target.best.outcome == VOLLEY_CLEAR    ? INFINITY
           : to_target.best.outcome == VOLLEY_INSIDE ? SEARCH_OVER
                                                     : to_target.best.fraction;
}

float vl_time_of_rays_target(const snapshot *state, const volley_ray *ray, statistics *stats) {
    trace whole;
    begin_trace(&whole, state, &ray->filter, stats, ray->start, ray->end, false);
    return vl_time_of_target(&whole.search);
}

static bool ends_on(const search *search, const transform *to_world, const trace_hit *found) {
    const primitive *own = &found->ref.primitive;
    double reach = max_d(magnitude(search->start), magnitude(add(search->start, search->move)));
    for (uint32_t i = 0; own->is_triangle && i < 3; i++)
        reach = max_d(reach, magnitude(point_to_world(to_world, primitive_corner(own, i))));
    const vec normal =
        own->is_triangle ? normal_to_world(to_world, vec_of_doubles(primitive_front(own))) : found->impact.normal;
    return (1 - found->impact.time) * fabs(dot(search->move, normal)) <= 0x1p-21 * reach * length(normal);
}

static void visit_short_of_end(search *search, const transform *transform, const primitive_ref *ref) {
    trace_hit found;
    passage passage;
    if (vl_test_primitive((trace *)search, transform, ref, &found, &passage) &&
        (found.fraction < NEAR_END || !ends_on(search, transform, &found)))
        vl_visit_for_trace(search, transform, ref);
}

bool vl_is_blocked_short_of_end(const snapshot *state, const volley_ray *ray, statistics *stats,
                                primitive_slot *blocker) {
    trace self;
    begin_trace(&self, state, &ray->filter, stats, ray->start, ray->end, true);
    if (ray->filter.target_entity)
        vl_bound_by_target(&self);
    self.search.visit = visit_short_of_end;
    if (self.search.t_max >= 0)
        vl_search_world(&self.search);
    if (self.best.outcome != VOLLEY_CLEAR)
        *blocker = self.best.ref.slot;
    return self.best.outcome != VOLLEY_CLEAR;
}

void vl_bound_by_target(trace *self) {
    float time = vl_time_of_target(&self->search);
    self->before = max_f(time, 0);
    self->search.t_max = min_f(time, 1);
}
