// Takes one ray from its request to its result by the single walk.
#include "trace/hit.h"
#include "traverse/walks.h"

// The target's time is worked out only once there is a hit. An any-hit ray may have found one that is not its first.
static NEVER_INLINE void keep_before_target(const volley_ray *ray, exact_ray *exact, bool any, statistics *stats,
                                            ray_hit *best) {
    trace whole;
    begin_trace(&whole, exact->state, exact->filter, stats, ray->start, ray->end, false);
    const float time = vl_time_of_target(&whole.search);
    if (best->fraction < time)
        return;
    best->fraction = any && time >= 0 ? time : INFINITY;
    if (any && time >= 0)
        (void)FOR_THIS_ISA(find_hit)(exact->state, ray, true, stats, exact, best);
}

// False if the ray is invalid.
ALWAYS_INLINE bool find_hit(const snapshot *state, const volley_ray *ray, bool any, statistics *stats, exact_ray *exact,
                            ray_hit *best) {
    best->fraction = INFINITY;
    if (!FOR_THIS_ISA(find_hit)(state, ray, any, stats, exact, best))
        return false;
    if (ray->filter.target_entity && best->fraction <= 1)
        keep_before_target(ray, exact, any, stats, best);
    return true;
}

void FOR_THIS_ISA(trace_lone_ray)(const snapshot *state, const volley_ray *ray, bool any, void *result) {
    statistics stats = {0};
    exact_ray exact;
    ray_hit best;
    const bool is_valid = find_hit(state, ray, any, &stats, &exact, &best);
    if (any)
        *(uint8_t *)result = !is_valid ? VOLLEY_INVALID : best.fraction <= 1 ? VOLLEY_HIT : VOLLEY_CLEAR;
    else if (is_valid)
        describe_ray_hit(&exact, ray->end, &best, result, NULL);
    else
        write_invalid(ray->start, result, NULL);
}

void FOR_THIS_ISA(trace_singly)(const trace_list *list, uint32_t request, const uint32_t notes[2]) {
    if (list->of_sweeps) {
        vl_trace_any_sweep(list, request, notes);
        return;
    }
    volley_ray room;
    const volley_ray *ray = list->raycasts ? &room : request_at(list, request);
    if (list->raycasts)
        read_raycast(list->raycasts, request, &room);
    exact_ray exact;
    ray_hit best;
    if (!find_hit(list->state, ray, list->outcomes != NULL, list->stats, &exact, &best))
        vl_write_invalid_ray(list, request, ray->start);
    else if (list->outcomes)
        vl_write_outcome(list, request, notes, best.fraction <= 1 ? &best.slot : NULL);
    else
        vl_write_ray_hit(list, request, &exact, ray->end, &best);
}
