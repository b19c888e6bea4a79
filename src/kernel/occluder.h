// What the occluder cache keeps for a key: the occluder that blocked its ray, or a proof that the level does not.
#ifndef VOLLEY_KERNEL_OCCLUDER_H
#define VOLLEY_KERNEL_OCCLUDER_H

#include "bvh/node.h"

// A flat, convex quad in the world, which a ray cannot cross without hitting an object. It is the points
// corner + u side + v other_side with u, v >= 0, u + k0 v <= 1 and k1 u + v <= 1. With both tapers k at 0 it is a
// parallelogram, and with both at 1 a triangle. With no sides it blocks nothing.
typedef struct occluder {
    float corner[3];
    float thickness; // The true surface is within this distance on each axis. It is negative if the back blocks too
    float side[3];
    uint32_t tapers; // The high halves of the floats k0 and k1, in that order from the top
    float other_side[3];
    uint32_t entity;   // The object's
    uint32_t contents; // The bits that both the object and the primitive have
    uint32_t object;   // Its index, and above that the OCCLUDER_ bits
    uint32_t leaf;     // The child of the shape's BVH that it lies in
} occluder;

#define OCCLUDER_INDEX 0x00ffffffu
#define OCCLUDER_OF_LEVEL 0x01000000u
#define OCCLUDER_HAS_OWNER 0x02000000u

// Nothing of the level with these contents comes within the radius of this segment. So the level does not block a ray
// whose ends are each within the radius of these. What it leaves unused is zero, so that read as an occluder it blocks
// nothing and has no leaf.
typedef struct clearance {
    float start[3], radius;
    float end[3];
    uint32_t unused[5];
    uint32_t contents;
    uint32_t no_leaf[2];
} clearance;

typedef struct cache_entry {
    union {
        occluder occluder;
        clearance clearance;
    };
    uint32_t commit; // The low bits of the commit whose view it was made from
} cache_entry;

static_assert(sizeof(cache_entry) == CACHE_LINE && offsetof(occluder, contents) == 48 &&
                  offsetof(clearance, contents) == 48 && offsetof(clearance, end) == offsetof(occluder, side) &&
                  offsetof(cache_entry, commit) == 60,
              "Kernels load an entry as four rows of four words");

#endif
