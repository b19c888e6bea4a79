// Builds a heightfield's tree, which follows its grid.
#include "bvh/validate.h"
#include "core/sized.h"
#include "shape/shape.h"

const quad *vl_quad_of_cell(const heightfield *grid, uint32_t cell, quad *room) {
    make_cell_quad(grid, (grid_point){cell % (grid->columns - 1), cell / (grid->columns - 1)}, 2 * cell, 2 * cell + 1,
                   room);
    return room;
}

bool vl_is_buried(const heightfield *grid, vec point, uint32_t *index, uint32_t *half_above) {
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
    *index = cell_index(grid, cell);
    *half_above = half;
    return depth > 0 && depth <= grid->thickness && has_surface(grid, cell);
}

static volley_status check_grid(const volley_heightfield_desc *desc, float *lowest, float *highest) {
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
    *lowest = *highest = desc->heights[0];
    for (size_t i = 0; i < (size_t)desc->columns * desc->rows; i++) {
        TRY(check_coordinate(desc->heights[i]));
        *lowest = min_f(*lowest, desc->heights[i]);
        *highest = max_f(*highest, desc->heights[i]);
    }
    return VOLLEY_OK;
}

// A rectangle of the lowest nodes, each of which has a rectangle of patches.
typedef struct block {
    uint32_t x, y, width, height;
} block;

// Cuts a block into up to that many parts of about one size, and returns their number.
static uint32_t cut_block(block whole, uint32_t parts, block *cut) {
    if (parts == 1 || whole.width * whole.height == 1) {
        *cut = whole;
        return 1;
    }
    const bool across = whole.width >= whole.height;
    const uint32_t side = across ? whole.width : whole.height,
                   taken = (uint32_t)max_size((size_t)side * (parts / 2) / parts, 1);
    const uint32_t share = (uint32_t)min_size(max_size(((size_t)parts * taken + side / 2) / side, 1), parts - 1);
    const block first = {whole.x, whole.y, across ? taken : whole.width, across ? whole.height : taken},
                second = across ? (block){whole.x + taken, whole.y, side - taken, whole.height}
                                : (block){whole.x, whole.y + taken, whole.width, side - taken};
    const uint32_t count = cut_block(first, share, cut);
    return count + cut_block(second, parts - share, cut + count);
}

// The indices of a tile's cells leave a key a few bits for the time.
enum { MAX_TILE_BITS = 20 };

typedef struct grid_builder {
    heightfield grid;
    grid_point node_cells; // Those of one of the lowest nodes, along x and y
    float lowest, highest;
    line *lines; // Null while it only counts them
    uint32_t line_count;
    size_t most_lines; // That keep it under 6 bytes a sample
} grid_builder;

// The lowest nodes are square where the grid is wide enough, and longer where it is a strip, which keeps them full.
static grid_point cells_of_node(const heightfield *grid) {
    const size_t across = divide_up(grid->columns - 1, PATCH_COLUMNS), down = divide_up(grid->rows - 1, PATCH_ROWS);
    const uint32_t width = across == 1                                               ? 1
                           : down == 1                                               ? 8
                           : across == 2 || (across <= 6 && across != 4 && down > 2) ? 2
                                                                                     : 4;
    return (grid_point){width * PATCH_COLUMNS, WIDTH / width * PATCH_ROWS};
}

static aabb patch_box(const grid_builder *self, grid_point first) {
    const heightfield *grid = &self->grid;
    const grid_point last = {(uint32_t)min_size(first.i + PATCH_COLUMNS, grid->columns - 1),
                             (uint32_t)min_size(first.j + PATCH_ROWS, grid->rows - 1)};
    // Without holes the patch is one rectangle of samples, and with them each cell is.
    const grid_point step = grid->has_holes ? (grid_point){1, 1} : (grid_point){PATCH_COLUMNS, PATCH_ROWS};
    aabb box = empty_aabb();
    for (grid_point at = first; at.j < last.j; at.j += step.j)
        for (at.i = first.i; at.i < last.i; at.i += step.i) {
            if (!has_surface(grid, at))
                continue;
            const grid_point end = {(uint32_t)min_size(at.i + step.i, last.i),
                                    (uint32_t)min_size(at.j + step.j, last.j)};
            const aabb corners[2] = {point_aabb(sample_at(grid, at.i, at.j)),
                                     point_aabb(sample_at(grid, end.i, end.j))};
            aabb_include(&box, &corners[0]);
            aabb_include(&box, &corners[1]);
            for (size_t j = at.j; j <= end.j; j++)
                for (size_t i = at.i; i <= end.i; i++) {
                    box.min[2] = min_f(box.min[2], grid->heights[j * grid->columns + i]);
                    box.max[2] = max_f(box.max[2], grid->heights[j * grid->columns + i]);
                }
            box.contents = UINT32_MAX;
        }
    return box;
}

static uint32_t bits_for(uint32_t count) {
    return highest_bit(2 * count - 1);
}

static bool fits_tile(const grid_builder *self, block part) {
    return bits_for(part.width * self->node_cells.i) + bits_for(part.height * self->node_cells.j) <= MAX_TILE_BITS;
}

static aabb build_tree(grid_builder *self, block all, tree *made);

// `within` is null in the tree above the tiles, whose lines come before all of theirs.
static aabb build_node(grid_builder *self, const tree *in, const tile *within, block whole, uint32_t *next_line) {
    const uint32_t nodes = whole.width * whole.height, own_line = *next_line;
    *next_line += sizeof(node) / sizeof(line);
    aabb boxes[WIDTH], all = empty_aabb();
    uint32_t count = 0, below = 1;
    assert(within || nodes > 1);
    for (; within && nodes == 1 && self->lines && count < WIDTH; count++) {
        const uint32_t across = self->node_cells.i / PATCH_COLUMNS;
        const grid_point first = {whole.x * self->node_cells.i + count % across * PATCH_COLUMNS,
                                  whole.y * self->node_cells.j + count / across * PATCH_ROWS};
        boxes[count] = patch_box(self, first);
        boxes[count].child =
            child_of(PATCH_CHILD, (first.j - within->first.j) << within->row_shift | (first.i - within->first.i));
    }
    // There are as few parts as fit the next level down, which keeps the nodes full.
    while (below * WIDTH < nodes)
        below *= WIDTH;
    block parts[WIDTH];
    if (nodes > 1)
        count = cut_block(whole, (uint32_t)min_size(divide_up(nodes + (below == WIDTH ? nodes / 6 : 0), below), WIDTH),
                          parts);
    for (uint32_t i = 0; nodes > 1 && i < count; i++) {
        if (within || !fits_tile(self, parts[i])) {
            boxes[i] = build_node(self, in, within, parts[i], next_line);
            continue;
        }
        tree unused;
        const uint32_t place = (*next_line)++;
        boxes[i] = build_tree(self, parts[i], self->lines ? (tree *)&self->lines[place] : &unused);
        boxes[i].child = child_of(SUBTREE_CHILD, place);
    }
    const aabb *lanes[WIDTH];
    uint32_t children[WIDTH], used = 0;
    for (uint32_t i = 0; i < count; i++) {
        lanes[used] = &boxes[i];
        children[used] = boxes[i].child;
        used += boxes[i].contents != 0;
        aabb_include(&all, &boxes[i]);
    }
    if (self->lines)
        vl_fill_node(in, lanes, children, used, (node *)&self->lines[in->first_line + own_line]);
    all.child = child_of(NODE_CHILD, own_line);
    return all;
}

static aabb build_tree(grid_builder *self, block all, tree *made) {
    const heightfield *grid = &self->grid;
    const grid_point first = {all.x * self->node_cells.i, all.y * self->node_cells.j},
                     cells = {all.width * self->node_cells.i, all.height * self->node_cells.j};
    const tile own = {*grid, first, bits_for(cells.i)}, *within = fits_tile(self, all) ? &own : NULL;
    vl_lay_grid(
        made, (box4){four_of((float)first.i * grid->spacing_x, (float)first.j * grid->spacing_y, self->lowest, 0),
                     four_of((float)min_size(first.i + cells.i, grid->columns - 1) * grid->spacing_x,
                             (float)min_size(first.j + cells.j, grid->rows - 1) * grid->spacing_y, self->highest, 0)});
    made->flags = TREE_OF_COPIES;
    made->first_line = within ? self->line_count : 0;
    made->line_count = 2;
    if (self->lines) {
        set_lines(made, memset(&self->lines[made->first_line], 0, 2 * sizeof(line)));
        memcpy(&self->lines[made->first_line + 1], &own, sizeof own);
    }
    const aabb bounds = build_node(self, made, within, all, &made->line_count);
    made->root = bounds.child;
    if (!made->first_line && made->line_count < self->most_lines)
        (void)vl_reserve_entry_points(made,
                                      (uint32_t)min_size(made->line_count / 2, self->most_lines - made->line_count));
    made->time_mask = time_mask_for((uint32_t)max_size(made->line_count, within ? cells.j << own.row_shift : 0));
    self->line_count += within ? made->line_count : 0;
    return bounds;
}

static volley_status make_heightfield(const volley_allocator *allocator, const void *given, volley_shape **shape) {
    volley_heightfield_desc desc;
    TRY(vl_read_sized(&desc, SIZED(volley_heightfield_desc), given));
    grid_builder builder = {{NULL, NULL, desc.columns, desc.rows, desc.spacing_x, desc.spacing_y, desc.thickness}};
    TRY(check_grid(&desc, &builder.lowest, &builder.highest));
    heightfield *grid = &builder.grid;
    const size_t samples = (size_t)desc.columns * desc.rows;
    builder.most_lines = samples * (desc.materials ? 1 : 2) / (sizeof(line) + 2);
    builder.node_cells = cells_of_node(grid);
    const block all = {0, 0, (uint32_t)divide_up(desc.columns - 1, builder.node_cells.i),
                       (uint32_t)divide_up(desc.rows - 1, builder.node_cells.j)};
    tree counted;
    (void)build_tree(&builder, all, &counted);
    const uint32_t upper_lines = fits_tile(&builder, all) ? 0 : counted.line_count;

    const size_t height_bytes = (samples + PATCH_COLUMNS) * sizeof(float),
                 cells = (size_t)(desc.columns - 1) * (desc.rows - 1);
    size_t holes = 0, material_bytes = 0;
    for (size_t cell = 0; desc.materials && cell < cells; cell++) {
        holes += desc.materials[cell] == VOLLEY_HOLE;
        material_bytes = desc.materials[cell] ? cells : material_bytes;
    }
    char *heights;
    volley_shape *made = vl_shape_allocate(allocator, VOLLEY_SHAPE_HEIGHTFIELD, upper_lines + builder.line_count,
                                           height_bytes + material_bytes, &heights);
    if (!made)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    memset(heights + samples * sizeof(float), 0, PATCH_COLUMNS * sizeof(float));
    grid->heights = memcpy(heights, desc.heights, samples * sizeof(float));
    grid->materials = material_bytes ? memcpy(heights + height_bytes, desc.materials, cells) : NULL;
    grid->has_holes = holes > 0;
    builder.lines = (line *)lines_of_shape(made);
    builder.line_count = upper_lines;

    aabb bounds = build_tree(&builder, all, &made->tree);
    if (desc.thickness > 0) // Only the shape's own bounds reach down, so rays pass below its nodes
        bounds.min[2] = nextafterf(bounds.min[2] - desc.thickness, -INFINITY);
    vl_find_entry_points(&made->tree);
    vl_shape_set_bounds(made, &bounds);
    made->grid = &tile_in(builder.lines)->grid;
    made->nesting = upper_lines ? 2 : 1;
    made->primitive_count = 2 * (cells - holes);
    assert(vl_shape_is_sound(made) && vl_tree_encloses(&made->tree));
    *shape = made;
    return VOLLEY_OK;
}

volley_status volley_shape_create_heightfield(const volley_allocator *allocator, const volley_heightfield_desc *desc,
                                              volley_shape **shape) {
    return vl_shape_create(make_heightfield, allocator, desc, shape);
}
