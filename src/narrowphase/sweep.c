// Any convex mover against any convex primitive.
#include "narrowphase/sweep.h"

enum { MAX_STEPS = 64 };

// Two bodies with sharp edges and no skin: separating axes answer everything.
static test_result sweep_sharp(const convex *mover, vec move, const convex *target, const tolerance *tolerance,
                               impact *impact) {
    axis_sweep sweep = {.move = move, .touch = max_d(2 * tolerance->floor, 0), .block = tolerance->floor};
    vl_sweep_axes(mover, target, &sweep);
    if (sweep.blocks && sweep.start.distance < tolerance->floor) {
        if (sweep.start.distance < tolerance->inside)
            return STARTS_INSIDE;
        impact->fragile = true;
        sweep.block = sweep.start.distance - tolerance->noise;
        vl_sweep_axes(mover, target, &sweep);
    }
    impact->time = sweep.time;
    impact->sunk = -sweep.start.distance;
    impact->normal = sweep.normal;
    return sweep.blocks ? MEETS : MISSES;
}

// Newton's method on the gap, from a time where it is known. The gap is convex, so no step overshoots, and a flat
// contact takes one. Returns false if the gap stays above `wanted` until `t_max`.
static bool advance_to(const convex *mover, vec move, const convex *target, double wanted, double t_max, double noise,
                       double *time, gap *at) {
    for (int step = 0; step < MAX_STEPS && at->distance - wanted > noise; step++) {
        double speed = -dot(at->normal, move);
        if (speed <= 0 || at->distance - wanted > speed * (t_max - *time))
            return false;
        *time += (at->distance - wanted) / speed;
        vec point;
        at->distance =
            vl_core_distance(mover, scaled(move, *time), target, &at->normal, &point) - mover->radius - target->radius;
    }
    return true;
}

static bool gets_below(const convex *mover, vec move, const convex *target, const tolerance *tolerance, double blocking,
                       double time, gap at) {
    double radii = mover->radius + target->radius;
    if (dot(at.normal, move) >= 0)
        return false;
    if (radii + blocking > 0x1p14 * tolerance->noise)
        return surely_sinks(at.normal, scaled(move, 1 - time), at.distance + radii, at.distance - blocking) ||
               advance_to(mover, move, target, blocking, 1, tolerance->noise, &time, &at);
    axis_sweep cores = {.move = move, .block = radii + blocking};
    vl_sweep_axes(mover, target, &cores);
    return cores.blocks;
}

static test_result sweep_rounded(const convex *mover, vec move, double skin, const convex *target,
                                 const tolerance *tolerance, double t_max, impact *impact) {
    gap at = vl_gap(mover, (vec){0, 0, 0}, target);
    if (at.distance < tolerance->inside)
        return STARTS_INSIDE;
    impact->fragile |= at.distance < tolerance->floor;
    impact->sunk = skin - at.distance;
    double blocking = blocking_gap(tolerance, skin, at.distance), time = 0;
    if (!advance_to(mover, move, target, max_d(skin, 2 * tolerance->floor), t_max, 16 * tolerance->noise, &time, &at) ||
        !gets_below(mover, move, target, tolerance, blocking, time, at))
        return MISSES;
    impact->time = time;
    impact->normal = at.normal;
    return MEETS;
}

static test_result sweep_pair(const convex *mover, vec move, double skin, const convex *target,
                              const tolerance *tolerance, double t_max, impact *impact) {
    bool sharp = mover->radius + target->radius + skin == 0;
    if (mover->kind == CORE_BOX && !tolerance->small) {
        test_result result;
        if (target->kind == CORE_TRIANGLE &&
            (core_is_segment(mover)
                 ? vl_sweep_capsule_triangle(mover, move, skin, target, tolerance, t_max, &result, impact)
                 : vl_sweep_box_triangle(mover, move, skin, target, tolerance, t_max, &result, impact)))
            return result;
        if (vl_sweep_planes(mover, move, skin, target, tolerance, t_max, &result, impact))
            return result;
    }
    return sharp ? sweep_sharp(mover, move, target, tolerance, impact)
                 : sweep_rounded(mover, move, skin, target, tolerance, t_max, impact);
}

// An end that cannot be stepped back far enough is lifted if grazes may have sunk the mover, or if its move was meant
// to be tangent. One that was put well within its skin stays there, so that nothing creeps while it rests.
static bool needs_lift(const convex *mover, vec move, double skin, double graze, const impact *impact) {
    double gap = end_gap(mover, mover->origin), speed = -dot(impact->normal, move), slight = 4 * max_d(graze, gap);
    if (impact->time * speed >= gap)
        return false;
    return (impact->sunk > gap / 4 && (impact->sunk < slight || impact->sunk > skin)) ||
           speed < min_d(slight, magnitude(move) / 16);
}

test_result vl_sweep(const convex *mover, vec move, double skin, const convex *target, double t_max, impact *impact) {
    tolerance tolerance = tolerance_of(mover, target);
    impact->sunk = 0;
    impact->has_point = impact->well_over_face = false;
    impact->fragile |= tolerance.small;
    // Just past the limit, so that a contact that rounds to it is still found.
    t_max = min_d(t_max * (1 + 0x1p-22) + 0x1p-149, 1);
    test_result result = sweep_pair(mover, move, skin, target, &tolerance, t_max, impact);
    impact->lifts = result == MEETS && needs_lift(mover, move, skin, tolerance.graze, impact);
    return result;
}
