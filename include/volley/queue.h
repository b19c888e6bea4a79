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

/// Makes a queue, with all the memory that it will need.
/// @param desc May be null.
/// @param queue Gets the queue.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_queue_create(const volley_queue_desc *desc, volley_queue **queue);

/// Frees a queue.
/// @param queue Null is ignored.
/// @threads One thread, while nothing is pushed or read.
VOLLEY_API void volley_queue_destroy(volley_queue *queue);

/// Copies requests in, without a lock. What they point to must stay until they are answered.
/// @param queue The queue.
/// @param kind Closest or any, rays or sweeps.
/// @param requests `count` rays or sweeps.
/// @param request_size The bytes of one.
/// @param count The number of requests.
/// @param first Gets the first one's ticket.
/// @return VOLLEY_ERROR_QUEUE_FULL if they do not all fit. None is then taken.
/// @threads Any, while the queue is not run or read.
VOLLEY_API volley_status volley_queue_push(volley_queue *queue, volley_query_kind kind, const void *requests,
                                           size_t request_size, size_t count, volley_ticket *first);

/// Pushes one closest-hit ray.
/// @param queue The queue.
/// @param ray The ray.
/// @param ticket Gets the ticket.
/// @return As volley_queue_push does.
/// @threads Any, while the queue is not run or read.
VOLLEY_INLINE volley_status volley_queue_ray(volley_queue *queue, const volley_ray *ray, volley_ticket *ticket) {
    return volley_queue_push(queue, VOLLEY_QUERY_CLOSEST_RAYS, ray, sizeof *ray, 1, ticket);
}

/// Pushes one any-hit ray.
/// @param queue The queue.
/// @param ray The ray.
/// @param ticket Gets the ticket.
/// @return As volley_queue_push does.
/// @threads Any, while the queue is not run or read.
VOLLEY_INLINE volley_status volley_queue_any_ray(volley_queue *queue, const volley_ray *ray, volley_ticket *ticket) {
    return volley_queue_push(queue, VOLLEY_QUERY_ANY_RAYS, ray, sizeof *ray, 1, ticket);
}

/// Pushes one closest-hit sweep.
/// @param queue The queue.
/// @param sweep The sweep.
/// @param ticket Gets the ticket.
/// @return As volley_queue_push does.
/// @threads Any, while the queue is not run or read.
VOLLEY_INLINE volley_status volley_queue_sweep(volley_queue *queue, const volley_sweep *sweep, volley_ticket *ticket) {
    return volley_queue_push(queue, VOLLEY_QUERY_CLOSEST_SWEEPS, sweep, sizeof *sweep, 1, ticket);
}

/// Answers what is queued and not yet answered.
/// @param queue The queue.
/// @param batch The batch.
/// @param view A held view.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing is pushed or read.
VOLLEY_API volley_status volley_queue_run(volley_queue *queue, volley_batch *batch, const volley_view *view);

/// Begins volley_queue_run as a job for the host's workers.
/// @param queue The queue.
/// @param batch The batch.
/// @param view A held view.
/// @param desc Callbacks for the job. May be null.
/// @param job Gets the job.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing is pushed or read.
VOLLEY_API volley_status volley_queue_begin(volley_queue *queue, volley_batch *batch, const volley_view *view,
                                            const volley_job_desc *desc, volley_job **job);

/// Reads a result. An any-hit request sets only the outcome, and before a run that is VOLLEY_NOT_REACHED.
/// @param queue The queue.
/// @param ticket From a push.
/// @param hit Is filled.
/// @param hit_size sizeof(volley_hit).
/// @return VOLLEY_ERROR_STALE_HANDLE for a ticket that an earlier frame answered, or that another queue issued.
/// @threads Any, while the queue is not pushed to or run.
VOLLEY_API volley_status volley_queue_get(const volley_queue *queue, volley_ticket ticket, volley_hit *hit,
                                          size_t hit_size);

/// Drops the answered requests.
/// @param queue The queue.
/// @param carry_over Whether those that were not reached stay under their old tickets, and go first.
/// @return How many were carried over.
/// @threads One thread, while nothing is pushed or read.
VOLLEY_API size_t volley_queue_next_frame(volley_queue *queue, bool carry_over);

VOLLEY_END_DECLARATIONS

#endif
