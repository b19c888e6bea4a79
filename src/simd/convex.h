// Rays across lanes, each against its own object's sphere, capsule or box. Any other shape counts as the box around it.
#ifndef VOLLEY_SIMD_CONVEX_H
#define VOLLEY_SIMD_CONVEX_H

#include "simd/transforms.h"

// The ray is tested against the shape grown by a pad, and against the shape shrunk by it. The pad is 64u of a size that
// has the ray's offset and move four times, and the shape's extent twice. The drift is under 16u of that size. No
// coordinate exceeds the size, and the slab test is off by 11u of them, the ball's by 30u. The size also has a quarter
// of the world coordinates, so the pad is 16u of those, where the narrow phase takes a start within 2u to be on the
// surface, and sight an end within 8u.
#define CONVEX_PAD 0x1p-18f

// Both times are infinite for a miss, and 0 for a start inside.
typedef struct entry_bounds {
    lanes earliest; // The ray does not touch the shape before this time
    lanes latest;   // It is well inside at this time
    lanes face;     // That it comes into a box by: 0 to 5 for -x, +x, -y, +y, -z or +z
} entry_bounds;

ALWAYS_INLINE entry_bounds enter_boxes(const lanes from[3], const lanes move[3], const lanes half[3]) {
    lanes outer_enter = splat(0), outer_leave = splat(INFINITY), inner_enter = splat(0), inner_leave = splat(INFINITY),
          face = splat_bits(0);
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes inverse = lane_div(splat(1), move[axis]), middle = lane_mul(lane_negate(from[axis]), inverse);
        lanes outer = lane_mul(lane_add(half[axis], splat(CONVEX_PAD)), lane_abs(inverse)),
              inner = lane_mul(lane_sub(half[axis], splat(CONVEX_PAD)), lane_abs(inverse)),
              enter = lane_sub(middle, inner);
        face = lane_select(lane_less(inner_enter, enter),
                           lane_select(lane_less(inverse, splat(0)), splat_bits(2 * axis + 1), splat_bits(2 * axis)),
                           face);
        outer_enter = lane_max(outer_enter, lane_sub(middle, outer));
        outer_leave = lane_min(outer_leave, lane_add(middle, outer));
        inner_enter = lane_max(inner_enter, enter);
        inner_leave = lane_min(inner_leave, lane_add(middle, inner));
    }
    return (entry_bounds){lane_select(lane_at_most(outer_enter, outer_leave), outer_enter, splat(INFINITY)),
                          lane_select(lane_less(inner_enter, inner_leave), inner_enter, splat(INFINITY)), face};
}

// From the closest approach, which keeps its precision on a long ray. `inverse` is that of the move's squared length. A
// negative radius holds nothing.
ALWAYS_INLINE lanes enter_balls(lanes3 from, lanes3 move, lanes inverse, lanes radius) {
    lanes middle = lane_mul(lane_negate(dot3(from, move)), inverse);
    lanes3 closest = add_scaled3(from, move, middle);
    lanes room = lane_sub(lane_mul(radius, lane_abs(radius)), dot3(closest, closest));
    lanes span = lane_sqrt(lane_mul(lane_abs(room), inverse));
    return lane_select(lane_at_most(splat(0), lane_min(room, lane_add(middle, span))),
                       lane_max(lane_sub(middle, span), splat(0)), splat(INFINITY));
}

// First the endless cylinder. If that is entered beyond an end of the axis, the ray can reach the capsule only through
// the ball at that end. The ball gets twice the pad, so that it covers the padded cylinder's end whatever the rounding.
ALWAYS_INLINE lanes enter_capsules(lanes3 from, lanes3 move, lanes half_length, lanes radius, float pad) {
    lanes3 flat_from = {from.x, from.y, splat(0)}, flat_move = {move.x, move.y, splat(0)};
    lanes side =
        enter_balls(flat_from, flat_move, lane_div(splat(1), dot3(flat_move, flat_move)), lane_add(radius, splat(pad)));
    lanes z = lane_add_product(from.z, move.z, side);
    lanes cap = enter_balls((lanes3){from.x, from.y, lane_sub(from.z, lane_or(half_length, lane_sign(z)))}, move,
                            lane_div(splat(1), dot3(move, move)), lane_add(radius, splat(2 * pad)));
    return lane_select(lane_at_most(lane_abs(z), half_length), side, lane_max(side, cap));
}

// Each object's shape as a box that is rounded by a radius, and the size that the pad is a share of.
typedef struct lane_bodies {
    lane_poses poses;
    lanes3 offset, middle, extent; // The first is the ray's start, from the object's position
    lanes radius, size;
    lanes is_smaller; // Than that
} lane_bodies;

ALWAYS_INLINE lane_bodies gather_bodies(lanes3 start, lanes3 by, const hot_data *const *objects) {
    const volley_shape *shapes[LANES];
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        shapes[lane] = objects[lane]->shape;
    lanes centre[4], half[4];
    gather_fields(shapes, offsetof(volley_shape, centre), centre);
    gather_fields(shapes, offsetof(volley_shape, half_extents), half);
    const lane_poses poses = gather_poses(objects);
    const lanes3 offset = sub3(start, poses.position), middle = product3(first3(centre), poses.scale),
                 extent = product3(first3(half), abs3(poses.scale));
    const lanes radius = lane_mul(centre[3], lane_abs(poses.scale.x));
    lanes size = lane_add_product(splat(0x1p-70f), magnitude3(start), splat(0.25f));
    size = lane_add_product(size, lane_add(magnitude3(offset), magnitude3(by)), splat(4.125f));
    size = lane_add_product(size, lane_add(lane_add(magnitude3(middle), magnitude3(extent)), radius), splat(2));
    return (lane_bodies){poses, offset, middle, extent, radius, size, half[3]};
}

// When each ray comes level with its shape, which is before it could touch it. The turned move is off by 58u of its
// largest coordinate, on each of three axes. With the sums that is under two pads, and it takes four.
ALWAYS_INLINE lanes come_level_with_objects(lanes3 start, lanes3 by, const hot_data *const *objects) {
    const lane_bodies bodies = gather_bodies(start, by, objects);
    const lanes3 move = unrotate(&bodies.poses, by);
    const lanes squared = lane_add(dot3(by, by), splat(0x1p-100f)),
                reach = lane_add_product(
                    dot3(abs3(move), bodies.extent), lane_sqrt(squared),
                    lane_add_product(lane_add(bodies.radius, splat(0x1p-40f)), bodies.size, splat(4 * CONVEX_PAD))),
                ahead = lane_sub(dot3(move, bodies.middle), dot3(by, bodies.offset));
    return lane_max(lane_mul(lane_sub(ahead, reach), lane_div(splat(1), squared)), splat(0));
}

ALWAYS_INLINE entry_bounds enter_convex_objects(lanes3 start, lanes3 by, const hot_data *const *objects) {
    const lane_bodies bodies = gather_bodies(start, by, objects);
    // In units of the size, so that no square overflows or vanishes.
    const lanes unit = lane_div(splat(1), bodies.size), least = splat(0x1p-24f), radius = lane_mul(bodies.radius, unit);
    const lanes3 from = mul3(sub3(unrotate(&bodies.poses, bodies.offset), bodies.middle), unit),
                 extent = mul3(bodies.extent, unit);
    lanes3 move = mul3(unrotate(&bodies.poses, by), unit);
    move = (lanes3){lane_at_least(move.x, least), lane_at_least(move.y, least), lane_at_least(move.z, least)};
    lane_mask is_round = lane_less(splat(0), radius);
    entry_bounds found = {splat(0), splat(0), splat_bits(0)};
    if (mask_bits(is_round) != ALL_LANES) {
        found = enter_boxes((const lanes[3]){from.x, from.y, from.z}, (const lanes[3]){move.x, move.y, move.z},
                            (const lanes[3]){extent.x, extent.y, extent.z});
        found.latest = lane_select(lane_is_zero(bodies.is_smaller), found.latest, splat(INFINITY));
    }
    if (mask_bits(is_round)) {
        found.earliest =
            lane_select(is_round, enter_capsules(from, move, extent.z, radius, CONVEX_PAD), found.earliest);
        found.latest = lane_select(is_round, enter_capsules(from, move, extent.z, radius, -CONVEX_PAD), found.latest);
    }
    return found;
}

#endif
