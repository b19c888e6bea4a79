#include "bvh/validate.h"
#include "bvh/entry_points.h"

typedef struct inspection {
    const tree *top;
    size_t line_count, nodes_left; // The second keeps a node that is shared from taking the check forever
    leaf_check *accepts;
    const void *context;
} inspection;

static bool is_sound(inspection *self, const tree *in, uint32_t nesting);

static bool child_is_sound(inspection *self, const tree *in, uint32_t child, uint32_t depth, uint32_t nesting) {
    const uint32_t index = index_of(child), end = in->entry_line ? in->entry_line : in->line_count,
                   room = index < end ? end - index : 0;
    if (child == UNUSED_CHILD)
        return true;
    if (child >> 31 || (child & ~CLASS_BITS & in->time_mask))
        return false;
    if (kind_of(child) != NODE_CHILD && kind_of(child) != SUBTREE_CHILD)
        return self->accepts(self->context, in, child, room);
    if (!index || !room || !self->nodes_left--)
        return false;
    if (kind_of(child) == SUBTREE_CHILD)
        return is_sound(self, child_in(in, child), nesting + 1);
    bool sound = room >= sizeof(node) / sizeof(line) && depth < MAX_BVH_DEPTH;
    for (uint32_t lane = 0; sound && lane < WIDTH; lane++)
        sound = child_is_sound(self, in, ((const node *)child_in(in, child))->children[lane], depth + 1, nesting);
    return sound;
}

static bool is_sound(inspection *self, const tree *in, uint32_t nesting) {
    static const line zeros;
    bool sound =
        nesting < MAX_NESTING && in->line_count && in->line_count <= MAX_TREE_LINES &&
        (uint64_t)in->first_line + in->line_count <= self->line_count &&
        in->offset == (uint64_t)(uintptr_t)(lines_of(self->top) + in->first_line) - (uintptr_t)in &&
        !memcmp(lines_of(in), &zeros, sizeof zeros) && in->flags == self->top->flags && in->drift >= 0 &&
        in->time_mask >> 31 && !(~in->time_mask & (~in->time_mask + 1)) && ~in->time_mask >= FLOAT_NODE_CHILD &&
        (!nesting || (in->whole_root == NO_CHILD && in->root != NO_CHILD && in->first_line >= self->top->line_count)) &&
        (!in->entry_line || (!nesting && kind_of(in->root) == NODE_CHILD && in->entry_line < in->line_count &&
                             in->line_count - in->entry_line - LEAST_ENTRY_LINES <= MOST_ENTRY_LINES));
    for (int axis = 0; axis < 3; axis++)
        sound &= fabsf(in->corner[axis]) <= MAX_TREE_COORDINATE && in->cell[axis] >= LEAST_CELL &&
                 in->cell[axis] <= MAX_TREE_COORDINATE / UINT16_MAX;
    return sound && (in->root == NO_CHILD || child_is_sound(self, in, in->root, 0, nesting)) &&
           (in->whole_root == NO_CHILD || child_is_sound(self, in, in->whole_root, 0, nesting));
}

bool vl_tree_is_sound(const tree *top, size_t line_count, leaf_check *accepts, const void *context) {
    return !top->first_line && is_sound(&(inspection){top, line_count, line_count, accepts, context}, top, 0);
}

// `within` is the box of the lane above, with its classes as the contents. A subtree's boxes are on another grid, and
// may round beyond it, so only quads are held to it.
static bool encloses(const tree *in, uint32_t child, aabb within, bool has_whole_quads) {
    if (child == NO_CHILD || child == UNUSED_CHILD)
        return true;
    if (child & CLASS_BITS & ~within.contents)
        return false;
    if (kind_of(child) == SUBTREE_CHILD) {
        const tree *subtree = child_in(in, child);
        return encloses(subtree, subtree->root, within, has_whole_quads);
    }
    if (kind_of(child) == QUAD_CHILD) {
        const quad *leaf = child_in(in, child);
        const aabb box = aabb_of_box4(box_of_quad(leaf), 0, 0);
        const bool may_be_part = (in->flags & TREE_OF_COPIES) || is_split(leaf);
        return (child & CLASS_BITS) == classes_of(leaf->contents) && fabsf(leaf->size) == longest_side(box4_of(&box)) &&
               (may_be_part && !has_whole_quads ? !box4_is_empty(box4_intersection(box4_of(&within), box4_of(&box)))
                                                : aabb_holds(&within, &box));
    }
    bool holds = true;
    for (uint32_t lane = 0; holds && kind_of(child) == NODE_CHILD && lane < WIDTH; lane++) {
        const aabb own = vl_lane_aabb(in, child_in(in, child), lane);
        holds = !(own.child & CLASS_BITS & ~within.contents) &&
                encloses(in, own.child,
                         aabb_of_box4(box4_intersection(box4_of(&within), box4_of(&own)), 0, own.child & CLASS_BITS),
                         has_whole_quads);
    }
    return holds;
}

bool vl_tree_encloses(const tree *top) {
    const aabb all = {{-INFINITY, -INFINITY, -INFINITY}, 0, {INFINITY, INFINITY, INFINITY}, CLASS_BITS};
    return encloses(top, top->root, all, false) && encloses(top, top->whole_root, all, true);
}
