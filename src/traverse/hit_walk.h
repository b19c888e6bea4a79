// The single walk that keeps a ray's first hit, or any. A source file defines STOPS_AT_ANY before it includes this.
#ifndef VOLLEY_TRAVERSE_HIT_WALK_H
#define VOLLEY_TRAVERSE_HIT_WALK_H

#include "traverse/ray_probe.h"

#define TAKES_REPEATS(self) true

#include "traverse/walk_world.h"

static NEVER_INLINE void narrow_slot(walker *self, primitive_slot slot) {
    const float before = self->best.fraction;
    FOR_THIS_ISA(narrow_ray)(&self->ray, slot, true, &self->best);
    self->base.stats->narrow_tests++;
    if (self->best.fraction != before)
        end_walk_at(self, STOPS_AT_ANY ? SEARCH_OVER : max_f(self->best.fraction, 0));
}

// The usual case calls nothing, so it saves no registers.
ALWAYS_INLINE void meet_quad(walker *self, probe *here, const quad *leaf, primitive_slot slot, const tree *in,
                             bool is_copy) {
    sheared_quad at;
    const uint32_t halves = halves_in_line(here, leaf, in, is_copy, &at);
    if (!halves)
        return;
    slot.lane = halves - 1;
    static_assert(BOTH_HALVES == 2, "That is for the bits of both");
    if (RARELY(is_copy) || RARELY(slot.lane == BOTH_HALVES) || RARELY(!is_certain(&at, slot.lane)) ||
        RARELY(self->is_careful)) {
        narrow_slot(self, slot);
        return;
    }
    self->base.stats->narrow_tests++;
    ray_hit *best = &self->best;
    const double speed = here->move.at[here->axes[2]];
    if (STOPS_AT_ANY && !self->base.skipped_entity && leaf->size >= 0 && is_surely_crossed(&at, slot.lane, speed)) {
        best->object = here->object;
        best->slot = slot;
        best->fraction = 0; // Only a ray with a target needs the true one
        end_walk_at(self, SEARCH_OVER);
        return;
    }
    const crossing crossed = half_crossing(&at, leaf, slot.lane, speed, leaf->size < 0, true);
    if (RARELY(!crossed.meets) || RARELY((float)crossed.time > best->fraction))
        return;
    if (RARELY((float)crossed.time == best->fraction)) {
        narrow_slot(self, slot);
        return;
    }
    keep_crossing(crossed, here->object, slot, leaf, best);
    end_walk_at(self, STOPS_AT_ANY ? SEARCH_OVER : best->fraction);
}

ALWAYS_INLINE void meet_solid(walker *self, probe *here, const solid_leaf *leaf, primitive_slot slot, const tree *in) {
    (void)in;
    const uint32_t face = find_entry_face(&here->moving, leaf, self->base.t_max);
    if (face != MISSES_SOLID)
        narrow_slot(self, (primitive_slot){slot.object, slot.leaf, self->skipped == 0 ? face : 0});
}

ALWAYS_INLINE void meet_convex(walker *self, const hot_data *object, uint32_t index) {
    (void)object;
    narrow_slot(self, (primitive_slot){index});
}

// The caller has mostly just written the point, and a wider load would wait until the call before has retired.
ALWAYS_INLINE four load_point(const volatile volley_vec3 *point) {
    return four_of(point->x, point->y, point->z, 0);
}

// Keeps a hit that has a fraction below `before`. It leaves out the objects of the target entity, none of which comes
// strictly before that entity. False if the ray is invalid.
ALWAYS_INLINE bool find_hit(const snapshot *state, const volley_ray *ray, float before, statistics *stats,
                            walker *self) {
    static const volley_filter empty;
    const volley_filter *given = &ray->filter;
    const four start = load_point(&ray->start), end = load_point(&ray->end), range = four_splat(VOLLEY_MAX_COORDINATE);
    const bool is_open = !(given->mask | given->flags | given->pass_entity | given->target_entity |
                           given->object_count | given->reserved);
    if (four_mask_bits(four_and(four_at_most(four_abs(start), range), four_at_most(four_abs(end), range))) != 15 ||
        !(is_open || filter_is_valid(state, given)))
        return false;
    object_filter filter;
    junction stack[STACK_ROOM];
    probe world;
    if (RARELY(!is_open)) {
        filter = filter_of(state, given, VOLLEY_OBJECT_NOT_TRACED);
        self->base = walk_of(state, stats, &filter, min_f(before, 1), stack);
        self->base.skipped_entity = given->target_entity;
        self->is_careful = given->flags & (VOLLEY_HAS_CALLBACK | VOLLEY_CULL_BACK_FACES);
    } else {
        filter = filter_of(state, &empty, VOLLEY_OBJECT_NOT_TRACED);
        self->base = walk_of(state, stats, &filter, 1, stack);
        self->base.is_open = true;
        self->is_careful = false;
    }
    self->ray.filter = given;
    self->best.object = NULL;
    self->best.fraction = before;
    begin_walk(self, doubles_of_four(start), doubles_sub(doubles_of_four(end), doubles_of_four(start)), start,
               four_sub(end, start), &world);
    walk_world(self, &world);
    return true; // NOLINT(clang-analyzer-core.StackAddressEscape): callers read only the hit, and clearing costs stores
}

#endif
