// A turning mover against one primitive, by conservative advancement (Mirtich, 1996): a plane parts the two, and the
// mover turns only as far as no vertex could have crossed it. So it never passes through anything, however thin.
#include "narrowphase/sweep.h"

enum { MAX_STEPS = 2048 };

static vec turned_by(vec v, vec axis, double sine, double cosine) {
    return add(add_scaled(scaled(v, cosine), cross(axis, v), sine), scaled(axis, dot(axis, v) * (1 - cosine)));
}

void vl_turn_convex(const convex *body, const turn *turn, double angle, convex *turned_body) {
    double sine, cosine;
    sine_cosine(angle, &sine, &cosine);
    *turned_body = *body;
    turned_body->rotated = true;
    turned_body->origin = add(turn->pivot, turned_by(sub(body->origin, turn->pivot), turn->axis, sine, cosine));
    turned_body->axes =
        (matrix){turned_by(body->axes.x, turn->axis, sine, cosine), turned_by(body->axes.y, turn->axis, sine, cosine),
                 turned_by(body->axes.z, turn->axis, sine, cosine)};
}

// How far a body can turn before a vertex sinks `room` below the lowest one, along `up`. A vertex's height is a sine
// wave, which stays above the parabola that has its value, its slope and its greatest curvature.
static double safe_angle(const convex *body, vec pivot, vec axis, vec up, double room) {
    double lowest, highest, angle = INFINITY, lean = length(cross(axis, up));
    vl_core_range(body, up, &lowest, &highest);
    for (uint32_t i = 0; i < vl_core_vertex_count(body); i++) {
        vec vertex = vl_core_vertex(body, i), velocity = cross(axis, sub(vertex, pivot));
        double height = max_d(dot(vertex, up) - lowest, 0) + room, slope = dot(velocity, up),
               curvature = length(velocity) * lean;
        if (2 * curvature <= height)
            continue;
        double root = sqrt(slope * slope + 2 * curvature * height);
        angle = min_d(angle, slope < 0 ? 2 * height / (root - slope) : (root + slope) / curvature);
    }
    return angle;
}

// A vertex's height changes by rise * sin(a) + sag * (1 - cos(a)), which is least at the end or where it turns back.
double vl_turn_sinks(const convex *body, const turn *turn, vec up) {
    const double half_turn = 3.141592653589793;
    double lowest, highest, sine, cosine, deepest = 0;
    vl_core_range(body, up, &lowest, &highest);
    sine_cosine(turn->angle, &sine, &cosine);
    for (uint32_t i = 0; i < vl_core_vertex_count(body); i++) {
        vec vertex = vl_core_vertex(body, i), velocity = cross(turn->axis, sub(vertex, turn->pivot));
        double rise = dot(velocity, up), sag = dot(cross(turn->axis, velocity), up);
        bool falls_first = rise <= 0, rises_last = rise * cosine + sag * sine >= 0;
        bool turns_back = turn->angle < half_turn ? falls_first && rises_last : falls_first || rises_last;
        double change = turns_back ? sag - sqrt(rise * rise + sag * sag) : rise * sine + sag * (1 - cosine);
        deepest = max_d(deepest, lowest - dot(vertex, up) - change);
    }
    return deepest;
}

bool vl_turn_meets(const convex *mover, const turn *turn, double skin, const convex *target, double t_max,
                   impact *impact) {
    tolerance tolerance = tolerance_of(mover, target);
    gap at = vl_gap(mover, (vec){0, 0, 0}, target);
    // A start that has already sunk to the floor gets a little more, or rounding alone would stop a tangent turn.
    double blocking = min_d(blocking_gap(&tolerance, skin, at.distance),
                            tolerance.floor < 0 ? at.distance - tolerance.graze / 64 : INFINITY);
    double lever = length(sub(mover->origin, turn->pivot)) + 2 * mover->reach, angle = 0;
    convex now = *mover;
    for (int step = 0; step < MAX_STEPS; step++) {
        // The plane may stay with the target, or turn with the mover. Both are safe, so the longer step is.
        double room = max_d(at.distance - blocking, 0);
        double safe = max_d(safe_angle(&now, turn->pivot, turn->axis, at.normal, room),
                            safe_angle(target, turn->pivot, negated(turn->axis), negated(at.normal), room));
        if (angle + safe > t_max)
            return false;
        if (safe * lever < tolerance.graze / 4 || (room < tolerance.graze / 256 && step > 0))
            break;
        angle += safe;
        vl_turn_convex(mover, turn, angle, &now);
        at = vl_gap(&now, (vec){0, 0, 0}, target);
    }
    impact->time = angle;
    impact->normal = at.normal;
    impact->has_point = false;
    return true;
}
