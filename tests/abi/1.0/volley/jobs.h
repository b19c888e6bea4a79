// Who does the work: the built-in pool, the host's parallel-for, or the host's workers calling in.
#ifndef VOLLEY_JOBS_H
#define VOLLEY_JOBS_H

#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

/// Runs items `begin` up to `end` of a parallel-for.
typedef void volley_task(int32_t begin, int32_t end, void *context);

typedef enum volley_pinning {
    VOLLEY_PIN_NONE = 0,
    VOLLEY_PIN_COMPACT_CORES = 1,        ///< A core each, filling one socket before the next
    VOLLEY_PIN_COMPACT_THREADS = 2,      ///< A hardware thread each, filling one core before the next
    VOLLEY_PIN_SCATTERED_CORES = 3,      ///< A core each, as far apart as the machine allows
    VOLLEY_PIN_SCATTERED_THREADS = 4,    ///< A hardware thread each, as far apart as the machine allows
    VOLLEY_PINNING_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_pinning;

/// How blocking calls spread their work. Small jobs always run on the calling thread.
typedef struct volley_workers_desc {
    size_t size;
    /// Threads of the built-in OpenMP pool, the caller's included; at most 1024. With 1, no thread is ever made.
    /// Default: volley_default_thread_count(), asked when first needed.
    uint32_t thread_count;
    /// Binds the built-in pool's threads while a job runs. Each then starts on the same part of the requests in every
    /// run, so result pages that nothing has touched yet go to the socket that writes them. Needs hwloc.
    volley_pinning pinning;
    /// The host's parallel-for, which replaces the built-in pool. It has `task` called for ranges that cover 0 up to
    /// `count` once, on any threads. It may return null if that is done already, and otherwise a token for `finish`.
    void *(*enqueue)(volley_task *task, int32_t count, void *context, void *user);
    /// Returns when the token's parallel-for is done. Needed only if `enqueue` ever returns a token.
    void (*finish)(void *token, void *user);
    void *user;
} volley_workers_desc;

/// The cores that this process may use, by its affinity and CPU quota. 1 in a build without OpenMP. It reads the
/// machine's topology, which takes some milliseconds.
VOLLEY_API uint32_t volley_default_thread_count(void);

/// Work in progress, started by a `begin` function. It belongs to the batch, sight or world that it was begun on, and
/// its address is valid for as long as that is. Destroy the owner only after every call of volley_job_work has
/// returned.
typedef struct volley_job volley_job;

typedef enum volley_progress {
    VOLLEY_MORE = 0,      ///< Call again
    VOLLEY_NOT_READY = 1, ///< The rest is with other workers. Do something else; `on_ready` tells of more
    VOLLEY_DONE = 2,      ///< The results are complete, and visible to this thread
    VOLLEY_PROGRESS_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_progress;

typedef struct volley_job_desc {
    size_t size;
    /// Called from inside volley_job_work when `slices` more calls can do work side by side. It is not called for the
    /// slices that are ready when `begin` returns.
    void (*on_ready)(volley_job *job, uint32_t slices, void *user);
    /// Called once, from inside volley_job_work, when the results are complete.
    void (*on_done)(volley_job *job, void *user);
    void *user;
} volley_job_desc;

/// Does one slice of the job, if one is ready. Any number of threads may call it in any order, also after the job is
/// done. It never waits for another thread, uses no thread-local state, and fits a 64 KB stack.
VOLLEY_API volley_progress volley_job_work(volley_job *job);

/// How many calls of volley_job_work could start a slice right now.
VOLLEY_API uint32_t volley_job_ready_count(const volley_job *job);

/// How the job ended, or VOLLEY_ERROR_BUSY if it has not.
VOLLEY_API volley_status volley_job_status(const volley_job *job);

VOLLEY_END_DECLARATIONS

#endif
