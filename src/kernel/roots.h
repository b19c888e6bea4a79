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

// No shape's trees are nested deeper than `shape_nesting`.
void vl_find_roots(snapshot *state, const top_regions regions[BVH_COUNT], uint32_t shape_nesting);

#endif
