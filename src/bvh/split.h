// The builder's two ways to part a set of boxes.
#ifndef VOLLEY_BVH_SPLIT_H
#define VOLLEY_BVH_SPLIT_H

#include "bvh/tree.h"
#include <stdatomic.h>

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

// A reference is an AABB around a leaf or a part of one. Its child has the leaf's kind and its line among these.
typedef struct leaf_source {
    float weights[4]; // Of a box's sides, in its area
    line *lines;
    _Atomic uint32_t *cuts; // For each line, its leaf's kind once that has been cut, or else 0
} leaf_source;

typedef struct split_limits {
    float cost;     // A split has to cost less
    uint32_t spare; // The references that it may add
    uint32_t bins;  // On each axis
} split_limits;

// If some plane is within the limits, puts the left side first and the right side straight after it.
bool vl_split_space(const leaf_source *source, aabb *references, uint32_t count, box4 bounds, split_limits limits,
                    halves *made);

// Cuts one reference in two, of which the second goes after it, if that saves more than this much area.
bool vl_split_reference(const leaf_source *source, aabb *reference, float least_saving, halves *made);

#endif
