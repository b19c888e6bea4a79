// The requests of a captured step, each as a sweep.
#include "support/captured.h"
#include "support/geometry.h"
#include "support/program.h"
#include <stdlib.h>
#include <string.h>

// The capture may be from a release whose structs have other sizes.
static void read_struct(void *ours, size_t our_size, const void *array, size_t size, size_t index) {
    memset(ours, 0, our_size);
    memcpy(ours, (const char *)array + index * size, size < our_size ? size : our_size);
}

static volley_vec3 middle_of(volley_bounds box) {
    return vec3_between(box.min, box.max, 0.5f);
}

// An endless one is ended just beyond the world. A replay's arrays are of whole vectors.
static volley_sweep sweep_of_raycast(const volley_view *view, const volley_raycasts *casts, size_t index) {
    volley_sweep made = {.filter = casts->filter};
    read_struct(&made.start, sizeof made.start, casts->origins.x, sizeof made.start, index);
    read_struct(&made.end, sizeof made.end, casts->ends.x ? casts->ends.x : casts->directions.x, sizeof made.end,
                index);
    if (casts->ends.x)
        return made;
    volley_view_info info = {.size = sizeof info};
    require(volley_view_get_info(view, &info), "the view");
    float range = info.object_count ? vec3_distance(made.start, middle_of(info.bounds)) +
                                          vec3_distance(info.bounds.min, info.bounds.max)
                                    : 1;
    range = casts->ranges.data ? fminf(range, ((const float *)casts->ranges.data)[index]) : range;
    made.end = vec3_plus(made.start, made.end, range / vec3_length(made.end));
    return made;
}

static volley_sweep sweep_of_flight(const volley_view *view, const volley_flight *flight) {
    volley_object_desc flier = {.size = sizeof flier};
    (void)volley_view_get_object(view, flight->object, &flier);
    volley_vec3 start = flight->has_start ? flight->start : flier.position;
    return (volley_sweep){start,          vec3_plus(start, flight->velocity, flight->duration), 0,
                          flight->filter, {.rotation = flier.rotation, .shape = flier.shape},   flight->skin};
}

static volley_sweep sweep_of_request(const volley_view *view, const volley_query *query, size_t index) {
    union {
        volley_sweep sweep;
        volley_motion motion;
        volley_flight flight;
        volley_position at;
        volley_ball ball;
        volley_region region;
        volley_move move;
        volley_shaft shaft;
    } any;
    if (query->kind == VOLLEY_QUERY_CLOSEST_RAYCASTS || query->kind == VOLLEY_QUERY_ANY_RAYCASTS)
        return sweep_of_raycast(view, query->requests, index);
    read_struct(&any, sizeof any, query->requests, query->request_size, index);
    switch (query->kind) {
    case VOLLEY_QUERY_CLOSEST_SWEEPS:
    case VOLLEY_QUERY_ANY_SWEEPS:
    case VOLLEY_QUERY_SWEEP_HITS:
        return any.sweep;
    case VOLLEY_QUERY_MOTIONS:
        return (volley_sweep){any.motion.start,           any.motion.end,    0,
                              any.motion.filter,          any.motion.volume, any.motion.skin,
                              .offset = any.motion.offset};
    case VOLLEY_QUERY_FIRST_COLLISIONS:
        return sweep_of_flight(view, &any.flight);
    case VOLLEY_QUERY_CONTACTS:
    case VOLLEY_QUERY_CONTENTS:
    case VOLLEY_QUERY_OVERLAPS:
    case VOLLEY_QUERY_ESCAPES:
        return (volley_sweep){any.at.position, any.at.position,        0, any.at.filter, any.at.volume,
                              any.at.skin,     .offset = any.at.offset};
    case VOLLEY_QUERY_WITHIN_RADIUS:
    case VOLLEY_QUERY_NEAREST:
        return (volley_sweep){any.ball.centre, any.ball.centre, 0, any.ball.filter,
                              volley_sphere_volume(any.ball.radius)};
    case VOLLEY_QUERY_WITHIN_BOX:
        return (volley_sweep){middle_of(any.region.bounds),
                              middle_of(any.region.bounds),
                              0,
                              any.region.filter,
                              {vec3_minus(any.region.bounds.max, middle_of(any.region.bounds))}};
    case VOLLEY_QUERY_MOVES:
        return (volley_sweep){any.move.position,
                              vec3_plus(any.move.position, any.move.move, 1),
                              0,
                              any.move.filter,
                              any.move.volume,
                              any.move.skin,
                              .offset = any.move.offset};
    case VOLLEY_QUERY_ANY_SHAFTS:
        return (volley_sweep){middle_of(any.shaft.eye), middle_of(any.shaft.target), 0, any.shaft.filter};
    default: // Every kind of ray starts as a sweep does
        return (volley_sweep){any.sweep.start, any.sweep.end, any.sweep.key, any.sweep.filter};
    }
}

static captured_trace *list_requests(const capture_file *self, size_t *count) {
    const volley_query *query = self->step.query;
    volley_query_kind kind = query->kind;
    captured_trace *traces = allocate(*count = query->count, sizeof *traces);
    for (size_t i = 0; i < query->count; i++) {
        traces[i] = (captured_trace){sweep_of_request(self->step.view, query, i),
                                     kind,
                                     kind <= VOLLEY_QUERY_ANY_SWEEPS || kind == VOLLEY_QUERY_CLOSEST_RAYCASTS ||
                                         kind == VOLLEY_QUERY_ANY_RAYCASTS,
                                     query->result_size == 1,
                                     .frame = self->step.frame,
                                     .request = self->first_request + i};
        read_struct(&traces[i].outcome, sizeof traces[i].outcome, query->results, query->result_size, i);
    }
    return traces;
}

static int by_id(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int by_pair(const void *a, const void *b) {
    return by_id(a, b) ? by_id(a, b)
                       : by_id(&((const volley_sighting *)a)->target, &((const volley_sighting *)b)->target);
}

static void *sorted_by_id(const void *array, size_t size, size_t count, size_t our_size) {
    char *copy = allocate(count, our_size);
    for (size_t i = 0; i < count; i++)
        read_struct(copy + i * our_size, our_size, array, size, i);
    qsort(copy, count, our_size, by_id);
    return copy;
}

static void add_pair(const volley_step *step, const volley_observer *observer, const volley_target *target,
                     const volley_sighting *in_view, captured_trace *traces, size_t *count) {
    const volley_sighting *seen =
        step->seen_count ? bsearch(in_view, step->seen, step->seen_count, sizeof *seen, by_pair) : NULL;
    uint32_t flags = step->sight->filter_flags | VOLLEY_MASK_TARGET |
                     (step->sight->flags & VOLLEY_SIGHT_GRADED ? VOLLEY_SKIP_TRANSLUCENT : 0);
    for (uint32_t point = 0; point < target->point_count; point++)
        if (in_view->points >> point & 1)
            traces[(*count)++] = (captured_trace){
                {observer->eye, target->points[point], 0, {observer->mask, flags, observer->entity, target->entity}},
                .is_exact = true,
                .is_any_hit = true,
                .outcome = seen && seen->points >> point & 1 ? VOLLEY_CLEAR : VOLLEY_HIT,
                .frame = step->frame,
                .observer = observer->id,
                .target = target->id,
                .point = point};
}

// The points in view are those that are seen in an empty world.
static captured_trace *list_sight_rays(const capture_file *self, size_t *count) {
    const volley_sight_frame *frame = self->step.sight;
    volley_workers_desc alone = {.size = sizeof alone, .thread_count = 1};
    volley_world *empty;
    const volley_view *nothing;
    volley_sight *sight;
    volley_sight_results in_view = {.size = sizeof in_view};
    require(volley_world_create(NULL, &empty), self->path);
    require(volley_world_acquire_view(empty, &nothing), self->path);
    require(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &alone}, &sight),
            self->path);
    require(volley_sight_update(sight, nothing, frame), self->path);
    require(volley_sight_get_results(sight, &in_view), self->path);
    volley_observer *observers =
        sorted_by_id(frame->observers, frame->observer_size, frame->observer_count, sizeof *observers);
    volley_target *targets = sorted_by_id(frame->targets, frame->target_size, frame->target_count, sizeof *targets);
    size_t room = 0;
    for (size_t i = 0; i < in_view.seen_count; i++)
        room += (size_t)__builtin_popcount(in_view.seen[i].points);
    captured_trace *traces = allocate(room, sizeof *traces);
    for (size_t i = 0; i < in_view.seen_count; i++)
        add_pair(&self->step,
                 bsearch(&in_view.seen[i].observer, observers, frame->observer_count, sizeof *observers, by_id),
                 bsearch(&in_view.seen[i].target, targets, frame->target_count, sizeof *targets, by_id),
                 &in_view.seen[i], traces, count);
    free(observers);
    free(targets);
    volley_sight_destroy(sight);
    volley_view_release(nothing);
    volley_world_destroy(empty);
    return traces;
}

captured_trace *capture_list_traces(const capture_file *self, size_t *count) {
    *count = 0;
    if (!self->step.view || self->step.kind == VOLLEY_STEP_COMMIT)
        return NULL;
    return self->step.query ? list_requests(self, count) : list_sight_rays(self, count);
}
