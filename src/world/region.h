// A region is one tree over many objects that stand still. It never changes, and lives while a held view can see it.
#ifndef VOLLEY_WORLD_REGION_H
#define VOLLEY_WORLD_REGION_H

#include "bvh/tree.h"

// Its tree's lines follow it.
typedef struct region {
    tree tree;
    aabb bounds;
    size_t bytes;
    uint32_t nesting;      // Of its trees, with those of its objects
    uint32_t bvh;          // That its objects are in
    uint32_t member_count; // The objects that are still in it
    uint32_t lost_count;   // And those that have left
    uint32_t object;       // If it is only that one, which has a tree in the world's space, and no lines. Or NO_INDEX
    bool is_ground;        // That object has little but floors, so little lies behind it
    uint64_t birth, death; // The first commit that has it, and the first that does not
    struct region *next;   // Among the retired
} region;

enum { MAX_REGIONS = 1 << (32 - REGION_SHIFT) };

#endif
