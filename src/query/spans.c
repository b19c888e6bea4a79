// The spans of a ray: where it enters and leaves each object.
#include "query/intervals.h"
#include "query/lists.h"

static_assert(_Alignof(volley_span) == STRUCT_SIZE_STEP, "Items of any accepted size are aligned");

typedef struct span_search {
    interval_search intervals;
    sorted_list list;
} span_search;

static bool span_comes_before(const snapshot *state, const void *item, const void *other) {
    const volley_span *a = item, *b = other;
    if ((a->flags ^ b->flags) & VOLLEY_SPAN_STARTS_INSIDE)
        return a->flags & VOLLEY_SPAN_STARTS_INSIDE;
    return a->enter.fraction != b->enter.fraction
               ? a->enter.fraction < b->enter.fraction
               : wins_tie(state, a->object.index, a->enter.primitive, b->object.index, b->enter.primitive);
}

static volley_span_end end_of(const search *ray, const hot_data *object, const interval_end *end) {
    if (!end->is_surface)
        return (volley_span_end){(float)end->time};
    primitive_ref ref;
    read_primitive(object, end->slot, &ref);
    vec normal = is_zero(end->normal) ? end->normal : normalized(end->normal);
    return (volley_span_end){(float)end->time + 0.0f, narrow(normal), ref.primitive.id,
                             material_at(&ref, add_scaled(ray->start, ray->move, end->time), normal)};
}

static void take_span(interval_search *intervals, const hot_data *object, uint32_t index, const interval *found) {
    span_search *self = (span_search *)intervals;
    search *ray = &intervals->search;
    if (!found->enter.is_surface && (search_flags(ray) & VOLLEY_SKIP_INSIDE))
        return;
    volley_span made = {end_of(ray, object, &found->enter),
                        end_of(ray, object, &found->leave),
                        (float)((found->leave.time - found->enter.time) * length(ray->move)),
                        {index, object->generation},
                        found->contents,
                        (found->enter.is_surface ? 0 : VOLLEY_SPAN_STARTS_INSIDE) |
                            (found->leave.is_surface ? 0 : VOLLEY_SPAN_ENDS_INSIDE)};
    size_t place = vl_sorted_place(&self->list, &made);
    if (place < self->list.capacity)
        vl_sorted_insert(&self->list, place, &made, sizeof made);
    if (self->list.length == self->list.capacity)
        ray->t_max = ((const volley_span *)sorted_item(&self->list, self->list.length - 1))->enter.fraction;
}

static void meet_any(interval_search *self, const hot_data *object, uint32_t index) {
    vl_find_intervals(self, object, index, false);
}

void vl_list_spans(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_ray *ray = request;
    *(volley_list *)result = (volley_list){VOLLEY_INVALID, 0};
    if (!move_is_valid(run->state, ray->start, ray->end, &ray->filter) || !capacity)
        return;
    span_search self = {{.meet = meet_any, .take = take_span},
                        {run->state, span_comes_before, items, run->item_size, capacity, 0}};
    begin_search(&self.intervals.search, run->state, &ray->filter, &run->stats, NULL, widen(ray->start),
                 sub(widen(ray->end), widen(ray->start)));
    self.intervals.search.filter.barred_flags |= VOLLEY_OBJECT_NOT_TRACED;
    for (uint32_t which = 0; which < BVH_COUNT; which++)
        vl_meet_objects(&self.intervals, which);
    *(volley_list *)result = list_result(self.list.length);
    if (self.list.length && (((const volley_span *)items)->flags & VOLLEY_SPAN_STARTS_INSIDE))
        ((volley_list *)result)->outcome = VOLLEY_INSIDE;
}
