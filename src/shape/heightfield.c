// Heightfields keep 4 bytes of height and 1 of material a sample. The BVH stops at tiles of 64 cells, which adds under
// a byte a sample; the boxes and triangles below a tile are made when a query reaches it.
#include "core/check.h"
#include "shape/shape.h"

// Walks the cells of a tile row by row.
typedef struct cell_cursor {
    uint32_t i, j, first_i, end_i, end_j;
} cell_cursor;

static cell_cursor tile_cursor(const heightfield *grid, uint32_t tile, uint32_t skipped) {
    uint32_t i = tile % grid->tiles_across * grid->tile_width, j = tile / grid->tiles_across * grid->tile_height;
    uint32_t width = (uint32_t)min_size(grid->tile_width, grid->columns - 1 - i);
    return (cell_cursor){i + skipped % width, j + skipped / width, i, i + width,
                         (uint32_t)min_size(j + grid->tile_height, grid->rows - 1)};
}

static void next_cell(cell_cursor *at) {
    if (++at->i == at->end_i) {
        at->i = at->first_i;
        at->j++;
    }
}

static inline volley_vec3 sample(const heightfield *grid, uint32_t i, uint32_t j) {
    return (volley_vec3){(float)i * grid->spacing_x, (float)j * grid->spacing_y,
                         grid->heights[(size_t)j * grid->columns + i]};
}

static inline uint32_t cell_index(const heightfield *grid, const cell_cursor *at) {
    return at->j * (grid->columns - 1) + at->i;
}

static inline void cell_triangle(const heightfield *grid, uint32_t i, uint32_t j, uint32_t half,
                                 volley_vec3 corners[3]) {
    corners[0] = sample(grid, i, j);
    corners[1] = sample(grid, i + 1, j + half);
    corners[2] = sample(grid, i + 1 - half, j + 1);
}

void vl_heightfield_triangle(const heightfield *grid, uint32_t primitive, vec corners[3]) {
    volley_vec3 stored[3];
    cell_triangle(grid, primitive / 2 % (grid->columns - 1), primitive / 2 / (grid->columns - 1), primitive % 2,
                  stored);
    for (int corner = 0; corner < 3; corner++)
        corners[corner] = widen(stored[corner]);
}

void vl_heightfield_tile(const heightfield *grid, uint32_t tile, node *blocks) {
    node_clear(blocks);
    cell_cursor at = tile_cursor(grid, tile, 0);
    for (uint32_t part = 0; at.j < at.end_j; part++) {
        aabb box = empty_aabb();
        for (uint32_t cell = 0; cell < BLOCK_CELLS && at.j < at.end_j; cell++, next_cell(&at)) {
            if (grid->materials[cell_index(grid, &at)] == VOLLEY_HOLE)
                continue;
            volley_vec3 low = sample(grid, at.i, at.j), high = sample(grid, at.i + 1, at.j + 1);
            float right = sample(grid, at.i + 1, at.j).z, above = sample(grid, at.i, at.j + 1).z;
            aabb around = {{low.x, low.y, min_f(min_f(low.z, high.z), min_f(right, above))},
                           0,
                           {high.x, high.y, max_f(max_f(low.z, high.z), max_f(right, above))},
                           UINT32_MAX};
            aabb_include(&box, &around);
        }
        box.child = LEAF | part;
        node_set(blocks, part, &box);
    }
}

void vl_heightfield_block(const heightfield *grid, uint32_t tile, uint32_t part, triangle_block *triangles) {
    memset(triangles, 0, sizeof *triangles);
    cell_cursor at = tile_cursor(grid, tile, part * BLOCK_CELLS);
    for (uint32_t cell = 0; cell < BLOCK_CELLS && at.j < at.end_j; cell++, next_cell(&at))
        for (uint32_t half = 0; half < 2 && grid->materials[cell_index(grid, &at)] != VOLLEY_HOLE; half++) {
            uint32_t lane = 2 * cell + half;
            volley_vec3 corners[3];
            cell_triangle(grid, at.i, at.j, half, corners);
            for (int corner = 0; corner < 3; corner++) {
                triangles->corners[0][corner][lane] = corners[corner].x;
                triangles->corners[1][corner][lane] = corners[corner].y;
                triangles->corners[2][corner][lane] = corners[corner].z;
            }
            triangles->contents[lane] = UINT32_MAX;
            triangles->primitives[lane] = 2 * cell_index(grid, &at) + half;
        }
}

static volley_status check_grid(const volley_heightfield_desc *desc) {
    if (!desc->heights)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    // Past 2^22 samples in a row, neighbours could round to one float.
    if ((uint64_t)desc->columns * desc->rows > VOLLEY_MAX_PRIMITIVES || desc->columns > 1u << 22 ||
        desc->rows > 1u << 22)
        return VOLLEY_ERROR_TOO_LARGE;
    TRY(check_size(desc->spacing_x));
    TRY(check_size(desc->spacing_y));
    if (desc->columns < 2 || desc->rows < 2 || desc->spacing_x == 0 || desc->spacing_y == 0)
        return VOLLEY_ERROR_OUT_OF_RANGE;
    TRY(check_coordinate(desc->spacing_x * (float)(desc->columns - 1)));
    TRY(check_coordinate(desc->spacing_y * (float)(desc->rows - 1)));
    for (size_t i = 0; i < (size_t)desc->columns * desc->rows; i++)
        TRY(check_coordinate(desc->heights[i]));
    return VOLLEY_OK;
}

// Square tiles where the grid is wide enough, and longer ones where it is a strip.
static heightfield lay_out(const volley_heightfield_desc *desc) {
    heightfield grid = {
        .columns = desc->columns, .rows = desc->rows, .spacing_x = desc->spacing_x, .spacing_y = desc->spacing_y};
    size_t across = desc->columns - 1, down = desc->rows - 1;
    size_t shorter = min_size(across, down), short_side = divide_up(shorter, (shorter - 1) / 8 + 1);
    grid.tile_width = (uint32_t)(across <= down ? short_side : TILE_CELLS / short_side);
    grid.tile_height = (uint32_t)(across <= down ? TILE_CELLS / short_side : short_side);
    grid.tiles_across = (uint32_t)divide_up(across, grid.tile_width);
    return grid;
}

typedef struct tile_block {
    uint32_t x, y, width, height;
} tile_block;

// Cuts a block of tiles into up to 16 parts. A block of more than 16 tiles is cut into as few parts as fit the next
// level down, which keeps the nodes full.
static uint32_t cut_block(tile_block block, uint32_t parts, tile_block *cut) {
    if (parts == 1 || block.width * block.height == 1) {
        *cut = block;
        return 1;
    }
    tile_block first = block, second = block;
    bool across = block.width >= block.height;
    uint32_t side = across ? block.width : block.height,
             taken = (uint32_t)max_size((size_t)side * (parts / 2) / parts, 1);
    uint32_t share = (uint32_t)min_size(max_size(((size_t)parts * taken + side / 2) / side, 1), parts - 1);
    *(across ? &first.width : &first.height) = taken;
    *(across ? &second.width : &second.height) -= taken;
    *(across ? &second.x : &second.y) += taken;
    uint32_t count = cut_block(first, share, cut);
    return count + cut_block(second, parts - share, cut + count);
}

// With no nodes to fill, it only counts them.
static aabb build_block(const heightfield *grid, tile_block block, bool is_root, node *nodes, uint32_t *node_count) {
    aabb box = empty_aabb();
    uint32_t tiles = block.width * block.height, below = 1;
    if (tiles == 1 && !is_root) {
        uint32_t tile = block.y * grid->tiles_across + block.x;
        node blocks;
        for (uint32_t part = 0; nodes && part < TILE_BLOCKS; part++) {
            if (!part)
                vl_heightfield_tile(grid, tile, &blocks);
            aabb around = node_aabb(&blocks, part);
            aabb_include(&box, &around);
        }
        box.child = LEAF | tile;
        return box;
    }
    while (below * WIDTH < tiles)
        below *= WIDTH;
    tile_block parts[WIDTH];
    uint32_t count =
        cut_block(block, (uint32_t)min_size(divide_up(tiles + (below == WIDTH ? tiles / 5 : 0), below), WIDTH), parts);
    uint32_t index = (*node_count)++;
    if (nodes)
        node_clear(&nodes[index]);
    for (uint32_t lane = 0; lane < count; lane++) {
        aabb child = build_block(grid, parts[lane], false, nodes, node_count);
        aabb_include(&box, &child);
        if (nodes)
            node_set(&nodes[index], lane, &child);
    }
    box.child = index;
    return box;
}

static volley_status make_heightfield(const volley_allocator *allocator, const void *given, volley_shape **shape) {
    volley_heightfield_desc desc;
    TRY(vl_read_sized(&desc, sizeof desc, given));
    TRY(check_grid(&desc));
    heightfield grid = lay_out(&desc);
    tile_block all = {0, 0, grid.tiles_across, (uint32_t)divide_up(desc.rows - 1, grid.tile_height)};
    uint32_t node_count = 0;
    (void)build_block(&grid, all, true, NULL, &node_count);
    size_t node_bytes = node_count * sizeof(node), height_bytes = (size_t)desc.columns * desc.rows * sizeof(float);
    size_t cells = (size_t)(desc.columns - 1) * (desc.rows - 1), holes = 0;
    char *data;
    volley_shape *made =
        vl_shape_allocate(allocator, VOLLEY_SHAPE_HEIGHTFIELD, NULL, node_bytes + height_bytes + cells, &data);
    if (!made)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    grid.heights = memcpy(data + node_bytes, desc.heights, height_bytes);
    char *materials = data + node_bytes + height_bytes;
    grid.materials = desc.materials ? memcpy(materials, desc.materials, cells) : memset(materials, 0, cells);
    for (size_t cell = 0; cell < cells; cell++)
        holes += grid.materials[cell] == VOLLEY_HOLE;
    node_count = 0;
    aabb bounds = build_block(&grid, all, true, (node *)made->nodes, &node_count);
    vl_shape_set_bounds(made, &bounds);
    made->grid = grid;
    made->bvh.root = 0;
    made->leaf_count = all.width * all.height;
    made->primitive_count = 2 * (cells - holes);
    *shape = made;
    return VOLLEY_OK;
}

volley_status volley_shape_create_heightfield(const volley_allocator *allocator, const volley_heightfield_desc *desc,
                                              volley_shape **shape) {
    return vl_shape_create(make_heightfield, allocator, desc, shape);
}
