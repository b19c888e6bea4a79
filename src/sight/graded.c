// Graded sight, and sight under a budget. Each pair in view keeps its last answer and that answer's age. Its urgency is
// its age times a weight that has a floor, so a pair that waits outranks all that do not, in time.
#include "core/elementary.h"
#include "core/sort.h"
#include "sight/sight.h"

// A pair weighs this much more if its target was seen, and up to this much more again for being near.
#define SEEN_WEIGHT 2
#define NEAR_WEIGHT 4

typedef struct pair_answer {
    uint64_t key;
    uint32_t pair, in_view; // Its place among this call's pairs, and the points to trace
    volley_grade grade;
} pair_answer;

static pair_answer *answers_of(const buffer *list) {
    return list->data;
}

static double weight_of(const volley_observer *observer, const volley_target *target, uint32_t in_view, bool was_seen) {
    double distance = length(sub(widen(target->points[lowest_bit(in_view)]), widen(observer->eye))),
           range = max_f(observer->range, observer->near_range),
           nearness = observer->range > 0 ? max_d(1 - distance / range, 0) : 0;
    return (1.0 + observer->urgency) * (was_seen ? SEEN_WEIGHT : 1) * (1 + (NEAR_WEIGHT - 1) * nearness);
}

typedef struct merge {
    volley_sight *sight;
    size_t next_answer, next_seen; // Of the last call
} merge;

static volley_grade last_grade(merge *self, uint64_t key) {
    const pair_answer *old = answers_of(&self->sight->last_answers);
    while (self->next_answer < self->sight->last_answer_count && old[self->next_answer].key < key)
        self->next_answer++;
    volley_grade grade = {0};
    if (self->next_answer < self->sight->last_answer_count && old[self->next_answer].key == key)
        grade = old[self->next_answer].grade;
    grade.age += grade.age < UINT32_MAX;
    return grade;
}

static const volley_sighting *seen_from(merge *self, uint64_t key) {
    const volley_sighting *old = self->sight->seen.items.data;
    while (self->next_seen < self->sight->seen.count && pair_key(&old[self->next_seen]) < key)
        self->next_seen++;
    return self->next_seen < self->sight->seen.count ? &old[self->next_seen] : NULL;
}

// Until it is traced, a pair has what it saw before of the points that are still in view.
static void list_pair(merge *last, const volley_observer *observer, size_t pair) {
    volley_sight *self = last->sight;
    const volley_target *target = target_at(self, (uint32_t)((const uint64_t *)self->pairs.data)[pair]);
    uint32_t *points = (uint32_t *)self->points_seen.data + pair, in_view = *points, bits;
    if (!in_view)
        return;
    uint64_t key = (uint64_t)observer->id << 32 | target->id;
    const volley_sighting *before = seen_from(last, key);
    *points &= before && pair_key(before) == key ? before->points : 0;
    volley_grade grade = last_grade(last, key);
    float urgency = self->deadline ? (float)(grade.age * weight_of(observer, target, in_view, *points != 0)) : 0;
    memcpy(&bits, &urgency, sizeof bits);
    ((uint64_t *)self->urgent.data)[self->urgent_count++] = (uint64_t)~bits << 32 | self->answer_count;
    answers_of(&self->answers)[self->answer_count++] = (pair_answer){key, (uint32_t)pair, in_view, grade};
}

bool vl_sight_order_pairs(volley_sight *self) {
    const volley_allocator *allocator = &self->space.allocator;
    size_t most = self->pair_count + self->seen.count;
    if (!vl_buffer_reserve(allocator, &self->answers, most, sizeof(pair_answer)) ||
        !vl_buffer_reserve(allocator, &self->last_answers, most, sizeof(pair_answer)) ||
        !vl_buffer_reserve(allocator, &self->urgent, most, sizeof(uint64_t)) ||
        !vl_buffer_reserve(allocator, &self->grades, most, sizeof(volley_grade)))
        return false;
    merge last = {self};
    self->answer_count = self->urgent_count = 0;
    for (size_t rank = 0; rank < self->frame.observer_count; rank++) {
        const volley_observer *observer = observer_at(self, rank);
        const view_cone *own = (const view_cone *)self->view_cones.data + rank;
        for (size_t pair = own->first_pair; pair < own->first_pair + own->pair_count; pair++)
            list_pair(&last, observer, pair);
        for (const volley_sighting *kept;
             observer->flags == VOLLEY_OBSERVER_SITS_OUT && (kept = seen_from(&last, (uint64_t)observer->id << 32)) &&
             kept->observer == observer->id;
             last.next_seen++)
            answers_of(&self->answers)[self->answer_count++] =
                (pair_answer){pair_key(kept), .grade = last_grade(&last, pair_key(kept))};
    }
    if (self->deadline)
        vl_sort_keys(self->urgent.data, self->urgent_count);
    return true;
}

static void grade_pair(volley_sight *self, pair_answer *answer, const float *lights) {
    uint64_t pair = ((const uint64_t *)self->pairs.data)[answer->pair];
    const volley_observer *observer = observer_at(self, pair >> 32);
    const volley_target *target = target_at(self, (uint32_t)pair);
    double light = 0, distance = INFINITY, angle = INFINITY;
    uint32_t seen = 0;
    FOR_EACH_BIT (point, answer->in_view) {
        if (*lights++ == 0)
            continue;
        vec offset = sub(widen(target->points[point]), widen(observer->eye));
        seen |= 1u << point;
        light += lights[-1];
        distance = min_d(distance, length(offset));
        angle = min_d(angle, angle_between(widen(observer->facing), offset));
    }
    ((uint32_t *)self->points_seen.data)[answer->pair] = seen;
    answer->grade = !seen ? (volley_grade){0}
                          : (volley_grade){(float)count_bits(seen) / (float)target->point_count,
                                           (float)(light / count_bits(seen)), (float)distance, (float)angle};
}

static void trace_rays(const volley_sight *self, run *run, const volley_ray *rays, size_t count, float *lights) {
    uint8_t outcomes[LIGHT_RAYS_AT_ONCE];
    volley_query query = volley_any_rays(rays, count, outcomes);
    (void)vl_run_requests(run, &query, NULL, 0, count);
    for (size_t i = 0; i < count; i++) {
        lights[i] = outcomes[i] == VOLLEY_CLEAR ? 1.0f : 0.0f;
        if (outcomes[i] != VOLLEY_CLEAR || !(self->frame.flags & VOLLEY_SIGHT_GRADED))
            continue;
        volley_light_ray ray = {rays[i].start, rays[i].end, 0, rays[i].filter, self->frame.threshold};
        ray.filter.flags = self->frame.filter_flags | VOLLEY_MASK_TARGET;
        lights[i] = vl_light_along(run, &ray);
    }
}

void vl_sight_grade_pairs(void *sight, uint32_t slice) {
    volley_sight *self = sight;
    if (slice && self->deadline && vl_clock() >= self->deadline)
        return;
    const uint64_t *urgent = self->urgent.data;
    run run = workspace_run(&self->space);
    size_t end = min_size((slice + 1) * (size_t)URGENT_PER_SLICE, self->urgent_count);
    for (size_t first = slice * (size_t)URGENT_PER_SLICE, next = first; first < end;) {
        static_assert(LIGHT_RAYS_AT_ONCE >= VOLLEY_MAX_TARGET_POINTS, "A pair's rays are traced together");
        volley_ray rays[LIGHT_RAYS_AT_ONCE];
        float lights[LIGHT_RAYS_AT_ONCE];
        size_t count = 0;
        for (; next < end; next++) {
            const pair_answer *answer = answers_of(&self->answers) + (uint32_t)urgent[next];
            if (count + count_bits(answer->in_view) > LIGHT_RAYS_AT_ONCE)
                break;
            uint64_t pair = ((const uint64_t *)self->pairs.data)[answer->pair];
            FOR_EACH_BIT (point, answer->in_view) {
                rays[count] = ray_of(self, observer_at(self, pair >> 32));
                rays[count].filter.flags |= self->frame.flags & VOLLEY_SIGHT_GRADED ? VOLLEY_SKIP_TRANSLUCENT : 0;
                aim_ray(&rays[count++], target_at(self, (uint32_t)pair), (uint32_t)point);
            }
        }
        trace_rays(self, &run, rays, count, lights);
        for (count = 0; first < next; first++) {
            pair_answer *answer = answers_of(&self->answers) + (uint32_t)urgent[first];
            grade_pair(self, answer, lights + count);
            count += count_bits(answer->in_view);
        }
    }
    vl_workspace_count(&self->space, &run.stats);
}

void vl_sight_list_grades(volley_sight *self) {
    self->oldest_age = self->deferred_count = self->last_answer_count = 0;
    self->has_grades = is_graded(self);
    if (!self->has_grades)
        return;
    const volley_sighting *seen = self->seen.items.data;
    size_t graded = 0;
    for (const pair_answer *each = answers_of(&self->answers); each < answers_of(&self->answers) + self->answer_count;
         each++) {
        if (graded < self->seen.count && pair_key(&seen[graded]) == each->key)
            ((volley_grade *)self->grades.data)[graded++] = each->grade;
        self->deferred_count += each->in_view && each->grade.age;
        self->oldest_age = each->in_view && each->grade.age > self->oldest_age ? each->grade.age : self->oldest_age;
    }
    assert(graded == self->seen.count);
    buffer spare = self->last_answers;
    self->last_answers = self->answers;
    self->last_answer_count = self->answer_count;
    self->answers = spare;
}
