// Unpacks a heightfield's tiles into nodes, and its patches into quads. The coordinates have the bits that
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

// A separating axis for each lane: how far the primitive is from the ray along a direction that points to it. The
// direction need not have unit length, and the gap is in its units. It is negative if they overlap.
typedef struct lane_axes {
    lanes3 direction;
    lanes gap;
} lane_axes;

// Given a primitive's range along a direction, from the ray's own.
ALWAYS_INLINE lane_axes axes_of(lanes3 direction, lanes low, lanes high) {
    lanes sign = lane_sign(lane_add(low, high));
    return (lane_axes){{lane_xor(direction.x, sign), lane_xor(direction.y, sign), lane_xor(direction.z, sign)},
                       lane_max(low, lane_negate(high))};
}

// Two planes hold the ray's line: an upright one, and one square to that. A cell that lies to one side of either is
// missed.
//
// With R the heightfield's reach, a corner is within M + R of the start. In units of u (M + R) times the direction's
// sum of magnitudes, a gap is off by 8 from the sums and products, by 8 as the direction is not quite square to the
// move, and by 16 from drift. The pad, which comes off the gaps, is 64.
#define CELL_PAD 0x1p-18f

ALWAYS_INLINE void separate_cells(const traversal_ray *ray, float reach, const lane_cells *cells, lane_axes axes[2]) {
    lanes3 move = splat3(ray->move), from = splat3(ray->origin);
    lanes x[2] = {lane_sub(cells->x[0], from.x), lane_sub(cells->x[1], from.x)},
          y[2] = {lane_sub(cells->y[0], from.y), lane_sub(cells->y[1], from.y)};
    lanes3 left = {lane_negate(move.y), move.x, splat(0)};
    lanes3 up = {lane_mul(move.z, lane_negate(move.x)), lane_mul(move.z, left.x),
                 lane_add_product(lane_mul(move.x, move.x), move.y, move.y)};
    lanes across[4], heights[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        across[i] = lane_add_product(lane_mul(left.x, x[i % 2]), left.y, y[i / 2]);
        heights[i] = dot3(up, (lanes3){x[i % 2], y[i / 2], lane_sub(cells->heights[i / 2][i % 2], from.z)});
    }
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const lanes *at = i ? heights : across;
        lanes3 direction = i ? up : left;
        axes[i] = axes_of(direction, lane_min(lane_min(at[0], at[1]), lane_min(at[2], at[3])),
                          lane_max(lane_max(at[0], at[1]), lane_max(at[2], at[3])));
        axes[i].gap = lane_sub(axes[i].gap, lane_add_product(splat(0x1p-100f), sum3(abs3(direction)),
                                                             splat(CELL_PAD * (ray->magnitude + reach))));
    }
}

typedef struct patch_quads {
    _Alignas(CACHE_LINE) float corners[3][4][WIDTH];
} patch_quads;

// Only the lanes that vl_patch_lanes names are true triangles.
ALWAYS_INLINE quad_rows unpack_patch(const heightfield *grid, grid_point origin, patch_quads *quads) {
    static const grid_point corners[4] = {{1, 0}, {1, 1}, {0, 0}, {0, 1}};
    FOR_EACH_LANE_GROUP (first) {
        lane_cells cells = load_cells(grid, origin, first);
        UNROLLED
        for (int corner = 0; corner < 4; corner++) {
            grid_point at = corners[corner];
            lane_store(&quads->corners[0][corner][first], cells.x[at.i]);
            lane_store(&quads->corners[1][corner][first], cells.y[at.j]);
            lane_store(&quads->corners[2][corner][first], cells.heights[at.j][at.i]);
        }
    }
    return (quad_rows){&quads->corners[0][0][0], WIDTH};
}

#endif
