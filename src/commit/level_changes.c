// Keeps a box around where the level has lately changed, so that a streamed chunk spoils only the cached entries of
// rays near it. The box holds each edited object as it was and as it is.
#include "commit/commit.h"

// The box is begun anew after this many commits, or it would come to hold the whole level. Entries from before that are
// then lost, but most have been replaced by then.
enum { COMMITS_IN_BOX = 64 };

void vl_note_level_edit(commit *self, uint32_t index, bool is_new) {
    volley_world *world = self->world;
    snapshot *draft = &world->draft;
    if (draft->level_edited_at != world->pool.commit &&
        (world->pool.commit - self->level_box_begun > COMMITS_IN_BOX || !draft->level_changed_after)) {
        self->level_box_begun = world->pool.commit;
        draft->level_changed_after = draft->level_edited_at;
        draft->level_changes = empty_aabb();
    }
    draft->level_edited_at = world->pool.commit;
    // Until the refit, a leaf has the box that the last commit gave the object.
    uint32_t place = is_new ? NO_INDEX : slot_at(&world->slots, index)->place;
    if (place != NO_INDEX) {
        aabb before = node_aabb(&branch_at(world, place / WIDTH)->block->node, place % WIDTH);
        aabb_include(&draft->level_changes, &before);
    }
}

void vl_note_refitted_level(commit *self) {
    volley_world *world = self->world;
    for (uint32_t i = 0; world->draft.level_edited_at == world->pool.commit && i < self->trees.dirty_leaf_count; i++) {
        const branch *leaf = branch_at(world, ((const uint32_t *)self->trees.dirty_leaves.data)[i]);
        for (uint32_t lane = 0; leaf->block && leaf->bvh == LEVEL_BVH && lane < leaf->count; lane++) {
            aabb after = node_aabb(&leaf->block->node, lane);
            if (!commits_since_edit(world->pool.commit, hot_at(&world->draft, after.child & CHILD_INDEX)))
                aabb_include(&world->draft.level_changes, &after);
        }
    }
}
