// What the occluder cache keeps of the facet that blocked a ray, and rays across lanes against that.
#ifndef VOLLEY_SIMD_OCCLUDERS_H
#define VOLLEY_SIMD_OCCLUDERS_H

#include "bvh/tree.h"
#include "simd/transforms.h"

// A flat, convex quad in the world, which a ray cannot cross without hitting an object. It is the points
// corner + u side + v other_side with u, v >= 0, u + k0 v <= 1 and k1 u + v <= 1. The tapers k are from -1 to about 1.
// With both at 0 it is a parallelogram, and with both at 1 a triangle. With no sides it blocks nothing.
typedef struct occluder {
    float corner[3];
    float thickness; // The true surface is within this distance on each axis. It is negative if the back blocks too
    float side[3];
    uint32_t tapers; // The high halves of the floats k0 and k1, in that order from the top
    float other_side[3];
    uint32_t entity;   // The object's
    uint32_t contents; // The bits that both the object and the primitive have
    uint32_t object;   // Its index, and above that the OCCLUDER_ bits
    uint32_t leaf;     // That it lies in, plus one
    uint32_t commit;   // The low bits of the commit whose view it was made from
} occluder;

#define OCCLUDER_INDEX 0x00ffffffu
#define OCCLUDER_OF_LEVEL 0x01000000u
#define OCCLUDER_HAS_OWNER 0x02000000u

static_assert(sizeof(occluder) == CACHE_LINE, "Kernels load an occluder as four rows of four words");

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
// Another 24 keep the ray's end further beyond the surface than the error bound, within which sight would see it.
#define OCCLUDER_THICKNESSES 36.0f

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

// `reach` is the largest coordinate of a move.
ALWAYS_INLINE lanes bound_for(const lane_occluders *occluders, lanes3 offset, lanes reach) {
    const lanes size = lane_max(magnitude3(occluders->side), magnitude3(occluders->other_side));
    reach = most_of(size, reach, magnitude3(offset));
    const lanes distance = lane_add_product(lane_mul(reach, splat(OCCLUDER_ROUNDING)), lane_abs(occluders->thickness),
                                            splat(OCCLUDER_THICKNESSES));
    return lane_add_product(splat(0x1p-100f), lane_mul(reach, size), distance);
}

ALWAYS_INLINE lanes taper_of(const lane_occluders *occluders, size_t which) {
    return which ? lane_shift_left(occluders->tapers, 16) : lane_and(occluders->tapers, splat_bits(0xffff0000));
}

// The rays that definitely cross their occluders before `t_definite`. A back blocks only those that are `two_sided`.
ALWAYS_INLINE lane_mask blocked_by_occluders(lanes3 from, lanes3 move, lanes t_definite, lane_mask two_sided,
                                             const lane_occluders *occluders) {
    lanes tapers[2] = {taper_of(occluders, 0), taper_of(occluders, 1)};
    lanes3 side = occluders->side, other = occluders->other_side, offset = sub3(from, occluders->corner);
    lanes bound = bound_for(occluders, offset, magnitude3(move));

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

// The same test for rays from one eye. Each of its numbers is then a plane's product with the move, and the time is
// fixed. The planes are the four edges' and the occluder's own, and the rounding is as above.
typedef struct lane_shadows {
    float planes[5][3][LANES];
    float offsets[2][LANES]; // Of the edges' planes, and of the last
} lane_shadows;

ALWAYS_INLINE void shadows_of_occluders(lanes3 eye, lanes reach, lane_mask two_sided, const occluder *const *entries,
                                        lane_shadows *made) {
    const lane_occluders occluders = gather_occluders(entries);
    const lanes3 side = occluders.side, other = occluders.other_side, offset = sub3(eye, occluders.corner),
                 u = cross3(other, offset), v = cross3(offset, side), whole = cross3(other, side),
                 planes[5] = {u, v, add_scaled3(sub3(whole, u), v, lane_negate(taper_of(&occluders, 0))),
                              add_scaled3(sub3(whole, v), u, lane_negate(taper_of(&occluders, 1))), whole};
    const lanes given = dot3(other, v), sign = lane_and(two_sided, lane_sign(lane_and(given, occluders.thickness))),
                time = lane_xor(given, sign), bound = bound_for(&occluders, offset, reach);
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(planes); i++) {
        lane_store(made->planes[i][0], lane_xor(planes[i].x, sign));
        lane_store(made->planes[i][1], lane_xor(planes[i].y, sign));
        lane_store(made->planes[i][2], lane_xor(planes[i].z, sign));
    }
    lane_store(made->offsets[0], lane_negate(bound));
    lane_store(made->offsets[1],
               lane_select(lane_less(bound, time), lane_negate(lane_add(bound, time)), splat(-INFINITY)));
}

// A bit for each move that one of the shadows does not definitely block.
ALWAYS_INLINE uint32_t outside_shadow(const lane_shadows *shadows, size_t which, lanes3 move) {
    lanes signs = splat_bits(0);
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(shadows->planes); i++) {
        lanes depth = splat(shadows->offsets[i / 4][which]);
        UNROLLED
        for (uint32_t axis = 0; axis < 3; axis++)
            depth = lane_add_product(depth, component3(move, axis), splat(shadows->planes[i][axis][which]));
        signs = lane_or(signs, depth);
    }
    return mask_bits(lane_has_sign(signs));
}

#endif
