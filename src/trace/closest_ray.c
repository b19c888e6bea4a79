// Takes one closest-hit ray from its request to its result by the single walk.
#define STOPS_AT_ANY false

#include "trace/hit.h"
#include "traverse/hit_walk.h"

volley_status FOR_THIS_ISA(trace_closest_ray)(const snapshot *state, const volley_ray *ray, void *result,
                                              const listed_ray *listed) {
    statistics unread = {0}, *stats = listed ? listed->list->stats : &unread;
    walker self;
    if (!find_hit(state, ray, INFINITY, stats, &self)) {
        if (listed)
            vl_write_invalid_ray(listed->list, listed->request, ray->start);
        else
            write_invalid(ray->start, result, NULL);
        return VOLLEY_OK;
    }
    if (ray->filter.target_entity && self.best.object &&
        self.best.fraction >= vl_time_of_rays_target(state, ray, stats))
        self.best.fraction = INFINITY;
    if (listed)
        vl_write_ray_hit(listed->list, listed->request, &self.ray, ray->end, &self.best);
    else
        describe_ray_hit(&self.ray, &ray->end, &self.best, result, NULL);
    return VOLLEY_OK;
}
