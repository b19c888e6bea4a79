// A heightfield keeps 4 bytes of height and 1 of material for each sample, and makes its triangles on demand. Its BVH
// stops at tiles of up to 16 patches, and a patch is 4 by 4 cells. A tile stores only the range of heights of each
// patch, since the grid gives the rest of their boxes. That keeps the whole under 6 bytes a sample.
#ifndef VOLLEY_SHAPE_HEIGHTFIELD_H
#define VOLLEY_SHAPE_HEIGHTFIELD_H

#include "bvh/node.h"

enum { PATCH_SIDE = 4 };
static_assert(PATCH_SIDE * PATCH_SIDE == WIDTH, "A patch has a cell in each lane");

// A lane with no patch, or with only holes, has an empty range.
typedef struct tile {
    float low[WIDTH], high[WIDTH];
} tile;

typedef struct heightfield {
    // For each lane of a tile, how far its patch is from the tile's first: in cells along x and y, and in index.
    float lane_cells[2][WIDTH];
    uint32_t lane_patches[WIDTH];
    const tile *tiles;
    const float *heights; // PATCH_SIDE more follow the last, so that a patch at the edge can load whole rows
    const uint8_t *materials;
    uint32_t columns, rows;
    uint32_t patches_across, tiles_across;
    uint32_t tile_width, tile_height; // In patches
    float spacing_x, spacing_y;
    float thickness; // Of the solid ground below the surface
    bool has_holes;
} heightfield;

// The column and row of a sample, or of the cell that has it as its lowest corner.
typedef struct grid_point {
    uint32_t i, j;
} grid_point;

static inline grid_point patch_origin(const heightfield *grid, uint32_t patch) {
    return (grid_point){patch % grid->patches_across * PATCH_SIDE, patch / grid->patches_across * PATCH_SIDE};
}

static inline grid_point tile_origin(const heightfield *grid, uint32_t tile) {
    return (grid_point){tile % grid->tiles_across * grid->tile_width * PATCH_SIDE,
                        tile / grid->tiles_across * grid->tile_height * PATCH_SIDE};
}

static inline uint32_t patch_at(const heightfield *grid, grid_point origin) {
    return origin.j / PATCH_SIDE * grid->patches_across + origin.i / PATCH_SIDE;
}

// A patch has two lanes for each cell: lane c is the first triangle of cell c, row by row, and WIDTH + c the second.
static inline grid_point cell_of_lane(grid_point origin, uint32_t lane) {
    return (grid_point){origin.i + lane % PATCH_SIDE, origin.j + lane % WIDTH / PATCH_SIDE};
}

static inline uint32_t cell_index(const heightfield *grid, grid_point cell) {
    return cell.j * (grid->columns - 1) + cell.i;
}

static inline volley_vec3 sample_at(const heightfield *grid, uint32_t i, uint32_t j) {
    assert(i < grid->columns && j < grid->rows);
    return (volley_vec3){(float)i * grid->spacing_x, (float)j * grid->spacing_y,
                         grid->heights[(size_t)j * grid->columns + i]};
}

// The lanes of a patch that have triangles: those whose cells are within the grid, and are not holes.
uint32_t vl_patch_lanes(const heightfield *grid, grid_point origin);

// Whether a point is in the solid ground, and if so the patch and lane of the triangle above it.
bool vl_is_buried(const heightfield *grid, vec point, uint32_t *patch, uint32_t *lane);

// A tile as a node, one lane at a time. The SIMD kernels make the same one.
void vl_unpack_tile(const heightfield *grid, uint32_t tile, node *patches);

#endif
