// Rays across lanes, each against its entry in the occluder cache.
#ifndef VOLLEY_SIMD_OCCLUDERS_H
#define VOLLEY_SIMD_OCCLUDERS_H

#include "simd/occluder.h"
#include "simd/transforms.h"

// The test of Möller and Trumbore (1997), which here only has to be sure of a hit.
//
// Let S be the largest coordinate of a side, and R the largest of those, the move's and the start's offset. Each of the
// test's four numbers is a triple product with a side in it: six terms of at most R R S, each rounded at most 7 times,
// so it is off by 42u R R S. A far edge combines three of them and rounds thrice more, which makes 180u. The bound is
// 256u.
#define OCCLUDER_ROUNDING 0x1p-16f

// The true surface is hit if the ray passes that far within each edge, and its ends are that far from the plane. An
// edge is at most about 2S on each axis, so a distance of one thickness on each axis changes a number by a triple
// product of the two with the move or a side. A determinant of numbers up to 1 is at most 4, so that is 8 R S.
#define OCCLUDER_THICKNESSES 12.0f

typedef struct lane_occluders {
    lanes3 corner, side, other_side;
    lanes thickness, tapers, entity, contents, object, leaf, commit;
} lane_occluders;

ALWAYS_INLINE lane_occluders gather_occluders(const occluder *const *entries) {
    lanes rows[4][4];
    UNROLLED
    for (size_t row = 0; row < 4; row++)
        gather_fields(entries, 16 * row, rows[row]);
    return (lane_occluders){first3(rows[0]), first3(rows[1]), first3(rows[2]), rows[0][3], rows[1][3],
                            rows[2][3],      rows[3][0],      rows[3][1],      rows[3][2], rows[3][3]};
}

// The rays that definitely cross their occluders before `t_definite`. A back blocks only those that are `two_sided`.
ALWAYS_INLINE lane_mask blocked_by_occluders(lanes3 from, lanes3 move, lanes t_definite, lane_mask two_sided,
                                             const lane_occluders *occluders) {
    lanes tapers[2] = {lane_and(occluders->tapers, splat_bits(0xffff0000)), lane_shift_left(occluders->tapers, 16)};
    lanes3 side = occluders->side, other = occluders->other_side, offset = sub3(from, occluders->corner);
    lanes size = lane_max(magnitude3(side), magnitude3(other)),
          reach = most_of(size, magnitude3(move), magnitude3(offset));
    lanes distance = lane_add_product(lane_mul(reach, splat(OCCLUDER_ROUNDING)), lane_abs(occluders->thickness),
                                      splat(OCCLUDER_THICKNESSES));
    lanes bound = lane_add_product(splat(0x1p-100f), lane_mul(reach, size), distance);

    // The determinant is positive from the front. From behind, all four numbers change their signs if that side blocks.
    lanes3 across = cross3(move, other), along = cross3(offset, side);
    lanes whole = dot3(side, across), sign = lane_and(two_sided, lane_sign(lane_and(whole, occluders->thickness)));
    lanes u = lane_xor(dot3(offset, across), sign), v = lane_xor(dot3(move, along), sign),
          time = lane_xor(dot3(other, along), sign);
    whole = lane_xor(whole, sign);
    lanes far_edges = lane_min(lane_sub_product(lane_sub(whole, u), tapers[0], v),
                               lane_sub_product(lane_sub(whole, v), tapers[1], u));
    return lane_less(bound, least_of(least_of(u, v, far_edges), time, lane_sub(lane_mul(whole, t_definite), time)));
}

#endif
