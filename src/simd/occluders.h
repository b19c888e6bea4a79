// Rays across lanes, each against its entry in the occluder cache.
#ifndef VOLLEY_SIMD_OCCLUDERS_H
#define VOLLEY_SIMD_OCCLUDERS_H

#include "kernel/occluder.h"
#include "simd/transforms.h"

// The test of Möller and Trumbore (1997), which here only has to be sure of a hit.
//
// Let S be the largest coordinate of a side, and R the largest of those, the move's and the start's offset. Each of the
// test's four numbers is a triple product with a side in it: six terms of at most R R S, each rounded at most 7 times,
// so it is off by 42u R R S. A far edge combines three of them and rounds thrice more, which makes 180u. The bound is
// 256u.
#define OCCLUDER_ROUNDING 0x1p-16f

// The true surface is hit if the ray passes that far within each edge, and its ends are that far from the plane. An
// edge is at most 2S on each axis, so a distance of one thickness on each axis changes a number by at most 10.4 R S.
#define OCCLUDER_THICKNESSES 12.0f

// Cache entries, as their four rows.
typedef struct lane_entries {
    lanes corner[4], side[4], other_side[4], about[4];
} lane_entries;

// `entries` is an array of pointers.
ALWAYS_INLINE lane_entries gather_entries(const void *entries) {
    lane_entries rows;
    gather_fields(entries, offsetof(occluder, corner), rows.corner);
    gather_fields(entries, offsetof(occluder, side), rows.side);
    gather_fields(entries, offsetof(occluder, other_side), rows.other_side);
    gather_fields(entries, offsetof(occluder, contents), rows.about);
    return rows;
}

// The rays that definitely cross their occluders before `t_definite`. A back blocks only those that are `two_sided`.
ALWAYS_INLINE lane_mask blocked_by_occluders(lanes3 from, lanes3 move, lanes t_definite, lane_mask two_sided,
                                             const lane_entries *entries) {
    const lanes *corner = entries->corner, *first = entries->side, *second = entries->other_side;
    lanes tapers[2] = {lane_and(first[3], splat_bits(0xffff0000)), lane_shift_left(first[3], 16)};
    lanes3 side = first3(first), other = first3(second), offset = sub3(from, first3(corner));
    lanes size = lane_max(magnitude3(side), magnitude3(other)),
          reach = most_of(size, magnitude3(move), magnitude3(offset));
    lanes distance =
        lane_add_product(lane_mul(reach, splat(OCCLUDER_ROUNDING)), lane_abs(corner[3]), splat(OCCLUDER_THICKNESSES));
    lanes bound = lane_add_product(splat(0x1p-100f), lane_mul(reach, size), distance);

    // The determinant is positive from the front. From behind, all four numbers change their signs if that side blocks.
    lanes3 across = cross3(move, other), along = cross3(offset, side);
    lanes whole = dot3(side, across), sign = lane_where(two_sided, lane_sign(lane_and(whole, corner[3])));
    lanes u = lane_xor(dot3(offset, across), sign), v = lane_xor(dot3(move, along), sign),
          time = lane_xor(dot3(other, along), sign);
    whole = lane_xor(whole, sign);
    lanes far_edges = lane_min(lane_sub_product(lane_sub(whole, u), tapers[0], v),
                               lane_sub_product(lane_sub(whole, v), tapers[1], u));
    return lane_less(bound, least_of(least_of(u, v, far_edges), time, lane_sub(lane_mul(whole, t_definite), time)));
}

// The square of how far the ray's ends are from its clearance's, as a share of the radius. It is off by 8u of itself,
// so a clearance holds below this.
#define CLEARANCE_HOLDS (1 - 0x1p-20f)

ALWAYS_INLINE lanes clearance_used(lanes3 start, lanes3 end, const lane_entries *entries) {
    lanes inverse = lane_div(splat(1), entries->corner[3]);
    lanes3 first = mul3(sub3(start, first3(entries->corner)), inverse),
           second = mul3(sub3(end, first3(entries->side)), inverse);
    return lane_max(dot3(first, first), dot3(second, second));
}

#endif
