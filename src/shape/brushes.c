// Brush sets: a tree whose leaves are solids. The polytopes stay in the order of their indices.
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
    return VOLLEY_OK;
}

static phase plan_brushes(void *owner, volley_status *status) {
    shape_build *self = owner;
    brush_build *set = &self->brushes;
    if (set->next < set->desc.brush_count) {
        for (size_t end = min_size(set->next + BRUSHES_PER_SLICE, set->desc.brush_count); set->next < end && !*status;)
            *status = add_brush(self, set->next++);
        return *status ? (phase){0} : planning_phase();
    }
    if (!self->stage++ && !vl_begin_solid_tree(&self->tree, &set->polytopes))
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    const phase next = vl_next_tree_round(self, status);
    if (!next.slice_count && !*status &&
        !(self->shape = vl_pack_brushes(&self->tree, &set->polytopes, set->desc.brush_count)))
        *status = VOLLEY_ERROR_OUT_OF_MEMORY;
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
