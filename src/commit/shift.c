// A shift of the origin is an edit of every position. No object strays from its leaf, so the commit only refits the
// trees.
#include "commit/commit.h"
#include "core/check.h"
#include <volley/edits.h>

static void set_shifting(commit *self, bool is_shifting) {
    self->trees.is_shifting = self->regions.is_shifting = is_shifting;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        self->trees.renewals[bvh].pending_count = 0;
}

static volley_status edit_positions(volley_world *world, volley_vec3 origin) {
    for (uint32_t index = 0; index < world->draft.index_count; index++) {
        const hot_data *each = hot_at(&world->draft, index);
        volley_object handle = {index, each->generation};
        volley_vec3 position = narrow(sub(widen(each->position), widen(origin)));
        if (each->shape)
            TRY(volley_edits_set_poses(&world->own_edits, 1, VOLLEY_REPEAT(&handle), VOLLEY_REPEAT(&position),
                                       VOLLEY_NO_ARRAY));
    }
    if (world->commit)
        set_shifting(world->commit, true);
    volley_status status = volley_world_commit(world);
    if (world->commit)
        set_shifting(world->commit, false);
    return status;
}

volley_status vl_shift_world(volley_world *world, volley_vec3 origin) {
    volley_status status = edit_positions(world, origin);
    if (status)
        volley_edits_clear(&world->own_edits);
    return status;
}
