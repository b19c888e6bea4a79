// A call of sight as a job.
#include "sight/sight.h"
#include "area/graph.h"
#include "core/sized.h"
#include "core/sort.h"
#include "world/world.h"

enum {
    PAIRS_PER_SLICE = 512,
    SLICES_WORTH_SHARING = 8,
    TARGETS_WORTH_SHARING = 4096,
    TARGETS_WORTH_PREFETCHING = 4096,
    OBSERVERS_WORTH_SORTING = 2048
};

volley_status volley_sight_create(const volley_batch_desc *desc, volley_sight **sight) {
    if (!sight)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    void *created = NULL;
    volley_status status = vl_workspace_create(desc, sizeof **sight, &created);
    *sight = created;
    if (created)
        (*sight)->space.job.name = "Volley sight";
    return status;
}

void volley_sight_destroy(volley_sight *sight) {
    if (!sight)
        return;
    buffer *buffers[] = {&sight->observer_order,  &sight->target_order,  &sight->view_cones,  &sight->aabbs,
                         &sight->nodes,           &sight->pairs,         &sight->points_seen, &sight->seen.items,
                         &sight->next_seen.items, &sight->entered.items, &sight->left.items,  &sight->scratches,
                         &sight->turns,           &sight->observers,     &sight->targets,     &sight->answers,
                         &sight->last_answers,    &sight->urgent,        &sight->grades};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&sight->space.allocator, buffers[i]);
    vl_workspace_destroy(&sight->space, sizeof *sight);
}

static phase end_with(volley_sight *self, volley_status outcome, volley_status *status) {
    *status = outcome;
    (void)vl_workspace_finish(&self->space, atomic_load_explicit(&self->ray_count, memory_order_relaxed));
    return (phase){0};
}

// Runs `run` on `count` slices, or on none, and then goes on to the next step.
static phase then(volley_sight *self, void (*run)(void *, uint32_t), size_t count, bool worth_sharing,
                  phase (*step)(volley_sight *, volley_status *)) {
    self->step = step;
    return count ? (phase){run, (uint32_t)count, worth_sharing} : planning_phase();
}

static phase compare(volley_sight *self, volley_status *status) {
    if (!vl_sight_compare(self))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    recorder *capture = recorder_of(self->space.view);
    volley_sight_results results = vl_sight_results(self);
    if (capture)
        capture->sighted(capture, self->space.view, &self->frame, &results);
    return end_with(self, VOLLEY_OK, status);
}

// A slice builds its rays in the first scratch that no other is using, so the same few stay in cache. There is one for
// each of the pool's threads, and enough for a typical job system. A slice that finds none makes do with its stack.
enum { RAYS_AT_ONCE = 544, JOB_SYSTEM_SCRATCHES = 32 };

typedef struct ray_scratch {
    volley_ray rays[RAYS_AT_ONCE];
    uint16_t sources[RAYS_AT_ONCE]; // Each ray's pair and point
    uint8_t outcomes[RAYS_AT_ONCE];
    _Alignas(CACHE_LINE) atomic_bool in_use;
} ray_scratch;

static ray_scratch *claim_scratch(volley_sight *self) {
    ray_scratch *scratches = self->scratches.data;
    for (size_t i = 0; i < self->scratch_count; i++)
        if (!atomic_exchange_explicit(&scratches[i].in_use, true, memory_order_acquire))
            return &scratches[i];
    return NULL;
}

static bool reserve_scratches(volley_sight *self, size_t slices) {
    size_t count = min_size(slices, max_size(self->space.workers.desc.thread_count, JOB_SYSTEM_SCRATCHES));
    if (count * sizeof(ray_scratch) > self->scratches.bytes) {
        vl_buffer_release(&self->space.allocator, &self->scratches);
        if (!vl_buffer_reserve(&self->space.allocator, &self->scratches, count, sizeof(ray_scratch)))
            return false;
    }
    for (self->scratch_count = 0; self->scratch_count < count; self->scratch_count++)
        atomic_init(&((ray_scratch *)self->scratches.data)[self->scratch_count].in_use, false);
    return true;
}

// These loops do not branch, so their cache misses overlap. Those of the loop that builds the rays would not.
ALWAYS_INLINE void prefetch_pairs(const volley_sight *self, const uint64_t *pairs, size_t count) {
    for (size_t pair = 0; pair < count; pair++) {
        PREFETCH(observer_at(self, pairs[pair] >> 32));
        PREFETCH(target_at(self, (uint32_t)pairs[pair]));
    }
    for (size_t pair = 0; pair < count; pair++)
        PREFETCH(target_at(self, (uint32_t)pairs[pair])->points);
}

static void trace_slice(void *owner, uint32_t slice) {
    volley_sight *self = owner;
    size_t first = (size_t)slice * PAIRS_PER_SLICE, pair_count = min_size(PAIRS_PER_SLICE, self->pair_count - first);
    const uint64_t *pairs = (const uint64_t *)self->pairs.data + first;
    uint32_t *points_seen = (uint32_t *)self->points_seen.data + first;
    run run = workspace_run(&self->space);
    ray_scratch *scratch = claim_scratch(self);
    volley_ray few[VOLLEY_MAX_TARGET_POINTS], *rays = scratch ? scratch->rays : few;
    size_t room = scratch ? RAYS_AT_ONCE : COUNT_OF(few);
    volley_ray model = {{0}};
    uint16_t few_sources[COUNT_OF(few)], *sources = scratch ? scratch->sources : few_sources;
    uint8_t few_outcomes[COUNT_OF(few)], *outcomes = scratch ? scratch->outcomes : few_outcomes;
    static_assert(PAIRS_PER_SLICE * VOLLEY_MAX_TARGET_POINTS <= UINT16_MAX + 1, "A source fits");
    if (self->frame.target_count >= TARGETS_WORTH_PREFETCHING)
        prefetch_pairs(self, pairs, pair_count);
    uint64_t observer_rank = UINT64_MAX;
    for (size_t pair = 0; pair < pair_count;) {
        size_t count = 0;
        for (; pair < pair_count && count + VOLLEY_MAX_TARGET_POINTS <= room; pair++) {
            if (pairs[pair] >> 32 != observer_rank)
                model = ray_of(self, observer_at(self, observer_rank = pairs[pair] >> 32));
            const volley_target *target = target_at(self, (uint32_t)pairs[pair]);
            FOR_EACH_BIT (point, points_seen[pair]) {
                rays[count] = model;
                aim_ray(&rays[count], target, (uint32_t)point);
                sources[count++] = (uint16_t)(pair * VOLLEY_MAX_TARGET_POINTS + point);
            }
        }
        volley_query query = volley_any_rays(rays, count, outcomes);
        (void)vl_run_requests(&run, &query, NULL, 0, count);
        for (size_t i = 0; i < count; i++)
            points_seen[sources[i] / VOLLEY_MAX_TARGET_POINTS] ^= (uint32_t)(outcomes[i] != VOLLEY_CLEAR)
                                                                  << sources[i] % VOLLEY_MAX_TARGET_POINTS;
    }
    if (scratch)
        atomic_store_explicit(&scratch->in_use, false, memory_order_release);
    vl_workspace_count(&self->space, &run.stats);
}

static phase trace_pairs(volley_sight *self, volley_status *status) {
    size_t slices = divide_up(self->pair_count, PAIRS_PER_SLICE),
           rays = atomic_load_explicit(&self->ray_count, memory_order_relaxed);
    if (!reserve_scratches(self, slices) ||
        !vl_occluders_prepare(&self->space.cache, &self->space.allocator, self->space.view, rays, rays,
                              self->space.desc.max_occluders) ||
        (is_graded(self) && !vl_sight_order_pairs(self)))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    if (is_graded(self))
        return then(self, vl_sight_grade_pairs, divide_up(self->urgent_count, URGENT_PER_SLICE),
                    slices >= SLICES_WORTH_SHARING / 2, compare);
    return then(self, trace_slice, slices, slices >= SLICES_WORTH_SHARING, compare);
}

static phase list_candidates(volley_sight *self, volley_status *status);

// The pairs mostly fit the room that the last call left. If they do not, they have at least been counted.
static phase check_room(volley_sight *self, volley_status *status) {
    uint64_t claimed = atomic_load_explicit(&self->claimed_pairs, memory_order_relaxed);
    if (claimed > INT32_MAX)
        return end_with(self, VOLLEY_ERROR_TOO_LARGE, status);
    self->pair_count = (size_t)claimed;
    return claimed <= self->pair_room ? trace_pairs(self, status) : list_candidates(self, status);
}

static phase list_candidates(volley_sight *self, volley_status *status) {
    if (!vl_buffer_reserve(&self->space.allocator, &self->pairs, self->pair_count, sizeof(uint64_t)) ||
        !vl_buffer_reserve(&self->space.allocator, &self->points_seen, self->pair_count, sizeof(uint32_t))) {
        self->pair_count = 0; // Or a smaller frame would be asked for as much
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    }
    self->pair_room = min_size(self->pairs.bytes / sizeof(uint64_t), self->points_seen.bytes / sizeof(uint32_t));
    atomic_store_explicit(&self->claimed_pairs, 0, memory_order_relaxed);
    atomic_store_explicit(&self->ray_count, 0, memory_order_relaxed);
    size_t slices = divide_up(self->frame.observer_count, OBSERVERS_PER_SLICE);
    return then(self, vl_sight_list_candidates, slices,
                slices >= SLICES_WORTH_SHARING || self->pair_count >= (size_t)SLICES_WORTH_SHARING * PAIRS_PER_SLICE,
                check_room);
}

// Neighbours see the same targets through the same nodes. Among many observers, those stay in cache only if the
// neighbours take their turns together.
static void order_turns(volley_sight *self) {
    volley_binning binning = self->space.desc.binning;
    size_t count = self->frame.observer_count;
    bool sorts = binning == VOLLEY_BIN_ALWAYS || (binning == VOLLEY_BIN_AUTO && count >= OBSERVERS_WORTH_SORTING);
    uint64_t *turns = self->turns.data;
    for (size_t rank = 0; rank < count; rank++)
        turns[rank] = rank;
    if (!sorts)
        return;
    sector_grid sectors;
    vl_lay_sectors(&self->space.view->state, MAX_SECTOR_BITS, &sectors);
    for (size_t rank = 0; rank < count; rank++)
        turns[rank] |= (uint64_t)vl_place_of_sector(&sectors, sector_of(&sectors, observer_at(self, rank)->eye)) << 32;
    vl_sort_keys(turns, count);
}

static phase check_observers(volley_sight *self, volley_status *status) {
    *status = VOLLEY_OK;
    for (size_t rank = 0; rank < self->frame.observer_count; rank++) {
        const volley_observer *observer = observer_at(self, rank);
        bool sits_out = observer->flags == VOLLEY_OBSERVER_SITS_OUT, valid = sits_out || vl_observer_is_valid(observer);
        ((view_cone *)self->view_cones.data)[rank] = (view_cone){.looks = valid && !sits_out};
        self->invalid_count += !valid;
    }
    order_turns(self);
    return list_candidates(self, status);
}

static phase build_bvh(volley_sight *self, volley_status *status) {
    *status = VOLLEY_OK;
    return then(self, vl_sight_build_subtree, vl_sight_gather_targets(self),
                self->frame.target_count >= TARGETS_WORTH_SHARING, check_observers);
}

static phase put_in_order(volley_sight *self, volley_status *status) {
    const volley_allocator *allocator = &self->space.allocator;
    size_t observers = self->frame.observer_count, targets = self->frame.target_count;
    // A node has at least half of its lanes in use, or is one of few at the top.
    if (!vl_buffer_reserve(allocator, &self->observer_order, observers, sizeof(uint64_t)) ||
        !vl_buffer_reserve(allocator, &self->turns, observers, sizeof(uint64_t)) ||
        !vl_buffer_reserve(allocator, &self->view_cones, observers, sizeof(view_cone)) ||
        !vl_buffer_reserve(allocator, &self->target_order, targets, sizeof(uint64_t)) ||
        !vl_buffer_reserve(allocator, &self->aabbs, targets + 1, sizeof(aabb)) ||
        !vl_buffer_reserve(allocator, &self->nodes, targets / (WIDTH / 2 - 1) + WIDTH, sizeof(float_node)))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    if (!vl_order_by_id(VOLLEY_ARRAY(self->frame.observers), observers, self->observer_order.data) ||
        !vl_order_by_id(VOLLEY_ARRAY(self->frame.targets), targets, self->target_order.data))
        return end_with(self, VOLLEY_ERROR_DUPLICATE, status);
    return then(self, NULL, 0, false, build_bvh);
}

static phase plan(void *owner, volley_status *status) {
    return ((volley_sight *)owner)->step(owner, status);
}

// Keeps the frame, with its arrays in the library's layout. False if there is no memory for that.
static bool take_frame(volley_sight *self, volley_sight_frame frame) {
    const volley_allocator *allocator = &self->space.allocator;
    frame.observers = vl_in_own_layout(SIZED(volley_observer), frame.observers, frame.observer_size,
                                       frame.observer_count, allocator, &self->observers);
    frame.targets = vl_in_own_layout(SIZED(volley_target), frame.targets, frame.target_size, frame.target_count,
                                     allocator, &self->targets);
    frame.observer_size = sizeof *frame.observers;
    frame.target_size = sizeof *frame.targets;
    self->frame = frame;
    return (frame.observers || !frame.observer_count) && (frame.targets || !frame.target_count);
}

volley_status volley_sight_begin(volley_sight *sight, const volley_view *view, const volley_sight_frame *frame,
                                 const volley_job_desc *desc, volley_job **job) {
    volley_sight_frame ours;
    if (!sight || !view || !frame || !job)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_read_sized(&ours, SIZED(volley_sight_frame), frame));
    if ((ours.observer_count && !ours.observers) || (ours.target_count && !ours.targets))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (ours.observer_count > VOLLEY_MAX_OBJECTS || ours.target_count > VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    TRY(vl_check_input(SIZED(volley_observer), ours.observers, ours.observer_size, ours.observer_count));
    TRY(vl_check_input(SIZED(volley_target), ours.targets, ours.target_size, ours.target_count));
    if (ours.reserved || (ours.flags & ~VOLLEY_SIGHT_GRADED) || !(ours.threshold >= 0 && ours.threshold <= 1) ||
        (ours.filter_flags & VOLLEY_ONLY_LISTED) ||
        !vl_filter_is_valid(&view->state, &(volley_filter){.flags = ours.filter_flags}))
        return VOLLEY_ERROR_BAD_OPTION;
    if (ours.areas)
        TRY(check_readable(ours.areas));
    TRY(vl_job_reserve(&sight->space.job, desc));
    if (!take_frame(sight, ours)) {
        vl_job_abandon(&sight->space.job);
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    }
    sight->step = put_in_order;
    sight->deadline = ours.budget && ours.budget < UINT64_MAX / 4000 ? vl_clock() + 1000 * ours.budget : 0;
    sight->invalid_count = 0;
    atomic_store_explicit(&sight->ray_count, 0, memory_order_relaxed);
    *job = &sight->space.job;
    vl_workspace_start(&sight->space, view, plan);
    return VOLLEY_OK;
}

volley_status volley_sight_update(volley_sight *sight, const volley_view *view, const volley_sight_frame *frame) {
    volley_job *job;
    TRY(volley_sight_begin(sight, view, frame, &vl_blocking_call, &job));
    return vl_workers_run(&sight->space.workers, job);
}

volley_status volley_sight_get_counters(const volley_sight *sight, volley_counters *counters) {
    if (!sight)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    return job_in_flight(&sight->space.job) ? VOLLEY_ERROR_BUSY
                                            : vl_write_sized(counters, &sight->space.counters, SIZED(volley_counters));
}
