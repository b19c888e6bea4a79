// Finds, for each of a group's rays, two times between which it meets its target entity. A hit before the first blocks
// it, and nothing after the second does, so only a hit between them needs the exact time.
#include "simd/convex.h"
#include "simd/entities.h"
#include "trace/trace_list.h"

// Each pass takes one step along every ray's chain. Mostly there is only one.
ALWAYS_INLINE void bound_register(request_group *self, size_t first, uint32_t chosen, uint32_t links[LANES],
                                  const hot_data *objects[LANES], bool roughly) {
    const snapshot *state = self->state;
    const lanes3 start = load3(self->ends, first), move = sub3(load3(self->ends + 3, first), start);
    const lanes masks = lane_or(lane_load(self->masks + first),
                                lane_disjoint(lane_load(self->flags + first), splat_bits(VOLLEY_MASK_TARGET)));
    lanes earliest = splat(1), latest = splat(1);
    while (chosen) {
        lanes position[4], scale[4], last[4];
        gather_fields(objects, offsetof(hot_data, position), position);
        gather_fields(objects, offsetof(hot_data, scale), scale);
        gather_fields(objects, offsetof(hot_data, flags) - 3 * sizeof(uint32_t), last);
        const lane_mask matches =
            lane_without(lane_same_bits(scale[3], lane_load(self->target_entities + first)), lanes_not_in(chosen));
        const lane_mask counts =
            lane_and(lane_without(matches, lane_disjoint(position[3], masks)),
                     lane_disjoint(last[3], splat_bits(VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED)));
        const entry_bounds times = roughly ? (entry_bounds){come_level_with_objects(start, move, objects), splat(1)}
                                           : enter_convex_objects(start, move, objects);
        earliest = lane_select(counts, lane_min(times.earliest, earliest), earliest);
        latest = lane_select(counts, lane_min(times.latest, latest), latest);
        chosen &= ~mask_bits(lane_and(matches, lane_has_bit(last[3], OBJECT_IS_WHOLE_ENTITY)));
        FOR_EACH_BIT (lane, chosen) {
            if ((links[lane] = cold_at(state, links[lane] - 1)->next_in_bucket))
                objects[lane] = hot_at(state, links[lane] - 1);
            else
                chosen ^= 1u << lane;
        }
    }
    lane_store(self->t_definite + first, earliest);
    lane_store(self->t_max + first, latest);
}

// Each loop is done for the whole group, so that its cache misses overlap.
ALWAYS_INLINE void bound_group(request_group *self, uint64_t chosen, bool roughly) {
    uint32_t links[GROUP], linked[GROUP / LANES];
    const hot_data *objects[GROUP];
    size_t end = 0;
    for (; end < GROUP && chosen >> end; end += LANES)
        find_chains(self->state, lane_load(self->target_entities + end), links + end);
    for (size_t first = 0; first < end; first += LANES) {
        const uint32_t own = linked[first / LANES] =
            (uint32_t)(chosen >> first) & ALL_LANES &
            ~mask_bits(lane_or(lane_is_zero(lane_load(self->target_entities + first)),
                               lane_is_zero(lane_load(links + first))));
        // A lane with no chain takes another's, so that all have objects.
        FOR_EACH_BIT (lane, own ? own ^ ALL_LANES : 0)
            links[first + lane] = links[first + lowest_bit(own)];
        uint32_t room[LANES];
        const void *found[LANES];
        const lanes indices = lane_add_bits(lane_load(links + first), splat_bits(NO_INDEX));
        find_items(&self->state->hot, lanes_in_memory(room, lane_max_bits(indices, splat_bits(0))), HOT_SHIFT, found);
        FOR_EACH_LANE (lane)
            PREFETCH(objects[first + lane] = found[lane]);
    }
    for (size_t first = 0; first < end; first += LANES)
        bound_register(self, first, linked[first / LANES], links + first, objects + first, roughly);
}

void FOR_THIS_ISA(bound_by_targets)(request_group *self, uint64_t chosen, bool roughly) {
    if (roughly)
        bound_group(self, chosen, true);
    else
        bound_group(self, chosen, false);
}
