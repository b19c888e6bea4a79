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

void vl_write_outcome(const trace_list *list, uint32_t request, const uint32_t notes[2],
                      const primitive_slot *blocker) {
    list->outcomes[request] = blocker ? VOLLEY_HIT : VOLLEY_CLEAR;
    if (blocker && notes[HASH_NOTE])
        vl_note_walk(list->cache, list->state, notes, *blocker, list->stats);
}

void vl_trace_any_sweep(const trace_list *list, uint32_t request, const uint32_t notes[2]) {
    trace self;
    convex mover;
    search *search = &self.search;
    if (!vl_begin_request(list, request, &self, &mover)) {
        list->outcomes[request] = VOLLEY_INVALID;
        return;
    }
    if (search->filter.given->target_entity)
        vl_bound_by_target(&self);
    primitive_slot last;
    if (search->t_max >= 0 && vl_last_blocker(list->cache, list->state, notes, &last))
        vl_search_leaf(search, last);
    if (search->t_max >= 0)
        vl_search_world(search);
    vl_write_outcome(list, request, notes, self.best.outcome == VOLLEY_CLEAR ? NULL : &self.best.ref.slot);
}

#define TRACE_STAGED(ISA, isa) [VOLLEY_ISA_##ISA] = vl_##isa##_trace_staged,
#define TRACE_SINGLY(ISA, isa) [VOLLEY_ISA_##ISA] = vl_##isa##_trace_singly,
#define TRACE_LONE_RAY(ISA, isa) [VOLLEY_ISA_##ISA] = vl_##isa##_trace_lone_ray,

lone_tracer *const vl_lone_tracers[] = {EACH_ISA(TRACE_LONE_RAY)};

void vl_trace_list(const trace_list *list) {
    static void (*const staged[])(const trace_list *) = {[VOLLEY_ISA_SCALAR] = NULL, EACH_SIMD_ISA(TRACE_STAGED)};
    static single_tracer *const singly[] = {EACH_ISA(TRACE_SINGLY)};
    static const uint32_t no_notes[2];
    if (staged[list->state->kernels->isa] && (list->count >= LEAST_IN_WAVE || list->cache)) {
        staged[list->state->kernels->isa](list);
        return;
    }
    for (uint32_t i = 0; i < list->count; i++)
        singly[list->state->kernels->isa](list, request_index(list, i), no_notes);
}
