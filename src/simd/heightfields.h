// The boxes of a patch's cells, two rows to a register. Cells beyond the grid's edge get heights of no meaning.
#ifndef VOLLEY_SIMD_HEIGHTFIELDS_H
#define VOLLEY_SIMD_HEIGHTFIELDS_H

#include "lanes/lanes.h"
#include "shape/heightfield.h"

typedef struct patch_heights {
    lanes low[PATCH_PARTS], high[PATCH_PARTS];
} patch_heights;

ALWAYS_INLINE patch_heights heights_of_patch(const heightfield *grid, grid_point first) {
    const float *heights = grid->heights + (size_t)first.j * grid->columns + first.i;
    const size_t stride = grid->columns, last = grid->rows - 1 - first.j;
    four low[PATCH_ROWS + 1], high[PATCH_ROWS + 1];
    UNROLLED
    for (size_t j = 0; j <= PATCH_ROWS; j++) {
        if (j > 1 && j > last) {
            low[j] = high[j] = low[0];
            continue;
        }
        low[j] = four_min(four_load(heights), four_load(heights + 1));
        high[j] = four_max(four_load(heights), four_load(heights + 1));
        heights += stride;
    }
    patch_heights made;
    UNROLLED
    for (size_t j = 0; j < PATCH_ROWS; j += 2) {
        made.low[j / 2] = lane_min(lanes_of(low[j], low[j + 1]), lanes_of(low[j + 1], low[j + 2]));
        made.high[j / 2] = lane_max(lanes_of(high[j], high[j + 1]), lanes_of(high[j + 1], high[j + 2]));
    }
    return made;
}

// Each lane's column or row of cells, or with `more` that of the samples so many further on.
ALWAYS_INLINE lanes patch_columns(size_t more) {
    static const float columns[2][LANES] = {{0, 1, 2, 3, 0, 1, 2, 3}, {1, 2, 3, 4, 1, 2, 3, 4}};
    return lane_load(columns[more]);
}
ALWAYS_INLINE lanes patch_rows(size_t more) {
    static const float rows[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3,
                                 4, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7};
    return lane_load(rows + PATCH_COLUMNS * more);
}

#endif
