// Clip sectors: a uniform grid of near-cubic cells over the world. They group requests, and store nothing.
#ifndef VOLLEY_TRAVERSE_SECTORS_H
#define VOLLEY_TRAVERSE_SECTORS_H

#include "world/view.h"

enum { DEFAULT_SECTOR_BITS = 12, MAX_SECTOR_BITS = 16 };

typedef struct sector_grid {
    float low[3], scale[3], last[3];
    uint32_t bits[3];
    uint32_t bit_count;
    uint8_t split_axes[MAX_SECTOR_BITS]; // The axis that each halving cut, from the first
} sector_grid;

// Lays 2^bit_count sectors over the level, or over all objects if there is none.
void vl_lay_sectors(const snapshot *state, uint32_t bit_count, sector_grid *grid);

// A point outside the grid, or not finite, gets a sector on its border.
static inline uint32_t sector_of(const sector_grid *grid, volley_vec3 point) {
    const float coordinates[3] = {point.x, point.y, point.z};
    uint32_t sector = 0;
    for (int axis = 0; axis < 3; axis++)
        sector = sector << grid->bits[axis] |
                 (uint32_t)(int32_t)min_f(max_f((coordinates[axis] - grid->low[axis]) * grid->scale[axis], 0),
                                          grid->last[axis]);
    return sector;
}

// The sector that comes at a place in the order of the halvings, in which neighbours are mostly near each other.
uint32_t vl_sector_in_order(const sector_grid *grid, uint32_t place);

#endif
