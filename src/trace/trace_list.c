#include "trace/hit.h"
#include "trace/sweep.h"
#include "traverse/walks.h"

bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover) {
    const volley_ray *ray = request_at(list, request);
    volley_sweep room;
    begin_trace(begun, list->state, &ray->filter, list->stats, ray->start, ray->end, list->outcomes != NULL);
    return move_is_valid(list->state, ray->start, ray->end, &ray->filter) &&
           (!list->of_sweeps || set_sweep_mover(&begun->search, sweep_at(list, request, &room), mover));
}

void vl_write_outcome(const listed_ray *listed, volley_outcome outcome, const primitive_slot *blocker) {
    const trace_list *list = listed->list;
    list->outcomes[listed->request] = (uint8_t)outcome;
    if (outcome == VOLLEY_HIT && list->blockers)
        list->blockers[listed->request] = *blocker;
    if (outcome == VOLLEY_HIT && listed->notes[HASH_NOTE])
        vl_note_walks(list->cache, list->state, &(walk_note){{listed->notes[0], listed->notes[1]}, *blocker}, 1,
                      list->stats);
}

static void trace_any_sweep(const listed_ray *listed) {
    const trace_list *list = listed->list;
    trace self;
    convex mover;
    search *search = &self.search;
    if (!vl_begin_request(list, listed->request, &self, &mover)) {
        list->outcomes[listed->request] = VOLLEY_INVALID;
        return;
    }
    if (search->filter.given->target_entity)
        vl_bound_by_target(&self);
    primitive_slot last;
    if (search->t_max >= 0 && vl_last_blocker(list->cache, list->state, listed->notes, &last))
        vl_search_leaf(search, last);
    if (search->t_max >= 0)
        vl_search_world(search);
    vl_write_outcome(listed, self.best.outcome == VOLLEY_CLEAR ? VOLLEY_CLEAR : VOLLEY_HIT, &self.best.ref.slot);
}

#define TRACE_STAGED(ISA, isa) [VOLLEY_ISA_##ISA] = vl_##isa##_trace_staged,
#define RAY_TRACERS(ISA, isa) [VOLLEY_ISA_##ISA] = {vl_##isa##_trace_closest_ray, vl_##isa##_trace_any_ray},

ray_tracer *const vl_ray_tracers[][2] = {EACH_ISA(RAY_TRACERS)};

void vl_trace_singly(const listed_ray *listed) {
    const trace_list *list = listed->list;
    if (list->of_sweeps) {
        trace_any_sweep(listed);
        return;
    }
    volley_ray room;
    const volley_ray *ray = list->raycasts ? &room : request_at(list, listed->request);
    if (list->raycasts)
        read_raycast(list->raycasts, listed->request, &room);
    primitive_slot blocker = {NO_INDEX};
    if (list->blockers) {
        const bool is_blocked = vl_is_blocked_short_of_end(list->state, ray, list->stats, &blocker);
        vl_write_outcome(listed, is_blocked ? VOLLEY_HIT : VOLLEY_CLEAR, &blocker);
        return;
    }
    (void)tracer_of_rays(list->state, list->outcomes != NULL)(list->state, ray, NULL, listed);
}

void vl_trace_list(const trace_list *list) {
    static void (*const staged[])(const trace_list *) = {[VOLLEY_ISA_SCALAR] = NULL, EACH_SIMD_ISA(TRACE_STAGED)};
    static const uint32_t no_notes[2];
    if (staged[list->state->kernels->isa] && (list->count >= LEAST_IN_WAVE || list->cache)) {
        staged[list->state->kernels->isa](list);
        return;
    }
    for (uint32_t i = 0; i < list->count; i++)
        vl_trace_singly(&(listed_ray){list, request_index(list, i), no_notes});
}
