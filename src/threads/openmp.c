// A phase on OpenMP's threads.
#include "threads/workers.h"

#ifdef _OPENMP
#include <omp.h>

static void drain(volley_job *job, share *shares, uint32_t share_count, uint32_t own_share) {
    for (uint32_t slice; claim_from_any(shares, share_count, &own_share, &slice);)
        vl_job_run_claimed(job, slice);
}

bool vl_in_openmp_region(void) {
    return omp_in_parallel();
}

// A nested region would get one thread, or oversubscribe the machine. Tasks go to those of the host's team that are
// idle, and the caller does whatever is left. The host's threads stay where the host put them.
static void run_on_hosts_team(const workers *workers, volley_job *job, share *all) {
    deal_slices(all, 1, job->current.slice_count);
#if _OPENMP >= 201307
    uint32_t team = (uint32_t)omp_get_num_threads(), most = workers->desc.thread_count;
#pragma omp taskgroup
    {
        for (uint32_t helper = 1; helper < (most && most < team ? most : team); helper++) {
#pragma omp task
            drain(job, all, 1, 0);
        }
        drain(job, all, 1, 0);
    }
#else
    (void)workers;
    drain(job, all, 1, 0);
#endif
}

// A pinned thread starts on the same part of the arrays in every frame, so the pages that it wrote first stay its own,
// on its own socket. Only then does it help the others.
bool vl_openmp_run(const workers *workers, volley_job *job) {
    share all, *shares = workers->shares ? workers->shares : &all;
    if (omp_in_parallel()) {
        run_on_hosts_team(workers, job, &all);
        return true;
    }
    uint32_t share_count = workers->shares ? workers->desc.thread_count : 1;
    deal_slices(shares, share_count, job->current.slice_count);
#pragma omp parallel num_threads((int)workers->desc.thread_count)
    {
        uint32_t thread = (uint32_t)omp_get_thread_num();
        vl_placement_bind(workers->placement, thread);
        drain(job, shares, share_count, thread % share_count);
        vl_placement_unbind(workers->placement, thread);
    }
    return true;
}
#else
bool vl_in_openmp_region(void) {
    return false;
}

bool vl_openmp_run(const workers *workers, volley_job *job) {
    (void)workers, (void)job;
    return false;
}
#endif
