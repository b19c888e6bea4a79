// The narrow phase of rays, in double precision. A triangle is tested in the ray's own sheared frame, where both
// triangles at an edge get the same edge function, so the test is watertight (Woop, Benthin and Wald, 2013).
#ifndef VOLLEY_NARROWPHASE_RAY_H
#define VOLLEY_NARROWPHASE_RAY_H

#include "lanes/doubles.h"
#include "narrowphase/transform.h"
#include <string.h>

typedef enum test_result { MISSES, MEETS, STARTS_INSIDE } test_result;

// Differences below this share of the coordinates are the rounding of double arithmetic, and count as zero.
#define DOUBLE_NOISE 0x1p-48

// a * b - c * d with the right sign, however much cancels.
double vl_exact_determinant(double a, double b, double c, double d);

// A ray with its axes in a new order, the one along which it moves farthest last. It refers to its two vectors.
typedef struct ordered_ray {
    const uint8_t *axes;
    const vec *start, *move;
} ordered_ray;

// Of equal speeds, the first axis counts as the farthest.
ALWAYS_INLINE const uint8_t *axes_of_move(doubles move) {
    static const uint8_t orders[8][4] = {{1, 2, 0}, {2, 0, 1}, {1, 2, 0}, {2, 0, 1},
                                         {1, 2, 0}, {2, 0, 1}, {0, 1, 2}, {0, 1, 2}};
    const doubles speeds = doubles_abs(move);
    return orders[bits_of_less(doubles_shuffle(speeds, 0, 0, 1, 0), doubles_shuffle(speeds, 1, 2, 2, 0))];
}

ALWAYS_INLINE ordered_ray order_ray(const vec *start, const vec *move) {
    return (ordered_ray){axes_of_move(doubles_of_vec(*move)), start, move};
}

ALWAYS_INLINE double ordered_part(const ordered_ray *ray, const vec *whole, size_t place) {
    double part;
    memcpy(&part, (const char *)whole + ray->axes[place] * sizeof part, sizeof part);
    return part;
}

ALWAYS_INLINE vec ordered_vec(const ordered_ray *ray, const vec *whole) {
    return (vec){ordered_part(ray, whole, 0), ordered_part(ray, whole, 1), ordered_part(ray, whole, 2)};
}

ALWAYS_INLINE double speed_of(const ordered_ray *ray) {
    return ordered_part(ray, ray->move, 2);
}

// A vector with its axes in that order for a move, with no indexing, so that a loop over many rays can be vectorised.
ALWAYS_INLINE vec in_order_of(vec move, vec v) {
    const bool by_y = fabs(move.y) > fabs(move.x), by_z = fabs(move.z) > max_d(fabs(move.x), fabs(move.y));
    const vec level = {by_y ? v.z : v.y, by_y ? v.x : v.z, by_y ? v.y : v.x};
    return (vec){by_z ? v.x : level.x, by_z ? v.y : level.y, by_z ? v.z : level.z};
}

typedef struct crossing {
    double time;
    bool meets, from_behind;
} crossing;

// The test of Woop, Benthin and Wald: shear the corners so that the ray runs along one axis, and see whether the flat
// triangle covers the origin. A corner shears to the same bits for every triangle that has it and the signs are exact,
// so no ray slips between neighbours. A triangle seen edge-on covers nothing. A start on the triangle meets it only if
// it is one-sided.
//
// Its parts have no branches, so that a loop over many rays can be vectorised, and has the same bits.
typedef struct sheared_corners {
    double across[4], up[4], depth[4];
} sheared_corners;

// `offset` is from the ray's start to the corner. Both vectors are in the order of the ray's axes.
ALWAYS_INLINE void shear_corner(sheared_corners *self, size_t i, vec offset, vec by) {
    self->depth[i] = offset.z;
    self->across[i] = offset.x * by.z - by.x * offset.z;
    self->up[i] = offset.y * by.z - by.y * offset.z;
}

#define MOST_CANCELLED 0x1p-24

// Twice the area that the origin makes with a side. It never has the wrong sign, but so much may cancel that it has to
// be worked out exactly, and then `*certainty` is not positive.
ALWAYS_INLINE double quick_area(const sheared_corners *self, size_t from, size_t to, double *certainty) {
    double product = self->across[from] * self->up[to], area = product - self->up[from] * self->across[to];
    *certainty = fabs(area) - MOST_CANCELLED * fabs(product);
    return area;
}

ALWAYS_INLINE bool covers_origin(const double areas[3]) {
    return max_d(min_d(min_d(areas[0], areas[1]), areas[2]), -max_d(max_d(areas[0], areas[1]), areas[2])) >= 0;
}

// For a triangle that covers it.
ALWAYS_INLINE crossing crossing_of(const double areas[3], const double depth[3], double speed, bool one_sided) {
    double u = areas[0], v = areas[1], w = areas[2], whole = (u + v + w) * speed;
    double noise = DOUBLE_NOISE * (fabs(u * depth[0]) + fabs(v * depth[1]) + fabs(w * depth[2]));
    double part = copysign(1, whole) * (u * depth[0] + v * depth[1] + w * depth[2]);
    bool after_start = RARELY(one_sided) ? (whole < 0) & (part >= -noise) : part > noise;
    return (crossing){min_d(fabs(part / whole), 1), (whole != 0) & after_start & (part <= fabs(whole) + noise),
                      whole > 0};
}

static inline double exact_area(const sheared_corners *self, size_t from, size_t to) {
    double certainty;
    const double area = quick_area(self, from, to, &certainty);
    return certainty > 0 ? area
                         : vl_exact_determinant(self->across[from], self->up[to], self->up[from], self->across[to]);
}

// `corners` has a row of `count` for each of x, y and z.
ALWAYS_INLINE void shear_corners(const ordered_ray *ray, const float *corners, size_t count, sheared_corners *at) {
    const float *x = corners + count * ray->axes[0], *y = corners + count * ray->axes[1],
                *z = corners + count * ray->axes[2];
    const vec from = ordered_vec(ray, ray->start), by = ordered_vec(ray, ray->move);
    NOT_UNROLLED
    for (size_t i = 0; i < count; i++)
        shear_corner(at, i, sub((vec){x[i], y[i], z[i]}, from), by);
}

ALWAYS_INLINE crossing ray_crosses(const ordered_ray *ray, const float corners[3][3], bool one_sided) {
    sheared_corners at;
    shear_corners(ray, &corners[0][0], 3, &at);
    const double areas[3] = {exact_area(&at, 1, 2), exact_area(&at, 2, 0), exact_area(&at, 0, 1)};
    crossing crossed = crossing_of(areas, at.depth, speed_of(ray), one_sided);
    crossed.meets &= covers_origin(areas);
    return crossed;
}

// Where a ray is within a solid. Normals are outward, in the world, and not of unit length.
typedef struct passage {
    double enter, leave; // `leave` is past 1 if it ends inside
    vec enter_normal, leave_normal;
} passage;

// `solid` is the hull or brush, or null for the object's own sphere, capsule or box. A start within one rounding of the
// surface counts as on it: it misses if it moves out, and otherwise meets the solid at once.
test_result vl_ray_meets_solid(vec start, vec move, const transform *transform, const volley_shape *shape,
                               const polytope *solid, passage *passage);

// The time at which the same function has a ray enter a polytope, given that it comes in by this face, and that both
// its ends are well clear of the face's plane.
static inline double ray_enters_face(vec start, vec move, const transform *transform, const face *plane) {
    double from = dot(plane->normal, point_to_local(transform, start)) - plane->distance,
           to = dot(plane->normal, point_to_local(transform, add(start, move))) - plane->distance;
    assert(from > 0 && to < 0);
    return from / (from - to);
}

// Whether a point is in or on the solid.
bool vl_solid_holds(vec point, const transform *transform, const volley_shape *shape, const polytope *solid);

// When a point from `offset` is within `radius` of the origin; false if never.
static inline bool ball_interval(vec offset, vec move, double radius, double *enter, double *leave) {
    // From the closest approach, which keeps its precision on a long ray.
    double inverse = 1 / dot(move, move), middle = -dot(offset, move) * inverse;
    vec closest = add_scaled(offset, move, middle);
    double room = radius * radius - dot(closest, closest);
    if (!(room >= 0))
        return false;
    double half = sqrt(room * inverse);
    *enter = middle - half;
    *leave = middle + half;
    return true;
}

#endif
