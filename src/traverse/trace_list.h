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
    LEVEL_IS_CLEAR = 2, // Its clearance still holds
    WAS_CLEAR = 4,      // Its cell is for a clearance, which may be gone
    HAS_OCCLUDER = 8,   // The leaf of its entry is tried first, if that still exists
    // What the interleaved walk adds.
    NOTES_ENDS = 16,      // If it is clear, its ends are stored, so that the next frame can tell where they are going
    SEEKS_CLEARANCE = 32, // Its walk is to find one
    UNUSUAL_FILTER = 64,  // It has a list, leaves out the level, or has to look up owners
    KNOWS_TARGET = 128,
    WALKS_SINGLY = 256,
};

// A request that has to be walked, and what is known about it so far. Kernels write it as a row of four words.
typedef struct pending_trace {
    uint32_t request;
    uint32_t hash;  // Of its key in the occluder cache, or 0
    uint32_t place; // Of its entry there, or 0
    uint32_t flags; // The bits above
} pending_trace;

// Sets up a request's trace, and ends it where it meets its target. False if the request is invalid.
bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover);

// Traces a request by the single walk, and writes its result.
void vl_trace_singly(const trace_list *list, const pending_trace *pending);

// The primitive that a trace tries first, and its object. That is null if it has no occluder, or if its leaf is gone.
static inline const hot_data *cached_object(const trace_list *list, const pending_trace *pending,
                                            primitive_slot *slot) {
    *slot = (primitive_slot){0, NO_CHILD, 0};
    if (!(pending->flags & HAS_OCCLUDER))
        return NULL;
    const occluder *cached = &list->cache->entries[pending->place].occluder;
    *slot = (primitive_slot){cached->object & OCCLUDER_INDEX, cached->leaf, 0};
    const hot_data *object = slot->object < list->state->index_count ? hot_at(list->state, slot->object) : NULL;
    return object && object->shape && shape_has_leaf(object->shape, slot->leaf) ? object : NULL;
}

// Both write an any-hit outcome, and keep the cache up to date.
static inline void finish_blocked(const trace_list *list, const pending_trace *pending, primitive_slot blocker) {
    list->outcomes[pending->request] = VOLLEY_HIT;
    if (!pending->hash)
        return;
    const occluder *cached = &list->cache->entries[pending->place].occluder;
    uint32_t again = (blocker.leaf == cached->leaf) & (blocker.object == (cached->object & OCCLUDER_INDEX));
    list->stats->occluder_hits += again;
    list->stats->sector_hits += again & pending->flags & KEYED_BY_SECTORS;
    // While a body keeps moving, the entry that names it is all that can be had.
    if (!again || kind_of(blocker.leaf) != CONVEX_LEAF ||
        commits_unchanged(list->state, hot_at(list->state, blocker.object)))
        vl_store_occluder(list->cache, list->state, pending->hash, blocker);
}

// `share` is what is left of the clearance that it `sought`, if any.
void vl_note_clearance(const trace_list *list, const pending_trace *pending, const ray_leads *sought, float share);

// A key whose occluder has failed gets a new cell. A pair of sectors keeps its own, which the next ray between them may
// meet.
static inline void finish_clear(const trace_list *list, const pending_trace *pending, const ray_leads *sought,
                                float share) {
    list->outcomes[pending->request] = VOLLEY_CLEAR;
    if ((pending->flags & (NOTES_ENDS | SEEKS_CLEARANCE | HAS_OCCLUDER)) && !(pending->flags & KEYED_BY_SECTORS))
        vl_note_clearance(list, pending, sought, share);
}

#endif
