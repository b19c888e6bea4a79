// Volley's own worker threads.
#ifndef VOLLEY_THREADS_POOL_H
#define VOLLEY_THREADS_POOL_H

#include "threads/job.h"

// Makes a pool from options that have been checked. It starts no thread until a phase needs one.
volley_status vl_pool_create(const volley_allocator *allocator, uint32_t thread_count, volley_pinning pinning,
                             volley_pool **created);
void vl_pool_retain(volley_pool *pool);

// Runs the job's current phase with whichever workers come in time. False, with nothing run, if none can help.
bool vl_pool_run(volley_pool *pool, volley_job *job);

#endif
