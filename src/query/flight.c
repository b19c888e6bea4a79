// The first collision of an object in flight. When the others move too, each is met along the difference of the two
// moves.
#include "query/run.h"
#include "trace/sweep.h"

typedef struct flight_search {
    trace trace;
    vec own_move;
    double duration;
} flight_search;

static vec move_of(const flight_search *self, uint32_t index) {
    return scaled(widen(cold_at(self->trace.search.state, index)->velocity), self->duration);
}

static void meet_moving(flight_search *self, uint32_t index) {
    self->trace.search.move = sub(self->own_move, move_of(self, index));
    search_object(&self->trace.search, index);
    self->trace.search.move = self->own_move;
}

// A node's boxes are grown by as far as anything below it can go.
static uint32_t test_moving_node(void *context, const void *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    const flight_search *self = context;
    const search *search = &self->trace.search;
    traversal_ray ray;
    vl_prepare_for_world(
        search, ((const node_block *)at)->speed * self->duration * min_d(search->t_max * (1 + 0x1p-22), 1), &ray);
    return search->state->kernels->intersect_node(&ray, at, entry_times);
}

static void visit_moving(void *context, const void *given, uint32_t lane) {
    const float_node *parent = given;
    meet_moving(context, parent->children[lane] & CHILD_INDEX);
}

static void search_moving(flight_search *self) {
    const search *search = &self->trace.search;
    bool only_listed = search_flags(search) & VOLLEY_ONLY_LISTED;
    for (uint32_t i = 0; only_listed && i < search->filter.given->object_count; i++)
        meet_moving(self, listed_objects(search->filter.given)[i].index);
    for (uint32_t which = 0; !only_listed && which < BVH_COUNT; which++)
        walk_bvh(&search->state->bvhs[which], NEAREST_FIRST, &search->t_max, test_moving_node, visit_moving, self,
                 search->stats);
}

// The hit is worked out with the other object at rest, and then carried to where that object has got to.
static void write_moving_hit(flight_search *self, volley_hit *hit, volley_hit_detail *detail) {
    search *search = &self->trace.search;
    const trace_hit *best = &self->trace.best;
    vec other_move = move_of(self, best->ref.slot.object);
    search->move = sub(self->own_move, other_move);
    self->trace.fragile = self->trace.best.impact.lifts = false;
    vl_write_hit(&self->trace, best, narrow(add(search->start, search->move)), hit, detail);
    double gap = 0x1p-22 * (magnitude(search->start) + magnitude(self->own_move)),
           speed = max_d(-dot(widen(hit->normal), search->move), 1e-300);
    hit->end = narrow(add_scaled(search->start, self->own_move, max_d(best->impact.time - gap / speed, 0)));
    hit->point = narrow(add_scaled(widen(hit->point), other_move, best->impact.time));
    if (detail)
        detail->plane.distance += (float)(dot(widen(hit->normal), other_move) * best->impact.time);
}

void vl_trace_flight(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_flight *flight = request;
    volley_hit_detail *detail = capacity ? items : NULL;
    const hot_data *object = find_object(run->state, flight->object);
    volley_vec3 start = flight->has_start ? flight->start : object ? object->position : (volley_vec3){0, 0, 0};
    if (!object || !shape_is_convex(object->shape) || !point_in_range(flight->velocity) ||
        !size_in_range(flight->duration) || !size_in_range(flight->skin) || flight->reserved) {
        write_invalid(start, result, detail);
        return;
    }

    volley_vec3 end = narrow(add_scaled(widen(start), widen(flight->velocity), flight->duration));
    if (!move_is_valid(run->state, start, end, &flight->filter)) {
        write_invalid(start, result, detail);
        return;
    }
    flight_search self = {.duration = flight->duration};
    search *search = &self.trace.search;
    transform transform;
    convex mover;
    transform_of(object, &transform);
    transform.position = widen(start);
    vl_convex_of_solid(&transform, object->shape, object->shape->polytopes, &mover);
    begin_trace(&self.trace, run->state, &flight->filter, &run->stats, start, end, false);
    self.own_move = search->move;
    search->mover = is_bare_point(&mover) && flight->skin == 0 ? NULL : &mover;
    search->growth = flight->skin;
    search->filter.skipped = flight->object.index;
    bool others_move = flight->filter.flags & VOLLEY_OTHERS_MOVE;
    if (others_move)
        search_moving(&self);
    else
        vl_search_world(search);
    if (others_move && self.trace.best.outcome == VOLLEY_HIT)
        write_moving_hit(&self, result, detail);
    else
        vl_write_hit(&self.trace, &self.trace.best, end, result, detail);
    if (detail && self.trace.best.outcome == VOLLEY_INSIDE)
        detail->stays_inside = vl_stays_inside(search);
}
