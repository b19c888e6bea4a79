// The single walk that keeps a ray's first hit, or any.
#include "traverse/ray_probe.h"

ALWAYS_INLINE bool stops_at_any(const walker *self) {
    return self->any;
}

ALWAYS_INLINE bool takes_repeats(const walker *self) {
    return (void)self, true;
}

#include "traverse/walk_world.h"

static NEVER_INLINE void narrow_slot(walker *self, primitive_slot slot) {
    const float before = self->best->fraction;
    vl_narrow_ray(self->ray, slot, true, self->best);
    self->base.stats->narrow_tests++;
    if (self->best->fraction != before)
        end_walk_at(self, self->any ? SEARCH_OVER : max_f(self->best->fraction, 0));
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
    if (is_copy || slot.lane == BOTH_HALVES || !is_certain(&at, slot.lane) || self->is_careful) {
        narrow_slot(self, slot);
        return;
    }
    self->base.stats->narrow_tests++;
    const crossing crossed = half_crossing(&at, leaf, slot.lane, speed_of(&here->ordered), leaf->size < 0, true);
    ray_hit *best = self->best;
    if (!crossed.meets || (float)crossed.time > best->fraction)
        return;
    if ((float)crossed.time == best->fraction) {
        narrow_slot(self, slot);
        return;
    }
    keep_crossing(crossed, here->object, slot, leaf, best);
    end_walk_at(self, self->any ? SEARCH_OVER : best->fraction);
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

bool FOR_THIS_ISA(find_hit)(const snapshot *state, const volley_ray *ray, bool any, statistics *stats, exact_ray *exact,
                            ray_hit *best) {
    static const volley_filter empty;
    const volley_filter *given = &ray->filter;
    const four start = four_point(four_load(ray)),
               end = four_point(four_load((const char *)ray + offsetof(volley_ray, end))),
               range = four_splat(VOLLEY_MAX_COORDINATE);
    const bool is_open = !(given->mask | given->flags | given->pass_entity | given->target_entity |
                           given->object_count | given->reserved);
    if (four_mask_bits(four_and(four_at_most(four_abs(start), range), four_at_most(four_abs(end), range))) != 15 ||
        !(is_open || filter_is_valid(state, given)))
        return false;
    *exact = exact_ray_of(state, given, ray->start, ray->end);
    object_filter filter;
    junction stack[STACK_ROOM];
    walker self;
    probe world;
    if (is_open) {
        filter = filter_of(state, &empty, VOLLEY_OBJECT_NOT_TRACED);
        self.base = walk_of(state, stats, &filter, 1, stack);
        self.base.is_open = true;
    } else {
        filter = filter_of(state, given, VOLLEY_OBJECT_NOT_TRACED);
        self.base = walk_of(state, stats, &filter, min_f(best->fraction, 1), stack);
        self.base.skipped_entity = given->target_entity;
    }
    self.best = best;
    self.any = any;
    self.is_careful = given->flags & (VOLLEY_HAS_CALLBACK | VOLLEY_CULL_BACK_FACES);
    best->object = NULL;
    begin_walk(&self, exact, start, four_sub(end, start), &world);
    walk_world(&self, &world);
    best->fraction = best->object ? best->fraction : INFINITY;
    return true;
}
