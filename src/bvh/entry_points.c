#include "bvh/entry_points.h"

enum { NODE_LINES = sizeof(node) / sizeof(line) };

// A block is grown by this share of a sector, which covers the rounding of the sectors' scale.
#define BLOCK_PAD 0x1p-6f

uint32_t vl_reserve_entry_points(tree *top, uint32_t lines) {
    if (lines < LEAST_ENTRY_LINES || top->root == NO_CHILD || top->line_count + MOST_ENTRY_LINES > MAX_TREE_LINES)
        return 0;
    top->entry_line = top->line_count;
    top->line_count += (uint32_t)min_size(lines, MOST_ENTRY_LINES);
    return top->line_count - top->entry_line;
}

static uint32_t blocks_along(const entry_grid *grid, size_t axis, uint32_t level) {
    return (uint32_t)max_size((uint32_t)grid->last[axis] >> level, 1);
}

static uint32_t lines_of_table(const entry_grid *grid) {
    return 1 + (uint32_t)divide_up((1 + (highest_bit((uint32_t)grid->longest) + 1) * (size_t)grid->strides[3]) *
                                       sizeof(uint32_t),
                                   sizeof(line));
}

// With that many sectors along the longest side. Returns the lines that it may take.
static size_t lay_sectors(const tree *top, uint32_t count, entry_grid *grid) {
    const float longest = max_f(max_f(top->cell[0], top->cell[1]), top->cell[2]);
    *grid = (entry_grid){.strides = {1},
                         .most_scale = (float)count / 0x1p16f / longest,
                         .longest = (float)(1u << highest_bit((count - 1) / 2))};
    for (size_t axis = 0; axis < 3; axis++) {
        const float along = ceilf(top->cell[axis] / longest * (float)count);
        grid->scale[axis] = along > 2 ? grid->most_scale : 0;
        grid->last[axis] = along > 2 ? along - 1 : 0;
        grid->strides[axis + 1] = grid->strides[axis] * ((uint32_t)grid->last[axis] + 1);
    }
    size_t lines = lines_of_table(grid);
    for (uint32_t level = 0; (float)(1u << level) <= grid->longest; level++)
        lines += (size_t)NODE_LINES * blocks_along(grid, 0, level) * blocks_along(grid, 1, level) *
                 blocks_along(grid, 2, level);
    return lines;
}

// In the cells that nodes have their planes in.
typedef struct block {
    lanes low[3], high[3];
} block;

static uint32_t lanes_in_block(const node *at, const block *within) {
    lane_mask outside = lane_same_bits(lane_load(at->children), splat_bits(UNUSED_CHILD));
    for (size_t axis = 0; axis < 3; axis++) {
        const lanes planes = lane_load(at->planes[axis]);
        outside = lane_or(outside, lane_or(lane_less_bits(within->high[axis], lane_and(planes, splat_bits(0xffff))),
                                           lane_less_bits(lane_shift_right(planes, 16), within->low[axis])));
    }
    return mask_bits(outside) ^ ALL_LANES;
}

// A child, as a lane of its parent.
typedef struct member {
    const node *parent;
    uint32_t lane;
    uint32_t below; // Its own lanes that reach into the block
    float area;     // Or -1 if it is a leaf
} member;

typedef struct cut {
    member members[WIDTH];
    uint32_t count;
} cut;

// It keeps them in order of falling area, so leaves come last, where an any-hit walk takes them first.
static void add_members(const tree *top, const node *parent, uint32_t chosen, const block *within, cut *to) {
    FOR_EACH_BIT (lane, chosen) {
        const aabb box = vl_lane_aabb(top, parent, (uint32_t)lane);
        const bool is_node = kind_of(box.child) == NODE_CHILD;
        const float area = is_node ? fabsf(aabb_area(&box)) : -1;
        member *place = to->members + to->count++;
        for (; place > to->members && place[-1].area < area; place--)
            *place = place[-1];
        *place = (member){parent, (uint32_t)lane, is_node ? lanes_in_block(child_in(top, box.child), within) : 0, area};
    }
}

// Begins with the children of a node that reaches all of the block, and opens the largest while their own fit.
static void fill_entry_point(const tree *top, const node *above, const block *within, node *filled) {
    cut found = {.count = 0};
    add_members(top, above, lanes_in_block(above, within), within, &found);
    for (uint32_t next = 0; next < found.count && found.members[next].area >= 0;) {
        const member opened = found.members[next++];
        if (found.count - 1 + count_bits(opened.below) > WIDTH)
            continue;
        memmove(found.members + next - 1, found.members + next, (found.count-- - next) * sizeof opened);
        add_members(top, child_in(top, opened.parent->children[opened.lane]), opened.below, within, &found);
        next = 0;
    }
    vl_fill_node(top, NULL, NULL, 0, filled);
    for (uint32_t lane = 0; lane < found.count; lane++) {
        const member *own = &found.members[lane];
        for (size_t axis = 0; axis < 3; axis++)
            memcpy(filled->planes[axis][lane], own->parent->planes[axis][own->lane], sizeof filled->planes[0][0]);
        filled->children[lane] = own->parent->children[own->lane];
    }
}

// The coarsest level comes first, since a block lies within one of the level above.
void vl_find_entry_points(const tree *top) {
    if (!top->entry_line)
        return;
    const size_t room = top->line_count - top->entry_line;
    entry_grid *grid = memset((entry_grid *)entry_grid_of(top), 0, room * sizeof(line));
    uint32_t count = 3, *table = (uint32_t *)(grid + 1) + 1;
    while (lay_sectors(top, count + count / 16 + 1, grid) <= room)
        count += count / 16 + 1;
    (void)lay_sectors(top, count, grid);
    uint32_t next = top->entry_line + lines_of_table(grid);
    table[-1] = top->root;
    for (uint32_t level = highest_bit((uint32_t)grid->longest), coarsest = level; level <= coarsest; level--)
        for (uint32_t place = 0; place < grid->strides[3]; place++) {
            block within;
            uint32_t own = 0, above = 0;
            for (size_t axis = 0; axis < 3; axis++) {
                const uint32_t sector = place % grid->strides[axis + 1] / grid->strides[axis],
                               first = (uint32_t)min_size(sector, blocks_along(grid, axis, level) - 1);
                const float cells = (float)(1u << level) / (grid->most_scale * top->cell[axis]);
                within.low[axis] = splat_bits((uint32_t)min_f(max_f((float)first - BLOCK_PAD, 0) * cells, 0x1p16f));
                within.high[axis] = splat_bits((uint32_t)min_f(((float)first + 2 + BLOCK_PAD) * cells + 1, 0x1p16f));
                own += first * grid->strides[axis];
                above += first / 2 * grid->strides[axis];
            }
            uint32_t *row = table + (size_t)level * grid->strides[3];
            row[place] = own == place ? child_of(NODE_CHILD, next) : row[own];
            if (own != place)
                continue;
            fill_entry_point(top, child_in(top, level == coarsest ? top->root : row[grid->strides[3] + above]), &within,
                             (node *)(lines_of(top) + next));
            next += NODE_LINES;
        }
    assert(next <= top->line_count);
}
