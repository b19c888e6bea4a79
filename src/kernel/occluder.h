// What the occluder cache keeps for a key: the occluder that blocked its ray, or a proof that the level does not.
#ifndef VOLLEY_KERNEL_OCCLUDER_H
#define VOLLEY_KERNEL_OCCLUDER_H

#include "bvh/node.h"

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
    uint32_t leaf;     // The child of the shape's BVH that it lies in
} occluder;

#define OCCLUDER_INDEX 0x00ffffffu
#define OCCLUDER_OF_LEVEL 0x01000000u
#define OCCLUDER_HAS_OWNER 0x02000000u

// Room for a ray to move in. Its start may go any part of the way along one lead, its end along the other, and each may
// be off that line by less than the radius on every axis. Wherever they are then, nothing of the level with these
// contents touches the ray. With no radius it only says where the ends were.
typedef struct clearance {
    float start[3], radius;
    float end[3], end_lead_x;
    float start_lead[3], end_lead_y;
    uint32_t contents;
    float end_lead_z;
    uint32_t no_leaf; // 0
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
