// A ray against the lanes of a node, a quad block or a polytope. traversal_ray.h explains u and M.
#ifndef VOLLEY_SIMD_RAYS_H
#define VOLLEY_SIMD_RAYS_H

#include "shape/leaf.h"
#include "simd/lanes.h"
#include <volley/query.h>

ALWAYS_INLINE lanes load_row(const void *base, size_t row, uint32_t first) {
    return lane_load((const char *)base + row * ROW_UNIT + (size_t)first * sizeof(float));
}

// The slab test of Kay and Kajiya, on boxes that SLAB_PAD has grown.
ALWAYS_INLINE uint32_t intersect_node_lanes(const traversal_ray *ray, const node *node, uint32_t first,
                                            lanes *entry_times) {
    lanes near[3], far[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        lanes inverse = splat(ray->inverse[axis]);
        size_t row = ray->near_rows[axis];
        near[axis] = lane_add_product(splat(ray->near_offset[axis]), load_row(node, row, first), inverse);
        far[axis] = lane_add_product(splat(ray->far_offset[axis]), load_row(node, row ^ NODE_ROW, first), inverse);
    }
    *entry_times = lane_later(lane_later(near[0], near[1]), lane_later(near[2], splat(0)));
    lanes leave = lane_earlier(lane_earlier(far[0], far[1]), lane_earlier(far[2], splat(ray->t_max)));
    return ALL_LANES ^ mask_bits(mask_or(lane_after(*entry_times, leave),
                                         lane_disjoint(lane_load(&node->contents[first]), splat_bits(ray->mask))));
}

ALWAYS_INLINE uint32_t intersect_node(const traversal_ray *ray, const node *node, float *entry_times) {
    uint32_t crossed = 0;
    FOR_EACH_LANE_GROUP (first) {
        lanes times;
        crossed |= intersect_node_lanes(ray, node, first, &times) << first;
        lane_store(entry_times + first, times);
    }
    return crossed;
}

// A sign bit in each lane whose triangle is wound backwards.
ALWAYS_INLINE lanes backward_signs(uint32_t quad_count, uint32_t first) {
    static const float signs[2 * WIDTH] = {[WIDTH] = -0.0f, -0.0f, -0.0f, -0.0f, -0.0f, -0.0f, -0.0f, -0.0f,
                                           -0.0f,           -0.0f, -0.0f, -0.0f, -0.0f, -0.0f, -0.0f, -0.0f};
    return lane_load(&signs[WIDTH - quad_count + first]);
}

// The watertight test of Woop, Benthin and Wald (2013), as in the narrow phase, but in float.
//
// Let W be the largest sheared coordinate of a triangle, and S the spread of its depths. Where it matters the ray
// reaches the triangle, so a depth z is at most 2M + S. A sheared coordinate x is off by 6u z + 2u x, from the two
// differences, the shear (3u) and its product, and by twice the drift D. That is at most b = 32u (M + W + S). An area
// is the difference of two products, so it is off by 4b W + 2b^2 and its own rounding. With B = 4b, that is under
// B (W + B).
//
// The depth of the crossing is the mean of the corners' depths, weighted by the areas. Wrong weights move it only
// within the spread: times the whole area A, it is off by under A B + 2 (S + B) times the bound on an area.
#define TRIANGLE_BLUR 0x1p-17f

// A triangle's corners as the ray sees them, and twice the signed areas that the origin makes with its sides.
typedef struct sheared_triangles {
    lanes x[3], y[3], z[3], areas[3];
} sheared_triangles;

// Every coordinate is negated, which lets the loads be operands, and changes no area.
ALWAYS_INLINE sheared_triangles shear_triangles(const traversal_ray *ray, quad_rows quads, uint32_t first) {
    const size_t stride = quads.count / QUADS;
    sheared_triangles at;
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        at.z[i] = lane_sub(splat(ray->permuted_origin[2]),
                           load_row(corner_row(quads, 0, i), stride * ray->axis_rows[2], first));
        at.x[i] = lane_sub(splat(ray->permuted_origin[0]),
                           load_row(corner_row(quads, 0, i), stride * ray->axis_rows[0], first));
        at.y[i] = lane_sub(splat(ray->permuted_origin[1]),
                           load_row(corner_row(quads, 0, i), stride * ray->axis_rows[1], first));
        at.x[i] = lane_sub_product(at.x[i], splat(ray->shear_x), at.z[i]);
        at.y[i] = lane_sub_product(at.y[i], splat(ray->shear_y), at.z[i]);
    }
    UNROLLED
    for (size_t i = 0; i < 3; i++)
        at.areas[i] = lane_determinant(at.x[(i + 1) % 3], at.y[(i + 2) % 3], at.y[(i + 1) % 3], at.x[(i + 2) % 3]);
    return at;
}

// The lanes whose triangles the ray's whole line passes by, which is most of them. If it hit one of size T, then W
// would be at most 2T and S at most T, so the bound needs nothing of the ray but M.
ALWAYS_INLINE lane_mask missed_triangles(const traversal_ray *ray, const quad_block *block, uint32_t first) {
    sheared_triangles at = shear_triangles(ray, rows_of_block(block), first);
    lanes size = load_for_quads(block->sizes, first);
    lanes blur = lane_add_product(splat(TRIANGLE_BLUR * ray->magnitude + 0x1p-50f), size, splat(3 * TRIANGLE_BLUR));
    lanes outside = lane_min(most_of(at.areas[0], at.areas[1], at.areas[2]),
                             lane_negate(least_of(at.areas[0], at.areas[1], at.areas[2])));
    return lane_less(lane_mul(blur, lane_add_product(blur, size, splat(2))), outside);
}

// The comparisons are such that NaN and infinity leave a lane a maybe.
ALWAYS_INLINE lane_verdict intersect_triangle_lanes(const traversal_ray *ray, quad_rows quads, uint32_t first) {
    static const float back_caps[2] = {INFINITY, -INFINITY};
    const sheared_triangles at = shear_triangles(ray, quads, first);
    const lanes backwards = backward_signs(quads.count, first), *x = at.x, *y = at.y, *z = at.z;
    const lanes u = lane_xor(at.areas[0], backwards), v = lane_xor(at.areas[1], backwards),
                w = lane_xor(at.areas[2], backwards);
    lanes width = most_of(lane_max_abs(x[0], y[0]), lane_max_abs(x[1], y[1]), lane_max_abs(x[2], y[2]));
    lanes spread = lane_sub(most_of(z[0], z[1], z[2]), least_of(z[0], z[1], z[2]));
    lanes blur = lane_mul(lane_add(lane_add(width, splat(ray->magnitude)), spread), splat(TRIANGLE_BLUR));
    lanes area_bound = lane_add_product(splat(0x1p-100f), blur, lane_add(width, blur));

    // The depth of the crossing, times the area, must be between 0 and that of the ray's end.
    lanes area = lane_add(lane_add(u, v), w), size = lane_abs(area), end = lane_mul(size, lane_abs(splat(ray->depth)));
    lanes early =
        lane_xor(dot3((lanes3){u, v, w}, (lanes3){z[0], z[1], z[2]}), lane_sign(lane_xor(area, splat(ray->depth))));
    lanes depth_bound = lane_add_product(lane_add_product(splat(0x1p-120f), size, blur),
                                         lane_add(area_bound, area_bound), lane_add(spread, blur));
    lanes crossing = lane_negate(early);

    // The origin is within the flat triangle if the three areas have one sign, which is negative from the front. Drift
    // can turn a short move so that a front looks like a back, unless the move changes its height by more than the
    // bound. No lane is definite without that either.
    lanes least = least_of(u, v, w),
          back_cap = splat(back_caps[(ray->flags & (VOLLEY_CULL_BACK_FACES | ONE_SIDED_SHAPE)) != 0]);
    lanes from_behind = lane_select(lane_less(depth_bound, end), lane_min(least, back_cap), least);
    lanes outside = lane_min(most_of(u, v, w), lane_negate(from_behind));

    lane_mask ruled_out =
        mask_or(lane_less(area_bound, outside),
                lane_less(depth_bound, lane_max(early, lane_sub_product(crossing, end, splat(ray->t_max)))));
    lane_mask definite =
        mask_and(lane_less(area_bound, lane_negate(outside)),
                 lane_less(depth_bound, lane_min(crossing, lane_add_product(early, end, splat(ray->t_definite)))));
    return (lane_verdict){(mask_bits(ruled_out) ^ ALL_LANES) << first, mask_bits(definite) << first};
}

// The whole test, for the lanes of `near`.
ALWAYS_INLINE lane_verdict intersect_near_triangles(const traversal_ray *ray, quad_rows quads, uint32_t near) {
    lane_verdict verdict = {0, 0};
    uint32_t left = near;
    do {
        uint32_t first = lowest_bit(left) / LANES * LANES;
        lane_verdict group = intersect_triangle_lanes(ray, quads, first);
        verdict.maybe |= group.maybe;
        verdict.definite |= group.definite;
        left &= ~(ALL_LANES << first);
    } while (left);
    return (lane_verdict){verdict.maybe & near, verdict.definite & near};
}

// block_lanes across lanes.
ALWAYS_INLINE lane_mask left_out_of_block(const quad_block *block, uint32_t mask, uint32_t first) {
    return mask_or(lane_disjoint(load_for_quads(block->contents, first), splat_bits(mask)),
                   lane_less_bits(lane_load(&block->primitives[first]), splat_bits(0)));
}

ALWAYS_INLINE uint32_t lanes_in_mask(const quad_block *block, uint32_t mask) {
    uint32_t found = (1u << WIDTH) - 1;
    FOR_EACH_LANE_GROUP (first) {
        found ^= mask_bits(left_out_of_block(block, mask, first)) << first;
    }
    return found;
}

// With fewer than WIDTH lanes, a quad's two triangles are in different registers, and share the work on their edge.
ALWAYS_INLINE uint32_t triangles_near(const traversal_ray *ray, const quad_block *block) {
    uint32_t near = (1u << WIDTH) - 1;
    FOR_EACH_LANE_GROUP (first) {
        near ^= mask_bits(mask_or(missed_triangles(ray, block, first), left_out_of_block(block, ray->mask, first)))
                << first;
    }
    return near;
}

// Each lane is a face, and clips the ray: once pushed out by a pad, and once pulled in by it.
//
// With R the solid's reach, and in units of u, the start's height above a face is off by 7M + 4R. The speed is off by
// 17M over the whole move, and turning heights into times adds 14M. Drift adds 1.8D. So 64u (M + R) covers them, and
// what is left covers the one rounding within which the narrow phase takes a start to be on the surface.
#define PLANE_PAD 0x1p-18f

// The maybe is lane 0. For an `any`-hit ray, the definite lane is the face that it comes in by, or any if it starts
// inside. Another ray that definitely comes in by one face, later than it may cross any other, has the lane after that
// face's as its maybe.
ALWAYS_INLINE lane_verdict intersect_polytope(const traversal_ray *ray, const polytope *solid, bool any) {
    uint32_t allowed = (solid->contents & ray->mask) != 0, last_face = 0;
    if (isinf(ray->magnitude))
        return (lane_verdict){allowed, 0};
    lanes pad = splat(PLANE_PAD * (ray->magnitude + solid->reach)), never = splat(INFINITY);
    lanes outer_enter = splat(0), outer_leave = splat(ray->t_max), inner_enter = splat(0),
          inner_leave = splat(ray->t_definite);
    float inner_times[WIDTH] = {0};
    for (uint32_t face = 0; face < solid->face_count; face += LANES) {
        const plane_block *planes = &solid->planes[face / WIDTH];
        uint32_t first = face % WIDTH;
        lanes3 normal = {lane_load(&planes->normal[0][first]), lane_load(&planes->normal[1][first]),
                         lane_load(&planes->normal[2][first])};
        lanes depth = lane_sub(lane_load(&planes->distance[first]), dot3(normal, splat3(ray->origin)));
        lanes inverse =
            lane_div(splat(1), lane_at_least(dot3(normal, splat3(ray->move)), lane_mul(pad, splat(0x1p-12f))));
        lanes outer = lane_mul(lane_add(depth, pad), inverse), inner = lane_mul(lane_sub(depth, pad), inverse);
        // An infinity of the speed's sign makes each face count for only one of entering and leaving.
        lanes side = lane_xor(lane_negate(never), lane_sign(inverse));
        outer_enter = lane_max(outer_enter, lane_min(outer, side));
        outer_leave = lane_min(outer_leave, lane_max(outer, side));
        inner_leave = lane_min(inner_leave, lane_max(inner, side));
        inner = lane_min(inner, side);
        inner_enter = lane_max(inner_enter, inner);
        if (any) {
            inner_enter = lane_most(inner_enter);
            uint32_t latest = mask_bits(lane_at_most(inner_enter, inner));
            last_face = latest ? face + lowest_bit(latest | 1u << LANES) : last_face;
        } else {
            lane_store(inner_times + first, inner);
        }
    }
    outer_enter = lane_most(outer_enter);
    uint32_t maybe = allowed & !mask_bits(lane_less(outer_leave, outer_enter)), outside = lane_first(outer_enter) > 0;
    if (any) {
        uint32_t counts = ray->flags & VOLLEY_SKIP_INSIDE ? outside : 1;
        uint32_t definite = allowed & counts & !mask_bits(lane_at_most(inner_leave, inner_enter));
        return (lane_verdict){maybe, definite << last_face % MAX_LEAF_LANES};
    }
    uint32_t entered = 0;
    FOR_EACH_LANE_GROUP (first) {
        entered |= mask_bits(mask_and(lane_at_most(outer_enter, lane_load(inner_times + first)),
                                      lane_less_bits(lane_numbers(first), splat_bits(solid->face_count))))
                   << first;
    }
    uint32_t is_sole = maybe & outside & (solid->face_count <= WIDTH) & (!(entered & (entered - 1)) & (entered != 0)) &
                       !mask_bits(lane_at_most(inner_leave, lane_most(inner_enter)));
    return (lane_verdict){is_sole ? entered << 1 : maybe, 0};
}

#endif
