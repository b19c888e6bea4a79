// Edits of the graph of areas, and its commit.
#include "area/graph.h"
#include "area/polygon.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include <volley/edits.h>

// A portal's corners may be this share of its size out of its plane, or out of convexity.
#define PORTAL_TOLERANCE 1e-3

volley_status volley_areas_create(const volley_allocator *allocator, volley_areas **areas) {
    volley_allocator chosen;
    if (!areas)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *areas = NULL;
    TRY(vl_choose_allocator(allocator, &chosen));
    volley_areas *self = vl_allocate(&chosen, sizeof *self);
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    *self = (volley_areas){.allocator = chosen, .free_area = VOLLEY_NO_AREA, .free_link = NO_LINK};
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_status status = volley_world_create(
        &(volley_world_desc){.size = sizeof(volley_world_desc), .allocator = &chosen, .workers = &one}, &self->cells);
    if (status)
        volley_areas_destroy(self);
    else
        *areas = self;
    return status;
}

static void release_area(volley_areas *self, area *gone) {
    for (uint32_t i = 0; i < gone->cell_count; i++)
        volley_shape_release(((area_cell *)gone->cells.data)[i].shape);
    vl_buffer_release(&self->allocator, &gone->cells);
    vl_buffer_release(&self->allocator, &gone->said_seen);
    vl_buffer_release(&self->allocator, &gone->seen);
    vl_buffer_release(&self->allocator, &gone->sight_tree);
    gone->cell_count = gone->said_seen_count = gone->seen_count = 0;
}

void volley_areas_destroy(volley_areas *areas) {
    if (!areas)
        return;
    volley_allocator allocator = areas->allocator;
    for (uint32_t i = 0; i < areas->area_count; i++)
        release_area(areas, area_at(areas, i));
    for (uint32_t i = 0; i < areas->link_count; i++)
        vl_buffer_release(&allocator, &link_at(areas, i)->portal);
    buffer *buffers[] = {&areas->areas, &areas->links, &areas->changed, &areas->flow_scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&allocator, buffers[i]);
    volley_view_release(areas->view);
    volley_world_destroy(areas->cells);
    vl_release(&allocator, areas, sizeof *areas);
}

static void mark_changed(volley_areas *self, uint32_t index) {
    area *changed = area_at(self, index);
    if (!changed->changed)
        ((uint32_t *)self->changed.data)[self->changed_count++] = index;
    changed->changed = changed->stale = self->uncommitted = true;
}

static void mark_relinked(volley_areas *self, uint32_t index) {
    area_at(self, index)->relinked_at = self->commit_count + 1;
    mark_changed(self, index);
}

void vl_measure_cell(area_cell *cell) {
    const polytope *solid = cell->shape->polytopes;
    vec low = solid->vertices[0], high = low;
    for (uint32_t i = 1; i < solid->vertex_count; i++) {
        low = lower(low, solid->vertices[i]);
        high = upper(high, solid->vertices[i]);
    }
    cell->bounds = (volley_bounds){narrow(low), narrow(high)};
    cell->is_box = true;
    for (const face *each = solid->faces; each < solid->faces + solid->face_count; each++)
        cell->is_box &= (each->normal.x != 0) + (each->normal.y != 0) + (each->normal.z != 0) == 1;
}

static volley_status make_cells(volley_areas *self, const volley_area_desc *desc, area *made) {
    volley_vec3 low = desc->box.min, high = desc->box.max;
    const volley_plane sides[6] = {{{-1, 0, 0}, -low.x}, {{1, 0, 0}, high.x},  {{0, -1, 0}, -low.y},
                                   {{0, 1, 0}, high.y},  {{0, 0, -1}, -low.z}, {{0, 0, 1}, high.z}};
    size_t count = max_size(desc->cell_count, 1);
    if (count > VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    if (!vl_buffer_reserve(&self->allocator, &made->cells, count, sizeof(area_cell)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++) {
        volley_cell cell = desc->cell_count ? desc->cells[i] : (volley_cell){sides, 6};
        volley_shape **shape = &((area_cell *)made->cells.data)[made->cell_count].shape;
        volley_status status = volley_shape_create_hull(&self->allocator,
                                                        &(volley_hull_desc){.size = sizeof(volley_hull_desc),
                                                                            .planes = cell.planes,
                                                                            .plane_count = cell.plane_count},
                                                        shape);
        if (status == VOLLEY_ERROR_FLAT_HULL && desc->cell_count)
            continue;
        TRY(status);
        aabb_include(&made->bounds, &(*shape)->polytopes->bounds);
        vl_measure_cell((area_cell *)made->cells.data + made->cell_count++);
    }
    return VOLLEY_OK;
}

// In one call, so that all of them are added or none.
volley_status vl_add_cells(volley_areas *self, area *made, uint32_t index) {
    area_cell *cells = made->cells.data;
    buffer scratch = {NULL, 0};
    if (!vl_buffer_reserve(&self->allocator, &scratch, made->cell_count,
                           sizeof(volley_object_desc) + sizeof(volley_object)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    volley_object_desc *descs = scratch.data;
    volley_object *objects = (volley_object *)(descs + made->cell_count);
    for (uint32_t i = 0; i < made->cell_count; i++)
        descs[i] = (volley_object_desc){.size = sizeof *descs,
                                        .shape = cells[i].shape,
                                        .contents = CELL_EXISTS | (cells[i].is_box ? CELL_IS_BOX : 0) |
                                                    index << CELL_AREA_SHIFT};
    volley_status status =
        volley_edits_add(volley_world_edits(self->cells), made->cell_count, VOLLEY_ARRAY(descs), objects);
    for (uint32_t i = 0; i < made->cell_count && !status; i++)
        cells[i].object = objects[i];
    vl_buffer_release(&self->allocator, &scratch);
    return status;
}

volley_status volley_areas_add(volley_areas *areas, const volley_area_desc *desc, volley_area *area) {
    volley_area_desc ours;
    if (!areas || !desc)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_read_sized(&ours, SIZED(volley_area_desc), desc));
    if (ours.cell_count && !ours.cells)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (areas->living_areas == VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    if (!vl_buffer_reserve(&areas->allocator, &areas->areas, areas->area_count + 1, sizeof(struct area)) ||
        !vl_buffer_reserve(&areas->allocator, &areas->changed, areas->area_count + 1, sizeof(uint32_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    bool reused = areas->free_area != VOLLEY_NO_AREA;
    uint32_t index = reused ? areas->free_area : areas->area_count;
    struct area made = {.generation = reused ? area_at(areas, index)->generation + 1 : 1,
                        .alive = true,
                        .changed = reused && area_at(areas, index)->changed,
                        .bounds = empty_aabb(),
                        .first_half_edge = NO_LINK};
    float_mode callers = vl_enter_float_mode();
    volley_status status = make_cells(areas, &ours, &made);
    vl_leave_float_mode(callers);
    status = status ? status : vl_add_cells(areas, &made, index);
    if (status) {
        release_area(areas, &made);
        return status;
    }
    areas->free_area = reused ? area_at(areas, index)->next_free : VOLLEY_NO_AREA;
    areas->area_count += !reused;
    areas->living_areas++;
    areas->cells_changed = true;
    *area_at(areas, index) = made;
    mark_relinked(areas, index);
    if (area)
        *area = area_handle(areas, index);
    return VOLLEY_OK;
}

static void drop_link(volley_areas *self, uint32_t index) {
    area_link *gone = link_at(self, index);
    for (uint32_t end = 0; end < 2; end++) {
        uint32_t *half_edge = &area_at(self, gone->ends[end])->first_half_edge;
        while (*half_edge != 2 * index + end)
            half_edge = &link_at(self, *half_edge / 2)->next_half_edges[*half_edge % 2];
        *half_edge = gone->next_half_edges[end];
        mark_relinked(self, gone->ends[end]);
    }
    vl_buffer_release(&self->allocator, &gone->portal);
    gone->alive = false;
    gone->next_half_edges[0] = self->free_link;
    self->free_link = index;
}

volley_status volley_areas_remove(volley_areas *areas, volley_area area) {
    if (!areas)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!area_is_alive(areas, area))
        return VOLLEY_ERROR_STALE_HANDLE;
    struct area *gone = area_at(areas, area.index);
    TRY(volley_edits_remove(volley_world_edits(areas->cells), gone->cell_count,
                            VOLLEY_MEMBER((area_cell *)gone->cells.data, object)));
    while (gone->first_half_edge != NO_LINK)
        drop_link(areas, gone->first_half_edge / 2);
    mark_relinked(areas, area.index);
    release_area(areas, gone);
    gone->alive = false;
    gone->next_free = areas->free_area;
    areas->free_area = area.index;
    areas->living_areas--;
    areas->cells_changed = true;
    return VOLLEY_OK;
}

// Returns the number of groups. With no `groups` it only counts.
static uint32_t group_areas(const volley_area *handles, size_t count, area_group *groups) {
    uint32_t group_count = 0;
    for (size_t i = 0; i < count; group_count++) {
        area_group made = {handles[i].index / 32, 0, handles[i].generation};
        for (; i < count && handles[i].index / 32 == made.word && handles[i].generation == made.generation; i++)
            made.bits |= 1u << handles[i].index % 32;
        if (groups)
            groups[group_count] = made;
    }
    return group_count;
}

volley_status volley_areas_set_seen(volley_areas *areas, volley_area area, const volley_area *seen, size_t count) {
    if (!areas || (count && !seen))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (count > VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    for (size_t i = 0; i <= count; i++)
        if (!area_is_alive(areas, i < count ? seen[i] : area))
            return VOLLEY_ERROR_STALE_HANDLE;
    struct area *viewer = area_at(areas, area.index);
    if (!vl_buffer_reserve(&areas->allocator, &viewer->said_seen, group_areas(seen, count, NULL), sizeof(area_group)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    viewer->said_seen_count = group_areas(seen, count, viewer->said_seen.data);
    viewer->stale = areas->uncommitted = true;
    return VOLLEY_OK;
}

static volley_status read_portal(const volley_link_desc *desc, polygon *portal, vec *normal) {
    vec area_normal = {0, 0, 0};
    double size = 0;
    for (portal->count = 0; portal->count < desc->portal_count; portal->count++) {
        TRY(check_point(desc->portal[portal->count]));
        portal->corners[portal->count] = widen(desc->portal[portal->count]);
    }
    for (uint32_t i = 1; i < portal->count; i++) {
        area_normal = add(area_normal, cross(sub(portal->corners[i - 1], portal->corners[0]),
                                             sub(portal->corners[i], portal->corners[0])));
        size = max_d(size, length(sub(portal->corners[i], portal->corners[0])));
    }
    if (!(length(area_normal) > 1e-6 * size * size))
        return VOLLEY_ERROR_BAD_PORTAL;
    *normal = normalized(area_normal);
    double low, high;
    polygon_range(portal, *normal, &low, &high);
    if (high - low > PORTAL_TOLERANCE * size)
        return VOLLEY_ERROR_BAD_PORTAL;
    for (uint32_t i = 0; i < portal->count; i++) {
        vec inward = cross(*normal, sub(portal->corners[(i + 1) % portal->count], portal->corners[i]));
        polygon_range(portal, inward, &low, &high);
        if (low - dot(inward, portal->corners[i]) < -PORTAL_TOLERANCE * size * length(inward))
            return VOLLEY_ERROR_BAD_PORTAL;
    }
    return VOLLEY_OK;
}

// Along each axis, the middle of the overlap or of the gap. Returns the length of the gap.
static double midway(volley_bounds a, volley_bounds b, vec *middle) {
    vec low = upper(widen(a.min), widen(b.min)), high = lower(widen(a.max), widen(b.max));
    *middle = scaled(add(low, high), 0.5);
    return length(upper(sub(low, high), all_axes(0)));
}

static volley_bounds cell_bounds(const area *owner, uint32_t cell) {
    return ((const area_cell *)owner->cells.data)[cell].bounds;
}

static vec waypoint_between(const area *from, const area *to, const polygon *portal) {
    vec best = {0, 0, 0}, middle;
    double least = INFINITY;
    for (uint32_t i = 0; !portal->count && i < from->cell_count; i++)
        for (uint32_t j = 0; j < to->cell_count; j++) {
            double gap = midway(cell_bounds(from, i), cell_bounds(to, j), &middle);
            best = gap < least ? middle : best;
            least = min_d(gap, least);
        }
    // A mapper's portal can be far larger than its opening. Along its normal nothing is cut, as areas can stop short of
    // it.
    polygon opening = *portal;
    for (uint32_t side = 0; side < 6 && portal->count; side++) {
        uint32_t axis = side / 2;
        double bound = side % 2 ? -min_f(from->bounds.max[axis], to->bounds.max[axis])
                                : max_f(from->bounds.min[axis], to->bounds.min[axis]),
               low, high;
        vec inward = scaled(unit_axis(axis), side % 2 ? -1 : 1);
        polygon_range(&opening, inward, &low, &high);
        if (high > bound && low < bound)
            (void)polygon_clip(&opening, inward, bound);
    }
    for (uint32_t i = 0; i < opening.count; i++)
        best = add_scaled(best, opening.corners[i], 1.0 / opening.count);
    return best;
}

static volley_status add_link(volley_areas *self, const volley_link_desc *desc, volley_link *handle) {
    area_link made = {.generation = 1,
                      .alive = true,
                      .ends = {desc->from.index, desc->to.index},
                      .flags = desc->flags,
                      .mask = desc->mask ? desc->mask : UINT32_MAX,
                      .cost = desc->cost,
                      .portal_count = desc->portal_count};
    polygon portal = {.count = 0};
    TRY(check_size(desc->cost));
    if (desc->portal_count)
        TRY(read_portal(desc, &portal, &made.normal));
    if (!vl_buffer_reserve(&self->allocator, &self->links, self->link_count + 1, sizeof made) ||
        (portal.count && !vl_buffer_reserve(&self->allocator, &made.portal, portal.count, sizeof(vec))))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    if (portal.count)
        memcpy(made.portal.data, portal.corners, portal.count * sizeof(vec));
    if (!(made.flags & (VOLLEY_LINK_SEES | VOLLEY_LINK_LEADS)))
        made.flags |= VOLLEY_LINK_SEES | VOLLEY_LINK_LEADS;
    made.waypoint = narrow(waypoint_between(area_at(self, made.ends[0]), area_at(self, made.ends[1]), &portal));
    uint32_t index = self->free_link == NO_LINK ? self->link_count++ : self->free_link;
    if (index == self->free_link) {
        made.generation += link_at(self, index)->generation;
        self->free_link = link_at(self, index)->next_half_edges[0];
    }
    for (uint32_t end = 0; end < 2; end++) {
        made.next_half_edges[end] = area_at(self, made.ends[end])->first_half_edge;
        area_at(self, made.ends[end])->first_half_edge = 2 * index + end;
        mark_relinked(self, made.ends[end]);
    }
    *link_at(self, index) = made;
    if (handle)
        *handle = (volley_link){index, made.generation};
    return VOLLEY_OK;
}

volley_status volley_areas_link(volley_areas *areas, const volley_link_desc *desc, volley_link *link) {
    volley_link_desc ours;
    if (!areas || !desc)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_read_sized(&ours, SIZED(volley_link_desc), desc));
    if (!area_is_alive(areas, ours.from) || !area_is_alive(areas, ours.to))
        return VOLLEY_ERROR_STALE_HANDLE;
    if (ours.from.index == ours.to.index || ours.flags >= 2 * VOLLEY_LINK_CLOSED)
        return VOLLEY_ERROR_BAD_OPTION;
    if (ours.portal_count > VOLLEY_MAX_PORTAL_CORNERS || areas->link_count == VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    if (ours.portal_count && !ours.portal)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    float_mode callers = vl_enter_float_mode();
    volley_status status = add_link(areas, &ours, link);
    vl_leave_float_mode(callers);
    return status;
}

static volley_status check_link(const volley_areas *self, volley_link handle) {
    if (!self)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    return handle.index < self->link_count && link_at(self, handle.index)->alive &&
                   link_at(self, handle.index)->generation == handle.generation
               ? VOLLEY_OK
               : VOLLEY_ERROR_STALE_HANDLE;
}

volley_status volley_areas_unlink(volley_areas *areas, volley_link link) {
    TRY(check_link(areas, link));
    drop_link(areas, link.index);
    return VOLLEY_OK;
}

volley_status volley_areas_set_open(volley_areas *areas, volley_link link, bool open) {
    TRY(check_link(areas, link));
    area_link *door = link_at(areas, link.index);
    if (open == !(door->flags & VOLLEY_LINK_CLOSED))
        return VOLLEY_OK;
    door->flags ^= VOLLEY_LINK_CLOSED;
    mark_changed(areas, door->ends[0]);
    mark_changed(areas, door->ends[1]);
    return VOLLEY_OK;
}

// An area's sight can change only if it reached an area whose links changed.
static bool saw_a_change(const volley_areas *self, const area *viewer) {
    const uint32_t *seen = viewer->seen.data, *changed = self->changed.data;
    bool saw = false;
    if (self->changed_count < viewer->seen_count)
        for (uint32_t i = 0; i < self->changed_count && !saw; i++)
            saw = vl_area_sees(viewer, changed[i]);
    else
        for (uint32_t i = 0; i < viewer->seen_count && !saw; i++)
            saw = area_at(self, seen[i])->changed;
    return saw;
}

static volley_status commit(volley_areas *self) {
    if (self->cells_changed) {
        volley_view_release(self->view);
        self->view = NULL;
        TRY(volley_world_commit(self->cells));
        TRY(volley_world_acquire_view(self->cells, &self->view));
        self->cells_changed = false;
    }
    self->commit_count++;
    for (uint32_t index = 0; index < self->area_count; index++) {
        area *each = area_at(self, index);
        if (each->alive && (each->stale || saw_a_change(self, each)) && !vl_area_update_seen(self, index))
            return VOLLEY_ERROR_OUT_OF_MEMORY;
        each->stale = false;
    }
    while (self->changed_count)
        area_at(self, ((uint32_t *)self->changed.data)[--self->changed_count])->changed = false;
    self->uncommitted = false;
    return VOLLEY_OK;
}

volley_status volley_areas_commit(volley_areas *areas) {
    if (!areas)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    float_mode callers = vl_enter_float_mode();
    volley_status status = areas->uncommitted ? commit(areas) : VOLLEY_OK;
    vl_leave_float_mode(callers);
    return status;
}
