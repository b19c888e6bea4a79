// Frees a character from what has moved into it, or finds that it is crushed.
//
// The shortest way out is taken only if something that the character overlaps pushes it that way and about that far,
// and if its whole body gets there without going into anything else.
#include "narrowphase/contact.h"
#include "query/escape.h"
#include "query/mover/character.h"

// A wedge multiplies a push. One of under 15 degrees, which would do so by more than this, crushes.
#define MOST_LEVERAGE 4.0

typedef struct way_check {
    search search;
    const character *of;
    vec move;
    const primitive_ref *met; // On the way, or null
    const convex *target;
} way_check;

// A neighbour of what it is leaving may be met on the way, but lies behind the same plane.
static bool excuses(const way_check *self, const primitive_ref *ref, gap way) {
    return dot(way.normal, self->move) >= -0x1p-6 * length(self->move) &&
           (self->search.buried
                ? ref->object == self->met->object
                : gap_along(self->search.mover, self->target, way.normal) >= way.distance - self->of->resolution);
}

static bool pushes(const way_check *self, gap way) {
    const double depth = self->of->search.growth - way.distance + self->of->resolution;
    return MOST_LEVERAGE * min_d(dot(way.normal, self->move), depth) >= length(self->move);
}

// A small triangle's shortest way out may be past its edge, so its plane counts too.
static gap exit_by_plane(const search *search, const convex *target, gap shortest) {
    if (target->kind != CORE_TRIANGLE || search->buried)
        return shortest;
    const vec normal = normal_towards(target, search->mover);
    return (gap){gap_along(search->mover, target, normal), normal};
}

static void visit_overlap(search *search, const transform *transform, const primitive_ref *ref) {
    const way_check *self = (const way_check *)search;
    if (!overlaps(search, transform, ref) || vl_passes_through(self->of, search, transform, ref))
        return;
    convex target;
    primitive_convex(transform, ref, &target);
    const gap shortest = gap_to(search, &target), exits[2] = {shortest, exit_by_plane(search, &target, shortest)};
    for (size_t i = 0; i < COUNT_OF(exits); i++)
        if (self->met ? excuses(self, ref, exits[i]) : pushes(self, exits[i]))
            search->t_max = SEARCH_OVER;
}

// Whether something that it overlaps pushes it along the move or, given what the move has met, excuses that.
static bool asks_overlaps(const character *self, vec move, const primitive_ref *met, const convex *target) {
    way_check check = {search_like(&self->search, visit_overlap, (vec){0, 0, 0}), self, move, met, target};
    check.search.growth = 0;
    vl_search_world(&check.search);
    return check.search.t_max < 0;
}

static void visit_on_path(search *search, const transform *transform, const primitive_ref *ref) {
    character_trace *self = (character_trace *)search;
    trace_hit found;
    if (vl_passes_through(self->of, search, transform, ref) ||
        vl_test_mover(&self->trace, transform, ref, &found) == MISSES)
        return;
    convex target;
    primitive_convex(transform, ref, &target);
    if (!asks_overlaps(self->of, search->move, ref, &target))
        search->t_max = SEARCH_OVER;
}

static bool is_way_out(const character *self, vec move) {
    if (!asks_overlaps(self, move, NULL, NULL))
        return false;
    character_trace check = {{.search = search_like(&self->search, visit_on_path, move)}, self};
    check.trace.search.growth = 0;
    vl_search_world(&check.trace.search);
    return check.trace.search.t_max >= 0;
}

// Adds what it is pressed against.
static void touch_opposite(character *self, path *start, vec push) {
    volley_filter skipping = *self->search.filter.given;
    skipping.flags |= VOLLEY_SKIP_INSIDE;
    const volley_filter *given = self->search.filter.given;
    self->search.filter.given = &skipping;
    self->forgives_cuts = true;
    vec position = start->position;
    const bump opposite = vl_bump(self, &position, push);
    self->search.filter.given = given;
    if (opposite.outcome == VOLLEY_HIT)
        add_touch(start, &opposite.touch);
}

// Where there is no room for its skin, there may still be some for its body.
volley_outcome vl_free_character(character *self, path *start) {
    place_mover(&self->search, &self->body, start->position);
    search freed = self->search;
    way_out found;
    bool is_free = false;
    for (int tries = freed.growth > 0 ? 2 : 1; tries > 0 && !is_free; tries--) {
        const volley_outcome outcome = vl_escape(&freed, (escape_filter){vl_passes_through, self}, &found);
        if (outcome == VOLLEY_CLEAR)
            return VOLLEY_CLEAR;
        is_free = outcome == VOLLEY_HIT && is_way_out(self, sub(found.position, start->position));
        freed.growth = 0;
    }
    convex target;
    transform to_world;
    transform_of(found.deepest.object, &to_world);
    primitive_convex(&to_world, &found.deepest, &target);
    if (!is_free && vl_is_platform(self, &found.deepest, &target) && self->ridden != found.deepest.object)
        return VOLLEY_CLEAR;
    const gap way =
        exit_by_plane(&self->search, &target, (gap){gap_along(&self->body, &target, found.normal), found.normal});
    const double depth = max_d(-way.distance, 0);
    const volley_touch deepest = touch_of(
        &found.deepest, vl_contact_point(&self->body, (vec){0, 0, 0}, &target, found.normal), way.normal, depth);
    if (!is_free) {
        start->touch_count = 0;
        add_touch(start, &deepest);
        touch_opposite(self, start, scaled(way.normal, depth + ground_reach(self)));
        return VOLLEY_INSIDE;
    }
    add_touch(start, &deepest);
    start->position = found.position;
    start->flags = VOLLEY_MOVE_FREED;
    return VOLLEY_HIT;
}
