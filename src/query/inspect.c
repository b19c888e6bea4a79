// Reading a view and its objects back.
#include "query/inspect.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include "kernel/kernels.h"

aabb vl_object_box(const snapshot *state, const hot_data *object) {
    const hot_data *hot[WIDTH];
    float_node placed;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        hot[lane] = object;
    placed.children[0] = LEAF;
    state->kernels->place(hot, 1, &placed);
    return node_aabb(&placed, 0);
}

volley_status volley_view_get_info(const volley_view *view, volley_view_info *info) {
    if (!view)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const snapshot *state = &view->state;
    volley_view_info ours = {.commit = state->commit,
                             .object_count = (size_t)state->object_counts[LEVEL_BVH] + state->object_counts[OTHER_BVH],
                             .bounds = aabb_bounds(&state->all_bounds),
                             .isa = state->kernels->isa,
                             .tree_height = (uint32_t)max_size(state->heights[LEVEL_BVH], state->heights[OTHER_BVH]),
                             .bytes = state->bytes,
                             .nodes_touched = state->nodes_touched};
    return vl_write_sized(info, &ours, SIZED(volley_view_info));
}

volley_status volley_view_get_objects(const volley_view *view, volley_object *objects, size_t capacity, size_t *count) {
    if (!view || !count || (capacity && !objects))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const snapshot *state = &view->state;
    *count = (size_t)state->object_counts[LEVEL_BVH] + state->object_counts[OTHER_BVH];
    for (uint32_t index = 0, written = 0; written < min_size(capacity, *count); index++) {
        const hot_data *object = hot_at(state, index);
        if (object->shape)
            objects[written++] = (volley_object){index, object->generation};
    }
    return VOLLEY_OK;
}

volley_status volley_view_get_object(const volley_view *view, volley_object object, volley_object_desc *desc) {
    if (!view)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const hot_data *found = find_object(&view->state, object);
    if (!found)
        return VOLLEY_ERROR_STALE_HANDLE;
    const cold_data *rest = cold_at(&view->state, object.index);
    volley_object_desc ours = {0,
                               found->shape,
                               found->position,
                               found->rotation,
                               found->scale,
                               rest->velocity,
                               found->contents,
                               found->flags & PUBLIC_OBJECT_FLAGS,
                               found->entity,
                               rest->owner,
                               rest->key,
                               rest->user,
                               rest->density,
                               rest->opacity};
    return vl_write_sized(desc, &ours, SIZED(volley_object_desc));
}

volley_status volley_view_get_bounds(const volley_view *view, volley_object object, volley_bounds *bounds) {
    if (!view || !bounds)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const hot_data *found = find_object(&view->state, object);
    if (!found)
        return VOLLEY_ERROR_STALE_HANDLE;
    float_mode callers = vl_enter_float_mode();
    aabb box = vl_object_box(&view->state, found);
    vl_leave_float_mode(callers);
    *bounds = aabb_bounds(&box);
    return VOLLEY_OK;
}
