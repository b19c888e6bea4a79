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

// The time counts from the origin.
ALWAYS_INLINE quad_crossings cross_quads(lanes3 origin, lanes3 move, lanes drift, const lane_quads *quads) {
    const lanes3 offset = sub3(origin, quads->a), first = sub3(quads->b, quads->a), diagonal = sub3(quads->c, quads->a),
                 last = sub3(quads->d, quads->a);
    const lanes3 turned = cross3(move, offset), across = cross3(move, diagonal);
    const lanes size = lane_add_product(lane_abs(quads->size), drift, splat(2));
    const lanes blur =
        lane_add_product(lane_mul(drift, splat(8)), lane_add(magnitude3(offset), size), splat(QUAD_ROUNDING));
    const lanes spread = lane_mul(size, blur), bound = lane_add_product(splat(0x1p-100f), spread, magnitude3(move));

    // The second triangle is taken as ADC, so its areas are negative from the front.
    const lanes shared = dot3(offset, across), wholes[2] = {dot3(first, across), dot3(last, across)},
                own[2] = {dot3(first, turned), dot3(last, turned)};
    lanes outside[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const lanes rest = lane_sub(lane_sub(wholes[half], shared), own[half]);
        outside[half] = lane_min(most_of(shared, own[half], rest), lane_negate(least_of(shared, own[half], rest)));
    }
    quad_crossings found = {.second = lane_less(outside[1], outside[0])};
    const lanes whole = lane_select(found.second, wholes[1], wholes[0]), inverse = lane_div(splat(1), whole),
                nearer = lane_min(outside[0], outside[1]);
    found.time = lane_mul(dot3(select3(found.second, last, first), cross3(diagonal, offset)), inverse);
    found.slack = lane_mul(lane_add_product(splat(0x1p-120f), spread, size), lane_abs(inverse));
    found.both = lane_at_most(lane_max(outside[0], outside[1]), bound);
    const lanes backward = lane_xor(whole, lane_sign(lane_xor(found.second, splat(-0.0f))));
    found.behind = lane_less(bound, backward);
    found.misses = lane_less(bound, nearer);
    found.inside = lane_without(lane_less(nearer, lane_negate(bound)), found.both);
    return found;
}

// Makes the quads one-sided in the lanes that have a sign.
ALWAYS_INLINE void cull_backs(quad_crossings *found, lanes signs) {
    const lane_mask is_culled = lane_and(lane_has_sign(signs), found->behind);
    found->misses = lane_or(found->misses, lane_without(is_culled, found->both));
    found->inside = lane_without(found->inside, is_culled);
}

#endif
