// A queue is four arrays of requests, one for each kind of trace. Pushing claims a run of one with a compare-and-swap.
#include "core/compiler.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/vector.h"
#include "threads/job.h"
#include <stdatomic.h>
#include <volley/queue.h>

enum { KINDS = 4, DEFAULT_RAYS = 16384, DEFAULT_SWEEPS = 4096 };

// A ticket is the frame that issued it, then the kind, then the place.
enum { PLACE_BITS = 26, FRAME_SHIFT = PLACE_BITS + 2 };

// Each queue counts its frames from a number of its own, so that one refuses another's tickets but for a chance of one
// in 2^35. The top bit is left free, since carried tickets must ascend. The clock tells a queue from an earlier one at
// the same address.
static uint64_t first_frame(const volley_queue *queue) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15u;
    uint64_t mixed = (uint64_t)(uintptr_t)queue * golden_ratio + vl_clock();
    return 1 + ((mixed ^ mixed >> 32) * golden_ratio >> (FRAME_SHIFT + 1));
}

typedef struct lane {
    _Alignas(CACHE_LINE) _Atomic uint32_t count;
    uint32_t capacity;
    uint32_t carried; // The first requests, which come from earlier frames
    size_t request_size, result_size;
    char *requests, *results;
    volley_ticket *tickets; // Of the carried requests, ascending
} lane;

struct volley_queue {
    lane lanes[KINDS];
    volley_allocator allocator;
    uint64_t frame;
};

static size_t lane_bytes(const lane *lane) {
    return lane->capacity * (lane->request_size + sizeof(volley_ticket) + lane->result_size);
}

volley_status volley_queue_create(const volley_queue_desc *desc, volley_queue **queue) {
    if (!queue)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *queue = NULL;
    volley_queue_desc ours;
    volley_allocator allocator;
    TRY(vl_read_sized(&ours, SIZED(volley_queue_desc), desc));
    TRY(vl_choose_allocator(ours.allocator, &allocator));
    if (max_size(ours.ray_capacity, ours.sweep_capacity) > min_size(1u << PLACE_BITS, SIZE_MAX / 512))
        return VOLLEY_ERROR_TOO_LARGE;
    volley_queue *self = vl_allocate_zeroed(&allocator, sizeof *self);
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    self->allocator = allocator;
    self->frame = first_frame(self);
    for (uint32_t kind = VOLLEY_QUERY_CLOSEST_RAYS; kind <= VOLLEY_QUERY_ANY_SWEEPS; kind++) {
        lane *lane = &self->lanes[kind - 1];
        bool rays = kind <= VOLLEY_QUERY_ANY_RAYS;
        lane->capacity = rays ? (ours.ray_capacity ? ours.ray_capacity : DEFAULT_RAYS)
                              : (ours.sweep_capacity ? ours.sweep_capacity : DEFAULT_SWEEPS);
        lane->request_size = rays ? sizeof(volley_ray) : sizeof(volley_sweep);
        lane->result_size = kind == VOLLEY_QUERY_ANY_RAYS || kind == VOLLEY_QUERY_ANY_SWEEPS ? 1 : sizeof(volley_hit);
        lane->requests = vl_allocate(&allocator, lane_bytes(lane));
        if (!lane->requests) {
            volley_queue_destroy(self);
            return VOLLEY_ERROR_OUT_OF_MEMORY;
        }
        lane->tickets = (volley_ticket *)(lane->requests + lane->capacity * lane->request_size);
        lane->results = (char *)(lane->tickets + lane->capacity);
    }
    *queue = self;
    return VOLLEY_OK;
}

void volley_queue_destroy(volley_queue *queue) {
    if (!queue)
        return;
    volley_allocator allocator = queue->allocator;
    for (int kind = 0; kind < KINDS; kind++)
        vl_release(&allocator, queue->lanes[kind].requests, lane_bytes(&queue->lanes[kind]));
    vl_release(&allocator, queue, sizeof *queue);
}

static volley_ticket ticket_of(const volley_queue *queue, const lane *lane, uint32_t place) {
    return place < lane->carried ? lane->tickets[place]
                                 : queue->frame << FRAME_SHIFT | (uint64_t)(lane - queue->lanes) << PLACE_BITS | place;
}

volley_status volley_queue_push(volley_queue *queue, volley_query_kind kind, const void *requests, size_t request_size,
                                size_t count, volley_ticket *first) {
    if (!queue || !requests || !first)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (kind < VOLLEY_QUERY_CLOSEST_RAYS || kind > VOLLEY_QUERY_ANY_SWEEPS)
        return VOLLEY_ERROR_BAD_OPTION;
    lane *lane = &queue->lanes[kind - 1];
    if (request_size != lane->request_size) {
        // A count that can never fit is not followed through the caller's array.
        if (count > lane->capacity)
            return VOLLEY_ERROR_QUEUE_FULL;
        TRY(vl_check_input(kind <= VOLLEY_QUERY_ANY_RAYS ? SIZED(volley_ray) : SIZED(volley_sweep), requests,
                           request_size, count));
    }
    uint32_t place = atomic_load_explicit(&lane->count, memory_order_relaxed);
    do {
        if (count > lane->capacity - place)
            return VOLLEY_ERROR_QUEUE_FULL;
    } while (!atomic_compare_exchange_weak_explicit(&lane->count, &place, place + (uint32_t)count, memory_order_relaxed,
                                                    memory_order_relaxed));
    vl_copy_structs(lane->requests + place * lane->request_size, lane->request_size, requests, request_size, count);
    memset(lane->results + place * lane->result_size, 0, count * lane->result_size);
    *first = ticket_of(queue, lane, place);
    return VOLLEY_OK;
}

// The carried requests of every kind come before the new ones.
static void describe(volley_queue *queue, volley_query queries[2 * KINDS]) {
    for (uint32_t i = 0; i < 2 * KINDS; i++) {
        lane *lane = &queue->lanes[i % KINDS];
        size_t first = i < KINDS ? 0 : lane->carried,
               end = i < KINDS ? lane->carried : atomic_load_explicit(&lane->count, memory_order_relaxed);
        queries[i] = volley_query_of((volley_query_kind)(i % KINDS + 1), end - first,
                                     lane->requests + first * lane->request_size, lane->request_size,
                                     lane->results + first * lane->result_size, lane->result_size);
        queries[i].flags = VOLLEY_QUERY_RESUME;
    }
}

volley_status volley_queue_run(volley_queue *queue, volley_batch *batch, const volley_view *view) {
    volley_query queries[2 * KINDS];
    if (!queue)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    describe(queue, queries);
    return volley_batch_run(batch, view, queries, COUNT_OF(queries));
}

volley_status volley_queue_begin(volley_queue *queue, volley_batch *batch, const volley_view *view,
                                 const volley_job_desc *desc, volley_job **job) {
    volley_query queries[2 * KINDS];
    if (!queue)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    describe(queue, queries);
    return volley_batch_begin(batch, view, queries, COUNT_OF(queries), desc, job);
}

static volley_hit result_of(const lane *lane, uint32_t place) {
    volley_hit hit = {0};
    if (lane->result_size == 1)
        hit.outcome = (uint8_t)lane->results[place];
    else
        memcpy(&hit, lane->results + place * sizeof hit, sizeof hit);
    return hit;
}

volley_status volley_queue_get(const volley_queue *queue, volley_ticket ticket, volley_hit *hit, size_t hit_size) {
    if (!queue || !hit)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_struct_size(SIZED(volley_hit), hit_size));
    const lane *lane = &queue->lanes[(ticket >> PLACE_BITS) % KINDS];
    uint32_t place = (uint32_t)ticket % (1u << PLACE_BITS);
    if (ticket >> FRAME_SHIFT != queue->frame) {
        place = 0;
        for (uint32_t high = lane->carried; place < high;) {
            uint32_t middle = (place + high) / 2;
            if (lane->tickets[middle] < ticket)
                place = middle + 1;
            else
                high = middle;
        }
    }
    if (place >= atomic_load_explicit(&lane->count, memory_order_relaxed) || ticket_of(queue, lane, place) != ticket)
        return VOLLEY_ERROR_STALE_HANDLE;
    volley_hit ours = result_of(lane, place);
    vl_copy_structs(hit, hit_size, &ours, sizeof ours, 1);
    return VOLLEY_OK;
}

size_t volley_queue_next_frame(volley_queue *queue, bool carry_over) {
    size_t total = 0;
    if (!queue)
        return 0;
    for (lane *lane = queue->lanes; lane < queue->lanes + KINDS; lane++) {
        uint32_t count = carry_over ? atomic_load_explicit(&lane->count, memory_order_relaxed) : 0, kept = 0;
        for (uint32_t place = 0; place < count; place++)
            if (result_of(lane, place).outcome == VOLLEY_NOT_REACHED) {
                lane->tickets[kept] = ticket_of(queue, lane, place);
                memmove(lane->requests + kept++ * lane->request_size, lane->requests + place * lane->request_size,
                        lane->request_size);
            }
        memset(lane->results, 0, kept * lane->result_size);
        atomic_store_explicit(&lane->count, kept, memory_order_relaxed);
        lane->carried = kept;
        total += kept;
    }
    queue->frame++;
    return total;
}
