// Transmittance. The rays first go as any-hit rays past all that is translucent, with the occluder cache. Those that
// are clear then add up the optical depth of what they pass through.
#include "core/elementary.h"
#include "query/intervals.h"

// Depths are summed in fixed point, so that their order makes no difference. Beyond the greatest, no float is left.
#define DEPTH_UNIT 0x1p-40
#define GREATEST_DEPTH 104.0

typedef struct light_search {
    interval_search intervals;
    double end_time, length; // Where the target entity is, and the whole ray's
    uint64_t depth, dark_depth;
} light_search;

static void add_depth(light_search *self, double depth) {
    self->depth += (uint64_t)(clamp(depth, 0, GREATEST_DEPTH + 1) / DEPTH_UNIT);
    if (self->depth <= self->dark_depth)
        return;
    self->depth = self->dark_depth + 1;
    self->intervals.search.t_max = SEARCH_OVER;
}

static void take_depth(interval_search *intervals, const hot_data *object, uint32_t index, const interval *found) {
    (void)object;
    light_search *self = (light_search *)intervals;
    const cold_data *matter = cold_at(intervals->search.state, index);
    if (found->enter.time >= self->end_time)
        return;
    add_depth(self, matter->density * self->length * (min_d(found->leave.time, self->end_time) - found->enter.time));
    int crossings =
        found->enter.is_surface + (found->leave.is_surface && !found->is_sheet && found->leave.time < self->end_time);
    if (crossings && matter->opacity > 0)
        add_depth(self, matter->opacity < 1 ? -crossings * logarithm(1.0 - matter->opacity) : INFINITY);
}

static void meet_translucent(interval_search *self, const hot_data *object, uint32_t index) {
    vl_find_intervals(self, object, index, cold_at(self->search.state, index)->density == 0);
}

float vl_light_along(run *run, const volley_light_ray *ray) {
    const snapshot *state = run->state;
    if (!(state->translucent_counts[LEVEL_BVH] | state->translucent_counts[OTHER_BVH]) ||
        (ray->filter.flags & VOLLEY_SKIP_TRANSLUCENT))
        return 1;
    light_search self;
    search *search = &self.intervals.search;
    begin_search(search, state, &ray->filter, &run->stats, NULL, widen(ray->start),
                 sub(widen(ray->end), widen(ray->start)));
    search->filter.barred_flags |= VOLLEY_OBJECT_NOT_TRACED;
    self.intervals.meet = meet_translucent;
    self.intervals.take = take_depth;
    self.intervals.needed_flags = OBJECT_TRANSLUCENT;
    self.end_time = ray->filter.target_entity ? max_f(vl_time_of_target(search), 0) : INFINITY;
    self.length = length(search->move);
    self.depth = 0;
    // A little past the threshold, so that stopping early never changes the answer.
    self.dark_depth =
        (uint64_t)((ray->threshold > 0 ? 0x1p-10 - logarithm(ray->threshold) : GREATEST_DEPTH) / DEPTH_UNIT);
    search->t_max = (float)min_d(self.end_time, 1);
    for (uint32_t which = 0; which < BVH_COUNT; which++)
        if (state->translucent_counts[which])
            vl_meet_objects(&self.intervals, which);
    float light = !self.depth                    ? 1
                  : self.depth > self.dark_depth ? 0
                                                 : (float)exponential(-(double)self.depth * DEPTH_UNIT);
    return light < ray->threshold ? 0 : light;
}

static const volley_light_ray *light_ray_at(const volley_query *query, size_t index, volley_light_ray *room) {
    const char *given = (const char *)query->requests + index * query->request_size;
    if (query->request_size >= sizeof *room)
        return (const volley_light_ray *)given;
    vl_copy_structs(room, sizeof *room, given, query->request_size, 1);
    return room;
}

void vl_trace_light(run *run, const volley_query *query, const uint32_t *indices, size_t first, size_t count) {
    const output results = {query->results, query->result_size, query->result_size};
    for (size_t done = 0; done < count; done += LIGHT_RAYS_AT_ONCE) {
        volley_ray rays[LIGHT_RAYS_AT_ONCE];
        volley_light_ray room;
        uint8_t outcomes[LIGHT_RAYS_AT_ONCE];
        size_t taken = min_size(count - done, LIGHT_RAYS_AT_ONCE);
        for (size_t i = 0; i < taken; i++) {
            const volley_light_ray *ray = light_ray_at(query, indices ? indices[done + i] : first + done + i, &room);
            rays[i] = (volley_ray){ray->start, ray->end, ray->key, ray->filter};
            rays[i].filter.flags |= VOLLEY_SKIP_TRANSLUCENT;
            rays[i].filter.reserved |= ray->reserved | !(ray->threshold >= 0 && ray->threshold <= 1);
        }
        volley_query opaque = volley_any_rays(rays, taken, outcomes);
        (void)vl_run_requests(run, &opaque, NULL, 0, taken);
        for (size_t i = 0; i < taken; i++) {
            size_t index = indices ? indices[done + i] : first + done + i;
            volley_transmittance result = {outcomes[i], 0};
            if (outcomes[i] == VOLLEY_CLEAR)
                result.transmittance = vl_light_along(run, light_ray_at(query, index, &room));
            if (outcomes[i] == VOLLEY_CLEAR && result.transmittance == 0)
                result.outcome = VOLLEY_HIT;
            write_output(&results, index, &result, sizeof result);
        }
    }
}
