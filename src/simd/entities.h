// The table of entities, with an entity in each lane.
#ifndef VOLLEY_SIMD_ENTITIES_H
#define VOLLEY_SIMD_ENTITIES_H

#include "world/view.h"

// The first link of each one's chain, in a view that has buckets. It is bucket_of and bucket_head across lanes.
ALWAYS_INLINE void find_chains(const snapshot *state, lanes entities, uint32_t links[LANES]) {
    const lanes mask = splat_bits(bucket_mask(state->bucket_count)),
                bucket = lane_and(
                    mask, lane_add_bits(lane_xor(entities, lane_shift_right(entities, 5)),
                                        lane_shift_right(
                                            lane_mul_bits(lane_shift_right(entities, 10), splat_bits(ENTITY_MIX)), 8)));
    const table heads = state->buckets;
    lane_store(links, lane_select(lane_less_bits(bucket, splat_bits(state->bucket_count)), bucket,
                                  lane_and(bucket, lane_shift_right(mask, 1))));
    FOR_EACH_LANE (lane)
        links[lane] = word_in(&heads, links[lane]);
}

// Each one's first object, if its chain begins with that. Otherwise it is NO_INDEX.
ALWAYS_INLINE lanes first_objects_of(const snapshot *state, lanes entities) {
    const table hot = state->hot;
    uint32_t links[LANES], found[LANES];
    find_chains(state, entities, links);
    FOR_EACH_LANE (lane)
        found[lane] = hot_in(&hot, links[lane] - (links[lane] != 0))->entity;
    return lane_add_bits(lane_and(lane_load(links), lane_same_bits(lane_load(found), entities)), splat_bits(NO_INDEX));
}

#endif
