#include "traverse/trace_list.h"
#include "traverse/sweep.h"

bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover) {
    const volley_ray *ray = request_at(list, request);
    volley_sweep room;
    begin_trace(begun, list->state, &ray->filter, list->stats, ray->start, ray->end, list->outcomes != NULL);
    return move_is_valid(list->state, ray->start, ray->end, &ray->filter) &&
           (!list->of_sweeps || set_sweep_mover(&begun->search, sweep_at(list, request, &room), mover));
}

void vl_note_clearance(const trace_list *list, const pending_trace *pending, const volley_ray *ray,
                       const ray_leads *sought, float share) {
    bool has_room = share > 0, had_none = (pending->flags & SEEKS_CLEARANCE) && !has_room;
    clearance *made = vl_store_clearance(list->cache, list->state, pending->hash, !had_none);
    list->stats->clearance_tries += (pending->flags & SEEKS_CLEARANCE) != 0;
    if (!made)
        return;
    static const ray_leads none;
    const ray_leads *leads = has_room ? sought : &none;
    *made = (clearance){{ray->start.x, ray->start.y, ray->start.z},
                        share * leads->radius,
                        {ray->end.x, ray->end.y, ray->end.z},
                        share * leads->end[0],
                        {share * leads->start[0], share * leads->start[1], share * leads->start[2]},
                        share * leads->end[1],
                        ray->filter.mask ? ray->filter.mask : UINT32_MAX,
                        share * leads->end[2],
                        0};
}

void vl_trace_any_sweep(const trace_list *list, const pending_trace *pending) {
    trace self;
    convex mover;
    search *search = &self.search;
    if (!vl_begin_request(list, pending->request, &self, &mover)) {
        list->outcomes[pending->request] = VOLLEY_INVALID;
        return;
    }
    if (search->filter.given->target_entity)
        vl_bound_by_target(&self);
    primitive_slot slot;
    const hot_data *cached = cached_object(list, pending, &slot);
    if (cached && search->t_max >= 0 && search_admits(search, cached, slot.object))
        search_from(search, cached, slot.object, slot.leaf);
    if (search->t_max >= 0)
        search_world(search);
    if (self.best.outcome != VOLLEY_CLEAR)
        finish_blocked(list, pending, self.best.ref.slot);
    else
        finish_clear(list, pending, request_at(list, pending->request), NULL, 0);
}
