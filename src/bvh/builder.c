#include "bvh/builder.h"

// A subtree of up to this many references is one task, of about half a millisecond.
enum { TASK_REFERENCES = 1024 };

// Areas count in those of the root's box, shared out over as many leaves as the quads would fill.
typedef struct effort {
    float spare_room;      // The references that spatial splits may add, as a share of the quads
    float least_cut_area;  // Of a node that is tried for a spatial split
    float least_overlap;   // Of its halves, as a share of the node
    float least_side;      // Of an axis that is tried, as a share of the longest
    uint32_t parts;        // The planes that are tried cut an axis in this many
    float most_cost;       // Of a spatial split that is made, as a share of the other's
    float least_leaf_area; // Of a leaf that is split though it fits a block
} effort;

static const effort efforts[] = {
    [VOLLEY_BUILD_FAST] = {.least_leaf_area = INFINITY},
    [VOLLEY_BUILD_DEFAULT] = {0.5f, 16, 0.2f, 1, 2, 0.9f, 2},
    [VOLLEY_BUILD_HIGH] = {0.7f, 1, 0.05f, 0.3f, 4, 0.95f, 1},
};

// Such a leaf is split if its halves have at most this share of its area.
#define MOST_HALVES_AREA 0.75f

static binary_node *binary_at(const bvh_builder *self, uint32_t index) {
    return (binary_node *)self->binary.data + index;
}

uint32_t vl_reference_room(uint32_t quad_count, volley_build_quality quality) {
    return quad_count + (uint32_t)((float)quad_count * efforts[quality].spare_room);
}

static float overlap_area(const halves *split) {
    rows shared;
    for (int axis = 0; axis < 3; axis++) {
        shared.low[axis] = max_f(split->bounds[0].low[axis], split->bounds[1].low[axis]);
        shared.high[axis] = min_f(split->bounds[0].high[axis], split->bounds[1].high[axis]);
        if (shared.low[axis] > shared.high[axis])
            return 0;
    }
    return rows_area(&shared);
}

// Makes the spatial split that costs least, if any costs less than `cost`.
static bool split_spatially(bvh_builder *self, const binary_node *parent, float cost, halves *split) {
    const rows *box = &parent->bounds;
    const effort *own = &efforts[self->quality];
    if (parent->room == parent->count || rows_area(box) < own->least_cut_area * self->unit_area)
        return false;
    aabb *references = self->references + parent->first;
    float longest = max_f(max_f(box->high[0] - box->low[0], box->high[1] - box->low[1]), box->high[2] - box->low[2]);
    spatial_split best = {.cost = cost}, tried;
    for (tried.axis = 0; tried.axis < 3; tried.axis++) {
        float side = box->high[tried.axis] - box->low[tried.axis];
        for (uint32_t i = 1; i < own->parts && side >= own->least_side * longest; i++) {
            tried.position = box->low[tried.axis] + side * (float)i / (float)own->parts;
            vl_price_spatial_split(self->quads, references, parent->count, parent->room - parent->count, &tried);
            if (tried.cost < best.cost)
                best = tried;
        }
    }
    if (!best.sides.counts[0])
        return false;
    vl_make_spatial_split(self->quads, references, parent->count, &best);
    *split = best.sides;
    return true;
}

// Each child gets spare room by its references and by its size, since large quads are the ones worth cutting.
// The right one moves up to give the left one its part.
static void add_children(bvh_builder *self, binary_node *parent, const halves *split) {
    uint32_t left = split->counts[0], right = split->counts[1], spare = parent->room - left - right;
    double left_need = sqrt((double)left * rows_area(&split->bounds[0])),
           right_need = sqrt((double)right * rows_area(&split->bounds[1]));
    uint32_t shift = (uint32_t)(spare * min_d(left_need / (left_need + right_need + 1e-300), 1));
    aabb *moved = self->references + parent->first + left;
    memcpy(moved + max_size(shift, right), moved, min_size(shift, right) * sizeof *moved);
    parent->left = atomic_fetch_add_explicit(&self->binary_count, 2, memory_order_relaxed);
    assert((parent->left + 2) * sizeof(binary_node) <= self->binary.bytes);
    *binary_at(self, parent->left) =
        (binary_node){split->bounds[0], parent->first, left, left + shift, parent->depth + 1};
    *binary_at(self, parent->left + 1) =
        (binary_node){split->bounds[1], parent->first + left + shift, right, right + spare - shift, parent->depth + 1};
}

// Gives a node its children, unless it is better off as a leaf.
static NEVER_INLINE void split_node(bvh_builder *self, binary_node *parent) {
    uint32_t leaf_shift = self->quads ? QUAD_SHIFT : 0;
    bool fits_leaf = parent->count <= 1u << leaf_shift;
    // Halving takes over where the heuristic might pass the depth limit.
    bool is_deep =
        parent->depth + 2 >= MAX_BVH_DEPTH || parent->count >= 1ull << (leaf_shift + MAX_BVH_DEPTH - 2 - parent->depth);
    float area = rows_area(&parent->bounds);
    const effort *own = &efforts[self->quality];
    if (fits_leaf && (is_deep || !(area > own->least_leaf_area * self->unit_area)))
        return;
    aabb *references = self->references + parent->first;
    halves split;
    bool splits = parent->count > 1;
    if (splits)
        split = is_deep ? vl_halve(references, parent->count)
                        : vl_split_objects(references, parent->count, &parent->bounds, leaf_shift,
                                           self->quality == VOLLEY_BUILD_FAST);
    splits = splits && (!fits_leaf || cost_of_halves(&split, leaf_shift) <= MOST_HALVES_AREA * area);
    if (!splits)
        splits = split_spatially(self, parent, MOST_HALVES_AREA * area, &split);
    else if (!is_deep && overlap_area(&split) > own->least_overlap * area)
        (void)split_spatially(self, parent, own->most_cost * cost_of_halves(&split, leaf_shift), &split);
    if (splits)
        add_children(self, parent, &split);
}

static void build_subtree(bvh_builder *self, binary_node *root) {
    split_node(self, root);
    for (uint32_t side = 0; root->left && side < 2; side++)
        build_subtree(self, binary_at(self, root->left + side));
}

bool vl_begin_bvh(bvh_builder *self, uint32_t count) {
    uint32_t room = self->quads ? vl_reference_room(count, self->quality) : count;
    assert(count > 0);
    if (!vl_buffer_reserve(self->allocator, &self->binary, 2 * (size_t)room, sizeof(binary_node)) ||
        !vl_buffer_reserve(self->allocator, &self->tasks, 1, sizeof(uint32_t)))
        return false;
    binary_node *root = binary_at(self, 0);
    *root = (binary_node){enclosing_rows(self->references, count), 0, count, room};
    self->unit_area = QUADS * rows_area(&root->bounds) / (float)count;
    atomic_store_explicit(&self->binary_count, 1, memory_order_relaxed);
    *(uint32_t *)self->tasks.data = self->first_task = 0;
    self->task_count = 1;
    return true;
}

static binary_node *node_of_task(const bvh_builder *self, uint32_t task) {
    return binary_at(self, ((const uint32_t *)self->tasks.data)[self->first_task + task]);
}

void vl_run_bvh_task(bvh_builder *self, uint32_t task) {
    binary_node *root = node_of_task(self, task);
    (root->count > TASK_REFERENCES ? split_node : build_subtree)(self, root);
}

bool vl_plan_bvh_round(bvh_builder *self) {
    uint32_t next = self->first_task + self->task_count, count = 0;
    if (!vl_buffer_reserve(self->allocator, &self->tasks, next + 2 * (size_t)self->task_count, sizeof(uint32_t)))
        return false;
    for (uint32_t task = 0; task < self->task_count; task++) {
        const binary_node *done = node_of_task(self, task);
        for (uint32_t side = 0; done->count > TASK_REFERENCES && side < 2; side++)
            ((uint32_t *)self->tasks.data)[next + count++] = done->left + side;
    }
    self->first_task = next;
    self->task_count = count;
    return true;
}

void vl_release_bvh_builder(bvh_builder *self) {
    vl_buffer_release(self->allocator, &self->binary);
    vl_buffer_release(self->allocator, &self->tasks);
}

void vl_release_built_bvh(const volley_allocator *allocator, built_bvh *built) {
    vl_buffer_release(allocator, &built->nodes);
    vl_buffer_release(allocator, &built->leaves);
}
