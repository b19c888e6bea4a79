// Reading a view and its objects back.
#include "query/inspect.h"
#include "core/check.h"
#include "core/float_mode.h"
#include "kernel/kernels.h"
#include "traverse/sectors.h"

entry vl_object_box(const snapshot *state, const record *object) {
    const record *records[WIDTH];
    node placed;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        records[lane] = object;
    placed.children[0] = LEAF;
    state->kernels->place(records, 1, &placed);
    return node_entry(&placed, 0);
}

volley_status volley_view_get_info(const volley_view *view, volley_view_info *info) {
    if (!view)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const snapshot *state = &view->state;
    float_mode callers = vl_enter_float_mode();
    entry box = vl_tree_bounds(state, LEVEL_TREE), others = vl_tree_bounds(state, OTHER_TREE);
    entry_include(&box, &others);
    vl_leave_float_mode(callers);
    volley_view_info ours = {.commit = state->commit,
                             .object_count =
                                 (size_t)state->object_counts[LEVEL_TREE] + state->object_counts[OTHER_TREE],
                             .bounds = entry_bounds(&box),
                             .isa = state->kernels->isa,
                             .tree_height = (uint32_t)max_size(state->heights[LEVEL_TREE], state->heights[OTHER_TREE]),
                             .bytes = state->bytes,
                             .nodes_touched = state->nodes_touched};
    return vl_write_sized(info, &ours, sizeof ours);
}

volley_status volley_view_get_object(const volley_view *view, volley_object object, volley_object_desc *desc) {
    if (!view)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const record *found = find_record(&view->state, object);
    if (!found)
        return VOLLEY_ERROR_STALE_HANDLE;
    const annex *rest = annex_at(&view->state, object.index);
    volley_object_desc ours = {0,
                               found->shape,
                               found->position,
                               found->rotation,
                               found->scale,
                               rest->velocity,
                               found->contents,
                               found->flags & ~OBJECT_HAS_OWNER,
                               found->entity,
                               rest->owner,
                               rest->key,
                               rest->user};
    return vl_write_sized(desc, &ours, sizeof ours);
}

volley_status volley_view_get_bounds(const volley_view *view, volley_object object, volley_bounds *bounds) {
    if (!view || !bounds)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const record *found = find_record(&view->state, object);
    if (!found)
        return VOLLEY_ERROR_STALE_HANDLE;
    float_mode callers = vl_enter_float_mode();
    entry box = vl_object_box(&view->state, found);
    vl_leave_float_mode(callers);
    *bounds = entry_bounds(&box);
    return VOLLEY_OK;
}
