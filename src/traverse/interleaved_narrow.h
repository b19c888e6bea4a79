// The narrow phase of the interleaved walk.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_NARROW_H
#define VOLLEY_TRAVERSE_INTERLEAVED_NARROW_H

#include "traverse/interleaved_state.h"

ALWAYS_INLINE ray_at_leaf walk_at_leaf(const interleaved *self, const walk *walk, uint32_t leaf) {
    return (ray_at_leaf){self->state, walk->ray, walk->object, walk->index, leaf};
}

ALWAYS_INLINE void narrow_closest(interleaved *self, walk *walk, uint32_t leaf, uint32_t lanes) {
    const ray_at_leaf at = walk_at_leaf(self, walk, leaf);
    self->list->stats->narrow_tests += count_bits(lanes);
    narrow_ray(&at, lanes, &walk->best);
}

ALWAYS_INLINE uint32_t onward_within_hit(interleaved *self, walk *walk) {
    set_t_max(walk, min_f(walk->in_world.t_max, time_on_course(&walk->course, max_f(walk->best.fraction, 0))));
    self->list->stats->early_outs += drop_later_children(walk);
    return onward(walk);
}

// Finding its target exactly may shorten an any-hit ray, so it then seeks no clearance.
ALWAYS_INLINE uint32_t narrow_any(interleaved *self, walk *walk) {
    ray_hit found = {.fraction = INFINITY};
    self->list->stats->narrow_tests += count_bits(*leaf_lanes(walk));
    const ray_at_leaf at = walk_at_leaf(self, walk, *top_of(walk));
    vl_narrow_ray(&at, *leaf_lanes(walk), &found);
    if (precedes_target(self->state, walk->ray, self->list->stats, &walk->target_time, &found)) {
        *leaf_lanes(walk) = 1u << found.slot.lane;
        return 1u << STEP_BLOCKED;
    }
    walk->share = 0;
    walk->height = walk->target_time < 0 ? 1 : walk->height - 1;
    if (walk->target_time >= 0)
        set_t_max(walk, min_f(walk->in_world.t_max, time_on_course(&walk->course, walk->target_time)));
    return onward(walk);
}

ALWAYS_INLINE void narrow_rays(interleaved *self, cohort *walks, walk_mode mode) {
    for (uint32_t i = 0, count = walks->count; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        if (mode == CLOSEST_RAYS) {
            uint32_t lanes = *leaf_lanes(walk);
            narrow_closest(self, walk, walk->stack[--walk->height], lanes);
        }
        walks->next_steps[i] = mode == ANY_RAYS ? narrow_any(self, walk) : onward_within_hit(self, walk);
    }
}

#endif
