// Slab tests against nodes, and rays against triangle blocks.
#ifndef VOLLEY_SIMD_RAYS_H
#define VOLLEY_SIMD_RAYS_H

#include "simd/lanes.h"
#include <volley/trace.h>

ALWAYS_INLINE lanes load_row(const void *base, size_t row_bytes, uint32_t first) {
    return lane_load((const char *)base + row_bytes + first * sizeof(float));
}

ALWAYS_INLINE uint32_t intersect_node_lanes(const traversal_ray *traversal, const node *node, uint32_t first,
                                            lanes *entry_times) {
    lanes near[3], far[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        lanes inverse = splat(traversal->inverse[axis]);
        near[axis] = lane_add_product(splat(traversal->near_offset[axis]),
                                      load_row(node, traversal->near_row[axis], first), inverse);
        far[axis] = lane_add_product(splat(traversal->far_offset[axis]),
                                     load_row(node, traversal->near_row[axis] ^ NODE_ROW, first), inverse);
    }
    *entry_times = lane_max(lane_max(near[0], near[1]), lane_max(near[2], splat(0)));
    lanes leave = lane_min(lane_min(far[0], far[1]), lane_min(far[2], splat(traversal->t_max)));
    return mask_bits(mask_without(lane_at_most(*entry_times, leave),
                                  lane_disjoint(lane_load(&node->contents[first]), splat_bits(traversal->mask))));
}

static uint32_t intersect_node(const traversal_ray *traversal, const node *node, float *entry_times) {
    uint32_t crossed = 0;
    FOR_EACH_LANE_GROUP (first) {
        lanes times;
        crossed |= intersect_node_lanes(traversal, node, first, &times) << first;
        lane_store(entry_times + first, times);
    }
    return crossed;
}

// The narrow phase's sheared test in float, with a bound on every rounding. A sheared coordinate is off by at most
// `blur` / 4, so twice a signed area is off by at most `doubt`. A lane is ruled out, or certain, only by more than
// that. The comparisons are such that NaN and infinity leave a lane possible and not certain.
ALWAYS_INLINE leaf_verdict ray_lanes(const traversal_ray *traversal, const triangle_block *triangles, uint32_t first) {
    lanes x[3], y[3], z[3];
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        size_t corner = (size_t)i * NODE_ROW;
        z[i] = lane_sub(load_row(triangles, traversal->axis_rows[2] + corner, first), splat(traversal->origin[2]));
        x[i] = lane_sub_product(
            lane_sub(load_row(triangles, traversal->axis_rows[0] + corner, first), splat(traversal->origin[0])),
            splat(traversal->shear_x), z[i]);
        y[i] = lane_sub_product(
            lane_sub(load_row(triangles, traversal->axis_rows[1] + corner, first), splat(traversal->origin[1])),
            splat(traversal->shear_y), z[i]);
    }
    lanes u = lane_determinant(x[1], y[2], y[1], x[2]), v = lane_determinant(x[2], y[0], y[2], x[0]),
          w = lane_determinant(x[0], y[1], y[0], x[1]);
    lanes width = most_of(lane_max_abs(x[0], y[0]), lane_max_abs(x[1], y[1]), lane_max_abs(x[2], y[2]));
    lanes depth = lane_add(magnitude3((lanes3){z[0], z[1], z[2]}), splat(traversal->magnitude));
    lanes blur = lane_mul(lane_add(width, depth), splat(0x1p-19f));
    lanes error_bound = lane_add_product(splat(0x1p-100f), blur, lane_add(width, blur));

    // The origin is within the flat triangle if the three areas have one sign.
    lanes least = least_of(u, v, w), most = most_of(u, v, w), within = lane_max(least, lane_negate(most));

    // The depth of the crossing, weighted by the areas, must be between 0 and that of the ray's limit.
    lanes area = lane_add(lane_add(u, v), w), size = lane_abs(area);
    lanes crossing = lane_xor(dot3((lanes3){u, v, w}, (lanes3){z[0], z[1], z[2]}),
                              lane_sign(lane_xor(area, splat(traversal->depth))));
    lanes between =
        lane_min(crossing, lane_sub(lane_mul(size, splat(fabsf(traversal->depth) * traversal->t_max)), crossing));
    lanes margin = lane_add_product(lane_add_product(splat(0x1p-120f), size, blur), error_bound,
                                    lane_mul(lane_add(depth, blur), splat(12)));

    lane_mask ruled_out = mask_or(lane_less(within, lane_negate(error_bound)), lane_less(between, lane_negate(margin)));
    lane_mask filtered = lane_disjoint(lane_load(&triangles->contents[first]), splat_bits(traversal->mask));
    lane_mask certain = mask_without(mask_and(lane_less(error_bound, within), lane_less(margin, between)), filtered);
    return (leaf_verdict){(mask_bits(mask_or(ruled_out, filtered)) ^ ((1u << LANES) - 1)) << first, mask_bits(certain)
                                                                                                        << first};
}

ALWAYS_INLINE leaf_verdict intersect_triangles_inline(const traversal_ray *traversal, const triangle_block *triangles) {
    leaf_verdict verdict = {0, 0};
    FOR_EACH_LANE_GROUP (first) {
        leaf_verdict part = ray_lanes(traversal, triangles, first);
        verdict.possible |= part.possible;
        verdict.certain |= part.certain;
    }
    return verdict;
}

static leaf_verdict intersect_triangles(const traversal_ray *traversal, const triangle_block *triangles) {
    return intersect_triangles_inline(traversal, triangles);
}

ALWAYS_INLINE lane_mask within_range(lanes3 point) {
    lanes range = splat(VOLLEY_MAX_COORDINATE);
    return mask_and(mask_and(lane_at_most(lane_abs(point.x), range), lane_at_most(lane_abs(point.y), range)),
                    lane_at_most(lane_abs(point.z), range));
}

ALWAYS_INLINE void prepare_lane_slabs(const lanes from[3], const lanes by[3], lanes size, lanes mask, lanes depth,
                                      traversal_ray *traversal_rays) {
    lanes inverse[3], near[3], far[3], rows[3];
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes sign = lane_sign(by[axis]), pad = lane_or(lane_mul(size, splat(SLAB_PAD)), sign);
        inverse[axis] =
            lane_div(splat(1), lane_or(lane_max(lane_abs(by[axis]), lane_mul(size, splat(LEAST_MOVE))), sign));
        near[axis] = lane_mul(lane_sub(lane_negate(pad), from[axis]), inverse[axis]);
        far[axis] = lane_mul(lane_sub(pad, from[axis]), inverse[axis]);
        rows[axis] = lane_select(lane_disjoint(sign, sign), splat_bits(2 * axis * NODE_ROW),
                                 splat_bits((2 * axis + 1) * NODE_ROW));
    }
    scatter_fields(traversal_rays->inverse, sizeof *traversal_rays, inverse[0], inverse[1], inverse[2], mask);
    scatter_fields(traversal_rays->near_offset, sizeof *traversal_rays, near[0], near[1], near[2], splat(1));
    scatter_fields(traversal_rays->far_offset, sizeof *traversal_rays, far[0], far[1], far[2], size);
    scatter_fields(traversal_rays->near_row, sizeof *traversal_rays, rows[0], rows[1], rows[2], depth);
}

// Returns the move along its longest axis.
ALWAYS_INLINE lanes prepare_lane_shears(const lanes from[3], const lanes by[3], traversal_ray *traversal_rays) {
    lanes longest = magnitude3((lanes3){by[0], by[1], by[2]});
    lane_mask is_x = lane_at_most(longest, lane_abs(by[0])),
              is_z = mask_without(lane_at_most(longest, lane_abs(by[2])), is_x);
    const lanes rows[3] = {splat_bits(0), splat_bits(BLOCK_AXIS), splat_bits(2 * BLOCK_AXIS)};
    const lanes *sources[3] = {from, by, rows};
    lanes3 ordered[3];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const lanes *v = sources[i];
        ordered[i] = (lanes3){lane_select(is_x, v[1], v[0]), lane_select(is_z, v[1], v[2]),
                              lane_select(is_x, v[0], lane_select(is_z, v[2], v[1]))};
    }
    lanes divisor = lane_select(lane_less(splat(0), longest), ordered[1].z, splat(1));
    scatter_fields(traversal_rays->origin, sizeof *traversal_rays, ordered[0].x, ordered[0].y, ordered[0].z,
                   lane_div(ordered[1].x, divisor));
    scatter_fields(traversal_rays->axis_rows, sizeof *traversal_rays, ordered[2].x, ordered[2].y, ordered[2].z,
                   lane_div(ordered[1].y, divisor));
    return ordered[1].z;
}

// aim_probe and shear_probe across lanes: the requests are turned into one register for each field.
static ray_verdict prepare_rays(const volley_ray *const *rays, uint32_t count, float slack,
                                traversal_ray *traversal_rays) {
    ray_verdict verdict = {0, 0, 0, UINT32_MAX};
    lanes common = splat_bits(UINT32_MAX);
    for (uint32_t first = 0; first < count; first += LANES) {
        const char *const *group = (const char *const *)rays + first;
        lanes start[4], end[4], filter[4], list[4];
        gather_fields(group, offsetof(volley_ray, start), start);
        gather_fields(group, offsetof(volley_ray, end), end);
        gather_fields(group, offsetof(volley_ray, filter), filter);
        gather_fields(group, offsetof(volley_ray, filter.object_count) - 2 * sizeof(float), list);
        lanes3 from = {start[0], start[1], start[2]}, to = {end[0], end[1], end[2]};
        // The flags, the count of listed objects, and the reserved word.
        lanes extras = lane_or(filter[1], lane_or(list[2], list[3]));
        verdict.untargeted |= (uint64_t)mask_bits(lane_disjoint(filter[3], filter[3])) << first;
        verdict.valid |= (uint64_t)mask_bits(mask_and(within_range(from), within_range(to))) << first;
        verdict.plain |= (uint64_t)mask_bits(lane_disjoint(extras, extras)) << first;
        const lanes by[3] = {lane_sub(to.x, from.x), lane_sub(to.y, from.y), lane_sub(to.z, from.z)};
        lanes size = lane_add(lane_max(magnitude3(from), magnitude3(to)), splat(slack + LEAST_MAGNITUDE));
        lanes mask = lane_select(lane_disjoint(filter[0], filter[0]), splat_bits(UINT32_MAX), filter[0]);
        prepare_lane_slabs(start, by, size, mask, prepare_lane_shears(start, by, traversal_rays + first),
                           traversal_rays + first);
        common = lane_and(common, mask);
    }
    uint32_t masks[LANES];
    lane_store(masks, common);
    for (uint32_t lane = 0; lane < LANES; lane++)
        verdict.common_mask &= masks[lane];
    return verdict;
}

#endif
