// The single walk that hands what a bare ray may meet to a search's visitor.
#include "traverse/ray_probe.h"

#define STOPS_AT_ANY false
#define TAKES_REPEATS(self) ((self)->search->takes_repeats)

#include "traverse/walk_world.h"

// Without a probe, the object is not the one that the walk is in.
static NEVER_INLINE void visit_slot(walker *self, const probe *here, primitive_slot slot) {
    transform room;
    const hot_data *object = here ? here->object : hot_at(self->base.state, slot.object);
    visit_primitive(self->search,
                    here && !(object->flags & OBJECT_IN_WORLD_SPACE) ? &here->to_world : transform_for(object, &room),
                    object, slot);
    end_walk_at(self, self->search->t_max);
}

ALWAYS_INLINE void meet_quad(walker *self, probe *here, const quad *leaf, primitive_slot slot, const tree *in,
                             bool is_copy) {
    sheared_quad at;
    const uint32_t halves = halves_in_line(here, leaf, in, is_copy, &at);
    for (slot.lane = 0; halves >> slot.lane && self->base.t_max >= 0; slot.lane++)
        if (halves >> slot.lane & 1)
            visit_slot(self, is_copy ? NULL : here, slot);
}

ALWAYS_INLINE void meet_solid(walker *self, probe *here, const solid_leaf *leaf, primitive_slot slot, const tree *in) {
    if (find_entry_face(&here->moving, leaf, self->base.t_max) != MISSES_SOLID)
        visit_slot(self, in->flags & TREE_OF_COPIES ? NULL : here, slot);
}

ALWAYS_INLINE void meet_convex(walker *self, const hot_data *object, uint32_t index) {
    (void)object;
    visit_slot(self, NULL, (primitive_slot){index});
}

void FOR_THIS_ISA(search_with_ray)(search *search, const hot_data *object, uint32_t index) {
    junction stack[STACK_ROOM];
    walker self;
    self.base = walk_of(search->state, search->stats, &search->filter, search->t_max, stack);
    self.search = search;
    probe world;
    begin_walk(&self, doubles_of_vec(search->start), doubles_of_vec(search->move), four_of_vec(search->start),
               four_of_vec(search->move), &world);
    if (!object)
        walk_world(&self, &world);
    else if (self.base.t_max >= 0)
        walk_shape(&self, &world, object, index);
}
