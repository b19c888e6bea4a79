#include "kernel/roots.h"

static world_root root_at_object(const snapshot *state, uint32_t index) {
    const hot_data *object = hot_at(state, index);
    return (world_root){&object->shape->tree,
                        0,
                        index,
                        bvh_of(object),
                        active_contents(object) && !(object->flags & VOLLEY_OBJECT_NOT_TRACED),
                        !(object->flags & OBJECT_IN_WORLD_SPACE),
                        object};
}

// Goes down while a node has only one child that has none of the `skipped` bits.
static void add_objects(const snapshot *state, uint32_t which, uint32_t skipped, world_roots *roots) {
    const bvh *objects = &state->bvhs[which];
    for (uint32_t child = objects->root; child != NO_CHILD;) {
        const float_node *at = bvh_node(objects, child);
        uint32_t count = 0, sole = 0;
        for (uint32_t lane = 0; lane < WIDTH && at->children[lane] != NO_CHILD; lane++) {
            count += !(at->children[lane] & skipped);
            sole = at->children[lane] & skipped ? sole : at->children[lane];
        }
        if (count == 1 && !(sole & LEAF)) {
            child = sole;
            continue;
        }
        // A lone object's box is worth a test only if that may spare the ray a transform.
        const hot_data *lone = count == 1 ? hot_at(state, sole & CHILD_INDEX) : NULL;
        if (lone && may_be_root(lone) && (state->object_counts[which] == 1 || (lone->flags & OBJECT_IN_WORLD_SPACE)))
            roots->at[roots->count++] = root_at_object(state, sole & CHILD_INDEX);
        else if (count)
            roots->at[roots->count++] = (world_root){NULL, child & CHILD_INDEX, NO_INDEX, which, true};
        return;
    }
}

void vl_find_roots(snapshot *state, const top_regions regions[BVH_COUNT], uint32_t shape_nesting) {
    state->all_bounds = empty_aabb();
    state->reach = 0;
    state->traced.count = state->whole.count = state->nesting = 0;
    for (uint32_t which = 0; which < BVH_COUNT; which++) {
        state->bounds[which] = empty_aabb();
        if (state->bvhs[which].root != NO_CHILD)
            state->bounds[which] = enclose_node(bvh_node(&state->bvhs[which], state->bvhs[which].root));
        aabb_include(&state->all_bounds, &state->bounds[which]);
        const region *main = regions[which].main, *rest = regions[which].rest;
        if (main && !main->is_ground)
            state->traced.at[state->traced.count++] = root_at_object(state, main->object);
        if (rest) {
            state->traced.at[state->traced.count++] =
                (world_root){&rest->tree, 0, NO_INDEX, which, !state->has_left_regions};
            state->nesting = (uint32_t)max_size(state->nesting, rest->nesting);
        }
        if (main && main->is_ground)
            state->traced.at[state->traced.count++] = root_at_object(state, main->object);
        add_objects(state, which, MERGED, &state->traced);
        add_objects(state, which, 0, &state->whole);
    }
    for (int axis = 0; axis < 3; axis++)
        state->reach = max_f(state->reach, max_f(-state->all_bounds.min[axis], state->all_bounds.max[axis]));
    for (const world_root *each = state->traced.at; each < state->traced.at + state->traced.count; each++) {
        const bool may_have_trees = each->bvh == LEVEL_BVH || state->composite_count;
        const uint32_t own = each->object != NO_INDEX ? each->data->shape->nesting
                             : each->tree             ? 0
                                                      : 1 + (may_have_trees ? shape_nesting : shape_nesting > 0);
        state->nesting = (uint32_t)max_size(state->nesting, own);
    }
}
