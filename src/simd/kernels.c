// The one source of the SIMD kernels. The build compiles it once for each instruction set.
#include "simd/guesses.h"
#include "simd/objects.h"
#include "simd/rays.h"
#include "simd/sweeps.h"
#include "simd/wave.h"

const kernels KERNEL_TABLE = {
    .isa = KERNEL_ISA,
    .cross_node = cross_node,
    .ray_packet = ray_packet,
    .sweep_packet = sweep_packet,
    .sweep_planes = sweep_planes,
    .ball_node = ball_node,
    .cone_node = cone_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
    .enclose = enclose,
    .find_strays = find_strays,
    .choose_child = choose_child,
    .aim_rays = aim_rays,
    .wave_launch = wave_launch,
    .wave_round = wave_round,
    .wave_ray_packets = wave_ray_packets,
    .block_by_guesses = block_by_guesses,
    .block_rays = block_rays,
    .ball_leaves = ball_leaves,
    .rank = rank,
};
