// The narrow phase of rays, in double precision. A triangle is tested in the ray's own sheared frame, where both
// triangles at an edge get the same edge function, so the test is watertight (Woop, Benthin and Wald, 2013).
#ifndef VOLLEY_NARROWPHASE_RAY_H
#define VOLLEY_NARROWPHASE_RAY_H

#include "narrowphase/transform.h"
#include <string.h>

typedef enum test_result { MISSES, MEETS, STARTS_INSIDE } test_result;

// Differences below this share of the coordinates are the rounding of double arithmetic, and count as zero.
#define DOUBLE_NOISE 0x1p-48

// a * b - c * d with the right sign, however much cancels.
double vl_exact_determinant(double a, double b, double c, double d);

// A ray with its axes in a new order, the one along which it moves farthest last.
typedef struct ordered_ray {
    uint32_t axes[3];
    double from[3], by[3];
} ordered_ray;

ALWAYS_INLINE ordered_ray order_ray(const vec *start, const vec *move) {
    uint32_t longest = fabs(move->y) > fabs(move->x);
    longest = fabs(move->z) > max_d(fabs(move->x), fabs(move->y)) ? 2 : longest;
    ordered_ray ray = {.axes = {0x09 >> 2 * longest & 3, 0x12 >> 2 * longest & 3, longest}}; // The next two, cyclically
    UNROLLED
    for (int i = 0; i < 3; i++) {
        memcpy(&ray.from[i], (const char *)start + ray.axes[i] * sizeof(double), sizeof(double));
        memcpy(&ray.by[i], (const char *)move + ray.axes[i] * sizeof(double), sizeof(double));
    }
    return ray;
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
typedef struct sheared_triangle {
    double across[3], up[3], depth[3];
} sheared_triangle;

// `offset` is from the ray's start to the corner. Both vectors are in the order of the ray's axes.
ALWAYS_INLINE void shear_corner(sheared_triangle *self, int i, vec offset, vec by) {
    self->depth[i] = offset.z;
    self->across[i] = offset.x * by.z - by.x * offset.z;
    self->up[i] = offset.y * by.z - by.y * offset.z;
}

// Twice the area that the origin makes with the side opposite a corner. So much may cancel that it has to be worked out
// exactly, and then `*certainty` is not positive.
ALWAYS_INLINE double quick_area(const sheared_triangle *self, int i, double *certainty) {
    double product = self->across[(i + 1) % 3] * self->up[(i + 2) % 3],
           area = product - self->up[(i + 1) % 3] * self->across[(i + 2) % 3];
    *certainty = fabs(area) - 0x1p-24 * fabs(product);
    return area;
}

ALWAYS_INLINE crossing crossing_of(const double areas[3], const double depth[3], double speed, bool one_sided) {
    double u = areas[0], v = areas[1], w = areas[2], whole = (u + v + w) * speed;
    double noise = DOUBLE_NOISE * (fabs(u * depth[0]) + fabs(v * depth[1]) + fabs(w * depth[2]));
    double part = copysign(1, whole) * (u * depth[0] + v * depth[1] + w * depth[2]);
    bool covers = (max_d(min_d(min_d(u, v), w), -max_d(max_d(u, v), w)) >= 0) & (whole != 0);
    bool after_start = one_sided ? (whole < 0) & (part >= -noise) : part > noise;
    return (crossing){min_d(fabs(part / whole), 1), covers & after_start & (part <= fabs(whole) + noise), whole > 0};
}

// The corners are by the ray's axes, then by corner.
ALWAYS_INLINE crossing ordered_ray_crosses(const ordered_ray *ray, float corners[3][3], bool one_sided) {
    sheared_triangle at;
    double areas[3], certainty;
    UNROLLED
    for (int i = 0; i < 3; i++)
        shear_corner(&at, i,
                     (vec){corners[0][i] - ray->from[0], corners[1][i] - ray->from[1], corners[2][i] - ray->from[2]},
                     (vec){ray->by[0], ray->by[1], ray->by[2]});
    UNROLLED
    for (int i = 0; i < 3; i++) {
        areas[i] = quick_area(&at, i, &certainty);
        if (!(certainty > 0))
            areas[i] = vl_exact_determinant(at.across[(i + 1) % 3], at.up[(i + 2) % 3], at.up[(i + 1) % 3],
                                            at.across[(i + 2) % 3]);
    }
    return crossing_of(areas, at.depth, ray->by[2], one_sided);
}

// The same for corners by x, y and z.
ALWAYS_INLINE crossing ray_crosses(const ordered_ray *ray, const float corners[3][3], bool one_sided) {
    float ordered[3][3];
    UNROLLED
    for (int i = 0; i < 9; i++)
        ordered[i / 3][i % 3] = corners[ray->axes[i / 3]][i % 3];
    return ordered_ray_crosses(ray, ordered, one_sided);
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
