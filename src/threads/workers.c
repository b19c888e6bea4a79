#include "threads/workers.h"
#include "core/memory.h"
#include "core/sized.h"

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
    workers->shares = NULL;
    TRY(vl_read_sized(&workers->desc, SIZED(volley_workers_desc), desc));
    volley_workers_desc *own = &workers->desc;
    if (own->thread_count > MAX_THREADS)
        return VOLLEY_ERROR_TOO_LARGE;
    if ((uint32_t)own->pinning > VOLLEY_PIN_SCATTERED_THREADS || (own->pinning && own->enqueue))
        return VOLLEY_ERROR_BAD_OPTION;
    if (own->pinning == VOLLEY_PIN_NONE)
        return VOLLEY_OK;
    if (!own->thread_count)
        own->thread_count = volley_default_thread_count();
    TRY(vl_placement_create(allocator, own->pinning, own->thread_count, &workers->placement));
    workers->shares = vl_allocate(allocator, own->thread_count * sizeof(share));
    if (workers->shares)
        return VOLLEY_OK;
    vl_placement_destroy(allocator, workers->placement);
    workers->placement = NULL;
    return VOLLEY_ERROR_OUT_OF_MEMORY;
}

void vl_workers_release(workers *workers, const volley_allocator *allocator) {
    if (workers->shares)
        vl_release(allocator, workers->shares, workers->desc.thread_count * sizeof(share));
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

#ifdef _OPENMP
// A pinned thread starts on the same part of the arrays in every frame, so the pages that it wrote first stay its own,
// on its own socket. Only then does it help the others.
static void run_pinned(workers *workers, volley_job *job) {
    uint32_t count = workers->desc.thread_count;
    for (uint64_t thread = 0; thread < count; thread++) {
        atomic_init(&workers->shares[thread].next, (uint32_t)(thread * job->current.slice_count / count));
        workers->shares[thread].end = (uint32_t)((thread + 1) * job->current.slice_count / count);
    }
    vl_job_claim_all(job);
#pragma omp parallel num_threads((int)count)
    {
        uint32_t thread = (uint32_t)omp_get_thread_num();
        vl_placement_bind(workers->placement, thread);
        for (uint32_t step = 0; step < count; step++) {
            share *from = &workers->shares[(thread + step) % count];
            for (uint32_t slice; (slice = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed)) < from->end;)
                vl_job_run_claimed(job, slice);
        }
        vl_placement_unbind(workers->placement, thread);
    }
}
#endif

static void run_on_pool(workers *workers, volley_job *job) {
#ifdef _OPENMP
    if (!workers->desc.thread_count)
        workers->desc.thread_count = volley_default_thread_count();
    if (workers->placement) {
        run_pinned(workers, job);
    } else if (workers->desc.thread_count > 1) {
#pragma omp parallel num_threads((int)workers->desc.thread_count)
        drain(job);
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
