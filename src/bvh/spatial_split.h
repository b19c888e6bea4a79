// Spatial splits (Stich, Friedrich and Dietrich, 2009): a plane cuts the leaves that cross it, and each side refers to
// its own part. That parts long or slanted quads and large brushes, whose boxes overlap however they are grouped. A
// part is only a lane of a node, so it costs little memory.
#ifndef VOLLEY_BVH_SPATIAL_SPLIT_H
#define VOLLEY_BVH_SPATIAL_SPLIT_H

#include "bvh/object_split.h"
#include "bvh/tree.h"
#include <stdatomic.h>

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
