// One sweep of a character, and what it passes through.
#include "query/mover/character.h"
#include "trace/sweeps.h"

bool vl_is_platform(const character *self, const primitive_ref *ref, const convex *target) {
    return target->kind == CORE_TRIANGLE && culls_back_faces(&self->search, ref) &&
           is_walkable(self, normalized(triangle_front(target)));
}

static bool is_in(const search *search, const convex *target) {
    gap at;
    return vl_is_within(search->mover, target, tolerance_of(search->mover, target).inside, &at);
}

typedef enum passing { AS_USUAL, PASSES, IS_HELD } passing;

// A plain sweep lets a body that cuts a one-sided triangle only go on forward, and it would hang there. A character is
// freed to the front, unless that is a platform which it is jumping through, or is too deep in to step on to
// and did not stand on.
static NEVER_INLINE passing pass_cut(const character *self, const search *search, const transform *transform,
                                     const primitive_ref *ref) {
    convex target;
    if (!facing_convex(search, transform, ref, &target) || search->buried)
        return AS_USUAL;
    const double depth = -gap_along(search->mover, &target, normalized(triangle_front(&target)));
    if (depth <= 0 || !is_in(search, &target))
        return AS_USUAL;
    if (vl_is_platform(self, ref, &target) &&
        (self->jumps || self->forgives_cuts ||
         (depth > max_d(self->step_height, feeler_length(self)) && ref->object != self->ridden)))
        return PASSES;
    return self->forgives_cuts ? AS_USUAL : IS_HELD;
}

// Characters who overlap drift apart, so neither is inside the other.
static NEVER_INLINE bool passes_character(const character *self, const search *search, const transform *transform,
                                          const primitive_ref *ref) {
    if (self->is_probing || !search->mover)
        return true;
    convex target;
    primitive_convex(transform, ref, &target);
    return is_in(search, &target);
}

ALWAYS_INLINE passing passing_of(const character *self, const search *search, const transform *transform,
                                 const primitive_ref *ref) {
    const hot_data *object = ref->object, *carrier = self->ridden;
    if (self->is_carried && (object == carrier || (carrier->entity && object->entity == carrier->entity)))
        return PASSES;
    if ((object->contents & self->crowd_mask) && passes_character(self, search, transform, ref))
        return PASSES;
    return search->mover && ref->primitive.is_triangle && culls_back_faces(search, ref)
               ? pass_cut(self, search, transform, ref)
               : AS_USUAL;
}

bool vl_passes_through(const void *context, const search *search, const transform *transform,
                       const primitive_ref *ref) {
    const character *self = context;
    return (ref->object->contents & self->crowd_mask) || passing_of(self, search, transform, ref) == PASSES;
}

static void visit(search *search, const transform *transform, const primitive_ref *ref) {
    character_trace *self = (character_trace *)search;
    const passing verdict = passing_of(self->of, search, transform, ref);
    if (verdict == AS_USUAL) {
        vl_visit_for_trace(search, transform, ref);
    } else if (verdict == IS_HELD) {
        self->trace.best.outcome = VOLLEY_INSIDE;
        search->t_max = SEARCH_OVER;
    }
}

ALWAYS_INLINE void begin_character_trace(const character *self, vec move, character_trace *made) {
    made->trace.search = search_like(&self->search, visit, move);
    made->of = self;
    clear_trace(&made->trace, false);
}

bool vl_feel(const character *self, vec start, vec move, volley_touch *found) {
    character_trace ray;
    begin_character_trace(self, move, &ray);
    ray.trace.search.mover = NULL;
    ray.trace.search.start = start;
    ray.trace.search.growth = 0;
    vl_search_world(&ray.trace.search);
    if (ray.trace.best.outcome != VOLLEY_HIT)
        return false;
    volley_hit hit;
    vl_write_hit(&ray.trace, &ray.trace.best, narrow(start), &hit, NULL);
    *found = (volley_touch){hit.point, hit.normal, 0, hit.object, hit.primitive, hit.contents, hit.material};
    return true;
}

static double push_of(vec move, vec normal, double time) {
    return max_d(-dot(move, normal), 0) * (1 - time) + 0.0;
}

// The sweep ends where rounding will put it, so that its end has been tested.
static NEVER_INLINE bump sweep_by(character *self, vec *position, vec move) {
    const volley_vec3 end = narrow(add(*position, move));
    place_mover(&self->search, &self->body, *position);
    move = point_in_range(end) ? sub(widen(end), *position) : (vec){0, 0, 0};
    character_trace swept;
    begin_character_trace(self, move, &swept);
    vl_search_world(&swept.trace.search);
    const trace *found = &swept.trace;
    bump made = {(volley_outcome)found->best.outcome, 1};
    if (made.outcome == VOLLEY_CLEAR)
        *position = add(*position, move);
    if (made.outcome != VOLLEY_HIT)
        return made;
    made.normal = found->best.impact.normal;
    made.touch = touch_of(&found->best.ref, vl_sweep_point(&found->search, &found->best), made.normal,
                          push_of(move, made.normal, found->best.impact.time));
    *position = vl_sweep_stop(found, &found->best);
    // What it is stepped back by is still to go.
    made.time = clamp(dot(sub(*position, found->search.start), move) / dot(move, move), 0, found->best.impact.time);
    return made;
}

// All of a very short move is a graze, and many of them would sink it through its skin. So it first feels ahead.
static bump feel_and_sweep(character *self, vec *position, vec move) {
    const double size = magnitude(move), feeler = feeler_length(self);
    if (size > 0 && size < min_d(max_d(feeler / 32, 16 * self->resolution), feeler)) {
        vec stop = *position;
        bump felt = sweep_by(self, &stop, scaled(move, feeler / size));
        if (felt.outcome == VOLLEY_HIT && (felt.time *= feeler / size) < 1) {
            *position = stop;
            felt.touch.push = (float)push_of(move, felt.normal, felt.time);
            return felt;
        }
    }
    return sweep_by(self, position, move);
}

bump vl_bump(character *self, vec *position, vec move) {
    double share = 1;
    const neighbour *met =
        self->neighbour_count && !self->is_probing ? vl_first_neighbour(self, *position, move, &share) : NULL;
    bump made = feel_and_sweep(self, position, scaled(move, share));
    if (!met)
        return made;
    if (made.outcome == VOLLEY_CLEAR)
        made = (bump){VOLLEY_HIT, 1, met->normal, met->touch};
    made.time *= share;
    made.touch.push = (float)push_of(move, made.normal, made.time);
    return made;
}
