#include "referee.h"
#include "brute_force.h"
#include <math.h>

static double tolerance_of(const workload *work) {
    return TOLERANCE * work->level->unit;
}

bool answers_agree(const workload *work, segment request, answer a, answer b) {
    // Each engine's walkers go their own ways from the same starts, so only the first steps could be compared.
    if (work->spec.job == MOVES)
        return true;
    bool has_fraction = a.found && (work->spec.job == CLOSEST_RAYS || work->spec.job == SWEEPS);
    return a.found == b.found &&
           (!has_fraction ||
            fabsf(a.fraction - b.fraction) * point_distance(point_of(request.start), point_of(request.end)) <=
                tolerance_of(work));
}

static void make_mover(const workload_spec *spec, double shrunk, body *mover) {
    if (spec->job >= SWEEPS && spec->radius == 0)
        body_box(mover, point_minus(point_of(spec->half_extents), (point){shrunk, shrunk, shrunk}));
    else
        body_capsule(mover, spec->job >= SWEEPS ? spec->radius - shrunk : 0, spec->half_extents.z);
}

static bool count_is_right(const workload *work, point centre, uint32_t count) {
    uint32_t surely = 0, perhaps = 0;
    body probe, box;
    body_capsule(&probe, 0, 0);
    for (uint32_t i = 0; i < work->spec.box_count; i++) {
        make_object(work, 0, i, 0, &box);
        double distance = body_distance_at_least(&probe, centre, centre, &box) > work->spec.radius + 1
                              ? INFINITY
                              : body_distance(&probe, centre, centre, &box);
        surely += distance <= work->spec.radius - 1e-6;
        perhaps += distance <= work->spec.radius + 1e-6;
    }
    return count >= surely && count <= perhaps;
}

// The triangles of a brush or of a transformed mesh are off by their rounding, so a ray that grazes them can be clear
// of the objects themselves. It is taken to be so if it clears the triangles when shifted by `slack` in some direction.
static bool can_be_clear(const scenery *around, const body *mover, point from, point to, double slack) {
    // A start that is inside by less than its own rounding is on the surface, and may leave it.
    const double skipped = tolerance_of(around->work) / 4 / point_distance(from, to);
    if (!comes_within(around, mover, point_plus(from, point_minus(to, from), fmin(skipped, 1)), to, 0, SURE_BLOCKERS))
        return true;
    for (int i = 0; slack > 0 && i < 27; i++) {
        int steps[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        point shift = {steps[0], steps[1], steps[2]};
        if (!comes_within(around, mover, point_plus(from, shift, slack), point_plus(to, shift, slack), 0,
                          SURE_BLOCKERS))
            return true;
    }
    return false;
}

// The share of the way at which a ray enters an object that is grown by `growth`, or 1 if it never does.
static double entry_into(const scenery *around, uint32_t object, double growth, point from, point to) {
    body ray, target;
    body_capsule(&ray, 0, 0);
    make_object(around->work, around->frame, object, growth, &target);
    if (body_distance(&ray, from, from, &target) <= 0)
        return 0;
    double outside = 0, inside = 1;
    for (int step = 0; step < 48; step++) {
        double middle = (outside + inside) / 2;
        if (body_distance(&ray, from, point_plus(from, point_minus(to, from), middle), &target) <= 0)
            inside = middle;
        else
            outside = middle;
    }
    return inside;
}

// How far the target is inside the observer's range and view cone, as a distance. It is negative outside them.
static double depth_in_view(const workload *work, const person *observer, point target) {
    point facing = point_of(observer->facing), offset = point_minus(target, point_of(observer->eye));
    double distance = sqrt(point_dot(offset, offset)),
           ahead = point_dot(offset, facing) / sqrt(point_dot(facing, facing));
    return fmin(work->spec.move_length - distance, ahead - cos(FIELD_OF_VIEW / 2.0) * distance);
}

// Only what comes before the target's body blocks. That body is shrunk to judge a blocked ray, and grown to judge a
// clear one, so that a tie can go either way.
static bool any_hit_is_right(scenery around, uint32_t index, point start, point end, bool blocked) {
    const workload *work = around.work;
    double margin = tolerance_of(work) / 4, slack = work->level->is_rounded ? margin : 0;
    if (has_trait(work, TRAIT_UPDATE)) {
        double depth = depth_in_view(work, &frame_people(work, around.frame)[work->pairs[index].observer], end);
        if (depth < (blocked ? margin : -margin))
            return blocked;
    }
    if (has_trait(work, TRAIT_BODIES)) {
        around.passed[0] = body_of(work, work->pairs[index].observer);
        around.passed[1] = body_of(work, work->pairs[index].target);
        double entry = entry_into(&around, around.passed[1], blocked ? -margin : margin, start, end);
        if (entry == 0)
            return !blocked;
        end = point_plus(start, point_minus(end, start), entry);
    }
    body ray;
    body_capsule(&ray, 0, 0);
    return blocked ? comes_within(&around, &ray, start, end, slack + 1e-6 * work->level->unit, POSSIBLE_BLOCKERS)
                   : can_be_clear(&around, &ray, start, end, slack);
}

// A hit must touch something, and the way up to it must not cut into anything.
static bool closest_hit_is_right(const scenery *around, point start, point end, answer given) {
    const workload *work = around->work;
    double tolerance = tolerance_of(work),
           slack = work->level->is_rounded && work->spec.job != SWEEPS ? tolerance / 4 : 0;
    body mover, slimmer;
    make_mover(&work->spec, 0, &mover);
    make_mover(&work->spec, tolerance / 4, &slimmer);
    if (!given.found)
        return can_be_clear(around, &slimmer, start, end, slack);
    point move = point_minus(end, start), contact = point_plus(start, move, given.fraction);
    double before = given.fraction - tolerance / point_distance(start, end);
    return comes_within(around, &mover, contact, contact, tolerance / 4, POSSIBLE_BLOCKERS) &&
           (before <= 0 || can_be_clear(around, &slimmer, start, point_plus(start, move, before), slack));
}

// A walker must end clear of everything, without having passed through anything, and stand only on something.
static bool move_is_right(const scenery *around, point start, answer given) {
    const workload *work = around->work;
    point end = point_of(given.position);
    body walker, centre;
    make_mover(&work->spec, tolerance_of(work) / 4, &walker);
    body_capsule(&centre, 0, 0);
    return !comes_within(around, &walker, end, end, 0, SURE_BLOCKERS) &&
           !comes_within(around, &centre, start, end, 0, SURE_BLOCKERS) &&
           (!given.found || comes_within(around, &walker, end, end,
                                         2 * WALK_SKIN * work->level->unit + tolerance_of(work), POSSIBLE_BLOCKERS));
}

bool answer_is_right(const workload *work, uint32_t frame, uint32_t index, answer given) {
    if (work->spec.job == REPLAY)
        return !given.found;
    segment request = answer_segment(work, frame, index);
    point start = point_of(request.start), end = point_of(request.end);
    scenery around = {work, frame, {UINT32_MAX, UINT32_MAX}};
    if (work->spec.job == NEIGHBOURS)
        return count_is_right(work, start, given.found);
    if (work->spec.job == MOVES)
        return move_is_right(&around, start, given);
    if (work->spec.job == ANY_RAYS)
        return any_hit_is_right(around, index, start, end, given.found);
    return closest_hit_is_right(&around, start, end, given);
}
