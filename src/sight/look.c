// Lets some observers look. An observer's points are culled by its view and then by its shadows. Only those that are
// left become rays, and those of several observers are traced together.
#include "core/sort.h"
#include "sight/sight.h"

// An observer takes about as long as this many rays, beside its own. Under a budget, a slice goes on while it has time
// for the second number.
enum { RAYS_PER_OBSERVER = 4, LEAST_RAYS = 48 };

typedef struct looker {
    volley_sight *sight;
    scratch *room;
    run run;
    uint32_t *places;
    size_t pending, owner_count; // Rays that wait to be traced, and the observers whose last rays are among them
    size_t found_count;          // Of the observer whose rays are still coming
    size_t ray_count, keyed_count;

    // Under a budget: the rays that it has time for before it reads the clock again, and those since it last did.
    size_t allowed, spent;
    uint64_t read_at;
} looker;

static scratch *claim_scratch(const volley_sight *self) {
    for (size_t i = 0; i < self->scratch_count; i++)
        if (!atomic_exchange_explicit(&scratch_at(self, i)->in_use, true, memory_order_acquire))
            return scratch_at(self, i);
    return NULL;
}

// ---- Tracing

static void add_shadows(looker *self, const watcher *own, size_t first, size_t end) {
    scratch *room = self->room;
    shadow_list *shadows = shadows_of(&self->sight->watchers, own);
    if (!shadows || !self->run.cache)
        return;
    // Most rays that one occluder blocks come soon after each other.
    uint64_t added[4] = {0};
    primitive_slot *blockers = room->blockers + first;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        const primitive_slot blocker = blockers[count] = room->blockers[i];
        const uint32_t hash = (blocker.leaf + (blocker.object << 12)) * 0x9e3779b1u >> 24;
        count += (blocker.object != NO_INDEX) & ~(added[hash / 64] >> hash % 64);
        added[hash / 64] |= 1ull << hash % 64;
    }
    vl_add_shadows(self->run.cache, self->run.state, shadows, blockers, count);
}

// The rays after the last owner's are those of `unfinished`.
static void trace_pending(looker *self, const watcher *unfinished) {
    scratch *room = self->room;
    memset(room->blockers, 0xff, self->pending * sizeof *room->blockers);
    vl_trace_list(&(trace_list){.state = self->run.state,
                                .stats = &self->run.stats,
                                .cache = self->sight->uses_keys ? self->run.cache : NULL,
                                .requests = (const char *)room->rays,
                                .request_size = sizeof(volley_ray),
                                .count = (uint32_t)self->pending,
                                .request_count = (uint32_t)self->pending,
                                .outcomes = room->outcomes,
                                .blockers = room->blockers});
    const target_point *points = self->sight->targets.points.data;
    size_t count = self->found_count, first = 0, first_found = 0;
    for (size_t i = 0, pending = self->pending; i < pending; i++) {
        room->found_before[i] = (uint32_t)count;
        room->found[count] = (uint64_t)points[room->sources[i]].key << 32 | room->sources[i];
        count += room->outcomes[i] == VOLLEY_CLEAR;
    }
    room->found_before[self->pending] = (uint32_t)count;
    for (size_t i = 0; i < self->owner_count; i++) {
        watcher *own = watcher_at(self->sight, room->owners[i].rank);
        const size_t end = room->owners[i].end, end_found = room->found_before[end];
        add_shadows(self, own, first, end);
        FOR_THIS_ISA(list_fresh)(self->sight, &self->run, own, room->found + first_found, end_found - first_found);
        self->ray_count += own->state == HAS_LOOKED ? room->owners[i].ray_count : 0; // Or else it looks again
        first = end;
        first_found = end_found;
    }
    if (unfinished)
        add_shadows(self, unfinished, first, self->pending);
    self->found_count = count - first_found;
    if (first_found)
        memmove(room->found, room->found + first_found, self->found_count * sizeof *room->found);
    self->pending = self->owner_count = 0;
}

// Returns how many of the points are of the observer's own entity.
static size_t add_rays(looker *self, const watcher *own, volley_filter filter, bool has_keys, size_t count) {
    scratch *room = self->room;
    const target_point *points = self->sight->targets.points.data;
    // Where no object has an entity, rays that name none are quicker.
    const uint32_t entities = self->run.state->bucket_count || self->run.state->owned_count ? UINT32_MAX : 0;
    const uint32_t words[4] = {filter.mask, filter.flags & (entities | ~VOLLEY_MASK_TARGET),
                               filter.pass_entity & entities};
    const four eye = four_of_point(observer_of(self->sight, own)->eye),
               head = four_of(float_of_bits(words[0]), float_of_bits(words[1]), float_of_bits(words[2]), 0);
    const uint64_t key = own->id * 0xd6e8feb86659fd93u + 1, key_bits = has_keys ? UINT64_MAX : 0;
    size_t added = 0;
    for (size_t done = 0; done < count;) {
        if (self->pending == RAYS_AT_ONCE)
            trace_pending(self, own);
        size_t pending = self->pending;
        for (const size_t end = min_size(count, done + RAYS_AT_ONCE - pending); done < end; done++) {
            const target_point *point = points + (room->sources[pending] = self->places[done]);
            volley_ray *ray = &room->rays[pending];
            // Each of these writes a word too many, which the next field then takes.
            four_store(&ray->start, eye);
            four_store(&ray->end, four_load(&point->at));
            ray->key = key_bits & (key + ((uint64_t)point->id << POINT_BITS | point->key % VOLLEY_MAX_TARGET_POINTS));
            four_store(&ray->filter, head);
            four_store(&ray->filter.target_entity + 1, four_splat(0));
            ray->filter.target_entity = point->entity & entities;
            pending += (point->entity != filter.pass_entity) | !filter.pass_entity;
        }
        added += pending - self->pending;
        self->pending = pending;
    }
    self->keyed_count += has_keys ? added : 0;
    return count - added;
}

// ---- A budget

// It takes half of the time that is left, since some rays take longer than others.
static void read_clock(looker *self) {
    const uint64_t now = vl_clock(), deadline = self->sight->deadline;
    float *ray_time = &self->room->ray_time;
    if (self->spent)
        *ray_time = max_f((float)(now - self->read_at) / (float)self->spent, *ray_time / 2);
    self->read_at = now;
    self->spent = 0;
    self->allowed = now < deadline ? (size_t)min_f((float)(deadline - now) / *ray_time / 2, 0x1p30f) : 0;
}

// Keeps the points of the next few targets that are not more than `allowed`, or else of the next one.
static size_t take_next_targets(const looker *self, watcher *own, size_t count) {
    enum { BINS = 256 };
    const target_set *targets = &self->sight->targets;
    const target_point *points = targets->points.data;
    const uint64_t *order = targets->order.data;
    const size_t ranks = targets->now.count;
    size_t first = vl_lower_bound(order, ranks, (uint64_t)own->next_id << 32), end = ranks, kept = 0;
    for (size_t i = 0; i < count; i++) {
        self->places[kept] = self->places[i];
        kept += points[self->places[i]].key >> POINT_BITS >= first;
    }
    while (kept > max_size(2 * self->allowed, VOLLEY_MAX_TARGET_POINTS)) {
        const size_t width = divide_up(end - first, BINS);
        uint32_t counts[BINS] = {0};
        for (size_t i = 0; i < kept; i++)
            counts[((points[self->places[i]].key >> POINT_BITS) - first) / width]++;
        size_t bins = 0;
        for (size_t sum = 0; !sum || sum + counts[bins] <= self->allowed; bins++) {
            first += sum || counts[bins] ? 0 : width;
            end = sum ? end + width : first + width;
            sum += counts[bins];
            if (bins + 1 == BINS)
                break;
        }
        count = kept;
        kept = 0;
        for (size_t i = 0; i < count; i++) {
            self->places[kept] = self->places[i];
            kept += points[self->places[i]].key >> POINT_BITS < end;
        }
    }
    own->first_id = own->next_id;
    own->last_id = end < ranks ? (uint32_t)(order[end] >> 32) - 1 : UINT32_MAX;
    return kept;
}

// ---- Observers

static void look(looker *self, uint32_t rank, const view_cone *view) {
    volley_sight *sight = self->sight;
    watcher *own = watcher_at(sight, rank);
    const volley_observer *observer = view->observer;
    // After a first look, shadows take most of the rays, whose keys would then only crowd the cache.
    const bool has_keys = own->ray_count != UNKNOWN_RAYS;
    size_t count = own->ray_count = (uint32_t)FOR_THIS_ISA(cull_points)(&sight->targets, view, self->places);
    own->first_id = 0;
    own->last_id = UINT32_MAX;
    if (sight->deadline && count > max_size(2 * self->allowed, 2 * (size_t)LEAST_RAYS))
        count = take_next_targets(self, own, count);
    self->spent += count + RAYS_PER_OBSERVER;
    const size_t in_view = count;
    volley_filter filter = filter_of_observer(sight, observer);
    filter.flags |= sight->frame.flags & VOLLEY_SIGHT_GRADED ? VOLLEY_SKIP_TRANSLUCENT : 0;
#ifdef VOLLEY_LANES
    shadow_list *shadows = shadows_of(&sight->watchers, own);
    if (sight->shadowed_rays && shadows && shadows->count && self->run.cache)
        count = FOR_THIS_ISA(cast_shadows)(
            &(shadow_caster){self->run.cache, self->run.state, &self->run.stats, shadows, observer->eye, filter},
            sight->targets.ends.data, self->places, count);
#endif
    const size_t own_points = add_rays(self, own, filter, has_keys, count);
    self->room->owners[self->owner_count].ray_count = (uint32_t)(in_view - own_points);
    self->room->owners[self->owner_count].rank = rank;
    self->room->owners[self->owner_count].end = (uint32_t)self->pending;
    if (++self->owner_count == RAYS_AT_ONCE)
        trace_pending(self, NULL);
}

// The first turn of a call is taken whatever the time.
static bool has_time(looker *self, size_t turn) {
    if (!self->sight->deadline || self->spent < self->allowed)
        return true;
    if (self->owner_count)
        trace_pending(self, NULL);
    read_clock(self);
    self->allowed = turn ? self->allowed : max_size(self->allowed, LEAST_RAYS);
    return 2 * self->allowed >= LEAST_RAYS;
}

// Each view is a long chain of steps, so several are worked out together. Those who come next are fetched meanwhile.
enum { AIMED_AT_ONCE = 8 };

static void aim_views(const volley_sight *self, const uint32_t *turns, size_t left, view_cone views[AIMED_AT_ONCE]) {
    assert(left > 0);
    for (size_t i = 0; i < left && i < AIMED_AT_ONCE; i++) {
        const char *soon =
            (const char *)observer_of(self, watcher_at(self, turns[min_size(i + AIMED_AT_ONCE, left - 1)]));
        PREFETCH(watcher_at(self, turns[min_size(i + 2 * (size_t)AIMED_AT_ONCE, left - 1)]));
        PREFETCH(soon);
        PREFETCH(soon + sizeof(volley_observer) - 1);
        FOR_THIS_ISA(aim_view)(&self->targets.grid, observer_of(self, watcher_at(self, turns[i])), &views[i]);
    }
}

// Slices are taken in no order, so each takes the next turns instead of its own.
void FOR_THIS_ISA(look)(void *sight, uint32_t slice) {
    (void)slice;
    looker self = {sight, claim_scratch(sight)};
    if (!self.room)
        return;
    volley_sight *own = self.sight;
    const uint32_t *turns = own->turns.data;
    const size_t first = atomic_fetch_add_explicit(&own->next_turn, own->turns_per_slice, memory_order_relaxed),
                 end = min_size(first + own->turns_per_slice, own->turn_count);
    self.run = workspace_run(&own->space);
    self.places = (uint32_t *)(self.room->found + own->targets.row_length + RAYS_AT_ONCE);
    view_cone views[AIMED_AT_ONCE];
    for (size_t turn = first; turn < end && has_time(&self, turn); turn++) {
        if ((turn - first) % AIMED_AT_ONCE == 0)
            aim_views(own, turns + turn, end - turn, views);
        look(&self, turns[turn], &views[(turn - first) % AIMED_AT_ONCE]);
    }
    if (self.owner_count)
        trace_pending(&self, NULL);
    atomic_fetch_add_explicit(&own->ray_count, self.ray_count, memory_order_relaxed);
    atomic_fetch_add_explicit(&own->keyed_count, self.keyed_count, memory_order_relaxed);
    atomic_store_explicit(&self.room->in_use, false, memory_order_release);
    vl_workspace_count(&own->space, &self.run.stats);
}
