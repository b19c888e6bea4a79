// Closed forms for a box, sphere or capsule that starts clear of a triangle.
#include "kernel/sweep.h"

// The thirteen separating axes of a box and a triangle, in the box's frame and not of unit length.
typedef struct box_sweep {
    vec half_extents, move;
    double graze;
    double enter, deep_enter, deep_leave, leave;
    vec normal;
    bool grazes;
} box_sweep;

// The triangle spans `low` to `high` along the axis. The axis's length is between its largest coordinate and the sum of
// them, which stand in for it on whichever side is safe.
ALWAYS_INLINE void cut_by_axis(box_sweep *self, vec axis, double low, double high) {
    vec size = absolute(axis);
    double reach = dot(size, self->half_extents), speed = dot(axis, self->move), sign = copysign(1, speed);
    double middle = sign * (low + high) / 2, half = (high - low) / 2 + reach;
    double near = middle - half, far = middle + half, least = self->graze * magnitude(size),
           most = self->graze * (size.x + size.y + size.z);
    speed = fabs(speed);
    self->grazes |= (most > 0) & ((near + least >= speed) | (far <= least));
    double inverse = 1 / (speed + 1e-300), enter = near * inverse;
    bool counts = most > 0;
    self->deep_enter = max_d(self->deep_enter, counts ? (near + most) * inverse : 0);
    self->deep_leave = min_d(self->deep_leave, counts ? (far - most) * inverse : 1);
    self->leave = min_d(self->leave, counts ? far * inverse : 1);
    if (enter > self->enter) {
        self->enter = enter;
        self->normal = scaled(axis, -sign);
    }
}

ALWAYS_INLINE void cut_by_edge_axis(box_sweep *self, vec axis, vec on_edge, vec opposite) {
    double first = dot(axis, on_edge), second = dot(axis, opposite);
    cut_by_axis(self, axis, min_d(first, second), max_d(first, second));
}

bool vl_sweep_box_triangle(const convex *mover, vec move, const convex *triangle, const tolerance *tolerance,
                           double limit, meeting *result, impact *impact) {
    vec corners[3];
    for (int i = 0; i < 3; i++)
        corners[i] = into_axes(mover, sub(triangle->corners[i], mover->origin));
    box_sweep self = {mover->size, into_axes(mover, move), tolerance->graze, 0, 0, 1, 1, {0, 0, 0}, false};
    vec normal = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
    cut_by_edge_axis(&self, normal, corners[0], corners[0]);
    *result = MISSES;
    if (self.grazes || self.enter > limit)
        return true;
    vec low = lower(lower(corners[0], corners[1]), corners[2]), high = upper(upper(corners[0], corners[1]), corners[2]);
    cut_by_axis(&self, (vec){0, 0, 1}, low.z, high.z);
    cut_by_axis(&self, (vec){1, 0, 0}, low.x, high.x);
    cut_by_axis(&self, (vec){0, 1, 0}, low.y, high.y);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        vec side = sub(corners[(i + 1) % 3], corners[i]), opposite = corners[(i + 2) % 3];
        cut_by_edge_axis(&self, (vec){0, -side.z, side.y}, corners[i], opposite);
        cut_by_edge_axis(&self, (vec){side.z, 0, -side.x}, corners[i], opposite);
        cut_by_edge_axis(&self, (vec){-side.y, side.x, 0}, corners[i], opposite);
    }
    if (self.grazes || self.enter > min_d(self.leave, limit))
        return true;
    if (self.enter == 0 || self.deep_enter >= self.deep_leave)
        return false;
    *result = MEETS;
    impact->time = self.enter;
    impact->normal = normalized(out_of_axes(mover, self.normal));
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
                               const tolerance *tolerance, double limit, meeting *result, impact *impact) {
    const vec corners[3] = {sub(triangle->corners[0], mover->origin), sub(triangle->corners[1], mover->origin),
                            sub(triangle->corners[2], mover->origin)};
    vec front = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0])),
        half_axis = scaled(mover->axes.z, mover->size.z);
    vec normal = scaled(front, copysign(1, -dot(front, corners[0])) / length(front));
    double height = -dot(normal, corners[0]), tilt = dot(normal, half_axis), speed = -dot(normal, move);
    ball_sweep self = {.move = move, .radius = mover->radius + skin, .time = limit};
    double above = height - fabs(tilt) - self.radius, enter = above > 0 ? above / speed : 0;
    *result = MISSES;
    if (min_d(above, above - speed) >= -tolerance->graze || enter > limit)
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
