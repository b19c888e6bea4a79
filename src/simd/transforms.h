// Rays across lanes, one in each: reading them, taking them into their objects' local spaces, and preparing them for a
// walk.
#ifndef VOLLEY_SIMD_TRANSFORMS_H
#define VOLLEY_SIMD_TRANSFORMS_H

#include "simd/lanes.h"
#include <volley/trace.h>

typedef struct lane_rays {
    lanes3 from, move;
    lanes size; // The magnitude
} lane_rays;

// The leads and radius of a clearance. All zeros is none.
typedef struct lane_leads {
    lanes3 start, end;
    lanes radius;
} lane_leads;

ALWAYS_INLINE lanes3 where3(lane_mask where, lanes3 v) {
    return (lanes3){lane_where(where, v.x), lane_where(where, v.y), lane_where(where, v.z)};
}

ALWAYS_INLINE lane_leads leads_where(lane_mask where, lane_leads leads) {
    return (lane_leads){where3(where, leads.start), where3(where, leads.end), lane_where(where, leads.radius)};
}

// Writes ray_leads, each `offset` bytes on from a pointer of the array.
ALWAYS_INLINE void scatter_leads(const lane_leads *leads, const void *to, size_t offset) {
    scatter_fields(to, offset + offsetof(ray_leads, start), leads->start.x, leads->start.y, leads->start.z,
                   leads->radius);
    scatter_fields(to, offset + offsetof(ray_leads, end), leads->end.x, leads->end.y, leads->end.z, leads->radius);
}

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
    return (lane_rays){start, sub3(end, start), lane_max(magnitude3(start), magnitude3(end))};
}

ALWAYS_INLINE lane_mask within_range(lanes3 point) {
    lanes range = splat(VOLLEY_MAX_COORDINATE);
    return mask_and(mask_and(lane_at_most(lane_abs(point.x), range), lane_at_most(lane_abs(point.y), range)),
                    lane_at_most(lane_abs(point.z), range));
}

// The rays whose own AABBs miss the box. That takes no arithmetic, so it needs no pad.
ALWAYS_INLINE lane_mask miss_box(lanes3 start, lanes3 end, const aabb *box) {
    lane_mask missed = lane_less(splat(0), splat(0));
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes a = component3(start, axis), b = component3(end, axis);
        missed = mask_or(missed, mask_or(lane_less(lane_max(a, b), splat(box->min[axis])),
                                         lane_less(splat(box->max[axis]), lane_min(a, b))));
    }
    return missed;
}

// A quaternion (q, w) is undone by v + w t + t x q, where t = 2 (v x q) / (q . q + w w).
//
// In units of u |v|: t times the quaternion's length is at most 2, and is off by 10u of itself, of which 1 is from v, 3
// from the cross product and 6 from the factor. That gives 20. The second cross product adds 6, the sums and v itself
// 5, and dividing by the scale 2. That is 33 of the vector's length, or 58 of its largest coordinate. So the ray drifts
// by at most 58u of its offset and its move together, which this share of them covers in M.
#define ROTATION_DRIFT 4.0f

typedef struct lane_rotations {
    lanes3 axis;
    lanes w, factor;
} lane_rotations;

// `objects` is an array of pointers to hot_data, here and below.
ALWAYS_INLINE lane_rotations gather_rotations(const void *objects) {
    lanes q[4];
    gather_fields(objects, offsetof(hot_data, rotation), q);
    return (lane_rotations){first3(q), q[3],
                            lane_div(splat(2), lane_add_product(dot3(first3(q), first3(q)), q[3], q[3]))};
}

ALWAYS_INLINE lanes3 unrotate(const lane_rotations *rotations, lanes3 v) {
    lanes3 t = mul3(cross3(v, rotations->axis), rotations->factor);
    return sub3(add_scaled3(v, t, rotations->w), cross3(rotations->axis, t));
}

// Takes rays into the space of their objects' positions and rotations. The size that comes out is only what M needs
// beyond the coordinates.
ALWAYS_INLINE lane_rays unrotate_rays(lane_rays world, const lane_rotations *rotations, const void *objects) {
    lanes position[4];
    gather_fields(objects, offsetof(hot_data, position), position);
    lanes3 offset = sub3(world.from, first3(position));
    lanes size = lane_mul(lane_add(magnitude3(offset), magnitude3(world.move)), splat(ROTATION_DRIFT));
    return (lane_rays){unrotate(rotations, offset), unrotate(rotations, world.move),
                       lane_add_product(size, world.size, splat(WORLD_SHARE))};
}

// A cube's corner is the square root of 3 from its centre. The rest of this covers the leads' own drift, since they are
// at most 16 radii.
#define ROTATED_CUBE 1.74f

// Takes rays all the way into their objects' local spaces, and their leads too unless that is null. `slack` is as in
// prepare_slabs, but in the world's units.
ALWAYS_INLINE lane_rays rays_to_local(lane_rays world, lane_leads *leads, const void *objects, float slack) {
    lane_rotations rotations = gather_rotations(objects);
    lane_rays rays = unrotate_rays(world, &rotations, objects);
    lanes scale[4];
    gather_fields(objects, offsetof(hot_data, scale), scale);
    lanes3 inverse = {lane_div(splat(1), scale[0]), lane_div(splat(1), scale[1]), lane_div(splat(1), scale[2])};
    lanes3 from = product3(rays.from, inverse), move = product3(rays.move, inverse);
    lanes coordinates = lane_max(magnitude3(from), magnitude3(add_scaled3(from, move, splat(1))));
    if (leads) {
        lanes growth =
            lane_select(lane_less(splat(0), magnitude3(rotations.axis)), splat(ROTATED_CUBE), splat(1 + 0x1p-10f));
        *leads = (lane_leads){product3(unrotate(&rotations, leads->start), inverse),
                              product3(unrotate(&rotations, leads->end), inverse),
                              lane_mul(lane_mul(leads->radius, growth), magnitude3(inverse))};
    }
    return (lane_rays){from, move,
                       lane_add_product(coordinates, lane_add(rays.size, splat(slack)), magnitude3(inverse))};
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
// With `leads` the slabs are those of a box that holds the ray wherever it is along them. M then takes in the leads
// and is doubled, since the clearance's tests add them to the ray. The box takes a few more roundings, so its pad is
// twice SLAB_PAD of that M.
ALWAYS_INLINE void prepare_rays(lane_rays rays, const lane_leads *leads, const void *prepared, size_t offset) {
    const lanes from[3] = {rays.from.x, rays.from.y, rays.from.z}, by[3] = {rays.move.x, rays.move.y, rays.move.z};
    lanes size = lane_add(rays.size, splat(LEAST_MAGNITUDE)), inverse[3], near[3], far[3];
    lanes near_rows = splat_bytes(0, 2 * NODE_ROW, 4 * NODE_ROW);
    if (leads)
        size = lane_mul(
            lane_add(size, lane_add(lane_max(magnitude3(leads->start), magnitude3(leads->end)), leads->radius)),
            splat(2));
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes centre = from[axis], move = by[axis], pad = lane_mul(size, splat(leads ? 2 * SLAB_PAD : SLAB_PAD));
        if (leads) {
            lanes first = lane_mul(component3(leads->start, axis), splat(0.5f)),
                  last = lane_mul(component3(leads->end, axis), splat(0.5f));
            centre = lane_add(centre, first);
            move = lane_add(move, lane_sub(last, first));
            pad = lane_add(pad, lane_add(lane_max_abs(first, last), leads->radius));
        }
        pad = lane_or(pad, lane_sign(move));
        inverse[axis] = lane_div(splat(1), lane_at_least(move, lane_mul(size, splat(LEAST_MOVE))));
        near[axis] = lane_mul(lane_sub(lane_negate(pad), centre), inverse[axis]);
        far[axis] = lane_mul(lane_sub(pad, centre), inverse[axis]);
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
