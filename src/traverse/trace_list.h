// A list of closest-hit or any-hit traces of one kind, for the interleaved walk.
#ifndef VOLLEY_TRAVERSE_TRACE_LIST_H
#define VOLLEY_TRAVERSE_TRACE_LIST_H

#include "traverse/occluder_cache.h"
#include "traverse/sectors.h"
#include "traverse/trace.h"

// The traces that the interleaved walk keeps in flight.
enum { MAX_WALKS = 48 };

typedef struct trace_list trace_list;

// Writes the hits of up to MAX_WALKS requests. A null trace is an invalid request.
typedef void hit_writer(const trace_list *list, const trace *const *traces, const uint32_t *requests, uint32_t count);

struct trace_list {
    const snapshot *state;
    statistics *stats;
    occluder_cache *cache;      // May be null, and is unless the traces are any-hit
    const sector_grid *sectors; // If set, a request with no key is keyed by the sectors of its ends
    bool of_sweeps;
    const char *requests;
    size_t request_size;
    const uint32_t *indices; // Of the requests to trace. If it is null, they are those from `first` on
    uint32_t first, count;

    uint8_t *outcomes; // Only for any-hit traces. The rest is for the others
    hit_writer *write_hits;
    volley_hit *hits;
    volley_hit_detail *details; // May be null
    size_t detail_stride;
};

static inline uint32_t request_index(const trace_list *list, uint32_t place) {
    return list->indices ? list->indices[place] : list->first + place;
}

static_assert(offsetof(volley_sweep, end) == offsetof(volley_ray, end) &&
                  offsetof(volley_sweep, key) == offsetof(volley_ray, key) &&
                  offsetof(volley_sweep, filter) == offsetof(volley_ray, filter),
              "A sweep begins as a ray does");

static inline const volley_ray *request_at(const trace_list *list, uint32_t index) {
    return (const volley_ray *)(list->requests + index * list->request_size);
}

enum {
    KEYED_BY_SECTORS = 1,
    LEVEL_IS_CLEAR = 2,  // Its clearance still holds
    SEEKS_CLEARANCE = 4, // Its walk is to find one
    WALKS_SINGLY = 8,    // The interleaved walk has given it up
};

// A request that has to be walked, and what is known about it so far. Kernels write it as two rows of four words.
typedef struct pending_trace {
    uint32_t request;
    uint32_t hash; // Of its key in the occluder cache, or 0
    // The leaf of what blocked it last time, which is tried first, or 0. It may no longer exist.
    uint32_t object, leaf;
    float t_definite, t_max; // Of an any-hit ray: the times between which it meets its target
    float radius;            // Of the clearance that it seeks, so far; or 0
    uint32_t flags;          // The bits above
} pending_trace;

// Sets up a request's trace, and ends it where it meets its target. False if the request is invalid.
bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover);

// Traces a request by the single walk, and writes its result.
void vl_trace_singly(const trace_list *list, const pending_trace *pending);

// The object that a pending trace tries first, or null if that leaf is gone.
static inline const hot_data *cached_object(const snapshot *state, const pending_trace *pending) {
    const hot_data *object =
        pending->leaf && pending->object < state->index_count ? hot_at(state, pending->object) : NULL;
    return object && object->shape && shape_has_leaf(object->shape, pending->leaf) ? object : NULL;
}

// Both write an any-hit outcome, and keep the cache up to date.
static inline void finish_blocked(const trace_list *list, const pending_trace *pending, primitive_slot blocker) {
    uint32_t again = (blocker.leaf == pending->leaf) & (blocker.object == pending->object);
    list->outcomes[pending->request] = VOLLEY_HIT;
    list->stats->occluder_hits += again;
    list->stats->sector_hits += again & pending->flags & KEYED_BY_SECTORS;
    if (pending->hash)
        vl_store_occluder(list->cache, list->state, pending->hash, blocker);
}

void vl_note_clearance(const trace_list *list, const pending_trace *pending);

// A pair of sectors keeps its occluder, which the next ray between them may meet.
static inline void finish_clear(const trace_list *list, const pending_trace *pending) {
    list->outcomes[pending->request] = VOLLEY_CLEAR;
    if ((pending->leaf | (pending->flags & SEEKS_CLEARANCE)) && !(pending->flags & KEYED_BY_SECTORS))
        vl_note_clearance(list, pending);
}

#endif
