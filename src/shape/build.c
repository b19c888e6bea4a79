// Runs a shape's build: at once for a `create` function, or as a builder's job.
#include "shape/build.h"
#include "core/sized.h"
#include "threads/workers.h"

// Below this many references, a build takes about as long as starting threads does.
enum { LEAST_SHARED = 4096 };

static void run_bvh_task(void *owner, uint32_t task) {
    vl_run_bvh_task(&((shape_build *)owner)->bvh, task);
}

phase vl_next_bvh_round(shape_build *self, aabb *references, uint32_t count, const quad *quads, volley_status *status) {
    bvh_builder *bvh = &self->bvh;
    if (count)
        *bvh = (bvh_builder){self->allocator, references, quads, self->mesh.desc.quality};
    // Folding gets a slice of its own, since it is the longest step that one thread has to do.
    bool was_done = !count && !bvh->task_count;
    if (!(count ? vl_begin_bvh(bvh, count) : was_done ? vl_fold_bvh(bvh, &self->built) : vl_plan_bvh_round(bvh)))
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    if (was_done) {
        vl_release_bvh_builder(bvh);
        return (phase){0};
    }
    bool is_large = ((const binary_node *)bvh->binary.data)->count >= LEAST_SHARED;
    return bvh->task_count ? (phase){run_bvh_task, bvh->task_count, is_large, "Volley build BVH"} : planning_phase();
}

static void release_scratch(shape_build *self) {
    const volley_allocator *allocator = self->allocator;
    vl_release_pairing(allocator, &self->mesh.pairs);
    vl_buffer_release(allocator, &self->mesh.quads);
    vl_buffer_release(allocator, &self->mesh.originals);
    vl_buffer_release(allocator, &self->brushes.faces);
    vl_polytope_builder_release(&self->brushes.polytopes);
    vl_buffer_release(allocator, &self->references);
    vl_release_bvh_builder(&self->bvh);
    vl_release_built_bvh(allocator, &self->built);
}

static phase plan_build(void *owner, volley_status *status) {
    shape_build *self = owner;
    phase next = self->plan(self, status);
    if (!next.slice_count) {
        assert(!*status != !self->shape);
        release_scratch(self);
    }
    return next;
}

static volley_status build_now(build_starter *start, const volley_allocator *allocator, const void *desc,
                               volley_shape **shape) {
    static const volley_workers_desc alone = {.size = sizeof alone, .thread_count = 1};
    shape_build build = {.allocator = allocator, .built.bounds = empty_aabb()};
    volley_job job = {.name = NULL};
    workers workers;
    TRY(start(&build, desc));
    volley_status status =
        vl_workers_init(&workers, build.mesh.desc.workers ? build.mesh.desc.workers : &alone, allocator);
    if (!status) {
        (void)vl_job_reserve(&job, &vl_blocking_call);
        vl_workers_watch(&workers, &job, "Volley build");
        vl_job_start(&job, plan_build, &build);
        status = vl_workers_run(&workers, &job);
    }
    vl_workers_release(&workers, allocator);
    *shape = build.shape;
    return status;
}

static volley_status create(build_starter *start, const volley_allocator *allocator, const void *desc,
                            volley_shape **shape) {
    if (!shape || !desc)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *shape = NULL;
    volley_allocator chosen;
    TRY(vl_choose_allocator(allocator, &chosen));
    return build_now(start, &chosen, desc, shape);
}

volley_status volley_shape_create_mesh(const volley_allocator *allocator, const volley_mesh_desc *desc,
                                       volley_shape **shape) {
    return create(vl_start_mesh, allocator, desc, shape);
}

volley_status volley_shape_create_brushes(const volley_allocator *allocator, const volley_brushes_desc *desc,
                                          volley_shape **shape) {
    return create(vl_start_brushes, allocator, desc, shape);
}

struct volley_builder {
    volley_job job;
    volley_allocator allocator;
    shape_build build;
};

volley_status volley_builder_create(const volley_builder_desc *desc, volley_builder **builder) {
    if (!builder)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *builder = NULL;
    volley_builder_desc ours;
    volley_allocator allocator;
    volley_profiler profiler;
    TRY(vl_read_sized(&ours, SIZED(volley_builder_desc), desc));
    TRY(vl_choose_allocator(ours.allocator, &allocator));
    TRY(vl_read_profiler(ours.profiler, &profiler));
    volley_builder *self = vl_allocate_zeroed(&allocator, sizeof *self);
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    self->allocator = allocator;
    self->job.profiler = profiler;
    self->job.name = "Volley build";
    *builder = self;
    return VOLLEY_OK;
}

void volley_builder_destroy(volley_builder *builder) {
    if (!builder)
        return;
    volley_allocator allocator = builder->allocator;
    volley_shape_release(builder->build.shape);
    release_scratch(&builder->build);
    vl_release(&allocator, builder, sizeof *builder);
}

static volley_status begin(build_starter *start, volley_builder *self, const void *desc,
                           const volley_job_desc *job_desc, volley_job **job) {
    if (!self || !desc || !job)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    shape_build build = {.allocator = &self->allocator, .built.bounds = empty_aabb()};
    TRY(start(&build, desc));
    TRY(vl_job_reserve(&self->job, job_desc));
    volley_shape_release(self->build.shape);
    memcpy(&self->build, &build, sizeof build);
    *job = &self->job;
    vl_job_start(&self->job, plan_build, &self->build);
    return VOLLEY_OK;
}

volley_status volley_builder_begin_mesh(volley_builder *builder, const volley_mesh_desc *desc,
                                        const volley_job_desc *job_desc, volley_job **job) {
    return begin(vl_start_mesh, builder, desc, job_desc, job);
}

volley_status volley_builder_begin_brushes(volley_builder *builder, const volley_brushes_desc *desc,
                                           const volley_job_desc *job_desc, volley_job **job) {
    return begin(vl_start_brushes, builder, desc, job_desc, job);
}

volley_status volley_builder_take_shape(volley_builder *builder, volley_shape **shape) {
    if (!builder || !shape)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *shape = NULL;
    TRY(volley_job_status(&builder->job));
    *shape = builder->build.shape;
    builder->build.shape = NULL;
    return *shape ? VOLLEY_OK : VOLLEY_ERROR_STALE_HANDLE;
}
