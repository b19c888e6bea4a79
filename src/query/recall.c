// Remembered occluders. Each is only a candidate that is tried first: at its present pose, through the same filters and
// the same tests as any other.
#include "query/group.h"

static NEVER_INLINE void try_singly(group *self, uint32_t walk, const hot_data *object, uint32_t index, uint32_t leaf) {
    group_bound(self, walk);
    if (!(self->open >> walk & 1))
        return;
    search *search = &group_trace(self, walk)->search;
    if (shape_is_convex(object->shape)) {
        vl_search_shape(search, object, index);
    } else if (leaf < object->shape->leaf_count) {
        transform transform;
        traversal_ray traversal;
        outline outline;
        transform_of(object, &transform);
        shape_search within = {object, index, &transform, &traversal, &outline};
        vl_prepare_for_shape(search, &within);
        vl_search_leaf(search, &within, leaf);
    }
    group_sync(self, walk);
}

// Rays against triangle blocks of a mesh at rest go to the kernels together.
typedef struct block_tries {
    const triangle_block *blocks[WAVE];
    uint8_t walks[WAVE];
    uint32_t count;
} block_tries;

static bool takes_world_rays(const hot_data *object) {
    return object->shape && object->shape->blocks && !object->shape->one_sided && has_identity_transform(object);
}

uint64_t vl_group_recall(group *self, const uint64_t *keys) {
    const snapshot *state = self->run->state;
    uint64_t cells[WAVE], guessed = 0;
    const occluders memory = *self->run->occluders;
    for (uint32_t walk = self->count; walk-- > 0;) {
        cells[walk] = recall_occluder(&memory, occluder_hash(keys[walk]));
        guessed = 2 * guessed + (cells[walk] != 0);
    }
    guessed &= self->open;

    block_tries tries;
    tries.count = 0;
    FOR_EACH_BIT (walk, guessed) {
        uint32_t index = occluder_object(cells[walk]), leaf = occluder_spot(cells[walk]) / WIDTH;
        const hot_data *object = index < state->index_count ? hot_at(state, index) : NULL;
        if (!object || !object->shape || !group_admits(self, (uint32_t)walk, object, index))
            continue;
        if (self->aimed_at_world && takes_world_rays(object) && leaf < object->shape->leaf_count &&
            group_trusts(self, (uint32_t)walk, object->shape)) {
            tries.blocks[tries.count] = &object->shape->blocks[leaf];
            tries.walks[tries.count++] = (uint8_t)walk;
        } else {
            try_singly(self, (uint32_t)walk, object, index, leaf);
        }
    }
    uint32_t certain[WAVE];
    uint64_t blocked = 0;
    if (tries.count)
        state->kernels->block_rays(self->wave.traversal_rays, tries.walks, tries.blocks, tries.count, certain);
    for (uint32_t i = 0; i < tries.count; i++) {
        uint32_t walk = tries.walks[i];
        self->blocker_objects[walk] = occluder_object(cells[walk]);
        self->blocker_spots[walk] =
            primitive_slot(occluder_spot(cells[walk]) / WIDTH, lowest_bit(certain[i] | 1u << WIDTH));
        blocked |= (uint64_t)(certain[i] != 0) << walk;
    }
    self->run->stats.candidates += tries.count;
    self->blocked |= blocked;
    self->open &= ~blocked;
    return guessed;
}

void vl_group_remember(const group *self, const uint64_t *keys, uint64_t walks) {
    FOR_EACH_BIT (walk, walks) {
        if (keys[walk])
            remember_occluder(self->run->occluders, occluder_hash(keys[walk]), self->blocker_objects[walk],
                              self->blocker_spots[walk]);
    }
}
