#include "narrowphase/ray.h"

// What rounding a position to float can move it by, as a share of its largest coordinate.
#define START_ROUNDING 0x1p-23

// Dekker's product: the rounding error of a * b, from halves of 26 bits. It needs no fused multiply-add.
static double product_error(double a, double b) {
    const double splitter = 0x1p27 + 1;
    double a_high = splitter * a - (splitter * a - a), a_low = a - a_high;
    double b_high = splitter * b - (splitter * b - b), b_low = b - b_high;
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low;
}

double vl_exact_determinant(double a, double b, double c, double d) {
    return (a * b - c * d) + (product_error(a, b) - product_error(c, d));
}

// Cuts a ray down by one half-space after another.
typedef struct clipper {
    double enter, leave;
    uint32_t enter_side, leave_side;
    bool starts_outside;
} clipper;

static inline double denoised(double height, double noise) {
    return fabs(height) <= noise ? 0 : height;
}

// Takes the heights of the ray's ends above a plane, and returns false if all of the ray is above it.
static inline bool clip(clipper *self, uint32_t side, double from, double to) {
    if (from > 0) {
        if (to > 0)
            return false;
        double time = from / (from - to);
        if (!self->starts_outside || time > self->enter) {
            self->enter = time;
            self->enter_side = side;
        }
        self->starts_outside = true;
    } else if (to > 0) {
        double time = from / (from - to);
        if (time < self->leave) {
            self->leave = time;
            self->leave_side = side;
        }
    }
    return true;
}

// A box or a polytope as planes, with the ray in the same space.
typedef struct plane_set {
    const transform *transform;
    const polytope *solid;
    vec half_extents, from, to;
    double from_noise, to_noise;
    double time_noise;
} plane_set;

ALWAYS_INLINE void plane_heights(const plane_set *set, uint32_t side, double *from, double *to) {
    if (set->solid) {
        const face *plane = &set->solid->faces[side];
        *from = denoised(dot(plane->normal, set->from) - plane->distance, set->from_noise);
        *to = denoised(dot(plane->normal, set->to) - plane->distance, set->to_noise);
    } else {
        double sign = side % 2 ? 1 : -1, half = component(set->half_extents, side / 2);
        *from = denoised(sign * component(set->from, side / 2) - half, set->from_noise);
        *to = denoised(sign * component(set->to, side / 2) - half, set->to_noise);
    }
}

// Its length turns a height into a distance in the world.
static vec plane_normal(const plane_set *set, uint32_t side) {
    return set->solid ? normal_to_world(set->transform, set->solid->faces[side].normal)
                      : rotated(set->transform, scaled(unit_axis(side / 2), side % 2 ? 1 : -1));
}

ALWAYS_INLINE plane_set planes_of(vec start, vec end, const transform *transform, const volley_shape *shape,
                                  const polytope *solid) {
    // An end far beyond the shape adds nothing to the noise at the start or at the shape.
    double placed = magnitude(transform->position), far = max_d(magnitude(start), magnitude(end)) + placed,
           near = min_d(far, 16 * (magnitude(start) + placed + shape->reach * magnitude(transform->scale))),
           time_noise = near < far ? DOUBLE_NOISE * near / far : DOUBLE_NOISE;
    if (solid) {
        double noise = 4 * (transform->scaled ? DOUBLE_NOISE / least_scale(transform) : DOUBLE_NOISE);
        return (plane_set){
            transform,    solid,       {0, 0, 0}, point_to_local(transform, start), point_to_local(transform, end),
            noise * near, noise * far, time_noise};
    }
    return (plane_set){transform,
                       NULL,
                       product(widen(shape->half_extents), absolute(transform->scale)),
                       unrotated(transform, sub(start, transform->position)),
                       unrotated(transform, sub(end, transform->position)),
                       DOUBLE_NOISE * near,
                       DOUBLE_NOISE * far,
                       time_noise};
}

static test_result start_in_planes(const plane_set *set, uint32_t count, double rounding, bool moves,
                                   passage *passage) {
    double nearest = -INFINITY;
    bool on_surface = false;
    for (uint32_t side = 0; side < count; side++) {
        double from, to;
        plane_heights(set, side, &from, &to);
        vec normal = plane_normal(set, side);
        double size = length(normal);
        if (from < -rounding * size)
            continue;
        if (to > 0 || !moves)
            return MISSES;
        // Of the faces that it starts on, the one that it runs into most squarely.
        if (!on_surface || (from - to) / size > nearest) {
            nearest = (from - to) / size;
            passage->enter_normal = normal;
        }
        on_surface = true;
    }
    return on_surface ? MEETS : STARTS_INSIDE;
}

ALWAYS_INLINE test_result meet_planes(vec start, vec move, const transform *transform, const volley_shape *shape,
                                      const polytope *solid, passage *passage) {
    plane_set set = planes_of(start, add(start, move), transform, shape, solid);
    clipper cut = {.leave = 2};
    uint32_t count = solid ? solid->face_count : 6;
    UNROLLED
    for (uint32_t side = 0; side < count; side++) {
        double from, to;
        plane_heights(&set, side, &from, &to);
        if (!clip(&cut, side, from, to))
            return MISSES;
    }
    if (cut.enter > cut.leave + set.time_noise)
        return MISSES;
    *passage = (struct passage){cut.enter, max_d(cut.leave, cut.enter), plane_normal(&set, cut.enter_side),
                                plane_normal(&set, cut.leave_side)};
    return cut.starts_outside
               ? MEETS
               : start_in_planes(&set, count, START_ROUNDING * magnitude(start), !is_zero(move), passage);
}

// From the nearest point of a capsule's axis.
static vec off_axis(vec point, double half_length) {
    return (vec){point.x, point.y, point.z - clamp(point.z, -half_length, half_length)};
}

// A capsule is two balls and the cylinder between them. Being convex, it holds the ray from the first entry to the last
// exit.
static bool capsule_interval(vec from, vec move, double radius, double half_length, double *enter, double *leave) {
    double first, last;
    *enter = INFINITY;
    *leave = -INFINITY;
    if (half_length > 0 && (move.x != 0 || move.y != 0)) {
        if (!ball_interval((vec){from.x, from.y, 0}, (vec){move.x, move.y, 0}, radius, &first, &last))
            return false;
        *enter = fabs(from.z + first * move.z) <= half_length ? first : *enter;
        *leave = fabs(from.z + last * move.z) <= half_length ? last : *leave;
    }
    for (int end = half_length > 0 ? -1 : 1; end <= 1; end += 2)
        if (ball_interval((vec){from.x, from.y, from.z - end * half_length}, move, radius, &first, &last)) {
            *enter = min_d(*enter, first);
            *leave = max_d(*leave, last);
        }
    return *enter <= *leave;
}

static vec round_normal(const transform *transform, vec point, double half_length, vec fallback) {
    vec away = off_axis(point, half_length);
    return rotated(transform, is_zero(away) ? fallback : away);
}

static test_result meet_round(vec start, vec move, const transform *transform, const volley_shape *shape,
                              passage *passage) {
    double scale = fabs(transform->scale.x), radius = shape->radius * scale,
           half_length = shape->half_extents.z * scale;
    vec from = unrotated(transform, sub(start, transform->position)), by = unrotated(transform, move);
    double noise = DOUBLE_NOISE * (magnitude(start) + magnitude(transform->position));
    double height = denoised(length(off_axis(from, half_length)) - radius, noise), enter = 0, leave = 2;
    bool deep = height < -START_ROUNDING * magnitude(start),
         crosses = !is_zero(by) && capsule_interval(from, by, radius, half_length, &enter, &leave);
    if (height > 0 && (!crosses || enter > 1 || dot(off_axis(from, half_length), by) >= 0))
        return MISSES;
    if (height <= 0 && !deep &&
        (is_zero(by) ||
         (dot(off_axis(from, half_length), by) >= 0 && length(off_axis(add(from, by), half_length)) > radius)))
        return MISSES;
    enter = height > 0 ? max_d(enter, 0) : 0;
    leave = crosses ? max_d(leave, enter) : 2;
    *passage =
        (struct passage){enter, leave, round_normal(transform, add_scaled(from, by, enter), half_length, negated(by)),
                         round_normal(transform, add_scaled(from, by, leave), half_length, by)};
    return deep ? STARTS_INSIDE : MEETS;
}

test_result vl_ray_meets_solid(vec start, vec move, const transform *transform, const volley_shape *shape,
                               const polytope *solid, passage *passage) {
    if (solid)
        return meet_planes(start, move, transform, shape, solid, passage);
    return shape_is_round(shape) ? meet_round(start, move, transform, shape, passage)
                                 : meet_planes(start, move, transform, shape, NULL, passage);
}

bool vl_solid_holds(vec point, const transform *transform, const volley_shape *shape, const polytope *solid) {
    plane_set set = planes_of(point, point, transform, shape, solid);
    if (shape_is_round(shape))
        return length(off_axis(set.from, set.half_extents.z)) - shape->radius * fabs(transform->scale.x) <=
               set.from_noise;
    for (uint32_t side = 0; side < (solid ? solid->face_count : 6); side++) {
        double from, to;
        plane_heights(&set, side, &from, &to);
        if (from > 0)
            return false;
    }
    return true;
}
