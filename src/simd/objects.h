// Kernels over objects and their boxes, for neighbours.
#ifndef VOLLEY_SIMD_OBJECTS_H
#define VOLLEY_SIMD_OBJECTS_H

#include "kernel/placing.h"

// A squared distance is off by 5u of itself, or by underflow, and the squared radius by 3u. The bound is 32u.
ALWAYS_INLINE lanes squared_above(float radius) {
    return splat(radius * radius * (1 + 0x1p-19f) + 0x1p-120f);
}

ALWAYS_INLINE lane_verdict ball_node(const volley_vec3 *centre, float radius, uint32_t mask, const float_node *node) {
    lanes3 point = {splat(centre->x), splat(centre->y), splat(centre->z)}, zero = {splat(0), splat(0), splat(0)};
    lanes3 below = sub3(load_corner(node, 0), point), above = sub3(point, load_corner(node, 1));
    lanes3 nearest = max3(max3(below, above), zero), farthest = min3(below, above);
    lane_mask maybe = lane_without(lane_at_most(dot3(nearest, nearest), squared_above(radius)),
                                   lane_disjoint(lane_load(node->contents), splat_bits(mask)));
    lane_mask within = lane_less(dot3(farthest, farthest), splat(radius * radius * (1 - 0x1p-19f) - 0x1p-120f));
    return (lane_verdict){mask_bits(maybe), mask_bits(lane_and(maybe, within))};
}

// Each local coordinate is off by 21u of the offset's sum of magnitudes, 15 of them from the matrix, and by 4u of the
// size. The distance is off by the square root of 3 times that, and by 5u of itself. That is 42u, and the bound is 64u.
static lane_verdict ball_objects(const volley_vec3 *centre, float radius, const hot_data *const *objects) {
    lane_objects group = gather_objects(objects);
    lanes3 offset = {lane_sub(splat(centre->x), group.position[0]), lane_sub(splat(centre->y), group.position[1]),
                     lane_sub(splat(centre->z), group.position[2])};
    lanes squared = splat(0);
    UNROLLED
    for (int own = 0; own < 3; own++) {
        lanes along = dot3(offset, (lanes3){group.rotation[0][own], group.rotation[1][own], group.rotation[2][own]});
        lanes beyond = lane_max(lane_sub(lane_abs(lane_sub(along, group.centre[own])), group.half[own]), splat(0));
        squared = lane_add_product(squared, beyond, beyond);
    }
    lanes excess = lane_sub(lane_sqrt(squared), lane_add(group.radius, splat(radius)));
    lanes error_bound =
        lane_add_product(splat(0x1p-60f), lane_add(group.size, sum3(abs3(offset))), splat(2 * PLACE_PAD));
    return (lane_verdict){mask_bits(lane_at_most(excess, error_bound)),
                          mask_bits(lane_and(lane_less(excess, lane_negate(error_bound)), group.fills_box))};
}

static void ball_leaves(const volley_vec3 *centre, float radius, uint32_t mask, const bvh *bvh,
                        const float_node *parent, uint32_t chosen, index_list *definite, index_list *candidates) {
    const volley_vec3 point = *centre;
    const float_node *leaves[WIDTH];
    lane_verdict verdicts[WIDTH];
    uint32_t count = 0;
    FOR_EACH_BIT (lane, chosen) {
        leaves[count] = bvh_node(bvh, parent->children[lane]);
        verdicts[count] = ball_node(&point, radius, mask, leaves[count]);
        count++;
    }
    index_list sure = *definite, unsure = *candidates;
    for (uint32_t i = 0; i < count; i++) {
        sure.count += pack(sure.indices + sure.count, leaves[i]->children, verdicts[i].definite);
        unsure.count +=
            pack(unsure.indices + unsure.count, leaves[i]->children, verdicts[i].maybe & ~verdicts[i].definite);
    }
    definite->count = sure.count;
    candidates->count = unsure.count;
}

// Sets a bit for each number; a number's place is then the count of bits below its own.
static void rank(const uint32_t *numbers, uint32_t count, uint32_t bound, uint16_t *ranks) {
    uint64_t words[MAX_RANKED / 64];
    uint16_t before[MAX_RANKED / 64];
    uint32_t word_count = (bound + 63) / 64, total = 0;
    memset(words, 0, word_count * sizeof *words);
    for (uint32_t i = 0; i < count; i++)
        words[numbers[i] / 64] |= 1ull << numbers[i] % 64;
    for (uint32_t word = 0; word < word_count; word++) {
        before[word] = (uint16_t)total;
        total += count_bits(words[word]);
    }
    for (uint32_t i = 0; i < count; i++)
        ranks[i] =
            (uint16_t)(before[numbers[i] / 64] + count_bits(words[numbers[i] / 64] & ((1ull << numbers[i] % 64) - 1)));
}

#endif
