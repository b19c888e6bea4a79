#include "traverse/trace.h"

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
    search_world(&self.search);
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
    } else if (ref->primitive.is_triangle) {
        vec start = point_to_local(transform, search->start), move = direction_to_local(transform, search->move);
        ordered_ray ray = order_ray(&start, &move);
        crossing crossed = ray_crosses(&ray, ref->primitive.corners, culls_back_faces(search, ref));
        result = crossed.meets ? MEETS : MISSES;
        found->impact.time = min_d(crossed.time, 1);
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

void vl_bound_by_target(trace *self) {
    const volley_filter *filter = self->search.filter.given;
    const snapshot *state = self->search.state;
    uint32_t index = next_of_entity(state, filter->target_entity, NO_INDEX);
    if (index == NO_INDEX)
        return;
    volley_filter open = {.flags = filter->flags & VOLLEY_CULL_BACK_FACES};
    trace to_target;
    to_target.search = search_like(&self->search, vl_visit_for_trace, self->search.move);
    to_target.search.filter = filter_of(state, &open, VOLLEY_OBJECT_NOT_TRACED);
    clear_trace(&to_target, false);
    for (; index != NO_INDEX; index = next_of_entity(state, filter->target_entity, index))
        search_object(&to_target.search, index);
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
    search_world(&still.search);
    return still.best.outcome == VOLLEY_INSIDE;
}
