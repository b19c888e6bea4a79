// The single walk of a box that stands still. It lists the leaves that the box overlaps, in no order and in a loop
// whose only branch is its end, and then visits them.
#ifndef VOLLEY_TRAVERSE_BOX_WALK_H
#define VOLLEY_TRAVERSE_BOX_WALK_H

#include "kernel/traversal_ray.h"
#include "traverse/single.h"

typedef void child_visitor(void *context, uint32_t child);

// Leaves wait in a list until this many have gathered.
enum { LISTED_LEAVES = 32 };

// Nodes are opened breadth first, so that a node's test need not wait for its sibling's. Past this many the walk goes
// depth first, which bounds the list.
enum { QUEUED_NODES = 32 };

// It ends once `*t_max` is negative.
ALWAYS_INLINE void walk_box(const bvh *bvh, swept_box box, const float *t_max, child_visitor *visit, void *context,
                            statistics *stats) {
    uint32_t nodes[QUEUED_NODES + MAX_BVH_DEPTH * WIDTH], leaves[LISTED_LEAVES + WIDTH], opened = 0;
    uint32_t *first = nodes, *top = nodes;
    *top++ = bvh->root;
    do {
        uint32_t *end = leaves;
        do {
            const node *at = bvh_node(bvh, top <= nodes + QUEUED_NODES ? *first++ : *--top);
            list_children(&box, at, &top, &end);
            opened++;
        } while (top > first && end < leaves + LISTED_LEAVES);
        for (const uint32_t *leaf = leaves; leaf < end && *t_max >= 0; leaf++)
            visit(context, *leaf);
    } while (top > first && *t_max >= 0);
    stats->nodes += opened;
}

#endif
