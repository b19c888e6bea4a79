// The loop of the single walk: one request through one tree, depth first. It is inlined over its two callbacks, so that
// each use compiles to a loop of its own.
#ifndef VOLLEY_TRAVERSE_SINGLE_H
#define VOLLEY_TRAVERSE_SINGLE_H

#include "bvh/float_node.h"
#include "lanes/lanes.h"

typedef struct statistics {
    uint64_t nodes, candidates, narrow_tests, early_outs, occluder_tries, occluder_hits;
    // These steer the choice of what to try, so they are always kept.
    uint64_t sector_tries, sector_hits, any_rays, blocked_rays;
} statistics;

// Returns the lanes of a node or a float node to go on to. For an ordered walk it also writes their entry times, which
// are not negative. In a node that has planes on a grid, the other lanes get all bits set. The root's depth is 0.
typedef uint32_t node_test(void *context, const void *at, uint32_t depth, float entry_times[WIDTH]);
typedef void leaf_visitor(void *context, const void *parent, uint32_t lane);

typedef enum walk_order {
    NEAREST_FIRST,   // Whatever is entered after t_max is dropped: this is the early-out
    LIKELIEST_FIRST, // A shape's last lanes are the likeliest to block a ray. The walk ends when t_max is negative
} walk_order;

// Of the `lanes`, the one with the least time, which it also takes out of them.
static inline uint32_t take_earliest(uint32_t *chosen, const float *times) {
    uint32_t earliest = lowest_bit(*chosen);
    FOR_EACH_BIT (lane, *chosen & (*chosen - 1)) {
        earliest = times[lane] < times[earliest] ? (uint32_t)lane : earliest;
    }
    *chosen &= ~(1u << earliest);
    return earliest;
}

// A node that still has lanes to go on to. An ordered walk keeps their times, and all bits set for the other lanes.
typedef struct junction {
    float times[WIDTH];
    const void *node;
    uint32_t lanes, depth;
} junction;

ALWAYS_INLINE lanes without_lane(lanes times, uint32_t lane) {
    static const uint32_t window[2 * LANES] = {[LANES] = UINT32_MAX};
    return lane_or(times, lane_load(window + LANES - lane));
}

// A walk through the tree over the regions, a region and a shape keeps all of them on one stack.
enum { STACK_ROOM = 2 * MAX_BVH_DEPTH + MAX_TOP_DEPTH };

// One of the two is used, by `of_floats`.
typedef struct node_store {
    bool of_floats;
    const bvh *pool;
    const line *lines;
} node_store;

// A child that is no node, or NO_CHILD at the end of the walk.
typedef struct reached_leaf {
    const void *parent;
    uint32_t lane, child;
    bool is_out_of_room;
} reached_leaf;

// It is the line's start for a node.
ALWAYS_INLINE const char *within_line(const line *lines, uint32_t child) {
    return (const char *)((uintptr_t)lines + (size_t)(child & ~CLASS_BITS) * (sizeof(line) >> KIND_BITS));
}

// Seldom are more than two children crossed. They are fetched while their order is worked out, or the other is walked.
ALWAYS_INLINE void fetch_children(const line *lines, const node *at, uint32_t crossed, walk_order order) {
    const char *first = within_line(lines, at->children[lowest_bit(crossed)]),
               *last = within_line(lines, at->children[highest_bit(crossed)]);
    PREFETCH(first);
    PREFETCH(first + sizeof(line));
    if (order == NEAREST_FIRST) {
        PREFETCH(last);
        PREFETCH(last + sizeof(line));
    }
}

// Goes on from a node, or with NO_CHILD from the top of the stack. That is written whether or not a node has more
// lanes, so that nothing branches on it. `last` is null if the stack has room for any tree.
ALWAYS_INLINE reached_leaf next_leaf(node_store store, uint32_t child, junction **stack, const junction *bottom,
                                     const junction *last, walk_order order, float t_max, node_test *test,
                                     void *context, statistics *stats) {
    junction *top = *stack;
    const void *at = NULL;
    size_t node_count = 0;
    uint32_t left = 0, lane = 0, depth = 0;
    lanes times = splat_bits(0);
    for (;; depth++) {
        if (child != NO_CHILD) {
            float written[WIDTH];
            at = store.of_floats ? (const void *)bvh_node(store.pool, child) : within_line(store.lines, child);
            left = test(context, at, depth, written);
            node_count++;
            if (order == NEAREST_FIRST)
                times = store.of_floats ? lane_or(lane_load(written), lanes_not_in(left)) : lane_load(written);
        }
        if (left && !store.of_floats)
            fetch_children(store.lines, at, left, order);
        while (!left && top > bottom) {
            top--;
            at = top->node;
            depth = top->depth;
            left = order == NEAREST_FIRST ? mask_bits(lane_at_most(times = lane_load(top->times), splat(t_max)))
                                          : top->lanes;
            if (order == NEAREST_FIRST) {
                stats->early_outs += count_lanes(mask_bits(times) ^ ALL_LANES ^ left);
                times = lane_or(times, lane_less(splat(t_max), times));
            }
        }
        if (!left) {
            child = NO_CHILD;
            break;
        }
        if (last && top == last)
            return (reached_leaf){NULL, 0, NO_CHILD, true};
        lane = order == NEAREST_FIRST ? earliest_lane(times) : highest_bit(left);
        child = store.of_floats ? ((const float_node *)at)->children[lane] : ((const node *)at)->children[lane];
        left &= order == NEAREST_FIRST ? left - 1 : ~(1u << lane);
        if (order == NEAREST_FIRST)
            lane_store(top->times, without_lane(times, lane));
        else
            top->lanes = left;
        if (store.of_floats)
            top->depth = depth;
        top->node = at;
        top = (junction *)((char *)top + (left ? sizeof *top : 0));
        if (store.of_floats ? child & LEAF : kind_of(child) != NODE_CHILD)
            break;
    }
    *stack = top;
    stats->nodes += node_count;
    return (reached_leaf){at, lane, child};
}

// The visitor may lower `*t_max`. It may be null if `test` takes all the leaves itself.
ALWAYS_INLINE void walk_bvh(const bvh *bvh, walk_order order, const float *t_max, node_test *test, leaf_visitor *visit,
                            void *context, statistics *stats) {
    junction stack[MAX_BVH_DEPTH], *top = stack;
    for (uint32_t from = bvh->root; from != NO_CHILD || (top > stack && *t_max >= 0); from = NO_CHILD) {
        const reached_leaf found =
            next_leaf((node_store){true, bvh, NULL}, from, &top, stack, NULL, order, *t_max, test, context, stats);
        assert(visit || found.child == NO_CHILD);
        if (visit && found.child != NO_CHILD)
            visit(context, found.parent, found.lane);
    }
}

// For a walk that takes every lane.
ALWAYS_INLINE void walk_all(const bvh *bvh, node_test *test, leaf_visitor *visit, void *context, statistics *stats) {
    const float never = INFINITY;
    walk_bvh(bvh, LIKELIEST_FIRST, &never, test, visit, context, stats);
}

#endif
