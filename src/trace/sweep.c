#include "trace/sweep.h"

bool vl_set_mover(search *search, const volley_volume *volume, float skin, convex *mover) {
    if (!size_in_range(skin) || !vl_convex_of_volume(volume, search->start, mover))
        return false;
    search->growth = skin;
    search->mover = is_bare_point(mover) && skin == 0 ? NULL : mover;
    return true;
}

// A mover that starts within its skin of a floor may slide along it. At a seam the next primitive would then come
// within the skin, although it lies in the same floor. So a primitive is passed over if it stays behind the plane of
// such a contact.
typedef struct seam_search {
    search search;
    const convex *target;
    const turn *turn;
    vec move;
} seam_search;

static void visit_touched(search *search, const transform *transform, const primitive_ref *ref) {
    const seam_search *self = (const seam_search *)search;
    convex touched;
    primitive_convex(transform, ref, &touched);
    tolerance of_touched = tolerance_of(search->mover, &touched), of_target = tolerance_of(search->mover, self->target);
    gap at;
    if (!vl_is_within(search->mover, &touched, search->growth, &at) || at.distance < of_touched.inside ||
        at.distance >= search->growth - of_touched.noise)
        return;
    double sinks = self->turn ? vl_turn_sinks(search->mover, self->turn, at.normal) : -dot(at.normal, self->move);
    double least = gap_along(search->mover, self->target, at.normal) - max_d(sinks, 0);
    if (least >= max_d(at.distance - max_d(of_touched.graze, of_target.graze), of_target.floor))
        search->t_max = SEARCH_OVER;
}

bool vl_is_past_seam(const search *search, const convex *target, const turn *turn) {
    seam_search self = {search_like(search, visit_touched, (vec){0, 0, 0}), target, turn, search->move};
    vl_search_world(&self.search);
    return self.search.t_max < 0;
}

// Nothing is passed over that the mover would touch without its skin, or meets well away from any seam.
static NEVER_INLINE bool slides_past(const search *search, const convex *target, const impact *found) {
    double radii = search->mover->radius + target->radius;
    if (found->time > 0 && surely_sinks(found->normal, scaled(search->move, 1 - found->time), radii + search->growth,
                                        search->growth + tolerance_of(search->mover, target).graze))
        return false;
    impact bare = {.fragile = false};
    return vl_sweep(search->mover, search->move, 0, target, 1, &bare) != MEETS && vl_is_past_seam(search, target, NULL);
}

// A mover that came through a one-sided triangle from behind can end with its centre in front and the rest still in the
// triangle. That has to be a valid start, so it is not inside. It only cannot go back.
static NEVER_INLINE test_result meet_cut_triangle(const search *search, const convex *triangle, impact *found) {
    vec front = normalized(triangle_front(triangle));
    double slight = 4 * tolerance_of(search->mover, triangle).graze;
    if ((search_flags(search) & VOLLEY_SKIP_INSIDE) || dot(front, search->move) >= -slight)
        return MISSES;
    *found = (impact){.normal = front};
    return MEETS;
}

test_result vl_test_mover(trace *self, const transform *transform, const primitive_ref *ref, trace_hit *found) {
    const search *search = &self->search;
    if (search->buried)
        return STARTS_INSIDE;
    convex target;
    primitive_convex(transform, ref, &target);
    bool is_triangle = target.kind == CORE_TRIANGLE, culls = is_triangle && culls_back_faces(search, ref);
    bool leaves = culls && dot(triangle_front(&target), search->move) > 0;
    if (culls && ((leaves && !search->counts_cuts) || is_behind(search, ref, search->mover, &target)))
        return MISSES;
    found->impact.fragile = false;
    test_result result = vl_sweep(search->mover, search->move, search->growth, &target, search->t_max, &found->impact);
    self->fragile |= found->impact.fragile;
    if (result == STARTS_INSIDE && culls && !search->counts_cuts)
        return meet_cut_triangle(search, &target, &found->impact);
    if (result != MEETS)
        return result;
    if (leaves || (float)found->impact.time > search->t_max ||
        (search->growth > 0 && !found->impact.well_over_face && slides_past(search, &target, &found->impact)))
        return MISSES;
    if (is_triangle) {
        vec front = triangle_front(&target);
        found->flags = dot(front, found->impact.normal) < -SQUARE_ANGLE * magnitude(front) ? VOLLEY_HIT_BACK : 0;
    }
    return MEETS;
}

bool vl_starts_inside(const search *model, vec position) {
    convex mover = *model->mover;
    trace still = {.search = search_like(model, vl_visit_for_trace, (vec){0, 0, 0}),
                   .best.outcome = VOLLEY_CLEAR,
                   .before = 0,
                   .any = true};
    place_mover(&still.search, &mover, position);
    still.search.growth = 0;
    vl_search_world(&still.search);
    return still.best.outcome == VOLLEY_INSIDE;
}

// A primitive is convex, so it holds all of a move if it holds both ends.
static void visit_holders(search *search, const transform *transform, const primitive_ref *ref) {
    trace_hit found;
    passage passage;
    if (!vl_test_primitive((trace *)search, transform, ref, &found, &passage) || found.outcome != VOLLEY_INSIDE)
        return;
    bool holds_end = !search->mover && passage.leave > 1;
    if (search->mover) {
        convex target;
        primitive_convex(transform, ref, &target);
        gap at = search->buried ? gap_to(search, &target) : vl_gap(search->mover, search->move, &target);
        holds_end = at.distance + (search->buried ? dot(at.normal, search->move) : 0) <
                    tolerance_of(search->mover, &target).inside;
    }
    if (holds_end)
        search->t_max = SEARCH_OVER;
}

bool vl_stays_inside(const search *model) {
    trace holders = {.search = search_like(model, visit_holders, model->move)};
    holders.search.t_max = 0;
    vl_search_world(&holders.search);
    return holders.search.t_max < 0;
}

void vl_retrace(const search *model, vec move, double skin, trace *found) {
    found->search = search_like(model, vl_visit_for_trace, move);
    found->search.growth = skin;
    clear_trace(found, false);
    vl_search_world(&found->search);
}
