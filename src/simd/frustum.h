// A frustum against the lanes of a node or of some quads. It is all the moves from one origin whose coordinates lie in
// three intervals (Reshetov, Soupikov and Hurley, 2005; Boulos, Wald and Shirley, 2006).
#ifndef VOLLEY_SIMD_FRUSTUM_H
#define VOLLEY_SIMD_FRUSTUM_H

#include "simd/rays.h"

// The intervals are widened by this share of the longest move, and the origin by as much of its own coordinates. A
// time takes 6 roundings of the first kind: the move, the widening, the reciprocal, the product, the sum and t_max. It
// takes 4 of the second, and the narrow phase takes a start within 2 to be on a solid. The pad is 16.
#define FRUSTUM_PAD 0x1p-20f

typedef struct frustum {
    // For each row of a node: its plane is crossed at bound * inverse + offset. The cap is infinite, and positive if
    // the frustum enters there.
    float inverse[6], offset[6], cap[6];
    float origin[3], middle[3], half[3]; // The last two are those of the intervals
    float size, length;                  // The largest coordinate of the origin, with slack, and of a move
    float t_max;
    uint32_t mask;
} frustum;

// `slack` adds to the origin's coordinates. False if they are too large or too small for float.
static inline bool prepare_frustum(frustum *self, vec origin, const float low[3], const float high[3], double slack) {
    self->size = (float)(magnitude(origin) + slack) + LEAST_MAGNITUDE;
    self->length = 0;
    for (int axis = 0; axis < 3; axis++)
        self->length = max_f(self->length, max_f(-low[axis], high[axis]));
    const float wider = FRUSTUM_PAD * self->length, pad = FRUSTUM_PAD * self->size, least = LEAST_MOVE * self->length;
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        // A lower bound is reached by the highest move, and an upper one by the lowest.
        const float from = self->origin[axis] = (float)component(origin, axis),
                    by[2] = {high[axis] + wider, low[axis] - wider};
        self->middle[axis] = (by[0] + by[1]) / 2;
        self->half[axis] = (by[0] - by[1]) / 2;
        UNROLLED
        for (uint32_t upper = 0; upper < 2; upper++) {
            float sign = upper ? -1 : 1, inverse = 1 / (fabsf(by[upper]) < least ? sign * least : by[upper]);
            self->inverse[2 * axis + upper] = inverse;
            self->offset[2 * axis + upper] = -(from + sign * pad) * inverse;
            self->cap[2 * axis + upper] = copysignf(INFINITY, sign * inverse);
        }
    }
    return max_f(self->size, self->length) < MAX_TRUSTED && self->length > 1 / MAX_TRUSTED;
}

ALWAYS_INLINE uint32_t frustum_crosses_node(const frustum *self, const node *node, float *entry_times) {
    uint32_t crossed = 0;
    FOR_EACH_LANE_GROUP (first) {
        lanes enter = splat(0), leave = splat(self->t_max);
        UNROLLED
        for (int row = 0; row < 6; row++) {
            lanes time = lane_add_product(splat(self->offset[row]), lane_load(&node->bounds[row][first]),
                                          splat(self->inverse[row]));
            enter = lane_max(enter, lane_min(time, splat(self->cap[row])));
            leave = lane_min(leave, lane_max(time, splat(self->cap[row])));
        }
        lane_store(entry_times + first, enter);
        crossed |= mask_bits(mask_without(lane_at_most(enter, leave),
                                          lane_disjoint(lane_load(&node->contents[first]), splat_bits(self->mask))))
                   << first;
    }
    return crossed;
}

// A move d passes through a triangle if it makes a volume of one sign with each side, as seen from the origin. That is
// the sign of the volume V between the origin and the triangle, and the time is V over the sum of the three.
//
// Let T be the largest coordinate of a side, P that of a corner's offset plus the origin's, and L that of a move. Each
// volume has six terms of at most P T L, or P T T for V, and each takes at most 10 roundings. That is 60u, and the
// bound is 128u.
#define VOLUME_ROUNDING 0x1p-17f

// The lanes that some move of the frustum may hit by its t_max. NaN and infinity leave a lane a maybe.
ALWAYS_INLINE uint32_t triangles_in_frustum(const frustum *self, quad_rows quads) {
    uint32_t missed = 0;
    for (uint32_t first = 0; first < 2 * quads.count; first += LANES) {
        lanes3 corners[3], sides[3];
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            corners[i] =
                (lanes3){lane_load(corner_row(quads, 0, i) + first), lane_load(corner_row(quads, 1, i) + first),
                         lane_load(corner_row(quads, 2, i) + first)};
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            sides[i] = sub3(corners[(i + 1) % 3], corners[i]);
        const lanes3 offset = sub3(corners[0], splat3(self->origin));
        lanes span = lane_add(magnitude3(sides[0]), magnitude3(sides[2]));
        lanes bound = lane_mul(lane_mul(lane_add(lane_add(magnitude3(offset), span), splat(self->size)), span),
                               splat(VOLUME_ROUNDING));
        lanes volume = dot3(offset, cross3(sides[2], sides[0])), sign = lane_sign(volume), least = splat(INFINITY),
              sum = splat(0);
        UNROLLED
        for (size_t i = 0; i < 3; i++) {
            lanes3 normal = cross3(sub3(corners[i], splat3(self->origin)), sides[i]);
            lanes most = lane_add(lane_xor(dot3(normal, splat3(self->middle)), sign),
                                  lane_add_product(lane_add(dot3(abs3(normal), splat3(self->half)), splat(0x1p-100f)),
                                                   bound, splat(self->length)));
            least = lane_min(least, most);
            sum = lane_add(sum, most);
        }
        lanes least_volume = lane_sub_product(lane_sub(lane_abs(volume), splat(0x1p-100f)), bound, span);
        missed |= mask_bits(mask_and(
                      mask_and(lane_less(splat(0), least_volume), lane_less(sum, splat(INFINITY))),
                      mask_or(lane_less(least, splat(0)), lane_less(lane_mul(sum, splat(self->t_max)), least_volume))))
                  << first;
    }
    return ~missed;
}

#endif
