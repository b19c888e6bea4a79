// Routes. A step's length depends on the waypoint before it, so the search runs over half edges (links with a
// direction), not over areas. The K shortest come from Yen's method: each is a prefix of a shorter one, and then the
// best way on that differs.
#include "area/graph.h"
#include "core/float_mode.h"
#include "core/sized.h"

typedef struct half_edge_state {
    double cost;
    uint32_t previous, reached, settled, banned; // The last three hold the number of the search that they apply to
} half_edge_state;

typedef struct queued {
    double estimate;
    uint32_t half_edge;
} queued;

typedef struct walk {
    double length;
    size_t first; // In `half_edges`
    uint32_t count;
} walk;

struct volley_router {
    volley_allocator allocator;
    const volley_areas *graph;
    uint32_t mask, search_number;
    buffer states, area_marks, queue;
    size_t queue_count;
    buffer half_edges, walks; // The first `route_count` walks are the routes, and the others are candidates
    size_t half_edge_count, walk_count, route_count;
    buffer areas, links, waypoints, reached;
};

volley_status volley_router_create(const volley_allocator *allocator, volley_router **router) {
    volley_allocator chosen;
    if (!router)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *router = NULL;
    TRY(vl_choose_allocator(allocator, &chosen));
    *router = vl_allocate_zeroed(&chosen, sizeof **router);
    if (!*router)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    (*router)->allocator = chosen;
    return VOLLEY_OK;
}

void volley_router_destroy(volley_router *router) {
    if (!router)
        return;
    volley_allocator allocator = router->allocator;
    buffer *buffers[] = {&router->states, &router->area_marks, &router->queue,     &router->half_edges, &router->walks,
                         &router->areas,  &router->links,      &router->waypoints, &router->reached};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&allocator, buffers[i]);
    vl_release(&allocator, router, sizeof *router);
}

static half_edge_state *state_of(const volley_router *self, uint32_t half_edge) {
    return (half_edge_state *)self->states.data + half_edge;
}
static uint32_t *mark_of(const volley_router *self, uint32_t index) {
    return (uint32_t *)self->area_marks.data + index;
}
static uint32_t *half_edges_of(const volley_router *self, walk found) {
    return (uint32_t *)self->half_edges.data + found.first;
}
static vec waypoint_of(const volley_router *self, uint32_t half_edge) {
    return widen(link_at(self->graph, half_edge / 2)->waypoint);
}

static bool begin_search(volley_router *self) {
    size_t before = self->states.bytes + self->area_marks.bytes;
    bool room = vl_buffer_reserve(&self->allocator, &self->states, 2 * (size_t)self->graph->link_count + 1,
                                  sizeof(half_edge_state)) &&
                vl_buffer_reserve(&self->allocator, &self->area_marks, self->graph->area_count + 1, sizeof(uint32_t));
    self->search_number = room && before == self->states.bytes + self->area_marks.bytes ? self->search_number : 0;
    if (room && (self->search_number == 0 || self->search_number == UINT32_MAX)) {
        memset(self->states.data, 0, self->states.bytes);
        memset(self->area_marks.data, 0, self->area_marks.bytes);
        self->search_number = 0;
    }
    self->search_number += room;
    self->queue_count = 0;
    return room;
}

static bool is_sooner(queued a, queued b) {
    return a.estimate != b.estimate ? a.estimate < b.estimate : a.half_edge < b.half_edge;
}

static bool push(volley_router *self, queued item) {
    if (!vl_buffer_reserve(&self->allocator, &self->queue, self->queue_count + 1, sizeof item))
        return false;
    queued *heap = self->queue.data;
    size_t at = self->queue_count++;
    for (; at > 0 && is_sooner(item, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
    return true;
}

// The next way to settle, or NO_LINK.
static uint32_t pop(volley_router *self) {
    queued *heap = self->queue.data;
    while (self->queue_count) {
        queued first = heap[0], last = heap[--self->queue_count];
        size_t at = 0;
        for (size_t child = 1; child < self->queue_count; child = 2 * at + 1) {
            child += child + 1 < self->queue_count && is_sooner(heap[child + 1], heap[child]);
            if (!is_sooner(heap[child], last))
                break;
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = last;
        if (state_of(self, first.half_edge)->settled != self->search_number) {
            state_of(self, first.half_edge)->settled = self->search_number;
            return first.half_edge;
        }
    }
    return NO_LINK;
}

// Queues the half edges out of an area. With a goal, the straight line to it guides the search, and marked areas are
// avoided.
static bool leave_area(volley_router *self, uint32_t index, uint32_t previous, vec from, double cost, const vec *goal) {
    for (uint32_t half_edge = area_at(self->graph, index)->first_half_edge; half_edge != NO_LINK;
         half_edge = next_half_edge(self->graph, half_edge)) {
        const area_link *link = link_at(self->graph, half_edge / 2);
        half_edge_state *state = state_of(self, half_edge);
        if ((link->flags & (VOLLEY_LINK_LEADS | VOLLEY_LINK_CLOSED)) != VOLLEY_LINK_LEADS ||
            !(link->mask & self->mask) || (half_edge % 2 && (link->flags & VOLLEY_LINK_ONE_WAY)) ||
            state->banned == self->search_number ||
            (goal && *mark_of(self, half_edge_target(self->graph, half_edge)) == self->search_number))
            continue;
        double total = cost + length(sub(widen(link->waypoint), from)) + link->cost;
        if (state->reached == self->search_number && (state->settled == self->search_number || total >= state->cost))
            continue;
        *state = (half_edge_state){total, previous, self->search_number, 0, 0};
        if (!push(self, (queued){total + (goal ? length(sub(*goal, widen(link->waypoint))) : 0), half_edge}))
            return false;
    }
    return true;
}

typedef struct trip {
    vec from, to;
    uint32_t first_area, last_area;
} trip;

static double length_of(const volley_router *self, const trip *trip, const uint32_t *half_edges, uint32_t count,
                        vec *end) {
    double total = 0;
    *end = trip->from;
    for (uint32_t i = 0; i < count; i++) {
        total += length(sub(waypoint_of(self, half_edges[i]), *end)) + link_at(self->graph, half_edges[i] / 2)->cost;
        *end = waypoint_of(self, half_edges[i]);
    }
    return total;
}

// Keeps the prefix and the way found from its end, unless that walk is known. A loop never shortens a walk, but can
// tie; it is cut out.
static bool keep_walk(volley_router *self, const trip *trip, walk prefix, uint32_t last_half_edge) {
    uint32_t count = prefix.count;
    for (uint32_t half_edge = last_half_edge; half_edge != NO_LINK; half_edge = state_of(self, half_edge)->previous)
        count++;
    if (!vl_buffer_reserve(&self->allocator, &self->half_edges, self->half_edge_count + count + 1, sizeof(uint32_t)) ||
        !vl_buffer_reserve(&self->allocator, &self->walks, self->walk_count + 1, sizeof(walk)))
        return false;
    walk made = {0, self->half_edge_count, prefix.count};
    uint32_t *half_edges = half_edges_of(self, made);
    memcpy(half_edges, half_edges_of(self, prefix), prefix.count * sizeof *half_edges);
    for (uint32_t half_edge = last_half_edge, place = count; half_edge != NO_LINK;
         half_edge = state_of(self, half_edge)->previous)
        half_edges[--place] = half_edge;
    for (uint32_t i = prefix.count; i < count; i++) {
        uint32_t earlier = prefix.count;
        while (earlier < made.count &&
               half_edge_target(self->graph, half_edges[earlier]) != half_edge_target(self->graph, half_edges[i]))
            earlier++;
        if (earlier == made.count)
            half_edges[earlier] = half_edges[i];
        made.count = earlier + 1;
    }
    vec end;
    made.length = length_of(self, trip, half_edges, made.count, &end);
    made.length += length(sub(trip->to, end));
    walk *walks = self->walks.data;
    for (size_t i = 0; i < self->walk_count; i++)
        if (walks[i].count == made.count && walks[i].length == made.length &&
            memcmp(half_edges_of(self, walks[i]), half_edges, made.count * sizeof *half_edges) == 0)
            return true;
    walks[self->walk_count++] = made;
    self->half_edge_count += made.count + 1; // One to spare, so that the areas of the results can use the same places
    return true;
}

static bool branch_from(volley_router *self, const trip *trip, walk prefix) {
    if (!begin_search(self))
        return false;
    uint32_t index = trip->first_area;
    *mark_of(self, index) = self->search_number;
    for (uint32_t i = 0; i < prefix.count; i++) {
        index = half_edge_target(self->graph, half_edges_of(self, prefix)[i]);
        *mark_of(self, index) = self->search_number;
    }
    for (const walk *route = self->walks.data;
         self->route_count && route < (const walk *)self->walks.data + self->route_count; route++)
        if (route->count > prefix.count &&
            memcmp(half_edges_of(self, *route), half_edges_of(self, prefix), prefix.count * sizeof(uint32_t)) == 0)
            state_of(self, half_edges_of(self, *route)[prefix.count])->banned = self->search_number;
    vec at;
    double cost = length_of(self, trip, half_edges_of(self, prefix), prefix.count, &at);
    uint32_t half_edge = NO_LINK;
    while (index != trip->last_area) {
        if (!leave_area(self, index, half_edge, at, cost, &trip->to))
            return false;
        half_edge = pop(self);
        if (half_edge == NO_LINK)
            return true;
        index = half_edge_target(self->graph, half_edge);
        at = waypoint_of(self, half_edge);
        cost = state_of(self, half_edge)->cost;
    }
    return keep_walk(self, trip, prefix, half_edge);
}

static bool write_routes(volley_router *self, const trip *trip) {
    if (!vl_buffer_reserve(&self->allocator, &self->areas, self->half_edge_count, sizeof(volley_area)) ||
        !vl_buffer_reserve(&self->allocator, &self->links, self->half_edge_count, sizeof(volley_link)) ||
        !vl_buffer_reserve(&self->allocator, &self->waypoints, self->half_edge_count, sizeof(volley_vec3)))
        return false;
    for (size_t rank = 0; rank < self->route_count; rank++) {
        walk route = ((const walk *)self->walks.data)[rank];
        volley_area *areas = (volley_area *)self->areas.data + route.first;
        areas[0] = area_handle(self->graph, trip->first_area);
        for (uint32_t i = 0; i < route.count; i++) {
            uint32_t half_edge = half_edges_of(self, route)[i];
            areas[i + 1] = area_handle(self->graph, half_edge_target(self->graph, half_edge));
            ((volley_link *)self->links.data)[route.first + i] =
                (volley_link){half_edge / 2, link_at(self->graph, half_edge / 2)->generation};
            ((volley_vec3 *)self->waypoints.data)[route.first + i] = link_at(self->graph, half_edge / 2)->waypoint;
        }
    }
    return true;
}

static bool find_routes(volley_router *self, volley_vec3 from, volley_vec3 to, size_t k) {
    area_set start, end;
    vl_areas_find(self->graph, from, &start);
    vl_areas_find(self->graph, to, &end);
    trip trip = {widen(from), widen(to), start.areas[0], end.areas[0]};
    if (!start.count || !end.count || !k)
        return true;
    if (!vl_buffer_reserve(&self->allocator, &self->half_edges, 1, sizeof(uint32_t)) ||
        !branch_from(self, &trip, (walk){0, 0, 0}))
        return false;
    while (self->route_count < min_size(k, self->walk_count)) {
        walk *walks = self->walks.data, *shortest = &walks[self->route_count];
        for (walk *each = shortest; each < walks + self->walk_count; each++)
            shortest = each->length < shortest->length ? each : shortest;
        walk route = *shortest;
        *shortest = walks[self->route_count];
        walks[self->route_count++] = route;
        for (uint32_t length = 0; self->route_count < k && length < route.count; length++)
            if (!branch_from(self, &trip, (walk){0, route.first, length}))
                return false;
    }
    return write_routes(self, &trip);
}

static volley_status begin_call(volley_router *self, const volley_areas *graph, volley_vec3 from, uint32_t mask,
                                size_t *count) {
    if (!self || !count)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *count = self->half_edge_count = self->walk_count = self->route_count = 0;
    self->graph = graph;
    self->mask = mask ? mask : UINT32_MAX;
    TRY(check_readable(graph));
    return check_point(from);
}

volley_status volley_router_find(volley_router *router, const volley_areas *areas, volley_vec3 from, volley_vec3 to,
                                 uint32_t mask, size_t k, size_t *count) {
    TRY(begin_call(router, areas, from, mask, count));
    TRY(check_point(to));
    if (k > VOLLEY_MAX_ROUTES)
        return VOLLEY_ERROR_TOO_LARGE;
    float_mode callers = vl_enter_float_mode();
    bool done = find_routes(router, from, to, k);
    vl_leave_float_mode(callers);
    *count = router->route_count = done ? router->route_count : 0;
    return done ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY;
}

volley_status volley_router_get_route(const volley_router *router, size_t rank, volley_route *route) {
    if (!router)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (rank >= router->route_count)
        return VOLLEY_ERROR_BAD_INDEX;
    walk found = ((const walk *)router->walks.data)[rank];
    float_mode callers = vl_enter_float_mode();
    volley_route ours = {0,
                         (float)found.length,
                         found.count,
                         (const volley_area *)router->areas.data + found.first,
                         (const volley_link *)router->links.data + found.first,
                         (const volley_vec3 *)router->waypoints.data + found.first};
    vl_leave_float_mode(callers);
    return vl_write_sized(route, &ours, SIZED(volley_route));
}

static bool flood(volley_router *self, volley_vec3 from, double max_cost, size_t *count) {
    area_set start;
    vl_areas_find(self->graph, from, &start);
    if (!begin_search(self) ||
        !vl_buffer_reserve(&self->allocator, &self->reached, self->graph->area_count + 1, sizeof(volley_reach)))
        return false;
    vec at = widen(from);
    double cost = 0;
    for (uint32_t index = start.areas[0], half_edge = NO_LINK; start.count && cost <= max_cost;) {
        if (*mark_of(self, index) != self->search_number)
            ((volley_reach *)self->reached.data)[(*count)++] =
                (volley_reach){area_handle(self->graph, index), (float)cost, narrow(at)};
        *mark_of(self, index) = self->search_number;
        if (self->graph->living_areas && !leave_area(self, index, half_edge, at, cost, NULL))
            return false;
        half_edge = pop(self);
        if (half_edge == NO_LINK)
            break;
        index = half_edge_target(self->graph, half_edge);
        at = waypoint_of(self, half_edge);
        cost = state_of(self, half_edge)->cost;
    }
    return true;
}

volley_status volley_router_flood(volley_router *router, const volley_areas *areas, volley_vec3 from, uint32_t mask,
                                  float max_cost, const volley_reach **reached, size_t *count) {
    TRY(begin_call(router, areas, from, mask, count));
    if (!reached)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!(max_cost >= 0))
        return max_cost < 0 ? VOLLEY_ERROR_NEGATIVE_SIZE : VOLLEY_ERROR_NOT_FINITE;
    float_mode callers = vl_enter_float_mode();
    bool done = flood(router, from, max_cost, count);
    vl_leave_float_mode(callers);
    *reached = router->reached.data;
    return done ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY;
}
