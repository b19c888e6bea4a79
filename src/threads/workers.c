#include "threads/workers.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include "threads/pool.h"

uint32_t volley_default_thread_count(void) {
#if defined(VOLLEY_HAS_THREADS) || defined(_OPENMP)
    uint32_t cores = vl_usable_cores();
    return cores < MAX_THREADS ? cores : MAX_THREADS;
#else
    return 1;
#endif
}

static volley_status check_options(const volley_workers_desc *desc) {
    TRY(check_threads(desc->thread_count, desc->pinning));
    int choices = (desc->enqueue != NULL) + (desc->pool != NULL) + (desc->executor || desc->pinning);
    if (choices > 1 || (uint32_t)desc->executor > VOLLEY_EXECUTOR_OPENMP || desc->reserved)
        return VOLLEY_ERROR_BAD_OPTION;
#ifndef _OPENMP
    if (desc->executor == VOLLEY_EXECUTOR_OPENMP)
        return VOLLEY_ERROR_UNSUPPORTED;
#endif
    return VOLLEY_OK;
}

static volley_status pin(workers *self) {
    volley_workers_desc *desc = &self->desc;
    if (!desc->thread_count)
        desc->thread_count = volley_default_thread_count();
    if (desc->executor == VOLLEY_EXECUTOR_POOL)
        return vl_pool_create(&self->allocator, desc->thread_count, desc->pinning, &desc->pool);
    TRY(vl_placement_create(&self->allocator, desc->pinning, desc->thread_count, &self->placement));
    self->shares = vl_allocate(&self->allocator, desc->thread_count * sizeof(share));
    if (self->shares)
        return VOLLEY_OK;
    vl_placement_destroy(&self->allocator, self->placement);
    self->placement = NULL;
    return VOLLEY_ERROR_OUT_OF_MEMORY;
}

volley_status vl_workers_init(workers *workers, const volley_workers_desc *desc, const volley_allocator *allocator) {
    *workers = (struct workers){.allocator = *allocator};
    volley_workers_desc ours;
    TRY(vl_read_sized(&ours, SIZED(volley_workers_desc), desc));
    TRY(vl_read_profiler(ours.profiler, &workers->profiler));
    TRY(check_options(&ours));
    workers->desc = ours;
    workers->desc.profiler = NULL;
    workers->pool_is_private = !ours.pool;
    if (ours.pool) {
        vl_pool_retain(ours.pool);
        workers->desc.thread_count = volley_pool_thread_count(ours.pool);
    }
    return ours.pinning ? pin(workers) : VOLLEY_OK;
}

void vl_workers_release(workers *workers, const volley_allocator *allocator) {
    volley_pool_release(workers->desc.pool);
    vl_release(allocator, workers->shares, workers->desc.thread_count * sizeof(share));
    vl_placement_destroy(allocator, workers->placement);
}

typedef struct parallel_for {
    share slices;
    volley_job *job;
} parallel_for;

// An item stands for whichever slice is next, so slices start in order however the host cuts the range.
static void run_items(int32_t begin, int32_t end, void *context) {
    parallel_for *self = context;
    uint32_t slice;
    for (int32_t item = begin; item < end && claim_slice(&self->slices, &slice); item++)
        vl_job_run_claimed(self->job, slice);
}

static void run_on_host(const volley_workers_desc *desc, volley_job *job) {
    parallel_for loop = {.job = job};
    deal_slices(&loop.slices, 1, job->current.slice_count);
    void *token = desc->enqueue(run_items, (int32_t)job->current.slice_count, &loop, desc->user);
    if (token && desc->finish)
        desc->finish(token, desc->user);
    // A host whose own queue is full may have run less than all.
    run_items(0, INT32_MAX, &loop);
}

// Runs the current phase on several threads. False, with nothing run, if there is only the caller's.
static bool share_phase(workers *self, volley_job *job) {
    volley_workers_desc *desc = &self->desc;
    if (desc->enqueue) {
        run_on_host(desc, job);
        return true;
    }
    if (!self->pool_is_private)
        return vl_pool_run(desc->pool, job);
    // If each thread of a region had a batch, private pools would square the number of threads.
    if (desc->thread_count != 1 && vl_in_openmp_region())
        return vl_openmp_run(self, job);
    if (!desc->thread_count)
        desc->thread_count = volley_default_thread_count();
    if (desc->executor == VOLLEY_EXECUTOR_OPENMP)
        return (desc->thread_count > 1 || self->placement) && vl_openmp_run(self, job);
    // With no memory for a pool the work still gets done, and the next phase tries again.
    if (!desc->pool && desc->thread_count > 1)
        (void)vl_pool_create(&self->allocator, desc->thread_count, VOLLEY_PIN_NONE, &desc->pool);
    return desc->pool && vl_pool_run(desc->pool, job);
}

volley_status vl_workers_run(workers *workers, volley_job *job) {
    if (!job->blocking)
        deal_slices(&job->open, 1, 0);
    float_mode callers = vl_enter_float_mode();
    for (job->current = plan_phase(job); job->current.slice_count; job->current = plan_phase(job)) {
        job->alone = false;
        if (job->current.worth_sharing && job->current.slice_count > 1) {
            // The host's scheduler may run tasks of its own meanwhile, or resume this fiber on another thread.
            vl_leave_float_mode(callers);
            bool done = share_phase(workers, job);
            callers = vl_enter_float_mode();
            if (done)
                continue;
        }
        job->alone = true;
        for (uint32_t slice = 0; slice < job->current.slice_count; slice++)
            run_slice(job, slice);
    }
    vl_leave_float_mode(callers);
    volley_status status = (volley_status)atomic_load_explicit(&job->status, memory_order_relaxed);
    vl_job_abandon(job);
    return status;
}
