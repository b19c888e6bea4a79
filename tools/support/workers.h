// The programs have the machine to themselves and use OpenMP for their own loops, so Volley runs on the same threads.
#ifndef VOLLEY_SUPPORT_WORKERS_H
#define VOLLEY_SUPPORT_WORKERS_H

#include <volley/jobs.h>

#ifdef _OPENMP
#define PROGRAM_EXECUTOR VOLLEY_EXECUTOR_OPENMP
#else
#define PROGRAM_EXECUTOR VOLLEY_EXECUTOR_POOL
#endif

static inline volley_workers_desc program_workers(uint32_t threads) {
    return (volley_workers_desc){
        .size = sizeof(volley_workers_desc), .thread_count = threads, .executor = PROGRAM_EXECUTOR};
}

#endif
