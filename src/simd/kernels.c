// The one source of the SIMD kernels. The build compiles it once for each instruction set.
#include "simd/guesses.h"
#include "simd/objects.h"
#include "simd/rays.h"
#include "simd/sweeps.h"
#include "simd/wave.h"

const kernels KERNEL_TABLE = {
    .isa = KERNEL_ISA,
    .intersect_node = intersect_node,
    .intersect_triangles = intersect_triangles,
    .sweep_triangles = sweep_triangles,
    .sweep_planes = sweep_planes,
    .ball_node = ball_node,
    .cone_node = cone_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
    .enclose = enclose,
    .find_escaped = find_escaped,
    .choose_child = choose_child,
    .prepare_rays = prepare_rays,
    .wave_launch = wave_launch,
    .wave_round = wave_round,
    .wave_ray_packets = wave_ray_packets,
    .block_by_guesses = block_by_guesses,
    .block_rays = block_rays,
    .ball_leaves = ball_leaves,
    .rank = rank,
};
