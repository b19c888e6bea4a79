// The test of ray.h for both triangles of a quad, which share their corners and the area at the diagonal.
#ifndef VOLLEY_NARROWPHASE_RAY_QUAD_H
#define VOLLEY_NARROWPHASE_RAY_QUAD_H

#include "lanes/lanes.h"
#include "narrowphase/ray.h"

// The areas at the sides from A, B, C and D on, and those at the diagonal from C to A and from A to C.
enum { FROM_C_TO_A = 4, FROM_A_TO_C = 6 };

typedef struct sheared_quad {
    sheared_corners corners;
    double areas[8];
    uint32_t certain; // A bit for each area that needs no exact arithmetic
} sheared_quad;

// Returns a bit for each triangle that may cover the origin.
#ifdef VOLLEY_WIDE_LANES
ALWAYS_INLINE uint32_t shear_quad(const ordered_ray *ray, const quad *leaf, sheared_quad *made) {
    doubles offsets[3], flat[2], areas[2];
    UNROLLED
    for (size_t i = 0; i < 3; i++)
        offsets[i] = doubles_sub(doubles_of_four(four_load(leaf->corners[ray->axes[i]])),
                                 doubles_splat(ordered_part(ray, ray->start, i)));
    UNROLLED
    for (size_t i = 0; i < 2; i++)
        flat[i] = doubles_sub(doubles_mul(offsets[i], doubles_splat(speed_of(ray))),
                              doubles_mul(doubles_splat(ordered_part(ray, ray->move, i)), offsets[2]));
    const doubles products[2] = {doubles_mul(flat[0], doubles_rotate(flat[1])),
                                 doubles_mul(doubles_swap_pairs(flat[0]), flat[1])};
    areas[0] = doubles_sub(products[0], doubles_mul(flat[1], doubles_rotate(flat[0])));
    areas[1] = doubles_sub(products[1], doubles_swap_pairs(products[1]));
    doubles_store(made->corners.across, flat[0]);
    doubles_store(made->corners.up, flat[1]);
    doubles_store(made->corners.depth, offsets[2]);
    made->certain = 0;
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        doubles_store(made->areas + 4 * i, areas[i]);
        made->certain |=
            bits_of_less(doubles_mul(doubles_abs(products[i]), doubles_splat(MOST_CANCELLED)), doubles_abs(areas[i]))
            << 4 * i;
    }
    // The first and third lanes each get the three areas of one triangle.
    const doubles next = doubles_swap_neighbours(areas[0]), zero = doubles_splat(0);
    const uint32_t outside = bits_of_less(doubles_min(doubles_min(areas[0], next), areas[1]), zero) &
                             bits_of_less(zero, doubles_max(doubles_max(areas[0], next), areas[1]));
    return (~outside & 1) | (~outside >> 1 & 2);
}
#else
ALWAYS_INLINE uint32_t shear_quad(const ordered_ray *ray, const quad *leaf, sheared_quad *made) {
    static const uint8_t ends[6][3] = {{0, 0, 1}, {1, 1, 2},           {2, 2, 3},
                                       {3, 3, 0}, {FROM_C_TO_A, 2, 0}, {FROM_A_TO_C, 0, 2}};
    const double *areas = made->areas;
    uint32_t halves = made->certain = 0;
    shear_corners(ray, &leaf->corners[0][0], 4, &made->corners);
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        double certainty;
        made->areas[ends[i][0]] = quick_area(&made->corners, ends[i][1], ends[i][2], &certainty);
        made->certain |= (uint32_t)(certainty > 0) << ends[i][0];
    }
    UNROLLED
    for (size_t half = 0; half < 2; half++) {
        const double first = areas[2 * half], second = areas[2 * half + 1], diagonal = areas[FROM_C_TO_A + 2 * half];
        halves |= (uint32_t)(max_d(min_d(min_d(first, second), diagonal), -max_d(max_d(first, second), diagonal)) >= 0)
                  << half;
    }
    return halves;
}
#endif

ALWAYS_INLINE bool is_certain(const sheared_quad *self, uint32_t half) {
    return !(~self->certain >> 2 * half & (3 | 1u << FROM_C_TO_A));
}

// The sums run in the order of the triangle's own corners, so that it has the same bits however it is paired.
ALWAYS_INLINE crossing half_crossing(const sheared_quad *self, const quad *leaf, uint32_t half, double speed,
                                     bool one_sided, bool certain) {
    static const uint8_t opposite[2][8] = {{1, FROM_C_TO_A, 0, 1, FROM_C_TO_A}, {2, 3, FROM_A_TO_C, 2, 3}};
    const uint8_t *corners = corners_of_half(leaf, half), *sides = &opposite[half][turn_of(leaf, half)];
    double areas[3], depth[3];
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        areas[i] = self->areas[sides[i]];
        depth[i] = self->corners.depth[corners[i]];
    }
    if (!certain) {
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            areas[i] = exact_area(&self->corners, corners[(i + 1) % 3], corners[(i + 2) % 3]);
    }
    return crossing_of(areas, depth, speed, one_sided);
}

#endif
