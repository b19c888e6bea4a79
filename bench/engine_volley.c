// Volley as a user gets it, and its variants.
#include "engine.h"
#include "level/models.h"
#include "population.h"
#include "support/program.h"
#include "support/workers.h"
#include <assert.h>
#include <stdlib.h>

enum { AS_SHIPPED, COLD, UNBINNED, BINNED, SCALAR };

static_assert(sizeof(volley_move) >= sizeof(volley_sweep) && sizeof(volley_move_result) >= sizeof(volley_hit),
              "They are the largest");

typedef struct volley_state {
    const workload *work;
    int mode;
    uint32_t frame, sectors;
    volley_workers_desc workers;
    population population;
    volley_batch *batch;
    volley_object *neighbours;
    void *requests, *results;
    volley_counters *sums; // Only in a pass that counts

    volley_sight *sight; // This and the rest are for TRAIT_UPDATE
    volley_observer *observers;
    volley_target *targets;
    volley_sight_results sightings;
} volley_state;

static bool does_workload(int mode, const workload_spec *spec) {
    bool has_bins = spec->job < NEIGHBOURS && spec->call_size != 1 && !(spec->traits & TRAIT_UPDATE);
    if (spec->job == REPLAY)
        return false;
    if (mode == COLD)
        return has_bins && spec->pattern == PATTERN_SIGHT;
    return mode == AS_SHIPPED || (mode == SCALAR ? !spec->box_count : has_bins);
}

static void *create(int mode, const workload *work, const settings *settings) {
    const workload_spec *spec = &work->spec;
    if (!does_workload(mode, spec))
        return NULL;
    volley_state *self = allocate(1, sizeof *self);
    *self = (volley_state){work, mode, .sectors = settings->sectors,
                           .workers = {.size = sizeof self->workers,
                                       .thread_count = threads_for(work, settings),
                                       .pinning = settings->pinning,
                                       .executor = PROGRAM_EXECUTOR}};
    volley_world_desc world = {
        .size = sizeof world, .workers = &self->workers, .isa = mode == SCALAR ? VOLLEY_ISA_SCALAR : settings->isa};
    population_create(&self->population, work, &world);
    self->neighbours =
        allocate(spec->job == NEIGHBOURS ? spec->request_count : 0, NEIGHBOUR_ROOM * sizeof *self->neighbours);
    self->requests = allocate(spec->request_count, sizeof(volley_move));
    self->results = allocate(spec->request_count, sizeof(volley_move_result));
    self->observers = allocate(work->observer_count, sizeof *self->observers);
    self->targets = allocate(work->person_count - work->observer_count, sizeof *self->targets);
    return self;
}

static void rewind_frames(void *state) {
    volley_state *self = state;
    volley_batch_destroy(self->batch);
    volley_sight_destroy(self->sight);
    volley_batch_desc desc = {.size = sizeof desc,
                              .workers = &self->workers,
                              .binning = self->mode == UNBINNED ? VOLLEY_BIN_NEVER
                                         : self->mode == BINNED ? VOLLEY_BIN_ALWAYS
                                                                : VOLLEY_BIN_AUTO,
                              .sector_count = self->sectors,
                              .flags = self->sums ? VOLLEY_BATCH_COUNT : 0};
    if (has_trait(self->work, TRAIT_UPDATE))
        require(volley_sight_create(&desc, &self->sight), "sight");
    else
        require(volley_batch_create(&desc, &self->batch), "the batch");
    if (objects_move(self->work))
        population_move(&self->population, 0);
}

// Writes the rays from `first` up to `end` at the start of `rays`.
static inline void fill_rays(const volley_state *self, uint32_t first, uint32_t end, volley_ray *rays) {
    const workload *work = self->work;
    const segment *segments = frame_segments(work, self->frame);
    uint64_t keyed = work->spec.pattern == PATTERN_SIGHT && self->mode != COLD && self->mode != UNBINNED;
    uint32_t mask = work->level->mask;
    if (!has_trait(work, TRAIT_BODIES | TRAIT_FILTERED)) {
        for (uint32_t i = first; i < end; i++)
            *rays++ = (volley_ray){segments[i].start, segments[i].end, keyed * (i + 1), {.mask = mask}};
        return;
    }
    uint32_t first_entity = person_entity(work, 0), targeted = has_trait(work, TRAIT_BODIES);
    uint32_t ignored_count = has_trait(work, TRAIT_FILTERED) ? IGNORED_COUNT : 0;
    const volley_object *ignored = ignored_count ? self->population.ignored : NULL;
    const sight_pair *pairs = work->pairs;
    for (uint32_t i = first; i < end; i++)
        *rays++ = (volley_ray){segments[i].start,
                               segments[i].end,
                               keyed * (i + 1),
                               {.mask = mask,
                                .pass_entity = first_entity + pairs[i].observer,
                                .target_entity = targeted * (first_entity + pairs[i].target),
                                .objects = ignored,
                                .object_count = ignored_count}};
}

static void fill_requests(void *state, uint32_t first, uint32_t end) {
    volley_state *self = state;
    const workload_spec spec = self->work->spec;
    const segment *segments = frame_segments(self->work, self->frame);
    uint32_t mask = self->work->level->mask;
    for (uint32_t i = first; i < end && spec.job == NEIGHBOURS; i++)
        ((volley_ball *)self->requests)[i] = (volley_ball){.centre = segments[i].start, .radius = spec.radius};
    for (uint32_t i = first; i < end && spec.job == SWEEPS; i++)
        ((volley_sweep *)self->requests)[i] =
            (volley_sweep){segments[i].start, segments[i].end, .filter.mask = mask,
                           .volume = {.half_extents = spec.half_extents, .radius = spec.radius}};
    for (uint32_t i = first; i < end && spec.job == MOVES; i++)
        ((volley_move *)self->requests)[i] = walker_move(self->work, segments[i]);
    if (spec.job <= CLOSEST_RAYS)
        fill_rays(self, first, end, (volley_ray *)self->requests + first);
}

// The requests are at the start of their array, and their results go to the places from `first` on.
static inline volley_query query_of(const volley_state *self, uint32_t first, uint32_t count) {
    switch (self->work->spec.job) {
    case ANY_RAYS:
        return volley_any_rays(self->requests, count, (uint8_t *)self->results + first);
    case CLOSEST_RAYS:
        return volley_closest_rays(self->requests, count, (volley_hit *)self->results + first);
    case SWEEPS:
        return volley_closest_sweeps(self->requests, count, (volley_hit *)self->results + first);
    case MOVES:
        return volley_moves(self->requests, count, self->results);
    default:
        return volley_within_radius(self->requests, count, self->results, self->neighbours, NEIGHBOUR_ROOM);
    }
}

static void count_call(volley_state *self) {
    volley_counters counts = {.size = sizeof counts}, *sums = self->sums;
    require(self->sight ? volley_sight_get_counters(self->sight, &counts)
                        : volley_batch_get_counters(self->batch, &counts),
            "counting");
    sums->bins += counts.bins;
    sums->nodes += counts.nodes;
    sums->candidates += counts.candidates;
    sums->narrow_tests += counts.narrow_tests;
    sums->early_outs += counts.early_outs;
    sums->occluder_tries += counts.occluder_tries;
    sums->occluder_hits += counts.occluder_hits;
}

static void run_batch(volley_state *self, const volley_view *view, const volley_query *query) {
    require(volley_batch_run(self->batch, view, query, 1), "the batch");
    if (self->sums)
        count_call(self);
}

// A single call is what volley_trace_ray and volley_ray_is_clear make: it has no batch, and so no counters.
static void run_small_calls(volley_state *self, const volley_view *view) {
    uint32_t total = self->work->spec.request_count, size = self->work->spec.call_size;
    for (uint32_t first = 0; first < total; first += size) {
        uint32_t count = total - first < size ? total - first : size;
        fill_rays(self, first, first + count, self->requests);
        volley_query query = query_of(self, first, count);
        if (size == 1)
            require(volley_run(view, &query), "a ray");
        else
            run_batch(self, view, &query);
    }
}

// A lidar wants only distances, and has its beams in an array already.
static void cast_beams(volley_state *self, const volley_view *view) {
    const segment *beams = frame_segments(self->work, self->frame);
    volley_raycasts casts = {.origins = volley_strided_vectors(&beams->start, sizeof *beams),
                             .ends = volley_strided_vectors(&beams->end, sizeof *beams),
                             .filter.mask = self->work->level->mask};
    volley_query query = volley_closest_raycasts(&casts, self->work->spec.request_count, self->results);
    run_batch(self, view, &query);
}

static void update_sight(volley_state *self, const volley_view *view) {
    const workload *work = self->work;
    const person *people = frame_people(work, self->frame);
    uint32_t observer_count = work->observer_count;
    for (uint32_t i = 0; i < observer_count; i++)
        self->observers[i] = (volley_observer){.id = i,
                                               .eye = people[i].eye,
                                               .facing = people[i].facing,
                                               .field_of_view = FIELD_OF_VIEW,
                                               .range = work->spec.move_length,
                                               .mask = work->level->mask,
                                               .entity = person_entity(work, i)};
    for (uint32_t i = observer_count; i < work->person_count; i++)
        self->targets[i - observer_count] =
            (volley_target){.id = i, .entity = person_entity(work, i), .point_count = 1, .points = &people[i].eye};
    volley_sight_frame frame =
        volley_sight_frame_of(self->observers, observer_count, self->targets, work->person_count - observer_count);
    self->sightings.size = sizeof self->sightings;
    require(volley_sight_update(self->sight, view, &frame), "sight");
    require(volley_sight_get_results(self->sight, &self->sightings), "sight");
    if (self->sums)
        count_call(self);
}

static void run_frame(void *state, uint32_t frame) {
    volley_state *self = state;
    uint32_t count = self->work->spec.request_count;
    const volley_view *view;
    if (objects_move(self->work))
        population_move(&self->population, frame);
    self->frame = frame;
    require(volley_world_acquire_view(self->population.world, &view), "the view");
    if (self->sight) {
        update_sight(self, view);
    } else if (self->work->spec.call_size) {
        run_small_calls(self, view);
    } else if (self->work->spec.pattern == PATTERN_LIDAR) {
        cast_beams(self, view);
    } else {
        for_each_range(count, count >= 16384 ? self->workers.thread_count : 1, fill_requests, self);
        volley_query query = query_of(self, 0, count);
        run_batch(self, view, &query);
    }
    volley_view_release(view);
}

static int order_sightings(const void *a, const void *b) {
    const volley_sighting *first = a, *second = b;
    if (first->observer != second->observer)
        return first->observer > second->observer ? 1 : -1;
    return (first->target > second->target) - (first->target < second->target);
}

bool is_sighted(const volley_sight_results *results, sight_pair pair) {
    volley_sighting wanted = {pair.observer, pair.target, 0};
    return results->seen_count && bsearch(&wanted, results->seen, results->seen_count, sizeof wanted, order_sightings);
}

static answer answer_of(const void *state, uint32_t index) {
    const volley_state *self = state;
    if (self->sight)
        return (answer){!is_sighted(&self->sightings, self->work->pairs[index]), 1};
    if (self->work->spec.job == ANY_RAYS)
        return (answer){((const uint8_t *)self->results)[index] != VOLLEY_CLEAR, 1};
    if (self->work->spec.job == NEIGHBOURS)
        return (answer){((const volley_list *)self->results)[index].count, 1};
    if (self->work->spec.job == MOVES) {
        const volley_move_result *moved = (const volley_move_result *)self->results + index;
        return (answer){moved->flags & VOLLEY_MOVE_ON_GROUND, 1, moved->position};
    }
    if (self->work->spec.pattern == PATTERN_LIDAR) {
        const volley_raycast_hit *hit = (const volley_raycast_hit *)self->results + index;
        return (answer){hit->outcome != VOLLEY_CLEAR,
                        hit->outcome == VOLLEY_CLEAR ? 1 : hit->distance / self->work->spec.move_length};
    }
    const volley_hit *hit = (const volley_hit *)self->results + index;
    return (answer){hit->outcome != VOLLEY_CLEAR, hit->fraction};
}

static void destroy(void *state) {
    volley_state *self = state;
    volley_batch_destroy(self->batch);
    volley_sight_destroy(self->sight);
    population_destroy(&self->population);
    free(self->neighbours);
    free(self->requests);
    free(self->results);
    free(self->observers);
    free(self->targets);
    free(self);
}

#define MODE(name, mode)                                                                                               \
    { name, mode, create, rewind_frames, run_frame, answer_of, destroy }
const engine volley_engines[] = {MODE("volley", AS_SHIPPED),        MODE("volley-cold", COLD),
                                 MODE("volley-unbinned", UNBINNED), MODE("volley-binned", BINNED),
                                 MODE("volley-scalar", SCALAR),     {.name = NULL}};

build_cost volley_build_cost(const level *level, volley_build_quality quality) {
    size_t bytes;
    volley_allocator allocator = counting_allocator(&bytes);
    double began = seconds_now();
    volley_shape *shape = level_shape(level, quality, &allocator);
    build_cost cost = {seconds_now() - began, bytes};
    volley_shape_release(shape);
    return cost;
}

void volley_count_pass(void *state, volley_counters *sums, size_t *bytes) {
    volley_state *self = state;
    self->sums = sums;
    rewind_frames(self);
    for (uint32_t frame = 0; frame < self->work->spec.frame_count; frame++)
        run_frame(self, frame);
    self->sums = NULL;
    const volley_view *view;
    volley_view_info info = {.size = sizeof info};
    require(volley_world_acquire_view(self->population.world, &view), "the view");
    require(volley_view_get_info(view, &info), "the view");
    volley_view_release(view);
    *bytes = (self->work->spec.job == NEIGHBOURS ? 0 : level_shape_bytes(self->work->level)) + info.bytes;
}
