// The single walk: one request from the world, through regions and objects, to their leaves. Every query goes through
// it but a batch of rays, and those that take objects whole.
//
// A source file includes it once, for one kind of request. Before that it defines these, and the box tests:
//
//   walker             a struct that starts with a `walk`, named `base`
//   probe              the request in one space: `moving` for the box tests, and the `index` of its object
//   STOPS_AT_ANY       whether the order of the leaves is free, and meeting one again does no harm
//   TAKES_REPEATS      whether it may meet a primitive more than once, and an object's primitives apart. It can then
//                      walk regions, and the parts of split leaves
//
// After it, it defines the visitors that are declared here.
#ifndef VOLLEY_TRAVERSE_WALK_WORLD_H
#define VOLLEY_TRAVERSE_WALK_WORLD_H

// A walk with less than STACK_ROOM defines this, and ends when it gets there.
#ifndef LAST_JUNCTION
#define LAST_JUNCTION(self) NULL
#endif

// A walk whose leaves wait defines this, to finish them after a shape's tree or a region's.
#ifndef END_TREE
#define END_TREE(self, here)
#endif

// With `is_copy`, the leaf is a region's, and is only near the true one. The slot has no lane.
ALWAYS_INLINE void meet_quad(walker *self, probe *here, const quad *leaf, primitive_slot slot, const tree *in,
                             bool is_copy);
ALWAYS_INLINE void meet_solid(walker *self, probe *here, const solid_leaf *leaf, primitive_slot slot, const tree *in);
ALWAYS_INLINE void meet_convex(walker *self, const hot_data *object, uint32_t index);

// NOLINTBEGIN(readability-redundant-declaration): the walks of rays have these before they get here
// Whether to walk a shape's tree.
ALWAYS_INLINE bool begin_shape(walker *self, probe *here, const hot_data *object);

// False to leave the object out.
ALWAYS_INLINE bool take_to_local(walker *self, const probe *world, const hot_data *object, probe *local);
// NOLINTEND(readability-redundant-declaration)

static void walk_tree(walker *self, probe *here, const tree *in, uint32_t root);

ALWAYS_INLINE void walk_shape_in(walker *self, probe *here, const hot_data *object, uint32_t index) {
    const tree *top = &object->shape->tree;
    here->index = index;
    if (top->root == NO_CHILD || !begin_shape(self, here, object))
        return;
    self->base.skips_split_leaves = !TAKES_REPEATS(self) && top->whole_root != NO_CHILD;
    walk_tree(self, here, top, top->root);
    if (!TAKES_REPEATS(self) && self->base.skips_split_leaves && self->base.t_max >= 0) {
        self->base.skips_split_leaves = false;
        walk_tree(self, here, top, top->whole_root);
    }
    END_TREE(self, here);
}

// It applies no filter but the mask.
static NEVER_INLINE void walk_shape(walker *self, probe *world, const hot_data *object, uint32_t index) {
    probe local, *here = object->flags & OBJECT_IN_WORLD_SPACE ? world : &local;
    if (object->shape->tree.root == CONVEX_ROOT) {
        self->base.stats->candidates++;
        meet_convex(self, object, index);
    } else if (here == world || take_to_local(self, world, object, &local)) {
        walk_shape_in(self, here, object, index);
    }
}

ALWAYS_INLINE void walk_object(walker *self, probe *world, uint32_t index) {
    const hot_data *object = hot_at(self->base.state, index);
    if (walk_admits(&self->base, object, index))
        walk_shape(self, world, object, index);
}

static NEVER_INLINE void walk_patch(walker *self, probe *here, const tree *in, uint32_t child) {
    const tile *within = tile_in(lines_of(in));
    const heightfield *grid = &within->grid;
    const grid_point first = cell_in_tile(within, index_of(child));
    const box_test boxes = aim_at_boxes(&here->moving, 2 * VOLLEY_MAX_COORDINATE);
    float times[PATCH_CELLS];
    uint32_t crossed = cross_cells(&boxes, grid, first, self->base.t_max, times);
    self->base.stats->nodes++;
    while (crossed) {
        const uint32_t lane = take_earliest(&crossed, times);
        const grid_point cell = cell_in_patch(first, lane);
        if (times[lane] > self->base.t_max)
            return;
        if (!has_surface(grid, cell))
            continue;
        const uint32_t leaf = cell_index(grid, cell);
        quad made;
        make_cell_quad(grid, cell, 2 * leaf, 2 * leaf + 1, &made);
        self->base.stats->candidates++;
        meet_quad(self, here, &made, (primitive_slot){here->index, leaf}, in, false);
    }
}

ALWAYS_INLINE bool takes_leaf(const walker *self, const void *leaf, uint32_t contents) {
    return (contents & self->base.filter->mask) &&
           (TAKES_REPEATS(self) || !(self->base.skips_split_leaves && is_split(leaf)));
}

static NEVER_INLINE void visit_other_child(walker *self, probe *here, const tree *in, uint32_t child) {
    const bool of_region = in->flags >> REGION_SHIFT;
    if (kind_of(child) == SOLID_CHILD) {
        const solid_leaf *solid = child_in(in, child);
        self->base.stats->candidates++;
        if (takes_leaf(self, solid, solid->contents) && (!of_region || admits_copy(&self->base, in, solid->object)))
            meet_solid(self, here, solid, (primitive_slot){of_region ? solid->object : here->index, solid->leaf}, in);
    } else if (kind_of(child) == SUBTREE_CHILD) {
        const tree *subtree = child_in(in, child);
        walk_tree(self, here, subtree, subtree->root);
    } else if (kind_of(child) == PATCH_CHILD) {
        walk_patch(self, here, in, child);
    } else {
        const uint32_t index = object_in_region(lines_of(in), in->first_line, child);
        if (region_of(hot_at(self->base.state, index)) == in->flags >> REGION_SHIFT)
            walk_object(self, here, index);
    }
}

ALWAYS_INLINE void visit_child(walker *self, probe *here, const tree *in, uint32_t child) {
    if (RARELY(kind_of(child) != QUAD_CHILD)) {
        visit_other_child(self, here, in, child);
        return;
    }
    const quad *leaf = child_in(in, child);
    const bool is_copy = RARELY(in->flags & TREE_OF_COPIES);
    const primitive_slot slot = is_copy ? (primitive_slot){leaf->primitives[1] & ~LONE_QUAD, leaf->primitives[0]}
                                        : (primitive_slot){here->index, in->first_line + index_of(child)};
    self->base.stats->candidates++;
    if (takes_leaf(self, leaf, leaf->contents) && (!is_copy || admits_copy(&self->base, in, slot.object)))
        meet_quad(self, here, leaf, slot, in, is_copy);
}

// Where a walk is in one tree.
typedef struct cursor {
    box_test boxes;
    const line *lines; // Unused among the world's float nodes
    junction *bottom;
} cursor;

typedef struct node_search {
    held_test boxes;
    float t_max;
    uint32_t mask;    // Of classes, or among float nodes of contents
    uint32_t skipped; // The bits of a float node's children
} node_search;

ALWAYS_INLINE uint32_t test_node(void *context, const void *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    const node_search *self = context;
    return cross_node(&self->boxes, at, self->mask, self->t_max, entry_times);
}

ALWAYS_INLINE uint32_t test_float_node(void *context, const void *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    const node_search *self = context;
    return cross_float_node(&self->boxes, at, self->mask, self->skipped, self->t_max, entry_times);
}

ALWAYS_INLINE uint32_t go_on(walker *self, const cursor *at, uint32_t from, bool of_floats, uint32_t mask) {
    const walk_order order = STOPS_AT_ANY ? LIKELIEST_FIRST : NEAREST_FIRST;
    walk *base = &self->base;
    node_search search = {hold(&at->boxes), base->t_max, mask, TAKES_REPEATS(self) ? MERGED : 0};
    const reached_leaf found = next_leaf((node_store){of_floats, &base->state->bvhs[LEVEL_BVH], at->lines}, from,
                                         &base->top, at->bottom, LAST_JUNCTION(self), order, search.t_max,
                                         of_floats ? test_float_node : test_node, &search, base->stats);
    if (found.is_out_of_room)
        base->t_max = SEARCH_OVER;
    return found.child;
}

// Each returns the next child that is no node, or NO_CHILD.
ALWAYS_INLINE uint32_t next_child(walker *self, const cursor *at, uint32_t from) {
    return RARELY(self->base.classes != CLASS_BITS) ? go_on(self, at, from, false, self->base.classes)
                                                    : go_on(self, at, from, false, CLASS_BITS);
}
static NEVER_INLINE uint32_t next_object(walker *self, const cursor *at, uint32_t from) {
    return go_on(self, at, from, true, self->base.filter->mask);
}

// The root is a node.
ALWAYS_INLINE void walk_nodes(walker *self, probe *here, const tree *in, uint32_t root) {
    const cursor at = {aim_at_tree(&here->moving, in), lines_of(in), self->base.top};
    for (uint32_t child = root; (child = next_child(self, &at, child)) != NO_CHILD; child = NO_CHILD) {
        visit_child(self, here, in, child);
        if (self->base.t_max < 0)
            break;
    }
    self->base.top = at.bottom;
}

static NEVER_INLINE void walk_tree(walker *self, probe *here, const tree *in, uint32_t root) {
    if (kind_of(root) == NODE_CHILD)
        walk_nodes(self, here, in, root);
    else
        visit_other_child(self, here, in, root);
}

static NEVER_INLINE void walk_objects(walker *self, probe *world, uint32_t root) {
    const cursor at = {aim_at_boxes(&world->moving, self->base.state->reach), NULL, self->base.top};
    for (uint32_t child = root; self->base.t_max >= 0 && (child = next_object(self, &at, child)) != NO_CHILD;
         child = NO_CHILD)
        walk_object(self, world, child & CHILD_INDEX);
    self->base.top = at.bottom;
}

static NEVER_INLINE void walk_listed(walker *self, probe *world) {
    const volley_filter *filter = self->base.filter->given;
    for (uint32_t i = 0; i < filter->object_count && self->base.t_max >= 0; i++)
        if (!listed_before(filter, i))
            walk_object(self, world, listed_objects(filter)[i].index);
}

ALWAYS_INLINE void walk_world(walker *self, probe *world) {
    const snapshot *state = self->base.state;
    const object_filter *filter = self->base.filter;
    const world_roots *roots = TAKES_REPEATS(self) ? &state->traced : &state->whole;
    if (!self->base.is_open && (filter->given->flags & VOLLEY_ONLY_LISTED)) {
        walk_listed(self, world);
        return;
    }
    for (const world_root *root = roots->at, *end = root + roots->count; root < end && self->base.t_max >= 0; root++) {
        if (RARELY(!(root->is_plain & self->base.is_open)) &&
            ((root->bvh == LEVEL_BVH && (filter->barred_flags & VOLLEY_OBJECT_LEVEL)) ||
             (root->data && !walk_admits(&self->base, root->data, root->object))))
            continue;
        if (RARELY(!root->tree)) {
            walk_objects(self, world, root->child);
            continue;
        }
        assert(root->data || (TAKES_REPEATS(self) && !root->is_posed));
        if (RARELY(root->is_posed)) {
            walk_shape(self, world, root->data, root->object);
            continue;
        }
        if (!TAKES_REPEATS(self)) {
            walk_shape_in(self, world, root->data, root->object);
            continue;
        }
        world->index = root->object;
        if (root->data && !begin_shape(self, world, root->data))
            continue;
        walk_nodes(self, world, root->tree, root->tree->root);
        END_TREE(self, world);
    }
}

#endif
