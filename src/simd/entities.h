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
    const void *heads[LANES];
    lane_store(links, lane_select(lane_less_bits(bucket, splat_bits(state->bucket_count)), bucket,
                                  lane_and(bucket, lane_shift_right(mask, 1))));
    find_items(&state->buckets, links, WORD_SHIFT, heads);
    FOR_EACH_LANE (lane)
        links[lane] = *(const uint32_t *)heads[lane];
}

// Each one's first object, if its chain begins with that. Otherwise it is NO_INDEX.
ALWAYS_INLINE lanes first_objects_of(const snapshot *state, lanes entities) {
    uint32_t links[LANES], room[LANES];
    const void *objects[LANES];
    lanes scale[4];
    find_chains(state, entities, links);
    const lanes indices = lane_add_bits(lane_load(links), splat_bits(NO_INDEX));
    find_items(&state->hot, lanes_in_memory(room, lane_max_bits(indices, splat_bits(0))), HOT_SHIFT, objects);
    gather_fields(objects, offsetof(hot_data, scale), scale);
    return lane_select(lane_same_bits(scale[3], entities), indices, splat_bits(NO_INDEX));
}

#endif
