// Takes one any-hit ray from its request to its outcome by the single walk.
#define STOPS_AT_ANY true

#include "trace/trace_list.h"
#include "traverse/hit_walk.h"

// The target's time is worked out only once there is a hit. That need not be the first, so one that lies beyond the
// target takes a second walk.
ALWAYS_INLINE volley_outcome find_blocker(const snapshot *state, const volley_ray *ray, statistics *stats,
                                          walker *self) {
    for (float before = INFINITY; before >= 0;) {
        if (!find_hit(state, ray, before, stats, self))
            return VOLLEY_INVALID;
        if (!self->best.object)
            break;
        if (ray->filter.target_entity && before == INFINITY)
            before = vl_time_of_rays_target(state, ray, stats);
        if (self->best.fraction < before)
            return VOLLEY_HIT;
    }
    return VOLLEY_CLEAR;
}

volley_status FOR_THIS_ISA(trace_any_ray)(const snapshot *state, const volley_ray *ray, void *result,
                                          const listed_ray *listed) {
    statistics unread = {0};
    walker self;
    const volley_outcome outcome = find_blocker(state, ray, listed ? listed->list->stats : &unread, &self);
    if (listed)
        vl_write_outcome(listed, outcome, &self.best.slot);
    else
        *(uint8_t *)result = (uint8_t)outcome;
    return VOLLEY_OK;
}
