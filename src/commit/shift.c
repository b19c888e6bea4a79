// A shift of the origin is an edit of every position. The centroid bounds go along, so no object escapes from its leaf
// and the commit only refits the tree.
#include "commit/shift.h"
#include "commit/commit.h"
#include "core/check.h"
#include <volley/edits.h>

// They are widened by the rounding of the sums, which would otherwise strand the objects at their sides.
static void shift_centroid_bounds(volley_world *world, vec by) {
    for (uint32_t number = 0; number < world->branch_count; number++) {
        branch *each = branch_at(world, number);
        for (uint32_t side = 0; each->block && each->bvh < BVH_COUNT && each->level <= 1 && side < 6; side++) {
            double bound = each->centroid_bounds[side], step = 2 * component(by, side / 2);
            if (isfinite(bound))
                each->centroid_bounds[side] =
                    (float)(bound + step + (side % 2 ? 0x1p-21 : -0x1p-21) * (fabs(bound) + fabs(step)));
        }
    }
    for (uint32_t bvh = 0; world->commit && bvh < BVH_COUNT; bvh++)
        world->commit->renewals[bvh].pending_count = 0;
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
    shift_centroid_bounds(world, negated(widen(origin)));
    volley_status status = volley_world_commit(world);
    if (status)
        shift_centroid_bounds(world, widen(origin));
    return status;
}

volley_status vl_shift_world(volley_world *world, volley_vec3 origin) {
    volley_status status = edit_positions(world, origin);
    if (status)
        volley_edits_clear(&world->own_edits);
    return status;
}
