// The nearest K hits of a ray or sweep.
#include "query/lists.h"
#include "query/run.h"
#include "trace/sweep.h"

typedef struct hit_search {
    trace trace;
    sorted_list list;
    volley_vec3 end;
} hit_search;

// At one fraction a ray leaves the solid behind before it enters the next.
static bool hit_comes_before(const snapshot *state, const void *item, const void *other) {
    const volley_hit *a = item, *b = other;
    if (a->outcome != b->outcome)
        return a->outcome == VOLLEY_INSIDE;
    if (a->fraction != b->fraction)
        return a->fraction < b->fraction;
    if ((a->flags ^ b->flags) & VOLLEY_HIT_EXIT)
        return a->flags & VOLLEY_HIT_EXIT;
    return wins_tie(state, a->object.index, a->primitive, b->object.index, b->primitive);
}

static bool is_same_place(const volley_hit *a, const volley_hit *b) {
    return a->outcome == VOLLEY_HIT && b->outcome == VOLLEY_HIT && a->fraction == b->fraction &&
           a->object.index == b->object.index;
}

static const volley_hit *hit_at(const hit_search *self, size_t place) {
    return sorted_item(&self->list, place);
}

static void offer(hit_search *self, const trace_hit *found) {
    volley_hit hit = {.outcome = found->outcome,
                      .fraction = found->fraction,
                      .object = primitive_object(&found->ref),
                      .primitive = found->ref.primitive.id,
                      .flags = found->flags};
    size_t place = vl_sorted_place(&self->list, &hit);
    if (place >= self->list.capacity)
        return;
    // Of the hits that are one crossing, the lowest primitive stands for all.
    for (size_t i = place; i-- > 0 && is_same_place(hit_at(self, i), &hit);)
        if (hit_at(self, i)->flags == hit.flags)
            return;
    for (size_t i = place; i < self->list.length && is_same_place(hit_at(self, i), &hit); i++)
        if (hit_at(self, i)->flags == hit.flags)
            vl_sorted_erase(&self->list, i);
    // Only the first hit's end can be a valid start, and the others' are not checked.
    self->trace.fragile = false;
    vl_write_hit(&self->trace, found, self->end, &hit, NULL);
    vl_sorted_insert(&self->list, place, &hit, sizeof hit);
    if (self->list.length == self->list.capacity)
        self->trace.search.t_max = hit_at(self, self->list.length - 1)->fraction;
}

static void visit_for_hits(search *search, const transform *transform, const primitive_ref *ref) {
    hit_search *self = (hit_search *)search;
    trace_hit found;
    passage passage;
    if (!vl_test_primitive(&self->trace, transform, ref, &found, &passage))
        return;
    bool exits = !search->mover && (search_flags(search) & VOLLEY_REPORT_EXITS),
         inside = found.outcome == VOLLEY_INSIDE;
    if (exits && (found.flags & VOLLEY_HIT_BACK))
        found.flags |= VOLLEY_HIT_EXIT;
    if (inside && (search_flags(search) & VOLLEY_SKIP_INSIDE))
        return;
    offer(self, &found);
    if (exits && !ref->primitive.is_triangle && passage.leave <= 1) {
        // A graze leaves at the fraction that it enters, and must still come after.
        found.fraction = max_f((float)passage.leave, inside ? 0 : nextafterf(found.fraction, 1));
        found.outcome = VOLLEY_HIT;
        found.flags = VOLLEY_HIT_EXIT;
        found.impact.time = passage.leave;
        found.impact.normal = negated(passage.leave_normal);
        offer(self, &found);
    }
}

static void list_hits(run *run, const volley_sweep *sweep, volley_list *result, void *items, size_t capacity) {
    hit_search self = {.list = {run->state, hit_comes_before, items, run->item_size, capacity, 0}, .end = sweep->end};
    convex mover;
    begin_trace(&self.trace, run->state, &sweep->filter, &run->stats, sweep->start, sweep->end, false);
    self.trace.search.visit = visit_for_hits;
    self.trace.search.takes_repeats = false;
    if (!move_is_valid(run->state, sweep->start, sweep->end, &sweep->filter) || !capacity ||
        !set_sweep_mover(&self.trace.search, sweep, &mover)) {
        *result = (volley_list){VOLLEY_INVALID, 0};
        return;
    }
    vl_search_world(&self.trace.search);
    *result = (volley_list){self.list.length ? ((const volley_hit *)items)->outcome : VOLLEY_CLEAR,
                            (uint32_t)self.list.length};
}

void vl_list_ray_hits(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_ray *ray = request;
    list_hits(run, &(volley_sweep){.start = ray->start, .end = ray->end, .filter = ray->filter}, result, items,
              capacity);
}

void vl_list_sweep_hits(run *run, const void *request, void *result, void *items, size_t capacity) {
    list_hits(run, request, result, items, capacity);
}
