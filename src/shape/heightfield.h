// A heightfield keeps 4 bytes of height for each sample, and 1 of material if it has any, and makes its quads on
// demand. Its tree stops at patches of 4 by 6 cells, which keeps the whole under 6 bytes a sample.
#ifndef VOLLEY_SHAPE_HEIGHTFIELD_H
#define VOLLEY_SHAPE_HEIGHTFIELD_H

#include "bvh/tree.h"
#include <volley/shape.h>

// The kernels take a patch two rows at a time.
enum { PATCH_COLUMNS = 4, PATCH_ROWS = 6, PATCH_CELLS = PATCH_COLUMNS * PATCH_ROWS, PATCH_PARTS = PATCH_CELLS / WIDTH };

typedef struct heightfield {
    const float *heights;     // PATCH_COLUMNS more follow the last, so that a patch at the edge can load whole rows
    const uint8_t *materials; // Null if all are 0
    uint32_t columns, rows;
    float spacing_x, spacing_y;
    float thickness; // Of the solid ground below the surface
    bool has_holes;
} heightfield;

// The column and row of a sample, or of the cell that has it as its lowest corner.
typedef struct grid_point {
    uint32_t i, j;
} grid_point;

// The part of a heightfield that one tree is over, which is that tree's second line. A child's index has a cell's row
// in the tile above its column.
typedef struct tile {
    heightfield grid;
    grid_point first;
    uint32_t row_shift;
} tile;

static_assert(sizeof(tile) <= sizeof(line), "A tile is one line");

static inline const tile *tile_in(const line *lines) {
    return (const tile *)(lines + 1);
}

static inline grid_point cell_in_tile(const tile *within, uint32_t index) {
    return (grid_point){within->first.i + index % (1u << within->row_shift),
                        within->first.j + (index >> within->row_shift)};
}

// In the order of the kernels' lanes.
static inline grid_point cell_in_patch(grid_point first, uint32_t lane) {
    return (grid_point){first.i + lane % PATCH_COLUMNS,
                        first.j + lane / WIDTH + lane % WIDTH / PATCH_COLUMNS * PATCH_PARTS};
}

static inline uint32_t cell_index(const heightfield *grid, grid_point cell) {
    return cell.j * (grid->columns - 1) + cell.i;
}

static inline volley_vec3 sample_at(const heightfield *grid, uint32_t i, uint32_t j) {
    assert(i < grid->columns && j < grid->rows);
    return (volley_vec3){(float)i * grid->spacing_x, (float)j * grid->spacing_y,
                         grid->heights[(size_t)j * grid->columns + i]};
}

// A patch at the edge has cells beyond the grid.
static inline bool has_surface(const heightfield *grid, grid_point cell) {
    return cell.i + 1 < grid->columns && cell.j + 1 < grid->rows &&
           (!grid->has_holes || grid->materials[cell_index(grid, cell)] != VOLLEY_HOLE);
}

// A cell's column and row, and its sides.
ALWAYS_INLINE four place_of_cell(const heightfield *grid, grid_point cell) {
    return four_of((float)(int32_t)cell.i, (float)(int32_t)cell.j, grid->spacing_x, grid->spacing_y);
}

ALWAYS_INLINE four heights_of_cell(const heightfield *grid, grid_point cell) {
    const float *near = grid->heights + (size_t)cell.j * grid->columns + cell.i, *far = near + grid->columns;
    return four_of(near[0], near[1], far[1], far[0]);
}

// Makes the quad of a cell that has a surface, with these words as its primitives.
ALWAYS_INLINE void make_cell_quad(const heightfield *grid, grid_point cell, uint32_t first, uint32_t second,
                                  quad *made) {
    const four x = four_mul(four_add(four_splat((float)cell.i), four_of(0, 1, 1, 0)), four_splat(grid->spacing_x)),
               y = four_mul(four_add(four_splat((float)cell.j), four_of(0, 0, 1, 1)), four_splat(grid->spacing_y)),
               z = heights_of_cell(grid, cell);
    four_store(made->corners[0], x);
    four_store(made->corners[1], y);
    four_store(made->corners[2], z);
    const four sides = four_max(four_sub(x, four_rotate(x)), four_sub(y, four_rotate(y))),
               rises = four_max(four_abs(four_sub(z, four_rotate(z))), four_sub(z, four_swap_pairs(z)));
    made->size = four_first(four_most(four_max(sides, rises)));
    made->contents = UINT32_MAX;
    made->primitives[0] = first;
    made->primitives[1] = second;
}

// The same by its index, with the indices of its triangles. Their turns are 0. Returns `room`.
const quad *vl_quad_of_cell(const heightfield *grid, uint32_t cell, quad *room);

// Whether a point is in the solid ground, and if so the cell and the half of the triangle above it.
bool vl_is_buried(const heightfield *grid, vec point, uint32_t *index, uint32_t *half_above);

#endif
