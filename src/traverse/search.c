#include "traverse/search.h"
#include <string.h>

#define KNOWN_FLAGS                                                                                                    \
    (VOLLEY_SKIP_LEVEL | VOLLEY_SKIP_INSIDE | VOLLEY_CULL_BACK_FACES | VOLLEY_ONLY_LISTED | VOLLEY_REPORT_EXITS |      \
     VOLLEY_BY_BOUNDS | VOLLEY_OTHERS_MOVE)

bool vl_filter_is_valid(const snapshot *state, const volley_filter *filter) {
    if ((filter->flags & ~KNOWN_FLAGS) || filter->reserved || filter->object_count > VOLLEY_MAX_LISTED ||
        (filter->object_count && !filter->objects))
        return false;
    for (uint32_t i = 0; i < filter->object_count; i++)
        if (!find_object(state, filter->objects[i]))
            return false;
    return true;
}

// If an entity's objects name different owners, the highest counts, so that the order of adding does not matter.
static uint32_t owner_of_entity(const snapshot *state, uint32_t entity) {
    uint32_t owner = 0;
    for (uint32_t index = NO_INDEX; (index = next_of_entity(state, entity, index)) != NO_INDEX;)
        owner = (uint32_t)max_size(owner, cold_at(state, index)->owner);
    return owner;
}

bool vl_filter_admits(search *self, const hot_data *object, uint32_t index) {
    const volley_filter *filter = self->filter;
    if ((filter->flags & VOLLEY_SKIP_LEVEL) && (object->flags & VOLLEY_OBJECT_LEVEL))
        return false;
    bool listed = false;
    for (uint32_t i = 0; i < filter->object_count; i++)
        listed |= filter->objects[i].index == index;
    if (listed != ((filter->flags & VOLLEY_ONLY_LISTED) != 0))
        return false;
    if (!filter->pass_entity || is_anonymous(object))
        return true;
    uint32_t owner = object->flags & OBJECT_HAS_OWNER ? cold_at(self->state, index)->owner : 0;
    if (object->entity == filter->pass_entity || owner == filter->pass_entity)
        return false;
    if (!self->knows_pass_owner)
        self->pass_owner = owner_of_entity(self->state, filter->pass_entity);
    self->knows_pass_owner = true;
    return !self->pass_owner || (object->entity != self->pass_owner && owner != self->pass_owner);
}

void vl_prepare_for_world(const search *self, double extra_growth, traversal_ray *traversal) {
    vec centre = self->start, extent = all_axes(self->growth + extra_growth);
    if (self->mover) {
        const convex *mover = self->mover;
        vec half;
        vl_core_box(mover, &centre, &half);
        if (mover->rotated)
            half = add(add(scaled(absolute(mover->axes.x), half.x), scaled(absolute(mover->axes.y), half.y)),
                       scaled(absolute(mover->axes.z), half.z));
        extent = add(extent, add(half, all_axes(mover->radius)));
    }
    prepare_slabs(traversal, centre, self->move, extent, 0);
    traversal->mask = self->mask;
    traversal->t_max = self->t_max;
}

static void store_vec(float to[3], vec v) {
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

// Returns the half size of the box around the outline.
static vec trace_outline(const search *self, const transform *transform, outline *outline, vec *centre) {
    const convex *mover = self->mover;
    vec half = mover->size;
    if (mover->kind != CORE_BOX)
        vl_core_box(mover, centre, &half);
    outline->has_axis = half.z > 0;
    double radius =
        transform->scaled ? (mover->radius + self->growth) / least_scale(transform) : mover->radius + self->growth;
    outline->radius = (float)radius;
    if (!mover->rotated && !transform->rotated && !transform->scaled) {
        memset(outline->half_axes, 0, sizeof outline->half_axes);
        outline->half_axes[0][2] = (float)half.z;
        outline->kind = core_is_segment(mover) ? OUTLINE_ROUND : OUTLINE_ALIGNED_BOX;
        return add(half, all_axes(radius));
    }
    vec extent = all_axes(radius);
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        vec half_axis = direction_to_local(transform, scaled(body_axis(mover, 2 - i), component(half, 2 - i)));
        store_vec(outline->half_axes[i], half_axis);
        extent = add(extent, absolute(half_axis));
    }
    outline->kind = core_is_segment(mover)                 ? OUTLINE_ROUND
                    : mover->rotated || transform->rotated ? OUTLINE_BOX
                                                           : OUTLINE_ALIGNED_BOX;
    return extent;
}

void vl_prepare_for_shape(const search *self, const shape_search *within) {
    const transform *transform = within->transform;
    const volley_shape *shape = within->object->shape;
    outline *outline = within->outline;
    vec start = self->start, move = direction_to_local(transform, self->move), extent = {0, 0, 0};
    if (self->mover)
        extent = trace_outline(self, transform, outline, &start);
    else
        outline->kind = OUTLINE_ALIGNED_BOX;
    double reach = shape->reach * magnitude(transform->scale) + magnitude(transform->position) + magnitude(start);
    start = point_to_local(transform, start);
    prepare_slabs(within->traversal, start, move, extent,
                  SHAPE_SLACK * (transform->scaled ? reach / least_scale(transform) : reach));
    if (!self->mover && !shape->polytopes)
        prepare_shear(within->traversal, start, move);
    within->traversal->mask = self->mask;
    within->traversal->t_max = self->t_max;
    store_vec(outline->origin, start);
    store_vec(outline->move, move);
    store_vec(outline->extent, extent);
    outline->magnitude = within->traversal->magnitude;
}

static void search_block(search *self, const shape_search *within, const triangle_block *triangles, uint32_t leaf) {
    const kernels *kernels = self->state->kernels;
    float times[WIDTH] = {0};
    within->traversal->t_max = self->t_max;
    uint32_t lanes = self->mover ? kernels->sweep_triangles(within->traversal, within->outline, triangles, times)
                                 : kernels->intersect_triangles(within->traversal, triangles).possible;
    while (lanes) {
        uint32_t lane = take_earliest(&lanes, times);
        if (times[lane] > self->t_max) {
            self->stats->early_outs += count_bits(lanes) + 1;
            return;
        }
        self->stats->narrow_tests++;
        self->visit(
            self, within->transform,
            &(primitive_ref){within->object, within->index, leaf, lane, triangles->primitives[lane], triangles});
    }
}

static NEVER_INLINE void search_tile(search *self, const shape_search *within, uint32_t tile) {
    const heightfield *grid = &within->object->shape->grid;
    node blocks;
    float times[WIDTH];
    vl_heightfield_tile(grid, tile, &blocks);
    within->traversal->t_max = self->t_max;
    for (uint32_t lanes = self->state->kernels->intersect_node(within->traversal, &blocks, times); lanes;) {
        uint32_t lane = take_earliest(&lanes, times);
        if (times[lane] > self->t_max)
            return;
        triangle_block triangles;
        vl_heightfield_block(grid, tile, lane, &triangles);
        search_block(self, within, &triangles, tile);
    }
}

void vl_search_leaf(search *self, const shape_search *within, uint32_t leaf) {
    const volley_shape *shape = within->object->shape;
    self->stats->candidates++;
    if (shape->blocks) {
        search_block(self, within, &shape->blocks[leaf], leaf);
    } else if (!shape->polytopes) {
        search_tile(self, within, leaf);
    } else if ((shape->polytopes[leaf].contents & self->mask) &&
               self->state->kernels->sweep_planes(within->outline, &shape->polytopes[leaf], self->t_max)) {
        self->stats->narrow_tests++;
        self->visit(self, within->transform,
                    &(primitive_ref){within->object, within->index, leaf, 0, shape->polytopes[leaf].primitive});
    }
}

// Walks a shape's BVH, or with no shape a world's.
static void walk(search *self, const bvh *bvh, uint32_t reference, traversal_ray *traversal,
                 const shape_search *within) {
    const node *at = bvh_node(bvh, reference);
    float times[WIDTH];
    traversal->t_max = self->t_max;
    self->stats->nodes++;
    for (uint32_t lanes = self->state->kernels->intersect_node(traversal, at, times); lanes;) {
        uint32_t lane = take_earliest(&lanes, times), child = at->children[lane];
        if (times[lane] > self->t_max) {
            self->stats->early_outs += count_bits(lanes) + 1;
            return;
        }
        if (!(child & LEAF))
            walk(self, bvh, child, traversal, within);
        else if (within)
            vl_search_leaf(self, within, child & ~LEAF);
        else
            vl_search_object(self, child & ~LEAF);
    }
}

void vl_search_shape(search *self, const hot_data *object, uint32_t index) {
    const volley_shape *shape = object->shape;
    transform transform;
    transform_of(object, &transform);
    if (shape_is_convex(shape) && !shape->polytopes) {
        self->stats->candidates++;
        self->stats->narrow_tests++;
        self->visit(self, &transform, &(primitive_ref){object, index, 0, 0, 0});
        return;
    }
    traversal_ray traversal;
    outline outline;
    shape_search within = {object, index, &transform, &traversal, &outline};
    vl_prepare_for_shape(self, &within);
    if (shape_is_convex(shape))
        vl_search_leaf(self, &within, 0);
    else if (shape->bvh.root != NO_CHILD)
        walk(self, &shape->bvh, shape->bvh.root, &traversal, &within);
}

void vl_search_object(search *self, uint32_t index) {
    const hot_data *object = hot_at(self->state, index);
    if (search_admits(self, object, index))
        vl_search_shape(self, object, index);
}

void vl_search_bvh(search *self, const bvh *objects) {
    traversal_ray traversal;
    vl_prepare_for_world(self, 0, &traversal);
    walk(self, objects, objects->root, &traversal, NULL);
}

void vl_search_world(search *self) {
    const volley_filter *filter = self->filter;
    if (filter->flags & VOLLEY_ONLY_LISTED) {
        for (uint32_t i = 0; i < filter->object_count && self->t_max >= 0; i++)
            if (!listed_before(filter, i))
                vl_search_object(self, filter->objects[i].index);
        return;
    }
    for (uint32_t which = filter->flags & VOLLEY_SKIP_LEVEL ? OTHER_BVH : LEVEL_BVH;
         which < BVH_COUNT && self->t_max >= 0; which++)
        if (self->state->bvhs[which].root != NO_CHILD)
            vl_search_bvh(self, &self->state->bvhs[which]);
}
