// An object's crossings are read in order, a page at a time, so that any number of them fit on the stack. Brushes are
// joined where they touch. Triangles are matched as brackets are, a front opening and a back closing, along the whole
// line through the object: only that tells whether the ray starts inside a closed mesh.
#include "query/intervals.h"

enum { PAGE = 24 };

// Crossings closer than this share of the coordinates are at one place.
#define JOINING_GAP 0x1p-22

typedef struct crossing_event {
    interval_end enter, leave; // A triangle has only the first
    uint32_t primitive, contents;
    bool is_back;
} crossing_event;

typedef struct scan {
    trace trace;
    const interval_search *owner;
    const hot_data *object;
    uint32_t index;
    double first, last; // The times on the ray between which it looks
    bool both_sides, reversed;
    crossing_event page[PAGE], cursor; // The page has what comes next after the cursor
    uint32_t count, next;
    bool is_last_page;
} scan;

// At one time a front comes before a back, so that solids which abut are one.
static bool comes_before(const crossing_event *a, const crossing_event *b) {
    return a->enter.time != b->enter.time ? a->enter.time < b->enter.time
           : a->is_back != b->is_back     ? b->is_back
                                          : a->primitive < b->primitive;
}

static bool read_crossing(scan *self, const transform *transform, const primitive_ref *ref, crossing_event *made) {
    trace_hit found;
    passage passage;
    if (!vl_test_primitive(&self->trace, transform, ref, &found, &passage))
        return false;
    *made = (crossing_event){.primitive = ref->primitive.id, .contents = primitive_contents(ref)};
    made->enter.slot = made->leave.slot = ref->slot;
    if (ref->primitive.is_triangle) {
        double share = self->reversed ? 1 - found.impact.time : found.impact.time;
        made->enter.time = self->first + share * (self->last - self->first);
        made->enter.is_surface = true;
        made->enter.normal = normal_to_world(transform, vec_of_doubles(primitive_front(&ref->primitive)));
        made->is_back = self->reversed || (found.flags & VOLLEY_HIT_BACK);
        return true;
    }
    if (found.outcome == VOLLEY_HIT)
        made->enter = (interval_end){passage.enter, true, passage.enter_normal, ref->slot};
    made->leave.time = 1;
    if (passage.leave <= 1)
        made->leave = (interval_end){max_d(passage.leave, made->enter.time), true, passage.leave_normal, ref->slot};
    return true;
}

static void visit_for_page(search *search, const transform *transform, const primitive_ref *ref) {
    scan *self = (scan *)search;
    crossing_event made;
    if (!read_crossing(self, transform, ref, &made) || !comes_before(&self->cursor, &made))
        return;
    uint32_t place = self->count;
    while (place > 0 && comes_before(&made, &self->page[place - 1]))
        place--;
    if (place == PAGE)
        return;
    self->count += self->count < PAGE;
    memmove(self->page + place + 1, self->page + place, (self->count - 1 - place) * sizeof made);
    self->page[place] = made;
    if (self->count == PAGE && !self->reversed)
        search->t_max =
            min_f(1, (float)((self->page[PAGE - 1].enter.time - self->first) / (self->last - self->first)) + 0x1p-20f);
}

// The kernels drop the backs of a one-sided mesh, so those are found as fronts, from the other end.
static void fill_page(scan *self) {
    const search *ray = &self->owner->search;
    volley_filter filter = *ray->filter.given;
    filter.flags &= ~(VOLLEY_SKIP_INSIDE | (self->both_sides ? VOLLEY_CULL_BACK_FACES : 0));
    self->count = self->next = 0;
    for (int pass = 0; pass <= (self->both_sides && self->object->shape->one_sided); pass++) {
        self->reversed = pass;
        double from = pass ? self->last : self->first, to = pass ? self->first : self->last;
        begin_search(&self->trace.search, ray->state, &filter, ray->stats, visit_for_page,
                     add_scaled(ray->start, ray->move, from), scaled(ray->move, to - from));
        vl_search_shape(&self->trace.search, self->object, self->index);
    }
    self->is_last_page = self->count < PAGE;
}

static void rewind_to(scan *self, const crossing_event *cursor) {
    self->cursor = *cursor;
    if (self->count && !comes_before(cursor, self->page)) {
        for (self->next = 0; self->next < self->count && !comes_before(cursor, &self->page[self->next]);)
            self->next++;
    } else {
        self->count = self->next = 0;
        self->is_last_page = false;
    }
}

// The next one is then the cursor.
static bool advance(scan *self) {
    if (self->next == self->count && !self->is_last_page)
        fill_page(self);
    if (self->next == self->count)
        return false;
    self->cursor = self->page[self->next++];
    return true;
}

static void join_solids(interval_search *owner, scan *self, double gap) {
    for (bool more = advance(self); more && self->cursor.enter.time <= (double)owner->search.t_max + 0x1p-20;) {
        interval joined = {self->cursor.enter, self->cursor.leave, self->cursor.contents};
        while ((more = advance(self)) && self->cursor.enter.time <= joined.leave.time + gap) {
            joined.contents |= self->cursor.contents;
            if (self->cursor.leave.time > joined.leave.time)
                joined.leave = self->cursor.leave;
        }
        owner->take(owner, self->object, self->index, &joined);
    }
}

// A ray through an edge crosses each triangle that has it, and that is one crossing.
static bool advance_to_surface(scan *self, double gap, double latest[2]) {
    while (advance(self)) {
        bool is_new = self->cursor.enter.time > latest[self->cursor.is_back] + gap;
        latest[self->cursor.is_back] = self->cursor.enter.time;
        if (is_new)
            return true;
    }
    return false;
}

static void take_within_ray(interval_search *owner, const scan *self, interval found) {
    if (found.leave.time <= 0 || found.enter.time > 1)
        return;
    if (found.enter.time < 0)
        found.enter = (interval_end){0};
    if (found.leave.time > 1)
        found.leave = (interval_end){1};
    owner->take(owner, self->object, self->index, &found);
}

static void match_faces(interval_search *owner, scan *self, double gap) {
    double latest[2] = {-INFINITY, -INFINITY};
    while (advance_to_surface(self, gap, latest) && self->cursor.enter.time <= (double)owner->search.t_max + 0x1p-20) {
        const crossing_event opening = self->cursor;
        const double latest_then[2] = {latest[0], latest[1]};
        uint32_t depth = self->both_sides && !opening.is_back, contents = opening.contents;
        bool opens = depth;
        while (depth && advance_to_surface(self, gap, latest)) {
            depth += self->cursor.is_back ? UINT32_MAX : 1;
            contents |= self->cursor.contents;
        }
        if (opens && !depth) {
            take_within_ray(owner, self, (interval){opening.enter, self->cursor.enter, contents});
            continue;
        }
        interval sheet = {opening.enter, opening.enter, opening.contents, true};
        sheet.enter.normal = scaled(opening.enter.normal, opening.is_back ? -1 : 1);
        sheet.leave.normal = negated(sheet.enter.normal);
        take_within_ray(owner, self, sheet);
        memcpy(latest, latest_then, sizeof latest);
        rewind_to(self, &opening);
    }
}

// The times between which the ray's line is within a ball around the object.
static bool line_through(const search *ray, const hot_data *object, double *first, double *last) {
    transform to_world;
    transform_of(object, &to_world);
    const volley_shape *shape = object->shape;
    vec centre = point_to_world(&to_world, widen(shape->centre));
    double radius = 1.01 * length(product(widen(shape->half_extents), to_world.scale)) +
                    0x1p-16 * (magnitude(centre) + shape->reach * magnitude(to_world.scale));
    return ball_interval(sub(ray->start, centre), ray->move, radius, first, last) && *first < *last;
}

void vl_find_intervals(interval_search *owner, const hot_data *object, uint32_t index, bool as_sheets) {
    const search *ray = &owner->search;
    bool of_triangles = object->shape->kind->has_triangles;
    scan self;
    self.owner = owner;
    self.object = object;
    self.index = index;
    self.first = 0;
    self.last = 1;
    self.both_sides = of_triangles && !as_sheets;
    self.cursor.enter.time = -INFINITY;
    self.count = self.next = 0;
    self.is_last_page = false;
    if (of_triangles &&
        (is_zero(ray->move) || (self.both_sides && !line_through(ray, object, &self.first, &self.last))))
        return;
    double gap = is_zero(ray->move) ? 0
                                    : JOINING_GAP *
                                          (magnitude(ray->start) + magnitude(widen(object->position)) +
                                           object->shape->reach * magnitude(widen(object->scale))) /
                                          length(ray->move);
    (of_triangles ? match_faces : join_solids)(owner, &self, gap);
}

static uint32_t test_node(void *context, const void *at, uint32_t depth, float entry_times[WIDTH]) {
    (void)depth;
    interval_search *self = context;
    return self->search.state->kernels->intersect_node(&self->ray, at, entry_times);
}

static void meet_leaf(void *context, const void *given, uint32_t lane) {
    const float_node *parent = given;
    interval_search *self = context;
    uint32_t index = parent->children[lane] & CHILD_INDEX;
    const hot_data *object = hot_at(self->search.state, index);
    if ((object->flags & self->needed_flags) == self->needed_flags && search_admits(&self->search, object, index))
        self->meet(self, object, index);
    self->ray.t_max = self->search.t_max;
}

void vl_meet_objects(interval_search *self, uint32_t which) {
    const bvh *objects = &self->search.state->bvhs[which];
    if (objects->root == NO_CHILD || self->search.t_max < 0)
        return;
    vl_prepare_for_world(&self->search, 0, &self->ray);
    walk_bvh(objects, NEAREST_FIRST, &self->ray.t_max, test_node, meet_leaf, self, self->search.stats);
}
