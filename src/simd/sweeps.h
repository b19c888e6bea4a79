// Moving shapes against triangles and the planes of polytopes, by separating axes across lanes.
//
// Along any axis, the outline and a triangle overlap only for a span of time, and they can touch only when all the
// spans do. For a box, thirteen axes make that exact. For a sphere or capsule, axes through the closest points come
// close, and the narrow phase's quadratics settle the rest.
#ifndef VOLLEY_SIMD_SWEEPS_H
#define VOLLEY_SIMD_SWEEPS_H

#include "simd/solids.h"

// Each axis is widened by this share of M + F, where F is the farthest corner from the start. Any axis is valid, so
// only the work along it counts. In units of u times its sum of magnitudes, a corner is off by M + 4F, and the speed by
// 8M over the whole move. The outline's reach is off by 8 of its extent, which is a part of M that the move does not
// have. Turning a distance into a time adds 4 of at most 2M. A region's copy of a corner is off by M + F more. That is
// 18M + 5F, and the pad is 32 of each.
#define AXIS_PAD 0x1p-19f

typedef struct lane_sweep {
    lanes3 corners[3], move; // From the outline's start
    lanes pad, enter, leave;
} lane_sweep;

// The triangle spans `low` to `high` along an axis whose coordinates add up to `size`. No speed is zero, so no NaN
// arises.
ALWAYS_INLINE void cut_by_span(lane_sweep *self, lanes low, lanes high, lanes reach, lanes speed, lanes size) {
    lanes pad = lane_add_product(splat(0x1p-100f), self->pad, size), grown = lane_add(reach, pad);
    lanes inverse =
        lane_div(splat(1), lane_or(lane_add_product(lane_abs(speed), pad, splat(0x1p-12f)), lane_sign(speed)));
    lanes first = lane_mul(lane_sub(low, grown), inverse), second = lane_mul(lane_add(high, grown), inverse);
    self->enter = lane_max(self->enter, lane_min(first, second));
    self->leave = lane_min(self->leave, lane_max(first, second));
}

// How far the outline reaches along an axis, from its centre.
ALWAYS_INLINE lanes outline_reach(const outline *outline, outline_kind kind, lanes3 axis) {
    if (kind == OUTLINE_ALIGNED_BOX)
        return dot3(abs3(axis), splat3(outline->extent));
    lanes reach = lane_abs(dot3(axis, splat3(outline->half_axes[0])));
    if (kind == OUTLINE_BOX)
        reach = lane_add(reach, lane_add(lane_abs(dot3(axis, splat3(outline->half_axes[1]))),
                                         lane_abs(dot3(axis, splat3(outline->half_axes[2])))));
    // The small term keeps the length from being lost to underflow, and the cap from overflow.
    lanes length = lane_min(lane_sqrt(lane_add(dot3(axis, axis), splat(0x1p-120f))), sum3(abs3(axis)));
    return lane_add_product(reach, length, splat(outline->radius));
}

ALWAYS_INLINE void cut_by_axis(lane_sweep *self, const outline *outline, outline_kind kind, lanes3 axis) {
    lanes a = dot3(axis, self->corners[0]), b = dot3(axis, self->corners[1]), c = dot3(axis, self->corners[2]);
    cut_by_span(self, least_of(a, b, c), most_of(a, b, c), outline_reach(outline, kind, axis), dot3(axis, self->move),
                sum3(abs3(axis)));
}

// For an aligned box, the axis square to an edge and to a coordinate axis has only the other two coordinates, p and q.
ALWAYS_INLINE void cut_by_flat_axis(lane_sweep *self, lanes side_p, lanes side_q, const lanes p[3], const lanes q[3],
                                    float half_p, float half_q) {
    lanes on_edge = lane_determinant(side_p, q[0], side_q, p[0]),
          opposite = lane_determinant(side_p, q[1], side_q, p[1]);
    lanes size_p = lane_abs(side_p), size_q = lane_abs(side_q);
    lanes reach = lane_add_product(lane_mul(size_p, splat(half_q)), size_q, splat(half_p));
    cut_by_span(self, lane_min(on_edge, opposite), lane_max(on_edge, opposite), reach,
                lane_determinant(side_p, q[2], side_q, p[2]), lane_add(size_p, size_q));
}

// The quotient, kept within `low` and 1. The divisor is not negative.
ALWAYS_INLINE lanes clamped_share(lanes part, lanes whole, float low) {
    return lane_min(lane_max(lane_div(part, lane_add(whole, splat(0x1p-100f))), splat(low)), splat(1));
}

// From an edge's closest point to the capsule's, at the earliest time not yet ruled out. As an axis this makes one step
// of Newton's method towards the true contact. It need not be accurate, since every axis is valid.
ALWAYS_INLINE lanes3 from_edge(const lane_sweep *self, const outline *outline, lanes3 corner, lanes3 side) {
    lanes3 half_axis = splat3(outline->half_axes[0]);
    lanes3 offset = add_scaled3((lanes3){lane_negate(corner.x), lane_negate(corner.y), lane_negate(corner.z)},
                                self->move, lane_min(self->enter, splat(1)));
    lanes side_squared = dot3(side, side), along_side = dot3(offset, side);
    if (outline->has_axis) {
        lanes axis_squared = dot3(half_axis, half_axis), along_axis = dot3(offset, half_axis),
              shared = dot3(side, half_axis);
        lanes slope = lane_div(shared, lane_add(axis_squared, splat(0x1p-100f)));
        lanes on_line = clamped_share(lane_sub_product(along_side, slope, along_axis),
                                      lane_abs(lane_sub_product(side_squared, slope, shared)), 0);
        lanes on_axis = clamped_share(lane_negate(lane_sub_product(along_axis, on_line, shared)), axis_squared, -1);
        offset = add_scaled3(offset, half_axis, on_axis);
        along_side = lane_add_product(along_side, on_axis, shared);
    }
    return add_scaled3(offset, side, lane_negate(clamped_share(along_side, side_squared, 0)));
}

ALWAYS_INLINE void cut_by_edges(lane_sweep *self, const outline *outline, outline_kind kind) {
    UNROLLED
    for (int i = 0; i < 3; i++) {
        lanes3 from = self->corners[i], opposite = self->corners[(i + 2) % 3],
               side = sub3(self->corners[(i + 1) % 3], from);
        if (kind == OUTLINE_ALIGNED_BOX) {
            const lanes x[3] = {from.x, opposite.x, self->move.x}, y[3] = {from.y, opposite.y, self->move.y},
                        z[3] = {from.z, opposite.z, self->move.z};
            cut_by_flat_axis(self, side.x, side.y, x, y, outline->extent[0], outline->extent[1]);
            cut_by_flat_axis(self, side.y, side.z, y, z, outline->extent[1], outline->extent[2]);
            cut_by_flat_axis(self, side.z, side.x, z, x, outline->extent[2], outline->extent[0]);
        } else if (kind == OUTLINE_ROUND) {
            cut_by_axis(self, outline, kind, cross3(side, self->move));
            cut_by_axis(self, outline, kind, from_edge(self, outline, from, side));
        } else {
            for (int own = 0; own < 3; own++)
                cut_by_axis(self, outline, kind, cross3(side, splat3(outline->half_axes[own])));
        }
    }
}

ALWAYS_INLINE lanes3 splat_four(four vector) {
    float numbers[4];
    four_store(numbers, vector);
    return splat3(numbers);
}

// The three coordinate axes are the slab test of each triangle's box.
ALWAYS_INLINE void cut_by_slabs(lane_sweep *self, const slabs *test, const lanes3 corners[3]) {
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes times[3];
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            times[i] = lane_mul(component3(corners[i], axis), splat(test->inverse[axis]));
        self->enter = lane_max(self->enter, lane_add(least_of(times[0], times[1], times[2]), splat(test->near[axis])));
        self->leave = lane_min(self->leave, lane_add(most_of(times[0], times[1], times[2]), splat(test->far[axis])));
    }
}

ALWAYS_INLINE uint32_t sweep_lanes(const traversal_ray *ray, const outline *outline, outline_kind kind,
                                   const quad *quads, uint32_t wanted, float *entry_times) {
    lanes rows[3][3];
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        four a = four_load(quads[0].corners[axis]), b = four_load(quads[1].corners[axis]),
             c = four_load(quads[2].corners[axis]), d = four_load(quads[3].corners[axis]);
        four_transpose(&a, &b, &c, &d);
        rows[0][axis] = lanes_of(a, a);
        rows[1][axis] = lanes_of(b, c);
        rows[2][axis] = lanes_of(c, d);
    }
    const lanes3 corners[3] = {first3(rows[0]), first3(rows[1]), first3(rows[2])};
    lane_sweep self = {.move = splat_four(ray->box.move), .enter = splat(0), .leave = splat(ray->t_max)};
    cut_by_slabs(&self, &ray->slabs, corners);
    if (ray->magnitude < MAX_TRUSTED) {
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            self.corners[i] = sub3(corners[i], splat_four(ray->box.origin));
        lanes farthest = most_of(magnitude3(self.corners[0]), magnitude3(self.corners[1]), magnitude3(self.corners[2]));
        self.pad = lane_mul(lane_add(farthest, splat(ray->magnitude)), splat(AXIS_PAD));
        cut_by_axis(&self, outline, kind,
                    cross3(sub3(self.corners[1], self.corners[0]), sub3(self.corners[2], self.corners[0])));
        if (!(mask_bits(lane_at_most(self.enter, self.leave)) & wanted))
            return 0;
        cut_by_edges(&self, outline, kind);
    }
    lane_store(entry_times, self.enter);
    return mask_bits(lane_at_most(self.enter, self.leave)) & wanted;
}

// Those of the `wanted` triangles that the outline may touch by the ray's t_max, and for them a time that is no later
// than the touch.
static inline uint32_t sweep_quads(const traversal_ray *ray, const outline *outline, const quad *quads, uint32_t wanted,
                                   float entry_times[WIDTH]) {
    if (outline->kind == OUTLINE_ALIGNED_BOX)
        return sweep_lanes(ray, outline, OUTLINE_ALIGNED_BOX, quads, wanted, entry_times);
    if (outline->kind == OUTLINE_ROUND)
        return sweep_lanes(ray, outline, OUTLINE_ROUND, quads, wanted, entry_times);
    return sweep_lanes(ray, outline, OUTLINE_BOX, quads, wanted, entry_times);
}

// Each lane is a face, pushed out by the outline's reach. The move can touch the solid only while it is behind all of
// them. With R the solid's reach, and in units of u, the start's height above a face is off by 7M + 4R. The speed is
// off by 17M over the whole move, turning heights into times adds 14M, and the outline's reach 8M. The pad is 64 of
// each.
static inline bool sweep_planes(const traversal_ray *ray, const outline *outline, const solid_leaf *solid) {
    if (!(ray->magnitude < MAX_TRUSTED))
        return true;
    lanes times[4], enter = splat(0), leave = splat(ray->t_max),
                    pad = splat(2 * AXIS_PAD * (ray->magnitude + solid->reach) + 0x1p-100f);
    for (uint32_t face = 0; face < solid->face_count; face += LANES) {
        const plane_block *planes = &planes_of_leaf(solid)[face / LANES];
        lanes3 normal = {lane_load(planes->normal[0]), lane_load(planes->normal[1]), lane_load(planes->normal[2])};
        lanes reach = outline->kind == OUTLINE_ALIGNED_BOX ? outline_reach(outline, OUTLINE_ALIGNED_BOX, normal)
                                                           : outline_reach(outline, OUTLINE_BOX, normal);
        clip_by_planes(splat_four(ray->box.origin), splat_four(ray->box.move), normal,
                       lane_add(lane_load(planes->distance), reach), pad, lane_mul(pad, splat(0x1p-12f)), times);
        enter = lane_max(enter, times[MAY_ENTER]);
        leave = lane_min(leave, lane_negate(times[MAY_LEAVE]));
    }
    return !mask_bits(lane_less(leave, splat(most_in_lanes(enter))));
}

#endif
