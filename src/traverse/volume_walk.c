// The single walk of a search that has a mover. The quads that it comes to wait until their triangles fill a register.
#include "traverse/outline.h"
#include "traverse/walks.h"

typedef struct probe {
    union {
        traversal_ray ray;
        moving_box moving;
    };
    quad waiting[SWEPT_QUADS];
    primitive_slot slots[SWEPT_QUADS];
    uint32_t waiting_count, waiting_halves;
    outline outline;
    transform room;
    const transform *to_world; // That of the object, or the identity
    uint32_t index;
} probe;

typedef struct walker {
    walk base;
    search *search;
    recent_leaves recent;
    primitive_slot buried; // The triangle above a buried mover, which has been visited
} walker;

#define STOPS_AT_ANY false
#define TAKES_REPEATS(self) ((self)->search->takes_repeats)
#define END_TREE(self, here) ((here)->waiting_count && (self)->base.t_max >= 0 ? sweep_waiting(self, here) : (void)0)
static void sweep_waiting(walker *self, probe *here);

#include "traverse/walk_world.h"

// In the world's space, the object may be any of a region's.
static void visit_slot(walker *self, const probe *here, primitive_slot slot) {
    const hot_data *object = hot_at(self->base.state, slot.object);
    transform room;
    visit_primitive(self->search,
                    here && here->to_world != &identity_transform ? here->to_world : transform_for(object, &room),
                    object, slot);
    self->base.t_max = self->search->t_max;
}

static NEVER_INLINE void sweep_waiting(walker *self, probe *here) {
    for (uint32_t i = here->waiting_count; i < SWEPT_QUADS; i++)
        memcpy(here->waiting[i].corners, here->waiting[0].corners, sizeof here->waiting[0].corners);
    float times[WIDTH];
    here->ray.t_max = self->base.t_max;
    uint32_t maybe = sweep_quads(&here->ray, &here->outline, here->waiting, here->waiting_halves, times);
    here->waiting_count = here->waiting_halves = 0;
    while (maybe) {
        const uint32_t lane = take_earliest(&maybe, times);
        if (times[lane] > self->base.t_max) {
            self->base.stats->early_outs += count_bits(maybe) + 1;
            return;
        }
        const primitive_slot slot = {here->slots[lane % SWEPT_QUADS].object, here->slots[lane % SWEPT_QUADS].leaf,
                                     lane / SWEPT_QUADS};
        if (memcmp(&slot, &self->buried, sizeof slot) != 0)
            visit_slot(self, here, slot);
    }
}

ALWAYS_INLINE void meet_quad(walker *self, probe *here, const quad *leaf, primitive_slot slot, const tree *in,
                             bool is_copy) {
    (void)is_copy;
    if (is_repeat(&self->recent, in, leaf, slot))
        return;
    const uint32_t place = here->waiting_count++;
    memcpy(here->waiting[place].corners, leaf->corners, sizeof leaf->corners);
    here->slots[place] = slot;
    here->waiting_halves |= (1 | halves_of(leaf) / 2 << SWEPT_QUADS) << place;
    if (here->waiting_count == SWEPT_QUADS)
        sweep_waiting(self, here);
}

ALWAYS_INLINE void meet_solid(walker *self, probe *here, const solid_leaf *leaf, primitive_slot slot, const tree *in) {
    here->ray.t_max = self->base.t_max;
    if (sweep_planes(&here->ray, &here->outline, leaf) && !is_repeat(&self->recent, in, leaf, slot))
        visit_slot(self, here, slot);
}

ALWAYS_INLINE void meet_convex(walker *self, const hot_data *object, uint32_t index) {
    (void)object;
    visit_slot(self, NULL, (primitive_slot){index});
}

static NEVER_INLINE void visit_ground_above(walker *self, const probe *here, const heightfield *grid) {
    search *search = self->search;
    primitive_slot above = {here->index};
    if (!vl_is_buried(grid, point_to_local(here->to_world, centre_of(search->mover)), &above.leaf, &above.lane))
        return;
    search->buried = true;
    visit_slot(self, here, self->buried = above);
    search->buried = false;
}

ALWAYS_INLINE bool begin_shape(walker *self, probe *here, const hot_data *object) {
    if (object->shape->grid && object->shape->grid->thickness > 0)
        visit_ground_above(self, here, object->shape->grid);
    return self->base.t_max >= 0;
}

ALWAYS_INLINE void aim(const walker *self, const transform *to_world, double reach, probe *here) {
    here->to_world = to_world;
    here->waiting_count = here->waiting_halves = 0;
    prepare_volume(self->search, to_world, reach, &here->ray, &here->outline);
}

ALWAYS_INLINE bool take_to_local(walker *self, const probe *world, const hot_data *object, probe *local) {
    (void)world;
    transform_of(object, &local->room);
    aim(self, &local->room, object->shape->reach * magnitude(local->room.scale) + magnitude(local->room.position),
        local);
    return true;
}

void FOR_THIS_ISA(search_with_volume)(search *search, const hot_data *object, uint32_t index) {
    walker self;
    probe world;
    junction stack[STACK_ROOM];
    self.base = walk_of(search->state, search->stats, &search->filter, search->t_max, stack);
    self.search = search;
    forget_leaves(&self.recent);
    self.buried = (primitive_slot){NO_INDEX};
    if (!object || ((object->flags & OBJECT_IN_WORLD_SPACE) && object->shape->tree.root != CONVEX_ROOT))
        aim(&self, &identity_transform, search->state->reach, &world);
    if (!object)
        walk_world(&self, &world);
    else if (self.base.t_max >= 0)
        walk_shape(&self, &world, object, index);
}
