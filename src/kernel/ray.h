// The narrow phase of rays, in double precision.
#ifndef VOLLEY_KERNEL_RAY_H
#define VOLLEY_KERNEL_RAY_H

#include "kernel/frame.h"

typedef enum meeting { MISSES, MEETS, STARTS_INSIDE } meeting;

// Differences below this share of the coordinates are the rounding of double arithmetic, and count as zero.
#define DOUBLE_NOISE 0x1p-48

// a * b - c * d with the right sign, however much cancels.
double vl_exact_determinant(double a, double b, double c, double d);

static inline double determinant(double a, double b, double c, double d) {
    double first = a * b, result = first - c * d;
    return fabs(result) > 0x1p-24 * fabs(first) ? result : vl_exact_determinant(a, b, c, d);
}

// The test of Woop, Benthin and Wald: shear the corners so that the ray runs along one axis, and see whether the flat
// triangle covers the origin. A corner shears to the same bits for every triangle that has it and the signs are exact,
// so no ray slips between neighbours. A triangle seen edge-on covers nothing. A start on the triangle meets it only if
// it is one-sided.
static inline bool ray_meets_triangle(vec start, vec move, const vec corners[3], bool one_sided, double *time,
                                      bool *from_behind) {
    const double by[3] = {move.x, move.y, move.z};
    uint32_t z = fabs(by[1]) > fabs(by[0]);
    z = fabs(by[2]) > fabs(by[z]) ? 2 : z;
    uint32_t x = (z + 1) % 3, y = (z + 2) % 3;
    double across[3], up[3], depth[3];
    for (int i = 0; i < 3; i++) {
        const double corner[3] = {corners[i].x - start.x, corners[i].y - start.y, corners[i].z - start.z};
        across[i] = corner[x] * by[z] - by[x] * corner[z];
        up[i] = corner[y] * by[z] - by[y] * corner[z];
        depth[i] = corner[z];
    }
    double u = determinant(across[1], up[2], up[1], across[2]);
    double v = determinant(across[2], up[0], up[2], across[0]);
    double w = determinant(across[0], up[1], up[0], across[1]);
    double whole = (u + v + w) * by[z];
    if ((min_d(min_d(u, v), w) < 0 && max_d(max_d(u, v), w) > 0) || whole == 0)
        return false;
    *from_behind = whole > 0;
    double noise = DOUBLE_NOISE * (fabs(u * depth[0]) + fabs(v * depth[1]) + fabs(w * depth[2]));
    double part = copysign(1, whole) * (u * depth[0] + v * depth[1] + w * depth[2]);
    *time = clamp(part / fabs(whole), 0, 1);
    return (one_sided ? !*from_behind && part >= -noise : part > noise) && part <= fabs(whole) + noise;
}

// Where a ray is within a solid. Normals are outward, in the world, and not of unit length.
typedef struct passage {
    double enter, leave; // `leave` is past 1 if it ends inside
    vec enter_normal, leave_normal;
} passage;

// `solid` is the hull or brush, or null for the object's own sphere, capsule or box. A start within one rounding of the
// surface counts as on it: it misses if it moves out, and otherwise meets the solid at once.
meeting vl_ray_meets_solid(vec start, vec move, const frame *frame, const volley_shape *shape, const polytope *solid,
                           passage *passage);

// Whether a point is in or on the solid.
bool vl_solid_holds(vec point, const frame *frame, const volley_shape *shape, const polytope *solid);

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
