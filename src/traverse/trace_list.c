#include "traverse/trace_list.h"
#include "traverse/sweep.h"

bool vl_begin_request(const trace_list *list, uint32_t request, trace *begun, convex *mover) {
    const volley_ray *ray = request_at(list, request);
    const volley_sweep *sweep = (const volley_sweep *)ray;
    begin_trace(begun, list->state, &ray->filter, list->stats, ray->start, ray->end, list->outcomes != NULL);
    if (!move_is_valid(list->state, ray->start, ray->end, &ray->filter) ||
        (list->of_sweeps && !set_sweep_mover(&begun->search, sweep, mover)))
        return false;
    if (ray->filter.target_entity)
        vl_bound_by_target(begun);
    return true;
}

void vl_note_clearance(const trace_list *list, const pending_trace *pending, const ray_leads *sought, float share) {
    const volley_ray *ray = request_at(list, pending->request);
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

void vl_trace_singly(const trace_list *list, const pending_trace *pending) {
    trace self;
    convex mover;
    search *search = &self.search;
    bool valid = vl_begin_request(list, pending->request, &self, &mover);
    if (valid && self.any && !search->mover)
        search->t_definite = max_f(search->t_max, 0);
    if (pending->flags & LEVEL_IS_CLEAR)
        search->filter.barred_flags |= VOLLEY_OBJECT_LEVEL;
    primitive_slot slot;
    const hot_data *cached = cached_object(list, pending, &slot);
    if (cached && valid && search->t_max >= 0 && search_admits(search, cached, slot.object))
        walks_of(list->state)->search_shape(search, cached, slot.object, slot.leaf);
    if (valid && search->t_max >= 0)
        search_world(search);

    if (!self.any)
        list->write_hits(list, &(const trace *){valid ? &self : NULL}, &pending->request, 1);
    else if (!valid)
        list->outcomes[pending->request] = VOLLEY_INVALID;
    else if (trace_blocker(&self))
        finish_blocked(list, pending, *trace_blocker(&self));
    else
        finish_clear(list, pending, NULL, 0);
}
