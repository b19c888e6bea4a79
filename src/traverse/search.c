#include "traverse/outline.h"
#include "traverse/walks.h"

#define WALKS_FOR(ISA, isa)                                                                                            \
    [VOLLEY_ISA_##ISA] = {vl_##isa##_search_with_ray, vl_##isa##_search_with_volume, vl_##isa##_find_contents},
const walks vl_walks[] = {EACH_ISA(WALKS_FOR)};

void vl_search_shape(search *self, const hot_data *object, uint32_t index) {
    const walks *own = walks_of(self->state);
    (self->mover ? own->search_with_volume : own->search_with_ray)(self, object, index);
}

void vl_search_world(search *self) {
    vl_search_shape(self, NULL, NO_INDEX);
}

void vl_search_leaf(search *self, primitive_slot slot) {
    const hot_data *object = hot_at(self->state, slot.object);
    const volley_shape *shape = object->shape;
    quad made;
    transform room;
    const quad *leaf = shape->kind->has_triangles ? quad_of_leaf(shape, slot.leaf, &made) : NULL;
    const uint32_t contents = leaf               ? leaf->contents
                              : shape->polytopes ? shape->polytopes[slot.leaf].contents
                                                 : UINT32_MAX;
    if (!(contents & self->filter.mask) || !search_admits(self, object, slot.object))
        return;
    const transform *to_world = transform_for(object, &room);
    self->stats->candidates++;
    for (slot.lane = 0; (leaf ? halves_of(leaf) : 1) >> slot.lane && self->t_max >= 0; slot.lane++)
        visit_primitive(self, to_world, object, slot);
}

void vl_prepare_for_world(const search *self, double extra_growth, traversal_ray *ray) {
    vec centre = self->start, extent = all_axes(self->growth), half;
    outline unused;
    if (self->mover) {
        vl_core_box(self->mover, &centre, &half);
        extent = trace_outline(self, &identity_transform, half, &unused);
    }
    prepare_move(ray, centre, self->move, add(extent, all_axes(extra_growth)),
                 SHAPE_NOISE / SLAB_PAD * self->state->reach);
    ray->t_max = self->t_max;
    ray->mask = self->filter.mask;
}
