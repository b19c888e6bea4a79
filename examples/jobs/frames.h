// The frames that each scheduler runs: a commit, a queue of rays, and sight. They print one hash of all the results.
#ifndef VOLLEY_EXAMPLES_JOBS_FRAMES_H
#define VOLLEY_EXAMPLES_JOBS_FRAMES_H

#include <volley/volley.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct scheduler {
    // For the blocking calls; null means the built-in pool.
    const volley_workers_desc *workers;
    // If set, the non-blocking calls are used: each is begun with `callbacks`, and then given to this until it is done.
    void (*complete)(volley_job *job, void *user);
    volley_job_desc callbacks;
    // If set, called when no worker is to touch a job any more.
    void (*stop)(void *user);
} scheduler;

void run_frames(const scheduler *host);

VOLLEY_END_DECLARATIONS

#endif
