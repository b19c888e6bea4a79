// Running out of memory at every point, and not allocating at all once warm.
#include "allocator.h"
#include "checks.h"
#include "digest.h"

enum { MOVERS = 400 };

typedef struct game {
    model *model;
    volley_batch *batch;
    volley_sight *sight;
    volley_queue *queue;
    volley_object_desc descs[MOVERS];
    volley_object movers[MOVERS];
    volley_observer observers[MOVERS];
    volley_target targets[MOVERS];
    bool careful; // Checks after each failure that the world answers as before
    int failures;
} game;

static uint64_t digest_of(game *self) {
    const volley_view *in;
    MUST(volley_world_acquire_view(self->model->world, &in));
    uint64_t digest = digest_queries(self->model, in, NULL, 1, 12, false);
    volley_view_release(in);
    return digest;
}

// A call that runs out of memory must say so, change nothing, and work when it is tried again.
#define RETRIED(call)                                                                                                  \
    do {                                                                                                               \
        volley_status first = (call);                                                                                  \
        self->failures += first != VOLLEY_OK;                                                                          \
        cr_assert(first == VOLLEY_OK || (first == VOLLEY_ERROR_OUT_OF_MEMORY &&                                        \
                                         (!self->careful || digest_of(self) == digest) && (call) == VOLLEY_OK),        \
                  #call);                                                                                              \
    } while (0)

static void play_frame(game *self, int frame) {
    volley_world *in = self->model->world;
    uint64_t digest = self->careful ? digest_of(self) : 0;
    for (uint32_t i = 0; i < MOVERS; i++) {
        volley_vec3 *at = &self->descs[i].position;
        at->x += frame / 8 % 2 ? 0.5f : -0.5f;
        at->y = frame == 1 ? -at->y : at->y;
        self->observers[i] = (volley_observer){.id = i, .eye = *at, .range = 6, .entity = self->descs[i].entity};
        self->targets[i] = (volley_target){.id = i, .entity = self->descs[i].entity, .point_count = 1, .points = at};
    }
    volley_object *respawned = self->movers + frame % 10 * 20;
    if (frame == 0) {
        RETRIED(volley_edits_add(volley_world_edits(in), MOVERS, VOLLEY_ARRAY(self->descs), self->movers));
    } else {
        RETRIED(volley_edits_set_poses(volley_world_edits(in), MOVERS, VOLLEY_ARRAY(self->movers),
                                       VOLLEY_MEMBER(self->descs, position), VOLLEY_NO_ARRAY));
        RETRIED(volley_edits_remove(volley_world_edits(in), 20, VOLLEY_ARRAY(respawned)));
        RETRIED(volley_edits_add(volley_world_edits(in), 20, VOLLEY_ARRAY(self->descs + (respawned - self->movers)),
                                 respawned));
    }
    const volley_view *old = NULL, *now;
    if (frame % 2)
        MUST(volley_world_acquire_view(in, &old));
    RETRIED(volley_world_commit(in));
    volley_view_release(old);
    digest = self->careful ? digest_of(self) : 0;
    MUST(volley_world_acquire_view(in, &now));
    volley_sight_frame input = volley_sight_frame_of(self->observers, MOVERS, self->targets, MOVERS);
    RETRIED(volley_sight_update(self->sight, now, &input));
    for (uint32_t i = 0; i < MOVERS; i++)
        MUST(volley_queue_any_ray(self->queue, &(volley_ray){.start = self->descs[i].position, .key = i},
                                  &(volley_ticket){0}));
    RETRIED(volley_queue_run(self->queue, self->batch, now));
    cr_assert_eq(volley_queue_next_frame(self->queue, true), 0);
    volley_view_release(now);
}

static void begin_game(game *self, ledger *memory, size_t failing_call) {
    volley_allocator allocator = ledger_allocator(memory);
    self->model = model_create(6, 20, &(volley_world_desc){.size = sizeof(volley_world_desc), .allocator = &allocator});
    volley_view_release(model_fill(self->model, 16));
    for (uint32_t i = 0; i < MOVERS; i++)
        self->descs[i] = *OBJECT(.shape = self->model->shapes[i % 4].shape,
                                 .position = random_vec3(&self->model->random, -20, 20), .entity = 100 + i);
    memory->failing_call = failing_call ? memory->calls + failing_call : 0;
    uint64_t digest = digest_of(self);
    const volley_batch_desc desc = {.size = sizeof desc, .allocator = &allocator, .binning = VOLLEY_BIN_ALWAYS};
    RETRIED(volley_batch_create(&desc, &self->batch));
    RETRIED(volley_sight_create(&desc, &self->sight));
    RETRIED(volley_queue_create(&(volley_queue_desc){sizeof(volley_queue_desc), &allocator, MOVERS, 1}, &self->queue));
}

static void end_game(game *self) {
    volley_queue_destroy(self->queue);
    volley_sight_destroy(self->sight);
    volley_batch_destroy(self->batch);
    model_destroy(self->model);
}

Test(memory, each_allocation_of_a_game_fails_in_turn) {
    static game self;
    uint64_t expected = 0;
    for (size_t failing = 0;; failing++) {
        ledger memory = {0};
        self.careful = true;
        begin_game(&self, &memory, failing);
        for (int frame = 0; frame < 3; frame++)
            play_frame(&self, frame);
        expected = failing ? expected : digest_of(&self);
        cr_assert_eq(digest_of(&self), expected);
        end_game(&self);
        cr_assert_eq(memory.bytes, 0);
        if (memory.calls < memory.failing_call)
            break;
    }
    cr_assert_gt(self.failures, 30);
}

static volley_status make_something(int kind, const volley_allocator *allocator, volley_shape **shape) {
    static volley_vec3 points[300];
    static const float heights[9];
    static const volley_plane planes[] = {{{1, 1, 1}, 1}, {{-1, 0, 0}, 0}, {{0, -1, 0}, 0}, {{0, 0, -1}, 0}};
    generator random = {1};
    for (int i = 0; i < 300; i++)
        points[i] = random_vec3(&random, -1, 1);
    if (kind == 0)
        return volley_shape_create_mesh(allocator,
                                        &(volley_mesh_desc){.size = sizeof(volley_mesh_desc),
                                                            .vertices = VOLLEY_ARRAY(points),
                                                            .vertex_count = 300},
                                        shape);
    if (kind == 1)
        return volley_shape_create_brushes(allocator,
                                           &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, 4,
                                                                  VOLLEY_REPEAT((&(volley_brush){0, 4, 1, 0})), 40},
                                           shape);
    if (kind == 2)
        return volley_shape_create_heightfield(
            allocator, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), 3, 3, 1, 1, heights, NULL}, shape);
    if (kind == 3 && HAS_QHULL)
        return volley_shape_create_hull(
            allocator,
            &(volley_hull_desc){.size = sizeof(volley_hull_desc), .points = VOLLEY_ARRAY(points), .point_count = 20},
            shape);
    volley_world *made;
    volley_edits *edits = NULL;
    volley_status status =
        volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .allocator = allocator}, &made);
    status = status ? status : volley_edits_create(made, &edits);
    status = status ? status : volley_shape_create_sphere(allocator, 1, shape);
    status = status ? status : volley_edits_add(edits, 1, VOLLEY_REPEAT(OBJECT(.shape = *shape)), NULL);
    status = status ? status : volley_world_commit_lists(made, &edits, 1);
    volley_world_destroy(made);
    volley_edits_destroy(edits);
    return status;
}

Test(memory, each_allocation_of_a_shape_or_world_fails_in_turn) {
    for (int kind = 0; kind < 5; kind++)
        for (size_t failing = 1, done = 0; !done; failing++) {
            ledger memory = {.failing_call = failing};
            volley_allocator allocator = ledger_allocator(&memory);
            volley_shape *shape = NULL;
            volley_status status = make_something(kind, &allocator, &shape);
            done = memory.calls < failing;
            cr_assert_eq(status, done ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
            volley_shape_release(shape);
            cr_assert_eq(memory.bytes, 0);
        }
}

Test(memory, a_warm_frame_allocates_nothing) {
    static game self;
    ledger memory = {0};
    size_t warm = 0;
    begin_game(&self, &memory, 0);
    for (int frame = 0; frame < 300; frame++) {
        warm = frame == 40 ? memory.calls : warm;
        play_frame(&self, frame);
    }
    cr_assert_eq(memory.calls, warm);
    end_game(&self);
}
