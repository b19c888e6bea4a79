// Entry points let a move that is short beside its tree skip the upper levels.
//
// Cubic sectors lie over the tree, at several levels of which each has twice the side of the last. An entry point is a
// node for a block of two sectors each way, whose children are the fewest and lowest that reach all of the block.
// Blocks overlap by half, so a move that is no longer than a sector lies within one.
#ifndef VOLLEY_BVH_ENTRY_POINTS_H
#define VOLLEY_BVH_ENTRY_POINTS_H

#include "bvh/tree.h"
#include "lanes/lanes.h"

// A table of children follows it: the root, and then a block's for each level and each of the finest sectors.
typedef struct entry_grid {
    _Alignas(CACHE_LINE) float scale[4]; // Finest sectors for each unit, or 0 on an axis that is not divided
    float last[4];                       // The last of those
    uint32_t strides[4];                 // In the table: for each axis, and for a level
    float most_scale;
    float longest; // A move of more sectors starts at the root
} entry_grid;

enum { LEAST_ENTRY_LINES = 64, MOST_ENTRY_LINES = 1 << 14 };

// Takes up to that many more lines for a tree's entry points, and returns how many.
uint32_t vl_reserve_entry_points(tree *top, uint32_t lines);

// Writes those lines, once all the others are there.
void vl_find_entry_points(const tree *top);

// A move's box is grown by this share of its coordinates, for under 8 roundings.
#define ENTRY_PAD 0x1p-20f

static inline const entry_grid *entry_grid_of(const tree *top) {
    return (const entry_grid *)(lines_of(top) + top->entry_line);
}

// Where the ray in each of the `chosen` lanes starts, whose origin is off by up to the drift. A single walk gains
// nothing by this: the look-up takes as long as the nodes that it spares.
ALWAYS_INLINE lanes entry_points(const tree *top, lanes3 origin, lanes3 move, lanes drift, uint32_t chosen) {
    if (!top->entry_line)
        return splat_bits(top->root);
    const entry_grid *grid = entry_grid_of(top);
    const lanes3 offset = sub3(origin, splat3(top->corner)), scale = splat3(grid->scale);
    const lanes pad = lane_add_product(lane_add(drift, splat(top->drift)),
                                       lane_add(magnitude3(offset), magnitude3(move)), splat(ENTRY_PAD)),
                side = lane_add_product(magnitude3(product3(move, scale)), pad, splat(2 * grid->most_scale));
    const lane_mask fits = lane_without(lane_less(side, splat(grid->longest)), lanes_not_in(chosen));
    if (!mask_bits(fits))
        return splat_bits(top->root);
    const lanes level = lane_shift_right(
                    lane_add_bits(lane_max(side, splat(1)), splat_bits(0x7fffff - bits_of_float(1))), 23),
                shrink = lane_shift_left(lane_xor(level, splat_bits(127)), 23);
    lanes place = lane_add_bits(lane_mul_bits(level, splat_bits(grid->strides[3])), splat_bits(1));
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (grid->strides[axis] == grid->strides[axis + 1])
            continue;
        const lanes low = lane_mul(
                        lane_sub(lane_add(component3(offset, axis), lane_min(component3(move, axis), splat(0))), pad),
                        component3(scale, axis)),
                    sector =
                        lane_truncate(lane_mul(lane_min(lane_max(low, splat(0)), splat(grid->last[axis])), shrink));
        place = lane_add_bits(place, axis ? lane_mul_bits(sector, splat_bits(grid->strides[axis])) : sector);
    }
    uint32_t room[LANES], found[LANES];
    const uint32_t *places = lanes_in_memory(room, lane_and(fits, place));
    FOR_EACH_LANE (lane)
        found[lane] = ((const uint32_t *)(grid + 1))[places[lane]];
    return lane_load(found);
}

#endif
