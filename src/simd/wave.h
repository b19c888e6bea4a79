// A wave's rounds. Lists grow by writing an item always and counting it only if it belongs, so nothing here branches on
// what a ray finds.
#ifndef VOLLEY_SIMD_WAVE_H
#define VOLLEY_SIMD_WAVE_H

#include "simd/rays.h"

// The walk's latest child, or NO_CHILD. Its lanes are in order of blocking odds, so this is the likeliest.
ALWAYS_INLINE uint32_t take_latest(wave *wave, uint32_t walk) {
    uint32_t height = wave->heights[walk], any = height > 0;
    wave->heights[walk] = height - any;
    return wave->pending[walk][height - any] | (any - 1);
}

// Of the walk's latest WIDTH children the one that it enters first, or NO_CHILD. If even that is entered after the
// limit, all of them go: this is the early-out.
ALWAYS_INLINE uint32_t take_nearest(wave *wave, uint32_t walk, uint32_t *dropped) {
    uint32_t *pending = wave->pending[walk], height = wave->heights[walk];
    float *entry_times = wave->entry_times[walk];
    for (;;) {
        uint32_t base = height > WIDTH ? height - WIDTH : 0, nearest_lanes = 0;
        lanes times[WIDTH / LANES], least = splat(INFINITY);
        FOR_EACH_LANE_GROUP (first) {
            times[first / LANES] =
                lane_select(lanes_below(first, height - base), lane_load(entry_times + base + first), splat(INFINITY));
            least = lane_min(least, times[first / LANES]);
        }
        least = lane_min(lane_least(least), splat(wave->probes[walk].limit));
        FOR_EACH_LANE_GROUP (first) {
            nearest_lanes |= mask_bits(lane_at_most(times[first / LANES], least)) << first;
        }
        uint32_t none = (uint32_t)(nearest_lanes == 0) * UINT32_MAX;
        *dropped += (height - base) & none;
        if (base & none) {
            height = base;
            continue;
        }
        uint32_t chosen = base + lowest_bit(nearest_lanes | 1u << WIDTH), last = (height - 1) & ~none,
                 child = pending[chosen];
        pending[chosen] = pending[last];
        entry_times[chosen] = entry_times[last];
        wave->heights[walk] = last;
        return child | none;
    }
}

ALWAYS_INLINE void open_node(wave *wave, uint32_t walk, const node *node, bool ordered) {
    uint32_t height = wave->heights[walk], crossed[WIDTH / LANES];
    lanes times[WIDTH / LANES];
    FOR_EACH_LANE_GROUP (first) {
        crossed[first / LANES] = cross_lanes(&wave->probes[walk], node, first, &times[first / LANES]);
    }
    FOR_EACH_LANE_GROUP (first) {
        lane_store_chosen(&wave->pending[walk][height], lane_load(&node->children[first]), crossed[first / LANES]);
        if (ordered)
            lane_store_chosen(&wave->entry_times[walk][height], times[first / LANES], crossed[first / LANES]);
        height += count_lanes(crossed[first / LANES]);
    }
    if (height > WAVE_ROOM) {
        wave->overflowed |= 1ull << walk;
        height = 0;
    }
    wave->heights[walk] = height;
}

ALWAYS_INLINE void prefetch(const void *start, size_t bytes) {
    UNROLLED
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
        PREFETCH((const char *)start + offset);
}

ALWAYS_INLINE void run_round(wave *wave, const tree *shared_tree, bool ordered) {
    // The walks at leaves join those at nodes, and are dealt out again in place.
    uint32_t going = wave->node_count + wave->leaf_count, node_count = 0, leaf_count = 0, dropped = 0;
    memcpy(wave->nodes + wave->node_count, wave->leaves, wave->leaf_count * sizeof(wave_step));
    for (uint32_t i = 0; i < going; i++) {
        uint32_t walk = wave->nodes[i].walk,
                 child = ordered ? take_nearest(wave, walk, &dropped) : take_latest(wave, walk);
        wave->nodes[node_count] = (wave_step){walk, child};
        wave->leaves[leaf_count] = (wave_step){walk, child & ~LEAF};
        node_count += child < LEAF;
        leaf_count += child - LEAF < NO_CHILD - LEAF;
    }
    wave->node_count = node_count;
    wave->leaf_count = leaf_count;
    wave->dropped += dropped;
    const tree tree = *shared_tree;
    for (uint32_t i = 0; wave->far_leaves && i < node_count; i++)
        prefetch(tree_node(&tree, wave->nodes[i].child), sizeof(node));
    for (uint32_t i = 0; wave->far_leaves && i < leaf_count; i++)
        prefetch(&wave->far_leaves[wave->leaves[i].child], offsetof(packet, primitives));
    for (uint32_t i = 0; i < node_count; i++)
        open_node(wave, wave->nodes[i].walk, tree_node(&tree, wave->nodes[i].child), ordered);
}

static void wave_round(wave *wave, const tree *tree, bool ordered) {
    if (ordered)
        run_round(wave, tree, true);
    else
        run_round(wave, tree, false);
}

static uint64_t block_rays(const probe *probes, const uint8_t *walks, const packet *const *packets, uint32_t count) {
    uint64_t blocked = 0;
    for (uint32_t i = 0; i < count; i++)
        blocked |= (uint64_t)(ray_packet_inline(&probes[walks[i]], packets[i]).certain != 0) << walks[i];
    return blocked;
}

static void wave_ray_packets(wave *wave, const packet *packets, wave_findings *findings) {
    uint32_t block_count = 0, doubt_count = 0, count = wave->leaf_count;
    uint64_t trusting = findings->trusting;
    for (uint32_t i = 0; i < count; i++) {
        wave_step step = wave->leaves[i];
        packet_verdict verdict = ray_packet_inline(&wave->probes[step.walk], &packets[step.child]);
        uint32_t blocked = (uint32_t)(verdict.certain != 0) & (uint32_t)(trusting >> step.walk);
        findings->blocks[block_count] = step;
        findings->doubts[doubt_count] = (wave_doubt){step.walk, step.child, verdict.possible};
        block_count += blocked;
        doubt_count += (uint32_t)(verdict.possible != 0) & ~blocked;
    }
    findings->block_count = block_count;
    findings->doubt_count = doubt_count;
}

#endif
