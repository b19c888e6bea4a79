// The boxes of a heightfield's cells. The coordinates have the bits that sample_at gives.
#ifndef VOLLEY_SIMD_HEIGHTFIELDS_H
#define VOLLEY_SIMD_HEIGHTFIELDS_H

#include "lanes/lanes.h"
#include "shape/heightfield.h"

// Two rows of a patch, as the rows of a float node. Cells beyond the grid's edge get heights of no meaning.
ALWAYS_INLINE void box_cells(const heightfield *grid, grid_point first, lanes bounds[6]) {
    static const float right[LANES] = {0, 1, 2, 3, 0, 1, 2, 3}, up[LANES] = {0, 0, 0, 0, 1, 1, 1, 1};
    four low[3], high[3];
    UNROLLED
    for (uint32_t row = 0; row < 3; row++) {
        const float *heights = grid->heights + min_size(first.j + row, grid->rows - 1) * grid->columns + first.i;
        low[row] = four_min(four_load(heights), four_load(heights + 1));
        high[row] = four_max(four_load(heights), four_load(heights + 1));
    }
    const lanes i = lane_add(splat((float)first.i), lane_load(right)),
                j = lane_add(splat((float)first.j), lane_load(up));
    bounds[0] = lane_mul(i, splat(grid->spacing_x));
    bounds[1] = lane_mul(lane_add(i, splat(1)), splat(grid->spacing_x));
    bounds[2] = lane_mul(j, splat(grid->spacing_y));
    bounds[3] = lane_mul(lane_add(j, splat(1)), splat(grid->spacing_y));
    bounds[4] = lane_min(lanes_of(low[0], low[1]), lanes_of(low[1], low[2]));
    bounds[5] = lane_max(lanes_of(high[0], high[1]), lanes_of(high[1], high[2]));
}

#endif
