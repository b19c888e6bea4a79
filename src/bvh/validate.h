// Checks of a tree: of one that was loaded, before anything walks it, and in checked builds of each that is built.
#ifndef VOLLEY_BVH_VALIDATE_H
#define VOLLEY_BVH_VALIDATE_H

#include "bvh/tree.h"

// Whether a child that is no node or subtree belongs in the tree. `room` is the number of lines from its index on.
typedef bool leaf_check(const void *context, const tree *in, uint32_t child, uint32_t room);

// Whether a walk stays within `line_count` lines from the top tree's first, and within its stack, and ends.
bool vl_tree_is_sound(const tree *top, size_t line_count, leaf_check *accepts, const void *context);

// Whether each box of a sound tree holds what is below it, and has its classes.
bool vl_tree_encloses(const tree *top);

#endif
