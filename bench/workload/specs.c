// Every workload, as a kind of request, a form of the level, and traits.
#include "workload/workload.h"

#include <string.h>

#define BOX .half_extents = {15, 15, 28}
#define SPHERE .radius = 15
#define CAPSULE .half_extents = {0, 0, 13}, .radius = 15
#define SIGHT ANY_RAYS, PATTERN_SIGHT, 4096, 60, .steps_per_frame = 1, .move_length = 1500
#define BULLETS CLOSEST_RAYS, PATTERN_BULLETS, 4096, 30, .move_length = 4096

const workload_spec workload_specs[] = {
    {"sight", SIGHT},
    {"sight-slow", ANY_RAYS, PATTERN_SIGHT, 4096, 60, .steps_per_frame = 6, .move_length = 1500},
    {"random-any", ANY_RAYS, PATTERN_RANDOM, 4096, .frame_count = 60},
    {"random-closest", CLOSEST_RAYS, PATTERN_RANDOM, 4096, .frame_count = 60},
    {"box-long", SWEEPS, PATTERN_LONG, 4096, 12, BOX, .move_length = 1500},
    {"sphere-long", SWEEPS, PATTERN_LONG, 4096, 12, SPHERE, .move_length = 1500},
    {"capsule-long", SWEEPS, PATTERN_LONG, 4096, 12, CAPSULE, .move_length = 1500},
    {"box-short", SWEEPS, PATTERN_SHORT, 4096, 24, BOX, .move_length = 8},
    {"sphere-short", SWEEPS, PATTERN_SHORT, 4096, 24, SPHERE, .move_length = 8},
    {"capsule-short", SWEEPS, PATTERN_SHORT, 4096, 24, CAPSULE, .move_length = 8},
    {"walk", MOVES, PATTERN_WALK, 1000, 60, CAPSULE, .move_length = 4},
    {"crowd", ANY_RAYS, PATTERN_SIGHT, 4096, 300, .steps_per_frame = 1, .box_count = 10000, .move_length = 1500},
    {"near", NEIGHBOURS, PATTERN_POINTS, 4096, 8, .box_count = 10000, .radius = 256},
    {"sight-chunks", SIGHT, .form = FORM_CHUNKS},
    {"sight-moved", SIGHT, .form = FORM_MOVED},
    {"sight-bodies", SIGHT, .traits = TRAIT_BODIES},
    {"sight-filtered", SIGHT, .traits = TRAIT_FILTERED},
    {"sight-cold", SIGHT, .traits = TRAIT_COLD},
    {"sight-batch-64", SIGHT, .call_size = 64},
    {"sight-batch-8", SIGHT, .call_size = 8},
    {"sight-single", SIGHT, .call_size = 1},
    {"sight-update", SIGHT, .traits = TRAIT_BODIES | TRAIT_UPDATE},
    {"closest", BULLETS},
    {"closest-single", BULLETS, .call_size = 1},
    {"closest-chunks", BULLETS, .form = FORM_CHUNKS},
    {"closest-single-chunks", BULLETS, .form = FORM_CHUNKS, .call_size = 1},
    {"lidar", CLOSEST_RAYS, PATTERN_LIDAR, 4 * 64 * 1024, 4, .steps_per_frame = 6, .move_length = 4096},
    {"diagonal", CLOSEST_RAYS, PATTERN_RANDOM, 4096, 30, .form = FORM_DIAGONAL},
    {"city", ANY_RAYS, PATTERN_RANDOM, 65536, 12, .own_level = "city"},
    {"sight-props", SIGHT, .own_level = "woods"},
    {"closest-props", BULLETS, .own_level = "woods"},
    {"closest-single-props", BULLETS, .own_level = "woods", .call_size = 1},
    {"sight-terrain", SIGHT, .own_level = "hills"},
    {"closest-terrain", BULLETS, .own_level = "hills"},
    {"closest-single-terrain", BULLETS, .own_level = "hills", .call_size = 1},
    {"sight-game", SIGHT, .own_level = "country", .traits = TRAIT_BODIES | TRAIT_COLD},
    {"capture", REPLAY, PATTERN_CAPTURED},
    {"capture-any", ANY_RAYS, PATTERN_CAPTURED},
    {"capture-closest", CLOSEST_RAYS, PATTERN_CAPTURED},
    {"capture-sweeps", SWEEPS, PATTERN_CAPTURED},
    {.name = NULL}};

const workload_spec *find_workload(const char *name) {
    const workload_spec *spec = workload_specs;
    while (spec->name && strcmp(spec->name, name) != 0)
        spec++;
    return spec->name ? spec : NULL;
}
