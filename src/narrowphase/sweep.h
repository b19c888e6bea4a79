// The narrow phase of moving shapes, in double precision.
//
// The gap between a mover and one primitive is a convex function of time. The primitive blocks the move only if the gap
// falls a tolerance below the skin, or below the starting gap if that is less; contact is then where it first reached
// the skin. So a graze is set aside for each primitive on its own, and a shape slides over seams.
//
// Each graze may sink the mover a little deeper, until the gap is at its floor and every move that is not exactly
// tangent is blocked. So a hit's end is lifted off the surface when the mover has sunk, which gives the next slide room
// again.
#ifndef VOLLEY_NARROWPHASE_SWEEP_H
#define VOLLEY_NARROWPHASE_SWEEP_H

#include "narrowphase/convex.h"
#include "narrowphase/ray.h"

// The tolerances of a pair. They depend on the two bodies and not on the move, so that what one move allows the next
// one does not call inside.
typedef struct tolerance {
    double graze;  // Sinking less than this counts as tangent
    double floor;  // However many grazes add up, the gap stays above this
    double inside; // A start below this gap is inside
    double noise;
    bool small; // The mover is so thin that rounding its position can matter
} tolerance;

static inline tolerance tolerance_of(const convex *mover, const convex *target) {
    double size = mover->reach + target->reach + (target->kind == CORE_TRIANGLE ? 0 : magnitude(target->origin));
    double rounding = 0x1p-23 * size, unit = min_d(rounding, mover->inradius / 8);
    // A mover with no volume cannot sink in before it is through, so it is stopped a hair short.
    if (mover->inradius < 0x1p-32 * size)
        return (tolerance){2 * rounding, 0x1p-36 * size, -4 * rounding, DOUBLE_NOISE * size, true};
    return (tolerance){2 * unit, -2 * unit, -4 * unit, DOUBLE_NOISE * size, unit < rounding};
}

// The gap that a move from this starting gap must fall below to be blocked.
static inline double blocking_gap(const tolerance *tolerance, double skin, double start) {
    return max_d(min_d(skin, start) - tolerance->graze, min_d(tolerance->floor, start - tolerance->noise));
}

typedef struct impact {
    double time;
    vec normal;
    vec point;   // On the target's surface, if `has_point`
    double sunk; // How far into its skin the mover starts, if at all
    bool has_point;
    bool well_over_face; // The contact is on a flat side, at least a skin from its border
    bool lifts;          // The end is to be lifted off the surface
    bool fragile;        // Set, never cleared: rounding an end position could take it inside this primitive
} impact;

// How far a hit's end stays off the surface when the mover is at `position`: over twice what rounding can undo.
static inline double end_gap(const convex *mover, vec position) {
    return 0x1p-22 * (magnitude(position) + mover->reach);
}

// A contact after `t_max` may be reported as a miss.
test_result vl_sweep(const convex *mover, vec move, double skin, const convex *target, double t_max, impact *impact);

// Closed forms against a triangle, for the plain cases. They return false to leave a case to the general method.
bool vl_sweep_box_triangle(const convex *mover, vec move, double skin, const convex *triangle,
                           const tolerance *tolerance, double t_max, test_result *result, impact *impact);
bool vl_sweep_capsule_triangle(const convex *mover, vec move, double skin, const convex *triangle,
                               const tolerance *tolerance, double t_max, test_result *result, impact *impact);

// The same for a box, sphere or capsule against any primitive that has few enough planes.
bool vl_sweep_planes(const convex *mover, vec move, double skin, const convex *target, const tolerance *tolerance,
                     double t_max, test_result *result, impact *impact);

// Whether the gap is less than `distance`, and if so what it is.
bool vl_is_within(const convex *mover, const convex *target, double distance, gap *found);

// Whether the rest of a move surely takes it `graze` past a contact at `radius` from the target's core. The target
// holds the ball of that radius around its closest point, so it is enough to get into that ball.
static inline bool surely_sinks(vec normal, vec rest, double radius, double graze) {
    double squared = dot(rest, rest), approach = -radius * dot(normal, rest), time = min_d(approach / squared, 1);
    return radius > graze && approach > 0 && time * (2 * approach - time * squared) > 2 * radius * graze;
}

// A turn about an axis.
typedef struct turn {
    vec pivot, axis; // The axis has unit length
    double angle;    // Not negative
} turn;

void vl_turn_convex(const convex *body, const turn *turn, double angle, convex *turned_body);

// How far the lowest point of a body along `up` gets below where it starts, over the whole turn.
double vl_turn_sinks(const convex *body, const turn *turn, vec up);

// As vl_sweep, with times as angles. The start must not be inside.
bool vl_turn_meets(const convex *mover, const turn *turn, double skin, const convex *target, double t_max,
                   impact *impact);

#endif
