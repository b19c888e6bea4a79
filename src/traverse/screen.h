// What a list's requests go through before they are walked, a group at a time and across lanes. They are checked,
// any-hit rays are bounded by their targets, and those that their cached occluders block again are answered. Most sight
// rays end here.
#ifndef VOLLEY_TRAVERSE_SCREEN_H
#define VOLLEY_TRAVERSE_SCREEN_H

#include "simd/convex.h"
#include "simd/occluders.h"
#include "traverse/trace_list.h"

// A set of a group's requests is the bits of a word.
enum { GROUP = 64 };

// The arrays are filled up to a whole number of registers, by repeating the last request.
typedef struct request_group {
    _Alignas(CACHE_LINE) float t_definite[GROUP];
    float t_max[GROUP];
    const volley_ray *rays[GROUP];
    const occluder *occluders[GROUP];
    uint64_t hashes[GROUP];
    uint32_t requests[GROUP];
    uint32_t count, padded_count;
    uint64_t valid, targeted, by_sectors;
} request_group;

// Repeats a list's last item until its length is a whole number of registers.
#define PAD_TO_LANES(items, count)                                                                                     \
    for (uint32_t padding = (count); padding % LANES; padding++)                                                       \
    (items)[padding] = (items)[(count)-1]

ALWAYS_INLINE bool same_options(const volley_filter *a, const volley_filter *b) {
    return a->objects == b->objects &&
           !((a->flags ^ b->flags) | (a->object_count ^ b->object_count) | (a->reserved ^ b->reserved));
}

ALWAYS_INLINE void load_group(request_group *self, const trace_list *list, uint32_t place) {
    uint32_t count = self->count = (uint32_t)min_size(list->count - place, GROUP);
    uint32_t padded_count = self->padded_count = (count + LANES - 1) / LANES * LANES;
    const trace_list own = *list;
    for (uint32_t i = 0; i < padded_count; i++)
        self->requests[i] = request_index(&own, place + (i < count ? i : count - 1));
    for (uint32_t i = 0; i < padded_count; i++)
        self->rays[i] = request_at(&own, self->requests[i]);
    uint64_t valid = 0, plain = 0, untargeted = 0, all = UINT64_MAX >> (GROUP - count);
    for (uint32_t first = 0; first < count; first += LANES) {
        lanes3 start, end;
        lanes head[4], tail[4];
        gather_ends(self->rays + first, &start, &end);
        gather_fields(self->rays + first, offsetof(volley_ray, filter.mask), head);
        gather_fields(self->rays + first, offsetof(volley_ray, filter.reserved) - 3 * sizeof(float), tail);
        valid |= (uint64_t)mask_bits(mask_and(within_range(start), within_range(end))) << first;
        plain |= (uint64_t)mask_bits(lane_is_zero(lane_or(head[1], lane_or(tail[2], tail[3])))) << first;
        untargeted |= (uint64_t)mask_bits(lane_is_zero(head[3])) << first;
        lane_store(self->t_definite + first, splat(1));
        lane_store(self->t_max + first, splat(1));
    }
    // Neighbours mostly share their flags and their list.
    const volley_filter *checked = NULL;
    FOR_EACH_BIT (i, all & ~plain) {
        const volley_filter *filter = &self->rays[i]->filter;
        if ((checked && same_options(filter, checked)) || vl_filter_is_valid(list->state, filter))
            checked = filter;
        else
            valid &= ~(1ull << i);
    }
    self->valid = valid & all;
    self->targeted = self->valid & ~untargeted;
    self->by_sectors = 0;
}

static_assert(offsetof(volley_filter, flags) == 4 && offsetof(volley_filter, target_entity) == 12 &&
                  offsetof(volley_filter, reserved) == offsetof(volley_filter, object_count) + 4,
              "A filter is loaded as two rows of four words");

// Finds, for each ray, two times between which it meets its target entity. A hit before the first blocks it, and
// nothing after the second does, so only a hit between them needs the exact time. Each pass takes one step along every
// ray's chain in the table of entities.
static NEVER_INLINE void bound_by_targets(request_group *self, const snapshot *state) {
    uint32_t places[GROUP], links[GROUP], count = 0;
    FOR_EACH_BIT (i, state->bucket_count ? self->targeted : 0) {
        places[count] = (uint32_t)i;
        links[count] = bucket_head(state, bucket_of(self->rays[i]->filter.target_entity, state->bucket_count));
        count += links[count] != 0;
    }
    const volley_ray *rays[2 * GROUP];
    const hot_data *objects[2 * GROUP];
    uint32_t owners[2 * GROUP], found = 0;
    while (count) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t place = places[i], index = links[i] - 1, next = cold_at(state, index)->next_in_bucket;
            const hot_data *object = objects[found] = hot_at(state, index);
            rays[found] = self->rays[owners[found] = place];
            found += (object->entity == self->rays[place]->filter.target_entity) & (object->contents != 0) &
                     !(object->flags & (VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED));
            places[left] = place;
            links[left] = next;
            left += next != 0;
        }
        count = left;
        if (count && found < GROUP)
            continue;
        PAD_TO_LANES(rays, found);
        PAD_TO_LANES(objects, found);
        _Alignas(CACHE_LINE) float earliest[2 * GROUP], latest[2 * GROUP];
        for (uint32_t first = 0; first < found; first += LANES) {
            entry_bounds times = enter_convex_objects(rays + first, objects + first);
            lane_store(earliest + first, times.earliest);
            lane_store(latest + first, times.latest);
        }
        for (uint32_t i = 0; i < found; i++) {
            self->t_definite[owners[i]] = min_f(self->t_definite[owners[i]], earliest[i]);
            self->t_max[owners[i]] = min_f(self->t_max[owners[i]], latest[i]);
        }
        found = 0;
    }
}

// Keys made from sectors have this bit. A caller's key that has it too can only cost time.
#define SECTOR_KEY (1ull << 63)

// Returns whether any request has a key.
ALWAYS_INLINE bool look_up_group(request_group *self, const trace_list *list) {
    const occluder_table table = list->cache->table;
    uint64_t any_key = 0;
    for (uint32_t i = 0; i < self->padded_count; i++)
        any_key |= self->hashes[i] = occluder_hash(self->rays[i]->key);
    for (uint32_t i = 0; list->sectors && i < self->count; i++) {
        const volley_ray *ray = self->rays[i];
        if (ray->key)
            continue;
        self->by_sectors |= 1ull << i;
        any_key |= self->hashes[i] =
            occluder_hash(SECTOR_KEY | (uint64_t)sector_of(list->sectors, ray->start) << MAX_SECTOR_BITS |
                          sector_of(list->sectors, ray->end));
    }
    for (uint32_t i = 0; any_key && i < self->padded_count; i++)
        PREFETCH(self->occluders[i] = look_up_occluder(&table, self->hashes[i]));
    for (uint32_t i = 0; any_key && i < self->count; i++)
        note_key_in_use(list->cache, &table, self->hashes[i]);
    return any_key != 0;
}

// The rays that their occluders block again.
ALWAYS_INLINE uint64_t test_occluders(const request_group *self, const snapshot *state) {
    uint64_t crossed = 0;
    for (uint32_t first = 0; first < self->count; first += LANES) {
        lane_rays rays = gather_rays(self->rays + first);
        lanes filter[4];
        gather_fields(self->rays + first, offsetof(volley_ray, filter.mask), filter);
        crossed |= (uint64_t)mask_bits(blocked_by_occluders(
                       rays.from, rays.move, lane_load(self->t_definite + first),
                       lane_disjoint(filter[1], splat_bits(VOLLEY_CULL_BACK_FACES)), self->occluders + first))
                   << first;
    }
    uint64_t blocked = crossed &= self->valid;
    FOR_EACH_BIT (i, crossed) {
        const occluder *cached = self->occluders[i];
        const hot_data *object = cached->object < state->index_count ? hot_at(state, cached->object) : NULL;
        object_filter filter = filter_of(state, &self->rays[i]->filter, VOLLEY_OBJECT_NOT_TRACED);
        if (!object || !occluder_is_fresh(state, cached, object) || !(cached->contents & filter.mask) ||
            !filter_admits(state, &filter, object, cached->object))
            blocked &= ~(1ull << i);
    }
    return blocked;
}

// Screens the group of requests from `place` on. Lists those that have to be walked, and returns how many.
static NEVER_INLINE uint32_t screen_group(const trace_list *list, uint32_t place, pending_trace *pending) {
    static const occluder none;
    request_group self;
    load_group(&self, list, place);
    bool any_rays = list->outcomes && !list->of_sweeps;
    if (any_rays && self.targeted)
        bound_by_targets(&self, list->state);
    bool keyed = list->cache && look_up_group(&self, list);
    uint64_t blocked = keyed && any_rays ? test_occluders(&self, list->state) : 0;

    // The others' outcomes are written again when they have been walked.
    uint8_t *outcomes = list->outcomes;
    for (uint32_t i = 0; blocked && i < self.count; i++)
        outcomes[self.requests[i]] = VOLLEY_HIT;
    FOR_EACH_BIT (i, ~self.valid & UINT64_MAX >> (GROUP - self.count)) {
        vl_trace_singly(list, &(pending_trace){.request = self.requests[i]});
    }
    uint32_t count = 0, tries = count_bits(blocked);
    FOR_EACH_BIT (i, self.valid & ~blocked) {
        const occluder *cached = keyed ? self.occluders[i] : &none;
        pending[count++] =
            (pending_trace){keyed ? self.hashes[i] : 0, self.requests[i], cached->object,          cached->leaf,
                            self.t_definite[i],         self.t_max[i],    self.by_sectors >> i & 1};
        tries += cached->leaf != 0;
    }
    list->stats->candidates += count_bits(blocked);
    list->stats->occluder_tries += tries;
    list->stats->occluder_hits += count_bits(blocked);
    list->stats->sector_tries += count_bits(self.by_sectors);
    list->stats->sector_hits += count_bits(self.by_sectors & blocked);
    return count;
}

#endif
