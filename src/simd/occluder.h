// What the occluder cache keeps of the facet that blocked a ray.
#ifndef VOLLEY_SIMD_OCCLUDER_H
#define VOLLEY_SIMD_OCCLUDER_H

#include "bvh/tree.h"

// A flat, convex quad in the world, which a ray cannot cross without hitting an object. It is the points
// corner + u side + v other_side with u, v >= 0, u + k0 v <= 1 and k1 u + v <= 1. The tapers k are from -1 to about 1.
// With both at 0 it is a parallelogram, and with both at 1 a triangle. With no sides it blocks nothing.
typedef struct occluder {
    float corner[3];
    float thickness; // The true surface is within this distance on each axis. It is negative if the back blocks too
    float side[3];
    uint32_t tapers; // The high halves of the floats k0 and k1, in that order from the top
    float other_side[3];
    uint32_t entity;   // The object's
    uint32_t contents; // The bits that both the object and the primitive have
    uint32_t object;   // Its index, and above that the OCCLUDER_ bits
    uint32_t leaf;     // That it lies in, plus one
    uint32_t commit;   // The low bits of the commit whose view it was made from
} occluder;

#define OCCLUDER_INDEX 0x00ffffffu
#define OCCLUDER_OF_LEVEL 0x01000000u
#define OCCLUDER_HAS_OWNER 0x02000000u

static_assert(sizeof(occluder) == CACHE_LINE, "Kernels load an occluder as four rows of four words");

#endif
