// Parts boxes in two by the surface area heuristic, over bins (Wald, 2007).
//
// A split by centres would drag a huge box down among small ones, so size is a fourth axis to split along.
#ifndef VOLLEY_BVH_OBJECT_SPLIT_H
#define VOLLEY_BVH_OBJECT_SPLIT_H

#include "bvh/rows.h"

typedef struct halves {
    rows bounds[2];
    uint32_t counts[2];
} halves;

// A ray that enters a subtree tests ever less of it as it grows. Of the powers tried on game levels, 3/4 gave the
// fewest nodes and leaves together.
ALWAYS_INLINE float subtree_cost(int32_t leaves) {
    float root = sqrtf((float)leaves);
    return root * sqrtf(root);
}

// A leaf costs the same however full it is, so a side is priced in whole leaves of 2^leaf_shift boxes.
static inline float cost_of_halves(const halves *split, uint32_t leaf_shift) {
    return rows_area(&split->bounds[0]) * subtree_cost((int32_t)((split->counts[0] - 1) >> leaf_shift) + 1) +
           rows_area(&split->bounds[1]) * subtree_cost((int32_t)((split->counts[1] - 1) >> leaf_shift) + 1);
}

// Reorders two or more boxes that lie within `bounds`. Neither half is empty.
halves vl_split_objects(aabb *aabbs, uint32_t count, const rows *bounds, uint32_t leaf_shift, bool by_samples);

// The same into halves of equal length, where the heuristic might go too deep.
halves vl_halve(aabb *aabbs, uint32_t count);

#endif
