// Whether convex regions of a plane together cover a rectangle. Each is cut out of what is left, which stays a set of
// convex polygons.
#ifndef VOLLEY_QUERY_COVER_H
#define VOLLEY_QUERY_COVER_H

#include "core/vector.h"

enum { MAX_REMNANTS = 48, MAX_REMNANT_CORNERS = 12 };

// x * across + y * up <= limit, where (across, up) has a length of at most 1.
typedef struct half_plane {
    double across, up, limit;
} half_plane;

typedef struct remnant {
    double corners[MAX_REMNANT_CORNERS][2];
    uint32_t count;
} remnant;

typedef struct cover {
    remnant left[MAX_REMNANTS];
    uint32_t count;
    double noise; // What sticks out of a region by less than this is within it
} cover;

// Gives side `index` of a region.
typedef half_plane region_side(const void *region, uint32_t index);

void vl_begin_cover(cover *self, const double low[2], const double high[2], double noise);
bool vl_region_meets(const remnant *polygon, region_side *side, const void *region, uint32_t side_count, double noise);

// Where a cut would take more room than there is, it is not made, which only leaves more uncovered.
void vl_cut_out(cover *self, region_side *side, const void *region, uint32_t side_count);

#endif
