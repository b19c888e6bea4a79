#include "support/program.h"
#include "workload/parts.h"

#include <stdlib.h>

// Every form gets the same requests, carried along with the level.
static void change_form(workload *self) {
    self->reformed = allocate(1, sizeof *self->reformed);
    pose motion = level_reform(self->reformed, self->level, self->spec.form);
    self->level = self->reformed;
    const volley_vec3 unscaled = {1, 1, 1};
    placed_box transform = place_box(motion, unscaled), turn = place_box((pose){.rotation = motion.rotation}, unscaled);
    size_t frames = self->spec.frame_count;
    for (size_t i = 0; self->segments && i < frames * self->spec.request_count; i++)
        self->segments[i] = (segment){transform_point(&transform, self->segments[i].start),
                                      transform_point(&transform, self->segments[i].end)};
    for (size_t i = 0; i < frames * self->person_count; i++)
        self->people[i] =
            (person){transform_point(&transform, self->people[i].eye), transform_point(&turn, self->people[i].facing)};
    for (size_t i = 0; i < (objects_move(self) ? frames : 1) * self->object_count; i++)
        self->poses[i] = (pose){transform_point(&transform, self->poses[i].position),
                                quat_then(self->poses[i].rotation, motion.rotation)};
    for (size_t i = 0; i < IGNORED_COUNT; i++)
        self->ignored[i] = transform_point(&transform, self->ignored[i]);
}

void workload_create(workload *self, const workload_spec *spec, const level *level, uint64_t seed) {
    generator random = {seed};
    *self = (workload){*spec, level, .answer_count = spec->request_count};
    if (spec->pattern == PATTERN_CAPTURED) {
        make_captured(self);
        return;
    }
    self->spec.half_extents = vec3_scaled(spec->half_extents, level->unit);
    self->spec.radius *= level->unit;
    self->spec.move_length *= level->unit;
    if (!has_trait(self, TRAIT_UPDATE))
        self->segments = allocate((size_t)spec->request_count * spec->frame_count, sizeof *self->segments);
    if (spec->pattern == PATTERN_SIGHT)
        make_sight(self, &random);
    else if (spec->pattern == PATTERN_LIDAR)
        make_lidar(self, &random);
    else if (spec->pattern == PATTERN_WALK)
        make_walk(self, &random);
    else
        make_segments(self, &random);
    make_objects(self, &random);
    if (spec->form != FORM_AS_GIVEN)
        change_form(self);
}

void workload_destroy(workload *self) {
    if (self->reformed)
        level_close(self->reformed);
    free(self->reformed);
    free(self->segments);
    free(self->people);
    free(self->pairs);
    free(self->sizes);
    free(self->poses);
}

uint64_t workload_stored_items(const workload_spec *spec) {
    uint64_t moving = spec->job == NEIGHBOURS ? 0 : spec->box_count;
    if (spec->traits & TRAIT_BODIES)
        moving += count_people(spec);
    return spec->frame_count * (spec->request_count + moving);
}
