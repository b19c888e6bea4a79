// A list of closest-hit sweeps. Those of volumes spend their time in the narrow phase, so staging their walks
// gains nothing. Those of bare points are rays, and go to the walks for rays.
#include "trace/sweeps.h"

enum { RAYS_AT_ONCE = 128 };

static bool is_ray(const volley_sweep *sweep) {
    const volley_volume *volume = &sweep->volume;
    return is_zero(widen(volume->half_extents)) && volume->radius == 0 && !volume->shape && sweep->skin == 0 &&
           is_zero(widen(sweep->offset)) && !(sweep->reserved | sweep->reserved_2) && !check_rotation(volume->rotation);
}

static NEVER_INLINE void trace_volume(const trace_list *list, uint32_t request, const volley_sweep *sweep) {
    volley_hit room, *hit = begin_hit(list, request, &room);
    volley_hit_detail detail, *wanted = list->details.data ? &detail : NULL;
    trace self;
    convex mover;
    begin_trace(&self, list->state, &sweep->filter, list->stats, sweep->start, sweep->end, false);
    if (move_is_valid(list->state, sweep->start, sweep->end, &sweep->filter) &&
        set_sweep_mover(&self.search, sweep, &mover)) {
        if (sweep->filter.target_entity)
            vl_bound_by_target(&self);
        if (self.search.t_max >= 0)
            vl_search_world(&self.search);
        vl_write_hit(&self, &self.best, sweep->end, hit, wanted);
    } else {
        write_invalid(sweep->start, hit, wanted);
    }
    end_hit_and_detail(list, request, &room, &detail);
}

static NEVER_INLINE void trace_as_rays(const trace_list *list, const uint32_t *indices, uint32_t count) {
    trace_list rays = *list;
    rays.of_sweeps = false;
    rays.indices = indices;
    rays.count = count;
    vl_trace_list(&rays);
}

void vl_trace_sweeps(const trace_list *list) {
    for (uint32_t next = 0; next < list->count;) {
        uint32_t indices[RAYS_AT_ONCE], count = 0;
        for (; next < list->count && count < RAYS_AT_ONCE; next++) {
            uint32_t request = request_index(list, next);
            volley_sweep room;
            const volley_sweep *sweep = sweep_at(list, request, &room);
            if (is_ray(sweep))
                indices[count++] = request;
            else
                trace_volume(list, request, sweep);
        }
        if (count)
            trace_as_rays(list, indices, count);
    }
}

void vl_note_stays_inside(const trace_list *list) {
    for (uint32_t i = 0; list->details.size > offsetof(volley_hit_detail, stays_inside) && i < list->count; i++) {
        uint32_t request = request_index(list, i), outcome;
        trace self;
        convex mover;
        memcpy(&outcome, list->hits.data + request * list->hits.stride, sizeof outcome);
        if (outcome != VOLLEY_INSIDE || !vl_begin_request(list, request, &self, &mover))
            continue;
        uint32_t stays = vl_stays_inside(&self.search);
        memcpy(list->details.data + request * list->details.stride + offsetof(volley_hit_detail, stays_inside), &stays,
               sizeof stays);
    }
}
