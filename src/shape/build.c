// Runs a shape's build: at once for a `create` function, or as a builder's job.
#include "shape/build.h"
#include "bvh/validate.h"
#include "core/sized.h"
#include "threads/workers.h"

// Below this many lines of leaves, a build takes about as long as starting threads does.
enum { LEAST_SHARED = 4096 };

static void run_tree_task(void *owner, uint32_t task) {
    vl_run_tree_task(&((shape_build *)owner)->tree, task);
}

phase vl_next_tree_round(shape_build *self, volley_status *status) {
    tree_builder *tree = &self->tree;
    // Folding gets a slice of its own, since it is the longest step that one thread has to do.
    if (!tree->task_count)
        return failed_phase(status, vl_fold_tree(tree) ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
    if (self->has_run_tasks && !vl_plan_tree_round(tree))
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    self->has_run_tasks = true;
    return tree->task_count
               ? (phase){run_tree_task, tree->task_count, tree->leaf_lines >= LEAST_SHARED, "Volley build BVH"}
               : planning_phase();
}

static void release_scratch(shape_build *self) {
    vl_release_pairing(self->allocator, &self->mesh.pairs);
    vl_buffer_release(self->allocator, &self->brushes.faces);
    vl_polytope_builder_release(&self->brushes.polytopes);
    vl_release_tree_builder(&self->tree);
}

static phase plan_build(void *owner, volley_status *status) {
    shape_build *self = owner;
    phase next = self->plan(self, status);
    if (!next.slice_count) {
        assert(*status ? !self->shape : vl_shape_is_sound(self->shape) && vl_tree_encloses(&self->shape->tree));
        release_scratch(self);
    }
    return next;
}

static volley_status build_now(build_starter *start, const volley_allocator *allocator, const void *desc,
                               volley_shape **shape) {
    static const volley_workers_desc alone = {.size = sizeof alone, .thread_count = 1};
    shape_build build = {.allocator = allocator};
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
    shape_build build = {.allocator = &self->allocator};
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
