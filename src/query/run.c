#include "query/run.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include "kernel/roots.h"
#include "trace/sweeps.h"
#include "world/world.h"

typedef struct kind_traits {
    sized_type request, result, item;
    request_handler *handler; // Null for the kinds that are traced as lists
} kind_traits;

static const kind_traits traits[] = {
    [VOLLEY_QUERY_CLOSEST_RAYS] = {GROWING(volley_ray), GROWING(volley_hit), GROWING(volley_hit_detail), NULL},
    [VOLLEY_QUERY_ANY_RAYS] = {GROWING(volley_ray), FIXED(uint8_t), {0}, NULL},
    [VOLLEY_QUERY_CLOSEST_SWEEPS] = {GROWING(volley_sweep), GROWING(volley_hit), GROWING(volley_hit_detail), NULL},
    [VOLLEY_QUERY_ANY_SWEEPS] = {GROWING(volley_sweep), FIXED(uint8_t), {0}, NULL},
    [VOLLEY_QUERY_RAY_HITS] = {GROWING(volley_ray), GROWING(volley_list), GROWING(volley_hit), vl_list_ray_hits},
    [VOLLEY_QUERY_SWEEP_HITS] = {GROWING(volley_sweep), GROWING(volley_list), GROWING(volley_hit), vl_list_sweep_hits},
    [VOLLEY_QUERY_MOTIONS] = {GROWING(volley_motion), GROWING(volley_motion_result), GROWING(volley_hit_detail),
                              vl_trace_motion},
    [VOLLEY_QUERY_FIRST_COLLISIONS] = {GROWING(volley_flight), GROWING(volley_hit), GROWING(volley_hit_detail),
                                       vl_trace_flight},
    [VOLLEY_QUERY_CONTACTS] = {GROWING(volley_position), GROWING(volley_list), GROWING(volley_contact),
                               vl_find_contacts},
    [VOLLEY_QUERY_CONTENTS] = {GROWING(volley_position), GROWING(volley_contents_result), {0}, vl_find_contents},
    [VOLLEY_QUERY_OVERLAPS] = {GROWING(volley_position), GROWING(volley_list), FIXED(volley_object), vl_find_overlaps},
    [VOLLEY_QUERY_ESCAPES] = {GROWING(volley_position), GROWING(volley_escape), {0}, vl_find_escape},
    [VOLLEY_QUERY_WITHIN_RADIUS] = {GROWING(volley_ball), GROWING(volley_list), FIXED(volley_object),
                                    vl_find_within_radius},
    [VOLLEY_QUERY_WITHIN_BOX] = {GROWING(volley_region), GROWING(volley_list), FIXED(volley_object),
                                 vl_find_within_box},
    [VOLLEY_QUERY_NEAREST] = {GROWING(volley_ball), GROWING(volley_list), GROWING(volley_neighbour), vl_find_nearest},
    [VOLLEY_QUERY_CLOSEST_RAYCASTS] = {GROWING(volley_raycasts), GROWING(volley_raycast_hit), GROWING(volley_hit),
                                       NULL},
    [VOLLEY_QUERY_ANY_RAYCASTS] = {GROWING(volley_raycasts), FIXED(uint8_t), {0}, NULL},
    [VOLLEY_QUERY_MOVES] = {GROWING(volley_move), GROWING(volley_move_result), GROWING(volley_touch),
                            vl_move_character},
    [VOLLEY_QUERY_TRANSMITTANCES] = {GROWING(volley_light_ray), GROWING(volley_transmittance), {0}, NULL},
    [VOLLEY_QUERY_RAY_SPANS] = {GROWING(volley_ray), GROWING(volley_list), GROWING(volley_span), vl_list_spans},
    [VOLLEY_QUERY_ANY_SHAFTS] = {GROWING(volley_shaft), FIXED(uint8_t), {0}, vl_test_shaft},
};

static bool has_own_sizes(const volley_query *query) {
    const kind_traits *kind = &traits[query->kind];
    return query->request_size == kind->request.own && query->result_size == kind->result.own &&
           (!query->capacity || query->item_size == kind->item.own);
}

static const volley_raycasts *raycasts_of(const volley_query *query, volley_raycasts *room) {
    if (query->request_size >= sizeof *room)
        return query->requests;
    vl_copy_structs(room, sizeof *room, query->requests, query->request_size, 1);
    return room;
}

static volley_status read_query(const volley_query *given, volley_query *query) {
    TRY(vl_read_sized(query, SIZED(volley_query), given));
    if (!query->capacity)
        query->items = NULL;
    return VOLLEY_OK;
}

ALWAYS_INLINE volley_status check_query(const volley_query *query) {
    if (query->kind < 1 || (size_t)query->kind >= COUNT_OF(traits) || (query->flags & ~VOLLEY_QUERY_RESUME))
        return VOLLEY_ERROR_BAD_OPTION;
    const kind_traits *kind = &traits[query->kind];
    if (query->capacity && !kind->item.own)
        return VOLLEY_ERROR_BAD_OPTION;
    TRY(check_struct_size(kind->request, query->request_size));
    TRY(check_struct_size(kind->result, query->result_size));
    if (query->capacity)
        TRY(check_struct_size(kind->item, query->item_size));
    if (query->count > INT32_MAX || query->capacity > UINT32_MAX)
        return VOLLEY_ERROR_TOO_LARGE;
    if (query->count && (!query->requests || !query->results || (query->capacity && !query->items)))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (is_of_raycasts(query) && query->count) {
        volley_raycasts room;
        TRY(vl_check_input(kind->request, query->requests, query->request_size, 1));
        return vl_check_raycasts(raycasts_of(query, &room), query->count);
    }
    return query->request_size > kind->request.own
               ? vl_check_input(kind->request, query->requests, query->request_size, query->count)
               : VOLLEY_OK;
}

volley_status vl_check_query(const volley_query *given, volley_query *query) {
    if (!given)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(read_query(given, query));
    return check_query(query);
}

static size_t index_at(const uint32_t *indices, size_t first, size_t place) {
    return indices ? indices[place] : first + place;
}

static bool is_answered(const volley_query *query, size_t index) {
    return (query->flags & VOLLEY_QUERY_RESUME) && outcome_at(query, index) != VOLLEY_NOT_REACHED;
}

ALWAYS_INLINE void trace_requests(run *run, const volley_query *query, const uint32_t *indices, size_t first,
                                  size_t count) {
    bool any = is_any_hit(query), of_raycasts = is_of_raycasts(query);
    const output results = {query->results, query->result_size, query->result_size},
                 items = {query->items, query->item_size, query->item_size * query->capacity};
    trace_list list;
    volley_raycasts room;
    list.state = run->state;
    list.stats = &run->stats;
    list.cache = any ? run->cache : NULL;
    list.sectors = run->sectors;
    list.of_sweeps = query->kind == VOLLEY_QUERY_CLOSEST_SWEEPS || query->kind == VOLLEY_QUERY_ANY_SWEEPS;
    list.requests = query->requests;
    list.request_size = query->request_size;
    list.raycasts = of_raycasts ? raycasts_of(query, &room) : NULL;
    list.indices = indices;
    list.first = (uint32_t)first;
    list.count = (uint32_t)count;
    list.request_count = (uint32_t)query->count;
    list.outcomes = any ? query->results : NULL;
    list.blockers = NULL;
    if (!any) {
        list.hits = of_raycasts ? items : results;
        list.details = of_raycasts ? (output){0} : items;
        list.compact_hits = of_raycasts ? results : (output){0};
    }
    if (query->kind == VOLLEY_QUERY_CLOSEST_SWEEPS)
        vl_trace_sweeps(&list);
    else
        vl_trace_list(&list);
    if (!any && list.details.data)
        vl_note_stays_inside(&list);
}

// Answers a copy of the request in the library's layout, and copies the result back. A list can be of any length, so
// its items are not staged: the handler writes them at the caller's size.
static NEVER_INLINE void handle_staged(run *run, const volley_query *query, size_t index) {
    const kind_traits *kind = &traits[query->kind];
    union {
        volley_ray ray;
        volley_sweep sweep;
        volley_motion motion;
        volley_flight flight;
        volley_position position;
        volley_ball ball;
        volley_region region;
        volley_move move;
        volley_shaft shaft;
    } request;
    union {
        volley_hit hit;
        volley_list list;
        volley_motion_result motion;
        volley_contents_result contents;
        volley_escape escape;
        volley_move_result move;
    } result;
    volley_hit_detail detail;
    assert(kind->request.own <= sizeof request && kind->result.own <= sizeof result);
    bool has_detail =
        query->items && (query->kind == VOLLEY_QUERY_MOTIONS || query->kind == VOLLEY_QUERY_FIRST_COLLISIONS);
    vl_copy_structs(&request, kind->request.own, request_in(query, index), query->request_size, 1);
    kind->handler(run, &request, &result, has_detail ? (void *)&detail : items_at(query, index), query->capacity);
    vl_copy_structs(result_at(query, index), query->result_size, &result, kind->result.own, 1);
    if (has_detail)
        vl_copy_structs(items_at(query, index), query->item_size, &detail, sizeof detail, 1);
}

// Answers the requests from `first` on, or those that `indices` names.
ALWAYS_INLINE void answer(run *run, const volley_query *query, const uint32_t *indices, size_t first, size_t count) {
    request_handler *handler = traits[query->kind].handler;
    if (query->kind == VOLLEY_QUERY_TRANSMITTANCES) {
        vl_trace_light(run, query, indices, first, count);
        return;
    }
    if (!handler) {
        trace_requests(run, query, indices, first, count);
        return;
    }
    bool in_place = has_own_sizes(query);
    run->item_size = query->item_size;
    for (size_t i = 0; i < count; i++) {
        size_t index = index_at(indices, first, i);
        if (in_place)
            handler(run, request_in(query, index), result_at(query, index), items_at(query, index), query->capacity);
        else
            handle_staged(run, query, index);
    }
}

static NEVER_INLINE size_t resume(run *run, const volley_query *query, const uint32_t *order, size_t first,
                                  size_t count) {
    enum { AT_ONCE = 256 };
    size_t answered = 0;
    for (size_t next = first, end = first + count; next < end;) {
        uint32_t indices[AT_ONCE], taken = 0;
        for (; next < end && taken < AT_ONCE; next++) {
            indices[taken] = (uint32_t)index_at(order, 0, next);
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
        size_t index = index_at(order, 0, next);
        if (!is_answered(query, index)) {
            memset(result_at(query, index), 0, query->result_size);
            skipped++;
        }
    }
    return skipped;
}

static NEVER_INLINE volley_status run_query(const volley_view *view, const volley_query *query) {
    // The caller has mostly just written the query, and a copy would wait for those stores.
    volley_query room;
    if (stated_size(query) != sizeof room || (query->items && !query->capacity)) {
        TRY(read_query(query, &room));
        query = &room;
    }
    TRY(check_query(query));
    run run = {.state = &view->state};
    recorder *capture = recorder_of(view);
    void *asked = capture ? capture->asked(capture, query) : NULL;
    float_mode callers = vl_enter_float_mode();
    if (query->flags & VOLLEY_QUERY_RESUME)
        (void)resume(&run, query, NULL, 0, query->count);
    else
        answer(&run, query, NULL, 0, query->count);
    vl_leave_float_mode(callers);
    if (capture)
        capture->answered(capture, view, query, false, asked);
    return VOLLEY_OK;
}

// One plain ray is the commonest call, and would spend a fifth of its time on being checked and set up as a list.
ALWAYS_INLINE bool is_lone_ray(const volley_query *query) {
    return stated_size(query) == sizeof *query && query->count == 1 && !(query->flags | query->capacity) &&
           query->request_size == sizeof(volley_ray) && query->requests && query->results &&
           query->result_size == (query->kind == VOLLEY_QUERY_ANY_RAYS ? 1 : sizeof(volley_hit)) &&
           (query->kind == VOLLEY_QUERY_ANY_RAYS || query->kind == VOLLEY_QUERY_CLOSEST_RAYS);
}

ALWAYS_INLINE volley_status trace_lone_ray(const volley_view *view, const volley_query *query) {
    return tracer_of_rays(&view->state, query->kind == VOLLEY_QUERY_ANY_RAYS)(&view->state, query->requests,
                                                                              query->results, NULL);
}

static NEVER_INLINE volley_status trace_in_default_mode(const volley_view *view, const volley_query *query) {
    const float_mode callers = vl_enter_float_mode();
    const volley_status status = trace_lone_ray(view, query);
    vl_leave_float_mode(callers);
    return status;
}

volley_status volley_run(const volley_view *view, const volley_query *query) {
    if (!view || !query)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!is_lone_ray(query) || recorder_of(view))
        return run_query(view, query);
    return is_default_mode(read_float_mode()) ? trace_lone_ray(view, query) : trace_in_default_mode(view, query);
}

// A view of one object, on the stack.
static volley_status run_on_lone_object(const volley_object_desc *object, const volley_query *query) {
    volley_object_desc desc;
    TRY(vl_read_object_desc(&desc, object));
    block hot, cold, ones;
    node_block root;
    char *chunk = (char *)&root;
    vl_fill_object(&desc, 1, hot.hot, cold.cold);
    ones.words[0] = 1; // Its generation, and the link to it from the one bucket
    snapshot state = {.kernels = vl_kernels_for(VOLLEY_ISA_BEST),
                      .hot.root = &hot,
                      .cold.root = &cold,
                      .buckets.root = &ones,
                      .generations = {&ones, 0, 1},
                      .index_count = 1,
                      .bucket_count = 1,
                      .node_count = 1};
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
    vl_find_roots(&state, (const top_regions[BVH_COUNT]){{NULL}}, desc.shape->nesting);
    return volley_run(&(volley_view){.state = state}, query);
}

volley_status volley_run_on_object(const volley_object_desc *object, const volley_query *query) {
    float_mode callers = vl_enter_float_mode();
    volley_status status = run_on_lone_object(object, query);
    vl_leave_float_mode(callers);
    return status;
}
