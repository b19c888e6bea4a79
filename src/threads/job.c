#include "threads/job.h"
#include "core/float_mode.h"
#include "core/sized.h"

volley_status vl_job_reserve(volley_job *job, const volley_job_desc *callbacks) {
    volley_job_desc desc;
    TRY(vl_read_sized(&desc, SIZED(volley_job_desc), callbacks));
    if (atomic_exchange_explicit(&job->in_flight, true, memory_order_acq_rel))
        return VOLLEY_ERROR_BUSY;
    job->callbacks = desc;
    return VOLLEY_OK;
}

void vl_job_abandon(volley_job *job) {
    atomic_store_explicit(&job->in_flight, false, memory_order_release);
}

static void open_phase(volley_job *job, phase next) {
    job->current = next;
    atomic_store_explicit(&job->unfinished, next.slice_count, memory_order_relaxed);
    atomic_store_explicit(&job->claim, (uint64_t)next.slice_count << 32, memory_order_release);
}

void vl_job_start(volley_job *job, job_planner *plan, void *owner) {
    job->plan = plan;
    job->owner = owner;
    atomic_store_explicit(&job->status, VOLLEY_OK, memory_order_relaxed);
    open_phase(job, planning_phase());
}

void vl_job_claim_all(volley_job *job) {
    atomic_fetch_add_explicit(&job->claim, job->current.slice_count, memory_order_relaxed);
}

void vl_job_run_claimed(volley_job *job, uint32_t slice) {
    float_mode callers = vl_enter_float_mode();
    if (job->current.run)
        job->current.run(job->owner, slice);
    vl_leave_float_mode(callers);
}

bool vl_job_run_slice(volley_job *job) {
    uint64_t claim = atomic_load_explicit(&job->claim, memory_order_relaxed);
    do {
        if ((uint32_t)claim >= claim >> 32)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&job->claim, &claim, claim + 1, memory_order_acquire,
                                                    memory_order_relaxed));
    vl_job_run_claimed(job, (uint32_t)claim);
    return true;
}

static phase plan_next(volley_job *job) {
    volley_status status = VOLLEY_OK;
    float_mode callers = vl_enter_float_mode();
    phase next = job->plan(job->owner, &status);
    vl_leave_float_mode(callers);
    if (status != VOLLEY_OK)
        atomic_store_explicit(&job->status, (int)status, memory_order_relaxed);
    return next;
}

bool vl_job_advance(volley_job *job) {
    phase next = plan_next(job);
    open_phase(job, next);
    return next.slice_count > 0;
}

volley_progress volley_job_work(volley_job *job) {
    if (!job)
        return VOLLEY_DONE;
    if (!vl_job_run_slice(job))
        return job_in_flight(job) ? VOLLEY_NOT_READY : VOLLEY_DONE;
    if (atomic_fetch_sub_explicit(&job->unfinished, 1, memory_order_acq_rel) != 1)
        return VOLLEY_MORE;

    // Once the next phase is open, others may end the job and its owner may begin another, so read these first.
    volley_job_desc callbacks = job->callbacks;
    phase next = plan_next(job);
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
    uint64_t claim = job ? atomic_load_explicit(&job->claim, memory_order_relaxed) : 0;
    return (uint32_t)(claim >> 32) - (uint32_t)claim;
}

volley_status volley_job_status(const volley_job *job) {
    if (!job)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    return job_in_flight(job) ? VOLLEY_ERROR_BUSY
                              : (volley_status)atomic_load_explicit(&job->status, memory_order_relaxed);
}
