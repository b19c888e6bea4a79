// The share of a sought clearance that a leaf leaves to a ray. Along any axis that separates the ray from a primitive,
// the share that is safe is the gap over how much of it the whole clearance could close. Every axis is valid, so none
// need be accurate.
#ifndef VOLLEY_SIMD_CLEARANCE_H
#define VOLLEY_SIMD_CLEARANCE_H

#include "simd/heightfields.h"
#include "simd/rays.h"

// A triangle of size T that matters is within 2M + T of the start. As in the triangle test, each of its sheared
// coordinates is off by at most 32u (M + 3T). Along a direction, the products and sums add under 8u (M + T) of its sum
// of magnitudes, and a sheared direction's sum is at most twice the true one. So 256u (M + T) of the true sum comes off
// each gap.
#define CLEARANCE_PAD 0x1p-16f

// A closing is off by 4u of a lead, and so by 64u of the radius's part.
#define RADIUS_ROUNDING (1 + 0x1p-14f)

// Given how far each lead goes along the direction, and the direction's sum of magnitudes.
ALWAYS_INLINE lanes safe_share(lanes gap, lanes start_lead, lanes end_lead, lanes size, const ray_leads *leads) {
    lanes closing = lane_add_product(lane_max(lane_max(start_lead, end_lead), splat(0x1p-100f)), size,
                                     splat(leads->radius * RADIUS_ROUNDING));
    return lane_div(gap, closing);
}

// The leads in the space of shear_triangles. Its coordinates are negated, so a lead closes a gap by going against the
// direction.
typedef struct sheared_leads {
    lanes3 start, end;
    lanes shear_x, shear_y, pad;
} sheared_leads;

ALWAYS_INLINE lanes3 shear_lead(const traversal_ray *ray, const float lead[3]) {
    float z = lead[ray->axis_rows[2] / BLOCK_AXIS];
    return (lanes3){splat(ray->shear_x * z - lead[ray->axis_rows[0] / BLOCK_AXIS]),
                    splat(ray->shear_y * z - lead[ray->axis_rows[1] / BLOCK_AXIS]), splat(-z)};
}

// A flat direction is square to the move, and has no z.
ALWAYS_INLINE lanes sheared_share(lanes3 direction, bool flat, lanes low, lanes high, const sheared_leads *sheared,
                                  const ray_leads *leads) {
    lanes slant = lane_add_product(lane_mul(direction.x, sheared->shear_x), direction.y, sheared->shear_y);
    lanes size = sum3(abs3((lanes3){direction.x, direction.y, flat ? slant : lane_sub(direction.z, slant)})), along[2];
    lanes sign = lane_sign(lane_add(low, high));
    UNROLLED
    for (int i = 0; i < 2; i++) {
        lanes3 lead = i ? sheared->end : sheared->start;
        along[i] = lane_add_product(lane_mul(direction.x, lead.x), direction.y, lead.y);
        along[i] = lane_xor(flat ? along[i] : lane_add_product(along[i], direction.z, lead.z), sign);
    }
    lanes gap = lane_sub(lane_max(low, lane_negate(high)), lane_add_product(splat(0x1p-100f), size, sheared->pad));
    return safe_share(gap, along[0], along[1], size, leads);
}

// The axes are those square to the move and to each side, the triangle's normal, and the move's longest axis. The last
// two matter only near the ray's ends, and are left out where the others prove `enough`.
ALWAYS_INLINE lanes triangle_shares(const traversal_ray *ray, const ray_leads *leads, sheared_leads *sheared,
                                    const quad_block *block, uint32_t first, float enough) {
    const sheared_triangles at = shear_triangles(ray, rows_of_block(block), first);
    const lanes3 corners[3] = {{at.x[0], at.y[0], at.z[0]}, {at.x[1], at.y[1], at.z[1]}, {at.x[2], at.y[2], at.z[2]}};
    lanes zero = splat(0), best = lane_where(left_out_of_block(block, ray->mask, first), splat(1));
    sheared->pad = lane_mul(lane_add(splat(ray->magnitude), load_for_quads(block->sizes, first)), splat(CLEARANCE_PAD));
    UNROLLED
    for (int i = 0; i < 3; i++) {
        lanes3 from = corners[i], to = corners[(i + 1) % 3], third = corners[(i + 2) % 3],
               across = {lane_sub(to.y, from.y), lane_sub(from.x, to.x), zero};
        lanes side = lane_add_product(lane_mul(across.x, from.x), across.y, from.y),
              opposite = lane_add_product(lane_mul(across.x, third.x), across.y, third.y);
        best = lane_max(
            best, sheared_share(across, true, lane_min(side, opposite), lane_max(side, opposite), sheared, leads));
    }
    if (!mask_bits(lane_less(best, splat(enough))))
        return best;
    // The ray runs from 0 to -depth along z.
    lanes3 normal = cross3(sub3(corners[1], corners[0]), sub3(corners[2], corners[0]));
    lanes a = dot3(normal, corners[0]), b = dot3(normal, corners[1]), c = dot3(normal, corners[2]);
    lanes end = lane_negate(splat(ray->depth)), far = lane_mul(normal.z, end);
    return most_of(best,
                   sheared_share(normal, false, lane_sub(least_of(a, b, c), lane_max(far, zero)),
                                 lane_sub(most_of(a, b, c), lane_min(far, zero)), sheared, leads),
                   sheared_share((lanes3){zero, zero, splat(1)}, false,
                                 lane_sub(least_of(at.z[0], at.z[1], at.z[2]), lane_max(end, zero)),
                                 lane_sub(most_of(at.z[0], at.z[1], at.z[2]), lane_min(end, zero)), sheared, leads));
}

// Each function gives a share that is safe, and at most `enough`. It is not positive if none is.
ALWAYS_INLINE float share_among_triangles(const traversal_ray *ray, const ray_leads *leads, const quad_block *block,
                                          float enough) {
    sheared_leads sheared = {shear_lead(ray, leads->start), shear_lead(ray, leads->end), splat(ray->shear_x),
                             splat(ray->shear_y), splat(0)};
    lanes least = splat(enough);
    for (uint32_t first = 0; first < WIDTH; first += LANES)
        least = lane_min(least, triangle_shares(ray, leads, &sheared, block, first, enough));
    return lane_first(lane_least(least));
}

ALWAYS_INLINE float share_among_cells(const traversal_ray *ray, const ray_leads *leads, const volley_shape *shape,
                                      uint32_t patch, float enough) {
    grid_point origin = patch_origin(shape->grid, patch);
    uint32_t real = vl_patch_lanes(shape->grid, origin);
    lanes least = splat(enough);
    for (uint32_t first = 0; first < WIDTH; first += LANES) {
        lane_cells cells = load_cells(shape->grid, origin, first);
        lane_axes axes[2];
        lanes best = splat(0);
        separate_cells(ray, shape->reach, &cells, axes);
        UNROLLED
        for (int i = 0; i < 2; i++)
            best = lane_max(best, safe_share(axes[i].gap, dot3(axes[i].direction, splat3(leads->start)),
                                             dot3(axes[i].direction, splat3(leads->end)), sum3(abs3(axes[i].direction)),
                                             leads));
        least = lane_min(least, lane_select(lanes_not_in(real >> first), least, best));
    }
    return lane_first(lane_least(least));
}

// Clips the ray as intersect_polytope does, with each end as far behind each face as that share of its clearance can
// take it.
ALWAYS_INLINE bool stays_off_polytope(const traversal_ray *ray, const ray_leads *leads, const polytope *solid,
                                      float share) {
    lanes pad = splat(PLANE_PAD * (ray->magnitude + solid->reach)), enter = splat(0), leave = splat(1);
    for (uint32_t face = 0; face < solid->face_count; face += LANES) {
        const plane_block *planes = &solid->planes[face / WIDTH];
        uint32_t first = face % WIDTH;
        lanes3 normal = {lane_load(&planes->normal[0][first]), lane_load(&planes->normal[1][first]),
                         lane_load(&planes->normal[2][first])};
        lanes start_lead = lane_mul(lane_min(dot3(normal, splat3(leads->start)), splat(0)), splat(share)),
              end_lead = lane_mul(lane_min(dot3(normal, splat3(leads->end)), splat(0)), splat(share));
        lanes depth =
            lane_sub(lane_load(&planes->distance[first]), lane_add(dot3(normal, splat3(ray->origin)), start_lead));
        depth =
            lane_add_product(lane_add(depth, pad), sum3(abs3(normal)), splat(share * leads->radius * RADIUS_ROUNDING));
        lanes speed = lane_at_least(lane_add(dot3(normal, splat3(ray->move)), lane_sub(end_lead, start_lead)),
                                    lane_mul(pad, splat(0x1p-12f)));
        lanes time = lane_div(depth, speed), side = lane_xor(splat(-INFINITY), lane_sign(speed));
        enter = lane_max(enter, lane_min(time, side));
        leave = lane_min(leave, lane_max(time, side));
    }
    return mask_bits(lane_less(leave, lane_most(enter)));
}

ALWAYS_INLINE float share_beside_polytope(const traversal_ray *ray, const ray_leads *leads, const polytope *solid,
                                          float enough) {
    enum { TRIES = 4 };
    float share = enough;
    for (int i = 0; i < TRIES; i++) {
        if (!(solid->contents & ray->mask) || stays_off_polytope(ray, leads, solid, share))
            return share;
        share *= 0.6f;
    }
    return 0;
}

ALWAYS_INLINE float share_of_clearance(child_kind kind, const traversal_ray *ray, const ray_leads *leads,
                                       const volley_shape *shape, uint32_t leaf, float enough) {
    assert(shape_has_leaf(shape, child_of(kind, leaf)) && kind != CONVEX_LEAF && ray->t_max == 1);
    if (!(ray->magnitude + shape->reach < MAX_TRUSTED))
        return 0;
    return kind == TRIANGLE_LEAF ? share_among_triangles(ray, leads, &shape->blocks[leaf], enough)
           : kind == PATCH_LEAF  ? share_among_cells(ray, leads, shape, leaf, enough)
                                 : share_beside_polytope(ray, leads, &shape->polytopes[leaf], enough);
}

#endif
