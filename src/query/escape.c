// The way out for a volume that overlaps something. It is pushed out of the deepest primitive, again and again. Between
// two solids that can go back and forth for ever, so then it marches in straight lines and takes the shortest.
#include "query/position.h"

enum { MAX_PUSHES = 12, MAX_MARCH_STEPS = 64 };

typedef struct escape_search {
    search search;
    convex mover;
    vec direction; // Of a march; zero for a push
    bool found;
    double distance; // To go, along `normal`
    vec normal;
    primitive_ref deepest;
} escape_search;

static void visit_for_escape(search *search, const transform *transform, const primitive_ref *ref) {
    escape_search *self = (escape_search *)search;
    if (!overlaps(search, transform, ref))
        return;
    convex target;
    primitive_convex(transform, ref, &target);
    gap at = {0, self->direction};
    if (is_zero(self->direction)) {
        at = vl_gap(&self->mover, (vec){0, 0, 0}, &target);
    } else {
        double mover_low, target_high, unused;
        vl_core_range(&self->mover, at.normal, &mover_low, &unused);
        vl_core_range(&target, at.normal, &unused, &target_high);
        at.distance = mover_low - target_high - self->mover.radius - target.radius;
    }
    double distance = search->growth - at.distance;
    distance += 0x1p-22 * (magnitude(search->start) + distance) + 0x1p-34 * (target.reach + magnitude(target.origin));
    if (!self->found || distance > self->distance ||
        (distance == self->distance && ref_wins_tie(search->state, ref, &self->deepest))) {
        self->distance = distance;
        self->normal = at.normal;
        self->deepest = *ref;
    }
    self->found = true;
}

// Moves `position` one step, and returns false if it was free.
static bool step_out(escape_search *self, vec *position) {
    self->search.start = self->mover.origin = *position;
    self->found = false;
    search_world(&self->search);
    if (self->found)
        *position = widen(narrow(add_scaled(*position, self->normal, self->distance)));
    return self->found;
}

static bool gets_out(escape_search *self, vec *position, int steps) {
    for (int step = 0; step < steps && magnitude(*position) <= VOLLEY_MAX_COORDINATE; step++)
        if (!step_out(self, position))
            return true;
    return false;
}

volley_outcome vl_escape(const search *model, const convex *mover, vec *position, volley_object *deepest) {
    escape_search self = {.search = search_like(model, visit_for_escape, (vec){0, 0, 0}), .mover = *mover};
    self.search.mover = &self.mover;
    vec start = *position, pushed = start;
    if (!step_out(&self, &pushed))
        return VOLLEY_CLEAR;
    *deepest = primitive_object(&self.deepest);
    const vec directions[] = {self.normal, {0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
    if (gets_out(&self, &pushed, MAX_PUSHES)) {
        *position = pushed;
        return VOLLEY_HIT;
    }
    double shortest = INFINITY;
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        vec marched = start;
        self.direction = directions[i];
        if (gets_out(&self, &marched, MAX_MARCH_STEPS) && length(sub(marched, start)) < shortest) {
            shortest = length(sub(marched, start));
            *position = marched;
        }
    }
    return shortest < INFINITY ? VOLLEY_HIT : VOLLEY_INSIDE;
}

void vl_find_escape(run *run, const void *request, void *result, void *items, size_t capacity) {
    (void)items, (void)capacity;
    volley_escape escape = {.outcome = VOLLEY_INVALID};
    search search;
    convex mover;
    if (begin_position(run, request, NULL, &search, &mover)) {
        vec position = search.start;
        escape.outcome = vl_escape(&search, &mover, &position, &escape.object);
        escape.position = narrow(position);
        vec move = sub(position, search.start);
        if (!is_zero(move)) {
            escape.depth = (float)length(move);
            escape.direction = narrow(normalized(move));
        }
    }
    *(volley_escape *)result = escape;
}
