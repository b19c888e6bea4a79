// Volley as a user gets it, and its variants.
#include "engine.h"
#include "support/program.h"
#include <stdlib.h>

enum { AS_SHIPPED, COLD, UNBINNED, BINNED, SCALAR };

typedef struct volley_state {
    const workload *work;
    int mode;
    uint32_t frame, sectors, batch_flags;
    size_t shape_bytes;
    volley_workers_desc workers;
    volley_world *world;
    volley_batch *batch;
    volley_object *boxes, *neighbours;
    void *requests, *results;
} volley_state;

static void add_objects(volley_state *self) {
    const workload *work = self->work;
    volley_object_desc desc = {.size = sizeof desc, .flags = VOLLEY_OBJECT_LEVEL};
    if (work->spec.job != NEIGHBOURS) {
        desc.shape = level_shape(work->level, NULL);
        require(volley_world_add(self->world, &desc, NULL), "the level");
        volley_shape_info info = {.size = sizeof info};
        require(volley_shape_get_info(desc.shape, &info), "the level");
        self->shape_bytes = info.bytes;
        volley_shape_release(desc.shape);
    }
    volley_shape *cube;
    require(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube), "a box");
    for (uint32_t i = 0; i < work->spec.box_count; i++) {
        desc = (volley_object_desc){.size = sizeof desc,
                                    .shape = cube,
                                    .position = work->poses[i].position,
                                    .rotation = work->poses[i].rotation,
                                    .scale = work->box_sizes[i]};
        require(volley_world_add(self->world, &desc, &self->boxes[i]), "a box");
    }
    volley_shape_release(cube);
    require(volley_world_commit(self->world), "commit");
}

static void *create(int mode, const workload *work, const settings *settings) {
    const workload_spec *spec = &work->spec;
    if ((mode == COLD && spec->pattern != PATTERN_SIGHT) ||
        ((mode == UNBINNED || mode == BINNED) && spec->job == NEIGHBOURS) || (mode == SCALAR && spec->box_count))
        return NULL;
    volley_state *self = allocate(1, sizeof *self);
    *self = (volley_state){
        work, mode, .sectors = settings->sectors,
        .workers = {.size = sizeof self->workers, .thread_count = settings->threads, .pinning = settings->pinning}};
    volley_world_desc world = {
        .size = sizeof world, .workers = &self->workers, .isa = mode == SCALAR ? VOLLEY_ISA_SCALAR : settings->isa};
    require(volley_world_create(&world, &self->world), "the world");
    self->boxes = allocate(spec->box_count, sizeof *self->boxes);
    self->neighbours =
        allocate(spec->job == NEIGHBOURS ? spec->request_count : 0, NEIGHBOUR_ROOM * sizeof *self->neighbours);
    self->requests = allocate(spec->request_count, sizeof(volley_sweep));
    self->results = allocate(spec->request_count, sizeof(volley_hit));
    add_objects(self);
    return self;
}

static void move_boxes(volley_state *self, uint32_t frame) {
    const pose *poses = frame_poses(self->work, frame);
    require(volley_edits_set_poses(volley_world_edits(self->world), self->work->spec.box_count,
                                   VOLLEY_ARRAY(self->boxes), VOLLEY_MEMBER(poses, position),
                                   VOLLEY_MEMBER(poses, rotation)),
            "poses");
    require(volley_world_commit(self->world), "commit");
}

static void rewind_frames(void *state) {
    volley_state *self = state;
    volley_batch_destroy(self->batch);
    volley_batch_desc desc = {.size = sizeof desc,
                              .workers = &self->workers,
                              .binning = self->mode == UNBINNED ? VOLLEY_BIN_NEVER
                                         : self->mode == BINNED ? VOLLEY_BIN_ALWAYS
                                                                : VOLLEY_BIN_AUTO,
                              .sector_count = self->sectors,
                              .flags = self->batch_flags};
    require(volley_batch_create(&desc, &self->batch), "the batch");
    if (boxes_move(self->work))
        move_boxes(self, 0);
}

static void fill_requests(void *state, uint32_t first, uint32_t end) {
    volley_state *self = state;
    const workload_spec spec = self->work->spec;
    const segment *segments = frame_segments(self->work, self->frame);
    uint64_t keyed = spec.pattern == PATTERN_SIGHT && self->mode != COLD && self->mode != UNBINNED;
    for (uint32_t i = first; i < end && spec.job == NEIGHBOURS; i++)
        ((volley_ball *)self->requests)[i] = (volley_ball){.centre = segments[i].start, .radius = spec.radius};
    for (uint32_t i = first; i < end && spec.job == SWEEPS; i++)
        ((volley_sweep *)self->requests)[i] = (volley_sweep){
            segments[i].start, segments[i].end, .volume = {.half_extents = spec.half_extents, .radius = spec.radius}};
    for (uint32_t i = first; i < end && spec.job <= CLOSEST_RAYS; i++)
        ((volley_ray *)self->requests)[i] = (volley_ray){segments[i].start, segments[i].end, .key = keyed * (i + 1)};
}

static void run_frame(void *state, uint32_t frame) {
    volley_state *self = state;
    job_kind job = self->work->spec.job;
    uint32_t count = self->work->spec.request_count;
    const volley_view *view;
    if (boxes_move(self->work))
        move_boxes(self, frame);
    self->frame = frame;
    for_each_range(count, count >= 16384 ? self->workers.thread_count : 1, fill_requests, self);
    volley_query query =
        job == ANY_RAYS       ? volley_any_rays(self->requests, count, self->results)
        : job == CLOSEST_RAYS ? volley_closest_rays(self->requests, count, self->results)
        : job == SWEEPS       ? volley_closest_sweeps(self->requests, count, self->results)
                        : volley_within_radius(self->requests, count, self->results, self->neighbours, NEIGHBOUR_ROOM);
    require(volley_world_acquire_view(self->world, &view), "the view");
    require(volley_batch_run(self->batch, view, &query, 1), "the batch");
    volley_view_release(view);
}

static answer answer_of(const void *state, uint32_t request) {
    const volley_state *self = state;
    if (self->work->spec.job == ANY_RAYS)
        return (answer){((const uint8_t *)self->results)[request] != VOLLEY_CLEAR, 1};
    if (self->work->spec.job == NEIGHBOURS)
        return (answer){((const volley_list *)self->results)[request].count, 1};
    const volley_hit *hit = (const volley_hit *)self->results + request;
    return (answer){hit->outcome != VOLLEY_CLEAR, hit->fraction};
}

static void destroy(void *state) {
    volley_state *self = state;
    volley_batch_destroy(self->batch);
    volley_world_destroy(self->world);
    free(self->boxes);
    free(self->neighbours);
    free(self->requests);
    free(self->results);
    free(self);
}

#define MODE(name, mode)                                                                                               \
    { name, mode, create, rewind_frames, run_frame, answer_of, destroy }
const engine volley_engines[] = {MODE("volley", AS_SHIPPED),        MODE("volley-cold", COLD),
                                 MODE("volley-unbinned", UNBINNED), MODE("volley-binned", BINNED),
                                 MODE("volley-scalar", SCALAR),     {.name = NULL}};

build_cost volley_build_cost(const level *level) {
    size_t bytes;
    volley_allocator allocator = counting_allocator(&bytes);
    double began = seconds_now();
    volley_shape *shape = level_shape(level, &allocator);
    build_cost cost = {seconds_now() - began, bytes};
    volley_shape_release(shape);
    return cost;
}

void volley_count_pass(void *state, volley_counters *sums, size_t *bytes) {
    volley_state *self = state;
    self->batch_flags = VOLLEY_BATCH_COUNT;
    rewind_frames(self);
    self->batch_flags = 0;
    for (uint32_t frame = 0; frame < self->work->spec.frame_count; frame++) {
        volley_counters counts = {.size = sizeof counts};
        run_frame(self, frame);
        require(volley_batch_get_counters(self->batch, &counts), "counting");
        sums->bins += counts.bins;
        sums->nodes += counts.nodes;
        sums->candidates += counts.candidates;
        sums->narrow_tests += counts.narrow_tests;
        sums->early_outs += counts.early_outs;
        sums->occluder_tries += counts.occluder_tries;
        sums->occluder_hits += counts.occluder_hits;
    }
    const volley_view *view;
    volley_view_info info = {.size = sizeof info};
    require(volley_world_acquire_view(self->world, &view), "the view");
    require(volley_view_get_info(view, &info), "the view");
    volley_view_release(view);
    *bytes = self->shape_bytes + info.bytes;
}
