// Rays across lanes, one in each: reading them, taking them into their objects' local spaces, and preparing them for a
// walk.
#ifndef VOLLEY_SIMD_TRANSFORMS_H
#define VOLLEY_SIMD_TRANSFORMS_H

#include "simd/lanes.h"
#include <volley/trace.h>

typedef struct lane_rays {
    lanes3 from, move;
    lanes size;   // The magnitude
    lanes radius; // What boxes are grown by, beyond the pad
} lane_rays;

// `rays` is an array of pointers to volley_ray, here and below.
ALWAYS_INLINE void gather_ends(const void *rays, lanes3 *start, lanes3 *end) {
    lanes first[4], second[4];
    gather_fields(rays, offsetof(volley_ray, start), first);
    gather_fields(rays, offsetof(volley_ray, end), second);
    *start = first3(first);
    *end = first3(second);
}

ALWAYS_INLINE lane_rays gather_rays(const void *rays) {
    lanes3 start, end;
    gather_ends(rays, &start, &end);
    return (lane_rays){start, sub3(end, start), lane_max(magnitude3(start), magnitude3(end)), splat(0)};
}

ALWAYS_INLINE lane_mask within_range(lanes3 point) {
    lanes range = splat(VOLLEY_MAX_COORDINATE);
    return mask_and(mask_and(lane_at_most(lane_abs(point.x), range), lane_at_most(lane_abs(point.y), range)),
                    lane_at_most(lane_abs(point.z), range));
}

// A quaternion (q, w) is undone by v + w t + t x q, where t = 2 (v x q) / (q . q + w w).
//
// In units of u |v|: t times the quaternion's length is at most 2, and is off by 10u of itself, of which 1 is from v, 3
// from the cross product and 6 from the factor. That gives 20. The second cross product adds 6, the sums and v itself
// 5, and dividing by the scale 2. That is 33 of the vector's length, or 58 of its largest coordinate. So the ray drifts
// by at most 58u of its offset and its move together, which this share of them covers in M.
#define ROTATION_DRIFT 4.0f

// Takes rays into the space of their objects' positions and rotations. `objects` is an array of pointers to hot_data.
// The size that comes out is only what M needs beyond the coordinates.
ALWAYS_INLINE lane_rays unrotate_rays(lane_rays world, const void *objects) {
    lanes q[4], position[4];
    gather_fields(objects, offsetof(hot_data, rotation), q);
    gather_fields(objects, offsetof(hot_data, position), position);
    lanes3 axis = first3(q), vectors[2] = {sub3(world.from, first3(position)), world.move};
    lanes size = lane_mul(lane_add(magnitude3(vectors[0]), magnitude3(vectors[1])), splat(ROTATION_DRIFT));
    lanes factor = lane_div(splat(2), lane_add_product(dot3(axis, axis), q[3], q[3]));
    UNROLLED
    for (int i = 0; i < 2; i++) {
        lanes3 t = mul3(cross3(vectors[i], axis), factor);
        vectors[i] = sub3(add_scaled3(vectors[i], t, q[3]), cross3(axis, t));
    }
    return (lane_rays){vectors[0], vectors[1], lane_add_product(size, world.size, splat(WORLD_SHARE)), world.radius};
}

// Takes rays all the way into their objects' local spaces. `slack` is as in prepare_slabs, but in the world's units.
ALWAYS_INLINE lane_rays rays_to_local(lane_rays world, const void *objects, float slack) {
    lane_rays rays = unrotate_rays(world, objects);
    lanes scale[4];
    gather_fields(objects, offsetof(hot_data, scale), scale);
    lanes3 inverse = {lane_div(splat(1), scale[0]), lane_div(splat(1), scale[1]), lane_div(splat(1), scale[2])};
    lanes3 from = product3(rays.from, inverse), move = product3(rays.move, inverse);
    lanes coordinates = lane_max(magnitude3(from), magnitude3(add_scaled3(from, move, splat(1))));
    return (lane_rays){from, move,
                       lane_add_product(coordinates, lane_add(rays.size, splat(slack)), magnitude3(inverse)),
                       lane_mul(rays.radius, magnitude3(inverse))};
}

// Three bytes as the word that holds them in memory.
ALWAYS_INLINE lanes splat_bytes(uint32_t a, uint32_t b, uint32_t c) {
    const uint8_t bytes[4] = {(uint8_t)a, (uint8_t)b, (uint8_t)c, 0};
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return splat_bits(word);
}

// The orders of prepare_shear, given which axis is the longest and whether the move runs down it.
ALWAYS_INLINE lanes3 permuted(lanes3 v, lane_mask is_x, lane_mask is_z, lane_mask swapped) {
    lanes next = lane_select(is_x, v.y, lane_select(is_z, v.x, v.z)),
          last = lane_select(is_x, v.z, lane_select(is_z, v.y, v.x));
    return (lanes3){lane_select(swapped, last, next), lane_select(swapped, next, last),
                    lane_select(is_x, v.x, lane_select(is_z, v.z, v.y))};
}

// prepare_slabs and prepare_shear across lanes. `prepared` is an array of pointers, and each ray is `offset` bytes on
// from its pointer.
ALWAYS_INLINE void prepare_rays(lane_rays rays, const void *prepared, size_t offset) {
    const lanes from[3] = {rays.from.x, rays.from.y, rays.from.z}, by[3] = {rays.move.x, rays.move.y, rays.move.z};
    lanes size = lane_add(lane_add(rays.size, rays.radius), splat(LEAST_MAGNITUDE)), inverse[3], near[3], far[3];
    lanes near_rows = splat_bytes(0, 2 * NODE_ROW, 4 * NODE_ROW);
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes sign = lane_sign(by[axis]), pad = lane_or(lane_add_product(rays.radius, size, splat(SLAB_PAD)), sign);
        inverse[axis] = lane_div(splat(1), lane_at_least(by[axis], lane_mul(size, splat(LEAST_MOVE))));
        near[axis] = lane_mul(lane_sub(lane_negate(pad), from[axis]), inverse[axis]);
        far[axis] = lane_mul(lane_sub(pad, from[axis]), inverse[axis]);
        near_rows = lane_or(near_rows, lane_where(lane_less(inverse[axis], splat(0)),
                                                  splat_bytes(axis == 0 ? NODE_ROW : 0, axis == 1 ? NODE_ROW : 0,
                                                              axis == 2 ? NODE_ROW : 0)));
    }
    lanes longest = magnitude3(rays.move);
    lane_mask is_x = lane_at_most(longest, lane_abs(by[0])),
              is_z = mask_without(lane_at_most(longest, lane_abs(by[2])), is_x);
    lanes depth = lane_select(is_x, by[0], lane_select(is_z, by[2], by[1]));
    lane_mask swapped = lane_less(depth, splat(0));
    lanes3 origin = permuted(rays.from, is_x, is_z, swapped), move = permuted(rays.move, is_x, is_z, swapped);
    enum { X = 0, Y = BLOCK_AXIS, Z = 2 * BLOCK_AXIS };
    lanes axis_rows = lane_select(
        swapped, lane_select(is_x, splat_bytes(Z, Y, X), lane_select(is_z, splat_bytes(Y, X, Z), splat_bytes(X, Z, Y))),
        lane_select(is_x, splat_bytes(Y, Z, X), lane_select(is_z, splat_bytes(X, Y, Z), splat_bytes(Z, X, Y))));
    lanes divisor = lane_select(lane_less(splat(0), longest), depth, splat(1));
    size = lane_select(lane_less(size, splat(MAX_TRUSTED)), size, splat(INFINITY));

    scatter_fields(prepared, offset + offsetof(traversal_ray, inverse), inverse[0], inverse[1], inverse[2], size);
    scatter_fields(prepared, offset + offsetof(traversal_ray, near_offset), near[0], near[1], near[2],
                   lane_div(move.x, divisor));
    scatter_fields(prepared, offset + offsetof(traversal_ray, far_offset), far[0], far[1], far[2],
                   lane_div(move.y, divisor));
    scatter_fields(prepared, offset + offsetof(traversal_ray, origin), from[0], from[1], from[2], near_rows);
    scatter_fields(prepared, offset + offsetof(traversal_ray, move), by[0], by[1], by[2], axis_rows);
    scatter_fields(prepared, offset + offsetof(traversal_ray, permuted_origin), origin.x, origin.y, origin.z, depth);
}

#endif
