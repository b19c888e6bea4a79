// An occluder by value: a flat, convex quad in the world, which a ray cannot cross without hitting an object.
#ifndef VOLLEY_KERNEL_OCCLUDER_H
#define VOLLEY_KERNEL_OCCLUDER_H

#include "bvh/node.h"

// The quad is the points corner + u sides[0] + v sides[1] with u, v >= 0, u + k0 v <= 1 and k1 u + v <= 1, where k0 and
// k1 are the tapers, from 0 to 1. With both 0 it is a parallelogram, and with both 1 a triangle. With no sides it
// blocks nothing.
typedef struct occluder {
    _Alignas(CACHE_LINE) float corner[3];
    // The true surface is within this distance on each axis. It is negative if the back blocks too.
    float thickness;
    struct {
        float vector[3], taper;
    } sides[2];
    uint32_t contents; // The bits that both the object and the primitive have
    uint32_t object;   // Its index
    uint32_t leaf;     // The child of the shape's BVH that it lies in
    uint32_t commit;   // The low bits of the commit whose view it was made from
} occluder;
static_assert(sizeof(occluder) == CACHE_LINE && offsetof(occluder, contents) == 48,
              "Kernels load an occluder as rows of four floats");

#endif
