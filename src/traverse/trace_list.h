// A list of closest-hit or any-hit traces of one kind, for the interleaved walk.
#ifndef VOLLEY_TRAVERSE_TRACE_LIST_H
#define VOLLEY_TRAVERSE_TRACE_LIST_H

#include "core/sized.h"
#include "traverse/occluder_cache.h"
#include "traverse/ray_hit.h"
#include "traverse/raycasts.h"
#include "traverse/sectors.h"

// The traces that the interleaved walk keeps in flight.
enum { MAX_WALKS = 48 };

typedef struct trace_list trace_list;

// A closest-hit ray that has been traced. Its hit is null if it is invalid.
typedef struct traced_ray {
    const volley_ray *ray;
    const ray_hit *hit;
    uint32_t request;
} traced_ray;

// Writes the results of up to MAX_WALKS of them.
typedef void hit_writer(const trace_list *list, const traced_ray *rays, uint32_t count);

// An array of results, each of `size` bytes and `stride` from the next.
typedef struct output {
    char *data;
    size_t size, stride;
} output;

// Writes a result of the library's layout in the caller's.
ALWAYS_INLINE void write_output(const output *to, size_t index, const void *result, size_t size) {
    if (to->size == size)
        memcpy(to->data + index * to->stride, result, size);
    else
        vl_copy_structs(to->data + index * to->stride, to->size, result, size, 1);
}

// Where to write such a result: in the caller's array if that has the library's layout, and otherwise in `room`, from
// which end_output then copies it.
ALWAYS_INLINE void *begin_output(const output *to, size_t index, void *room, size_t size) {
    return to->size == size ? to->data + index * to->stride : room;
}

ALWAYS_INLINE void end_output(const output *to, size_t index, const void *room, size_t size) {
    if (to->size != size)
        write_output(to, index, room, size);
}

struct trace_list {
    const snapshot *state;
    statistics *stats;
    occluder_cache *cache;      // May be null, and is unless the traces are any-hit
    const sector_grid *sectors; // If set, a request with no key is keyed by the sectors of its ends
    bool of_sweeps;
    const char *requests;
    size_t request_size;
    const volley_raycasts *raycasts; // In place of those, if it is not null
    const uint32_t *indices;         // Of the requests to trace. If it is null, they are those from `first` on
    uint32_t first, count;

    uint8_t *outcomes; // Only for any-hit traces. The rest is for the others
    hit_writer *write_hits;
    // Each is in the caller's layout, and null if it is not wanted.
    output hits, details, compact_hits;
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

// The same for any list. A raycast is read into this place of `rooms`.
ALWAYS_INLINE const volley_ray *ray_at(const trace_list *list, uint32_t index, volley_ray *rooms, size_t place) {
    if (!list->raycasts)
        return request_at(list, index);
    read_raycast(list->raycasts, index, &rooms[place]);
    return &rooms[place];
}

// A sweep from an earlier release is read into `room`.
static inline const volley_sweep *sweep_at(const trace_list *list, uint32_t index, volley_sweep *room) {
    if (list->request_size >= sizeof *room)
        return (const volley_sweep *)request_at(list, index);
    vl_copy_structs(room, sizeof *room, request_at(list, index), list->request_size, 1);
    return room;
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
    WALKS_SINGLY = 128,
};

// A request that has to be walked, and what is known about it so far. Kernels write it as a row of four words.
typedef struct pending_trace {
    uint32_t request;
    uint32_t hash;  // Of its key in the occluder cache, or 0
    uint32_t place; // Of its entry there, or 0
    uint32_t flags; // The bits above
} pending_trace;

// Sets up the trace of a sweep or a ray. False if the request is invalid.
bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover);

void vl_trace_any_sweep(const trace_list *list, const pending_trace *pending);

// Traces a ray or an any-hit sweep by the single walk, and writes its result.
static inline void trace_singly(const trace_list *list, const pending_trace *pending) {
    if (list->of_sweeps)
        vl_trace_any_sweep(list, pending);
    else
        walks_of(list->state)->trace_ray(list, pending);
}

// With fewer rays than this there is nothing to overlap, and the single walk is quicker.
enum { LEAST_INTERLEAVED = 6 };

// Traces all of a list of rays or any-hit sweeps, and writes their results.
static inline void trace_listed(const trace_list *list) {
    if (list->count >= LEAST_INTERLEAVED || list->cache)
        walks_of(list->state)->trace_all(list);
    else
        for (uint32_t i = 0; i < list->count; i++)
            trace_singly(list, &(pending_trace){.request = request_index(list, i)});
}

static inline void write_invalid_request(const trace_list *list, uint32_t request, const volley_ray *ray) {
    if (list->outcomes)
        list->outcomes[request] = VOLLEY_INVALID;
    else
        list->write_hits(list, &(traced_ray){ray, NULL, request}, 1);
}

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
void vl_note_clearance(const trace_list *list, const pending_trace *pending, const volley_ray *ray,
                       const ray_leads *sought, float share);

// A key whose occluder has failed gets a new cell. A pair of sectors keeps its own, which the next ray between them may
// meet.
static inline void finish_clear(const trace_list *list, const pending_trace *pending, const volley_ray *ray,
                                const ray_leads *sought, float share) {
    list->outcomes[pending->request] = VOLLEY_CLEAR;
    if ((pending->flags & (NOTES_ENDS | SEEKS_CLEARANCE | HAS_OCCLUDER)) && !(pending->flags & KEYED_BY_SECTORS))
        vl_note_clearance(list, pending, ray, sought, share);
}

#endif
