// A frame's queue: many threads push rays and sweeps, one batch answers them, and tickets find the results.
//
// A frame has three steps, which must not overlap: push, run, and read results. Then volley_queue_next_frame starts
// over.
#ifndef VOLLEY_QUEUE_H
#define VOLLEY_QUEUE_H

#include <volley/batch.h>
#include <volley/trace.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_queue volley_queue;

/// Never 0. The requests of one push have consecutive tickets. Their values differ from run to run.
typedef uint64_t volley_ticket;

typedef struct volley_queue_desc {
    size_t size;
    const volley_allocator *allocator;
    uint32_t ray_capacity;   ///< For closest-hit rays, and as many again for any-hit. Default: 16384
    uint32_t sweep_capacity; ///< The same for sweeps. Default: 4096
} volley_queue_desc;

/// It takes all the memory that it will need.
VOLLEY_API volley_status volley_queue_create(const volley_queue_desc *desc, volley_queue **queue);

/// Null is ignored.
VOLLEY_API void volley_queue_destroy(volley_queue *queue);

/// Copies `count` requests in, from any thread and without a lock. `kind` is closest or any, rays or sweeps. If they do
/// not all fit, none is taken and the status is VOLLEY_ERROR_QUEUE_FULL. What they point to must stay until they are
/// answered.
/// `first` gets the first one's ticket, and must not be null.
VOLLEY_API volley_status volley_queue_push(volley_queue *queue, volley_query_kind kind, const void *requests,
                                           size_t request_size, size_t count, volley_ticket *first);

static inline volley_status volley_queue_ray(volley_queue *queue, const volley_ray *ray, volley_ticket *ticket) {
    return volley_queue_push(queue, VOLLEY_QUERY_CLOSEST_RAYS, ray, sizeof *ray, 1, ticket);
}

static inline volley_status volley_queue_any_ray(volley_queue *queue, const volley_ray *ray, volley_ticket *ticket) {
    return volley_queue_push(queue, VOLLEY_QUERY_ANY_RAYS, ray, sizeof *ray, 1, ticket);
}

static inline volley_status volley_queue_sweep(volley_queue *queue, const volley_sweep *sweep, volley_ticket *ticket) {
    return volley_queue_push(queue, VOLLEY_QUERY_CLOSEST_SWEEPS, sweep, sizeof *sweep, 1, ticket);
}

/// Answers what is queued and not yet answered: volley_batch_run and volley_batch_begin for a queue.
VOLLEY_API volley_status volley_queue_run(volley_queue *queue, volley_batch *batch, const volley_view *view);
VOLLEY_API volley_status volley_queue_begin(volley_queue *queue, volley_batch *batch, const volley_view *view,
                                            const volley_job_desc *desc, volley_job **job);

/// Reads a result, from any thread. An any-hit request sets only the outcome, and before a run that is
/// VOLLEY_NOT_REACHED. A ticket that an earlier frame answered, or another queue issued, gives
/// VOLLEY_ERROR_STALE_HANDLE.
VOLLEY_API volley_status volley_queue_get(const volley_queue *queue, volley_ticket ticket, volley_hit *hit,
                                          size_t hit_size);

/// Drops the answered requests. Those not reached are carried over under their old tickets and go first, unless
/// `carry_over` is false. Returns how many were carried.
VOLLEY_API size_t volley_queue_next_frame(volley_queue *queue, bool carry_over);

VOLLEY_END_DECLARATIONS

#endif
