// Moves the origin of a world and its areas. Cells get new shapes, since queries take them to be in the world's frame.
#include "area/graph.h"
#include "commit/commit.h"
#include "core/float_mode.h"
#include <volley/edits.h>

static volley_status shifted_cell(const volley_allocator *allocator, const polytope *solid, vec origin, buffer *faces,
                                  volley_shape **shape) {
    if (!vl_buffer_reserve(allocator, faces, solid->face_count, sizeof(face)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < solid->face_count; i++)
        ((face *)faces->data)[i] =
            (face){solid->faces[i].normal, solid->faces[i].distance - dot(solid->faces[i].normal, origin)};
    return vl_hull_of_faces(allocator, faces->data, solid->face_count, shape);
}

// Makes each cell's new shape, and the edit that gives it to the cell's object. The graph itself is not changed.
static volley_status prepare_cells(volley_areas *self, vec origin, buffer *shapes, size_t *count) {
    buffer faces = {NULL, 0};
    volley_status status = VOLLEY_OK;
    for (uint32_t index = 0; !status && index < self->area_count; index++)
        for (uint32_t i = 0; !status && i < area_at(self, index)->cell_count; i++) {
            const area_cell *cell = (const area_cell *)area_at(self, index)->cells.data + i;
            volley_shape *made = NULL;
            status = vl_buffer_reserve(&self->allocator, shapes, *count + 1, sizeof(volley_shape *))
                         ? shifted_cell(&self->allocator, cell->shape->polytopes, origin, &faces, &made)
                         : VOLLEY_ERROR_OUT_OF_MEMORY;
            if (status)
                break;
            ((volley_shape **)shapes->data)[(*count)++] = made;
            status = volley_edits_set_shapes(volley_world_edits(self->cells), 1, VOLLEY_REPEAT(&cell->object),
                                             VOLLEY_REPEAT(&made));
        }
    vl_buffer_release(&self->allocator, &faces);
    return status;
}

// It swaps the new shapes for the old.
static void shift_graph(volley_areas *self, vec origin, volley_shape **shapes) {
    for (uint32_t index = 0; index < self->area_count; index++) {
        area *each = area_at(self, index);
        each->bounds = empty_aabb();
        for (uint32_t i = 0; i < each->cell_count; i++, shapes++) {
            area_cell *cell = (area_cell *)each->cells.data + i;
            volley_shape *old = cell->shape;
            cell->shape = *shapes;
            *shapes = old;
            aabb_include(&each->bounds, &cell->shape->polytopes->bounds);
            vl_measure_cell(cell);
        }
    }
    for (uint32_t index = 0; index < self->link_count; index++) {
        area_link *each = link_at(self, index);
        each->waypoint = narrow(sub(widen(each->waypoint), origin));
        for (uint32_t i = 0; each->alive && i < each->portal_count; i++)
            ((vec *)each->portal.data)[i] = sub(((vec *)each->portal.data)[i], origin);
    }
    self->uncommitted = self->cells_changed = true;
}

static volley_status shift(volley_world *world, volley_areas *areas, volley_vec3 origin) {
    if (!areas)
        return world ? vl_shift_world(world, origin) : VOLLEY_OK;
    buffer shapes = {NULL, 0};
    size_t count = 0;
    volley_status status = prepare_cells(areas, widen(origin), &shapes, &count);
    if (!status && world)
        status = vl_shift_world(world, origin);
    if (status)
        volley_edits_clear(volley_world_edits(areas->cells));
    else if (count)
        shift_graph(areas, widen(origin), shapes.data);
    for (size_t i = 0; i < count; i++)
        volley_shape_release(((volley_shape **)shapes.data)[i]);
    vl_buffer_release(&areas->allocator, &shapes);
    return status ? status : volley_areas_commit(areas);
}

volley_status volley_shift_origin(volley_world *world, volley_areas *areas, volley_vec3 origin) {
    TRY(check_point(origin));
    if (world)
        TRY(volley_world_commit(world));
    if (areas)
        TRY(volley_areas_commit(areas));
    float_mode callers = vl_enter_float_mode();
    volley_status status = shift(world, areas, origin);
    vl_leave_float_mode(callers);
    return status;
}
