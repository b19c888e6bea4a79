// The way out for a volume that overlaps something.
//
// A volume is clear of a convex primitive when it is beyond any one of the planes that touch it. So this is a search
// over choices of planes, shortest move first. Each step finds the shortest move that satisfies the planes chosen so
// far, and the primitive that is still overlapped most. It then branches on that one's planes: the nearest, and its
// faces. A choice that takes the centre through a surface is dropped. Tangent planes overstate what is curved, so the
// move that is found is then shortened with the planes at its end. Where no short choice serves, it marches in straight
// lines.
#include "query/escape.h"
#include "narrowphase/projection.h"

enum { MAX_CHOICES = 96, MAX_TRIED = 40, MAX_PLANES = 16, MAX_BRANCHES = 5, MAX_SHORTENINGS = 6, MAX_MARCH_STEPS = 48 };

static bool passes(escape_filter filter, const search *search, const transform *transform, const primitive_ref *ref) {
    return filter.passes && filter.passes(filter.context, search, transform, ref);
}

// ---- Whether a move takes the centre through a surface

// The solids that the centre starts in, and those that it enters before it has left them, are one. Leaving that is the
// escape, and anything that comes after is a crossing.
typedef struct crossing_search {
    trace trace;
    escape_filter filter;
    double within, slack; // It is in solids up to this time
    double first;         // The earliest hit after that
} crossing_search;

static void visit_for_crossing(search *search, const transform *transform, const primitive_ref *ref) {
    crossing_search *self = (crossing_search *)search;
    const heightfield *grid = ref->object->shape->grid;
    trace_hit found;
    passage passage;
    if (passes(self->filter, search, transform, ref) ||
        !vl_test_primitive(&self->trace, transform, ref, &found, &passage) ||
        (grid && grid->thickness > 0 && (found.flags & VOLLEY_HIT_BACK)))
        return;
    double time = found.outcome == VOLLEY_INSIDE ? 0 : found.impact.time;
    if (time > self->within + self->slack)
        self->first = min_d(self->first, time);
    else if (!ref->primitive.is_triangle)
        self->within = max_d(self->within, passage.leave);
}

// Which solids join up is known only once all are seen, so it passes over them until nothing changes.
static NEVER_INLINE bool crosses_surface(const search *model, escape_filter filter, vec move) {
    crossing_search self = {.filter = filter, .slack = end_gap(model->mover, model->start) / length(move)};
    for (int pass = 0; pass < MAX_PLANES; pass++) {
        double was_within = self.within;
        search *ray = &self.trace.search;
        *ray = search_like(model, visit_for_crossing, move);
        ray->start = centre_of(model->mover);
        ray->mover = NULL;
        ray->growth = 0;
        self.first = INFINITY;
        vl_search_world(ray);
        if (self.first > 1 || self.within == was_within)
            break;
    }
    return self.first <= 1;
}

// ---- What a position overlaps

typedef struct planes {
    vec normals[MAX_PLANES];
    double needs[MAX_PLANES]; // Of the move from the start, along each
    uint32_t count;
} planes;

typedef struct escape_search {
    search search;
    const search *model; // At the start
    escape_filter filter;
    convex mover;
    double skin;
    vec march; // Its direction, or zero
    // The primitive that it has farthest to go from.
    bool found, buried;
    double distance;
    vec normal;
    primitive_ref deepest;
    convex target;
    planes near;
} escape_search;

// A little is added, which outlasts the rounding of the position.
static double way_past(const escape_search *self, const convex *target, double gap) {
    double distance = self->skin - gap;
    return distance + 0x1p-22 * (magnitude(self->search.start) + fabs(distance)) +
           0x1p-34 * (target->reach + magnitude(target->origin));
}

// Where the march leaves a primitive is where a sweep that comes back along it first touches.
static double march_past(const escape_search *self, const convex *target, gap at) {
    double rise = dot(at.normal, self->march);
    if (self->search.buried)
        return rise > 0 ? way_past(self, target, at.distance) / rise : INFINITY;
    double far = 2 * way_past(self, target, gap_along(&self->mover, target, self->march));
    convex beyond = self->mover;
    beyond.origin = add_scaled(beyond.origin, self->march, far);
    impact back = {.fragile = false};
    bool meets = vl_sweep(&beyond, scaled(self->march, -far), way_past(self, target, 0), target, 1, &back) == MEETS;
    return meets ? far * (1 - back.time) : far / 2;
}

static void visit_for_depth(search *search, const transform *transform, const primitive_ref *ref) {
    escape_search *self = (escape_search *)search;
    if (!overlaps(search, transform, ref) || passes(self->filter, search, transform, ref))
        return;
    convex target;
    primitive_convex(transform, ref, &target);
    gap at = gap_to(search, &target);
    double distance = is_zero(self->march) ? way_past(self, &target, at.distance) : march_past(self, &target, at);
    if (!self->found || distance > self->distance ||
        (distance == self->distance && ref_wins_tie(search->state, ref, &self->deepest))) {
        self->distance = distance;
        self->normal = at.normal;
        self->deepest = *ref;
        self->target = target;
        self->buried = search->buried;
    }
    self->found = true;
}

static vec position_after(const escape_search *self, vec move) {
    return widen(narrow(add(self->model->start, move)));
}

static void look_around(escape_search *self, visitor *visit, vec move, double growth) {
    self->search.visit = visit;
    self->search.growth = growth;
    place_mover(&self->search, &self->mover, position_after(self, move));
    vl_search_world(&self->search);
}

static bool overlaps_after(escape_search *self, vec move) {
    self->found = false;
    look_around(self, visit_for_depth, move, self->skin);
    return self->found;
}

static bool is_allowed(const escape_search *self, vec move) {
    return magnitude(add(self->model->start, move)) <= VOLLEY_MAX_COORDINATE &&
           !crosses_surface(self->model, self->filter, move);
}

// Keeps the planes in order of the distance that is left to go along them, and drops the last if they are too many.
// Equal ones are told apart by their normals, so that the order of the visits does not matter.
static void insert_plane(planes *list, uint32_t room, vec normal, double key) {
    uint32_t place = list->count;
    for (; place > 0; place--) {
        const vec *other = &list->normals[place - 1];
        double order = key != list->needs[place - 1] ? key - list->needs[place - 1]
                       : normal.z != other->z        ? other->z - normal.z
                       : normal.x != other->x        ? other->x - normal.x
                                                     : other->y - normal.y;
        if (order == 0)
            return;
        if (order > 0)
            break;
    }
    if (place == room)
        return;
    list->count += list->count < room;
    memmove(list->normals + place + 1, list->normals + place, (list->count - place - 1) * sizeof(vec));
    memmove(list->needs + place + 1, list->needs + place, (list->count - place - 1) * sizeof(double));
    list->normals[place] = normal;
    list->needs[place] = key;
}

// ---- The search over choices of planes

typedef struct choice {
    vec normal, move;
    double need, length; // The length is infinite once it has been tried
    uint32_t parent;     // The first choice is the empty one
} choice;

static void offer_plane(const escape_search *self, vec normal, planes *offered) {
    insert_plane(offered, MAX_BRANCHES, normal,
                 way_past(self, &self->target, gap_along(&self->mover, &self->target, normal)));
}

static void offer_planes(const escape_search *self, planes *offered) {
    const convex *target = &self->target;
    offered->count = 0;
    insert_plane(offered, MAX_BRANCHES, self->normal, self->distance);
    if (target->kind == CORE_TRIANGLE && !self->buried)
        offer_plane(self, normal_towards(target, self->model->mover), offered);
    for (uint32_t i = 0; target->kind == CORE_BOX && i < 6; i++)
        offer_plane(self, scaled(body_axis(target, i / 2), i % 2 ? 1 : -1), offered);
    for (uint32_t i = 0; target->kind == CORE_POLYTOPE && i < target->solid->face_count; i++)
        offer_plane(self, normalized(polytope_normal(target, i)), offered);
}

static bool solve_choice(const choice *choices, choice *last) {
    planes chosen = {{last->normal}, {last->need}, 1};
    for (uint32_t i = last->parent; i; i = choices[i].parent) {
        if (chosen.count == MAX_PLANES)
            return false;
        chosen.normals[chosen.count] = choices[i].normal;
        chosen.needs[chosen.count++] = choices[i].need;
    }
    projection found;
    if (!vl_project(chosen.normals, chosen.needs, chosen.count, 0x1p-40 * fabs(last->need), &found) || !found.count)
        return false;
    last->move = found.move;
    last->length = length(found.move);
    return true;
}

// The search has just looked at the start.
static NEVER_INLINE bool choose_planes(escape_search *self, vec *move) {
    choice choices[MAX_CHOICES];
    choices[0] = (choice){.length = INFINITY};
    for (uint32_t tried = 0, count = 1, next = 0; tried < MAX_TRIED; tried++) {
        planes offered = {.count = 0};
        if (!next || is_allowed(self, choices[next].move)) {
            if (next && !overlaps_after(self, choices[next].move)) {
                *move = choices[next].move;
                return true;
            }
            offer_planes(self, &offered);
        }
        vec moved = sub(self->search.start, self->model->start);
        for (uint32_t i = 0; i < offered.count && count < MAX_CHOICES; i++) {
            choices[count] = (choice){.normal = offered.normals[i],
                                      .need = offered.needs[i] + dot(offered.normals[i], moved),
                                      .parent = next};
            count += solve_choice(choices, &choices[count]);
        }
        choices[next].length = INFINITY;
        next = 0;
        for (uint32_t i = 1; i < count; i++)
            next = choices[i].length < choices[next].length ? i : next;
        if (!next)
            break;
    }
    return false;
}

// ---- Straight lines

static bool march(escape_search *self, vec direction, double limit, vec *move) {
    double distance = 0;
    bool is_out = false;
    self->march = direction;
    for (int step = 0; step < MAX_MARCH_STEPS && distance < limit && !is_out; step++) {
        is_out = !overlaps_after(self, scaled(direction, distance));
        distance += is_out ? 0 : self->distance;
    }
    self->march = (vec){0, 0, 0};
    if (!is_out || !is_allowed(self, scaled(direction, distance)))
        return false;
    *move = scaled(direction, distance);
    return true;
}

// Along the axes first, and then along the diagonals if those all fail. `move` is the best so far, if `found`.
static bool march_all_ways(escape_search *self, bool found, vec *move) {
    for (int axes = 1; axes <= 3 && (axes == 1 || !found); axes++)
        for (int i = 26; i >= 0; i--) {
            const int steps[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
            vec way = {steps[0], steps[1], steps[2]};
            if (dot(way, way) == axes)
                found |= march(self, normalized(way), found ? length(*move) : VOLLEY_MAX_COORDINATE, move);
        }
    return found;
}

// ---- Shortening

static void visit_for_planes(search *search, const transform *transform, const primitive_ref *ref) {
    escape_search *self = (escape_search *)search;
    convex target;
    if (!facing_convex(search, transform, ref, &target) || passes(self->filter, search, transform, ref))
        return;
    gap at = gap_to(search, &target);
    if (at.distance < search->growth)
        insert_plane(&self->near, MAX_PLANES, at.normal, -way_past(self, &target, at.distance));
}

static void shorten(escape_search *self, vec *move) {
    const double least_gain = 0x1p-10;
    for (int pass = 0; pass < MAX_SHORTENINGS; pass++) {
        planes *near = &self->near;
        near->count = 0;
        look_around(self, visit_for_planes, *move, self->skin + min_d(length(*move), self->mover.reach));
        for (uint32_t i = 0; i < near->count; i++)
            near->needs[i] = dot(near->normals[i], sub(self->search.start, self->model->start)) - near->needs[i];
        projection shorter;
        if (!vl_project(near->normals, near->needs, near->count, 0x1p-40 * length(*move), &shorter) ||
            length(shorter.move) > (1 - least_gain) * length(*move) || overlaps_after(self, shorter.move) ||
            !is_allowed(self, shorter.move))
            return;
        *move = shorter.move;
    }
}

volley_outcome vl_escape(const search *model, escape_filter filter, way_out *found) {
    escape_search self = {.search = search_like(model, NULL, (vec){0, 0, 0}),
                          .model = model,
                          .filter = filter,
                          .mover = *model->mover,
                          .skin = model->growth};
    found->position = model->start;
    if (!overlaps_after(&self, (vec){0, 0, 0}))
        return VOLLEY_CLEAR;
    found->deepest = self.deepest;
    found->normal = self.normal;
    // No move is shorter than the way out of the deepest primitive alone, so one that is nearly as short will do.
    double least = self.distance;
    vec move;
    bool is_out = choose_planes(&self, &move);
    if (is_out && length(move) > 1.01 * least)
        shorten(&self, &move);
    if (!is_out || length(move) > 1.25 * least) {
        if (!march_all_ways(&self, is_out, &move))
            return VOLLEY_INSIDE;
        shorten(&self, &move);
    }
    found->position = position_after(&self, move);
    return VOLLEY_HIT;
}

void vl_find_escape(run *run, const void *request, void *result, void *items, size_t capacity) {
    (void)items, (void)capacity;
    volley_escape escape = {.outcome = VOLLEY_INVALID};
    search search;
    convex mover;
    if (begin_position(run, request, NULL, &search, &mover)) {
        way_out found;
        escape.outcome = vl_escape(&search, (escape_filter){NULL}, &found);
        escape.position = narrow(found.position);
        if (escape.outcome != VOLLEY_CLEAR)
            escape.object = primitive_object(&found.deepest);
        vec move = sub(found.position, search.start);
        if (!is_zero(move)) {
            escape.depth = (float)length(move);
            escape.direction = narrow(normalized(move));
        }
    }
    *(volley_escape *)result = escape;
}
