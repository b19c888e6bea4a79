// A list of closest-hit sweeps. Those of volumes spend their time in the narrow phase, so interleaving their walks
// gains nothing. Those of bare points are rays, and go to the walks for rays.
#include "query/sweeps.h"

enum { RAYS_AT_ONCE = 128 };

static bool is_ray(const volley_sweep *sweep) {
    const volley_volume *volume = &sweep->volume;
    return is_zero(widen(volume->half_extents)) && volume->radius == 0 && !volume->shape && sweep->skin == 0 &&
           is_zero(widen(sweep->offset)) && !(sweep->reserved | sweep->reserved_2) && !check_rotation(volume->rotation);
}

static NEVER_INLINE void trace_volume(const trace_list *list, uint32_t request) {
    const volley_sweep *sweep = (const volley_sweep *)request_at(list, request);
    volley_hit_detail *detail = list->details ? &list->details[request * list->detail_stride] : NULL;
    trace self;
    convex mover;
    begin_trace(&self, list->state, &sweep->filter, list->stats, sweep->start, sweep->end, false);
    if (!move_is_valid(list->state, sweep->start, sweep->end, &sweep->filter) ||
        !set_sweep_mover(&self.search, sweep, &mover)) {
        write_invalid(sweep->start, &list->hits[request], detail);
        return;
    }
    if (sweep->filter.target_entity)
        vl_bound_by_target(&self);
    if (self.search.t_max >= 0)
        search_world(&self.search);
    vl_write_hit(&self, &self.best, sweep->end, &list->hits[request], detail);
}

void vl_trace_sweeps(const trace_list *list) {
    uint32_t indices[RAYS_AT_ONCE];
    trace_list rays = *list;
    rays.of_sweeps = false;
    rays.indices = indices;
    for (uint32_t next = 0; next < list->count;) {
        for (rays.count = 0; next < list->count && rays.count < RAYS_AT_ONCE; next++) {
            uint32_t request = request_index(list, next);
            if (is_ray((const volley_sweep *)request_at(list, request)))
                indices[rays.count++] = request;
            else
                trace_volume(list, request);
        }
        if (rays.count)
            walks_of(list->state)->trace_all(&rays);
    }
}

void vl_note_stays_inside(const trace_list *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t request = request_index(list, i);
        trace self;
        convex mover;
        if (list->hits[request].outcome == VOLLEY_INSIDE && vl_begin_request(list, request, &self, &mover))
            list->details[request * list->detail_stride].stays_inside = vl_stays_inside(&self.search);
    }
}
