// The boxes of a patch's cells, two rows to a register: one of each half of the patch, so that the next register has
// the next rows. Cells beyond the grid's edge get heights of no meaning.
#ifndef VOLLEY_SIMD_HEIGHTFIELDS_H
#define VOLLEY_SIMD_HEIGHTFIELDS_H

#include "lanes/lanes.h"
#include "shape/heightfield.h"

typedef struct patch_heights {
    lanes low[PATCH_PARTS], high[PATCH_PARTS];
} patch_heights;

// Where a patch's samples are: the first, the floats from row to row, and how many rows follow it in the grid.
typedef struct patch_samples {
    const float *first;
    uint32_t stride, rows_left;
} patch_samples;

ALWAYS_INLINE patch_samples samples_of_patch(const heightfield *grid, grid_point first) {
    return (patch_samples){grid->heights + (size_t)first.j * grid->columns + first.i, grid->columns,
                           grid->rows - 1 - first.j};
}

// The least and the most of each cell's heights times `scale`.
ALWAYS_INLINE patch_heights heights_of_patch(patch_samples samples, lanes scale) {
    const float *rows[PATCH_ROWS + 1];
    UNROLLED
    for (size_t j = 0; j <= PATCH_ROWS; j++)
        rows[j] = samples.first + j * samples.stride;
    if (RARELY(samples.rows_left < PATCH_ROWS)) {
        UNROLLED
        for (size_t j = 2; j <= PATCH_ROWS; j++)
            rows[j] = j > samples.rows_left ? rows[0] : rows[j];
    }
    lanes low[PATCH_PARTS + 1], high[PATCH_PARTS + 1];
    UNROLLED
    for (size_t i = 0; i <= PATCH_PARTS; i++) {
        const lanes left = lane_mul(lanes_of(four_load(rows[i]), four_load(rows[i + PATCH_PARTS])), scale),
                    right = lane_mul(lanes_of(four_load(rows[i] + 1), four_load(rows[i + PATCH_PARTS] + 1)), scale);
        low[i] = lane_min(left, right);
        high[i] = lane_max(left, right);
    }
    patch_heights made;
    UNROLLED
    for (size_t i = 0; i < PATCH_PARTS; i++) {
        made.low[i] = lane_min(low[i], low[i + 1]);
        made.high[i] = lane_max(high[i], high[i + 1]);
    }
    return made;
}

// Each lane's column or row of cells, or with `more` that of the samples so many further on.
ALWAYS_INLINE lanes patch_columns(size_t more) {
    static const float columns[2][LANES] = {{0, 1, 2, 3, 0, 1, 2, 3}, {1, 2, 3, 4, 1, 2, 3, 4}};
    return lane_load(columns[more]);
}
ALWAYS_INLINE lanes patch_rows(size_t more) {
    static const float rows[][LANES] = {
        {0, 0, 0, 0, 3, 3, 3, 3}, {1, 1, 1, 1, 4, 4, 4, 4}, {2, 2, 2, 2, 5, 5, 5, 5}, {3, 3, 3, 3, 6, 6, 6, 6}};
    return lane_load(rows[more]);
}

#endif
