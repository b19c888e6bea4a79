// Rays across lanes, one in each, and their objects' local spaces.
#ifndef VOLLEY_SIMD_TRANSFORMS_H
#define VOLLEY_SIMD_TRANSFORMS_H

#include "lanes/lanes.h"
#include "world/object.h"

ALWAYS_INLINE lane_mask within_range(lanes3 point) {
    lanes range = splat(VOLLEY_MAX_COORDINATE);
    return lane_and(lane_and(lane_at_most(lane_abs(point.x), range), lane_at_most(lane_abs(point.y), range)),
                    lane_at_most(lane_abs(point.z), range));
}

// The rays whose own AABBs miss the box. That takes no arithmetic, so it needs no pad.
ALWAYS_INLINE lane_mask miss_box(lanes3 start, lanes3 end, const aabb *box) {
    lane_mask missed = splat_bits(0);
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes a = component3(start, axis), b = component3(end, axis);
        missed = lane_or(missed, lane_or(lane_less(lane_max(a, b), splat(box->min[axis])),
                                         lane_less(splat(box->max[axis]), lane_min(a, b))));
    }
    return missed;
}

// A quaternion (q, w) is undone by v + w t + t x q, where t = 2 (v x q) / (q . q + w w).
//
// In units of u |v|: t times the quaternion's length is at most 2, and is off by 10u of itself, of which 1 is from v, 3
// from the cross product and 6 from the factor. That gives 20. The second cross product adds 6, the sums and v itself
// 5, and dividing by the scale 2. That is 33 of the vector's length, or 58 of its largest coordinate. With no rotation
// it is 3. Each bound has room for 5 more that a move brings with it.
#define ROTATION_DRIFT 0x1p-18f
#define TRANSLATION_DRIFT 0x1p-21f

typedef struct lane_poses {
    lanes3 axis, position, scale;
    lanes w, factor;
} lane_poses;

ALWAYS_INLINE lane_poses gather_poses(const hot_data *const *objects) {
    lanes q[4], position[4], scale[4];
    gather_fields(objects, offsetof(hot_data, rotation), q);
    gather_fields(objects, offsetof(hot_data, position), position);
    gather_fields(objects, offsetof(hot_data, scale), scale);
    return (lane_poses){first3(q), first3(position), first3(scale), q[3],
                        lane_div(splat(2), lane_add_product(dot3(first3(q), first3(q)), q[3], q[3]))};
}

ALWAYS_INLINE lanes3 unrotate(const lane_poses *poses, lanes3 v) {
    lanes3 t = mul3(cross3(v, poses->axis), poses->factor);
    return sub3(add_scaled3(v, t, poses->w), cross3(poses->axis, t));
}

#endif
