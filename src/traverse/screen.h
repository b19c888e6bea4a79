// What a list's requests go through before they are walked, a group at a time and across lanes. Each is looked up in
// the occluder cache, and an any-hit ray is answered if its occluder blocks it again, or if its clearance still holds.
// Most sight rays end here. So do closest-hit rays that make packets.
#ifndef VOLLEY_TRAVERSE_SCREEN_H
#define VOLLEY_TRAVERSE_SCREEN_H

#include "simd/occluders.h"
#include "traverse/packet_walk.h"

// The requests that have been screened and wait for a walk: the words of pending_trace, and the times between which a
// ray meets its target.
enum { REQUEST_ROW, HASH_ROW, PLACE_ROW, FLAGS_ROW, T_DEFINITE_ROW, T_MAX_ROW, QUEUE_ROWS };

typedef struct request_queue {
    _Alignas(CACHE_LINE) uint32_t rows[QUEUE_ROWS][GROUP + MAX_WALKS + WIDTH];
    uint32_t count, screened;
    volley_ray *rooms; // For raycasts to be read into: a group of them, and then one for each walk
} request_queue;

typedef struct group_entries {
    _Alignas(CACHE_LINE) uint32_t hashes[GROUP];
    uint32_t places[GROUP]; // Among the cache's entries
    uint32_t rings[GROUP];  // WAS_CLEAR where the key's cell is for a clearance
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

// The place among the cache's entries that each cell leads to, or 0 if there is no cell or its entry is gone.
ALWAYS_INLINE lanes places_of(const cache_ring rings[RING_COUNT], uint32_t ring_size, lanes cells,
                              lane_mask of_clearance) {
    const cache_ring *first = &rings[OCCLUDER_RING], *second = &rings[CLEARANCE_RING];
    lanes age = lane_add_bits(
        cells, lane_select(of_clearance, splat_bits(0 - second->first_live), splat_bits(0 - first->first_live)));
    lane_mask live =
        lane_less_bits(lane_and(age, splat_bits(SERIAL_MASK)),
                       lane_select(of_clearance, splat_bits(second->live_count), splat_bits(first->live_count)));
    lanes place = lane_or(lane_and(cells, splat_bits(ring_size - 1)), lane_where(of_clearance, splat_bits(ring_size)));
    return lane_where(mask_without(live, lane_is_zero(cells)), lane_add_bits(place, splat_bits(1)));
}

// Each loop is done for the whole group before the next, so that its cache misses overlap.
ALWAYS_INLINE void look_up_group(const request_group *group, occluder_cache *cache, group_entries *found) {
    uint32_t *places = found->places;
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
    const cache_ring rings[RING_COUNT] = {cache->rings[0], cache->rings[1]};
    const uint32_t ring_size = cache->ring_size;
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
        lane_mask of_clearance = lane_has_bit(cells, 1u << SERIAL_BITS);
        lane_store(found->rings + first, lane_where(of_clearance, splat_bits(WAS_CLEAR)));
        lane_store(places + first, places_of(rings, ring_size, cells, of_clearance));
    }
}

// ---- Trying what was found

// Whether each entry is from a commit between `first` and the view's. The top bit makes a signed comparison an unsigned
// one.
ALWAYS_INLINE lane_mask made_since(const snapshot *state, uint64_t first, lanes entry_commits) {
    uint32_t span = (uint32_t)min_count(state->commit - first, 1u << 30);
    return lane_less_bits(lane_add_bits(entry_commits, splat_bits(span - (uint32_t)state->commit + 0x80000000u)),
                          splat_bits(span + 1 + 0x80000000u));
}

// Whether the level along each ray is as its entry knew it.
ALWAYS_INLINE lane_mask knows_level(const snapshot *state, lanes3 start, lanes3 end, lanes entry_commits) {
    lane_mask knows_all = made_since(state, state->level_edited_at, entry_commits);
    if (!state->level_changed_after)
        return knows_all;
    return mask_or(knows_all, mask_and(made_since(state, state->level_changed_after, entry_commits),
                                       miss_box(start, end, &state->level_changes)));
}

// The occluders in these lanes that are still as they were, and that their rays' filters admit.
static NEVER_INLINE uint32_t admit_singly(const request_group *group, const group_entries *found, uint32_t first,
                                          uint32_t chosen) {
    const snapshot *state = group->list->state;
    uint32_t admitted = 0;
    FOR_EACH_BIT (lane, chosen) {
        const cache_entry *entry = &group->list->cache->entries[found->places[first + lane]];
        uint32_t index = entry->occluder.object & OCCLUDER_INDEX;
        const hot_data *hot = index < state->index_count ? hot_at(state, index) : NULL;
        if (hot && occluder_is_fresh(state, entry, hot)) {
            object_filter filter = filter_of(state, &group->rays[first + lane]->filter, VOLLEY_OBJECT_NOT_TRACED);
            admitted |= (uint32_t)filter_admits(state, &filter, hot, index) << lane;
        }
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
        group->list->state->owned_count ? mask_without(usual, unrelated) : lane_same_bits(occluders->entity, pass);
    usual = mask_without(mask_and(usual, lane_has_bit(occluders->object, OCCLUDER_OF_LEVEL)),
                         mask_without(passes, lane_is_zero(pass)));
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

// Appends the chosen lanes of one register of the group.
ALWAYS_INLINE void enqueue(request_queue *queue, const request_group *group, uint32_t first, lanes hashes, lanes places,
                           lanes flags, uint32_t chosen) {
    const lanes rows[QUEUE_ROWS] = {
        lane_load(group->requests + first), hashes, places, flags, lane_load(group->t_definite + first),
        lane_load(group->t_max + first)};
    size_t count = queue->count;
    UNROLLED
    for (int row = 0; row < QUEUE_ROWS; row++)
        lane_store_chosen(&queue->rows[row][count], rows[row], chosen);
    queue->count = (uint32_t)count + count_lanes(chosen);
}

typedef struct group_verdicts {
    uint64_t blocked, proven; // By an occluder, and clear of the level by a clearance
    uint64_t tried;           // Had an occluder
} group_verdicts;

// Enqueues one register's requests, apart from those that their entries answer. Sweeps have only their occluders'
// leaves to go by.
ALWAYS_INLINE void try_entries(const request_group *group, const group_entries *found, uint32_t first,
                               request_queue *queue, group_verdicts *verdicts) {
    const trace_list *list = group->list;
    const cache_entry *entries[LANES];
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        entries[lane] = list->cache->entries + (found->places + first)[lane];
    lanes flags = lane_load(found->rings + first), filter_flags = lane_load(group->flags + first),
          masks = lane_load(group->masks + first);
    lane_occluders occluders;
    lane_clearances clearances;
    gather_entries(entries, lane_has_bit(flags, WAS_CLEAR), &occluders, &clearances);
    lanes3 start = load3(group->ends, first), end = load3(group->ends + 3, first);
    lane_mask leafless = lane_is_zero(occluders.leaf);
    lane_mask usual = mask_and(knows_level(list->state, start, end, occluders.commit),
                               lane_disjoint(filter_flags, splat_bits(VOLLEY_SKIP_LEVEL | VOLLEY_ONLY_LISTED)));
    uint32_t valid = (uint32_t)(group->valid >> first) & ALL_LANES, rays = list->of_sweeps ? 0 : valid;

    lane_mask holds =
        mask_and(mask_and(usual, lane_same_bits(lane_or(clearances.contents, masks), clearances.contents)),
                 within_clearances(start, end, &clearances));
    uint32_t proven = mask_bits(holds) & rays, clear = proven;
    if (list->state->object_counts[OTHER_BVH])
        clear &= mask_bits(miss_box(start, end, &list->state->bounds[OTHER_BVH]));

    uint32_t admitted = admit_across_lanes(group, first, &occluders, usual);
    lane_mask crosses =
        blocked_by_occluders(start, sub3(end, start), lane_load(group->t_definite + first),
                             lane_disjoint(filter_flags, splat_bits(VOLLEY_CULL_BACK_FACES)), &occluders);
    uint32_t crossed =
                 rays & mask_bits(mask_without(crosses, mask_or(leafless, lane_disjoint(occluders.contents, masks)))),
             blocked = crossed & admitted;

    flags = lane_or(lane_or(flags, lane_where(holds, splat_bits(list->of_sweeps ? 0 : LEVEL_IS_CLEAR))),
                    lane_select(leafless, splat_bits(0), splat_bits(HAS_OCCLUDER)));
    if (found->by_sectors)
        flags = lane_or(
            flags, lane_where(lanes_not_in(~(uint32_t)(found->by_sectors >> first)), splat_bits(KEYED_BY_SECTORS)));
    verdicts->tried |= (uint64_t)(valid & ~mask_bits(leafless)) << first;
    if (crossed != blocked)
        blocked |= admit_singly(group, found, first, crossed & ~blocked);
    enqueue(queue, group, first, lane_load(found->hashes + first), lane_load(found->places + first), flags,
            valid & ~blocked & ~clear);
    verdicts->blocked |= (uint64_t)blocked << first;
    verdicts->proven |= (uint64_t)proven << first;
}

// Gives every request of the group the outcome that its entry does. Those that are walked get theirs written again.
ALWAYS_INLINE void write_outcomes(const request_group *group, uint64_t blocked) {
    static_assert(VOLLEY_HIT == VOLLEY_CLEAR + 1, "A bit is the difference");
    uint8_t *outcomes = group->list->outcomes;
    uint32_t place = 0, first = group->requests[0];
    for (; !group->list->indices && place + 4 <= group->count; place += 4) {
        // The product has bit i of the four at the bottom of byte i.
        uint32_t bytes = ((uint32_t)(blocked >> place & 15) * 0x204081u & 0x1010101u) + VOLLEY_CLEAR * 0x1010101u;
        for (uint32_t i = 0; i < 4; i++)
            (outcomes + first + place)[i] = (uint8_t)(bytes >> 8 * i);
    }
    for (; place < group->count; place++)
        outcomes[group->requests[place]] = (uint8_t)(VOLLEY_CLEAR + (blocked >> place & 1));
}

ALWAYS_INLINE void try_cache(request_group *group, request_queue *queue) {
    const trace_list *list = group->list;
    group_entries found;
    group_verdicts verdicts = {0, 0, 0};
    uint32_t queued = queue->count;
    found.by_sectors = list->sectors && group->valid != group->keyed ? key_by_sectors(group, list->sectors) : 0;
    look_up_group(group, list->cache, &found);
    for (uint32_t first = 0; first < group->count; first += LANES)
        try_entries(group, &found, first, queue, &verdicts);
    write_outcomes(group, verdicts.blocked);

    statistics *stats = list->stats;
    stats->cache_answers += group->count - (queue->count - queued);
    stats->candidates += count_bits(verdicts.blocked);
    stats->occluder_tries += count_bits(verdicts.tried);
    stats->occluder_hits += count_bits(verdicts.blocked);
    stats->sector_tries += count_bits(found.by_sectors);
    stats->sector_hits += count_bits(found.by_sectors & verdicts.blocked);
    stats->clearance_hits += count_bits(verdicts.proven);
}

// Screens the list's next group, and enqueues the requests that have to be walked.
static NEVER_INLINE void screen_group(const trace_list *list, request_queue *queue) {
    request_group group;
    load_group(&group, list, queue->screened, queue->rooms);
    queue->screened += group.count;
    if (!list->of_sweeps && group.targeted && list->state->bucket_count)
        bound_by_targets(&group, list->state);
    if (list->cache && (group.keyed || list->sectors)) {
        try_cache(&group, queue);
    } else {
        uint64_t left = list->outcomes ? group.valid : group.valid & ~trace_packets(&group);
        for (uint32_t first = 0; left && first < group.count; first += LANES)
            enqueue(queue, &group, first, splat_bits(0), splat_bits(0), splat_bits(0),
                    (uint32_t)(left >> first) & ALL_LANES);
    }
    FOR_EACH_BIT (i, ~group.valid & UINT64_MAX >> (GROUP - group.count)) {
        write_invalid_request(list, group.requests[i], group.rays[i]);
    }
}

#endif
