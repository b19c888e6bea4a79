// Runs a job to its end for a blocking call: inline, on a pool, on OpenMP, or on the host's parallel-for.
#ifndef VOLLEY_THREADS_WORKERS_H
#define VOLLEY_THREADS_WORKERS_H

#include "threads/job.h"
#include "threads/topology.h"

typedef struct workers {
    volley_workers_desc desc; // Holds a reference to its pool, which may be a private one
    volley_profiler profiler;
    volley_allocator allocator;
    bool pool_is_private;
    placement *placement; // These two are null unless OpenMP's threads are pinned
    share *shares;
} workers;

// After a failure, as after success, vl_workers_release may be called.
volley_status vl_workers_init(workers *workers, const volley_workers_desc *desc, const volley_allocator *allocator);
void vl_workers_release(workers *workers, const volley_allocator *allocator);

// Shows the job to the host's profiler, if there is one. `name` is that of its serial steps and unnamed phases.
static inline void vl_workers_watch(const workers *workers, volley_job *job, const char *name) {
    job->profiler = workers->profiler;
    job->name = name;
}

// The job must have been reserved with vl_blocking_call, and started.
volley_status vl_workers_run(workers *workers, volley_job *job);

// openmp.c. The first is false in a build without OpenMP, and so is the second, which then runs nothing.
bool vl_in_openmp_region(void);
bool vl_openmp_run(const workers *workers, volley_job *job);

#endif
