// Brush sets: a BVH with a polytope in each leaf. The polytopes stay in the order of their indices.
#include "core/sized.h"
#include "shape/build.h"

enum { BRUSHES_PER_SLICE = 64 };

static volley_status add_brush(shape_build *self, size_t index) {
    const volley_brushes_desc *desc = &self->brushes.desc;
    polytope_builder *builder = &self->brushes.polytopes;
    volley_brush brush;
    read_element(desc->brushes, index, &brush, sizeof brush);
    if ((uint64_t)brush.first_plane + brush.plane_count > desc->plane_count)
        return VOLLEY_ERROR_BAD_INDEX;
    if (!brush.plane_count)
        return VOLLEY_OK;
    TRY(vl_widen_planes(self->allocator, desc->planes + brush.first_plane, brush.plane_count, &self->brushes.faces));
    polytope *added;
    volley_status status = vl_polytope_add(builder, self->brushes.faces.data, brush.plane_count, &added);
    if (status)
        return status == VOLLEY_ERROR_FLAT_HULL || status == VOLLEY_ERROR_OPEN_HULL ? VOLLEY_OK : status;
    if (desc->side_materials.data && !vl_polytope_set_materials(builder, desc->side_materials, brush.first_plane))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    added->primitive = (uint32_t)index;
    added->contents = added->bounds.contents = brush.contents;
    added->material = brush.material;
    added->bounds.child = child_of(POLYTOPE_LEAF, (uint32_t)builder->polytope_count - 1);
    ((aabb *)self->references.data)[builder->polytope_count - 1] = added->bounds;
    return VOLLEY_OK;
}

static volley_status pack_brushes(shape_build *self) {
    const polytope_builder *builder = &self->brushes.polytopes;
    char *data;
    self->built.leaf_count = (uint32_t)builder->polytope_count;
    volley_shape *shape = self->shape =
        vl_shape_allocate(self->allocator, VOLLEY_SHAPE_BRUSHES, &self->built, vl_polytopes_bytes(builder), &data);
    if (!shape)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    shape->polytopes = vl_polytopes_pack(builder, data);
    shape->has_contents = true;
    shape->contents = self->built.bounds.contents;
    shape->primitive_count = builder->polytope_count;
    shape->dropped_count = self->brushes.desc.brush_count - builder->polytope_count;
    return VOLLEY_OK;
}

static phase plan_brushes(void *owner, volley_status *status) {
    shape_build *self = owner;
    brush_build *set = &self->brushes;
    if (set->next < set->desc.brush_count) {
        if (!vl_buffer_reserve(self->allocator, &self->references, set->desc.brush_count, sizeof(aabb)))
            return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
        for (size_t end = min_size(set->next + BRUSHES_PER_SLICE, set->desc.brush_count); set->next < end && !*status;)
            *status = add_brush(self, set->next++);
        return *status ? (phase){0} : planning_phase();
    }
    uint32_t count = (uint32_t)set->polytopes.polytope_count;
    phase next =
        count ? vl_next_bvh_round(self, self->references.data, self->stage++ ? 0 : count, NULL, status) : (phase){0};
    if (!next.slice_count && !*status)
        *status = pack_brushes(self);
    return next;
}

volley_status vl_start_brushes(shape_build *self, const void *given) {
    volley_brushes_desc *desc = &self->brushes.desc;
    TRY(vl_read_sized(desc, SIZED(volley_brushes_desc), given));
    TRY(check_stride(desc->brushes, sizeof(volley_brush)));
    TRY(check_stride(desc->side_materials, sizeof(uint32_t)));
    if ((desc->plane_count && !desc->planes) || (desc->brush_count && !desc->brushes.data))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    self->brushes.polytopes.allocator = self->allocator;
    self->plan = plan_brushes;
    return desc->brush_count > VOLLEY_MAX_PRIMITIVES ? VOLLEY_ERROR_TOO_LARGE : VOLLEY_OK;
}
