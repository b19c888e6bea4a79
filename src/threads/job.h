// A job is a chain of phases, and a phase is slices that can run side by side. Whoever finishes the last slice of a
// phase plans the next one, so nobody waits.
#ifndef VOLLEY_THREADS_JOB_H
#define VOLLEY_THREADS_JOB_H

#include "core/compiler.h"
#include <stdatomic.h>
#include <volley/jobs.h>

typedef struct phase {
    void (*run)(void *owner, uint32_t slice);
    uint32_t slice_count; // 0 ends the job
    bool worth_sharing;   // Long enough to pay for waking other threads
} phase;

// Gives the phase after the one that has just ended. A failure goes to `status`.
typedef phase job_planner(void *owner, volley_status *status);

struct volley_job {
    // The phase's slice count in the high half and its next slice in the low half, so one compare-and-swap claims both.
    _Alignas(CACHE_LINE) _Atomic uint64_t claim;
    _Atomic uint32_t unfinished;
    _Alignas(CACHE_LINE) atomic_bool in_flight;
    _Atomic int status;
    phase current;
    job_planner *plan;
    void *owner;
    volley_job_desc callbacks;
};

// Reserves the job for one run, or fails with VOLLEY_ERROR_BUSY. Follow it with vl_job_start or vl_job_abandon.
volley_status vl_job_reserve(volley_job *job, const volley_job_desc *callbacks);
void vl_job_abandon(volley_job *job);

// Opens the job to workers. Its first slice does nothing but plan.
void vl_job_start(volley_job *job, job_planner *plan, void *owner);

// A phase with nothing to run, for a planner that does serial work itself and wants to pause.
static inline phase planning_phase(void) {
    return (phase){NULL, 1, false};
}

static inline bool job_in_flight(const volley_job *job) {
    return atomic_load_explicit(&job->in_flight, memory_order_acquire);
}

// Claims and runs one slice of the current phase. The blocking calls use these two, and plan on the calling thread.
bool vl_job_run_slice(volley_job *job);
bool vl_job_advance(volley_job *job);

// For a pool that deals out the slices itself: it claims all of the phase, and then runs each once.
void vl_job_claim_all(volley_job *job);
void vl_job_run_claimed(volley_job *job, uint32_t slice);

// Nanoseconds on a clock that never goes back.
uint64_t vl_clock(void);

#endif
