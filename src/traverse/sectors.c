#include "traverse/sectors.h"

void vl_lay_sectors(const snapshot *state, uint32_t bit_count, sector_grid *grid) {
    aabb box = state->bounds[state->object_counts[LEVEL_BVH] ? LEVEL_BVH : OTHER_BVH];
    *grid = (sector_grid){.bit_count = bit_count};
    float sides[3];
    for (int axis = 0; axis < 3; axis++) {
        grid->low[axis] = box.min[axis] <= box.max[axis] ? box.min[axis] : 0;
        sides[axis] = max_f(box.max[axis] - box.min[axis], 1e-20f);
    }
    for (uint32_t bit = 0; bit < bit_count; bit++) {
        uint32_t longest = sides[1] > sides[0];
        longest = sides[2] > sides[longest] ? 2 : longest;
        sides[longest] /= 2;
        grid->bits[longest]++;
        grid->split_axes[bit] = (uint8_t)longest;
    }
    for (int axis = 0; axis < 3; axis++) {
        grid->scale[axis] = 1 / sides[axis];
        grid->last[axis] = (float)((1u << grid->bits[axis]) - 1);
    }
}

uint32_t vl_sector_in_order(const sector_grid *grid, uint32_t place) {
    uint32_t cell[3] = {0, 0, 0};
    for (uint32_t bit = 0; bit < grid->bit_count; bit++)
        cell[grid->split_axes[bit]] = cell[grid->split_axes[bit]] << 1 | (place >> (grid->bit_count - 1 - bit) & 1);
    return (cell[0] << grid->bits[1] | cell[1]) << grid->bits[2] | cell[2];
}
