// Who does the work: a pool of threads, OpenMP, the host's parallel-for, or the host's workers calling in.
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

/// Counts the cores that this process may use, by its affinity, its OpenMP places and its CPU quota. It reads the
/// machine's topology, which takes some milliseconds.
/// @return The count; 1 in a build with no threads.
/// @threads Any.
VOLLEY_API uint32_t volley_default_thread_count(void);

/// Worker threads that any number of batches, sights and worlds share, also for calls that run at the same time. They
/// sleep while there is no work. In a forked child, the first call that needs them starts them again.
typedef struct volley_pool volley_pool;

typedef struct volley_pool_desc {
    size_t size;
    const volley_allocator *allocator;
    /// Threads that work on one call, the caller's included; at most 1024. Default: volley_default_thread_count()
    uint32_t thread_count;
    volley_pinning pinning; ///< As in volley_workers_desc
} volley_pool_desc;

/// Makes a pool and starts its threads, so that no frame has to. If the system refuses a thread, the pool works with
/// those that it has.
/// @param desc May be null.
/// @param pool Gets the pool, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_pool_create(const volley_pool_desc *desc, volley_pool **pool);

/// Drops the caller's reference. The threads end when the last batch, sight or world that uses them is destroyed.
/// @param pool Null is ignored.
/// @threads Any.
VOLLEY_API void volley_pool_release(volley_pool *pool);

/// Counts a pool's threads, the caller's included.
/// @param pool May be null.
/// @return Fewer than were asked for if the system refused some, and 0 for null.
/// @threads Any.
VOLLEY_API uint32_t volley_pool_thread_count(const volley_pool *pool);

/// Callbacks that show Volley's work as zones in the host's profiler. They are called around each slice of a job and
/// each serial step between its phases, on the thread that does it, and so from several threads at once. Zones neither
/// nest nor move between threads. The callbacks must not call Volley.
typedef struct volley_profiler {
    size_t size;
    /// `name` is a string constant, so it may be kept, and its address may be a key. Names may change between releases.
    /// The result is given to `end`.
    uint64_t (*begin)(const char *name, void *user);
    void (*end)(uint64_t zone, void *user);
    void *user;
} volley_profiler;

typedef enum volley_executor {
    /// A pool of Volley's own threads. Inside a parallel region of OpenMP it uses that region's threads instead.
    VOLLEY_EXECUTOR_POOL = 0,
    /// OpenMP, for programs that use it anyway and have the machine to themselves. Needs a build with it.
    VOLLEY_EXECUTOR_OPENMP = 1,
    VOLLEY_EXECUTOR_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_executor;

/// How blocking calls spread their work. Small jobs always run on the calling thread. Set at most one of `enqueue`,
/// `pool` and `executor`; the first two leave no say to `thread_count`, and exclude `pinning`.
typedef struct volley_workers_desc {
    size_t size;
    /// Threads that work on a call, the caller's included; at most 1024. With 1, no thread is ever made.
    /// Default: volley_default_thread_count(), asked when first needed.
    uint32_t thread_count;
    /// Binds the threads while a job runs. Each then starts on the same part of the requests in every run, so result
    /// pages that nothing has touched yet go to the socket that writes them. Needs hwloc.
    volley_pinning pinning;
    /// The host's parallel-for, which replaces the built-in pool. It has `task` called for ranges that cover 0 up to
    /// `count` once, on any threads. It may return null if that is done already, and otherwise a token for `finish`.
    void *(*enqueue)(volley_task *task, int32_t count, void *context, void *user);
    /// Returns when the token's parallel-for is done. Needed only if `enqueue` ever returns a token.
    void (*finish)(void *token, void *user);
    void *user;
    /// A shared pool, to which a reference is kept. Default: a private one, started by the first job that needs it.
    volley_pool *pool;
    /// Optional, and copied. It also sees jobs that the host's workers run through volley_job_work.
    const volley_profiler *profiler;
    volley_executor executor;
    uint32_t reserved;
} volley_workers_desc;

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
/// @param job The job.
/// @return Whether to call again.
/// @threads Any.
VOLLEY_API volley_progress volley_job_work(volley_job *job);

/// Asks how many workers a job can use.
/// @param job The job.
/// @return How many calls of volley_job_work could start a slice right now.
/// @threads Any.
VOLLEY_API uint32_t volley_job_ready_count(const volley_job *job);

/// Asks how a job ended.
/// @param job The job.
/// @return Its status, or VOLLEY_ERROR_BUSY if it has not.
/// @threads Any.
VOLLEY_API volley_status volley_job_status(const volley_job *job);

VOLLEY_END_DECLARATIONS

#endif
