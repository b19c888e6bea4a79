// Rays across lanes, each against a quad, by the test of Möller and Trumbore (1997).
#ifndef VOLLEY_SIMD_QUADS_H
#define VOLLEY_SIMD_QUADS_H

#include "bvh/tree.h"
#include "lanes/lanes.h"

// Products of three lengths stay finite while all coordinates and speeds are below the first. A speed must also be
// above the second, or its square would vanish.
#define MOST_FOR_QUADS 0x1p38f
#define LEAST_SPEED 0x1p-50f

// Let L be a ray's largest speed, S the quad's size, and R its distance. Each area is a triple product, off by
// 40u L S R, and a third area sums three: 128u L S (R + S) covers them. A drift D of the ray changes an area by 4 D L
// S, and one of the corners by twice that. So with the blur B = 128u (R + S) + 8 D, an area is off by L S B. The time
// is a quotient by the whole area W, and is off by S S B / W.
#define QUAD_ROUNDING 0x1p-17f

typedef struct lane_quads {
    lanes3 a, b, c, d;
    lanes size;
} lane_quads;

typedef struct quad_crossings {
    lanes time, slack;
    lane_mask second; // The likelier triangle, which those two are for
    lane_mask misses; // The ray's line passes by both triangles
    lane_mask behind; // It surely comes at the likelier one's back
    lane_mask both;   // It may pass through both, so the time says nothing
    lane_mask inside; // It passes well inside the likelier one, and no other
} quad_crossings;

// The triple products of a move with a quad. The second triangle is taken as ADC, so its areas are negative from the
// front.
typedef struct quad_areas {
    lanes shared, own[2], wholes[2];
    lanes size, spread; // S, and S B
} quad_areas;

ALWAYS_INLINE void blur_areas(quad_areas *areas, lanes size, lanes distance, lanes drift) {
    areas->size = lane_add_product(lane_abs(size), drift, splat(2));
    areas->spread = lane_mul(areas->size, lane_add_product(lane_mul(drift, splat(8)), lane_add(distance, areas->size),
                                                           splat(QUAD_ROUNDING)));
}

// Its time is still to be multiplied by the likelier triangle's height over the origin.
ALWAYS_INLINE quad_crossings crossings_of(const quad_areas *areas, lanes speed) {
    const lanes bound = lane_add_product(splat(0x1p-100f), areas->spread, speed);
    lanes outside[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const lanes own = areas->own[half], rest = lane_sub(lane_sub(areas->wholes[half], areas->shared), own);
        outside[half] = lane_min(most_of(areas->shared, own, rest), lane_negate(least_of(areas->shared, own, rest)));
    }
    quad_crossings found = {.second = lane_less(outside[1], outside[0])};
    const lanes whole = lane_select(found.second, areas->wholes[1], areas->wholes[0]),
                nearer = lane_min(outside[0], outside[1]);
    found.time = lane_div(splat(1), whole);
    found.slack = lane_mul(lane_add_product(splat(0x1p-120f), areas->spread, areas->size), lane_abs(found.time));
    found.both = lane_at_most(lane_max(outside[0], outside[1]), bound);
    const lanes backward = lane_xor(whole, lane_sign(lane_xor(found.second, splat(-0.0f))));
    found.behind = lane_less(bound, backward);
    found.misses = lane_less(bound, nearer);
    found.inside = lane_without(lane_less(nearer, lane_negate(bound)), found.both);
    return found;
}

// The time counts from the origin.
ALWAYS_INLINE quad_crossings cross_quads(lanes3 origin, lanes3 move, lanes drift, const lane_quads *quads) {
    const lanes3 offset = sub3(origin, quads->a), first = sub3(quads->b, quads->a), diagonal = sub3(quads->c, quads->a),
                 last = sub3(quads->d, quads->a);
    const lanes3 turned = cross3(move, offset), across = cross3(move, diagonal);
    quad_areas areas = {
        dot3(offset, across), {dot3(first, turned), dot3(last, turned)}, {dot3(first, across), dot3(last, across)}};
    blur_areas(&areas, quads->size, magnitude3(offset), drift);
    quad_crossings found = crossings_of(&areas, magnitude3(move));
    found.time = lane_mul(dot3(select3(found.second, last, first), cross3(diagonal, offset)), found.time);
    return found;
}

// One quad as all rays from one origin see it: the same products, but for their factors of the move. The rows have
// those with the vectors from A to each corner.
typedef struct seen_quad {
    float by_offset[3][4], by_diagonal[3][4], heights[4];
    quad_areas blurred;
} seen_quad;

ALWAYS_INLINE void see_quad(const float origin[3], float drift, const quad *leaf, seen_quad *made) {
    four sides[3], offset[3], diagonal[3], heights = four_splat(0), distance = four_splat(0);
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        const four corner = four_splat(leaf->corners[axis][0]);
        sides[axis] = four_sub(four_load(leaf->corners[axis]), corner);
        offset[axis] = four_sub(four_splat(origin[axis]), corner);
        diagonal[axis] = four_sub(four_splat(leaf->corners[axis][2]), corner);
        distance = four_max(distance, four_abs(offset[axis]));
    }
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t i = (axis + 1) % 3, j = (axis + 2) % 3;
        const four normal = four_sub_product(four_mul(diagonal[i], sides[j]), diagonal[j], sides[i]);
        four_store(made->by_offset[axis], four_sub_product(four_mul(offset[i], sides[j]), offset[j], sides[i]));
        four_store(made->by_diagonal[axis], normal);
        heights = four_sub_product(heights, normal, offset[axis]);
    }
    four_store(made->heights, heights);
    blur_areas(&made->blurred, splat(leaf->size), lanes_of(distance, distance), splat(drift));
}

ALWAYS_INLINE lanes dot_column(lanes3 move, const float rows[3][4], size_t column) {
    return dot3(move, (lanes3){splat(rows[0][column]), splat(rows[1][column]), splat(rows[2][column])});
}

ALWAYS_INLINE quad_crossings cross_seen_quad(const seen_quad *seen, lanes3 move, lanes speed) {
    const quad_areas areas = {lane_negate(dot_column(move, seen->by_offset, 2)),
                              {dot_column(move, seen->by_offset, 1), dot_column(move, seen->by_offset, 3)},
                              {dot_column(move, seen->by_diagonal, 1), dot_column(move, seen->by_diagonal, 3)},
                              seen->blurred.size,
                              seen->blurred.spread};
    quad_crossings found = crossings_of(&areas, speed);
    found.time = lane_mul(lane_select(found.second, splat(seen->heights[3]), splat(seen->heights[1])), found.time);
    return found;
}

// Makes the quads one-sided in the lanes that have a sign.
ALWAYS_INLINE void cull_backs(quad_crossings *found, lanes signs) {
    const lane_mask is_culled = lane_and(lane_has_sign(signs), found->behind);
    found->misses = lane_or(found->misses, lane_without(is_culled, found->both));
    found->inside = lane_without(found->inside, is_culled);
}

#endif
