// A call of sight as a job.
#include "sight/sight.h"
#include "area/graph.h"
#include "core/sized.h"
#include "world/world.h"

// A slice is some 50 microseconds of work. A blocking call on one thread takes it all as one.
enum { RAYS_PER_SLICE = 1024, SLICES_WORTH_SHARING = 6, JOB_SYSTEM_SCRATCHES = 32 };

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
    target_set *targets = &sight->targets;
    buffer *buffers[] = {&sight->observer_copies,
                         &sight->target_copies,
                         &targets->order,
                         &targets->now.entries,
                         &targets->last.entries,
                         &targets->points,
                         &targets->rows,
                         &targets->starts,
                         &targets->places,
                         &targets->ends,
                         &targets->areas,
                         &sight->observer_order,
                         &sight->watchers.items,
                         &sight->watchers.shadows,
                         &sight->last_watchers.items,
                         &sight->last_watchers.shadows,
                         &sight->turns,
                         &sight->sorted_turns,
                         &sight->scratches,
                         &sight->fresh.items,
                         &sight->fresh.grades,
                         &sight->seen.items,
                         &sight->seen.grades,
                         &sight->next_seen.items,
                         &sight->next_seen.grades,
                         &sight->entered.items,
                         &sight->left.items};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&sight->space.allocator, buffers[i]);
    vl_workspace_destroy(&sight->space, sizeof *sight);
}

static phase end_with(volley_sight *self, volley_status outcome, volley_status *status) {
    *status = outcome;
    (void)vl_workspace_finish(&self->space, atomic_load_explicit(&self->ray_count, memory_order_relaxed));
    return (phase){0};
}

static phase compare(volley_sight *self, volley_status *status) {
    const uint64_t began = self->deadline ? vl_clock() : 0;
    if (!vl_sight_compare(self))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    if (self->deadline) {
        self->list_times[1] = self->list_times[0];
        self->list_times[0] = vl_clock() - began;
    }
    self->last_keyed_count = atomic_load_explicit(&self->keyed_count, memory_order_relaxed);
    recorder *capture = recorder_of(self->space.view);
    volley_sight_results results = vl_sight_results(self);
    if (capture)
        capture->sighted(capture, self->space.view, &self->frame, &results);
    return end_with(self, VOLLEY_OK, status);
}

static bool works_alone(const volley_sight *self) {
    const volley_workers_desc *workers = &self->space.workers.desc;
    return self->space.job.blocking && workers->thread_count == 1 && !workers->enqueue;
}

// A slice takes the first scratch that no other is using, so the same few stay in cache. There is one for each of the
// pool's threads, or enough for a typical job system.
static bool reserve_scratches(volley_sight *self, size_t slices) {
    const volley_workers_desc *workers = &self->space.workers.desc;
    const bool is_hosted = !self->space.job.blocking || workers->enqueue;
    const float ray_time = self->scratch_count ? scratch_at(self, 0)->ray_time : 100;
    self->scratch_count = 0;
    const size_t count = min_size(slices, max_size(workers->thread_count, is_hosted ? JOB_SYSTEM_SCRATCHES : 1));
    self->scratch_bytes =
        sizeof(scratch) + divide_up((self->targets.row_length + RAYS_AT_ONCE) * 12, CACHE_LINE) * CACHE_LINE;
    if (!vl_buffer_reserve(&self->space.allocator, &self->scratches, count, self->scratch_bytes))
        return false;
    for (; self->scratch_count < count; self->scratch_count++) {
        atomic_init(&scratch_at(self, self->scratch_count)->in_use, false);
        scratch_at(self, self->scratch_count)->ray_time = ray_time;
    }
    return true;
}

static bool reserve_fresh(volley_sight *self, size_t count) {
    const volley_allocator *allocator = &self->space.allocator;
    sighting_list *fresh = &self->fresh;
    if (!vl_buffer_reserve(allocator, &fresh->items, count, sizeof(volley_sighting)) ||
        (is_graded(self) && !vl_buffer_reserve(allocator, &fresh->grades, count, sizeof(volley_grade))))
        return false;
    self->fresh_room = min_size(fresh->items.bytes / sizeof(volley_sighting),
                                is_graded(self) ? fresh->grades.bytes / sizeof(volley_grade) : SIZE_MAX);
    return true;
}

#define LOOK(ISA, isa) [VOLLEY_ISA_##ISA] = vl_##isa##_look,

static phase look_again(volley_sight *self, volley_status *status);

static phase look(volley_sight *self, volley_status *status) {
    static void (*const slices[])(void *, uint32_t) = {EACH_ISA(LOOK)};
    if (!self->turn_count)
        return compare(self, status);
    const size_t wanted = works_alone(self) ? 1 : divide_up(self->expected_rays + 4 * self->turn_count, RAYS_PER_SLICE);
    self->turns_per_slice = divide_up(self->turn_count, wanted);
    const size_t count = divide_up(self->turn_count, self->turns_per_slice);
    if (!reserve_scratches(self, count))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    atomic_store_explicit(&self->next_turn, 0, memory_order_relaxed);
    self->step = look_again;
    return (phase){slices[self->space.view->state.kernels->isa], (uint32_t)count, count >= SLICES_WORTH_SHARING};
}

// What observers see mostly fits the room that the last call left, and most slices find a scratch.
static phase look_again(volley_sight *self, volley_status *status) {
    const size_t claimed = atomic_load_explicit(&self->fresh_count, memory_order_relaxed);
    if ((claimed <= self->fresh_room &&
         atomic_load_explicit(&self->next_turn, memory_order_relaxed) >= self->turn_count) ||
        (self->deadline && self->fresh_room >= self->targets.point_count && vl_clock() >= self->deadline))
        return compare(self, status);
    uint32_t *turns = self->turns.data;
    const size_t used = min_size(claimed, self->fresh_room);
    size_t waiting = 0;
    for (size_t i = 0; i < self->turn_count; i++) {
        turns[waiting] = turns[i];
        waiting += watcher_at(self, turns[i])->state == WAITS;
    }
    self->turn_count = waiting;
    if (claimed > INT32_MAX / 4)
        return end_with(self, VOLLEY_ERROR_TOO_LARGE, status);
    if (!reserve_fresh(self, claimed + min_size(self->targets.point_count, claimed)))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    atomic_store_explicit(&self->fresh_count, used, memory_order_relaxed);
    return look(self, status);
}

// The lists get as long as they have lately taken. Looking gets an eighth of the budget, however long the rest takes.
static void set_deadline(volley_sight *self) {
    const uint64_t for_lists = min_count(self->list_times[0], self->list_times[1]);
    const uint64_t least = vl_clock() + 125 * self->frame.budget;
    self->deadline = self->deadline > least + for_lists ? self->deadline - for_lists : least;
}

// A key costs a large crowd more in cache misses than a short walk does, but much less than a walk among bodies.
static bool prepare_cache(volley_sight *self) {
    enum { LEAST_KEYS = 8192, MOST_KEYS = 32768 };
    self->uses_keys = self->last_keyed_count <= MOST_KEYS || self->space.view->state.object_counts[OTHER_BVH];
    const size_t keys = max_size(self->uses_keys ? self->last_keyed_count : 0,
                                 min_size(self->turn_count * self->targets.point_count, LEAST_KEYS));
    return vl_occluders_prepare(&self->space.cache, &self->space.allocator, self->space.view, keys, keys,
                                self->space.desc.max_occluders);
}

static phase take_in(volley_sight *self, volley_status *status) {
    if ((*status = vl_sight_take_observers(self)) || (*status = vl_sight_take_targets(self)))
        return end_with(self, *status, status);
    enum { SPARE_SIGHTINGS = 256 };
    const size_t expected_seen = SPARE_SIGHTINGS + (self->last_watchers.count ? self->seen.count + self->seen.count / 8
                                                                              : self->expected_rays / 8);
    if (!vl_sight_order_turns(self) || !reserve_fresh(self, expected_seen) || !prepare_cache(self))
        return end_with(self, VOLLEY_ERROR_OUT_OF_MEMORY, status);
    if (self->deadline)
        set_deadline(self);
    return look(self, status);
}

static phase plan(void *owner, volley_status *status) {
    return ((volley_sight *)owner)->step(owner, status);
}

// Keeps the frame, with its arrays in the library's layout. False if there is no memory for that.
static bool take_frame(volley_sight *self, volley_sight_frame frame) {
    const volley_allocator *allocator = &self->space.allocator;
    frame.observers = vl_in_own_layout(SIZED(volley_observer), frame.observers, frame.observer_size,
                                       frame.observer_count, allocator, &self->observer_copies);
    frame.targets = vl_in_own_layout(SIZED(volley_target), frame.targets, frame.target_size, frame.target_count,
                                     allocator, &self->target_copies);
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
    sight->step = take_in;
    sight->deadline = ours.budget && ours.budget < UINT64_MAX / 4000 ? vl_clock() + 1000 * ours.budget : 0;
    atomic_store_explicit(&sight->fresh_count, 0, memory_order_relaxed);
    atomic_store_explicit(&sight->keyed_count, 0, memory_order_relaxed);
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
