// A move as the float kernels see it, in the frame of the BVH that it walks.
#ifndef VOLLEY_KERNEL_TRAVERSAL_RAY_H
#define VOLLEY_KERNEL_TRAVERSAL_RAY_H

#include "bvh/node.h"

struct volley_ray;

// Boxes are grown by this share of the move's coordinates: 16 roundings, where the slab test makes at most 11.
#define SLAB_PAD 0x1p-20f
// A move's components count as at least this share of its coordinates, so no reciprocal is infinite and 0 x infinity
// never arises.
#define LEAST_MOVE 0x1p-24f
#define LEAST_MAGNITUDE 0x1p-70f
// The share of a shape's own coordinates that a traversal ray adds to its magnitude, for the noise of the narrow phase.
#define SHAPE_SLACK 0x1p-12f
// Past this magnitude products could overflow, so the triangle block kernels call every lane possible.
#define MAX_TRUSTED 0x1p33f

// Six rows of four, which the kernels write across lanes.
typedef struct traversal_ray {
    // The slab test: a bound b is crossed at b * inverse + offset.
    float inverse[3];
    uint32_t mask;
    float near_offset[3];
    float t_max; // The latest time that matters; negative once the walk is over
    float far_offset[3];
    float magnitude;
    uint32_t near_row[3]; // Bytes from a node's start to the bounds that are entered; the others are one row away
    // The ray test, along the move's longest axis, which comes last.
    float depth;
    float origin[3];
    float shear_x;
    uint32_t axis_rows[3]; // Bytes from a triangle block's start to each axis
    float shear_y;
} traversal_ray;

#define NODE_ROW ((uint32_t)sizeof(float) * WIDTH)
#define BLOCK_AXIS (3 * NODE_ROW)

// `extent` is the half size of the box around what moves. `slack` adds to the magnitude.
static inline void prepare_slabs(traversal_ray *traversal, vec start, vec move, vec extent, double slack) {
    const float from[3] = {(float)start.x, (float)start.y, (float)start.z},
                by[3] = {(float)move.x, (float)move.y, (float)move.z};
    const float grown[3] = {(float)extent.x, (float)extent.y, (float)extent.z};
    float size =
        (float)(max_d(magnitude(start), magnitude(add(start, move))) + magnitude(extent) + slack) + LEAST_MAGNITUDE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float inverse = 1 / copysignf(max_f(fabsf(by[axis]), LEAST_MOVE * size), by[axis]);
        float reach = copysignf(grown[axis] + SLAB_PAD * size, by[axis]);
        traversal->inverse[axis] = inverse;
        traversal->near_offset[axis] = -(from[axis] + reach) * inverse;
        traversal->far_offset[axis] = -(from[axis] - reach) * inverse;
        traversal->near_row[axis] = (2 * axis + (signbit(by[axis]) != 0)) * NODE_ROW;
    }
    traversal->magnitude = size < MAX_TRUSTED ? size : INFINITY;
}

// When the traversal ray is within one lane's box; never, if `leave` comes before `enter`.
static inline void slab_interval(const traversal_ray *traversal, const node *node, uint32_t lane, float *enter,
                                 float *leave) {
    *enter = 0;
    *leave = traversal->t_max;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t near = traversal->near_row[axis] / NODE_ROW;
        *enter = max_f(*enter, node->bounds[near][lane] * traversal->inverse[axis] + traversal->near_offset[axis]);
        *leave = min_f(*leave, node->bounds[near ^ 1][lane] * traversal->inverse[axis] + traversal->far_offset[axis]);
    }
}

// Readies an aimed traversal ray for triangle blocks.
static inline void prepare_shear(traversal_ray *traversal, vec start, vec move) {
    const float from[3] = {(float)start.x, (float)start.y, (float)start.z},
                by[3] = {(float)move.x, (float)move.y, (float)move.z};
    uint32_t longest = fabsf(by[1]) > fabsf(by[0]);
    longest = fabsf(by[2]) > fabsf(by[longest]) ? 2 : longest;
    const uint32_t axes[3] = {longest == 0 ? 1 : 0, longest == 2 ? 1 : 2, longest};
    for (int i = 0; i < 3; i++) {
        traversal->origin[i] = from[axes[i]];
        traversal->axis_rows[i] = axes[i] * BLOCK_AXIS;
    }
    traversal->depth = by[longest];
    float divisor = by[longest] == 0 ? 1 : by[longest];
    traversal->shear_x = by[axes[0]] / divisor;
    traversal->shear_y = by[axes[1]] / divisor;
}

typedef enum outline_kind {
    OUTLINE_ALIGNED_BOX, // `extent` is all of it
    OUTLINE_ROUND,       // The first half axis, grown by the radius
    OUTLINE_BOX,         // Three half axes, grown by the radius
} outline_kind;

// A moving shape that holds the mover, with any skin.
typedef struct outline {
    outline_kind kind;
    bool has_axis; // A round one is a capsule, not a sphere
    float origin[3], move[3];
    float half_axes[3][3];
    float radius;
    float extent[3];
    float magnitude;
} outline;

static inline void prepare_ray_outline(const traversal_ray *traversal, vec start, vec move, outline *outline) {
    *outline = (struct outline){.origin = {(float)start.x, (float)start.y, (float)start.z},
                                .move = {(float)move.x, (float)move.y, (float)move.z},
                                .magnitude = traversal->magnitude};
}

#endif
