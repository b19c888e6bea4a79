// Takes a list of traces through its stages. Its requests are loaded a group at a time. The occluder cache answers
// some, and some make packets. The rest join a wave as it has room, and their hits are written as they pile up. What is
// left for the single walk waits until the wave is over, since a job's stack has no room for both.
#include "trace/trace_list.h"
#include "traverse/wave.h"

// A wave takes no more groups once this many requests wait.
enum { NOTED_AT_ONCE = 32, ENOUGH_WAITING = 32, MOST_WAITING = ENOUGH_WAITING + GROUP + MAX_WALKS };

typedef struct stages {
    request_group group;
    union {
        blocked_rays blocked;
        struct {
            uint32_t notes[MOST_WAITING][2];             // Of the any-hit requests that wait
            walk_note walked[NOTED_AT_ONCE + LIST_ROOM]; // For the cache, which overlaps its misses if it gets many
            size_t walked_count;
        };
    };
    uint32_t waiting[MOST_WAITING];
    size_t waiting_count;
    const trace_list *list;
    uint32_t next_place;
} stages;

ALWAYS_INLINE void fetch_items(const void *items, size_t first, size_t size) {
    UNROLLED
    for (size_t offset = 0; offset < LANES * size; offset += CACHE_LINE)
        PREFETCH((const void *)((uintptr_t)items + first * size + offset));
}

// Fetches the results of a register of rays, and the requests that come a group later. Hits are written out of order
// and requests are read in bursts, so the processor foresees neither. Waiting for them took a tenth of the time.
ALWAYS_INLINE void fetch_ahead(const trace_list *list, const uint32_t requests[LANES]) {
    if (list->indices) {
        for (size_t lane = 0; !list->outcomes && list->hits.data && lane < LANES; lane++) {
            PREFETCH(list->hits.data + requests[lane] * list->hits.stride);
            PREFETCH(list->hits.data + requests[lane] * list->hits.stride + list->hits.size - 1);
        }
        return;
    }
    if (!list->raycasts)
        fetch_items(list->requests, (size_t)requests[0] + GROUP, sizeof(volley_ray));
    if (!list->outcomes && list->hits.data)
        fetch_items(list->hits.data, requests[0], sizeof(volley_hit));
    if (!list->outcomes && list->compact_hits.data)
        fetch_items(list->compact_hits.data, requests[0], sizeof(volley_raycast_hit));
}

// Returns the requests that it has traced.
static uint64_t trace_as_packet(stages *self, uint32_t first, uint32_t count) {
    const float *x = self->group.ends[0] + first;
    packet_slots found;
    found.count = count;
    if (first + count > self->group.count || x[0] != x[count - 1] ||
        !FOR_THIS_ISA(trace_packet)(&self->group, first, &found))
        return 0;
    for (uint32_t i = 0; i < count; i += LANES)
        fetch_ahead(self->list, self->group.requests + first + i);
    FOR_THIS_ISA(write_packet)(self->list, &self->group, first, &found, &self->blocked);
    return ((1ull << count) - 1) << first;
}

static NEVER_INLINE uint64_t trace_packets(stages *self) {
    uint64_t traced = 0;
    for (uint32_t first = 0; first < self->group.count; first += LEAST_IN_PACKET)
        for (uint32_t count = PACKET_RAYS; count >= LEAST_IN_PACKET && !(traced >> first & 1); count /= 2)
            traced |= trace_as_packet(self, first, count);
    return traced;
}

// Gives every request of the group the outcome that its occluder does. Those that are walked get theirs written again.
ALWAYS_INLINE void write_outcomes(const trace_list *list, const request_group *group, uint64_t blocked) {
    static_assert(VOLLEY_HIT == VOLLEY_CLEAR + 1, "A bit is the difference");
    uint8_t *outcomes = list->outcomes;
    uint32_t place = 0, first = group->requests[0];
    for (; !list->indices && place + 4 <= group->count; place += 4) {
        // The product has bit i of the four at the bottom of byte i.
        uint32_t bytes = ((uint32_t)(blocked >> place & 15) * 0x204081u & 0x1010101u) + VOLLEY_CLEAR * 0x1010101u;
        for (uint32_t i = 0; i < 4; i++)
            (outcomes + first + place)[i] = (uint8_t)(bytes >> 8 * i);
    }
    for (; place < group->count; place++)
        outcomes[group->requests[place]] = (uint8_t)(VOLLEY_CLEAR + (blocked >> place & 1));
}

ALWAYS_INLINE void leave_for_single_walk(stages *self, uint32_t request, uint32_t hash, uint32_t place) {
    assert(self->waiting_count < MOST_WAITING);
    if (self->list->outcomes) {
        self->notes[self->waiting_count][HASH_NOTE] = hash;
        self->notes[self->waiting_count][PLACE_NOTE] = place;
    }
    self->waiting[self->waiting_count++] = request;
}

// Moves the chosen requests to the front of those rows that a wave reads, so that they join it in full registers.
static uint64_t close_gaps(request_group *group, uint64_t chosen) {
    void *const rows[] = {group->ends[0],       group->ends[1],         group->ends[2],  group->ends[3],
                          group->ends[4],       group->ends[5],         group->masks,    group->flags,
                          group->pass_entities, group->target_entities, group->requests, group->notes[0],
                          group->notes[1]};
    size_t count = 0;
    for (size_t first = 0; first < group->count; first += LANES) {
        const lane_order order = order_of_chosen(chosen >> first & ALL_LANES);
        UNROLLED
        for (size_t row = 0; row < COUNT_OF(rows); row++)
            lane_store_in_order((uint32_t *)rows[row] + count, lane_load((uint32_t *)rows[row] + first), order);
        count += count_lanes(chosen >> first & ALL_LANES);
    }
    assert(count < GROUP);
    return (1ull << count) - 1;
}

// Loads the next group, and returns those of its requests that are left for a wave.
static uint64_t take_group(stages *self) {
    const trace_list *list = self->list;
    request_group *group = &self->group;
    FOR_THIS_ISA(load_group)(list, self->next_place, group);
    self->next_place += group->count;
    uint64_t left = group->valid;
    const bool has_targets = group->targeted && !list->of_sweeps && list->state->bucket_count;
    if (list->outcomes && list->cache && (group->keyed || list->sectors)) {
        if (has_targets)
            FOR_THIS_ISA(bound_by_targets)(group, group->targeted, true);
        const uint64_t blocked = FOR_THIS_ISA(try_occluders)(list->cache, group, list->sectors, list->of_sweeps);
        write_outcomes(list, group, blocked);
        left ^= blocked;
    }
    if (!list->outcomes)
        left ^= trace_packets(self);
    const bool is_too_few = list->of_sweeps || (list->count <= GROUP && count_bits(left) < LEAST_IN_WAVE);
    FOR_EACH_BIT (i, (~group->valid & UINT64_MAX >> (GROUP - group->count) % GROUP) | (is_too_few ? left : 0))
        leave_for_single_walk(self, group->requests[i], group->notes[HASH_NOTE][i], group->notes[PLACE_NOTE][i]);
    if (is_too_few)
        return 0;
    if (list->cache && (left & (left + 1)))
        left = close_gaps(group, left);
    if (has_targets)
        FOR_THIS_ISA(bound_by_targets)(group, left, false);
    return left;
}

// 1 or 0. GCC would turn a comparison into a branch, which cannot be predicted.
ALWAYS_INLINE uint32_t has_blocker(const wave_ray *ray) {
    static_assert(NO_INDEX == UINT32_MAX, "No index has its top bit");
    uint32_t bit = ~ray->traced.slot.object >> 31;
    KEEP_IN_REGISTER(bit);
    return bit;
}

// It takes the single walk to tell whether a hit at a ray's end is on the surface there.
ALWAYS_INLINE void write_blockers(stages *self, wave *rays, const uint32_t *offsets, size_t count) {
    uint8_t *outcomes = self->list->outcomes;
    primitive_slot *blockers = self->list->blockers;
    for (size_t i = 0; i < count; i++) {
        const wave_ray *ray = ray_at_offset(rays, offsets[i]);
        const uint32_t request = ray->traced.request, is_blocked = has_blocker(ray);
        const float fraction = (ray->limit - START) * ray->traced.step;
        outcomes[request] = (uint8_t)(VOLLEY_CLEAR + is_blocked);
        blockers[request] = ray->traced.slot;
        if (RARELY((bits_of_float(fraction) & (0 - is_blocked)) >= bits_of_float(NEAR_END)))
            leave_for_single_walk(self, request, 0, 0);
    }
}

static void finish_any_rays(stages *self, wave *rays, const uint32_t *offsets, size_t count) {
    const trace_list *list = self->list;
    uint8_t *outcomes = list->outcomes;
    size_t walked = self->walked_count;
    const size_t written = list->blockers ? count : 0, noted = list->cache ? count : 0;
    if (written)
        write_blockers(self, rays, offsets, count);
    for (size_t i = written; i < count; i++) {
        const wave_ray *ray = ray_at_offset(rays, offsets[i]);
        outcomes[ray->traced.request] = (uint8_t)(VOLLEY_CLEAR + has_blocker(ray));
    }
    for (size_t i = 0; i < noted; i++) {
        const wave_ray *ray = ray_at_offset(rays, offsets[i]);
        self->walked[walked] = (walk_note){{ray->notes[0], ray->notes[1]}, ray->traced.slot};
        walked += has_blocker(ray) & (ray->notes[HASH_NOTE] != 0);
    }
    self->walked_count = walked < NOTED_AT_ONCE ? walked : 0;
    if (walked >= NOTED_AT_ONCE)
        vl_note_walks(list->cache, list->state, self->walked, walked, list->stats);
}

static void take_round(stages *self, wave *rays, bool has_all_rays) {
    FOR_THIS_ISA(run_round)(rays, has_all_rays);
    uint32_t *finished = finished_rays(rays)->walks + rays->idle_count;
    const size_t done = finished_rays(rays)->count, count = done - rays->idle_count;
    // Rays leave as they join, a register at a time.
    if ((has_all_rays ? count : done) < LANES && done < rays->ray_count && !rays->given_up.count)
        return;
    for (size_t i = 0; i < rays->given_up.count; i++) {
        const wave_ray *ray = ray_at_offset(rays, rays->given_up.walks[i]);
        leave_for_single_walk(self, ray->traced.request, ray->notes[HASH_NOTE], ray->notes[PLACE_NOTE]);
    }
    if (self->list->outcomes)
        finish_any_rays(self, rays, finished, count);
    else if (count)
        FOR_THIS_ISA(write_traced)(self->list, rays->arena, finished, count, &self->blocked);
    free_finished(rays);
}

// It begins with those of the group that is loaded.
static NEVER_INLINE void run_wave(stages *self, uint64_t left) {
    const trace_list *list = self->list;
    wave rays;
    FOR_THIS_ISA(begin_wave)(&rays, list->state, filters_of(list), list->outcomes != NULL, list->stats);
    for (;; left = take_group(self)) {
        for (uint32_t first = 0; first < GROUP && left >> first; first += LANES) {
            const uint32_t chosen = (uint32_t)(left >> first) & ALL_LANES;
            while (!wave_has_room(&rays, count_lanes(chosen)))
                take_round(self, &rays, false);
            if (!chosen)
                continue;
            FOR_THIS_ISA(add_to_wave)(&rays, &self->group, first, chosen);
            fetch_ahead(list, self->group.requests + first);
        }
        if (self->next_place == list->count || self->waiting_count >= ENOUGH_WAITING)
            break;
    }
    while (!wave_is_empty(&rays))
        take_round(self, &rays, true);
}

void FOR_THIS_ISA(trace_staged)(const trace_list *list) {
    stages self;
    self.list = list;
    self.next_place = 0;
    self.blocked.count = 0;
    self.walked_count = 0;
    while (self.next_place < list->count) {
        self.waiting_count = 0;
        const uint64_t left = take_group(&self);
        if (left)
            run_wave(&self, left);
        for (size_t i = 0; i < self.waiting_count; i++)
            vl_trace_singly(&(listed_ray){list, self.waiting[i], self.notes[i]});
    }
    if (list->outcomes && self.walked_count)
        vl_note_walks(list->cache, list->state, self.walked, self.walked_count, list->stats);
    if (!list->outcomes && self.blocked.count)
        FOR_THIS_ISA(write_hits)(list, &self.blocked);
}
