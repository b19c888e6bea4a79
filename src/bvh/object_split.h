// Parts boxes in two by the surface area heuristic, over bins (Wald, 2007).
//
// A split by centres would drag a huge box down among small ones, so size is a fourth axis to split along.
#ifndef VOLLEY_BVH_OBJECT_SPLIT_H
#define VOLLEY_BVH_OBJECT_SPLIT_H

#include "bvh/aabb.h"

typedef struct halves {
    box4 bounds[2];
    uint32_t counts[2];
} halves;

static inline float cost_of_halves(const halves *split, four weights) {
    return weighted_area(split->bounds[0], weights) * (float)split->counts[0] +
           weighted_area(split->bounds[1], weights) * (float)split->counts[1];
}

// Reorders two or more boxes. Neither half is empty.
halves vl_split_objects(aabb *aabbs, uint32_t count, four weights, bool by_samples);

// The same into halves of equal length, where the heuristic might go too deep.
halves vl_halve(aabb *aabbs, uint32_t count);

#endif
