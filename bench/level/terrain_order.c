// The order of a heightfield's cells in a study's mesh. Cells go row by row within tiles of up to 64. Tiles go by
// blocks, each cut into up to 16 smaller ones.
#include "level/study_order.h"
#include "support/program.h"

enum { TILE_CELLS = 64, TILE_SIDE = 8, MOST_PARTS = 16 };

typedef struct terrain {
    uint32_t across, down, width, height; // In cells: all of it, and a tile
    uint32_t *cells;
    size_t listed;
} terrain;

static void list_tile(terrain *self, uint32_t left, uint32_t bottom) {
    for (uint32_t row = bottom; row < bottom + self->height && row < self->down; row++)
        for (uint32_t column = left; column < left + self->width && column < self->across; column++)
            self->cells[self->listed++] = row * self->across + column;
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

// Lists the tiles of a block that is to be cut into `parts`. A block that is one part is cut anew.
static void list_tiles(terrain *self, tile_block block, uint32_t parts) {
    uint32_t tiles = block.size[0] * block.size[1], below = 1;
    if (tiles == 1) {
        list_tile(self, block.first[0] * self->width, block.first[1] * self->height);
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
    list_tiles(self, block, share);
    list_tiles(self, rest, parts - share);
}

uint32_t *order_cells_for_study(uint32_t across, uint32_t down) {
    uint32_t shorter = across < down ? across : down;
    uint32_t short_side = parts_of(shorter, parts_of(shorter, TILE_SIDE)), long_side = TILE_CELLS / short_side;
    terrain self = {across, down, across <= down ? short_side : long_side, across <= down ? long_side : short_side,
                    .cells = allocate((size_t)across * down, sizeof *self.cells)};
    list_tiles(&self, (tile_block){{0, 0}, {parts_of(across, self.width), parts_of(down, self.height)}}, 1);
    return self.cells;
}
