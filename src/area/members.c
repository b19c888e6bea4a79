#include "area/members.h"
#include "core/float_mode.h"
#include "core/sort.h"
#include "traverse/search.h"

enum { FETCHED_AHEAD = 8 };

typedef struct candidate {
    const area_cell *cell;
    size_t place;
} candidate;

static void visit_for_touch(search *search, const transform *transform, const primitive_ref *ref) {
    convex target;
    vec normal, point;
    primitive_convex(transform, ref, &target);
    if (vl_core_distance(search->mover, (vec){0, 0, 0}, &target, &normal, &point) <= target.radius)
        search->t_max = SEARCH_OVER;
}

static bool touches_exactly(const snapshot *state, const area_cell *cell, const hot_data *object, uint32_t index) {
    static const volley_filter everything;
    const transform identity = {.scale = {1, 1, 1}, .rotation = identity_matrix()};
    statistics counts = {0};
    search search;
    convex solid;
    begin_search(&search, state, &everything, &counts, visit_for_touch, (vec){0, 0, 0}, (vec){0, 0, 0});
    vl_convex_of_solid(&identity, cell->shape, cell->shape->polytopes, &solid);
    search.mover = &solid;
    vl_search_shape(&search, object, index);
    return search.t_max < 0;
}

static aabb aabb_of(volley_bounds box) {
    return (aabb){{box.min.x, box.min.y, box.min.z}, 0, {box.max.x, box.max.y, box.max.z}, 0};
}

ALWAYS_INLINE uint32_t crossed_axes(const aabb *box, const aabb *room) {
    uint32_t crossed = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        crossed += (uint32_t)(box->min[axis] <= room->min[axis]) | (box->max[axis] >= room->max[axis]);
    return crossed;
}

// A sphere, capsule or box holds the centre of its bounds, and reaches each of their sides. So it touches a box that
// holds its bounds along two axes, and overlaps them along the third by more than their padding.
static bool surely_touches(const area_cell *cell, const hot_data *object, const aabb *box) {
    bool fills_bounds = !object->shape->is_smaller && !shape_is_round(object->shape) && is_unrotated(object->rotation);
    aabb room = aabb_of(cell->bounds);
    float overlap = INFINITY, centre_depth = INFINITY, size = 0;
    for (int axis = 0; axis < 3; axis++) {
        float middle = (box->min[axis] + box->max[axis]) / 2;
        overlap = min_f(overlap, min_f(box->max[axis] - room.min[axis], room.max[axis] - box->min[axis]));
        centre_depth = min_f(centre_depth, min_f(middle - room.min[axis], room.max[axis] - middle));
        size += fabsf(box->min[axis]) + fabsf(box->max[axis]);
    }
    if (cell->is_box)
        return (fills_bounds || crossed_axes(box, &room) <= 1 ? overlap : centre_depth) > 16 * PLACE_PAD * size;
    const polytope *solid = cell->shape->polytopes;
    vec centre = scaled(add(widen(aabb_bounds(box).min), widen(aabb_bounds(box).max)), 0.5);
    for (const face *each = solid->faces; each < solid->faces + solid->face_count; each++)
        if ((dot(each->normal, centre) - each->distance) * each->inverse_length > -PLACE_PAD * size)
            return false;
    return true;
}

void vl_members_settle(members *self, const snapshot *state) {
    const candidate *candidates = self->candidates.data;
    aabb *aabbs = self->aabbs.data;
    for (size_t i = 0; i < self->candidate_count; i++) {
        PREFETCH(hot_at(state, aabbs[candidates[min_size(i + FETCHED_AHEAD, self->candidate_count - 1)].place].child));
        aabb *box = &aabbs[candidates[i].place];
        const hot_data *object = hot_at(state, box->child);
        if ((object->shape->is_smaller || !surely_touches(candidates[i].cell, object, box)) &&
            !touches_exactly(state, candidates[i].cell, object, box->child))
            box->contents = 0;
    }
    self->candidate_count = 0;
}

typedef struct member_search {
    members *found;
    const snapshot *state;
    const area_cell *cell; // Null for a bare box
    traversal_ray box;
    uint32_t which; // The BVH being walked
    aabb inside;    // An object whose box lies within this needs no more tests
} member_search;

static void take_leaves(member_search *self, const float_node *at, uint32_t lanes) {
    members *found = self->found;
    if ((found->count + WIDTH) * sizeof(aabb) > found->aabbs.bytes ||
        (found->candidate_count + WIDTH) * sizeof(candidate) > found->candidates.bytes)
        found->failed |=
            found->count > INT32_MAX ||
            !vl_buffer_reserve(found->allocator, &found->aabbs, found->count + WIDTH, sizeof(aabb)) ||
            !vl_buffer_reserve(found->allocator, &found->candidates, found->candidate_count + WIDTH, sizeof(candidate));
    const aabb inside = self->inside;
    size_t count = found->count, candidate_count = found->candidate_count;
    FOR_EACH_BIT (lane, found->failed ? 0 : lanes) {
        aabb box = node_aabb(at, (uint32_t)lane);
        box.child &= CHILD_INDEX;
        ((aabb *)found->aabbs.data)[count] = box;
        ((candidate *)found->candidates.data)[candidate_count] = (candidate){self->cell, count++};
        candidate_count += crossed_axes(&box, &inside) != 0;
    }
    found->count = count;
    found->candidate_count = candidate_count;
}

// The leaves of one parent are all tested before any is read, so that their tests overlap, and so do their fetches.
static inline uint32_t take_members(void *context, const void *given, uint32_t depth, float entry_times[WIDTH]) {
    const float_node *at = given;
    member_search *self = context;
    const kernels *kernels = self->state->kernels;
    uint32_t height = self->state->heights[self->which] - depth,
             crossed = kernels->intersect_node(&self->box, at, entry_times);
    if (height > 2)
        return crossed;
    const float_node *leaves[WIDTH] = {at};
    uint32_t lanes[WIDTH] = {crossed}, count = height == 1;
    FOR_EACH_BIT (lane, height == 2 ? crossed : 0) {
        leaves[count] = bvh_node(&self->state->bvhs[self->which], at->children[lane]);
        lanes[count] = kernels->intersect_node(&self->box, leaves[count], entry_times);
        count++;
    }
    for (uint32_t i = 0; i < count; i++)
        take_leaves(self, leaves[i], lanes[i]);
    return 0;
}

void vl_members_add(members *self, const snapshot *state, const area *area, const aabb *within) {
    member_search search = {self, state, .box = {.mask = UINT32_MAX, .t_max = 1}};
    for (uint32_t i = 0; i < (area ? area->cell_count : 1); i++) {
        search.cell = area ? (const area_cell *)area->cells.data + i : NULL;
        volley_bounds box = search.cell ? search.cell->bounds : aabb_bounds(within);
        prepare_move(&search.box, scaled(add(widen(box.min), widen(box.max)), 0.5), (vec){0, 0, 0},
                     scaled(sub(widen(box.max), widen(box.min)), 0.5), 0);
        for (uint32_t which = 0; which < BVH_COUNT; which++) {
            // A shape of many primitives may have none that anything finds.
            bool trusts_boxes = search.cell && search.cell->is_box && which == OTHER_BVH && !state->composite_count;
            float far = search.cell ? -INFINITY : INFINITY;
            search.inside = trusts_boxes ? aabb_of(box) : (aabb){{-far, -far, -far}, 0, {far, far, far}, 0};
            search.which = which;
            walk_all(&state->bvhs[which], take_members, NULL, &search, &(statistics){0});
        }
    }
}

void vl_members_release(members *self) {
    vl_buffer_release(self->allocator, &self->aabbs);
    vl_buffer_release(self->allocator, &self->candidates);
}

volley_status volley_areas_get_objects(const volley_areas *areas, volley_area area, const volley_view *view,
                                       uint32_t mask, volley_object *objects, size_t capacity, size_t *count) {
    TRY(check_readable(areas));
    if (!view || !count || (capacity && !objects))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!is_the_one_area(areas, area) && !area_is_alive(areas, area))
        return VOLLEY_ERROR_STALE_HANDLE;
    members found = {.allocator = &areas->allocator};
    float_mode callers = vl_enter_float_mode();
    vl_members_add(&found, &view->state, areas->living_areas ? area_at(areas, area.index) : NULL, &EVERYWHERE);
    vl_members_settle(&found, &view->state);
    vl_leave_float_mode(callers);
    buffer sorted = {NULL, 0};
    found.failed |= !vl_buffer_reserve(found.allocator, &sorted, found.count, sizeof(uint64_t));
    uint64_t *keys = sorted.data;
    size_t key_count = 0;
    for (size_t i = 0; !found.failed && i < found.count; i++) {
        keys[key_count] = ((const aabb *)found.aabbs.data)[i].child;
        key_count += (((const aabb *)found.aabbs.data)[i].contents & (mask ? mask : UINT32_MAX)) != 0;
    }
    vl_sort_keys(keys, key_count);
    *count = found.failed ? *count : 0;
    for (size_t i = 0; i < key_count; i++)
        if ((!i || keys[i] != keys[i - 1]) && (*count)++ < capacity)
            objects[*count - 1] = (volley_object){(uint32_t)keys[i], generation_at(&view->state, (uint32_t)keys[i])};
    vl_buffer_release(found.allocator, &sorted);
    vl_members_release(&found);
    return found.failed ? VOLLEY_ERROR_OUT_OF_MEMORY : VOLLEY_OK;
}
