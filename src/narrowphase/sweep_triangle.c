// Closed forms for a box, sphere or capsule that starts clear of a triangle.
#include "narrowphase/sweep.h"

// The thirteen separating axes of a box and a triangle, in the box's local space and not of unit length. They are kept
// as arrays, with one more to make the count even, so that the compiler takes two at a time and no step branches.
enum { AXES = 14 };

typedef struct box_axes {
    double x[AXES], y[AXES], z[AXES];
    double low[AXES], high[AXES]; // The triangle's span along each
} box_axes;

ALWAYS_INLINE void set_axis(box_axes *axes, int i, vec axis, double first, double second) {
    axes->x[i] = axis.x;
    axes->y[i] = axis.y;
    axes->z[i] = axis.z;
    axes->low[i] = min_d(first, second);
    axes->high[i] = max_d(first, second);
}

ALWAYS_INLINE void list_axes(const vec corners[3], vec normal, box_axes *axes) {
    vec low = lower(lower(corners[0], corners[1]), corners[2]), high = upper(upper(corners[0], corners[1]), corners[2]);
    set_axis(axes, 0, normal, dot(normal, corners[0]), dot(normal, corners[0]));
    set_axis(axes, 1, (vec){0, 0, 1}, low.z, high.z);
    set_axis(axes, 2, (vec){1, 0, 0}, low.x, high.x);
    set_axis(axes, 3, (vec){0, 1, 0}, low.y, high.y);
    set_axis(axes, AXES - 1, (vec){0, 1, 0}, low.y, high.y);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        vec on = corners[i], side = sub(corners[(i + 1) % 3], on), off = corners[(i + 2) % 3];
        set_axis(axes, 4 + 3 * i, (vec){0, -side.z, side.y}, side.y * on.z - side.z * on.y,
                 side.y * off.z - side.z * off.y);
        set_axis(axes, 5 + 3 * i, (vec){side.z, 0, -side.x}, side.z * on.x - side.x * on.z,
                 side.z * off.x - side.x * off.z);
        set_axis(axes, 6 + 3 * i, (vec){-side.y, side.x, 0}, side.x * on.y - side.y * on.x,
                 side.x * off.y - side.y * off.x);
    }
}

// When the box touches along each axis, and when it is surely deeper than a graze. The sum of an axis's coordinates
// stands in for its length. An axis of no length is widened by far more than its speed, so it allows all times.
typedef struct box_times {
    double enter[AXES], leave[AXES], deep_enter[AXES], deep_leave[AXES];
} box_times;

ALWAYS_INLINE void time_axes(const box_axes *axes, vec half_extents, vec move, double graze, box_times *times) {
    for (int i = 0; i < AXES; i++) {
        vec axis = {axes->x[i], axes->y[i], axes->z[i]}, size = absolute(axis);
        double speed = dot(axis, move), middle = copysign(0.5, speed) * (axes->low[i] + axes->high[i]),
               inverse = 1 / (fabs(speed) + 1e-250);
        double half = 0.5 * (axes->high[i] - axes->low[i]) + dot(size, half_extents) + 1e-200,
               deep = half - graze * (size.x + size.y + size.z);
        times->enter[i] = (middle - half) * inverse;
        times->leave[i] = (middle + half) * inverse;
        times->deep_enter[i] = (middle - deep) * inverse;
        times->deep_leave[i] = (middle + deep) * inverse;
    }
}

bool vl_sweep_box_triangle(const convex *mover, vec move, double skin, const convex *triangle,
                           const tolerance *tolerance, double t_max, test_result *result, impact *impact) {
    vec corners[3];
    UNROLLED
    for (int i = 0; i < 3; i++)
        corners[i] = into_axes(mover, sub(triangle->corners[i], mover->origin));
    vec by = into_axes(mover, move), normal = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
    // Sliding on the triangle's plane, or leaving it.
    double height = dot(normal, corners[0]), clearance = fabs(height) - dot(absolute(normal), mover->size);
    *result = MISSES;
    double least = min_d(clearance, clearance - copysign(1, height) * dot(normal, by)), touch = mover->radius + skin;
    if (touch > 0)
        return least >= (touch - tolerance->graze) * length(normal);
    if (least >= -tolerance->graze * magnitude(normal))
        return true;
    box_axes axes;
    box_times times;
    list_axes(corners, normal, &axes);
    time_axes(&axes, mover->size, by, tolerance->graze, &times);
    double enter = 0, leave = t_max, deep_enter = 0, deep_leave = 1;
    UNROLLED
    for (int i = 0; i < AXES - 1; i++) {
        enter = max_d(enter, times.enter[i]);
        leave = min_d(leave, times.leave[i]);
        deep_enter = max_d(deep_enter, times.deep_enter[i]);
        deep_leave = min_d(deep_leave, times.deep_leave[i]);
    }
    if (enter > leave)
        return true;
    if (enter == 0 || deep_enter >= deep_leave)
        return false;
    uint32_t latest = 0;
    UNROLLED
    for (int i = 0; i < AXES - 1; i++)
        latest |= (uint32_t)(times.enter[i] >= enter) << i;
    latest = lowest_bit(latest);
    vec axis = {axes.x[latest], axes.y[latest], axes.z[latest]};
    *result = MEETS;
    impact->time = enter;
    impact->normal = out_of_axes(mover, scaled(axis, copysign(1, -dot(axis, by)) / length(axis)));
    return true;
}

// A ball of `radius` moves from the origin against pieces of a target.
typedef struct ball_sweep {
    vec move;
    double radius, time;
    vec normal;  // From the closest point, and `radius` long
    vec closest; // On the triangle
    bool found, overlaps;
} ball_sweep;

// The ball against the segment from `base` by `along`: first the cylinder around its line, then if that is met beyond
// an end, the ball around that end. Returns where along the segment an earlier contact is, or -1.
static double sweep_segment(ball_sweep *self, vec base, vec along) {
    double inverse = 1 / dot(along, along), from = -dot(base, along) * inverse, by = dot(self->move, along) * inverse;
    vec offset = negated(add_scaled(base, along, from));
    double enter = 0, leave;
    if (dot(offset, offset) > self->radius * self->radius) {
        if (!ball_interval(offset, add_scaled(self->move, along, -by), self->radius, &enter, &leave) || leave < 0 ||
            enter > self->time)
            return -1;
        enter = max_d(enter, 0);
    }
    double place = from + enter * by;
    if (place < 0 || place > 1) {
        place = place > 1;
        vec to_end = add_scaled(base, along, place);
        enter = 0;
        if (dot(to_end, to_end) > self->radius * self->radius &&
            (!ball_interval(negated(to_end), self->move, self->radius, &enter, &leave) || leave < 0 ||
             enter > self->time))
            return -1;
    }
    self->overlaps |= enter <= 0;
    self->found = true;
    self->time = enter;
    self->normal = sub(scaled(self->move, enter), add_scaled(base, along, place));
    return place;
}

// A capsule against an edge is its centre's ball against the parallelogram of the edge and the axis. It is met on its
// flat side, or else on one of the borders that the ball is beyond when it reaches the parallelogram's plane.
static void sweep_capsule_edge(ball_sweep *self, vec corner, vec side, vec half_axis) {
    // Most edges are passed at a distance, which shows square to the edge and the move.
    vec aside = cross(side, self->move);
    double passing = fabs(dot(aside, corner)) - fabs(dot(aside, half_axis));
    if (passing > 0 && passing * passing > self->radius * self->radius * dot(aside, aside) * (1 + 0x1p-20) &&
        dot(aside, aside) > 0x1p-40 * dot(side, side) * dot(self->move, self->move))
        return;
    vec base = sub(corner, half_axis), axis = scaled(half_axis, 2), normal = cross(side, axis);
    double squared = dot(normal, normal), along_side = 0.5, along_axis = 0.5;
    bool parallel = squared <= 0x1p-40 * dot(side, side) * dot(axis, axis);
    if (!parallel) {
        double size = sqrt(squared), height = -dot(normal, base), sign = copysign(1, height),
               speed = -sign * dot(normal, self->move);
        double above = fabs(height) - self->radius * size, enter = above > 0 ? above / speed : 0;
        if (above > 0 && (speed <= 0 || enter > self->time))
            return;
        vec there = sub(scaled(self->move, enter), base);
        along_side = dot(cross(there, axis), normal) / squared;
        along_axis = dot(cross(side, there), normal) / squared;
        if (along_side >= 0 && along_side <= 1 && along_axis >= 0 && along_axis <= 1) {
            *self = (ball_sweep){self->move,
                                 self->radius,
                                 enter,
                                 scaled(normal, sign * self->radius / size),
                                 add_scaled(corner, side, along_side),
                                 true,
                                 self->overlaps || enter <= 0};
            return;
        }
    }
    for (int far = 0; far < 2; far++) {
        if ((parallel || (far ? along_side > 1 : along_side < 0)) &&
            sweep_segment(self, add_scaled(base, side, far), axis) >= 0)
            self->closest = add_scaled(corner, side, far);
        double place = parallel || (far ? along_axis > 1 : along_axis < 0)
                           ? sweep_segment(self, add_scaled(base, axis, far), side)
                           : -1;
        if (place >= 0)
            self->closest = add_scaled(corner, side, place);
    }
}

// Bit i is set if the point lies beyond edge i, seen along the normal.
static inline uint32_t edges_passed(const vec corners[3], vec normal, vec point) {
    uint32_t passed = 0;
    for (uint32_t i = 0; i < 3; i++)
        passed |= (uint32_t)(dot(cross(sub(corners[(i + 1) % 3], corners[i]), sub(point, corners[i])), normal) < 0)
                  << i;
    return passed;
}

// The face is met first, when the capsule's nearer end reaches the plane, or not at all. Otherwise it is an edge.
bool vl_sweep_capsule_triangle(const convex *mover, vec move, double skin, const convex *triangle,
                               const tolerance *tolerance, double t_max, test_result *result, impact *impact) {
    const vec corners[3] = {sub(triangle->corners[0], mover->origin), sub(triangle->corners[1], mover->origin),
                            sub(triangle->corners[2], mover->origin)};
    vec front = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0])),
        half_axis = scaled(mover->axes.z, mover->size.z);
    vec normal = scaled(front, copysign(1, -dot(front, corners[0])) / length(front));
    double height = -dot(normal, corners[0]), tilt = dot(normal, half_axis), speed = -dot(normal, move);
    ball_sweep self = {.move = move, .radius = mover->radius + skin, .time = t_max};
    double above = height - fabs(tilt) - self.radius, enter = above > 0 ? above / speed : 0;
    *result = MISSES;
    if (min_d(above, above - speed) >= -tolerance->graze || enter > t_max)
        return true;
    vec nearest = add_scaled(scaled(move, enter), half_axis, height < fabs(tilt) ? -height / tilt : -copysign(1, tilt));
    uint32_t passed = edges_passed(corners, front, nearest);
    if (!passed) {
        self = (ball_sweep){
            move, self.radius, enter, scaled(normal, self.radius), add_scaled(nearest, normal, -self.radius),
            true, enter <= 0};
    } else if (mover->size.z == 0) {
        FOR_EACH_BIT (i, passed) {
            vec side = sub(corners[(i + 1) % 3], corners[i]);
            double place = sweep_segment(&self, corners[i], side);
            self.closest = place >= 0 ? add_scaled(corners[i], side, place) : self.closest;
        }
    } else {
        for (int i = 0; i < 3; i++)
            sweep_capsule_edge(&self, corners[i], sub(corners[(i + 1) % 3], corners[i]), half_axis);
    }
    if (!self.found)
        return true;
    if (self.overlaps)
        return false;
    impact->normal = scaled(self.normal, 1 / self.radius);
    if (!surely_sinks(impact->normal, scaled(move, 1 - self.time), self.radius, tolerance->graze))
        return false;
    *result = MEETS;
    impact->time = self.time;
    impact->point = add(self.closest, mover->origin);
    impact->has_point = true;
    return true;
}
