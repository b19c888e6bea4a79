// The prices by which a binary tree is folded into the wide nodes that have the least area in all. This is the dynamic
// programming of Ylitie, Karras and Laine (2017).
//
// A subtree has WIDTH costs. Cost k is the least total area of wide nodes if it may fill k + 1 lanes of the one above.
#ifndef VOLLEY_BVH_FOLD_H
#define VOLLEY_BVH_FOLD_H

#include "bvh/node.h"

// The costs of a subtree whose halves are spread over its lanes, and that is no node itself. `left_count` is at least
// the number of lanes that the left half can fill.
static inline void price_spread(const float left[WIDTH], uint32_t left_count, const float right[WIDTH],
                                float *restrict costs) {
    float padded[2 * WIDTH];
    for (uint32_t k = 0; k < WIDTH; k++) {
        padded[k] = costs[k] = INFINITY;
        padded[WIDTH + k] = right[k];
    }
    for (uint32_t share = 1; share < WIDTH && share <= left_count; share++) {
        NOT_UNROLLED
        for (size_t k = 0; k < WIDTH; k++)
            costs[k] = min_f(costs[k], left[share - 1] + (padded + WIDTH - share)[k]);
    }
}

// The costs once it may also be a node of this area. Cost 0 is then always that.
static inline void price_folding(const float spread[WIDTH], float area, float *restrict costs) {
    float as_node = spread[WIDTH - 1] + min_f(area, 1e30f) + 1e-30f;
    for (uint32_t k = 0; k < WIDTH; k++)
        costs[k] = min_f(spread[k], as_node);
}

// How many of two or more lanes the left half is best given.
static inline uint32_t left_share(const float left[WIDTH], const float right[WIDTH], uint32_t room) {
    uint32_t share = 1;
    for (uint32_t other = 2; other < room; other++)
        if (left[other - 1] + right[room - other - 1] < left[share - 1] + right[room - share - 1])
            share = other;
    return share;
}

#endif
