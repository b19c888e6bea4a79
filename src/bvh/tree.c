#include "bvh/tree.h"

// A little under 2^16, which leaves room to round and to pad.
#define GRID_CELLS 65500.0f

void vl_lay_grid(tree *made, box4 bounds) {
    float low[4], high[4];
    four_store(low, bounds.low);
    four_store(high, bounds.high);
    memset(made, 0, sizeof *made);
    for (int axis = 0; axis < 3; axis++) {
        const float least = 0x1p-24f * max_f(fabsf(low[axis]), fabsf(high[axis]));
        const float cell = low[axis] <= high[axis]
                               ? max_f((high[axis] - low[axis]) / GRID_CELLS, max_f(least, LEAST_CELL))
                               : LEAST_CELL;
        made->corner[axis] = low[axis] <= high[axis] ? low[axis] - (STORED_PAD + 3) * cell : 0;
        made->cell[axis] = cell;
    }
    made->root = made->whole_root = NO_CHILD;
}

void vl_fill_node(const tree *in, const aabb *const *boxes, const uint32_t *children, uint32_t count, node *filled) {
    const four corner = four_point(four_load(in)),
               per_cell = four_div(four_of(1, 1, 1, 0), four_of(in->cell[0], in->cell[1], in->cell[2], 1));
    four words[WIDTH];
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        words[lane] = four_splat_bits(UINT16_MAX);
        filled->children[lane] = UNUSED_CHILD;
    }
    for (uint32_t lane = 0; lane < count; lane++) {
        const box4 box = box4_of(boxes[lane]);
        const four low = four_truncate(four_mul(four_sub(box.low, corner), per_cell)),
                   high = four_truncate(four_mul(four_sub(box.high, corner), per_cell));
        words[lane] = four_add_bits(four_or(low, four_shift_left(high, 16)),
                                    four_splat_bits(((1 + STORED_PAD) << 16) - STORED_PAD));
        assert(children[lane] >> CLASS_SHIFT == 0);
        filled->children[lane] = children[lane] | classes_of(boxes[lane]->contents);
    }
    for (size_t first = 0; first < WIDTH; first += 4) {
        four_transpose(&words[first], &words[first + 1], &words[first + 2], &words[first + 3]);
        for (size_t axis = 0; axis < 3; axis++)
            four_store(filled->planes[axis] + first, words[first + axis]);
    }
}

aabb vl_lane_aabb(const tree *in, const node *parent, uint32_t lane) {
    aabb box = {.child = parent->children[lane]};
    for (int axis = 0; axis < 3; axis++) {
        double low = in->corner[axis] +
                     (parent->planes[axis][lane][0] + (STORED_PAD - (double)CELL_ROUNDING)) * in->cell[axis],
               high = in->corner[axis] +
                      (parent->planes[axis][lane][1] - (STORED_PAD - (double)CELL_ROUNDING)) * in->cell[axis];
        box.min[axis] = (float)low; // What it holds is floats, so rounding to the nearest loses none of that
        box.max[axis] = (float)high;
    }
    return box;
}

typedef struct leaf_reading {
    leaf_reader *read;
    void *context;
    bool takes_split_leaves;
} leaf_reading;

static void read_below(const leaf_reading *self, const tree *in, uint32_t child) {
    if (child == NO_CHILD || child == UNUSED_CHILD)
        return;
    if (kind_of(child) == NODE_CHILD) {
        for (uint32_t lane = 0; lane < WIDTH; lane++)
            read_below(self, in, ((const node *)child_in(in, child))->children[lane]);
    } else if (kind_of(child) == SUBTREE_CHILD) {
        const tree *subtree = child_in(in, child);
        read_below(self, subtree, subtree->root);
    } else if (self->takes_split_leaves || (in->flags & TREE_OF_COPIES) || !is_split(child_in(in, child))) {
        self->read(self->context, in, child);
    }
}

void vl_read_leaves(const tree *top, leaf_reader *read, void *context) {
    read_below(&(leaf_reading){read, context, false}, top, top->root);
    read_below(&(leaf_reading){read, context, true}, top, top->whole_root);
}
