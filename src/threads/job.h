// A job is a chain of phases, and a phase is slices that can run side by side. Whoever finishes the last slice of a
// phase plans the next one, so nobody waits.
#ifndef VOLLEY_THREADS_JOB_H
#define VOLLEY_THREADS_JOB_H

#include "threads/share.h"
#include <volley/jobs.h>

typedef struct phase {
    void (*run)(void *owner, uint32_t slice);
    uint32_t slice_count; // 0 ends the job
    bool worth_sharing;   // Long enough to pay for waking other threads
    const char *name;     // For the host's profiler. Default: the job's
} phase;

// Gives the phase after the one that has just ended. A failure goes to `status`.
typedef phase job_planner(void *owner, volley_status *status);

struct volley_job {
    share open; // The slices that volley_job_work may take. A blocking call offers none
    _Alignas(CACHE_LINE) _Atomic uint32_t unfinished;
    _Alignas(CACHE_LINE) atomic_bool in_flight;
    _Atomic int status;
    bool blocking; // A blocking call runs it, so that call's arguments outlive it
    bool alone;    // Only that call's thread works on the current phase
    phase current;
    job_planner *plan;
    void *owner;
    volley_job_desc callbacks;
    volley_profiler profiler; // Zero for none
    const char *name;         // Of the planner's steps, for the profiler
};

// What a blocking call gives as the callbacks, to begin a job that it then runs with vl_workers_run. The host's workers
// may still hold the job's address from an earlier run, and this keeps them out.
extern const volley_job_desc vl_blocking_call;

// Reserves the job for one run, or fails with VOLLEY_ERROR_BUSY. Follow it with vl_job_start or vl_job_abandon.
volley_status vl_job_reserve(volley_job *job, const volley_job_desc *callbacks);

static inline void vl_job_abandon(volley_job *job) {
    atomic_store_explicit(&job->in_flight, false, memory_order_release);
}

// Checks and copies the caller's profiler, which may be null.
volley_status vl_read_profiler(const volley_profiler *given, volley_profiler *ours);

// Opens the job to workers. Its first slice does nothing but plan.
void vl_job_start(volley_job *job, job_planner *plan, void *owner);

// A phase with nothing to run, for a planner that does serial work itself and wants to pause.
static inline phase planning_phase(void) {
    return (phase){NULL, 1, false};
}

static inline bool job_in_flight(const volley_job *job) {
    return atomic_load_explicit(&job->in_flight, memory_order_acquire);
}

static inline uint64_t begin_zone(const volley_job *job, const char *name) {
    return job->profiler.begin ? job->profiler.begin(name ? name : job->name, job->profiler.user) : 0;
}

static inline void end_zone(const volley_job *job, uint64_t zone) {
    if (job->profiler.end)
        job->profiler.end(zone, job->profiler.user);
}

// These two need the library's float mode.
static inline void run_slice(volley_job *job, uint32_t slice) {
    if (!job->current.run)
        return;
    uint64_t zone = begin_zone(job, job->current.name);
    job->current.run(job->owner, slice);
    end_zone(job, zone);
}

static inline phase plan_phase(volley_job *job) {
    volley_status status = VOLLEY_OK;
    uint64_t zone = begin_zone(job, NULL);
    phase next = job->plan(job->owner, &status);
    end_zone(job, zone);
    if (status != VOLLEY_OK)
        atomic_store_explicit(&job->status, (int)status, memory_order_relaxed);
    return next;
}

// Runs a slice that the caller has claimed, on a thread in any float mode.
void vl_job_run_claimed(volley_job *job, uint32_t slice);

// Nanoseconds on a clock that never goes back.
uint64_t vl_clock(void);

#endif
