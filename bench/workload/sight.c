// Observers and targets who walk, and the pairs of them that are traced.
#include "support/program.h"
#include "workload/parts.h"

#include <stdlib.h>

enum { TARGETS_EACH = 16, TARGETS_PER_OBSERVER = 4, TARGETS_PER_LOOKOUT = 16 };

// With TRAIT_UPDATE every observer looks for every target, so both grow with the root of the requests.
uint32_t count_observers(const workload_spec *spec) {
    return spec->traits & TRAIT_UPDATE ? (uint32_t)ceil(sqrt(spec->request_count))
                                       : (spec->request_count + TARGETS_EACH - 1) / TARGETS_EACH;
}

uint32_t count_people(const workload_spec *spec) {
    return count_observers(spec) * (1u + (spec->traits & TRAIT_UPDATE ? TARGETS_PER_LOOKOUT : TARGETS_PER_OBSERVER));
}

// Each observer draws its targets at random from those in range, without repeats while there are enough.
static void choose_targets(const workload *self, generator *random, const walker *observers, const walker *targets,
                           uint32_t target_count, uint32_t *chosen) {
    uint32_t *in_range = allocate(target_count, sizeof *in_range), left = 0;
    for (uint32_t i = 0; i < self->spec.request_count; i++) {
        for (uint32_t target = 0, refill = i % TARGETS_EACH == 0 || !left; refill && target < target_count; target++) {
            left = target ? left : 0;
            if (vec3_distance(observers[i / TARGETS_EACH].at, targets[target].at) <= self->spec.move_length)
                in_range[left++] = target;
        }
        uint32_t drawn = random_below(random, left);
        chosen[i] = left ? in_range[drawn] : random_below(random, target_count);
        if (left)
            in_range[drawn] = in_range[--left];
    }
    free(in_range);
}

static void make_pairs(workload *self, generator *random, const walker *walkers) {
    uint32_t observers = self->observer_count, targets = self->person_count - observers;
    bool is_every_pair = has_trait(self, TRAIT_UPDATE);
    self->answer_count = is_every_pair ? observers * targets : self->spec.request_count;
    self->pairs = allocate(self->answer_count, sizeof *self->pairs);
    uint32_t *chosen = allocate(self->spec.request_count, sizeof *chosen);
    if (!is_every_pair)
        choose_targets(self, random, walkers, walkers + observers, targets, chosen);
    for (uint32_t i = 0; i < self->answer_count; i++)
        self->pairs[i] = is_every_pair ? (sight_pair){i / targets, observers + i % targets}
                                       : (sight_pair){i / TARGETS_EACH, observers + chosen[i]};
    free(chosen);
}

void make_sight(workload *self, generator *random) {
    self->observer_count = count_observers(&self->spec);
    self->person_count = count_people(&self->spec);
    size_t count = self->person_count, requests = self->spec.request_count;
    walker *walkers = allocate(count, sizeof *walkers);
    for (size_t i = 0; i < count; i++) {
        walkers[i] = random_person(self->level, random);
        walkers[i].swerves = has_trait(self, TRAIT_SWERVING);
    }
    make_pairs(self, random, walkers);
    self->people = allocate(count * self->spec.frame_count, sizeof *self->people);
    for (size_t frame = 0; frame < self->spec.frame_count; frame++) {
        for (size_t i = 0; i < count; i++)
            self->people[frame * count + i] = (person){walkers[i].at, walkers[i].way};
        for (size_t i = 0; self->segments && i < requests; i++)
            self->segments[frame * requests + i] =
                (segment){walkers[self->pairs[i].observer].at, walkers[self->pairs[i].target].at};
        for (uint32_t step = 0; step < self->spec.steps_per_frame; step++)
            walk(self->level, random, walkers, count);
    }
    // The ignored boxes stand on the first frame's rays, so that a list that had no effect would change answers.
    for (uint32_t i = 0; has_trait(self, TRAIT_FILTERED) && i < IGNORED_COUNT; i++) {
        segment ray = answer_segment(self, 0, random_below(random, self->answer_count));
        self->ignored[i] = vec3_plus(ray.start, vec3_minus(ray.end, ray.start), 0.5f);
    }
    free(walkers);
}
