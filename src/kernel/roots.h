// Brings a snapshot's bounds and roots up to date with its BVHs.
#ifndef VOLLEY_KERNEL_ROOTS_H
#define VOLLEY_KERNEL_ROOTS_H

#include "kernel/kernels.h"
#include "world/region.h"

// What traces walk of each BVH beside its R-tree. Either may be null.
typedef struct top_regions {
    region *main; // An object that spans much of the BVH
    region *rest; // The only other region, or a tree over all the others
} top_regions;

// Whether walks can begin in an object's own tree. Every ray then goes to its space, which pays only in the level.
static inline bool may_be_root(const hot_data *object) {
    return (object->flags & (OBJECT_IN_WORLD_SPACE | VOLLEY_OBJECT_LEVEL)) && !shape_is_convex(object->shape) &&
           object->shape->tree.root != NO_CHILD;
}

// No shape's trees are nested deeper than `shape_nesting`.
void vl_find_roots(snapshot *state, const top_regions regions[BVH_COUNT], uint32_t shape_nesting);

#endif
