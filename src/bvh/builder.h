// Builds a tree: a binary one down to single leaves by the surface area heuristic, which is then folded into nodes.
//
// The work comes in rounds of tasks that can run side by side. A task either splits one large set of references, or
// builds the whole binary tree of a small one. The result does not depend on the order in which they run.
#ifndef VOLLEY_BVH_BUILDER_H
#define VOLLEY_BVH_BUILDER_H

#include "bvh/split.h"
#include "core/memory.h"
#include <volley/shape.h>

// A side's child is a leaf as in a reference, or else NODE_CHILD with the index of another binary node.
typedef struct binary_node {
    aabb sides[2];
    // The least area of all the nodes below, if it may fill 1, 2, ... lanes of the one above. In one lane it is a node
    // itself. This is the dynamic programming of Ylitie, Karras and Laine (2017).
    float costs[WIDTH];
    uint32_t count; // Of the references below. 0 until it has its costs
    uint32_t lines; // The most that it could take
} binary_node;

typedef struct tree_builder {
    // The owner sets these. The first two are filled with the leaves, and the builder releases them.
    buffer leaves;     // line
    buffer references; // aabb
    const volley_allocator *allocator;
    volley_build_quality quality;
    uint32_t flags;         // Of the tree
    float drift;            // The same
    uint32_t object_count;  // The owner fills in their table
    uint32_t nesting_above; // Of the trees that a walk is within when it enters this one, as far as they count
    uint32_t depth_above;   // What is taken off MAX_BVH_DEPTH
    bool has_whole_root;    // If any leaf is split

    leaf_source source;
    buffer places; // For each line of the leaves: the source's `cuts`, and later where the leaf has been put
    buffer binary, tasks;
    uint32_t leaf_lines, binary_count;
    uint32_t first_task, task_count; // Of this round
    aabb bounds;                     // Around all the leaves, with their contents
    aabb roots[2];                   // As sides. The second is for the whole root
    uint32_t root_count;
    float mean_area, split_unit;

    // Folding fills these in.
    buffer nodes, trees;
    uint32_t node_count, tree_count, line_count, nesting;
    line *lines;
} tree_builder;

// How many references the array needs room for.
uint32_t vl_reference_room(uint32_t count, volley_build_quality quality);

// False, here and below, if memory runs out. Release the builder whatever happens.
bool vl_begin_tree(tree_builder *self, uint32_t count, uint32_t leaf_lines);
void vl_run_tree_task(tree_builder *self, uint32_t number);

// After all tasks of a round. Once `task_count` is 0, the tree is ready to be folded.
bool vl_plan_tree_round(tree_builder *self);

// Runs all the rounds on this thread.
bool vl_finish_tree(tree_builder *self);

// fold.c. The first lays out the lines, and counts them. The second takes room for them, and returns the number of
// slices in which the third fills it.
bool vl_fold_tree(tree_builder *self);
uint32_t vl_place_tree(tree_builder *self, tree *top, line *lines);
void vl_write_tree(const tree_builder *self, uint32_t slice);

// All the slices on this thread, and then the entry points, which otherwise the owner has to find.
void vl_write_whole_tree(const tree_builder *self, const tree *top, uint32_t slice_count);

void vl_release_tree_builder(tree_builder *self);

static inline binary_node *binary_of(const tree_builder *self, const aabb *side) {
    return kind_of(side->child) == NODE_CHILD ? (binary_node *)self->binary.data + (side->child >> KIND_BITS) : NULL;
}

// Those that a reference's leaf has in the tree.
static inline uint32_t lines_of_leaf(const tree_builder *self, const aabb *reference) {
    if (kind_of(reference->child) != SOLID_CHILD)
        return kind_of(reference->child) != OBJECT_CHILD;
    return lines_of_solid(((const solid_leaf *)&self->source.lines[reference->child >> KIND_BITS])->face_count);
}

#endif
