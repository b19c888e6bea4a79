// The one source of the SIMD kernels. The build compiles it once for each instruction set.
#include "simd/objects.h"
#include "simd/rays.h"

const kernels FOR_THIS_ISA(kernels) = {
    .isa = KERNEL_ISA,
    .intersect_node = intersect_node,
    .ball_node = ball_node,
    .cone_node = cone_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
    .enclose = enclose,
    .find_escaped = find_escaped,
    .choose_child = choose_child,
    .ball_leaves = ball_leaves,
    .rank = rank,
};
