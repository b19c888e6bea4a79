// A list of closest-hit or any-hit traces of one kind, from its requests to its results.
#ifndef VOLLEY_TRACE_TRACE_LIST_H
#define VOLLEY_TRACE_TRACE_LIST_H

#include "cache/occluder_cache.h"
#include "core/sized.h"
#include "trace/raycasts.h"
#include "trace/trace.h"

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

typedef struct trace_list {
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
    uint32_t request_count; // Of the whole query

    uint8_t *outcomes; // Only for any-hit traces, as is the next. The rest is for the others
    // Null but for sight. Its rays are valid, and a surface that one ends on does not block it. Each that a walk finds
    // blocked gets what is in its way.
    primitive_slot *blockers;
    // Each is in the caller's layout, and null if it is not wanted.
    output hits, details, compact_hits;
} trace_list;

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

static inline filter_array filters_of(const trace_list *list) {
    return list->raycasts ? (filter_array){(const char *)&list->raycasts->filter, 0}
                          : (filter_array){list->requests + offsetof(volley_ray, filter), list->request_size};
}

// A sweep from an earlier release is read into `room`.
static inline const volley_sweep *sweep_at(const trace_list *list, uint32_t index, volley_sweep *room) {
    if (list->request_size >= sizeof *room)
        return (const volley_sweep *)request_at(list, index);
    vl_copy_structs(room, sizeof *room, request_at(list, index), list->request_size, 1);
    return room;
}

// Sets up the trace of a sweep or a ray. False if the request is invalid.
bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover);

// One of a list's requests, with the cache's notes on it.
typedef struct listed_ray {
    const trace_list *list;
    uint32_t request;
    const uint32_t *notes;
} listed_ray;

// closest_ray.c and any_ray.c trace a ray by the single walk. One that is not listed has its hit or its outcome's byte
// written to `result`. They return VOLLEY_OK, so that a lone ray's call can end in them.
typedef volley_status ray_tracer(const snapshot *state, const volley_ray *ray, void *result, const listed_ray *listed);
#define DECLARE_RAY_TRACERS(ISA, isa) ray_tracer vl_##isa##_trace_closest_ray, vl_##isa##_trace_any_ray;
EACH_ISA(DECLARE_RAY_TRACERS)

extern PRIVATE_DATA ray_tracer *const vl_ray_tracers[][2];

static inline ray_tracer *tracer_of_rays(const snapshot *state, bool any) {
    return vl_ray_tracers[state->kernels->isa][any];
}

// Traces a ray or an any-hit sweep by the single walk, and writes its result.
void vl_trace_singly(const listed_ray *listed);
void vl_write_outcome(const listed_ray *listed, volley_outcome outcome, const primitive_slot *blocker);

// With fewer rays than this there is little to overlap, and the single walk is quicker.
enum { LEAST_IN_WAVE = 6 };

// Traces all of a list of rays or any-hit sweeps, and writes their results.
void vl_trace_list(const trace_list *list);

// staged.c: the same across lanes.
#define DECLARE_TRACE_STAGED(ISA, isa) void vl_##isa##_trace_staged(const trace_list *list);
EACH_SIMD_ISA(DECLARE_TRACE_STAGED)

// load_group.c: loads the list's requests from that place on.
void FOR_THIS_ISA(load_group)(const trace_list *list, uint32_t place, request_group *self);

// bound_by_targets.c, for a view that has entities. With `roughly` it finds only the first time, by boxes.
void FOR_THIS_ISA(bound_by_targets)(request_group *self, uint64_t chosen, bool roughly);

// Closest-hit rays whose hits wait to be written, as rows of the fields of a traced_ray.
enum { HITS_AT_ONCE = 24, END_ROWS = 6, REQUEST_ROW = END_ROWS, OBJECT_ROW, LEAF_ROW, LANE_ROW, BLOCKED_ROWS };
typedef struct blocked_rays {
    uint32_t rows[BLOCKED_ROWS][HITS_AT_ONCE + LANES];
    size_t count;
} blocked_rays;

// write_hits.c. The first two write the results of a packet, or of rays that are `offsets` bytes on from `first`, or
// leave them in `blocked`. The second fills up the offsets' last register. The third writes what has been left.
void FOR_THIS_ISA(write_packet)(const trace_list *list, const request_group *group, uint32_t first,
                                const packet_slots *found, blocked_rays *blocked);
void FOR_THIS_ISA(write_traced)(const trace_list *list, const char *first, uint32_t *offsets, size_t count,
                                blocked_rays *blocked);
void FOR_THIS_ISA(write_hits)(const trace_list *list, blocked_rays *blocked);

#endif
