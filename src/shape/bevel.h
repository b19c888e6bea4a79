// The planes that a box along the axes can touch a polytope on. They are the six around it, its own faces, and a bevel
// through each edge that is on its outline as seen along an axis. Pushed out by the box's reach, they bound exactly the
// places where the two overlap.
#ifndef VOLLEY_SHAPE_BEVEL_H
#define VOLLEY_SHAPE_BEVEL_H

#include "core/vector.h"

// dot(normal, p) <= distance. The normal has unit length.
typedef struct half_space {
    vec normal;
    double distance;
} half_space;

typedef struct bevelled {
    vec low, high;
    const half_space *slanted; // The faces and bevels that are not square to an axis
    uint32_t slanted_count;
} bevelled;

static inline bool is_axial(vec normal) {
    return (normal.x != 0) + (normal.y != 0) + (normal.z != 0) < 2;
}

// For an axial normal: 0 to 5 for -x, +x, -y, +y, -z and +z.
static inline uint32_t axial_side(vec normal) {
    return (normal.z != 0 ? 4u : 2u * (normal.y != 0)) + (normal.x + normal.y + normal.z > 0);
}

// Writes the up to three slanted bevels of an edge, given the unit normals of its faces, and returns their number.
static inline uint32_t bevel_edge(vec from, vec to, vec first, vec second, half_space *bevels) {
    const double square = 0x1p-40; // A face this near to lying along the axis is its own bevel
    uint32_t count = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double a = component(first, axis), b = component(second, axis);
        if (min_d(a, b) > -square || max_d(a, b) < square)
            continue;
        vec between = add_scaled(scaled(first, fabs(b)), second, fabs(a));
        if (is_axial(between))
            continue;
        between = normalized(between);
        bevels[count++] = (half_space){between, max_d(dot(between, from), dot(between, to))};
    }
    return count;
}

#endif
