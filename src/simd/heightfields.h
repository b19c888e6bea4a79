// Unpacks a heightfield's tiles into nodes, and its patches into triangle blocks. The coordinates have the bits that
// sample_at gives.
#ifndef VOLLEY_SIMD_HEIGHTFIELDS_H
#define VOLLEY_SIMD_HEIGHTFIELDS_H

#include "simd/lanes.h"

ALWAYS_INLINE void unpack_tile(const heightfield *grid, uint32_t index, node *patches) {
    grid_point origin = tile_origin(grid, index);
    const float first_cell[2] = {(float)origin.i, (float)origin.j}, spacing[2] = {grid->spacing_x, grid->spacing_y};
    FOR_EACH_LANE_GROUP (first) {
        UNROLLED
        for (size_t axis = 0; axis < 2; axis++) {
            lanes cell = lane_add(splat(first_cell[axis]), lane_load(&grid->lane_cells[axis][first]));
            lane_store(&patches->bounds[2 * axis][first], lane_mul(cell, splat(spacing[axis])));
            lane_store(&patches->bounds[2 * axis + 1][first],
                       lane_mul(lane_add(cell, splat(PATCH_SIDE)), splat(spacing[axis])));
        }
        lane_store(&patches->bounds[4][first], lane_load(&grid->tiles[index].low[first]));
        lane_store(&patches->bounds[5][first], lane_load(&grid->tiles[index].high[first]));
        lane_store(&patches->children[first], lane_add_bits(splat_bits(child_of(PATCH_LEAF, patch_at(grid, origin))),
                                                            lane_load(&grid->lane_patches[first])));
        lane_store(&patches->contents[first], splat_bits(UINT32_MAX));
    }
}

// The cells of a patch, one in each lane: the two x and the two y of their corners, and the heights by row and column.
typedef struct lane_cells {
    lanes x[2], y[2], heights[2][2];
} lane_cells;

// Cells beyond the grid's edge get heights of no meaning.
ALWAYS_INLINE lane_cells load_cells(const heightfield *grid, grid_point origin, uint32_t first) {
    static const float right[WIDTH] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3},
                       up[WIDTH] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    const float *rows[2][LANES];
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane += PATCH_SIDE) {
        UNROLLED
        for (uint32_t above = 0; above < 2; above++)
            rows[above][lane] =
                grid->heights + origin.i +
                min_size(origin.j + (first + lane) / PATCH_SIDE + above, grid->rows - 1) * grid->columns;
    }
    lanes i = lane_add(splat((float)origin.i), lane_load(right + first)),
          j = lane_add(splat((float)origin.j), lane_load(up + first));
    return (lane_cells){{lane_mul(i, splat(grid->spacing_x)), lane_mul(lane_add(i, splat(1)), splat(grid->spacing_x))},
                        {lane_mul(j, splat(grid->spacing_y)), lane_mul(lane_add(j, splat(1)), splat(grid->spacing_y))},
                        {{load_quads(rows[0], 0), load_quads(rows[0], sizeof(float))},
                         {load_quads(rows[1], 0), load_quads(rows[1], sizeof(float))}}};
}

ALWAYS_INLINE void store_cells(const lane_cells *cells, uint32_t first, triangle_block halves[2]) {
    static const grid_point corners[2][3] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    UNROLLED
    for (int half = 0; half < 2; half++) {
        UNROLLED
        for (int corner = 0; corner < 3; corner++) {
            grid_point at = corners[half][corner];
            lane_store(&halves[half].corners[0][corner][first], cells->x[at.i]);
            lane_store(&halves[half].corners[1][corner][first], cells->y[at.j]);
            lane_store(&halves[half].corners[2][corner][first], cells->heights[at.j][at.i]);
        }
        lane_store(&halves[half].contents[first], splat_bits(UINT32_MAX));
    }
}

// Two planes hold the ray: an upright one, and one square to that. A cell that lies to one side of either is missed,
// and so is every cell for whatever is within `radius` of the ray.
//
// With R the heightfield's reach, a corner is within M + R of the start. In units of u (M + R) times the normal's sum
// of magnitudes, its height above a plane is off by 8 from the sums and products, by 8 as the normal is not quite
// square to the move, and by 16 from drift. The pad is 64.
#define CELL_PAD 0x1p-18f

ALWAYS_INLINE uint32_t missed_cells(const traversal_ray *ray, float radius, float reach, const lane_cells *cells) {
    lanes3 move = splat3(ray->move), from = splat3(ray->origin);
    lanes pad = splat(CELL_PAD * (ray->magnitude + reach) + radius),
          flat = lane_add(lane_abs(move.x), lane_abs(move.y));
    lanes x[2] = {lane_sub(cells->x[0], from.x), lane_sub(cells->x[1], from.x)},
          y[2] = {lane_sub(cells->y[0], from.y), lane_sub(cells->y[1], from.y)};
    lanes3 up = {lane_mul(move.z, move.x), lane_mul(move.z, move.y),
                 lane_add_product(lane_mul(move.x, move.x), move.y, move.y)};

    lanes across = lane_determinant(move.x, lane_add(y[0], y[1]), move.y, lane_add(x[0], x[1]));
    lanes width =
        lane_add_product(lane_mul(lane_abs(move.x), lane_sub(y[1], y[0])), lane_abs(move.y), lane_sub(x[1], x[0]));
    lane_mask beside =
        lane_less(lane_add_product(lane_add(width, splat(0x1p-100f)), flat, lane_add(pad, pad)), lane_abs(across));

    lanes heights[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        heights[i] = lane_sub_product(
            lane_sub_product(lane_mul(up.z, lane_sub(cells->heights[i / 2][i % 2], from.z)), up.x, x[i % 2]), up.y,
            y[i / 2]);
    lanes gap = lane_max(lane_min(lane_min(heights[0], heights[1]), lane_min(heights[2], heights[3])),
                         lane_negate(lane_max(lane_max(heights[0], heights[1]), lane_max(heights[2], heights[3]))));
    lanes margin = lane_add_product(splat(0x1p-100f), lane_add_product(up.z, flat, lane_abs(move.z)), pad);
    return mask_bits(mask_or(beside, lane_less(margin, gap)));
}

// Only the lanes that vl_patch_lanes names are true triangles. The blocks have no sizes.
ALWAYS_INLINE void unpack_patch(const heightfield *grid, grid_point origin, triangle_block halves[2]) {
    FOR_EACH_LANE_GROUP (first) {
        lane_cells cells = load_cells(grid, origin, first);
        store_cells(&cells, first, halves);
    }
}

#endif
