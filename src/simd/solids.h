// Rays against the planes of hulls and brushes. Each plane clips a ray twice: pushed out by a pad, and pulled in by it.
#ifndef VOLLEY_SIMD_SOLIDS_H
#define VOLLEY_SIMD_SOLIDS_H

#include "kernel/kernels.h"
#include "lanes/lanes.h"

// Let O be the largest coordinate of the origin, and R the solid's reach. In units of u, the origin's depth behind a
// face is off by 7 O + 4 R. While the ray is near the solid it has moved by at most O + R, of which the speed is off by
// 11, and the time by 6. So 32u (O + R) covers them. A drift adds 1.8 times itself.
#define PLANE_PAD 0x1p-19f

ALWAYS_INLINE float solid_pad(float origin, float drift, const solid_leaf *solid) {
    return PLANE_PAD * (origin + solid->reach) + 2 * drift;
}

// The ray is outside before the first and after the second, and well inside between the other two. Those of leaving are
// negated, so that for all four the greatest counts.
enum { MAY_ENTER, MAY_LEAVE, IS_IN, IS_STILL_IN };

// Each lane has a ray and a plane. A speed counts as at least `least`, which has to take far longer than the ray to
// cross the pad.
ALWAYS_INLINE void clip_by_planes(lanes3 origin, lanes3 move, lanes3 normal, lanes distance, lanes pad, lanes least,
                                  lanes times[4]) {
    const lanes inverse = lane_div(splat(1), lane_at_least(dot3(normal, move), least));
    const lanes time = lane_mul(lane_sub(distance, dot3(normal, origin)), inverse),
                slack = lane_mul(pad, lane_abs(inverse));
    // An infinity of the speed's sign makes each face count for only one of entering and leaving.
    const lanes side = lane_xor(splat(-INFINITY), lane_sign(inverse)), enter = lane_min(time, side),
                leave = lane_max(time, side);
    times[MAY_ENTER] = lane_sub(enter, slack);
    times[MAY_LEAVE] = lane_negate(lane_add(leave, slack));
    times[IS_IN] = lane_add(enter, slack);
    times[IS_STILL_IN] = lane_sub(slack, leave);
}

// Adds a face in each lane to those before it. It keeps the one that is entered last, and the time of the one before
// that.
ALWAYS_INLINE void take_latest(const lanes times[4], lanes own_faces, lanes most[4], lanes *second, lanes *faces) {
    *faces = lane_select(lane_less(most[IS_IN], times[IS_IN]), own_faces, *faces);
    *second = lane_max(*second, lane_min(most[IS_IN], times[IS_IN]));
    UNROLLED
    for (int i = 0; i < 4; i++)
        most[i] = lane_max(most[i], times[i]);
}

ALWAYS_INLINE void clip_by_block(const float origin[3], const float move[3], float pad, float span,
                                 const plane_block *planes, lanes times[4]) {
    clip_by_planes(splat3(origin), splat3(move),
                   (lanes3){lane_load(planes->normal[0]), lane_load(planes->normal[1]), lane_load(planes->normal[2])},
                   lane_load(planes->distance), splat(pad), splat(pad * (0x1p-6f / span)), times);
}

// Few solids have more faces than a register.
static NEVER_INLINE four clip_by_blocks(const float origin[3], const float move[3], float pad, float span,
                                        const solid_leaf *solid, uint32_t *face) {
    const lanes never = splat(-INFINITY);
    lanes most[4] = {never, never, never, never}, second = never, faces = splat_bits(0);
    for (uint32_t first = 0; first < solid->face_count; first += LANES) {
        lanes times[4];
        clip_by_block(origin, move, pad, span, &planes_of_leaf(solid)[first / LANES], times);
        times[IS_IN] =
            lane_select(lane_less_bits(lane_numbers(first), splat_bits(solid->face_count)), times[IS_IN], never);
        take_latest(times, lane_numbers(first), most, &second, &faces);
    }
    const four times = most_in_each(most[0], most[1], most[2], most[3]);
    const lanes entry = splat(four_first(times));
    const uint32_t entered = mask_bits(lane_at_most(entry, most[IS_IN]));
    uint32_t numbers[LANES];
    lane_store(numbers, faces);
    *face = numbers[lowest_bit(entered | 1u << (LANES - 1))] |
            (count_lanes(entered) == 1 && !mask_bits(lane_at_most(entry, second)) ? SOLE_FACE : 0);
    return times;
}

// One ray, whose time runs for at most `span`, against all the faces. `*face` is one that it may come in by.
ALWAYS_INLINE four clip_by_solid(const float origin[3], const float move[3], float pad, float span,
                                 const solid_leaf *solid, uint32_t *face) {
    if (solid->face_count > LANES)
        return clip_by_blocks(origin, move, pad, span, solid, face);
    lanes each[4];
    clip_by_block(origin, move, pad, span, planes_of_leaf(solid), each);
    const four times = most_in_each(each[0], each[1], each[2], each[3]);
    const uint32_t entered =
        mask_bits(lane_at_most(splat(four_first(times)), each[IS_IN])) & ((1u << solid->face_count) - 1);
    *face = lowest_bit(entered | 1u << (LANES - 1)) | (entered & (entered - 1) ? 0 : SOLE_FACE);
    return times;
}

#endif
