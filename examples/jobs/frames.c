#include "frames.h"
#include "../example.h"

enum { CRATES = 10000, GUARDS = 500, RAYS = 8000, FRAMES = 20, SIDE = 4000 };

typedef struct game {
    const scheduler *host;
    volley_world *world;
    volley_batch *batch;
    volley_queue *queue;
    volley_sight *sight;
    volley_object crates[CRATES];
    volley_vec3 positions[CRATES];
    volley_observer guards[GUARDS];
    volley_target targets[CRATES];
    volley_ticket tickets[RAYS];
    uint64_t hash;
} game;

static void complete(const game *self, volley_job *job) {
    self->host->complete(job, self->host->callbacks.user);
    check(volley_job_status(job));
}

static void commit(game *self) {
    volley_job *job;
    if (!self->host->complete) {
        check(volley_world_commit(self->world));
        return;
    }
    check(volley_world_begin_commit(self->world, NULL, 0, &self->host->callbacks, &job));
    complete(self, job);
}

static void trace_and_look(game *self, const volley_view *view) {
    volley_sight_frame frame = volley_sight_frame_of(self->guards, GUARDS, self->targets, CRATES);
    volley_job *job;
    if (!self->host->complete) {
        check(volley_queue_run(self->queue, self->batch, view));
        check(volley_sight_update(self->sight, view, &frame));
        return;
    }
    check(volley_queue_begin(self->queue, self->batch, view, &self->host->callbacks, &job));
    complete(self, job);
    check(volley_sight_begin(self->sight, view, &frame, &self->host->callbacks, &job));
    complete(self, job);
}

static void mix(game *self, uint32_t value) {
    self->hash = (self->hash ^ value) * 0x100000001b3u;
}

static void run_frame(game *self) {
    for (int i = 0; i < CRATES; i++)
        self->positions[i].x += (float)(i % 7 - 3);
    check(volley_edits_set_poses(volley_world_edits(self->world), CRATES, VOLLEY_ARRAY(self->crates),
                                 VOLLEY_ARRAY(self->positions), VOLLEY_NO_ARRAY));
    commit(self);
    for (int i = 0; i < RAYS; i++)
        check(volley_queue_ray(self->queue,
                               &(volley_ray){.start = self->guards[i % GUARDS].eye, .end = self->positions[i]},
                               &self->tickets[i]));
    const volley_view *view;
    check(volley_world_acquire_view(self->world, &view));
    trace_and_look(self, view);
    volley_view_release(view);

    for (int i = 0; i < RAYS; i++) {
        volley_hit hit;
        check(volley_queue_get(self->queue, self->tickets[i], &hit, sizeof hit));
        mix(self, hit.object.index + (uint32_t)(hit.fraction * 0x1p30f));
    }
    (void)volley_queue_next_frame(self->queue, true);
    volley_sight_results results = {.size = sizeof results};
    check(volley_sight_get_results(self->sight, &results));
    for (size_t i = 0; i < results.entered_count; i++)
        mix(self, results.entered[i].observer * CRATES + results.entered[i].target);
}

void run_frames(const scheduler *host) {
    static game self;
    volley_batch_desc options = {.size = sizeof options, .workers = host->workers};
    volley_shape *crate;
    uint32_t random = 1;
    self.host = host;
    check(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .workers = host->workers},
                              &self.world));
    check(volley_batch_create(&options, &self.batch));
    check(volley_sight_create(&options, &self.sight));
    check(volley_queue_create(NULL, &self.queue));
    check(volley_shape_create_box(NULL, (volley_vec3){8, 8, 8}, &crate));
    for (uint32_t i = 0; i < CRATES; i++) {
        float x = random_up_to(&random, SIDE), y = random_up_to(&random, SIDE);
        self.positions[i] = (volley_vec3){x, y, 8};
        self.targets[i] = (volley_target){.id = i, .entity = i + 1, .point_count = 1, .points = &self.positions[i]};
        self.guards[i % GUARDS] = (volley_observer){.id = i % GUARDS, .eye = {y, x, 20}, .range = 200};
        check(volley_world_add(
            self.world, &(volley_object_desc){.size = sizeof(volley_object_desc), .shape = crate, .entity = i + 1},
            &self.crates[i]));
    }
    for (int frame = 0; frame < FRAMES; frame++)
        run_frame(&self);
    printf("%016llx\n", (unsigned long long)self.hash);

    if (host->stop)
        host->stop(host->callbacks.user);
    volley_shape_release(crate);
    volley_queue_destroy(self.queue);
    volley_sight_destroy(self.sight);
    volley_batch_destroy(self.batch);
    volley_world_destroy(self.world);
}
