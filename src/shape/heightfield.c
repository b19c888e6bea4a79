// Builds a heightfield's tiles, and the BVH above them.
#include "core/sized.h"
#include "shape/shape.h"

uint32_t vl_patch_lanes(const heightfield *grid, grid_point origin) {
    if (!grid->has_holes && origin.i + PATCH_SIDE < grid->columns && origin.j + PATCH_SIDE < grid->rows)
        return UINT32_MAX;
    uint32_t cells = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        grid_point cell = cell_of_lane(origin, lane);
        if (cell.i + 1 < grid->columns && cell.j + 1 < grid->rows)
            cells |= (uint32_t)(grid->materials[cell_index(grid, cell)] != VOLLEY_HOLE) << lane;
    }
    return cells | cells << WIDTH;
}

bool vl_is_buried(const heightfield *grid, vec point, uint32_t *patch, uint32_t *lane) {
    double x = point.x / grid->spacing_x, y = point.y / grid->spacing_y;
    if (!(x >= 0 && x <= grid->columns - 1 && y >= 0 && y <= grid->rows - 1))
        return false;
    grid_point cell = {(uint32_t)min_d(x, grid->columns - 2), (uint32_t)min_d(y, grid->rows - 2)};
    x -= cell.i;
    y -= cell.j;
    uint32_t half = y > x;
    double first = sample_at(grid, cell.i, cell.j).z, middle = sample_at(grid, cell.i + 1 - half, cell.j + half).z,
           last = sample_at(grid, cell.i + 1, cell.j + 1).z;
    double depth = first + (middle - first) * max_d(x, y) + (last - middle) * min_d(x, y) - point.z;
    *patch = patch_at(grid, cell);
    *lane = half * WIDTH + cell.j % PATCH_SIDE * PATCH_SIDE + cell.i % PATCH_SIDE;
    return depth > 0 && depth <= grid->thickness && grid->materials[cell_index(grid, cell)] != VOLLEY_HOLE;
}

void vl_unpack_tile(const heightfield *grid, uint32_t tile, node *patches) {
    grid_point origin = tile_origin(grid, tile);
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        float i = (float)origin.i + grid->lane_cells[0][lane], j = (float)origin.j + grid->lane_cells[1][lane];
        aabb box = {
            {i * grid->spacing_x, j * grid->spacing_y, grid->tiles[tile].low[lane]},
            child_of(PATCH_LEAF, patch_at(grid, origin) + grid->lane_patches[lane]),
            {(i + PATCH_SIDE) * grid->spacing_x, (j + PATCH_SIDE) * grid->spacing_y, grid->tiles[tile].high[lane]},
            UINT32_MAX};
        node_set(patches, lane, &box);
    }
}

static volley_status check_grid(const volley_heightfield_desc *desc) {
    if (!desc->heights)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    // Past 2^22 samples in a row, neighbours could round to one float.
    if ((uint64_t)desc->columns * desc->rows > VOLLEY_MAX_PRIMITIVES || desc->columns > 1u << 22 ||
        desc->rows > 1u << 22)
        return VOLLEY_ERROR_TOO_LARGE;
    if (desc->reserved)
        return VOLLEY_ERROR_BAD_OPTION;
    TRY(check_size(desc->thickness));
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

// Square tiles where the grid is wide enough, and longer ones where it is a strip, which keeps their lanes full.
static heightfield lay_out(const volley_heightfield_desc *desc) {
    heightfield grid = {.columns = desc->columns,
                        .rows = desc->rows,
                        .spacing_x = desc->spacing_x,
                        .spacing_y = desc->spacing_y,
                        .thickness = desc->thickness};
    size_t across = (desc->columns - 2) / PATCH_SIDE + 1, down = (desc->rows - 2) / PATCH_SIDE + 1;
    size_t shorter = min_size(across, down),
           short_side = shorter <= 5 ? shorter : divide_up(shorter, (shorter + 3) / 4);
    grid.tile_width = (uint32_t)(across <= down ? short_side : WIDTH / short_side);
    grid.tile_height = (uint32_t)(across <= down ? WIDTH / short_side : short_side);
    grid.patches_across = (uint32_t)across;
    grid.tiles_across = (uint32_t)divide_up(across, grid.tile_width);
    for (uint32_t lane = 0; lane < grid.tile_width * grid.tile_height; lane++) {
        uint32_t right = lane % grid.tile_width, up = lane / grid.tile_width;
        grid.lane_cells[0][lane] = (float)(right * PATCH_SIDE);
        grid.lane_cells[1][lane] = (float)(up * PATCH_SIDE);
        grid.lane_patches[lane] = up * grid.patches_across + right;
    }
    return grid;
}

static aabb patch_box(const heightfield *grid, grid_point origin) {
    aabb box = empty_aabb();
    FOR_EACH_BIT (lane, vl_patch_lanes(grid, origin) % (1u << WIDTH)) {
        grid_point cell = cell_of_lane(origin, (uint32_t)lane);
        for (uint32_t corner = 0; corner < 4; corner++) {
            aabb point = point_aabb(sample_at(grid, cell.i + corner % 2, cell.j + corner / 2));
            aabb_include(&box, &point);
        }
        box.contents = UINT32_MAX;
    }
    return box;
}

// Returns the box around the tile.
static aabb fill_tile(const heightfield *grid, uint32_t index, tile *filled) {
    aabb all = empty_aabb();
    grid_point origin = tile_origin(grid, index);
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        grid_point patch = {origin.i + (uint32_t)grid->lane_cells[0][lane],
                            origin.j + (uint32_t)grid->lane_cells[1][lane]};
        aabb box = lane < grid->tile_width * grid->tile_height ? patch_box(grid, patch) : empty_aabb();
        filled->low[lane] = box.min[2];
        filled->high[lane] = box.max[2];
        aabb_include(&all, &box);
    }
    return all;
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

typedef struct grid_builder {
    const heightfield *grid;
    node *nodes; // Null while it only counts them
    tile *tiles;
    uint32_t node_count;
} grid_builder;

static aabb build_block(grid_builder *self, tile_block block, bool is_root) {
    aabb box = empty_aabb();
    uint32_t tiles = block.width * block.height, below = 1;
    if (tiles == 1 && !is_root) {
        uint32_t tile = block.y * self->grid->tiles_across + block.x;
        if (self->nodes)
            box = fill_tile(self->grid, tile, &self->tiles[tile]);
        box.child = child_of(TILE_LEAF, tile);
        return box;
    }
    while (below * WIDTH < tiles)
        below *= WIDTH;
    tile_block parts[WIDTH];
    uint32_t count =
        cut_block(block, (uint32_t)min_size(divide_up(tiles + (below == WIDTH ? tiles / 5 : 0), below), WIDTH), parts);
    uint32_t index = self->node_count++;
    if (self->nodes)
        node_clear(&self->nodes[index]);
    for (uint32_t lane = 0; lane < count; lane++) {
        aabb child = build_block(self, parts[lane], false);
        aabb_include(&box, &child);
        if (self->nodes)
            node_set(&self->nodes[index], lane, &child);
    }
    box.child = child_of(SHAPE_NODE, index);
    return box;
}

static volley_status make_heightfield(const volley_allocator *allocator, const void *given, volley_shape **shape) {
    volley_heightfield_desc desc;
    TRY(vl_read_sized(&desc, SIZED(volley_heightfield_desc), given));
    TRY(check_grid(&desc));
    heightfield grid = lay_out(&desc);
    uint32_t patches_down = (desc.rows - 2) / PATCH_SIDE + 1;
    tile_block all = {0, 0, grid.tiles_across, (uint32_t)divide_up(patches_down, grid.tile_height)};
    grid_builder counter = {&grid, NULL, NULL, 0};
    (void)build_block(&counter, all, true);

    size_t node_bytes = counter.node_count * sizeof(node), tile_bytes = (size_t)all.width * all.height * sizeof(tile);
    size_t samples = (size_t)desc.columns * desc.rows, height_bytes = (samples + PATCH_SIDE) * sizeof(float);
    size_t cells = (size_t)(desc.columns - 1) * (desc.rows - 1), holes = 0;
    char *data;
    volley_shape *made = vl_shape_allocate(allocator, VOLLEY_SHAPE_HEIGHTFIELD, NULL,
                                           node_bytes + tile_bytes + sizeof grid + height_bytes + cells, &data);
    if (!made)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    grid_builder builder = {&grid, (node *)data, (tile *)(data + node_bytes), 0};
    char *header = data + node_bytes + tile_bytes, *heights = header + sizeof grid, *materials = heights + height_bytes;
    memset(heights + samples * sizeof(float), 0, PATCH_SIDE * sizeof(float));
    grid.tiles = builder.tiles;
    grid.heights = memcpy(heights, desc.heights, samples * sizeof(float));
    grid.materials = desc.materials ? memcpy(materials, desc.materials, cells) : memset(materials, 0, cells);
    for (size_t cell = 0; cell < cells; cell++)
        holes += grid.materials[cell] == VOLLEY_HOLE;
    grid.has_holes = holes > 0;

    aabb bounds = build_block(&builder, all, true);
    if (desc.thickness > 0) // Only the shape's own bounds reach down, so rays pass below its nodes as before
        bounds.min[2] = nextafterf(bounds.min[2] - desc.thickness, -INFINITY);
    vl_shape_set_bounds(made, &bounds);
    made->grid = memcpy(header, &grid, sizeof grid);
    made->bvh.root = made->traced_root = bounds.child;
    made->leaf_count = grid.patches_across * patches_down;
    made->primitive_count = 2 * (cells - holes);
    *shape = made;
    return VOLLEY_OK;
}

volley_status volley_shape_create_heightfield(const volley_allocator *allocator, const volley_heightfield_desc *desc,
                                              volley_shape **shape) {
    return vl_shape_create(make_heightfield, allocator, desc, shape);
}
