// Batches: queries run across workers, with binning by clip sector and a memory of occluders.
#ifndef VOLLEY_BATCH_H
#define VOLLEY_BATCH_H

#include <volley/query.h>

VOLLEY_BEGIN_DECLARATIONS

/// A workspace for one run at a time, on any view. Keep it from frame to frame: once warm it allocates nothing, and it
/// has an occluder cache. Use several for runs in flight together.
typedef struct volley_batch volley_batch;

typedef enum volley_binning {
    VOLLEY_BIN_AUTO = 0, ///< Bins traces only where that pays
    VOLLEY_BIN_ALWAYS = 1,
    VOLLEY_BIN_NEVER = 2,
    VOLLEY_BINNING_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_binning;

/// Keeps the counters of each run.
#define VOLLEY_BATCH_COUNT 1u

typedef struct volley_batch_desc {
    size_t size;
    const volley_allocator *allocator;
    const volley_workers_desc *workers;
    volley_binning binning;
    uint32_t sector_count; ///< Rounded down to a power of two; at most 65536. Default: 4096
    /// The occluder cache grows with the keys in use, up to 8 bytes for each of these. A key wants some 200 bytes,
    /// and makes do with fewer. Default: 8,388,608.
    uint32_t max_occluders;
    uint32_t flags; ///< VOLLEY_BATCH_ bits
} volley_batch_desc;

/// Makes a batch. It makes no thread until a run needs one.
/// @param desc May be null.
/// @param batch Gets the batch.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_batch_create(const volley_batch_desc *desc, volley_batch **batch);

/// Frees a batch. No run may be in flight.
/// @param batch Null is ignored.
/// @threads The batch's one user.
VOLLEY_API void volley_batch_destroy(volley_batch *batch);

/// Answers `count` queries of any kinds, and returns when they are done.
/// @param batch The batch.
/// @param view A held view.
/// @param queries `count` queries.
/// @param count The number of queries.
/// @return VOLLEY_OK also if requests are invalid, which their own results say. VOLLEY_ERROR_BUSY while another run is
///     in flight.
/// @threads The batch's one user.
VOLLEY_API volley_status volley_batch_run(volley_batch *batch, const volley_view *view, const volley_query *queries,
                                          size_t count);

/// Begins volley_batch_run as a job for the host's workers. It holds the view and copies the volley_query structs; the
/// arrays that they point to must stay until the job is done.
/// @param batch The batch.
/// @param view A held view.
/// @param queries `count` queries.
/// @param count The number of queries.
/// @param desc Callbacks for the job. May be null.
/// @param job Gets the job.
/// @return VOLLEY_OK, or why it failed.
/// @threads The batch's one user.
VOLLEY_API volley_status volley_batch_begin(volley_batch *batch, const volley_view *view, const volley_query *queries,
                                            size_t count, const volley_job_desc *desc, volley_job **job);

/// Stops the run in flight, from any thread. The run still ends in the usual way, but the requests that it has not
/// started say VOLLEY_NOT_REACHED. With no run in flight it does nothing.
/// @param batch The batch.
/// @threads Any.
VOLLEY_API void volley_batch_cancel(volley_batch *batch);

/// Makes every later run stop, as if cancelled, this long after it began. Each run answers at least one slice of
/// requests.
/// @param batch The batch.
/// @param microseconds 0 lifts the budget.
/// @threads Any.
VOLLEY_API void volley_batch_set_budget(volley_batch *batch, uint64_t microseconds);

/// What a run did. The counts describe work, not answers: they differ between instruction sets and runs.
typedef struct volley_counters {
    size_t size; ///< Set by the caller
    uint64_t requests;
    uint64_t not_reached;    ///< The only count that is kept without VOLLEY_BATCH_COUNT
    uint64_t bins;           ///< Clip sectors that held a request; 0 if the run was not sorted
    uint64_t nodes;          ///< Tree nodes slab-tested
    uint64_t candidates;     ///< Convex objects, brushes and pairs of triangles taken up
    uint64_t narrow_tests;   ///< Exact tests of one primitive
    uint64_t early_outs;     ///< Nodes and candidates dropped because a hit came first
    uint64_t occluder_tries; ///< Cached occluders tested
    uint64_t occluder_hits;  ///< Those that blocked again
} volley_counters;

/// The counters of the last run that ended.
/// @param batch The batch.
/// @param counters Is filled. The caller sets its size.
/// @return VOLLEY_ERROR_BUSY while a run is in flight.
/// @threads The batch's one user.
VOLLEY_API volley_status volley_batch_get_counters(const volley_batch *batch, volley_counters *counters);

VOLLEY_END_DECLARATIONS

#endif
