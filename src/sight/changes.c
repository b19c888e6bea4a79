// The lists that sight gives out: what is seen, and how that differs from the last call.
#include "core/sized.h"
#include "core/sort.h"
#include "sight/sight.h"

static void append(sighting_list *list, volley_sighting sighting) {
    ((volley_sighting *)list->items.data)[list->count++] = sighting;
}

static bool has_target(const volley_sight *self, uint32_t id) {
    size_t rank = vl_lower_bound(self->target_order.data, self->frame.target_count, (uint64_t)id << 32);
    return rank < self->frame.target_count && target_at(self, rank)->id == id;
}

static void list_seen(volley_sight *self) {
    const volley_sighting *old = self->seen.items.data;
    const uint32_t *points = self->points_seen.data;
    size_t next_old = 0;
    self->next_seen.count = 0;
    for (size_t rank = 0; rank < self->frame.observer_count; rank++) {
        const volley_observer *observer = observer_at(self, rank);
        const view_cone *own = (const view_cone *)self->view_cones.data + rank;
        for (size_t pair = own->first_pair; pair < own->first_pair + own->pair_count; pair++)
            if (points[pair])
                append(&self->next_seen,
                       (volley_sighting){observer->id,
                                         target_at(self, (uint32_t)((const uint64_t *)self->pairs.data)[pair])->id,
                                         points[pair]});
        for (; observer->flags == VOLLEY_OBSERVER_SITS_OUT && next_old < self->seen.count &&
               old[next_old].observer <= observer->id;
             next_old++)
            if (old[next_old].observer == observer->id && has_target(self, old[next_old].target))
                append(&self->next_seen, old[next_old]);
    }
}

static void swap_in_next(volley_sight *self) {
    sighting_list old = self->seen;
    self->seen = self->next_seen;
    self->next_seen = old;
}

bool vl_sight_compare(volley_sight *self) {
    const volley_allocator *allocator = &self->space.allocator;
    size_t visible = 0;
    for (size_t pair = 0; pair < self->pair_count; pair++)
        visible += ((const uint32_t *)self->points_seen.data)[pair] != 0;
    // All the lists grow together, so that they stop growing after the first frames.
    size_t room = visible + max_size(visible, self->seen.count);
    sighting_list *lists[] = {&self->next_seen, &self->seen, &self->entered, &self->left};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (!vl_buffer_reserve(allocator, &lists[i]->items, room, sizeof(volley_sighting)))
            return false;
    list_seen(self);
    const volley_sighting *before = self->seen.items.data, *now = self->next_seen.items.data;
    self->entered.count = self->left.count = 0;
    for (size_t i = 0, j = 0; i < self->seen.count || j < self->next_seen.count;) {
        if (j == self->next_seen.count || (i < self->seen.count && pair_key(&before[i]) < pair_key(&now[j]))) {
            append(&self->left, before[i++]);
        } else if (i == self->seen.count || pair_key(&now[j]) < pair_key(&before[i])) {
            append(&self->entered, now[j++]);
        } else {
            i++;
            j++;
        }
    }
    swap_in_next(self);
    self->last_invalid_count = self->invalid_count;
    vl_sight_list_grades(self);
    return true;
}

volley_sight_results vl_sight_results(const volley_sight *self) {
    return (volley_sight_results){0,
                                  self->seen.items.data,
                                  self->seen.count,
                                  self->entered.items.data,
                                  self->entered.count,
                                  self->left.items.data,
                                  self->left.count,
                                  self->last_invalid_count,
                                  self->has_grades ? self->grades.data : NULL,
                                  self->deferred_count,
                                  self->oldest_age};
}

volley_status volley_sight_get_results(const volley_sight *sight, volley_sight_results *results) {
    if (!sight)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (job_in_flight(&sight->space.job))
        return VOLLEY_ERROR_BUSY;
    volley_sight_results ours = vl_sight_results(sight);
    return vl_write_sized(results, &ours, SIZED(volley_sight_results));
}

static volley_status restore(volley_sight *self, const volley_sighting *seen, size_t count) {
    if (!vl_buffer_reserve(&self->space.allocator, &self->pairs, count, sizeof(uint64_t)) ||
        !vl_buffer_reserve(&self->space.allocator, &self->next_seen.items, count, sizeof *seen))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    uint64_t *keys = self->pairs.data;
    for (size_t i = 0; i < count; i++)
        keys[i] = pair_key(&seen[i]);
    vl_sort_keys(keys, count);
    for (size_t i = 1; i < count; i++)
        if (keys[i] == keys[i - 1])
            return VOLLEY_ERROR_DUPLICATE;
    for (size_t i = 0; i < count; i++)
        ((volley_sighting *)self->next_seen.items.data)[vl_lower_bound(keys, count, pair_key(&seen[i]))] = seen[i];
    self->next_seen.count = count;
    self->entered.count = self->left.count = self->last_invalid_count = 0;
    self->oldest_age = self->last_answer_count = self->deferred_count = 0;
    self->has_grades = false;
    swap_in_next(self);
    return VOLLEY_OK;
}

volley_status volley_sight_restore(volley_sight *sight, const volley_sighting *seen, size_t count) {
    if (!sight || (count && !seen))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_job_reserve(&sight->space.job, NULL));
    volley_status status = restore(sight, seen, count);
    vl_job_abandon(&sight->space.job);
    return status;
}
