// Folds a builder's binary tree into the nodes that have the least area in all, and writes them with their leaves.
#include "bvh/builder.h"
#include "bvh/entry_points.h"

enum {
    NODES_PER_SLICE = 1024,
    // A part of a tree goes in it whole while it fits in this many lines. The rest is for the nodes above such parts,
    // and for the table of objects.
    ROOM_FOR_PARTS = MAX_TREE_LINES / 4 * 3,
    // A part gets a grid of its own if it has this many references, if they are about so few cells wide, and if that
    // grid would be this many times finer.
    LEAST_IN_SUBTREE = 32,
    FEW_CELLS = 12,
    LEAST_REFINEMENT = 8,
};

typedef struct planned_node {
    const aabb *sides[WIDTH];
    uint32_t children[WIDTH];
    uint32_t line, tree;
    uint8_t count;
    uint8_t first_uses; // The lanes whose leaves it has to write
} planned_node;

typedef struct planned_tree {
    tree made;
    const aabb *root;
    uint32_t line; // Where it is a child
    uint32_t nesting;
} planned_tree;

typedef struct folder {
    tree_builder *builder;
    uint32_t number; // Of the tree that is being laid out
    planned_tree own;
    uint32_t room;   // For more parts
    bool is_hopeful; // That the whole tree fits
} folder;

static const float *costs_of(const tree_builder *self, const aabb *side) {
    static const float of_leaf[WIDTH];
    const binary_node *below = binary_of(self, side);
    return below ? below->costs : of_leaf;
}

// Spreads what is below a side over at most `room` lanes, and returns how many it takes.
static uint32_t spread(const tree_builder *self, const aabb *side, uint32_t room, const aabb **lanes) {
    const binary_node *below = binary_of(self, side);
    if (!below) {
        *lanes = side;
        return 1;
    }
    const float *left = costs_of(self, &below->sides[0]), *right = costs_of(self, &below->sides[1]);
    uint32_t share = 1, taken = 0;
    for (uint32_t other = 2; other < room; other++)
        share = left[other - 1] + right[room - other - 1] < left[share - 1] + right[room - share - 1] ? other : share;
    for (int half = 0; half < 2; half++) {
        const uint32_t given = half ? room - taken : share;
        const float *costs = half ? right : left;
        if (costs[given - 1] < costs[0])
            taken += spread(self, &below->sides[half], given, lanes + taken);
        else
            lanes[taken++] = &below->sides[half];
    }
    return taken;
}

// Any-hit walks take the last lane first. Leaves before nodes, and small before large, was the best order tried.
static void order_lanes(const aabb **lanes, uint32_t count) {
    const aabb *given[WIDTH];
    uint32_t keys[WIDTH] = {0};
    for (uint32_t i = 0; i < count; i++) {
        given[i] = lanes[i];
        const bool is_dear = kind_of(lanes[i]->child) != QUAD_CHILD && kind_of(lanes[i]->child) != SOLID_CHILD;
        keys[i] = (uint32_t)is_dear << 30 | 1u << 29 | (bits_of_float(aabb_area(lanes[i])) >> 2 & 0x1ffffff8) | i;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = 0;
        NOT_UNROLLED
        for (uint32_t other = 0; other < WIDTH; other++)
            place += (int32_t)keys[other] > (int32_t)keys[i];
        lanes[place] = given[i];
    }
}

static bool is_too_fine(const planned_tree *in, const aabb *side, uint32_t count) {
    const float cell = max_f(max_f(in->made.cell[0], in->made.cell[1]), in->made.cell[2]),
                cells = longest_side(box4_of(side)) / cell;
    return count >= LEAST_IN_SUBTREE && in->nesting + 1 < MAX_NESTING && cells > 0 &&
           cells * LEAST_REFINEMENT < UINT16_MAX && cells * cells < FEW_CELLS * FEW_CELLS * (float)count;
}

static bool add_tree(tree_builder *self, const aabb *root, uint32_t line, uint32_t nesting) {
    if (!vl_buffer_reserve(self->allocator, &self->trees, self->tree_count + 1, sizeof(planned_tree)))
        return false;
    ((planned_tree *)self->trees.data)[self->tree_count++] =
        (planned_tree){.root = root, .line = line, .nesting = nesting};
    self->nesting = (uint32_t)max_size(self->nesting, nesting + 1 - self->nesting_above);
    return true;
}

// Takes lines, and returns the place of the first in the tree.
static uint32_t take_lines(folder *self, uint32_t count) {
    self->builder->line_count += count;
    return self->builder->line_count - count - self->own.made.first_line;
}

// The child for a leaf. A leaf that is split is in a tree only once.
static uint32_t place_leaf(folder *self, const aabb *leaf, bool *is_new) {
    const uint32_t index = leaf->child >> KIND_BITS, first = self->own.made.first_line;
    *is_new = false;
    if (kind_of(leaf->child) == OBJECT_CHILD)
        return leaf->child;
    uint32_t *place = (uint32_t *)self->builder->places.data + index;
    if ((*is_new = *place <= first))
        *place = first + take_lines(self, lines_of_leaf(self->builder, leaf));
    return child_of(kind_of(leaf->child), *place - first);
}

// A node's children lie together, and their own come after them. `is_paid` if its lines have been taken from the room.
static bool lay_out_node(folder *self, const aabb *side, uint32_t line, bool is_paid) {
    tree_builder *builder = self->builder;
    planned_node made = {.line = self->own.made.first_line + line, .tree = self->number};
    made.count = (uint8_t)spread(builder, side, WIDTH, made.sides);
    order_lanes(made.sides, made.count);
    uint32_t nodes = 0, paid = 0;
    for (uint32_t lane = 0; lane < made.count; lane++) {
        const binary_node *below = binary_of(builder, made.sides[lane]);
        bool is_new;
        if (!below) {
            made.children[lane] = place_leaf(self, made.sides[lane], &is_new);
            made.first_uses |= (uint8_t)(is_new << lane);
            continue;
        }
        const bool is_part = !is_paid && below->lines <= ROOM_FOR_PARTS;
        if ((is_part && below->lines > self->room) ||
            ((is_paid || is_part) && is_too_fine(&self->own, made.sides[lane], below->count))) {
            made.children[lane] = child_of(SUBTREE_CHILD, take_lines(self, 1));
            if (!add_tree(builder, made.sides[lane], builder->line_count - 1, self->own.nesting + 1))
                return false;
            continue;
        }
        self->room -= is_part ? below->lines : 0;
        made.children[lane] = child_of(NODE_CHILD, take_lines(self, sizeof(node) / sizeof(struct line)));
        nodes |= 1u << lane;
        paid |= (uint32_t)(is_paid || is_part) << lane;
    }
    if ((builder->node_count + 1) * sizeof made > builder->nodes.bytes &&
        !vl_buffer_reserve(builder->allocator, &builder->nodes,
                           2 * (size_t)builder->node_count + builder->leaf_lines / 4 + 1, sizeof made))
        return false;
    ((planned_node *)builder->nodes.data)[builder->node_count++] = made;
    FOR_EACH_BIT (lane, nodes) {
        if (!lay_out_node(self, made.sides[lane], index_of(made.children[lane]), paid >> lane & 1))
            return false;
    }
    return true;
}

static bool lay_out_root(folder *self, const aabb *side, uint32_t *root) {
    *root = side->child == NO_CHILD ? NO_CHILD : child_of(NODE_CHILD, take_lines(self, sizeof(node) / sizeof(line)));
    return *root == NO_CHILD || lay_out_node(self, side, index_of(*root), self->is_hopeful);
}

static bool lay_out_tree(tree_builder *builder, uint32_t number, bool is_hopeful) {
    folder self = {builder, number, ((const planned_tree *)builder->trees.data)[number], ROOM_FOR_PARTS, is_hopeful};
    tree *made = &self.own.made;
    const bool has_whole_root = number == 0 && builder->root_count == 2;
    box4 bounds = box4_of(self.own.root);
    vl_lay_grid(made, has_whole_root ? box4_union(bounds, box4_of(&builder->roots[1])) : bounds);
    made->drift = builder->drift;
    made->flags = builder->flags;
    made->first_line = builder->line_count;
    (void)take_lines(&self,
                     1 + (number ? 0 : (uint32_t)divide_up(builder->object_count * sizeof(uint32_t), sizeof(line))));
    if (!lay_out_root(&self, self.own.root, &made->root) ||
        (has_whole_root && !lay_out_root(&self, &builder->roots[1], &made->whole_root)))
        return false;
    made->line_count = builder->line_count - made->first_line;
    // An object has no lines here, and costs a ray far more than a quad does.
    if (number == 0)
        (void)take_lines(&self, vl_reserve_entry_points(made, made->line_count / 32 + builder->object_count / 4));
    assert(is_hopeful || made->line_count <= MAX_TREE_LINES);
    made->time_mask = time_mask_for((uint32_t)max_size(made->line_count, builder->object_count));
    ((planned_tree *)builder->trees.data)[number].made = *made;
    return true;
}

static bool lay_out_trees(tree_builder *self, bool is_hopeful) {
    self->node_count = self->tree_count = self->line_count = self->nesting = 0;
    memset(self->places.data, 0, self->leaf_lines * sizeof(uint32_t));
    bool done = add_tree(self, &self->roots[0], 0, self->nesting_above);
    for (uint32_t number = 0; done && number < self->tree_count; number++)
        done = lay_out_tree(self, number, is_hopeful);
    return done;
}

// The most lines that a part could take are about twice those that it does, so what is likely to fit is tried whole.
bool vl_fold_tree(tree_builder *self) {
    vl_buffer_release(self->allocator, &self->references);
    const bool may_fit = self->leaf_lines < MAX_TREE_LINES / 2;
    return lay_out_trees(self, may_fit) &&
           (!may_fit || self->line_count <= MAX_TREE_LINES || lay_out_trees(self, false));
}

uint32_t vl_place_tree(tree_builder *self, tree *top, line *lines) {
    self->lines = lines;
    for (uint32_t number = 0; number < self->tree_count; number++) {
        const planned_tree *planned = (const planned_tree *)self->trees.data + number;
        tree *made = number ? (tree *)&lines[planned->line] : top;
        memcpy(made, &planned->made, sizeof *made);
        set_lines(made, memset(&lines[made->first_line], 0, sizeof(line)));
    }
    return (uint32_t)divide_up(self->node_count, NODES_PER_SLICE);
}

void vl_write_tree(const tree_builder *self, uint32_t slice) {
    const planned_node *first = (const planned_node *)self->nodes.data + (size_t)slice * NODES_PER_SLICE;
    for (const planned_node *each = first;
         each < first + min_size(NODES_PER_SLICE, self->node_count - slice * NODES_PER_SLICE); each++) {
        const tree *in = &((const planned_tree *)self->trees.data)[each->tree].made;
        vl_fill_node(in, each->sides, each->children, each->count, (node *)&self->lines[each->line]);
        FOR_EACH_BIT (lane, each->first_uses) {
            const aabb *leaf = each->sides[lane];
            const line *from = &self->source.lines[leaf->child >> KIND_BITS];
            line *to = &self->lines[in->first_line + index_of(each->children[lane])];
            if (kind_of(leaf->child) == QUAD_CHILD)
                *to = *from;
            else if (kind_of(leaf->child) == SUBTREE_CHILD)
                copy_tree((tree *)to, (const tree *)from);
            else
                memcpy(to, from, lines_of_leaf(self, leaf) * sizeof *to);
        }
    }
}

void vl_write_whole_tree(const tree_builder *self, const tree *top, uint32_t slice_count) {
    for (uint32_t slice = 0; slice < slice_count; slice++)
        vl_write_tree(self, slice);
    vl_find_entry_points(top);
}
