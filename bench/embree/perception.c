#include "embree/perception.h"
#include "support/program.h"

#include <stdlib.h>

void perception_create(perception *self, const workload *work) {
    size_t pairs = work->answer_count, targets = work->person_count - work->observer_count;
    *self = (perception){work,
                         .coordinates = allocate(3 * targets, sizeof(float)),
                         .in_view = allocate(targets, 1),
                         .segments = allocate(pairs, sizeof(segment)),
                         .candidates = allocate(pairs, sizeof(uint32_t)),
                         .seen = allocate(pairs, sizeof(uint32_t)),
                         .seen_before = allocate(pairs, sizeof(uint32_t)),
                         .changed = allocate(pairs + 1, sizeof(uint32_t))};
}

void perception_destroy(perception *self) {
    free(self->coordinates);
    free(self->in_view);
    free(self->segments);
    free(self->candidates);
    free(self->seen);
    free(self->seen_before);
    free(self->changed);
}

// The loop has no branch or root, so that the compiler vectorises it. The cone is narrower than a half space.
static void mark_in_view(person observer, float range, const float *restrict coordinates, size_t count,
                         uint8_t *restrict in_view) {
    float cosine = cosf(FIELD_OF_VIEW / 2);
    for (size_t i = 0; i < count; i++) {
        volley_vec3 offset =
            vec3_minus((volley_vec3){coordinates[i], coordinates[count + i], coordinates[2 * count + i]}, observer.eye);
        float squared = vec3_dot(offset, offset), ahead = vec3_dot(offset, observer.facing);
        in_view[i] = (squared <= range * range) & (ahead * fabsf(ahead) >= cosine * cosine * squared);
    }
}

void perception_cull(perception *self, uint32_t frame) {
    const workload *work = self->work;
    const person *observers = frame_people(work, frame), *targets = observers + work->observer_count;
    uint32_t target_count = work->person_count - work->observer_count, count = 0, *candidates = self->candidates;
    for (uint32_t i = 0; i < target_count; i++) {
        self->coordinates[i] = targets[i].eye.x;
        self->coordinates[target_count + i] = targets[i].eye.y;
        self->coordinates[2 * target_count + i] = targets[i].eye.z;
    }
    for (uint32_t observer = 0; observer < work->observer_count; observer++) {
        uint32_t first = count, first_pair = observer * target_count;
        mark_in_view(observers[observer], work->spec.move_length, self->coordinates, target_count, self->in_view);
        for (uint32_t i = 0; i < target_count; i++) {
            candidates[count] = first_pair + i;
            count += self->in_view[i];
        }
        for (uint32_t i = first; i < count; i++)
            self->segments[i] = (segment){observers[observer].eye, targets[candidates[i] - first_pair].eye};
    }
    self->candidate_count = count;
}

void perception_settle(perception *self, const answer *answers) {
    uint32_t *before = self->seen, *now = self->seen_before, before_count = self->seen_count, count = 0, changes = 0;
    for (uint32_t i = 0; i < self->candidate_count; i++) {
        now[count] = self->candidates[i];
        count += !answers[i].found;
    }
    for (uint32_t i = 0, j = 0; i < count || j < before_count;) {
        uint32_t current = i < count ? now[i] : UINT32_MAX, earlier = j < before_count ? before[j] : UINT32_MAX;
        self->changed[changes] = current < earlier ? current : earlier;
        changes += current != earlier;
        i += current <= earlier;
        j += earlier <= current;
    }
    self->seen = now;
    self->seen_before = before;
    self->seen_count = count;
    self->changed_count = changes;
}

static int order_pairs(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

bool perception_sees(const perception *self, uint32_t pair) {
    return bsearch(&pair, self->seen, self->seen_count, sizeof pair, order_pairs) != NULL;
}
