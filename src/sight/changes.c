// The lists that sight gives out: what is seen, and how that differs from the last call.
#include "core/sized.h"
#include "core/sort.h"
#include "sight/grade.h"

static volley_sighting *items_of(const sighting_list *list) {
    return list->items.data;
}

static volley_grade *grades_of(const sighting_list *list) {
    return list->grades.data;
}

// ---- Answers that are kept

// The target of that id, or null if it has no points that can be seen.
static const volley_target *find_target(const volley_sight *self, uint32_t id) {
    const roll *now = &self->targets.now;
    const uint64_t *entries = now->entries.data;
    const size_t rank = vl_lower_bound(entries, now->count, (uint64_t)id << 32 | 1);
    return rank < now->count && entries[rank] >> 32 == id ? target_at(self, rank) : NULL;
}

// For a sighting whose grade was not kept, or was for other points. It goes by where they are now. An observer who sits
// out need not have an eye.
static NEVER_INLINE volley_grade grade_anew(volley_sight *self, const watcher *own, volley_sighting kept,
                                            uint32_t age) {
    const volley_observer *observer = observer_of(self, own);
    const volley_target *target = find_target(self, kept.target);
    const bool is_placed = point_in_range(observer->eye) && point_in_range(observer->facing);
    run run = workspace_run(&self->space);
    grade_sums sums = no_points;
    FOR_EACH_BIT (i, kept.points) {
        const volley_vec3 point = target->points[i];
        const vec offset = sub(widen(point), widen(observer->eye));
        if (is_placed)
            add_point(&sums, has_smoke(self) ? light_from(self, &run, observer, point, target->entity, 0) : 1,
                      (float)length(offset), (float)angle_between(widen(observer->facing), offset));
        else
            add_point(&sums, 1, 0, 0);
    }
    volley_grade grade = grade_of(&sums, target->point_count);
    grade.age = age;
    return grade;
}

ALWAYS_INLINE uint32_t one_older(uint32_t age) {
    return age + (age < UINT32_MAX);
}

// Carries over those of the last call's sightings, without the points and targets that have gone.
static void keep(volley_sight *self, const watcher *own, size_t first, size_t end) {
    const target_set *targets = &self->targets;
    const volley_sighting *old = items_of(&self->seen);
    const volley_grade *old_grades = self->has_grades ? grades_of(&self->seen) : NULL;
    volley_sighting *kept = items_of(&self->next_seen);
    volley_grade *grades = is_graded(self) ? grades_of(&self->next_seen) : NULL;
    size_t count = self->next_seen.count;
    for (size_t i = first; i < end; i++) {
        const uint32_t hash = hash_of_id(old[i].target);
        const bool has_changed = targets->has_lost_points && (targets->gone[hash / 64] >> hash % 64 & 1);
        bool needs_grade = !old_grades;
        kept[count] = old[i];
        if (RARELY(has_changed)) {
            const volley_target *target = find_target(self, old[i].target);
            if (!(kept[count].points &= target ? UINT32_MAX >> (32 - target->point_count) : 0)) {
                items_of(&self->left)[self->left.count++] = old[i];
                continue;
            }
            needs_grade = needs_grade ||
                          old_grades[i].share != (float)count_bits(kept[count].points) / (float)target->point_count ||
                          kept[count].points != old[i].points;
        }
        if (grades && RARELY(needs_grade)) {
            grades[count] = grade_anew(self, own, kept[count], old_grades ? one_older(old_grades[i].age) : own->age);
        } else if (grades) {
            grades[count] = old_grades[i];
            grades[count].age = one_older(old_grades[i].age);
        }
        count++;
    }
    self->next_seen.count = count;
}

// ---- Fresh answers

// Puts an observer's fresh sightings in the place of those of the last call. Each list has room for one more.
static void replace(volley_sight *self, const watcher *own, size_t first, size_t end) {
    const volley_sighting *old = items_of(&self->seen) + first, *old_end = items_of(&self->seen) + end,
                          *fresh = items_of(&self->fresh) + own->first_fresh, *fresh_end = fresh + own->fresh_count;
    memcpy(items_of(&self->next_seen) + self->next_seen.count, fresh, own->fresh_count * sizeof *fresh);
    if (is_graded(self))
        memcpy(grades_of(&self->next_seen) + self->next_seen.count, grades_of(&self->fresh) + own->first_fresh,
               own->fresh_count * sizeof(volley_grade));
    self->next_seen.count += own->fresh_count;
    if (end - first == own->fresh_count && !memcmp(old, fresh, own->fresh_count * sizeof *fresh))
        return;
    volley_sighting *entered = items_of(&self->entered) + self->entered.count,
                    *left = items_of(&self->left) + self->left.count;
    while (old < old_end && fresh < fresh_end) {
        const uint32_t before = old->target, now = fresh->target;
        *left = *old;
        *entered = *fresh;
        left += before < now;
        entered += now < before;
        old += before <= now;
        fresh += now <= before;
    }
    while (old < old_end)
        *left++ = *old++;
    while (fresh < fresh_end)
        *entered++ = *fresh++;
    self->entered.count = (size_t)(entered - items_of(&self->entered));
    self->left.count = (size_t)(left - items_of(&self->left));
}

static void lose(volley_sight *self, size_t first, size_t end) {
    for (; first < end; first++)
        items_of(&self->left)[self->left.count++] = items_of(&self->seen)[first];
}

// An observer has answers from several calls until it looks at all of its targets in one.
static void list_looked(volley_sight *self, watcher *own, size_t first, size_t end) {
    const volley_sighting *old = items_of(&self->seen);
    size_t from = first, to = end;
    while (own->first_id && from < to && old[from].target < own->first_id)
        from++;
    while (own->last_id < UINT32_MAX && from < to && old[to - 1].target > own->last_id)
        to--;
    if (first < from)
        keep(self, own, first, from);
    replace(self, own, from, to);
    if (to < end)
        keep(self, own, to, end);
    own->pass_age = own->first_id ? own->pass_age : 0;
    own->age = own->last_id == UINT32_MAX ? own->pass_age : own->age;
    own->next_id = own->last_id + 1;
}

// ---- All observers

static void list_all(volley_sight *self) {
    const double pairs_per_ray = (double)self->frame.target_count / (double)max_size(self->targets.point_count, 1);
    size_t next_old = 0, deferred = 0, deferred_rays = 0;
    uint32_t oldest = 0;
    self->next_seen.count = self->entered.count = self->left.count = 0;
    for (watcher *own = watcher_at(self, 0), *end = own + self->watchers.count; own < end; own++) {
        const size_t first = own->seen_count ? own->first_seen : next_old, listed = self->next_seen.count;
        if (own + 8 < end && own[8].state == HAS_LOOKED)
            PREFETCH(items_of(&self->fresh) + own[8].first_fresh);
        lose(self, next_old, first);
        next_old = first + own->seen_count;
        if (own->state == HAS_LOOKED)
            list_looked(self, own, first, next_old);
        else if (own->state == IS_INVALID)
            lose(self, first, next_old);
        else
            keep(self, own, first, next_old);
        own->first_seen = (uint32_t)listed;
        own->seen_count = (uint32_t)(self->next_seen.count - listed);
        if (own->age && (own->state == WAITS || own->state == HAS_LOOKED)) {
            deferred++;
            deferred_rays += own->ray_count == UNKNOWN_RAYS ? 0 : own->ray_count;
            oldest = own->age > oldest ? own->age : oldest;
        }
    }
    lose(self, next_old, self->seen.count);
    self->deferred_count = max_size(deferred, (size_t)((double)deferred_rays * min_d(pairs_per_ray, 1)));
    self->oldest_age = oldest;
}

// What has just been made becomes the state.
static void turn_over(volley_sight *self) {
    const sighting_list seen = self->seen;
    const watcher_list watchers = self->last_watchers;
    const roll targets = self->targets.last;
    self->seen = self->next_seen;
    self->next_seen = seen;
    self->last_watchers = self->watchers;
    self->watchers = watchers;
    self->targets.last = self->targets.now;
    self->targets.now = targets;
}

bool vl_sight_compare(volley_sight *self) {
    const volley_allocator *allocator = &self->space.allocator;
    const size_t fresh = min_size(atomic_load_explicit(&self->fresh_count, memory_order_relaxed), self->fresh_room);
    // All the lists grow together, so that they stop growing after the first frames.
    const size_t room = fresh + max_size(fresh, self->seen.count) + 1;
    sighting_list *lists[] = {&self->next_seen, &self->seen, &self->entered, &self->left};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (!vl_buffer_reserve(allocator, &lists[i]->items, room, sizeof(volley_sighting)) ||
            (i < 2 && is_graded(self) && !vl_buffer_reserve(allocator, &lists[i]->grades, room, sizeof(volley_grade))))
            return false;
    list_all(self);
    turn_over(self);
    self->has_grades = is_graded(self);
    self->last_invalid_count = self->invalid_count;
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
                                  self->has_grades ? self->seen.grades.data : NULL,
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

// ---- A saved game

// Every target's points count as changed, so that the next call checks each sighting that it keeps.
static void list_restored(volley_sight *self, const volley_grade *grades) {
    const volley_sighting *seen = items_of(&self->next_seen);
    uint64_t *targets = self->targets.now.entries.data;
    watcher *own = NULL;
    self->watchers.count = 0;
    for (size_t i = 0; i < self->next_seen.count; i++) {
        if (!own || own->id != seen[i].observer)
            *(own = watcher_at(self, self->watchers.count++)) =
                (watcher){.id = seen[i].observer, .first_seen = (uint32_t)i, .ray_count = UNKNOWN_RAYS};
        own->seen_count++;
        own->age = grades && grades[i].age > own->age ? grades[i].age : own->age;
        targets[i] = (uint64_t)seen[i].target << 32 | UINT32_MAX;
    }
    vl_sort_keys(targets, self->targets.now.count = self->next_seen.count);
}

static volley_status restore(volley_sight *self, const volley_sighting *seen, const volley_grade *grades,
                             size_t count) {
    const volley_allocator *allocator = &self->space.allocator;
    if (count > INT32_MAX)
        return VOLLEY_ERROR_TOO_LARGE;
    if (!vl_buffer_reserve(allocator, &self->targets.now.entries, count, sizeof(uint64_t)) ||
        !vl_buffer_reserve(allocator, &self->watchers.items, count, sizeof(watcher)) ||
        !vl_buffer_reserve(allocator, &self->next_seen.items, count, sizeof *seen) ||
        (grades && !vl_buffer_reserve(allocator, &self->next_seen.grades, count, sizeof *grades)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    uint64_t *keys = self->targets.now.entries.data;
    for (size_t i = 0; i < count; i++)
        keys[i] = pair_key(&seen[i]);
    vl_sort_keys(keys, count);
    for (size_t i = 1; i < count; i++)
        if (keys[i] == keys[i - 1])
            return VOLLEY_ERROR_DUPLICATE;
    for (size_t i = 0; i < count; i++) {
        const size_t place = vl_lower_bound(keys, count, pair_key(&seen[i]));
        items_of(&self->next_seen)[place] = seen[i];
        if (grades)
            grades_of(&self->next_seen)[place] = grades[i];
    }
    self->next_seen.count = count;
    list_restored(self, grades ? grades_of(&self->next_seen) : NULL);
    turn_over(self);
    self->entered.count = self->left.count = self->last_invalid_count = self->deferred_count = 0;
    self->oldest_age = 0;
    self->has_grades = grades;
    return VOLLEY_OK;
}

volley_status volley_sight_restore_graded(volley_sight *sight, const volley_sighting *seen, const volley_grade *grades,
                                          size_t count) {
    if (!sight || (count && !seen))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_job_reserve(&sight->space.job, NULL));
    volley_status status = restore(sight, seen, grades, count);
    vl_job_abandon(&sight->space.job);
    return status;
}

volley_status volley_sight_restore(volley_sight *sight, const volley_sighting *seen, size_t count) {
    return volley_sight_restore_graded(sight, seen, NULL, count);
}
