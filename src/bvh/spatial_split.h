// Spatial splits (Stich, Friedrich and Dietrich, 2009): a plane cuts the quads that cross it, and each side refers to
// its own part. That parts long or slanted quads, whose boxes overlap however they are grouped.
#ifndef VOLLEY_BVH_SPATIAL_SPLIT_H
#define VOLLEY_BVH_SPATIAL_SPLIT_H

#include "bvh/object_split.h"

// A lane of a quad_block. A lone triangle has its first corner again as the fourth.
typedef struct quad {
    float corners[4][3];
    float area;
    uint32_t contents;
    uint32_t primitives[2];
} quad;

// A reference is an AABB around a part of a quad. Its `child` is the quad's index, with REPEATED_LANE in all but one.
static inline const quad *quad_of(const quad *quads, const aabb *reference) {
    return &quads[reference->child & PRIMITIVE_INDEX];
}

static inline aabb quad_aabb(const quad *whole) {
    rows box;
    NOT_UNROLLED
    for (int i = 0; i < 4; i++) {
        float corners[4];
        UNROLLED
        for (int corner = 0; corner < 4; corner++)
            memcpy(&corners[corner], (const char *)whole + (size_t)(3 * corner + i) * sizeof(float), sizeof(float));
        box.low[i] = min_f(min_f(corners[0], corners[1]), min_f(corners[2], corners[3]));
        box.high[i] = max_f(max_f(corners[0], corners[1]), max_f(corners[2], corners[3]));
    }
    return aabb_of_rows(&box, 0, whole->contents);
}

typedef struct spatial_split {
    uint32_t axis;
    float position;
    // What vl_price_spatial_split finds. A quad that is cut counts on both sides.
    float cost;
    halves sides;
} spatial_split;

// The cost is infinite if a side would be empty, or if more than `spare` references would be added.
void vl_price_spatial_split(const quad *quads, const aabb *references, uint32_t count, uint32_t spare,
                            spatial_split *split);

// Puts the left side first, and the right side straight after it. A quad stays whole where that is cheaper, so the
// split's counts are brought up to date.
void vl_make_spatial_split(const quad *quads, aabb *references, uint32_t count, spatial_split *split);

#endif
