// Which areas hold a point, and what those see.
#include "area/graph.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include "query/run.h"
#include "traverse/single.h"
#include "world/view.h"

static bool holds(const polytope *cell, vec point) {
    for (uint32_t i = 0; i < cell->face_count; i++)
        if (dot(cell->faces[i].normal, point) > cell->faces[i].distance)
            return false;
    return true;
}

// By far more than the BVH's boxes are padded.
static bool is_well_within(const float_node *at, uint32_t lane, volley_vec3 point) {
    aabb box = node_aabb(at, lane), middle = point_aabb(point);
    float depth = INFINITY, size = 0;
    for (int axis = 0; axis < 3; axis++) {
        depth = min_f(depth, min_f(middle.min[axis] - box.min[axis], box.max[axis] - middle.min[axis]));
        size += fabsf(box.min[axis]) + fabsf(box.max[axis]);
    }
    return depth > 0x1p-15f * size;
}

static void note_holder(area_set *found, uint32_t index) {
    uint32_t place = 0;
    while (place < found->count && found->areas[place] < index)
        place++;
    if (place < found->count && found->areas[place] == index)
        return;
    found->many |= found->count == MAX_HOLDERS;
    if (place == MAX_HOLDERS)
        return;
    found->count += found->count < MAX_HOLDERS;
    memmove(found->areas + place + 1, found->areas + place, (found->count - place - 1) * sizeof *found->areas);
    found->areas[place] = index;
}

typedef struct locator {
    const snapshot *state;
    volley_vec3 point;
    area_set *found;
} locator;

static inline uint32_t lanes_holding(void *context, const void *given, uint32_t depth, float entry_times[WIDTH]) {
    const float_node *at = given;
    (void)depth, (void)entry_times;
    volley_vec3 point = ((const locator *)context)->point;
    const float coordinates[3] = {point.x, point.y, point.z};
    lane_mask within = splat_bits(UINT32_MAX);
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++)
        within =
            lane_and(within, lane_and(lane_at_most(lane_load(at->bounds[2 * axis]), splat(coordinates[axis])),
                                      lane_at_most(splat(coordinates[axis]), lane_load(at->bounds[2 * axis + 1]))));
    return mask_bits(within);
}

static inline void visit_cell(void *context, const void *given, uint32_t lane) {
    const float_node *at = given;
    const locator *self = context;
    if (((at->contents[lane] & CELL_IS_BOX) && is_well_within(at, lane, self->point)) ||
        holds(hot_at(self->state, at->children[lane] & CHILD_INDEX)->shape->polytopes, widen(self->point))) {
        note_holder(self->found, at->contents[lane] >> CELL_AREA_SHIFT);
        self->found->cell = at->children[lane] & CHILD_INDEX;
    }
}

void vl_areas_find(const volley_areas *self, volley_vec3 point, area_set *found) {
    found->areas[0] = 0;
    found->count = !self->living_areas && point_in_range(point);
    found->many = false;
    if (self->living_areas)
        walk_all(&self->view->state.bvhs[OTHER_BVH], lanes_holding, visit_cell,
                 &(locator){&self->view->state, point, found}, &(statistics){0});
}

uint32_t vl_some_area_at(const volley_areas *self, volley_vec3 point, uint32_t *cell) {
    if (!self->living_areas)
        return VOLLEY_NO_AREA;
    const snapshot *state = &self->view->state;
    const hot_data *object = *cell < state->index_count ? hot_at(state, *cell) : NULL;
    if (object && object->shape && holds(object->shape->polytopes, widen(point)))
        return object->contents >> CELL_AREA_SHIFT;
    area_set found;
    found.cell = *cell;
    vl_areas_find(self, point, &found);
    *cell = found.cell;
    return found.count ? found.areas[0] : VOLLEY_NO_AREA;
}

bool vl_area_sees(const area *viewer, uint32_t index) {
    if (index < viewer->lowest_seen || index > viewer->highest_seen)
        return false;
    const uint32_t *seen = viewer->seen.data;
    for (size_t count = viewer->seen_count; count > 1; count -= count / 2)
        seen += seen[count / 2] <= index ? count / 2 : 0;
    return viewer->seen_count && *seen == index;
}

bool vl_areas_hide(const volley_areas *self, const area_set *a, const area_set *b) {
    if (!self->living_areas || !a->count || !b->count || a->many || b->many)
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t j = 0; j < b->count; j++)
            if (vl_area_sees(area_at(self, a->areas[i]), b->areas[j]) ||
                vl_area_sees(area_at(self, b->areas[j]), a->areas[i]))
                return false;
    return true;
}

volley_status volley_areas_locate(const volley_areas *areas, size_t count, volley_array points, volley_area *located) {
    TRY(check_readable(areas));
    TRY(check_varying(points, sizeof(volley_vec3), count > 1));
    if (count && (!points.data || !located))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    float_mode callers = vl_enter_float_mode();
    for (size_t i = 0; i < count; i++) {
        volley_vec3 point;
        area_set found;
        read_element(points, i, &point, sizeof point);
        vl_areas_find(areas, point, &found);
        located[i] = area_handle(areas, found.count ? found.areas[0] : VOLLEY_NO_AREA);
    }
    vl_leave_float_mode(callers);
    return VOLLEY_OK;
}

volley_status volley_areas_get_seen(const volley_areas *areas, volley_area area, volley_area *seen, size_t capacity,
                                    size_t *count) {
    TRY(check_readable(areas));
    if (!count || (capacity && !seen))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    bool alone = is_the_one_area(areas, area);
    if (!alone && !area_is_alive(areas, area))
        return VOLLEY_ERROR_STALE_HANDLE;
    *count = alone ? 1 : area_at(areas, area.index)->seen_count;
    for (size_t i = 0; i < min_size(*count, capacity); i++)
        seen[i] = alone ? area : area_handle(areas, ((const uint32_t *)area_at(areas, area.index)->seen.data)[i]);
    return VOLLEY_OK;
}

volley_status volley_areas_cull(const volley_areas *areas, volley_query *query) {
    TRY(check_readable(areas));
    volley_query ours;
    TRY(vl_check_query(query, &ours));
    if (ours.kind != VOLLEY_QUERY_ANY_RAYS)
        return VOLLEY_ERROR_BAD_OPTION;
    uint8_t *outcomes = ours.results;
    float_mode callers = vl_enter_float_mode();
    for (size_t i = 0; i < ours.count; i++) {
        const void *given = (const char *)ours.requests + i * ours.request_size;
        volley_ray copy;
        if (ours.request_size != sizeof copy)
            vl_copy_structs(&copy, sizeof copy, given, ours.request_size, 1);
        const volley_ray *ray = ours.request_size == sizeof copy ? given : &copy;
        area_set start, end;
        vl_areas_find(areas, ray->start, &start);
        vl_areas_find(areas, ray->end, &end);
        bool is_plain = !(ray->filter.flags | ray->filter.object_count | ray->filter.reserved);
        outcomes[i] = is_plain && vl_areas_hide(areas, &start, &end) ? VOLLEY_HIT : VOLLEY_NOT_REACHED;
    }
    vl_leave_float_mode(callers);
    query->flags |= VOLLEY_QUERY_RESUME;
    return VOLLEY_OK;
}
