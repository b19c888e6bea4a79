// What a list's requests go through before they are walked, a group at a time and across lanes. Each is looked up in
// the occluder cache, and an any-hit ray is answered if its occluder blocks it again, or if its clearance still holds.
// Most sight rays end here.
#ifndef VOLLEY_TRAVERSE_SCREEN_H
#define VOLLEY_TRAVERSE_SCREEN_H

#include "simd/occluders.h"
#include "traverse/request_group.h"

// The requests that have been screened and wait for a walk, as a row for each word of pending_trace.
enum { PENDING_WORDS = sizeof(pending_trace) / sizeof(uint32_t) };
#define PENDING_ROW(field) (offsetof(pending_trace, field) / sizeof(uint32_t))

typedef struct request_queue {
    _Alignas(CACHE_LINE) uint32_t rows[PENDING_WORDS][GROUP + MAX_WALKS + WIDTH];
    uint32_t count, screened;
} request_queue;

typedef struct group_entries {
    _Alignas(CACHE_LINE) uint32_t hashes[GROUP];
    uint32_t cells[GROUP]; // 0 where the key has none
    const cache_entry *entries[GROUP];
    uint64_t by_sectors;
} group_entries;

// ---- Looking up

// Gives each request that has no key the pair of its ends' sectors. A caller's key that equals such a pair can only
// cost time.
static NEVER_INLINE uint64_t key_by_sectors(request_group *self, const sector_grid *sectors) {
    FOR_EACH_BIT (i, self->valid & ~self->keyed) {
        self->keys[0][i] =
            sector_of(sectors, self->rays[i]->start) << MAX_SECTOR_BITS | sector_of(sectors, self->rays[i]->end);
        self->keys[1][i] = 0x5ec70125;
    }
    return self->valid & ~self->keyed;
}

// hash_words across lanes, and 0 for no key.
ALWAYS_INLINE lanes hash_keys(lanes low, lanes high) {
    lanes mixed = lane_add_bits(lane_mul_bits(low, splat_bits(HASH_LOW)), lane_mul_bits(high, splat_bits(HASH_HIGH)));
    mixed = lane_mul_bits(lane_xor(mixed, lane_shift_right(mixed, 16)), splat_bits(HASH_MIX));
    mixed = lane_or(lane_shift_right(lane_xor(mixed, lane_shift_right(mixed, 15)), 1), splat_bits(1));
    return lane_select(lane_is_zero(lane_or(low, high)), splat_bits(0), mixed);
}

// The place among the cache's entries that each cell leads to in one ring, or 0.
ALWAYS_INLINE lanes places_in_ring(lanes cells, const cache_ring *ring, uint32_t which) {
    lanes age = lane_and(lane_add_bits(cells, splat_bits(0 - ring->first_live)), splat_bits(SERIAL_MASK));
    lanes in_other_ring = lane_and(lane_xor(cells, splat_bits(which << SERIAL_BITS)), splat_bits(1u << SERIAL_BITS));
    return lane_where(lane_less_bits(lane_or(age, in_other_ring), splat_bits(ring->live_count)),
                      lane_add_bits(lane_and(cells, splat_bits(ring->size - 1)), splat_bits(ring->start)));
}

// Each loop is done for the whole group before the next, so that its cache misses overlap.
ALWAYS_INLINE void look_up_group(const request_group *group, occluder_cache *cache, group_entries *found) {
    _Alignas(CACHE_LINE) uint32_t places[GROUP];
    _Alignas(CACHE_LINE) uint64_t buckets[GROUP][2];
    const _Atomic uint64_t *table = cache->buckets;
    uint64_t sampled = 0;
    for (uint32_t first = 0; first < group->count; first += LANES) {
        lanes hashes = hash_keys(lane_load(&group->keys[0][first]), lane_load(&group->keys[1][first]));
        lanes bucket = lane_shift_right(hashes, HASH_BITS - (int)cache->bucket_bits);
        lane_store(found->hashes + first, hashes);
        lane_store(places + first, lane_add_bits(bucket, bucket));
        sampled |= (uint64_t)mask_bits(lane_less_bits(hashes, splat_bits(cache->sample_below))) << first;
    }
    for (uint32_t first = 0; first < group->count; first += LANES) {
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            const _Atomic uint64_t *bucket = table + (places + first)[lane];
            (buckets + first)[lane][0] = atomic_load_explicit(&bucket[0], memory_order_relaxed);
            (buckets + first)[lane][1] = atomic_load_explicit(&bucket[1], memory_order_relaxed);
        }
    }
    FOR_EACH_BIT (i, sampled & (group->keyed | found->by_sectors)) {
        vl_sample_key(cache, found->hashes[i]);
    }
    const cache_entry *entries = cache->entries;
    for (uint32_t first = 0; first < group->count; first += LANES) {
        const uint64_t *rows[LANES];
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++)
            rows[lane] = (buckets + first)[lane];
        lanes ways[CELLS_PER_BUCKET], tags = lane_shift_left(lane_load(found->hashes + first), TAG_SHIFT),
                                      cells = splat_bits(0);
        gather_fields(rows, 0, ways);
        UNROLLED
        for (int way = 0; way < CELLS_PER_BUCKET; way++)
            cells = lane_or(
                cells,
                lane_where(lane_same_bits(lane_and(ways[way], splat_bits(UINT32_MAX << TAG_SHIFT)), tags), ways[way]));
        lanes place = lane_or(places_in_ring(cells, &cache->rings[OCCLUDER_RING], OCCLUDER_RING),
                              places_in_ring(cells, &cache->rings[CLEARANCE_RING], CLEARANCE_RING));
        lane_store(found->cells + first, cells);
        lane_store(places + first, lane_select(lane_is_zero(cells), cells, place));
        for (size_t lane = 0; lane < LANES; lane++)
            (found->entries + first)[lane] = entries + (places + first)[lane];
    }
}

// ---- Trying what was found

// An entry no older than this many commits knows the level as the view has it.
ALWAYS_INLINE lane_mask knows_level(const snapshot *state, lanes entry_commits) {
    uint32_t unchanged = (uint32_t)min_size(state->commit - state->level_edited_at, 1u << 30);
    lanes newness = lane_add_bits(entry_commits, splat_bits(unchanged - (uint32_t)state->commit + 0x80000000u));
    return lane_less_bits(newness, splat_bits(unchanged + 1 + 0x80000000u));
}

// Of the rays that cross their occluders, those that the occluder still blocks and that the filter lets it block. The
// lanes settle an unedited part of the level under a usual filter, and filter_admits the rest.
ALWAYS_INLINE uint32_t admit_occluders(const request_group *group, const group_entries *found, uint32_t first,
                                       uint32_t crossed, const lane_entries *entries, const snapshot *state) {
    enum { SHORT_LIST = 8 };
    lanes object = entries->about[1], entity = entries->other_side[3], pass = lane_load(group->pass_entities + first);
    lanes related = lane_or(entity, lane_and(object, splat_bits(OCCLUDER_HAS_OWNER)));
    lane_mask passed = state->owned_count
                           ? lane_less_bits(splat_bits(0x80000000u), lane_xor(related, splat_bits(0x80000000u)))
                           : lane_same_bits(entity, pass);
    lane_mask usual =
        mask_and(knows_level(state, entries->about[3]),
                 lane_disjoint(lane_load(group->flags + first), splat_bits(VOLLEY_SKIP_LEVEL | VOLLEY_ONLY_LISTED)));
    usual = mask_without(
        usual, mask_or(lane_disjoint(object, splat_bits(OCCLUDER_OF_LEVEL)), mask_without(passed, lane_is_zero(pass))));
    uint32_t off_list = (uint32_t)(group->unlisted >> first);
    if (group->shared && group->shared->object_count <= SHORT_LIST) {
        uint32_t listed = 0;
        for (uint32_t i = 0; i < group->shared->object_count; i++)
            listed |= mask_bits(lane_same_bits(lane_and(object, splat_bits(OCCLUDER_INDEX)),
                                               splat_bits(group->shared->objects[i].index)));
        off_list |= (uint32_t)(group->share_list >> first) & ~listed;
    }
    crossed &= ~mask_bits(lane_disjoint(entries->about[0], lane_load(group->masks + first)));
    uint32_t admitted = crossed & mask_bits(usual) & off_list;
    FOR_EACH_BIT (lane, crossed & ~admitted) {
        const cache_entry *entry = found->entries[first + lane];
        uint32_t index = entry->occluder.object & OCCLUDER_INDEX;
        const hot_data *hot = index < state->index_count ? hot_at(state, index) : NULL;
        if (hot && occluder_is_fresh(state, entry, hot)) {
            object_filter filter = filter_of(state, &group->rays[first + lane]->filter, VOLLEY_OBJECT_NOT_TRACED);
            admitted |= (uint32_t)filter_admits(state, &filter, hot, index) << lane;
        }
    }
    return admitted;
}

// The radius of the clearance that each ray's walk is to seek, or 0. A clearance that lasted is renewed, and may
// double. Otherwise a ray tries by chance, and seldom if it had no room before. `used` is what clearance_used gives.
ALWAYS_INLINE lanes radii_to_seek(const occluder_cache *cache, lanes hashes, lane_mask was_clear, lanes3 move,
                                  lanes radius, lanes used) {
    // The odds are out of 32. A ray's length stands in for the scale of the world.
    const uint32_t first_odds = cache->clearances_pay ? 24 : 1, later_odds = cache->clearances_pay ? 4 : 1;
    const float first_share = 1.0f / 32, largest_share = 1.0f / 4, lasted = 1.5f;
    lanes chance =
        lane_shift_right(lane_mul_bits(lane_add_bits(hashes, splat_bits(cache->run_count)), splat_bits(HASH_LOW)), 27);
    lanes length = magnitude3(move), odds = lane_select(was_clear, splat_bits(later_odds), splat_bits(first_odds));
    lane_mask renews = mask_and(was_clear, lane_less(used, splat(cache->clearances_pay ? lasted * lasted : 0)));
    return lane_select(renews, lane_min(lane_mul(radius, splat(1.5f)), lane_mul(length, splat(largest_share))),
                       lane_where(lane_less_bits(chance, odds), lane_mul(length, splat(first_share))));
}

// Appends the chosen lanes of a row for each word of pending_trace.
ALWAYS_INLINE void enqueue(request_queue *queue, const lanes rows[PENDING_WORDS], uint32_t chosen) {
    uint32_t count = queue->count;
    UNROLLED
    for (int word = 0; word < PENDING_WORDS; word++)
        lane_store_chosen(&queue->rows[word][count], rows[word], chosen);
    queue->count = count + count_lanes(chosen);
}

// Enqueues one register's requests, apart from those that their entries answer.
ALWAYS_INLINE void try_entries(const trace_list *list, const request_group *group, const group_entries *found,
                               uint32_t first, request_queue *queue, uint64_t *blocked, uint64_t *proven) {
    const snapshot *state = list->state;
    lane_entries entries = gather_entries(found->entries + first);
    lanes3 start = load3(group->ends, first), end = load3(group->ends + 3, first), move = sub3(end, start);
    lanes t_definite = lane_load(group->t_definite + first), hashes = lane_load(found->hashes + first),
          cells = lane_load(found->cells + first);
    uint32_t rays = list->of_sweeps ? 0 : ALL_LANES, left = (uint32_t)(group->valid >> first) & ALL_LANES;

    lane_mask two_sided = lane_disjoint(lane_load(group->flags + first), splat_bits(VOLLEY_CULL_BACK_FACES));
    uint32_t crossed = left & rays & mask_bits(blocked_by_occluders(start, move, t_definite, two_sided, &entries));
    uint32_t stopped = admit_occluders(group, found, first, crossed, &entries, state);
    *blocked |= (uint64_t)stopped << first;
    left &= ~stopped;

    // A clearance has no leaf, and what is missing has neither a leaf nor a radius.
    lane_mask leafless = lane_is_zero(entries.about[2]),
              was_clear = lane_same_bits(lane_and(cells, splat_bits(1u << SERIAL_BITS)), splat_bits(1u << SERIAL_BITS));
    lanes used = lane_select(
        mask_and(knows_level(state, entries.about[3]),
                 lane_same_bits(lane_or(entries.about[0], lane_load(group->masks + first)), entries.about[0])),
        clearance_used(start, end, &entries), splat(INFINITY));
    lane_mask eligible = mask_without(leafless, lanes_not_in(rays & (uint32_t)(group->keyed >> first)));
    lane_mask holds = mask_and(mask_and(eligible, was_clear), lane_less(used, splat(CLEARANCE_HOLDS)));
    lanes radius = lane_where(
        mask_without(mask_and(eligible, lane_disjoint(lane_load(group->flags + first), splat_bits(VOLLEY_SKIP_LEVEL))),
                     holds),
        radii_to_seek(list->cache, hashes, was_clear, move, entries.corner[3], used));
    *proven |= (uint64_t)(mask_bits(holds) & left) << first;
    left &= state->object_counts[OTHER_BVH] ? ALL_LANES : ~mask_bits(holds);

    lanes flags = lane_or(lane_where(holds, splat_bits(LEVEL_IS_CLEAR)),
                          lane_where(lane_less(splat(0), radius), splat_bits(SEEKS_CLEARANCE)));
    flags =
        lane_or(flags, lane_where(lanes_not_in(~(uint32_t)(found->by_sectors >> first)), splat_bits(KEYED_BY_SECTORS)));
    enqueue(queue,
            (const lanes[PENDING_WORDS]){lane_load(group->requests + first), hashes,
                                         lane_and(entries.about[1], splat_bits(OCCLUDER_INDEX)), entries.about[2],
                                         t_definite, lane_load(group->t_max + first), radius, flags},
            left);
    list->stats->occluder_tries += count_lanes(left & ~mask_bits(leafless));
}

ALWAYS_INLINE void try_cache(const trace_list *list, request_group *group, request_queue *queue) {
    group_entries found;
    uint64_t blocked = 0, proven = 0;
    found.by_sectors = list->sectors ? key_by_sectors(group, list->sectors) : 0;
    look_up_group(group, list->cache, &found);
    for (uint32_t first = 0; first < group->count; first += LANES)
        try_entries(list, group, &found, first, queue, &blocked, &proven);

    // The outcomes of those that are walked are written again.
    uint8_t *outcomes = list->outcomes;
    if (list->indices) {
        for (uint32_t i = 0; i < group->count; i++)
            outcomes[group->requests[i]] = VOLLEY_HIT;
    } else {
        memset(outcomes + group->requests[0], VOLLEY_HIT, group->count);
    }
    FOR_EACH_BIT (i, proven) {
        outcomes[group->requests[i]] = VOLLEY_CLEAR;
    }
    statistics *stats = list->stats;
    stats->candidates += count_bits(blocked);
    stats->occluder_tries += count_bits(blocked);
    stats->occluder_hits += count_bits(blocked);
    stats->sector_tries += count_bits(found.by_sectors);
    stats->sector_hits += count_bits(found.by_sectors & blocked);
    stats->clearance_hits += count_bits(proven);
}

// Screens the list's next group, and enqueues the requests that have to be walked.
static NEVER_INLINE void screen_group(const trace_list *list, request_queue *queue) {
    request_group group;
    load_group(&group, list, queue->screened);
    queue->screened += group.count;
    if (list->outcomes && !list->of_sweeps && group.targeted)
        bound_by_targets(&group, list->state);
    if (list->cache && (group.keyed || list->sectors)) {
        try_cache(list, &group, queue);
    } else {
        for (uint32_t first = 0; first < group.count; first += LANES) {
            lanes none = splat_bits(0);
            enqueue(queue,
                    (const lanes[PENDING_WORDS]){lane_load(group.requests + first), none, none, none,
                                                 lane_load(group.t_definite + first), lane_load(group.t_max + first),
                                                 none, none},
                    (uint32_t)(group.valid >> first) & ALL_LANES);
        }
    }
    FOR_EACH_BIT (i, ~group.valid & UINT64_MAX >> (GROUP - group.count)) {
        vl_trace_singly(list, &(pending_trace){.request = group.requests[i]});
    }
}

#endif
