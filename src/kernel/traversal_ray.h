// A move as the float kernels see it, in the space of the BVH that it walks.
//
// Every error bound of the kernels is a multiple of u M, where u = 2^-24 is one rounding and M is the ray's
// `magnitude`. M is at least the largest coordinate of the move. If the move was itself worked out in float, as when it
// enters an object across lanes, it may have drifted from the true one by some D on each axis. M then includes D / 15u,
// and every bound leaves room for a drift of 15u for each unit that M has beyond the coordinates.
#ifndef VOLLEY_KERNEL_TRAVERSAL_RAY_H
#define VOLLEY_KERNEL_TRAVERSAL_RAY_H

#include "bvh/node.h"
#include <string.h>

// A move's components count as at least this share of M, so no reciprocal is infinite and 0 x infinity never arises.
#define LEAST_MOVE 0x1p-24f
#define LEAST_MAGNITUDE 0x1p-70f

// The slab test grows each box by this share of M. A move is at most 2M long, so as distances, in units of u M, its
// errors are: the origin 1, the move 2, LEAST_MOVE 1, the reciprocal 2, the padded origin 1, the offset 1, the product
// with the bound 1 and the last sum 2. That is 11, and the pad is 16. Of what M has beyond the coordinates, only
// LEAST_MOVE takes its 1, which leaves 15 for drift.
#define SLAB_PAD 0x1p-20f

// The narrow phase's own noise is 2^-46 of the coordinates of the shape and its object, however near the origin the
// move is. With this share of those in M, the smallest pad is 2^-44 of them.
#define SHAPE_SLACK 0x1p-24f

// The narrow phase takes a start within 2u of its world coordinates to be on a solid. With this share of those in a
// local ray's M, PLANE_PAD is 8u of them.
#define WORLD_SHARE 0.125f

// Past this magnitude products could overflow, so M is infinite and the leaf kernels call every lane a maybe.
#define MAX_TRUSTED 0x1p33f

#define ONE_SIDED_SHAPE 0x80000000u

// Rows of four, which the kernels write across lanes.
typedef struct traversal_ray {
    float t_max;      // The latest time that matters
    float t_definite; // A hit can be definite only before this time
    uint32_t mask;
    uint32_t flags; // The filter's, and ONE_SIDED_SHAPE
    // The slab test: a bound b is crossed at b * inverse + offset.
    float inverse[3], magnitude;
    float near_offset[3], shear_x;
    float far_offset[3], shear_y;
    float origin[3];
    uint8_t near_rows[4]; // The row of a node that is entered on each axis, in ROW_UNITs. The other is its neighbour
    float move[3];
    // The triangle test puts the move's longest axis last, and the others so that front faces have negative areas.
    uint8_t axis_rows[4]; // Where a quad block has those axes, in ROW_UNITs
    float permuted_origin[3], depth;
} traversal_ray;

// Offsets in this unit fit a byte, and cost nothing to scale in an address.
enum { ROW_UNIT = 8, NODE_ROW = WIDTH * sizeof(float) / ROW_UNIT, BLOCK_AXIS = 4 * QUADS * sizeof(float) / ROW_UNIT };
static_assert(offsetof(node, bounds) == 0 && offsetof(quad_block, corners) == 0, "Rows count from the start");
static_assert(sizeof(traversal_ray) == 7 * 16 && offsetof(traversal_ray, permuted_origin) == 6 * 16,
              "No row has a gap");

// The clearance that a ray seeks, in the same space: see kernel/occluder.h.
typedef struct ray_leads {
    float start[3], radius;
    float end[3], unused;
} ray_leads;

// `extent` is the half size of the box around what moves, and `slack` adds to the magnitude. Returns the magnitude,
// which is finite here.
ALWAYS_INLINE float prepare_move(traversal_ray *ray, vec start, vec move, vec extent, double slack) {
    float size =
        (float)(max_d(magnitude(start), magnitude(add(start, move))) + magnitude(extent) + slack) + LEAST_MAGNITUDE;
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        ray->origin[axis] = (float)component(start, axis);
        ray->move[axis] = (float)component(move, axis);
    }
    ray->magnitude = size < MAX_TRUSTED ? size : INFINITY;
    return size;
}

// Readies a ray that has its move for the slab test.
ALWAYS_INLINE void set_slabs(traversal_ray *ray, const float extent[3], float size) {
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        float from = ray->origin[axis], by = ray->move[axis];
        float inverse = 1 / copysignf(max_f(fabsf(by), LEAST_MOVE * size), by);
        float reach = copysignf(extent[axis] + SLAB_PAD * size, by);
        ray->inverse[axis] = inverse;
        ray->near_offset[axis] = -(from + reach) * inverse;
        ray->far_offset[axis] = -(from - reach) * inverse;
        ray->near_rows[axis] = (uint8_t)((2 * axis + (signbit(by) != 0)) * NODE_ROW);
    }
}

ALWAYS_INLINE void prepare_slabs(traversal_ray *ray, vec start, vec move, vec extent, double slack) {
    set_slabs(ray, (const float[3]){(float)extent.x, (float)extent.y, (float)extent.z},
              prepare_move(ray, start, move, extent, slack));
}

// The box around a whole move, as the rows of a node have their bounds. It takes 6 roundings of M, and has the slab
// test's pad.
typedef struct swept_box {
    float bounds[6];
    uint32_t mask;
} swept_box;

ALWAYS_INLINE void enclose_move(const traversal_ray *ray, const float extent[3], float size, swept_box *box) {
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        float from = ray->origin[axis], to = from + ray->move[axis], reach = extent[axis] + SLAB_PAD * size;
        box->bounds[2 * axis] = min_f(from, to) - reach;
        box->bounds[2 * axis + 1] = max_f(from, to) + reach;
    }
    box->mask = ray->mask;
}

// Readies a ray that has its slabs for the triangle test.
ALWAYS_INLINE void prepare_shear(traversal_ray *ray) {
    static const uint8_t orders[3][2][4] = {{{1, 2, 0}, {2, 1, 0}}, {{2, 0, 1}, {0, 2, 1}}, {{0, 1, 2}, {1, 0, 2}}};
    const float *by = ray->move;
    uint32_t longest = (uint32_t)(fabsf(by[1]) > fabsf(by[0]));
    longest = fabsf(by[2]) > max_f(fabsf(by[0]), fabsf(by[1])) ? 2 : longest;
    const uint8_t *axes = orders[longest][signbit(by[longest]) != 0];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        ray->permuted_origin[i] = ray->origin[axes[i]];
        ray->axis_rows[i] = (uint8_t)(axes[i] * BLOCK_AXIS);
    }
    ray->depth = by[longest];
    float divisor = by[longest] == 0 ? 1 : by[longest];
    ray->shear_x = by[axes[0]] / divisor;
    ray->shear_y = by[axes[1]] / divisor;
}

// Both for a ray in the world whose ends lie as in a volley_ray, in float, and in loops of four that compilers keep in
// registers. Writes its longest move along an axis to `length`, and returns whether its coordinates are in range.
ALWAYS_INLINE bool prepare_ray(traversal_ray *restrict ray, const void *ends, float slack, float *length) {
    _Alignas(16) float from[4], to[4], by[4], sizes[4], lengths[4], inverse[4], near[4], far[4];
    _Alignas(16) uint32_t faults[4], rows[4];
    static const uint32_t axes[4] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 0};
    memcpy(from, ends, sizeof from);
    memcpy(to, (const float *)ends + 3, sizeof to);
    NOT_UNROLLED
    for (int i = 0; i < 4; i++) {
        // The fourth number is none of the ray's, and might be slow to work on.
        uint32_t bits;
        memcpy(&bits, &to[i], sizeof bits);
        bits &= axes[i];
        memcpy(&to[i], &bits, sizeof bits);
        by[i] = to[i] - from[i];
        sizes[i] = max_f(fabsf(from[i]), fabsf(to[i]));
        lengths[i] = fabsf(by[i]);
        faults[i] = !(fabsf(from[i]) <= VOLLEY_MAX_COORDINATE) | !(fabsf(to[i]) <= VOLLEY_MAX_COORDINATE);
    }
    float size = max_f(max_f(sizes[0], sizes[1]), sizes[2]) + slack + LEAST_MAGNITUDE;
    NOT_UNROLLED
    for (int i = 0; i < 4; i++) {
        float reach = copysignf(SLAB_PAD * size, by[i]);
        inverse[i] = 1 / copysignf(max_f(lengths[i], LEAST_MOVE * size), by[i]);
        near[i] = -(from[i] + reach) * inverse[i];
        far[i] = (reach - from[i]) * inverse[i];
        rows[i] = inverse[i] < 0 ? NODE_ROW : 0;
    }
    memcpy((char *)ray + offsetof(traversal_ray, inverse), inverse, sizeof inverse);
    memcpy((char *)ray + offsetof(traversal_ray, near_offset), near, sizeof near);
    memcpy((char *)ray + offsetof(traversal_ray, far_offset), far, sizeof far);
    memcpy((char *)ray + offsetof(traversal_ray, origin), from, sizeof from);
    memcpy((char *)ray + offsetof(traversal_ray, move), by, sizeof by);
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++)
        ray->near_rows[axis] = (uint8_t)(2 * axis * NODE_ROW + rows[axis]);
    ray->magnitude = size < MAX_TRUSTED ? size : INFINITY;
    prepare_shear(ray);
    *length = fabsf(ray->depth);
    return !(faults[0] | faults[1] | faults[2]);
}

// When the ray is within one lane's box; never, if `leave` comes before `enter`.
static inline void slab_interval(const traversal_ray *ray, const node *node, uint32_t lane, float *enter,
                                 float *leave) {
    *enter = 0;
    *leave = ray->t_max;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t near = ray->near_rows[axis] / NODE_ROW;
        *enter = max_f(*enter, node->bounds[near][lane] * ray->inverse[axis] + ray->near_offset[axis]);
        *leave = min_f(*leave, node->bounds[near ^ 1][lane] * ray->inverse[axis] + ray->far_offset[axis]);
    }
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
    float half_axes[3][3];
    float radius;
    float extent[3];
} outline;

#endif
