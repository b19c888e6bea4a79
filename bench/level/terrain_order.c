// The order of a heightfield's triangles in a study's mesh. A study's id is a hash of that mesh, so the order is part
// of the results folder's format, whatever order the library draws them in.
//
// Cells go row by row within tiles of up to 64. Tiles go by blocks, each cut into up to 16 smaller ones.
#include "level/parts.h"
#include "support/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TILE_CELLS = 64, TILE_SIDE = 8, MOST_PARTS = 16 };

typedef struct cell_triangle {
    uint32_t column, row, half;
    uint64_t rank;
    volley_vec3 corners[3];
} cell_triangle;

typedef struct terrain {
    cell_triangle *triangles;
    size_t line_count;
    uint32_t across, down; // Cells
    uint32_t tiles_across, *tile_ranks, ranked;
} terrain;

// A triangle's first corner is its cell's lowest, and one of the others is the highest.
static void take_local_line(const volley_line *line, void *user) {
    terrain *self = user;
    cell_triangle *triangle = &self->triangles[self->line_count / 3];
    volley_vec3 *at = triangle->corners;
    at[self->line_count++ % 3] = line->from;
    if (self->line_count % 3)
        return;
    triangle->half = at[1].y != at[0].y;
    volley_vec3 highest = at[triangle->half ? 1 : 2];
    triangle->column = (uint32_t)lroundf(at[0].x / (highest.x - at[0].x));
    triangle->row = (uint32_t)lroundf(at[0].y / (highest.y - at[0].y));
    self->across = triangle->column < self->across ? self->across : triangle->column + 1;
    self->down = triangle->row < self->down ? self->down : triangle->row + 1;
}

static void find_cells(terrain *self, volley_shape *shape) {
    volley_world *world;
    const volley_view *view;
    const char *what = "a heightfield's cells";
    require(volley_world_create(NULL, &world), what);
    require(volley_world_add(world, &(volley_object_desc){.size = sizeof(volley_object_desc), .shape = shape}, NULL),
            what);
    require(volley_world_commit(world), what);
    require(volley_world_acquire_view(world, &view), what);
    require(
        volley_draw(view, &(volley_draw_desc){.size = sizeof(volley_draw_desc), .line = take_local_line, .user = self}),
        what);
    volley_view_release(view);
    volley_world_destroy(world);
}

static uint32_t parts_of(uint32_t whole, uint32_t part) {
    return (whole + part - 1) / part;
}

static uint32_t between(uint64_t value, uint32_t least, uint32_t most) {
    return value < least ? least : value > most ? most : (uint32_t)value;
}

typedef struct tile_block {
    uint32_t first[2], size[2];
} tile_block;

// Ranks the tiles of a block that is to be cut into `parts`. A block that is one part is cut anew.
static void rank_tiles(terrain *self, tile_block block, uint32_t parts) {
    uint32_t tiles = block.size[0] * block.size[1], below = 1;
    if (tiles == 1) {
        self->tile_ranks[block.first[1] * self->tiles_across + block.first[0]] = self->ranked++;
        return;
    }
    while (below * MOST_PARTS < tiles)
        below *= MOST_PARTS;
    if (parts == 1)
        parts = between(parts_of(tiles + (below == MOST_PARTS ? tiles / 5 : 0), below), 2, MOST_PARTS);
    uint32_t axis = block.size[0] < block.size[1], side = block.size[axis];
    uint32_t taken = between((uint64_t)side * (parts / 2) / parts, 1, side);
    uint32_t share = between(((uint64_t)parts * taken + side / 2) / side, 1, parts - 1);
    tile_block rest = block;
    block.size[axis] = taken;
    rest.size[axis] -= taken;
    rest.first[axis] += taken;
    rank_tiles(self, block, share);
    rank_tiles(self, rest, parts - share);
}

static int by_rank(const void *a, const void *b) {
    uint64_t first = ((const cell_triangle *)a)->rank, second = ((const cell_triangle *)b)->rank;
    return (first > second) - (first < second);
}

void level_order_terrain(volley_shape *heightfield, volley_vec3 *corners, size_t triangle_count) {
    terrain self = {.triangles = allocate(triangle_count, sizeof(cell_triangle))};
    find_cells(&self, heightfield);
    uint32_t shorter = self.across < self.down ? self.across : self.down;
    if (!shorter || self.line_count != 3 * triangle_count)
        fail("a heightfield's triangles could not be put in order");
    uint32_t short_side = parts_of(shorter, parts_of(shorter, TILE_SIDE)), long_side = TILE_CELLS / short_side;
    uint32_t width = self.across <= self.down ? short_side : long_side,
             height = self.across <= self.down ? long_side : short_side;
    tile_block all = {{0, 0}, {self.tiles_across = parts_of(self.across, width), parts_of(self.down, height)}};
    self.tile_ranks = allocate((size_t)all.size[0] * all.size[1], sizeof *self.tile_ranks);
    rank_tiles(&self, all, 1);
    for (size_t i = 0; i < triangle_count; i++) {
        cell_triangle *triangle = &self.triangles[i];
        uint64_t tile = self.tile_ranks[triangle->row / height * self.tiles_across + triangle->column / width];
        uint32_t cell = triangle->row % height * width + triangle->column % width;
        triangle->rank = 2 * (tile * TILE_CELLS + cell) + triangle->half;
        memcpy(triangle->corners, corners + 3 * i, sizeof triangle->corners);
    }
    qsort(self.triangles, triangle_count, sizeof *self.triangles, by_rank);
    for (size_t i = 0; i < triangle_count; i++)
        memcpy(corners + 3 * i, self.triangles[i].corners, sizeof self.triangles[i].corners);
    free(self.tile_ranks);
    free(self.triangles);
}
