// The one source of the SIMD kernels. The build compiles it once for each instruction set.
#include "simd/objects.h"
#include "simd/walk_kernels.h"

static uint32_t intersect_node(const traversal_ray *ray, const float_node *node, float *entry_times) {
    const held_test test = hold(&ray->slabs);
    return cross_float_node(&test, node, ray->mask, 0, ray->t_max, entry_times);
}

const kernels FOR_THIS_ISA(kernels) = {
    .isa = VOLLEY_THIS_ISA_NUMBER,
    .intersect_node = intersect_node,
    .ball_node = ball_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
    .ball_leaves = ball_leaves,
    .rank = rank,
};
