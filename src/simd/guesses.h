// Rays across lanes, each against the one triangle that blocked it last time.
#ifndef VOLLEY_SIMD_GUESSES_H
#define VOLLEY_SIMD_GUESSES_H

#include "simd/rays.h"

// The test of Möller and Trumbore, which here only has to be sure of a hit. Each of its four numbers is a triple
// product of the move, the start's offset and the two sides, with at least one side in it, and is off by less than a
// quarter of `doubt`.
ALWAYS_INLINE lane_mask surely_blocks(lanes3 from, lanes3 move, const guesses *guesses, uint32_t first) {
    lanes3 corners[3];
    UNROLLED
    for (int i = 0; i < 3; i++)
        corners[i] = (lanes3){lane_load(&guesses->corners[0][i][first]), lane_load(&guesses->corners[1][i][first]),
                              lane_load(&guesses->corners[2][i][first])};
    lanes3 side = sub3(corners[1], corners[0]), other = sub3(corners[2], corners[0]), offset = sub3(from, corners[0]);
    lanes size = lane_max(magnitude3(side), magnitude3(other)),
          reach = most_of(size, magnitude3(move), magnitude3(offset));
    lanes error_bound = lane_add_product(splat(0x1p-100f), lane_mul(lane_mul(reach, reach), size), splat(0x1p-16f));

    lanes3 across = cross3(move, other), along = cross3(offset, side);
    lanes whole = dot3(side, across), sign = lane_and(whole, lane_load(&guesses->back_signs[first]));
    lanes u = lane_xor(dot3(offset, across), sign), v = lane_xor(dot3(move, along), sign),
          time = lane_xor(dot3(other, along), sign);
    whole = lane_xor(whole, sign);
    lanes within = least_of(u, v, lane_sub(lane_sub(whole, u), v));
    return lane_less(error_bound,
                     least_of(within, time, lane_sub(lane_mul(whole, lane_load(&guesses->limits[first])), time)));
}

static uint64_t block_by_guesses(const volley_ray *const *rays, const guesses *guesses, uint32_t count) {
    uint64_t blocked = 0;
    for (uint32_t first = 0; first < count; first += LANES) {
        lanes start[4], end[4];
        gather_fields((const char *const *)rays + first, offsetof(volley_ray, start), start);
        gather_fields((const char *const *)rays + first, offsetof(volley_ray, end), end);
        lanes3 from = {start[0], start[1], start[2]}, to = {end[0], end[1], end[2]};
        lane_mask valid = mask_and(within_range(from), within_range(to));
        blocked |= (uint64_t)mask_bits(mask_and(valid, surely_blocks(from, sub3(to, from), guesses, first))) << first;
    }
    return blocked;
}

#endif
