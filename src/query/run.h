// Answers requests of any kind on the calling thread. Single calls, batches and sight all end up here.
#ifndef VOLLEY_QUERY_RUN_H
#define VOLLEY_QUERY_RUN_H

#include "trace/hit.h"
#include <volley/near.h>
#include <volley/position.h>
#include <volley/through.h>

typedef struct run {
    const snapshot *state;
    occluder_cache *cache;      // May be null
    const sector_grid *sectors; // If set, an any-hit request with no key is keyed by the sectors of its ends
    statistics stats;
    size_t item_size; // The caller's, in the query that is being answered
} run;

static inline bool is_of_raycasts(const volley_query *query) {
    return query->kind == VOLLEY_QUERY_CLOSEST_RAYCASTS || query->kind == VOLLEY_QUERY_ANY_RAYCASTS;
}
static inline bool is_of_closest_rays(const volley_query *query) {
    return query->kind == VOLLEY_QUERY_CLOSEST_RAYS || query->kind == VOLLEY_QUERY_CLOSEST_RAYCASTS;
}
static inline bool is_of_any_rays(const volley_query *query) {
    return query->kind == VOLLEY_QUERY_ANY_RAYS || query->kind == VOLLEY_QUERY_ANY_RAYCASTS;
}
static inline bool is_any_hit(const volley_query *query) {
    return is_of_any_rays(query) || query->kind == VOLLEY_QUERY_ANY_SWEEPS;
}

static inline char *result_at(const volley_query *query, size_t index) {
    return (char *)query->results + index * query->result_size;
}

static inline const char *request_in(const volley_query *query, size_t index) {
    return (const char *)query->requests + index * query->request_size;
}

static inline char *items_at(const volley_query *query, size_t index) {
    return query->items ? (char *)query->items + index * query->capacity * query->item_size : NULL;
}

// Every result starts with its outcome.
static inline uint32_t outcome_at(const volley_query *query, size_t index) {
    uint32_t outcome = 0;
    memcpy(&outcome, result_at(query, index), min_size(query->result_size, sizeof outcome));
    return outcome;
}

volley_status vl_check_query(const volley_query *given, volley_query *query);

// Answers the requests from `first` on, or those that `order` names from there on. Returns how many needed it.
size_t vl_run_requests(run *run, const volley_query *query, const uint32_t *order, size_t first, size_t count);

// Says VOLLEY_NOT_REACHED for them instead, unless an earlier run answered them. Returns for how many.
size_t vl_skip_requests(const volley_query *query, const uint32_t *order, size_t first, size_t count);

// The kinds that are not plain traces, a request at a time. `items` has room for `capacity`, and may be null if that is
// 0. The items of a list have the run's `item_size`, and all else has the library's layout.
typedef void request_handler(run *run, const void *request, void *result, void *items, size_t capacity);
request_handler vl_list_ray_hits, vl_list_sweep_hits, vl_trace_motion, vl_trace_flight;
request_handler vl_find_contacts, vl_find_contents, vl_find_overlaps, vl_find_escape;
request_handler vl_find_within_radius, vl_find_within_box, vl_find_nearest, vl_move_character;
request_handler vl_list_spans, vl_test_shaft;

// transmittance.c: answers the requests from `first` on, or those that `indices` names.
void vl_trace_light(run *run, const volley_query *query, const uint32_t *indices, size_t first, size_t count);

// The transmittance of a valid ray that nothing opaque blocks.
float vl_light_along(run *run, const volley_light_ray *ray);

// So many rays fit a job's stack beside a wave.
enum { LIGHT_RAYS_AT_ONCE = 48 };

#endif
