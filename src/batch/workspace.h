// What batches and sight both keep between runs: a job, workers, the occluder cache and counters.
#ifndef VOLLEY_BATCH_WORKSPACE_H
#define VOLLEY_BATCH_WORKSPACE_H

#include "query/run.h"
#include "threads/workers.h"
#include <volley/batch.h>

enum { STATISTICS_FIELDS = sizeof(statistics) / sizeof(uint64_t) };

typedef struct workspace {
    volley_job job;
    volley_allocator allocator;
    volley_batch_desc desc;
    workers workers;
    occluder_cache cache;
    const volley_view *view; // Held while a run is in flight
    volley_counters counters;
    _Alignas(CACHE_LINE) _Atomic uint64_t totals[STATISTICS_FIELDS];
} workspace;

// Allocates `size` bytes of zeros that start with a workspace.
volley_status vl_workspace_create(const volley_batch_desc *desc, size_t size, void **created);
void vl_workspace_destroy(workspace *self, size_t size);

// Holds the view and starts the job, which must be reserved.
void vl_workspace_start(workspace *self, const volley_view *view, job_planner *plan);

static inline run workspace_run(workspace *self) {
    return (run){.state = &self->view->state, .cache = self->cache.buckets ? &self->cache : NULL};
}

// Adds a slice's counts to the run's.
void vl_workspace_count(workspace *self, const statistics *slice);

// Drops the view, sets the counters from the totals, and returns those.
statistics vl_workspace_finish(workspace *self, size_t requests);

#endif
