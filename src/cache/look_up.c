// Looks a group of any-hit requests up in the occluder cache, across lanes. Most sight rays end here.
#include "cache/occluder_cache.h"
#include "simd/convex.h"

// A caller's key that equals a pair of sectors can only cost time.
static NEVER_INLINE uint64_t key_by_sectors(request_group *self, const sector_grid *sectors) {
    for (uint32_t first = 0; first < self->count; first += LANES) {
        lanes pairs = splat_bits(0);
        UNROLLED
        for (size_t row = 0; row < 6; row++) {
            const size_t axis = row % 3;
            const lanes cell = lane_mul(lane_sub(lane_load(self->ends[row] + first), splat(sectors->low[axis])),
                                        splat(sectors->scale[axis]));
            // The sum leaves the whole part in the low bits. It rounds, so half a cell comes off first.
            const lanes whole = lane_add(
                lane_min(lane_max(lane_sub(cell, splat(0.5f)), splat(0)), splat(sectors->last[axis])), splat(0x1p23f));
            pairs = lane_or(lane_shift_left(pairs, (int)sectors->bits[axis]), lane_and(whole, splat_bits(0xffff)));
        }
        const lane_mask unkeyed = lanes_not_in((uint32_t)(self->keyed >> first));
        lane_store(self->keys[0] + first, lane_select(unkeyed, pairs, lane_load(self->keys[0] + first)));
        lane_store(self->keys[1] + first,
                   lane_select(unkeyed, splat_bits(0x5ec70125), lane_load(self->keys[1] + first)));
    }
    return self->valid & ~self->keyed;
}

// hash_words across lanes, and 0 for no key.
ALWAYS_INLINE lanes hash_keys(lanes low, lanes high) {
    lanes mixed = lane_add_bits(lane_mul_bits(low, splat_bits(HASH_LOW)), lane_mul_bits(high, splat_bits(HASH_HIGH)));
    mixed = lane_mul_bits(lane_xor(mixed, lane_shift_right(mixed, 16)), splat_bits(HASH_MIX));
    mixed = lane_or(lane_shift_right(lane_xor(mixed, lane_shift_right(mixed, 15)), 1), splat_bits(1));
    return lane_without(mixed, lane_is_zero(lane_or(low, high)));
}

// Each loop is done for the whole group before the next, so that its cache misses overlap.
ALWAYS_INLINE void find_places(occluder_cache *cache, request_group *group, uint64_t looked_up) {
    uint32_t *hashes = group->notes[HASH_NOTE], *places = group->notes[PLACE_NOTE];
    _Alignas(CACHE_LINE) uint64_t buckets[GROUP][2];
    const _Atomic uint64_t *table = cache->buckets;
    uint64_t sampled = 0;
    for (uint32_t first = 0; first < group->count; first += LANES) {
        lanes hash = hash_keys(lane_load(&group->keys[0][first]), lane_load(&group->keys[1][first]));
        lanes bucket = lane_shift_right(hash, HASH_BITS - (int)cache->bucket_bits);
        lane_store(hashes + first, hash);
        lane_store(places + first, lane_add_bits(bucket, bucket));
        sampled |= (uint64_t)mask_bits(lane_less_bits(hash, splat_bits(cache->sample_below))) << first;
    }
    for (uint32_t first = 0; first < group->count; first += LANES) {
        FOR_EACH_LANE (lane) {
            const _Atomic uint64_t *bucket = table + (places + first)[lane];
            (buckets + first)[lane][0] = atomic_load_explicit(&bucket[0], memory_order_relaxed);
            (buckets + first)[lane][1] = atomic_load_explicit(&bucket[1], memory_order_relaxed);
        }
    }
    FOR_EACH_BIT (i, sampled & looked_up)
        vl_sample_key(cache, hashes[i]);
    const uint32_t first_live = cache->first_live, live_count = cache->live_count, ring_size = cache->ring_size;
    for (uint32_t first = 0; first < group->count; first += LANES) {
        const uint64_t *rows[LANES];
        FOR_EACH_LANE (lane)
            rows[lane] = (buckets + first)[lane];
        lanes ways[CELLS_PER_BUCKET], tags = lane_shift_left(lane_load(hashes + first), TAG_SHIFT),
                                      cells = splat_bits(0);
        gather_fields(rows, 0, ways);
        UNROLLED
        for (int way = 0; way < CELLS_PER_BUCKET; way++)
            cells =
                lane_or(cells, lane_and(lane_same_bits(lane_and(ways[way], splat_bits(UINT32_MAX << TAG_SHIFT)), tags),
                                        ways[way]));
        const lane_mask live =
            lane_less_bits(lane_and(lane_add_bits(cells, splat_bits(0 - first_live)), splat_bits(SERIAL_MASK)),
                           splat_bits(live_count));
        lane_store(places + first, lane_and(lane_without(live, lane_is_zero(cells)),
                                            lane_add_bits(lane_and(cells, splat_bits(ring_size - 1)), splat_bits(1))));
    }
}

// Whether each occluder is from a commit between `first` and the view's. The top bit makes a signed comparison an
// unsigned one.
ALWAYS_INLINE lane_mask made_since(const snapshot *state, uint64_t first, lanes commits) {
    uint32_t span = (uint32_t)min_count(state->commit - first, 1u << 30);
    return lane_less_bits(lane_add_bits(commits, splat_bits(span - (uint32_t)state->commit + 0x80000000u)),
                          splat_bits(span + 1 + 0x80000000u));
}

// Whether the level along each ray is as its occluder knew it.
ALWAYS_INLINE lane_mask knows_level(const snapshot *state, lanes3 start, lanes3 end, lanes commits) {
    lane_mask knows_all = made_since(state, state->level_edited_at, commits);
    if (!state->level_changed_after)
        return knows_all;
    return lane_or(knows_all, lane_and(made_since(state, state->level_changed_after, commits),
                                       miss_box(start, end, &state->level_changes)));
}

ALWAYS_INLINE const hot_data *admitted_at(const request_group *group, size_t place, const occluder *entry) {
    object_filter filter =
        filter_of(group->state, filter_at(group->filters, group->requests[place]), VOLLEY_OBJECT_NOT_TRACED);
    return admitted_object(group->state, &filter, entry);
}

// The occluders in these lanes that are still as they were, and that their rays' filters admit.
static NEVER_INLINE uint32_t admit_singly(const request_group *group, const occluder *const *entries, uint32_t first,
                                          uint32_t chosen) {
    uint32_t admitted = 0;
    FOR_EACH_BIT (lane, chosen) {
        const hot_data *object = admitted_at(group, first + lane, entries[lane]);
        admitted |= (uint32_t)(object && occluder_is_fresh(group->state, entries[lane], object)) << lane;
    }
    return admitted;
}

// The same across lanes, for an unedited part of the level under a usual filter. The others are left to admit_singly.
ALWAYS_INLINE uint32_t admit_across_lanes(const request_group *group, uint32_t first, const lane_occluders *occluders,
                                          lane_mask usual) {
    enum { SHORT_LIST = 8 };
    lanes pass = lane_load(group->pass_entities + first);
    lane_mask unrelated =
        lane_is_zero(lane_or(occluders->entity, lane_and(occluders->object, splat_bits(OCCLUDER_HAS_OWNER))));
    lane_mask passes =
        group->state->owned_count ? lane_without(usual, unrelated) : lane_same_bits(occluders->entity, pass);
    usual = lane_without(lane_and(usual, lane_has_bit(occluders->object, OCCLUDER_OF_LEVEL)),
                         lane_without(passes, lane_is_zero(pass)));
    uint32_t off_list = (uint32_t)(group->unlisted >> first);
    if (group->shared && group->shared->object_count <= SHORT_LIST) {
        uint32_t listed = 0;
        for (uint32_t i = 0; i < group->shared->object_count; i++)
            listed |= mask_bits(lane_same_bits(lane_and(occluders->object, splat_bits(OCCLUDER_INDEX)),
                                               splat_bits(listed_objects(group->shared)[i].index)));
        off_list |= (uint32_t)(group->share_list >> first) & ~listed;
    }
    return mask_bits(usual) & off_list;
}

// The rays of one register that their occluders block. Only the narrow phase asks a callback, so no such ray is. It
// adds those whose occluders are not of the level to `at_bodies`.
ALWAYS_INLINE uint32_t try_register(const occluder_cache *cache, const request_group *group, uint32_t first,
                                    uint64_t *at_bodies) {
    const occluder *entries[LANES];
    FOR_EACH_LANE (lane)
        entries[lane] = cache->entries + (group->notes[PLACE_NOTE] + first)[lane];
    const lane_occluders occluders = gather_occluders(entries);
    const lanes flags = lane_load(group->flags + first);
    const lanes3 start = load3(group->ends, first), end = load3(group->ends + 3, first);
    const lane_mask usual = lane_and(knows_level(group->state, start, end, occluders.commit),
                                     lane_disjoint(flags, splat_bits(VOLLEY_SKIP_LEVEL | VOLLEY_ONLY_LISTED)));
    const lane_mask crosses =
        blocked_by_occluders(start, sub3(end, start), lane_load(group->t_definite + first),
                             lane_disjoint(flags, splat_bits(VOLLEY_CULL_BACK_FACES)), &occluders);
    const uint32_t crossed =
                       (uint32_t)(group->valid >> first) &
                       mask_bits(lane_without(lane_and(crosses, lane_disjoint(flags, splat_bits(VOLLEY_HAS_CALLBACK))),
                                              lane_disjoint(occluders.contents, lane_load(group->masks + first)))),
                   blocked = crossed & admit_across_lanes(group, first, &occluders, usual);
    *at_bodies |= (uint64_t)mask_bits(lane_and(lane_disjoint(occluders.object, splat_bits(OCCLUDER_OF_LEVEL)),
                                               lane_disjoint(flags, splat_bits(VOLLEY_HAS_CALLBACK))))
                  << first;
    return crossed == blocked ? blocked : blocked | admit_singly(group, entries, first, crossed ^ blocked);
}

// A body is round or keeps moving, so no facet stands for it. The ray tries the body itself, wherever that is now.
static NEVER_INLINE uint64_t try_bodies(const occluder_cache *cache, const request_group *group, uint64_t chosen) {
    _Alignas(CACHE_LINE) float ends[6][GROUP], after[GROUP], before[GROUP];
    const hot_data *objects[GROUP];
    uint8_t places[GROUP];
    size_t count = 0;
    FOR_EACH_BIT (place, chosen) {
        const hot_data *object = admitted_at(group, place, &cache->entries[group->notes[PLACE_NOTE][place]]);
        if (!object)
            continue;
        UNROLLED
        for (size_t row = 0; row < 6; row++)
            ends[row][count] = group->ends[row][place];
        after[count] = group->flags[place] & VOLLEY_SKIP_INSIDE ? 0 : -1;
        before[count] = group->t_definite[place] * (1 - 0x1p-20f);
        objects[count] = object;
        places[count++] = (uint8_t)place;
    }
    for (size_t row = 0; row < 6; row++)
        PAD_TO_LANES(ends[row], count);
    PAD_TO_LANES(after, count);
    PAD_TO_LANES(before, count);
    PAD_TO_LANES(objects, count);
    uint64_t blocked = 0;
    for (size_t first = 0; first < count; first += LANES) {
        const lanes3 start = load3(ends, first);
        const entry_bounds times = enter_convex_objects(start, sub3(load3(ends + 3, first), start), objects + first);
        const lane_mask is_hit = lane_and(lane_less(lane_load(after + first), times.earliest),
                                          lane_less(times.latest, lane_load(before + first)));
        FOR_EACH_BIT (lane, first_lanes(count - first) & mask_bits(is_hit))
            blocked |= 1ull << places[first + lane];
    }
    return blocked;
}

uint64_t FOR_THIS_ISA(try_occluders)(occluder_cache *self, request_group *group, const sector_grid *sectors,
                                     bool of_sweeps) {
    const uint64_t by_sectors = sectors && group->valid != group->keyed ? key_by_sectors(group, sectors) : 0;
    uint64_t tried = 0, blocked = 0, at_bodies = 0;
    find_places(self, group, group->keyed | by_sectors);
    for (uint32_t first = 0; first < group->count; first += LANES) {
        const uint32_t found = mask_bits(lane_is_zero(lane_load(group->notes[PLACE_NOTE] + first))) ^ ALL_LANES;
        tried |= (uint64_t)found << first;
        if (found && !of_sweeps)
            blocked |= (uint64_t)try_register(self, group, first, &at_bodies) << first;
    }
    if ((at_bodies &= tried & group->valid & ~blocked))
        blocked |= try_bodies(self, group, at_bodies);
    statistics *stats = group->stats;
    stats->candidates += count_bits(blocked);
    stats->occluder_tries += count_bits(tried & group->valid);
    stats->occluder_hits += count_bits(blocked);
    stats->sector_tries += count_bits(by_sectors);
    stats->sector_hits += count_bits(by_sectors & blocked);
    return blocked;
}
