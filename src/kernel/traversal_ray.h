// A move as the float kernels see it, in the space of the tree that it walks.
//
// Their error bounds count in u = 2^-24, which is one rounding.
#ifndef VOLLEY_KERNEL_TRAVERSAL_RAY_H
#define VOLLEY_KERNEL_TRAVERSAL_RAY_H

#include "bvh/float_node.h"

// A box that moves from time 0 to 1. The fourth numbers are 0.
typedef struct moving_box {
    four origin, move;
    four growth; // Its half size, and how far rounding may have taken the origin from the true one
} moving_box;

// A plane p is crossed at p * inverse + offset, where the offset is `near` for the plane by which a box is entered.
typedef struct slabs {
    float inverse[4], near[4], far[4];
    uint32_t backward; // A bit for each axis on which that is the high plane
} slabs;

// The slab test grows each box by this share of the coordinates M that matter. As distances, in units of u M, its
// errors are: the origin 1, the move 2, the least move 0.1, the reciprocal 2, the padded origin 1, the offset 1, the
// product with the plane 1 and the last sum 2. That is under 11, and the pad is 16.
#define SLAB_PAD 0x1p-20f

// A move's components count as at least this share of the pad for rounding, so no reciprocal is infinite.
#define LEAST_MOVE_SHARE 0x1p-8f
#define LEAST_PAD 0x1p-60f

// `spare` is what the boxes have of the pad already.
ALWAYS_INLINE slabs slabs_of(four origin, four move, four growth, four pad, four spare) {
    const four sign = four_and(move, four_splat(-0.0f)), reach = four_xor(four_sub(four_add(growth, pad), spare), sign);
    const four least = four_add_product(four_splat(0x1p-100f), pad, four_splat(LEAST_MOVE_SHARE));
    const four inverse = four_div(four_splat(1), four_or(four_max(four_abs(move), least), sign));
    slabs made = {.backward = four_mask_bits(four_less_bits(move, four_splat_bits(0)))};
    four_store(made.inverse, inverse);
    four_store(made.near, four_mul(four_xor(four_add(reach, origin), four_splat(-0.0f)), inverse));
    four_store(made.far, four_mul(four_sub(reach, origin), inverse));
    return made;
}

// For float planes that are at most `reach` from 0. Only the part of a long move that is near them counts in the pad.
ALWAYS_INLINE slabs slabs_for_boxes(const moving_box *self, float reach) {
    const four size =
        four_add(four_add(four_abs(self->origin), self->growth), four_min(four_abs(self->move), four_splat(reach)));
    return slabs_of(self->origin, self->move, self->growth, four_mul(size, four_splat(SLAB_PAD)), four_splat(0));
}

// A node's plane is read as the float 2^23 + plane, and the offsets take the 2^23 out again. So large a product and
// offset are off by up to 0.504 and 0.56 of a cell. CELL_ROUNDING adds 0.016, the least move 0.005, and the roundings
// of 2^16 cells 0.032.
#define PLANE_BIAS 0x1p23f
#define CELL_PAD 1.125f

ALWAYS_INLINE slabs slabs_for_tree(const moving_box *self, const tree *in) {
    const four cell = four_point(four_load(&in->cell)),
               origin = four_sub(self->origin, four_point(four_load(&in->corner)));
    const four pad = four_add_product(four_add_product(four_splat(in->drift), cell, four_splat(CELL_PAD)),
                                      four_add(four_abs(origin), self->growth), four_splat(SLAB_PAD));
    slabs made = slabs_of(origin, self->move, self->growth, pad, four_mul(cell, four_splat(STORED_PAD)));
    const four inverse = four_mul(four_load(made.inverse), cell), bias = four_mul(inverse, four_splat(PLANE_BIAS));
    four_store(made.inverse, inverse);
    four_store(made.near, four_sub(four_load(made.near), bias));
    four_store(made.far, four_sub(four_load(made.far), bias));
    return made;
}

// The narrow phase's own noise is 2^-46 of the coordinates of a shape and its object, however near the origin a move
// is.
#define SHAPE_NOISE 0x1p-40f

// A bare ray or point. `reach` bounds the coordinates that the narrow phase works with, in the same units.
ALWAYS_INLINE moving_box moving_point(four origin, four move, float reach) {
    return (moving_box){origin, move,
                        four_point(four_add_product(four_splat(SHAPE_NOISE * reach + LEAST_PAD), four_abs(origin),
                                                    four_splat(0x1p-23f)))};
}

// ---- Volumes

// Past this magnitude products could overflow, so the kernels call every leaf a maybe.
#define MAX_TRUSTED 0x1p33f

// Every bound for a volume is a multiple of u M, where M is its `magnitude`.
typedef struct traversal_ray {
    moving_box box;
    slabs slabs; // For float planes
    float magnitude;
    float t_max; // The latest time that matters
    uint32_t mask;
} traversal_ray;

// `extent` is the half size of the box around what moves, and `slack` adds to the magnitude.
ALWAYS_INLINE void prepare_move(traversal_ray *ray, vec start, vec move, vec extent, double slack) {
    ray->magnitude =
        (float)(max_d(magnitude(start), magnitude(add(start, move))) + magnitude(extent) + slack) + LEAST_PAD;
    const four pad = four_splat(SLAB_PAD * ray->magnitude);
    ray->box = (moving_box){four_of_vec(start), four_of_vec(move), four_point(four_add(four_of_vec(extent), pad))};
    ray->slabs = slabs_of(ray->box.origin, ray->box.move, four_of_vec(extent), pad, four_splat(0));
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

// Quads that wait to be swept against together. Their triangles fill a register: first each one's ABC, then its ACD.
enum { SWEPT_QUADS = WIDTH / 2 };

#endif
