// A wave's rounds. Lists grow by writing an item always and counting it only if it belongs, so nothing here branches on
// what a ray finds.
#ifndef VOLLEY_SIMD_WAVE_H
#define VOLLEY_SIMD_WAVE_H

#include "simd/rays.h"

// The walk's latest child, or NO_CHILD. Its lanes are in order of blocking odds, so this is the likeliest.
ALWAYS_INLINE uint32_t take_latest(wave *wave, uint32_t walk) {
    uint32_t height = wave->heights[walk], any = height > 0;
    wave->heights[walk] = height - any;
    return wave->stack[walk][height - any] | (any - 1);
}

// A walk goes on to the nearest of this many of its latest children. Few have more pending than eight.
enum { NEAREST_OF = (LANES + 7) / 8 * 8 };

// Among `count` entry times, the place of the least that is within the limit; NEAREST_OF if there is none.
ALWAYS_INLINE uint32_t earliest_of(const float *entry_times, uint32_t count, float t_max) {
    lanes times[NEAREST_OF / LANES], least = splat(t_max);
    uint32_t earliest = 1u << NEAREST_OF;
    UNROLLED
    for (uint32_t first = 0; first < NEAREST_OF; first += LANES) {
        times[first / LANES] = lane_select(lanes_below(first, count), lane_load(entry_times + first), splat(INFINITY));
        least = lane_min(least, times[first / LANES]);
    }
    least = lane_least(least);
    UNROLLED
    for (uint32_t first = 0; first < NEAREST_OF; first += LANES)
        earliest |= mask_bits(lane_at_most(times[first / LANES], least)) << first;
    return lowest_bit(earliest);
}

// The place, among the walk's latest children, of the one that it enters first. If even that is entered after the
// limit, all of them go: this is the early-out. A place at or past the height means that none is left.
ALWAYS_INLINE uint32_t find_nearest(wave *wave, uint32_t walk, uint32_t *dropped) {
    uint32_t height = wave->heights[walk];
    float t_max = wave->traversal_rays[walk].t_max;
    for (; height > NEAREST_OF; wave->heights[walk] = height -= NEAREST_OF, *dropped += NEAREST_OF) {
        uint32_t place = earliest_of(wave->entry_times[walk] + height - NEAREST_OF, NEAREST_OF, t_max);
        if (place < NEAREST_OF)
            return height - NEAREST_OF + place;
    }
    return earliest_of(wave->entry_times[walk], height, t_max);
}

// The latest child takes the place of the one taken.
ALWAYS_INLINE uint32_t take_at(wave *wave, uint32_t walk, uint32_t place, uint32_t *dropped) {
    uint32_t height = wave->heights[walk], none = 0 - (uint32_t)(place >= height), last = (height - 1) & ~none;
    uint32_t child = wave->stack[walk][place];
    wave->stack[walk][place] = wave->stack[walk][last];
    wave->entry_times[walk][place] = wave->entry_times[walk][last];
    wave->heights[walk] = last;
    *dropped += height & none;
    return child | none;
}

ALWAYS_INLINE void open_node(wave *wave, uint32_t walk, const node *node, bool ordered) {
    uint32_t height = wave->heights[walk], crossed[WIDTH / LANES];
    lanes times[WIDTH / LANES];
    FOR_EACH_LANE_GROUP (first) {
        crossed[first / LANES] = intersect_node_lanes(&wave->traversal_rays[walk], node, first, &times[first / LANES]);
    }
    FOR_EACH_LANE_GROUP (first) {
        lane_store_chosen(&wave->stack[walk][height], lane_load(&node->children[first]), crossed[first / LANES]);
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

ALWAYS_INLINE void run_round(wave *wave, const bvh *shared_bvh, bool ordered) {
    // Finding the nearest, taking it and dealing out are separate loops. In one, each walk would wait for the last
    // one's place in the lists.
    uint32_t active = wave->active_count, node_count = 0, leaf_count = 0, dropped = 0;
    wave_step *steps = wave->active;
    for (uint32_t i = 0; ordered && i < active; i++)
        steps[i].child = find_nearest(wave, steps[i].walk, &dropped);
    for (uint32_t i = 0; ordered && i < active; i++)
        steps[i].child = take_at(wave, steps[i].walk, steps[i].child, &dropped);
    for (uint32_t i = 0; i < active; i++) {
        uint32_t walk = steps[i].walk, child = ordered ? steps[i].child : take_latest(wave, walk);
        wave->nodes[node_count] = (wave_step){walk, child};
        wave->leaves[leaf_count] = (wave_step){walk, child & ~LEAF};
        steps[node_count + leaf_count].walk = walk;
        node_count += child < LEAF;
        leaf_count += child - LEAF < NO_CHILD - LEAF;
    }
    wave->active_count = node_count + leaf_count;
    wave->node_count = node_count;
    wave->leaf_count = leaf_count;
    wave->dropped += dropped;
    const bvh bvh = *shared_bvh;
    for (uint32_t i = 0; wave->far_leaves && i < node_count; i++)
        prefetch(bvh_node(&bvh, wave->nodes[i].child), sizeof(node));
    for (uint32_t i = 0; wave->far_leaves && i < leaf_count; i++)
        prefetch(&wave->far_leaves[wave->leaves[i].child], offsetof(triangle_block, primitives));
    for (uint32_t i = 0; i < node_count; i++)
        open_node(wave, wave->nodes[i].walk, bvh_node(&bvh, wave->nodes[i].child), ordered);
}

static void wave_launch(wave *wave, const bvh *bvh, uint64_t walks) {
    const node *root = bvh_node(bvh, bvh->root);
    uint32_t count = 0;
    wave->overflowed = wave->dropped = 0;
    FOR_EACH_BIT (walk, walks) {
        wave->heights[walk] = 0;
        open_node(wave, (uint32_t)walk, root, true);
        wave->active[count++].walk = (uint32_t)walk;
    }
    wave->active_count = count;
}

static void wave_round(wave *wave, const bvh *bvh, bool ordered) {
    if (ordered)
        run_round(wave, bvh, true);
    else
        run_round(wave, bvh, false);
}

static void block_rays(const traversal_ray *traversal_rays, const uint8_t *walks, const triangle_block *const *blocks,
                       uint32_t count, uint32_t *certain) {
    for (uint32_t i = 0; i < count; i++)
        certain[i] = intersect_triangles_inline(&traversal_rays[walks[i]], blocks[i]).certain;
}

ALWAYS_INLINE void test_packets(wave *wave, const triangle_block *blocks, wave_findings *findings, uint64_t trusting) {
    uint32_t block_count = 0, candidate_count = 0, count = wave->leaf_count;

    for (uint32_t i = 0; i < count; i++) {
        wave_step step = wave->leaves[i];
        leaf_verdict verdict = intersect_triangles_inline(&wave->traversal_rays[step.walk], &blocks[step.child]);
        uint32_t blocked = (uint32_t)(verdict.certain != 0) & (uint32_t)(trusting >> step.walk);
        if (trusting)
            findings->blocks[block_count] =
                (wave_step){step.walk, primitive_slot(step.child, lowest_bit(verdict.certain | 1u << WIDTH))};
        findings->candidates[candidate_count] = (wave_doubt){step.walk, step.child, verdict.possible};
        block_count += blocked;
        candidate_count += (uint32_t)(verdict.possible != 0) & ~blocked;
    }
    findings->block_count = block_count;
    findings->candidate_count = candidate_count;
}

// Closest-hit rays have no use for certainty, and their copy of the loop leaves it out.
static void wave_ray_packets(wave *wave, const triangle_block *blocks, wave_findings *findings) {
    if (findings->trusting)
        test_packets(wave, blocks, findings, findings->trusting);
    else
        test_packets(wave, blocks, findings, 0);
}

#endif
