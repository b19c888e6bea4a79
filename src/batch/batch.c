// A batch as a job: sort the traces into bins if that pays, then answer the requests slice by slice.
//
// Bins share work in two ways. Any-hit traces between the same two sectors share a cached occluder, which pays when
// the same lines come up frame after frame. Sorting by sector keeps a bin's nodes in cache, which pays only in a world
// too large for it. So the first is steered by its own hit rate, and the second by size.
#include "batch/workspace.h"
#include "core/sized.h"
#include "world/world.h"

// Requests are sorted in windows of this many, so that the sort is a bounded slice.
enum { WINDOW = 65536 };

// Sorting starts at this many closest-hit rays in a world of this many bytes. Any-hit rays and sweeps do not win its
// cost back even there.
enum { LEAST_SORTED = 32768 };
#define LARGE_WORLD ((size_t)24 << 20)

// While sector keys do not pay, one slice in this many still tries them. They pay above this share of hits.
enum { SAMPLED_SLICES = 16, SAMPLED_REQUESTS = 48, PAYING_PERCENT = 40 };

// Where fewer than this share of any-hit rays are blocked, the cache saves less than it costs to look the rest up. That
// is judged by this many rays at a time.
enum { BLOCKED_PERCENT = 20, JUDGED_RAYS = 1024 };

// A slice is some 30 microseconds of work; waking a sleeping thread takes about 70.
enum { ANY_RAYS_PER_SLICE = 1024, CLOSEST_RAYS_PER_SLICE = 512, OTHERS_PER_SLICE = 48, SLICES_WORTH_SHARING = 8 };

// A wave runs half empty at the end of each slice. A blocking call on one thread with no budget needs slices only so
// that it can be cancelled, and takes this many as one.
enum { LONE_SLICES = 4 };

typedef struct part_of_run {
    volley_query query;
    size_t first_slice, first_window;
    bool may_use_sectors; // Its requests are any-hit, and the first has no key
    uint32_t *order;      // Null unless it is sorted
    void *asked;          // For a capture
} part_of_run;

struct volley_batch {
    workspace space;
    buffer parts, order, window_counts;
    size_t part_count, slice_count, window_count, request_count;
    sector_grid sectors;
    bool uses_sectors, sector_keys_pay, is_mostly_clear, works_alone;
    uint64_t any_rays, blocked_rays; // Since that was last judged
    uint32_t phases_done;
    uint64_t deadline; // 0 for none
    _Atomic uint64_t budget, not_reached, bins;
    atomic_bool cancelled, any_answered;
};

static bool is_trace(const volley_query *query) {
    return query->kind <= VOLLEY_QUERY_ANY_SWEEPS || is_of_raycasts(query);
}
static size_t slice_length(const volley_batch *self, const volley_query *query) {
    size_t length = is_of_any_rays(query)       ? ANY_RAYS_PER_SLICE
                    : is_of_closest_rays(query) ? CLOSEST_RAYS_PER_SLICE
                                                : OTHERS_PER_SLICE;
    return self->works_alone ? length * LONE_SLICES : length;
}

volley_status volley_batch_create(const volley_batch_desc *desc, volley_batch **batch) {
    if (!batch)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    void *created = NULL;
    volley_status status = vl_workspace_create(desc, sizeof **batch, &created);
    *batch = created;
    return status;
}

void volley_batch_destroy(volley_batch *batch) {
    if (!batch)
        return;
    vl_buffer_release(&batch->space.allocator, &batch->parts);
    vl_buffer_release(&batch->space.allocator, &batch->order);
    vl_buffer_release(&batch->space.allocator, &batch->window_counts);
    vl_workspace_destroy(&batch->space, sizeof *batch);
}

// The last part that starts at or before a slice or window. Parts with none start where the next one does.
static const part_of_run *part_with(const volley_batch *self, size_t number, bool by_window) {
    const part_of_run *parts = self->parts.data;
    size_t low = 0, high = self->part_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if ((by_window ? parts[middle].first_window : parts[middle].first_slice) <= number)
            low = middle;
        else
            high = middle;
    }
    return &parts[low];
}

// Rays and sweeps both begin with their start.
static uint32_t sector_of_request(const volley_batch *self, const volley_query *query, size_t index) {
    if (is_of_raycasts(query))
        return sector_of(&self->sectors, vector_at(&((const volley_raycasts *)query->requests)->origins, index));
    volley_vec3 start;
    read_element(volley_array_of(query->requests, query->request_size), index, &start, sizeof start);
    return sector_of(&self->sectors, start);
}

static void sort_window(void *owner, uint32_t window) {
    volley_batch *self = owner;
    const part_of_run *part = part_with(self, window, true);
    size_t first = (window - part->first_window) * WINDOW, end = min_size(first + WINDOW, part->query.count);
    uint32_t sector_count = 1u << self->sectors.bit_count,
             *places = (uint32_t *)self->window_counts.data + (size_t)window * sector_count;
    memset(places, 0, sector_count * sizeof *places);
    for (size_t i = first; i < end; i++)
        places[sector_of_request(self, &part->query, i)]++;
    uint32_t next = (uint32_t)first, bins = 0;
    for (uint32_t place = 0; place < sector_count; place++) {
        uint32_t sector = vl_sector_in_order(&self->sectors, place), count = places[sector];
        places[sector] = next;
        next += count;
        bins += count > 0;
    }
    for (size_t i = first; i < end; i++)
        part->order[places[sector_of_request(self, &part->query, i)]++] = (uint32_t)i;
    atomic_fetch_add_explicit(&self->bins, bins, memory_order_relaxed);
}

static bool must_stop(volley_batch *self) {
    if (atomic_load_explicit(&self->cancelled, memory_order_relaxed))
        return true;
    return self->deadline && atomic_load_explicit(&self->any_answered, memory_order_relaxed) &&
           vl_clock() >= self->deadline;
}

static void answer_slice(void *owner, uint32_t slice) {
    volley_batch *self = owner;
    const part_of_run *part = part_with(self, slice, false);
    size_t length = slice_length(self, &part->query), first = (slice - part->first_slice) * length,
           count = min_size(length, part->query.count - first);
    if (must_stop(self)) {
        atomic_fetch_add_explicit(&self->not_reached, vl_skip_requests(&part->query, part->order, first, count),
                                  memory_order_relaxed);
        return;
    }
    run run = workspace_run(&self->space);
    volley_binning binning = self->space.desc.binning;
    if (self->is_mostly_clear && binning == VOLLEY_BIN_AUTO && is_of_any_rays(&part->query))
        run.cache = NULL;
    if (binning == VOLLEY_BIN_ALWAYS || (binning == VOLLEY_BIN_AUTO && self->sector_keys_pay && self->uses_sectors))
        run.sectors = &self->sectors;
    size_t sampled = binning == VOLLEY_BIN_AUTO && !run.sectors && slice % SAMPLED_SLICES == 0 && part->may_use_sectors
                         ? min_size(count, SAMPLED_REQUESTS)
                         : 0,
           answered = 0;
    if (sampled) {
        run.sectors = &self->sectors;
        answered = vl_run_requests(&run, &part->query, part->order, first, sampled);
        run.sectors = NULL;
    }
    if (count > sampled)
        answered += vl_run_requests(&run, &part->query, part->order, first + sampled, count - sampled);
    if (is_of_any_rays(&part->query) && !part->order) {
        const uint8_t *outcomes = (const uint8_t *)part->query.results + first;
        uint32_t blocked = 0;
        for (size_t i = 0; i < count; i++)
            blocked += outcomes[i] == VOLLEY_HIT;
        run.stats.any_rays += count;
        run.stats.blocked_rays += blocked;
    }
    if (self->deadline && answered)
        atomic_store_explicit(&self->any_answered, true, memory_order_relaxed);
    vl_workspace_count(&self->space, &run.stats);
}

static void finish(volley_batch *self) {
    recorder *capture = recorder_of(self->space.view);
    for (part_of_run *parts = self->parts.data, *each = parts; capture && each && each < parts + self->part_count;
         each++)
        capture->answered(capture, self->space.view, &each->query, true, each->asked);
    statistics total = vl_workspace_finish(&self->space, self->request_count);
    if (total.sector_tries)
        self->sector_keys_pay = 100 * total.sector_hits >= PAYING_PERCENT * total.sector_tries;
    self->blocked_rays += total.blocked_rays;
    if ((self->any_rays += total.any_rays) >= JUDGED_RAYS) {
        self->is_mostly_clear = 100 * self->blocked_rays < BLOCKED_PERCENT * self->any_rays;
        self->any_rays = self->blocked_rays = 0;
    }
    self->space.counters.not_reached = atomic_load_explicit(&self->not_reached, memory_order_relaxed);
    if (self->space.desc.flags & VOLLEY_BATCH_COUNT)
        self->space.counters.bins = atomic_load_explicit(&self->bins, memory_order_relaxed);
}

static uint32_t sector_bits(const volley_batch *self) {
    return highest_bit(self->space.desc.sector_count);
}

static phase plan(void *owner, volley_status *status) {
    volley_batch *self = owner;
    *status = VOLLEY_OK;
    if (self->phases_done++ == 0) {
        // With keys and no sorting, which is how small batches come, nothing needs the sectors.
        if (self->uses_sectors)
            vl_lay_sectors(&self->space.view->state, sector_bits(self), &self->sectors);
        if (self->window_count)
            return (phase){sort_window, (uint32_t)self->window_count, self->request_count >= WINDOW, "Volley sort"};
        self->phases_done++;
    }
    if (self->phases_done == 2 && self->slice_count)
        return (phase){answer_slice, (uint32_t)self->slice_count, self->slice_count >= SLICES_WORTH_SHARING,
                       "Volley queries"};
    finish(self);
    return (phase){0};
}

static bool should_sort(const volley_batch *self, const snapshot *state, const volley_query *query) {
    volley_binning binning = self->space.desc.binning;
    if (binning != VOLLEY_BIN_AUTO)
        return binning == VOLLEY_BIN_ALWAYS && is_trace(query);
    return is_of_closest_rays(query) && query->count >= LEAST_SORTED &&
           state->bytes + state->level_bytes >= LARGE_WORLD;
}

static volley_status prepare(volley_batch *self, const volley_view *view, const volley_query *queries, size_t count) {
    const snapshot *state = &view->state;
    const volley_allocator *allocator = &self->space.allocator;
    if (!vl_buffer_reserve(allocator, &self->parts, count, sizeof(part_of_run)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    part_of_run *parts = self->parts.data;
    size_t sorted = 0, any_hit = 0, keyed = 0;
    self->slice_count = self->window_count = self->request_count = 0;
    for (size_t i = 0; i < count; i++) {
        volley_query *query = &parts[i].query;
        const void *given = (const char *)queries + i * stated_size(queries);
        if (stated_size(given) != stated_size(queries))
            return VOLLEY_ERROR_STRUCT_SIZE;
        TRY(vl_check_query(given, query));
        parts[i].first_slice = self->slice_count;
        parts[i].first_window = self->window_count;
        self->slice_count += divide_up(query->count, slice_length(self, query));
        self->request_count += query->count;
        bool looks_up = query->count && (is_any_hit(query) || query->kind == VOLLEY_QUERY_TRANSMITTANCES);
        bool has_keys =
            looks_up && (is_of_raycasts(query) ? ((const volley_raycasts *)query->requests)->keys.data != NULL
                                               : ((const volley_ray *)query->requests)->key != 0);
        parts[i].may_use_sectors = looks_up && !has_keys;
        any_hit += looks_up ? query->count : 0;
        keyed += has_keys ? query->count : 0;
        if (should_sort(self, state, query)) {
            self->window_count += divide_up(query->count, WINDOW);
            sorted += query->count;
        }
    }
    if (self->slice_count > INT32_MAX)
        return VOLLEY_ERROR_TOO_LARGE;
    if ((sorted && (!vl_buffer_reserve(allocator, &self->order, sorted, sizeof(uint32_t)) ||
                    !vl_buffer_reserve(allocator, &self->window_counts, self->window_count,
                                       sizeof(uint32_t) << sector_bits(self)))) ||
        !vl_occluders_prepare(&self->space.cache, allocator, view, any_hit, keyed, self->space.desc.max_occluders))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    recorder *capture = recorder_of(view);
    for (size_t i = 0, placed = 0; i < count; i++) {
        parts[i].order =
            sorted && should_sort(self, state, &parts[i].query) ? (uint32_t *)self->order.data + placed : NULL;
        parts[i].asked = capture ? capture->asked(capture, &parts[i].query) : NULL;
        placed += parts[i].order ? parts[i].query.count : 0;
    }
    self->uses_sectors = sorted || keyed < any_hit;
    self->part_count = count;
    return VOLLEY_OK;
}

volley_status volley_batch_begin(volley_batch *batch, const volley_view *view, const volley_query *queries,
                                 size_t count, const volley_job_desc *desc, volley_job **job) {
    if (!batch || !view || !job || (count && !queries))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_job_reserve(&batch->space.job, desc));
    atomic_store_explicit(&batch->cancelled, false, memory_order_relaxed);
    uint64_t budget = atomic_load_explicit(&batch->budget, memory_order_relaxed);
    const volley_workers_desc *workers = &batch->space.workers.desc;
    batch->works_alone = batch->space.job.blocking && !budget && workers->thread_count == 1 && !workers->enqueue;
    volley_status status = prepare(batch, view, queries, count);
    if (status) {
        vl_job_abandon(&batch->space.job);
        return status;
    }
    batch->deadline = budget ? vl_clock() + budget : 0;
    batch->phases_done = 0;
    atomic_store_explicit(&batch->not_reached, 0, memory_order_relaxed);
    atomic_store_explicit(&batch->bins, 0, memory_order_relaxed);
    atomic_store_explicit(&batch->any_answered, false, memory_order_relaxed);
    *job = &batch->space.job;
    vl_workspace_start(&batch->space, view, plan);
    return VOLLEY_OK;
}

volley_status volley_batch_run(volley_batch *batch, const volley_view *view, const volley_query *queries,
                               size_t count) {
    volley_job *job;
    TRY(volley_batch_begin(batch, view, queries, count, &vl_blocking_call, &job));
    return vl_workers_run(&batch->space.workers, job);
}

void volley_batch_cancel(volley_batch *batch) {
    if (batch)
        atomic_store_explicit(&batch->cancelled, true, memory_order_relaxed);
}

void volley_batch_set_budget(volley_batch *batch, uint64_t microseconds) {
    if (batch)
        atomic_store_explicit(&batch->budget, microseconds < UINT64_MAX / 4000 ? microseconds * 1000 : 0,
                              memory_order_relaxed);
}

volley_status volley_batch_get_counters(const volley_batch *batch, volley_counters *counters) {
    if (!batch)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    return job_in_flight(&batch->space.job) ? VOLLEY_ERROR_BUSY
                                            : vl_write_sized(counters, &batch->space.counters, SIZED(volley_counters));
}
