// The test of ray.h for both triangles of a quad, which share their corners and the area at the diagonal.
#ifndef VOLLEY_NARROWPHASE_RAY_QUAD_H
#define VOLLEY_NARROWPHASE_RAY_QUAD_H

#include "lanes/doubles.h"
#include "narrowphase/ray.h"

// The areas at the sides from A, B, C and D on, and those at the diagonal from C to A and from A to C.
enum { FROM_C_TO_A = 4, FROM_A_TO_C = 6 };

typedef struct sheared_quad {
    sheared_corners corners;
    double areas[8];
    uint32_t certain; // A bit for each area that needs no exact arithmetic
} sheared_quad;

// Returns a bit for each triangle that may cover the origin.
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

ALWAYS_INLINE bool is_certain(const sheared_quad *self, uint32_t half) {
    return !(~self->certain >> 2 * half & (3 | 1u << FROM_C_TO_A));
}

// Whether a triangle that covers the origin, with areas that are certain, is crossed so far within the ray that the
// order of half_crossing's sums cannot matter.
ALWAYS_INLINE bool is_surely_crossed(const sheared_quad *self, uint32_t half, double speed) {
    const doubles first = doubles_load(self->areas), second = doubles_swap_neighbours(first),
                  diagonal = doubles_load(self->areas + FROM_C_TO_A), depth = doubles_load(self->corners.depth);
    const doubles terms[3] = {doubles_mul(first, doubles_swap_pairs(depth)), doubles_mul(second, depth),
                              doubles_mul(diagonal, doubles_swap_neighbours(depth))};
    const doubles whole = doubles_scaled(doubles_add(doubles_add(first, second), diagonal), speed),
                  part = doubles_times_sign(doubles_add(doubles_add(terms[0], terms[1]), terms[2]), whole),
                  noise = doubles_scaled(
                      doubles_max(doubles_max(doubles_abs(terms[0]), doubles_abs(terms[1])), doubles_abs(terms[2])),
                      16 * DOUBLE_NOISE);
    return bits_of_less(noise, doubles_min(part, doubles_sub(doubles_abs(whole), part))) >> 2 * half & 1;
}

// The sums run in the order of the triangle's own corners, so that it has the same bits however it is paired. It
// may be `known` to cover the origin, with areas that are certain.
ALWAYS_INLINE crossing half_crossing(const sheared_quad *self, const quad *leaf, uint32_t half, double speed,
                                     bool one_sided, bool known) {
    static const uint8_t opposite[2][8] = {{1, FROM_C_TO_A, 0, 1, FROM_C_TO_A}, {2, 3, FROM_A_TO_C, 2, 3}};
    const uint8_t *corners = corners_of_half(leaf, half), *sides = &opposite[half][turn_of(leaf, half)];
    double areas[3], depth[3];
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        areas[i] = self->areas[sides[i]];
        depth[i] = self->corners.depth[corners[i]];
    }
    if (!known && !is_certain(self, half)) {
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            areas[i] = exact_area(&self->corners, corners[(i + 1) % 3], corners[(i + 2) % 3]);
    }
    crossing crossed = crossing_of(areas, depth, speed, one_sided);
    crossed.meets = crossed.meets && (known || covers_origin(areas));
    return crossed;
}

#endif
