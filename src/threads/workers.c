#include "threads/workers.h"
#include "core/check.h"

#ifdef _OPENMP
#include <omp.h>
#endif

enum { MAX_THREADS = 1024 };

uint32_t volley_default_thread_count(void) {
#ifdef _OPENMP
    uint32_t cores = vl_usable_cores((uint32_t)omp_get_num_procs());
    return cores < MAX_THREADS ? cores : MAX_THREADS;
#else
    return 1;
#endif
}

volley_status vl_workers_init(workers *workers, const volley_workers_desc *desc, const volley_allocator *allocator) {
    workers->placement = NULL;
    TRY(vl_read_sized(&workers->desc, sizeof workers->desc, desc));
    volley_workers_desc *own = &workers->desc;
    if (own->thread_count > MAX_THREADS)
        return VOLLEY_ERROR_TOO_LARGE;
    if ((uint32_t)own->pinning > VOLLEY_PIN_SCATTERED_THREADS || (own->pinning && own->enqueue))
        return VOLLEY_ERROR_BAD_OPTION;
    if (own->pinning == VOLLEY_PIN_NONE)
        return VOLLEY_OK;
    if (!own->thread_count)
        own->thread_count = volley_default_thread_count();
    return vl_placement_create(allocator, own->pinning, own->thread_count, &workers->placement);
}

void vl_workers_release(workers *workers, const volley_allocator *allocator) {
    vl_placement_destroy(allocator, workers->placement);
}

static void drain(volley_job *job) {
    while (vl_job_run_slice(job)) {
    }
}

// An item stands for whichever slice is next, so slices start in order however the host cuts the range.
static void run_items(int32_t begin, int32_t end, void *job) {
    for (int32_t item = begin; item < end; item++)
        vl_job_run_slice(job);
}

static void run_on_pool(workers *workers, volley_job *job) {
#ifdef _OPENMP
    if (!workers->desc.thread_count)
        workers->desc.thread_count = volley_default_thread_count();
    if (workers->desc.thread_count > 1 || workers->placement) {
#pragma omp parallel num_threads((int)workers->desc.thread_count)
        {
            uint32_t thread = (uint32_t)omp_get_thread_num();
            vl_placement_bind(workers->placement, thread);
            drain(job);
            vl_placement_unbind(workers->placement, thread);
        }
    }
#else
    (void)workers;
    (void)job;
#endif
}

volley_status vl_workers_run(workers *workers, volley_job *job) {
    const volley_workers_desc *desc = &workers->desc;
    do {
        bool shared = job->current.worth_sharing && job->current.slice_count > 1;
        if (shared && desc->enqueue) {
            void *token = desc->enqueue(run_items, (int32_t)job->current.slice_count, job, desc->user);
            if (token && desc->finish)
                desc->finish(token, desc->user);
        } else if (shared) {
            run_on_pool(workers, job);
        }
        drain(job);
    } while (vl_job_advance(job));
    volley_status status = (volley_status)atomic_load_explicit(&job->status, memory_order_relaxed);
    vl_job_abandon(job);
    return status;
}
