#include "query/run.h"
#include "core/float_mode.h"
#include "simd/dispatch.h"
#include "world/edits.h"

typedef struct kind_traits {
    size_t request_size, result_size, item_size;
    request_handler *handler; // Null for the kinds that are traced by the interleaved walk
} kind_traits;

static const kind_traits traits[] = {
    [VOLLEY_QUERY_CLOSEST_RAYS] = {sizeof(volley_ray), sizeof(volley_hit), sizeof(volley_hit_detail), NULL},
    [VOLLEY_QUERY_ANY_RAYS] = {sizeof(volley_ray), 1, 0, NULL},
    [VOLLEY_QUERY_CLOSEST_SWEEPS] = {sizeof(volley_sweep), sizeof(volley_hit), sizeof(volley_hit_detail), NULL},
    [VOLLEY_QUERY_ANY_SWEEPS] = {sizeof(volley_sweep), 1, 0, NULL},
    [VOLLEY_QUERY_RAY_HITS] = {sizeof(volley_ray), sizeof(volley_list), sizeof(volley_hit), vl_list_ray_hits},
    [VOLLEY_QUERY_SWEEP_HITS] = {sizeof(volley_sweep), sizeof(volley_list), sizeof(volley_hit), vl_list_sweep_hits},
    [VOLLEY_QUERY_MOTIONS] = {sizeof(volley_motion), sizeof(volley_motion_result), sizeof(volley_hit_detail),
                              vl_trace_motion},
    [VOLLEY_QUERY_FIRST_COLLISIONS] = {sizeof(volley_flight), sizeof(volley_hit), sizeof(volley_hit_detail),
                                       vl_trace_flight},
    [VOLLEY_QUERY_CONTACTS] = {sizeof(volley_position), sizeof(volley_list), sizeof(volley_contact), vl_find_contacts},
    [VOLLEY_QUERY_CONTENTS] = {sizeof(volley_position), sizeof(volley_contents_result), 0, vl_find_contents},
    [VOLLEY_QUERY_OVERLAPS] = {sizeof(volley_position), sizeof(volley_list), sizeof(volley_object), vl_find_overlaps},
    [VOLLEY_QUERY_ESCAPES] = {sizeof(volley_position), sizeof(volley_escape), 0, vl_find_escape},
    [VOLLEY_QUERY_WITHIN_RADIUS] = {sizeof(volley_ball), sizeof(volley_list), sizeof(volley_object),
                                    vl_find_within_radius},
    [VOLLEY_QUERY_WITHIN_BOX] = {sizeof(volley_region), sizeof(volley_list), sizeof(volley_object), vl_find_within_box},
    [VOLLEY_QUERY_NEAREST] = {sizeof(volley_ball), sizeof(volley_list), sizeof(volley_neighbour), vl_find_nearest},
};

volley_status vl_check_query(const volley_query *given, volley_query *query) {
    if (!given)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_read_sized(query, sizeof *query, given));
    if (query->kind < 1 || (size_t)query->kind >= COUNT_OF(traits) || (query->flags & ~VOLLEY_QUERY_RESUME))
        return VOLLEY_ERROR_BAD_OPTION;
    const kind_traits *kind = &traits[query->kind];
    if (query->capacity && !kind->item_size)
        return VOLLEY_ERROR_BAD_OPTION;
    // There is one version of each struct so far. When one grows, its older sizes are to be accepted here.
    if (query->request_size != kind->request_size || query->result_size != kind->result_size ||
        (query->capacity && query->item_size != kind->item_size))
        return VOLLEY_ERROR_STRUCT_SIZE;
    if (query->count > INT32_MAX || query->capacity > UINT32_MAX)
        return VOLLEY_ERROR_TOO_LARGE;
    if (query->count && (!query->requests || !query->results || (query->capacity && !query->items)))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!query->capacity)
        query->items = NULL;
    return VOLLEY_OK;
}

static char *result_at(const volley_query *query, size_t index) {
    return (char *)query->results + index * query->result_size;
}

// Every result starts with its outcome.
static bool is_answered(const volley_query *query, size_t index) {
    uint32_t outcome = 0;
    if (query->flags & VOLLEY_QUERY_RESUME)
        memcpy(&outcome, result_at(query, index), min_size(query->result_size, sizeof outcome));
    return outcome != VOLLEY_NOT_REACHED;
}

static void trace_requests(run *run, const volley_query *query, const uint32_t *indices, size_t first, size_t count) {
    bool any = query->kind == VOLLEY_QUERY_ANY_RAYS || query->kind == VOLLEY_QUERY_ANY_SWEEPS;
    trace_list list = {run->state,
                       &run->stats,
                       any ? run->cache : NULL,
                       run->sectors,
                       query->kind >= VOLLEY_QUERY_CLOSEST_SWEEPS,
                       query->requests,
                       query->request_size,
                       indices,
                       (uint32_t)first,
                       (uint32_t)count,
                       any ? query->results : NULL,
                       vl_write_hits,
                       query->results,
                       query->items,
                       query->capacity};
    if (count == 1 && !list.cache)
        vl_trace_singly(&list, &(pending_trace){.request = request_index(&list, 0)});
    else
        walks_of(run->state)->trace_all(&list);
}

// Answers the requests from `first` on, or those that `indices` names.
static void answer(run *run, const volley_query *query, const uint32_t *indices, size_t first, size_t count) {
    request_handler *handler = traits[query->kind].handler;
    if (!handler)
        trace_requests(run, query, indices, first, count);
    for (size_t i = 0; handler && i < count; i++) {
        size_t index = indices ? indices[i] : first + i;
        void *items = query->items ? (char *)query->items + index * query->capacity * query->item_size : NULL;
        handler(run, (const char *)query->requests + index * query->request_size, result_at(query, index), items,
                query->capacity);
    }
}

static NEVER_INLINE size_t resume(run *run, const volley_query *query, const uint32_t *order, size_t first,
                                  size_t count) {
    enum { AT_ONCE = 256 };
    size_t answered = 0;
    for (size_t next = first, end = first + count; next < end;) {
        uint32_t indices[AT_ONCE], taken = 0;
        for (; next < end && taken < AT_ONCE; next++) {
            indices[taken] = order ? order[next] : (uint32_t)next;
            taken += !is_answered(query, indices[taken]);
        }
        answer(run, query, indices, 0, taken);
        answered += taken;
    }
    return answered;
}

size_t vl_run_requests(run *run, const volley_query *query, const uint32_t *order, size_t first, size_t count) {
    if (query->flags & VOLLEY_QUERY_RESUME)
        return resume(run, query, order, first, count);
    answer(run, query, order ? order + first : NULL, first, count);
    return count;
}

size_t vl_skip_requests(const volley_query *query, const uint32_t *order, size_t first, size_t count) {
    size_t skipped = 0;
    for (size_t next = first; next < first + count; next++) {
        size_t index = order ? order[next] : next;
        if (!is_answered(query, index)) {
            memset(result_at(query, index), 0, query->result_size);
            skipped++;
        }
    }
    return skipped;
}

static volley_status run_on_state(const snapshot *state, const volley_query *given) {
    volley_query query;
    TRY(vl_check_query(given, &query));
    run run = {.state = state};
    float_mode callers = vl_enter_float_mode();
    vl_run_requests(&run, &query, NULL, 0, query.count);
    vl_leave_float_mode(callers);
    return VOLLEY_OK;
}

volley_status volley_run(const volley_view *view, const volley_query *query) {
    return view ? run_on_state(&view->state, query) : VOLLEY_ERROR_NULL_ARGUMENT;
}

// A view of one object, on the stack.
static volley_status run_on_lone_object(const volley_object_desc *object, const volley_query *query) {
    volley_object_desc desc;
    TRY(vl_read_object_desc(&desc, object));
    block hot, cold, ones, root;
    char *chunk = (char *)&root;
    vl_fill_object(&desc, 1, hot.hot, cold.cold);
    ones.words[0] = 1; // Its generation, and the link to it from the one bucket
    snapshot state = {.kernels = vl_kernels_for(VOLLEY_ISA_BEST),
                      .hot.root = &hot,
                      .cold.root = &cold,
                      .buckets.root = &ones,
                      .generations = {&ones, 0, 1},
                      .index_count = 1,
                      .bucket_count = 1};
    uint32_t which = bvh_of(hot.hot);
    state.bvhs[which] = state.bvhs[!which] = (bvh){&chunk, 0, 0, 0, 0};
    state.bvhs[!which].root = NO_CHILD;
    state.owned_count = desc.owner != 0;
    state.heights[which] = state.object_counts[which] = 1;
    state.composite_count = !shape_is_convex(desc.shape);
    const hot_data *placed[WIDTH];
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        placed[lane] = hot.hot;
    node_clear(&root.node);
    root.node.children[0] = LEAF;
    root.speed = (float)magnitude(widen(desc.velocity));
    state.kernels->place(placed, 1, &root.node);
    measure_snapshot(&state);
    return run_on_state(&state, query);
}

volley_status volley_run_on_object(const volley_object_desc *object, const volley_query *query) {
    float_mode callers = vl_enter_float_mode();
    volley_status status = run_on_lone_object(object, query);
    vl_leave_float_mode(callers);
    return status;
}
