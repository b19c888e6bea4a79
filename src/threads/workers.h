// Runs a job to its end for a blocking call: inline, on the OpenMP pool, or on the host's parallel-for.
#ifndef VOLLEY_THREADS_WORKERS_H
#define VOLLEY_THREADS_WORKERS_H

#include "threads/job.h"
#include "threads/topology.h"

// The slices that a pinned thread takes first.
typedef struct share {
    _Alignas(CACHE_LINE) _Atomic uint32_t next;
    uint32_t end;
} share;

typedef struct workers {
    volley_workers_desc desc;
    placement *placement; // Null unless pinned
    share *shares;
} workers;

volley_status vl_workers_init(workers *workers, const volley_workers_desc *desc, const volley_allocator *allocator);
void vl_workers_release(workers *workers, const volley_allocator *allocator);

// The job must have been started.
volley_status vl_workers_run(workers *workers, volley_job *job);

#endif
