// What every kind of single walk has. walk_world.h has the walk itself.
#ifndef VOLLEY_TRAVERSE_WALK_H
#define VOLLEY_TRAVERSE_WALK_H

#include "kernel/kernels.h"
#include "traverse/filter.h"
#include "traverse/primitive.h"
#include "traverse/single.h"

// A visitor that has seen enough sets t_max to this.
#define SEARCH_OVER (-1.0f)

typedef struct walk {
    const snapshot *state;
    statistics *stats;
    object_filter *filter;
    float t_max; // The latest time that still matters
    uint32_t classes;
    uint32_t skipped_entity; // Or 0
    bool skips_split_leaves;
    bool is_open; // It is a trace whose filter is empty
    junction *top;
} walk;

ALWAYS_INLINE walk walk_of(const snapshot *state, statistics *stats, object_filter *filter, float t_max,
                           junction *stack) {
    return (walk){state, stats, filter, t_max, classes_of(filter->mask), 0, false, false, stack};
}

ALWAYS_INLINE bool walk_admits(walk *self, const hot_data *object, uint32_t index) {
    return filter_admits(self->state, self->filter, object, index) &&
           (!object->entity || object->entity != self->skipped_entity);
}

static NEVER_INLINE bool looks_at_copy(walk *self, const tree *in, uint32_t index) {
    const hot_data *object = hot_at(self->state, index);
    return region_of(object) == in->flags >> REGION_SHIFT && walk_admits(self, object, index);
}

// A region has copies only of objects that no filter bars by their flags or contents.
ALWAYS_INLINE bool admits_copy(walk *self, const tree *in, uint32_t index) {
    const object_filter *filter = self->filter;
    return (!(self->state->has_left_regions | filter->needs_lookups | (filter->skipped != NO_INDEX)) &&
            !((in->flags & TREE_OF_ENTITIES) && (filter->given->pass_entity | self->skipped_entity))) ||
           looks_at_copy(self, in, index);
}

// The last few that a walk took up, since a split leaf comes up once for each part.
typedef struct recent_leaves {
    uint32_t objects[LANES], leaves[LANES], count;
} recent_leaves;

ALWAYS_INLINE void forget_leaves(recent_leaves *self) {
    lane_store(self->objects, splat_bits(NO_INDEX));
    lane_store(self->leaves, splat_bits(self->count = 0));
}

ALWAYS_INLINE bool is_repeat(recent_leaves *self, const tree *in, const void *leaf, primitive_slot slot) {
    if (!(in->flags & TREE_OF_COPIES) && !is_split(leaf))
        return false;
    if (mask_bits(lane_and(lane_same_bits(lane_load(self->objects), splat_bits(slot.object)),
                           lane_same_bits(lane_load(self->leaves), splat_bits(slot.leaf)))))
        return true;
    const lane_mask oldest = lane_same_bits(lane_numbers(0), splat_bits(self->count++ % LANES));
    lane_store(self->objects, lane_select(oldest, splat_bits(slot.object), lane_load(self->objects)));
    lane_store(self->leaves, lane_select(oldest, splat_bits(slot.leaf), lane_load(self->leaves)));
    return false;
}

#endif
