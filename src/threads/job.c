#include "threads/job.h"
#include "core/float_mode.h"
#include "core/sized.h"

const volley_job_desc vl_blocking_call = {sizeof vl_blocking_call};

volley_status vl_job_reserve(volley_job *job, const volley_job_desc *callbacks) {
    volley_job_desc desc = {0};
    bool blocking = callbacks == &vl_blocking_call;
    if (!blocking)
        TRY(vl_read_sized(&desc, SIZED(volley_job_desc), callbacks));
    if (atomic_exchange_explicit(&job->in_flight, true, memory_order_acq_rel))
        return VOLLEY_ERROR_BUSY;
    job->callbacks = desc;
    job->blocking = blocking;
    job->alone = false;
    return VOLLEY_OK;
}

volley_status vl_read_profiler(const volley_profiler *given, volley_profiler *ours) {
    TRY(vl_read_sized(ours, SIZED(volley_profiler), given));
    return !ours->begin == !ours->end ? VOLLEY_OK : VOLLEY_ERROR_NULL_ARGUMENT;
}

static void open_phase(volley_job *job, phase next) {
    job->current = next;
    atomic_store_explicit(&job->unfinished, next.slice_count, memory_order_relaxed);
    deal_slices(&job->open, 1, next.slice_count);
}

void vl_job_start(volley_job *job, job_planner *plan, void *owner) {
    job->plan = plan;
    job->owner = owner;
    atomic_store_explicit(&job->status, VOLLEY_OK, memory_order_relaxed);
    if (!job->blocking)
        open_phase(job, planning_phase());
}

void vl_job_run_claimed(volley_job *job, uint32_t slice) {
    float_mode callers = vl_enter_float_mode();
    run_slice(job, slice);
    vl_leave_float_mode(callers);
}

volley_progress volley_job_work(volley_job *job) {
    uint32_t slice;
    if (!job)
        return VOLLEY_DONE;
    if (!claim_slice(&job->open, &slice))
        return job_in_flight(job) ? VOLLEY_NOT_READY : VOLLEY_DONE;
    vl_job_run_claimed(job, slice);
    if (atomic_fetch_sub_explicit(&job->unfinished, 1, memory_order_acq_rel) != 1)
        return VOLLEY_MORE;

    // Once the next phase is open, others may end the job and its owner may begin another, so read these first.
    volley_job_desc callbacks = job->callbacks;
    float_mode callers = vl_enter_float_mode();
    phase next = plan_phase(job);
    vl_leave_float_mode(callers);
    if (next.slice_count) {
        open_phase(job, next);
        if (callbacks.on_ready)
            callbacks.on_ready(job, next.slice_count, callbacks.user);
        return VOLLEY_MORE;
    }
    vl_job_abandon(job);
    if (callbacks.on_done)
        callbacks.on_done(job, callbacks.user);
    return VOLLEY_DONE;
}

uint32_t volley_job_ready_count(const volley_job *job) {
    return job ? slices_left(&job->open) : 0;
}

volley_status volley_job_status(const volley_job *job) {
    if (!job)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    return job_in_flight(job) ? VOLLEY_ERROR_BUSY
                              : (volley_status)atomic_load_explicit(&job->status, memory_order_relaxed);
}
