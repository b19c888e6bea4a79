// Producers, workers, pools, commits and cancellations at once, for ThreadSanitizer. Every answer is checked too: a
// wall stands at x = 10 plus the commit's number, so each view has its own right answer.
#include "model.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES = 40,
    PRODUCERS = 3,
    WORKERS = 3,
    EDITORS = 2,
    RAYS_EACH = 700,
    CRATES = 300,
    JOB_SLOTS = 4,
    WATCHERS = 100
};

static volley_world *world;
static volley_shape *cube;
static volley_object wall;
static _Atomic(volley_job *) jobs[JOB_SLOTS];
static atomic_bool over;

// With a pool, every other job is a blocking call on it, while the workers go on trying the same job.
static volley_workers_desc shared = {.size = sizeof shared};

static void check(bool holds, const char *what) {
    if (!holds) {
        (void)fprintf(stderr, "stress: %s\n", what);
        abort();
    }
}

static pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    check(pthread_create(&thread, NULL, run, argument) == 0, "no thread");
    return thread;
}

static void *work(void *unused) {
    while (!atomic_load(&over)) {
        for (int slot = 0; slot < JOB_SLOTS; slot++)
            (void)volley_job_work(atomic_load(&jobs[slot]));
        sched_yield();
    }
    return unused;
}

static void finish(int slot, volley_job *job) {
    atomic_store(&jobs[slot], job);
    while (volley_job_work(job) != VOLLEY_DONE)
        sched_yield();
    MUST(volley_job_status(job));
}

typedef struct editor {
    volley_edits *edits;
    volley_object crates[CRATES];
    generator random;
} editor;

// Crates stay behind the rays' starts.
static void *edit(void *argument) {
    editor *self = argument;
    for (int i = 0; i < CRATES; i++) {
        volley_vec3 position = random_vec3(&self->random, -200, -10);
        if (self->crates[i].generation && random_below(&self->random, 8)) {
            MUST(volley_edits_set_poses(self->edits, 1, VOLLEY_REPEAT(&self->crates[i]), VOLLEY_REPEAT(&position),
                                        VOLLEY_NO_ARRAY));
            continue;
        }
        if (self->crates[i].generation)
            MUST(volley_edits_remove(self->edits, 1, VOLLEY_REPEAT(&self->crates[i])));
        MUST(volley_edits_add(self->edits, 1,
                              VOLLEY_REPEAT(OBJECT(.shape = cube, .position = position, .entity = 1u + (uint32_t)i)),
                              &self->crates[i]));
    }
    return NULL;
}

// One editor fills its list while the other's is being committed.
static void *commit(void *unused) {
    static editor editors[EDITORS];
    for (size_t i = 0; i < EDITORS; i++) {
        editors[i] = (editor){.random = {i}};
        MUST(volley_edits_create(world, &editors[i].edits));
    }
    for (uint32_t tick = 2; !atomic_load(&over); tick++) {
        pthread_t filling = start(edit, &editors[tick % EDITORS]);
        volley_job *job;
        MUST(volley_world_set_pose(world, wall, (volley_vec3){(float)(11 + tick % 1000), 0, 0},
                                   (volley_quat){0, 0, 0, 1}));
        if (shared.pool && tick % 2) {
            MUST(volley_world_commit_lists(world, &editors[(tick + 1) % EDITORS].edits, 1));
        } else {
            MUST(volley_world_begin_commit(world, &editors[(tick + 1) % EDITORS].edits, 1, NULL, &job));
            finish(0, job);
        }
        pthread_join(filling, NULL);
    }
    for (size_t i = 0; i < EDITORS; i++)
        volley_edits_destroy(editors[i].edits);
    return unused;
}

static const volley_view *latest_view(float *wall_x) {
    const volley_view *view;
    volley_view_info info = {.size = sizeof info};
    volley_status status;
    while ((status = volley_world_acquire_view(world, &view)) == VOLLEY_ERROR_BUSY)
        sched_yield();
    MUST(status);
    MUST(volley_view_get_info(view, &info));
    *wall_x = (float)(10 + info.commit % 1000);
    return view;
}

typedef struct producer {
    volley_queue *queue;
    volley_ticket tickets[RAYS_EACH];
} producer;

static void *produce(void *argument) {
    producer *self = argument;
    for (uint32_t i = 0; i < RAYS_EACH; i++) {
        volley_ray ray = {{0, (float)i, 0}, {2048, (float)i, 0}, .key = i + 1};
        MUST(i % 2 ? volley_queue_any_ray(self->queue, &ray, &self->tickets[i])
                   : volley_queue_ray(self->queue, &ray, &self->tickets[i]));
    }
    return NULL;
}

static void *cancel(void *batch) {
    sched_yield();
    volley_batch_cancel(batch);
    return NULL;
}

static void run_queue_frame(int slot, volley_queue *queue, volley_batch *batch) {
    producer producers[PRODUCERS];
    pthread_t threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++) {
        producers[i].queue = queue;
        threads[i] = start(produce, &producers[i]);
    }
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    float wall_x;
    const volley_view *view = latest_view(&wall_x);
    pthread_t canceller = start(cancel, batch);
    for (int attempt = 0; attempt < 2; attempt++) {
        volley_job *job;
        if (shared.pool && attempt == slot % 2) {
            MUST(volley_queue_run(queue, batch, view));
        } else {
            MUST(volley_queue_begin(queue, batch, view, NULL, &job));
            finish(slot, job);
        }
        if (!attempt)
            pthread_join(canceller, NULL);
    }
    volley_view_release(view);
    for (int i = 0; i < PRODUCERS * RAYS_EACH; i++) {
        volley_hit hit;
        MUST(volley_queue_get(queue, producers[i / RAYS_EACH].tickets[i % RAYS_EACH], &hit, sizeof hit));
        check(hit.outcome == VOLLEY_HIT && (i % 2 || (hit.point.x == wall_x && hit.point.y == (float)(i % RAYS_EACH))),
              "a wrong hit");
    }
    check(volley_queue_next_frame(queue, true) == 0, "a request was left");
}

static void *trace_frames(void *slot) {
    volley_queue *queue;
    volley_batch *batch;
    MUST(volley_queue_create(NULL, &queue));
    MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc),
                                                  .workers = &shared,
                                                  .binning = *(int *)slot == 1 ? VOLLEY_BIN_ALWAYS : VOLLEY_BIN_AUTO,
                                                  .flags = VOLLEY_BATCH_COUNT},
                             &batch));
    for (int frame = 0; frame < FRAMES; frame++)
        run_queue_frame(*(int *)slot, queue, batch);
    volley_queue_destroy(queue);
    return batch;
}

static volley_sight *look(void) {
    volley_observer observers[WATCHERS];
    volley_target targets[WATCHERS];
    volley_vec3 points[WATCHERS];
    volley_sight *sight;
    MUST(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &shared}, &sight));
    for (uint32_t i = 0; i < WATCHERS; i++) {
        points[i] = (volley_vec3){i % 2 ? 5 : 2000, (float)i, 0};
        observers[i] = (volley_observer){.id = i, .eye = {0, (float)i, 1}};
        targets[i] = (volley_target){.id = i, .point_count = 1, .points = &points[i]};
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        float wall_x;
        const volley_view *view = latest_view(&wall_x);
        volley_sight_frame input = volley_sight_frame_of(observers, WATCHERS, targets, WATCHERS);
        volley_sight_results results = {.size = sizeof results};
        volley_job *job = NULL;
        bool blocks = shared.pool && frame % 2;
        MUST(blocks ? volley_sight_update(sight, view, &input) : volley_sight_begin(sight, view, &input, NULL, &job));
        volley_view_release(view);
        if (!blocks)
            finish(3, job);
        MUST(volley_sight_get_results(sight, &results));
        check(results.seen_count == WATCHERS * WATCHERS / 2, "a wrong sighting");
    }
    return sight;
}

static void run(uint32_t flags) {
    MUST(volley_world_create(
        &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &shared, .flags = flags}, &world));
    MUST(volley_world_add(world, OBJECT(.shape = cube, .position = {12, 0, 0}, .scale = {1, 4096, 4096}), &wall));
    MUST(volley_world_commit(world));
    atomic_store(&over, false);
    pthread_t helpers[WORKERS + 1], tracers[2];
    for (int i = 0; i <= WORKERS; i++)
        helpers[i] = start(i ? work : commit, NULL);
    int slots[2] = {1, 2};
    void *batches[2];
    for (int i = 0; i < 2; i++)
        tracers[i] = start(trace_frames, &slots[i]);
    volley_sight *sight = look();
    for (int i = 0; i < 2; i++)
        pthread_join(tracers[i], &batches[i]);
    atomic_store(&over, true);
    for (int i = 0; i <= WORKERS; i++)
        pthread_join(helpers[i], NULL);
    for (int slot = 0; slot < JOB_SLOTS; slot++)
        atomic_store(&jobs[slot], NULL);
    volley_batch_destroy(batches[0]);
    volley_batch_destroy(batches[1]);
    volley_sight_destroy(sight);
    volley_world_destroy(world);
}

int main(void) {
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    run(0);
    run(VOLLEY_WORLD_KEEP_LATEST_VIEW);
    MUST(volley_pool_create(&(volley_pool_desc){.size = sizeof(volley_pool_desc), .thread_count = 6}, &shared.pool));
    run(0);
    volley_pool_release(shared.pool);
    volley_shape_release(cube);
    puts("stress: every answer was right");
    return 0;
}
