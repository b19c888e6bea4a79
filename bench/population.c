#include "population.h"
#include "support/program.h"

#include <stdlib.h>

enum { IGNORED_HALF_WIDTH = 48 };

static void add_level(population *self) {
    const level *level = self->work->level;
    for (uint32_t i = 0; i < level->object_count; i++) {
        volley_object_desc desc = level->objects[i];
        if (has_trait(self->work, TRAIT_FILTERED) && !desc.entity)
            desc.entity = level->last_entity + 1;
        require(volley_world_add(self->world, &desc, NULL), "the level");
    }
}

// Every capsule has the same size, so they share a shape as a game's people would.
static void add_objects(population *self, volley_shape *cube) {
    const workload *work = self->work;
    volley_shape *capsule = NULL;
    for (uint32_t i = 0; i < work->object_count; i++) {
        volley_vec3 size = work->sizes[i];
        volley_object_desc desc = {.size = sizeof desc,
                                   .shape = cube,
                                   .position = work->poses[i].position,
                                   .rotation = work->poses[i].rotation,
                                   .scale = size};
        if (i >= work->spec.box_count)
            desc.entity = person_entity(work, i - work->spec.box_count);
        if (is_capsule(work, i)) {
            if (!capsule)
                require(volley_shape_create_capsule(NULL, size.x, size.z - size.x, &capsule), "a body");
            desc.shape = capsule;
            desc.scale = (volley_vec3){1, 1, 1};
        }
        require(volley_world_add(self->world, &desc, &self->objects[i]), "an object");
    }
    volley_shape_release(capsule);
}

static void add_ignored(population *self, volley_shape *cube) {
    float half = IGNORED_HALF_WIDTH * self->work->level->unit;
    for (size_t i = 0; i < IGNORED_COUNT; i++) {
        volley_object_desc desc = {
            .size = sizeof desc, .shape = cube, .position = self->work->ignored[i], .scale = {half, half, half}};
        require(volley_world_add(self->world, &desc, &self->ignored[i]), "an ignored box");
    }
}

void population_create(population *self, const workload *work, const volley_world_desc *desc) {
    *self = (population){work, .objects = allocate(work->object_count, sizeof *self->objects)};
    volley_shape *cube;
    require(volley_world_create(desc, &self->world), "the world");
    require(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube), "a box");
    if (work->spec.job != NEIGHBOURS)
        add_level(self);
    add_objects(self, cube);
    if (has_trait(work, TRAIT_FILTERED))
        add_ignored(self, cube);
    volley_shape_release(cube);
    require(volley_world_commit(self->world), "commit");
}

void population_destroy(population *self) {
    volley_world_destroy(self->world);
    free(self->objects);
}

void population_move(const population *self, uint32_t frame) {
    const pose *poses = frame_poses(self->work, frame);
    require(volley_edits_set_poses(volley_world_edits(self->world), self->work->object_count,
                                   VOLLEY_ARRAY(self->objects), VOLLEY_MEMBER(poses, position),
                                   VOLLEY_MEMBER(poses, rotation)),
            "poses");
    require(volley_world_commit(self->world), "commit");
}
