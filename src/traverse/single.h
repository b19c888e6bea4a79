// The single walk: one request through one BVH, depth first. Every query but a batch of traces goes through it. It is
// inlined over its two callbacks, so that each use compiles to a loop of its own.
#ifndef VOLLEY_TRAVERSE_SINGLE_H
#define VOLLEY_TRAVERSE_SINGLE_H

#include "bvh/node.h"

typedef struct statistics {
    uint64_t nodes, candidates, narrow_tests, early_outs, occluder_tries, occluder_hits;
    // These steer the choice of what to try, so they are always kept.
    uint64_t sector_tries, sector_hits, cache_answers, clearance_tries, clearance_hits;
} statistics;

// Returns the lanes to go on to. For an ordered walk it also writes their entry times. The root's depth is 0.
typedef uint32_t node_test(void *context, const node *at, uint32_t depth, float entry_times[WIDTH]);
typedef void leaf_visitor(void *context, const node *parent, uint32_t lane);

typedef enum walk_order {
    NEAREST_FIRST,   // Whatever is entered after t_max is dropped: this is the early-out
    LIKELIEST_FIRST, // A shape's last lanes are the likeliest to block a ray. The walk ends when t_max is negative
} walk_order;

// Of the `lanes`, the one with the least time, which it also takes out of them.
static inline uint32_t take_earliest(uint32_t *lanes, const float *times) {
    uint32_t earliest = lowest_bit(*lanes);
    FOR_EACH_BIT (lane, *lanes & (*lanes - 1)) {
        earliest = times[lane] < times[earliest] ? (uint32_t)lane : earliest;
    }
    *lanes &= ~(1u << earliest);
    return earliest;
}

// A node that still has lanes to go on to.
typedef struct open_node {
    float entry_times[WIDTH];
    const node *at;
    uint32_t lanes, depth;
} open_node;

// The callbacks may lower `*t_max`. The BVH's root must be a node. `visit` may be null if `test` takes all the leaves
// itself.
ALWAYS_INLINE void walk_bvh(const bvh *bvh, walk_order order, const float *t_max, node_test *test, leaf_visitor *visit,
                            void *context, statistics *stats) {
    open_node stack[MAX_BVH_DEPTH];
    open_node *top = stack; // It is the node being worked on, and those below it wait
    top->at = bvh_node(bvh, bvh->root);
    top->depth = 0;
    uint32_t lanes = test(context, top->at, 0, top->entry_times), nodes = 1;
    for (;;) {
        if (!lanes) {
            if (top == stack)
                break;
            lanes = (--top)->lanes;
        }
        uint32_t lane = order == NEAREST_FIRST ? take_earliest(&lanes, top->entry_times) : highest_bit(lanes);
        lanes &= ~(1u << lane);
        if (order == NEAREST_FIRST && top->entry_times[lane] > *t_max) {
            stats->early_outs += count_bits(lanes) + 1;
            lanes = 0;
            continue;
        }
        uint32_t child = top->at->children[lane], depth = top->depth + 1;
        if (child & LEAF) {
            assert(visit);
            if (visit)
                visit(context, top->at, lane);
            if (*t_max < 0)
                break;
            continue;
        }
        top->lanes = lanes;
        top += lanes != 0;
        assert(depth < MAX_BVH_DEPTH);
        top->at = bvh_node(bvh, child);
        top->depth = depth;
        lanes = test(context, top->at, depth, top->entry_times);
        nodes++;
    }
    stats->nodes += nodes;
}

// For a walk that takes every lane.
ALWAYS_INLINE void walk_all(const bvh *bvh, node_test *test, leaf_visitor *visit, void *context, statistics *stats) {
    const float never = INFINITY;
    if (bvh->root != NO_CHILD)
        walk_bvh(bvh, LIKELIEST_FIRST, &never, test, visit, context, stats);
}

#endif
