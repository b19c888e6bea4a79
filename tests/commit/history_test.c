// Seeded histories of every kind of edit, held to the brute force after each commit.
#include "allocator.h"
#include "checks.h"
#include "digest.h"
#include <stdlib.h>
#include <string.h>

enum { LASTING = 16, HELD = 32 }; // The digest names the first objects, so those are never removed

static void edit_at_random(model *self, int place) {
    model_object *object = &self->objects[place];
    volley_object_desc *desc = &object->desc;
    volley_edits *edits = volley_world_edits(self->world);
    volley_array handle = VOLLEY_REPEAT(&object->handle);
    const model_shape *shape =
        &self->shapes[random_below(&self->random, 8) ? random_below(&self->random, MESH)
                                                     : random_below(&self->random, MODEL_SHAPES)];
    uint32_t choice = random_below(&self->random, 12);
    if (!object->shape) {
        model_add(self, place, shape);
    } else if (choice < 2 && place >= LASTING) {
        MUST(volley_edits_remove(edits, 1, handle));
        object->shape = NULL;
    } else if (choice < 5) {
        volley_vec3 step = random_vec3(&self->random, -2, 2);
        desc->position = choice == 4 ? random_vec3(&self->random, -self->spread, self->spread)
                                     : (volley_vec3){desc->position.x + step.x, desc->position.y + step.y,
                                                     desc->position.z + step.z};
        desc->rotation = choice == 3 ? desc->rotation : random_rotation(&self->random);
        MUST(volley_edits_set_poses(edits, 1, handle, VOLLEY_REPEAT(&desc->position),
                                    choice == 3 ? VOLLEY_NO_ARRAY : VOLLEY_REPEAT(&desc->rotation)));
    } else if (choice < 7) {
        const volley_vec3 one = {1, 1, 1};
        object->shape = choice == 6 ? shape : object->shape;
        desc->scale = random_scale(&self->random, object->shape);
        MUST(volley_edits_set_scales(edits, 1, handle, VOLLEY_REPEAT(&one)));
        MUST(volley_edits_set_shapes(edits, 1, handle, VOLLEY_REPEAT(&object->shape->shape)));
        MUST(volley_edits_set_scales(edits, 1, handle, VOLLEY_REPEAT(&desc->scale)));
    } else if (choice == 7) {
        desc->contents = random_below(&self->random, 4);
        MUST(volley_edits_set_contents(edits, 1, handle, VOLLEY_REPEAT(&desc->contents)));
    } else if (choice == 8) {
        bool enabled = random_below(&self->random, 4);
        desc->flags = (desc->flags & ~VOLLEY_OBJECT_DISABLED) | (enabled ? 0 : VOLLEY_OBJECT_DISABLED);
        MUST(volley_edits_set_enabled(edits, 1, handle, VOLLEY_REPEAT(&enabled)));
    } else if (choice == 9) {
        desc->flags ^= VOLLEY_OBJECT_LEVEL;
        MUST(volley_edits_set_flags(edits, 1, handle, VOLLEY_REPEAT(&desc->flags)));
    } else if (choice == 10) {
        desc->entity = random_below(&self->random, 64);
        MUST(volley_edits_set_entities(edits, 1, handle, VOLLEY_REPEAT(&desc->entity)));
    } else {
        desc->velocity = random_vec3(&self->random, -20, 20);
        MUST(volley_edits_set_velocities(edits, 1, handle, VOLLEY_REPEAT(&desc->velocity)));
    }
}

static void aim_at(model *self, const volley_view *in, volley_vec3 spot, int kind) {
    body mover;
    volley_sweep sweep = random_sweep(self, kind, &mover);
    volley_vec3 offset = random_vec3(&self->random, -7, 7);
    sweep.start = (volley_vec3){spot.x + offset.x, spot.y + offset.y, spot.z + offset.z};
    sweep.end = spot;
    volley_hit hit = volley_trace_sweep(in, &sweep);
    check_trace(self->objects, NULL, in, &sweep, &mover, &hit);
}

static void run_history(uint64_t seed, volley_isa isa, bool holds_views) {
    ledger memory = {0};
    volley_allocator allocator = ledger_allocator(&memory);
    model *self = model_create(
        seed, 30, &(volley_world_desc){.size = sizeof(volley_world_desc), .allocator = &allocator, .isa = isa});
    const volley_view *held[HELD] = {model_fill(self, LASTING)};
    uint64_t digests[HELD] = {digest_queries(self, held[0], NULL, 1, 6, false)};
    for (int tick = 0; tick < 150; tick++) {
        int count = tick % 25 == 3 ? 1500 : 1 + (int)random_below(&self->random, 40), place = 0;
        volley_vec3 before = {0, 0, 0};
        for (int i = 0; i < count; i++) {
            place = (int)random_below(&self->random, MODEL_OBJECTS);
            before = self->objects[place].desc.position;
            edit_at_random(self, place);
        }
        for (int i = LASTING; tick % 50 == 40 && i < MODEL_OBJECTS; i++)
            if (self->objects[i].shape) {
                MUST(volley_world_remove(self->world, self->objects[i].handle));
                self->objects[i].shape = NULL;
            }
        const volley_view *in = commit_and_view(self->world);
        for (int kind = 0; kind <= 1 + tick % 5; kind += 1 + tick % 5) {
            aim_at(self, in, before, kind);
            aim_at(self, in, self->objects[place].desc.position, kind);
        }
        check_neighbours(self, self->objects, in);
        if (self->objects[place].shape && self->objects[place].shape->kind < MESH)
            check_first_collision(self, self->objects, in, &self->objects[place], tick % 2);
        uint32_t replaced = holds_views ? random_below(&self->random, HELD) : 0;
        cr_assert(!held[replaced] || digest_queries(self, held[replaced], NULL, 1, 6, false) == digests[replaced],
                  "an old view changed");
        volley_view_release(held[replaced]);
        held[replaced] = holds_views && tick % 3 ? in : NULL;
        digests[replaced] = digest_queries(self, in, NULL, 1, 6, false);
        if (!held[replaced])
            volley_view_release(in);
    }
    for (int i = 0; i < HELD; i++)
        volley_view_release(held[i]);
    model_destroy(self);
    cr_assert_eq(memory.bytes, 0);
}

Test(history, in_place) {
    run_history(1, VOLLEY_ISA_BEST, false);
}
Test(history, with_views_held) {
    run_history(2, VOLLEY_ISA_BEST, true);
}
Test(history, with_scalar_kernels) {
    run_history(3, VOLLEY_ISA_SCALAR, true);
}
