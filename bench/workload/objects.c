// The objects that a workload adds to its level: boxes that wander and spin, and people's bodies.
#include "support/program.h"
#include "workload/parts.h"

#include <stdlib.h>

enum { BODY_HALF_WIDTH = 15, BOX_BODY_HALF_DEPTH = 9, BODY_HALF_HEIGHT = 32 };

static volley_quat spun(volley_quat q, float angle) {
    float s = sinf(angle / 2), c = cosf(angle / 2), size = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return (volley_quat){(c * q.x - s * q.y) / size, (c * q.y + s * q.x) / size, (c * q.z + s * q.w) / size,
                         (c * q.w - s * q.z) / size};
}

static void make_boxes(workload *self, generator *random, size_t frames) {
    size_t count = self->spec.box_count, stride = self->object_count;
    walker *walkers = allocate(count, sizeof *walkers);
    for (size_t i = 0; i < count; i++) {
        float draws[8];
        for (int k = 0; k < 8; k++)
            draws[k] = random_between(random, -1, 1);
        walkers[i] = random_walker(self->level, random, EYE_HEIGHT + 32 * draws[7]);
        self->sizes[i] =
            vec3_scaled((volley_vec3){10 + 6 * draws[0], 10 + 6 * draws[1], 10 + 6 * draws[2]}, self->level->unit);
        self->poses[i] = (pose){walkers[i].at, spun((volley_quat){draws[3], draws[4], draws[5], draws[6]}, 0)};
    }
    for (size_t frame = 1; frame < frames; frame++) {
        walk(self->level, random, walkers, count);
        for (size_t i = 0; i < count; i++)
            self->poses[frame * stride + i] =
                (pose){walkers[i].at, spun(self->poses[(frame - 1) * stride + i].rotation, 2 * DEGREE)};
    }
    free(walkers);
}

// A body holds its person's eye. A box turns to face the way that they walk.
static void make_body(workload *self, uint32_t person_index) {
    uint32_t object = body_of(self, person_index);
    bool is_round = is_capsule(self, object);
    volley_vec3 half = {is_round ? BODY_HALF_WIDTH : BOX_BODY_HALF_DEPTH, BODY_HALF_WIDTH, BODY_HALF_HEIGHT};
    volley_vec3 to_centre = {0, 0, BODY_HALF_HEIGHT - EYE_HEIGHT};
    self->sizes[object] = vec3_scaled(half, self->level->unit);
    for (uint32_t frame = 0; frame < self->spec.frame_count; frame++) {
        const person *now = &frame_people(self, frame)[person_index];
        self->poses[(size_t)frame * self->object_count + object] =
            (pose){vec3_plus(now->eye, to_centre, self->level->unit),
                   spun((volley_quat){0, 0, 0, 1}, is_round ? 0 : atan2f(now->facing.y, now->facing.x))};
    }
}

void make_objects(workload *self, generator *random) {
    uint32_t body_count = has_trait(self, TRAIT_BODIES) ? self->person_count : 0;
    self->object_count = self->spec.box_count + body_count;
    size_t frames = objects_move(self) ? self->spec.frame_count : 1;
    self->sizes = allocate(self->object_count, sizeof *self->sizes);
    self->poses = allocate(self->object_count * frames, sizeof *self->poses);
    make_boxes(self, random, frames);
    for (uint32_t i = 0; i < body_count; i++)
        make_body(self, i);
}
