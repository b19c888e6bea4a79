// A translation and then a turn.
#include "narrowphase/contact.h"
#include "query/escape.h"

#define FULL_TURN 6.2831854f

typedef struct turn_search {
    search search; // Its mover is a ball around the whole turn
    const convex *mover;
    turn turn;
    double skin;
    trace_hit best; // Its fraction is of the angle
} turn_search;

static bool turns_past(const turn_search *self, const convex *target) {
    search at_start = self->search;
    at_start.mover = self->mover;
    return vl_is_past_seam(&at_start, target, &self->turn);
}

static void visit_for_turn(search *search, const transform *transform, const primitive_ref *ref) {
    turn_search *self = (turn_search *)search;
    convex target;
    primitive_convex(transform, ref, &target);
    if (is_behind(search, ref, self->mover, &target))
        return;
    if (vl_gap(self->mover, (vec){0, 0, 0}, &target).distance < tolerance_of(self->mover, &target).inside)
        return;
    trace_hit found = {.ref = *ref, .outcome = VOLLEY_HIT};
    if (!vl_turn_meets(self->mover, &self->turn, self->skin, &target,
                       self->turn.angle * min_d(self->best.fraction * (1 + 0x1p-22) + 0x1p-149, 1), &found.impact))
        return;
    if (self->skin > 0 && turns_past(self, &target))
        return;
    found.fraction = (float)(found.impact.time / self->turn.angle);
    if (self->best.outcome == VOLLEY_CLEAR || found.fraction < self->best.fraction ||
        (found.fraction == self->best.fraction && ref_wins_tie(search->state, ref, &self->best.ref)))
        self->best = found;
}

// The smaller of a ball around the axis and one around the mover.
static void ball_around_turn(const convex *mover, const turn *turn, convex *ball) {
    vec centre, half;
    vl_core_box(mover, &centre, &half);
    vec on_axis = add_scaled(turn->pivot, turn->axis, dot(sub(centre, turn->pivot), turn->axis));
    double arm = length(sub(centre, on_axis));
    *ball = (convex){.kind = CORE_BOX, .axes = identity_matrix(), .origin = turn->angle < 1 ? centre : on_axis};
    ball->radius = length(half) + mover->radius + arm * min_d(turn->angle, 1);
}

static volley_quat turned_rotation(volley_quat start, vec axis, double angle) {
    double sine, cosine, w = is_unrotated(start) ? 1 : start.w;
    sine_cosine(angle / 2, &sine, &cosine);
    vec own = {start.x, start.y, start.z}, by = scaled(axis, sine);
    vec v = add(add(scaled(own, cosine), scaled(by, w)), cross(by, own));
    w = cosine * w - dot(by, own);
    double inverse = 1 / sqrt(dot(v, v) + w * w);
    volley_vec3 part = narrow(scaled(v, inverse));
    return (volley_quat){part.x, part.y, part.z, (float)(w * inverse) + 0.0f};
}

// Writes the contact, and returns an angle a little short of it.
static double write_turn_hit(const turn_search *self, volley_hit *hit, volley_hit_detail *detail) {
    const trace_hit *best = &self->best;
    transform transform;
    convex target, there;
    transform_of(best->ref.object, &transform);
    primitive_convex(&transform, &best->ref, &target);
    vl_turn_convex(self->mover, &self->turn, best->impact.time, &there);
    vec normal = best->impact.normal, point = vl_contact_point(&there, (vec){0, 0, 0}, &target, normal);
    bool back = target.kind == CORE_TRIANGLE && dot(normalized(triangle_front(&target)), normal) < -0x1p-20;
    *hit = (volley_hit){VOLLEY_HIT,
                        1,
                        hit->end,
                        narrow(point),
                        narrow(normal),
                        primitive_object(&best->ref),
                        0,
                        best->ref.primitive.id,
                        primitive_contents(&best->ref),
                        material_at(&best->ref, point, normal),
                        back ? VOLLEY_HIT_BACK : 0};
    if (detail) {
        vl_describe_contact(&there, &target, point, normal, detail);
        detail->entity = best->ref.object->entity;
        detail->user = cold_at(self->search.state, best->ref.slot.object)->user;
    }
    double speed = fabs(dot(normal, cross(self->turn.axis, sub(point, self->turn.pivot))));
    return best->impact.time -
           min_d(2 * tolerance_of(self->mover, &target).graze / max_d(speed, 1e-300), min_d(best->impact.time, 0x1p-8));
}

static void trace_turn(const search *translation, const volley_motion *motion, convex *mover,
                       volley_motion_result *result, volley_hit_detail *detail) {
    mover->origin = add(widen(motion->end), translation->offset);
    vec axis = scaled(normalized(widen(motion->axis)), copysign(1, motion->angle));
    turn_search self = {search_like(translation, visit_for_turn, (vec){0, 0, 0}),
                        mover,
                        {widen(motion->pivot), axis, fabsf(motion->angle)},
                        motion->skin,
                        {.fraction = 1, .outcome = VOLLEY_CLEAR}};
    convex ball, there;
    ball_around_turn(mover, &self.turn, &ball);
    self.search.start = ball.origin;
    self.search.mover = &ball;
    vl_search_world(&self.search);
    double angle = self.best.outcome == VOLLEY_HIT ? write_turn_hit(&self, &result->hit, detail) : self.turn.angle;
    result->outcome = result->hit.outcome;
    result->turn_fraction = self.best.fraction;
    if (angle == 0)
        return;
    vl_turn_convex(mover, &self.turn, angle, &there);
    volley_volume ended = motion->volume;
    ended.rotation = result->rotation = turned_rotation(motion->volume.rotation, axis, angle);

    // Rounding the pose to float can sink it a hair into something that it only grazed.
    way_out settled = {.position = widen(narrow(sub(there.origin, out_of_axes(&there, widen(motion->offset)))))};
    search settling = search_like(translation, NULL, (vec){0, 0, 0});
    settling.start = settled.position;
    if (!(motion->filter.flags & VOLLEY_SKIP_INSIDE) && vl_set_mover(&settling, &ended, 0, &there) &&
        offset_mover(&settling, motion->offset, &there) && settling.mover &&
        vl_starts_inside(&settling, settling.start))
        (void)vl_escape(&settling, (escape_filter){NULL}, &settled);
    result->hit.end = narrow(settled.position);
}

void vl_trace_motion(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_motion *motion = request;
    volley_motion_result *written = result;
    volley_hit_detail *detail = capacity ? items : NULL;
    trace translation;
    convex mover;
    begin_trace(&translation, run->state, &motion->filter, &run->stats, motion->start, motion->end, false);
    *written = (volley_motion_result){.outcome = VOLLEY_INVALID};
    if (!move_is_valid(run->state, motion->start, motion->end, &motion->filter) || !point_in_range(motion->pivot) ||
        !point_in_range(motion->axis) || !(fabsf(motion->angle) <= FULL_TURN) ||
        (motion->angle != 0 && is_zero(widen(motion->axis))) ||
        !vl_set_mover(&translation.search, &motion->volume, motion->skin, &mover) || motion->reserved ||
        !offset_mover(&translation.search, motion->offset, &mover)) {
        write_invalid(motion->start, &written->hit, detail);
        return;
    }
    vl_search_world(&translation.search);
    vl_write_hit(&translation, &translation.best, motion->end, &written->hit, detail);
    written->outcome = written->hit.outcome;
    if (detail && written->outcome == VOLLEY_INSIDE)
        detail->stays_inside = vl_stays_inside(&translation.search);
    written->turn_fraction = written->outcome == VOLLEY_CLEAR ? 1 : 0;
    written->rotation = motion->volume.rotation;
    if (written->outcome == VOLLEY_CLEAR && motion->angle != 0)
        trace_turn(&translation.search, motion, &mover, written, detail);
}
