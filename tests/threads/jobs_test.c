// Work on the host's scheduler.
#include "checks.h"
#include "digest.h"
#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 5000 };
static volley_ray rays[COUNT];
static uint8_t outcomes[COUNT];

TestSuite(jobs, .init = open_world, .fini = close_world);

static int thread_count(void) {
    DIR *folder = opendir("/proc/self/task");
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

typedef struct deferred {
    volley_task *task;
    int32_t count;
    void *context;
    int calls;
} deferred;

static void *enqueue(volley_task *task, int32_t count, void *context, void *user) {
    deferred *self = user;
    *self = (deferred){task, count, context, self->calls + 1};
    return self;
}

static void finish_backwards(void *token, void *user) {
    const deferred *self = token;
    cr_assert_eq(token, user);
    for (int32_t item = self->count; item-- > 0;)
        self->task(item, item + 1, self->context);
}

Test(jobs, a_parallel_for_runs_batches_sight_and_commits_with_no_thread) {
    int threads = thread_count();
    deferred host = {0};
    volley_workers_desc workers = {
        .size = sizeof workers, .thread_count = 4, .enqueue = enqueue, .finish = finish_backwards, .user = &host};
    model *self = model_create(4, 10, &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &workers});
    for (int i = 0; i < 20000; i++)
        MUST(volley_world_add(
            self->world, OBJECT(.shape = self->shapes[BOX].shape, .position = random_vec3(&self->random, 100, 900)),
            NULL));
    const volley_view *in = model_fill(self, 30);
    cr_assert_gt(host.calls, 0);
    volley_batch_desc desc = {.size = sizeof desc, .workers = &workers};
    volley_batch *batch;
    MUST(volley_batch_create(&desc, &batch));
    host.calls = 0;
    cr_assert_eq(digest_queries(self, in, batch, 1, 1000, false), digest_queries(self, in, NULL, 1, 1000, false));
    cr_assert_gt(host.calls, 0);

    static volley_observer observers[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        observers[i] = (volley_observer){.id = i, .eye = {-99, 0, 0}};
    volley_sight *sight;
    volley_sight_frame frame = volley_sight_frame_of(
        observers, COUNT, &(volley_target){.point_count = 1, .points = &(volley_vec3){-98, 0, 0}}, 1);
    volley_sight_results results = {.size = sizeof results};
    MUST(volley_sight_create(&desc, &sight));
    host.calls = 0;
    MUST(volley_sight_update(sight, in, &frame));
    MUST(volley_sight_get_results(sight, &results));
    cr_assert(host.calls > 0 && results.seen_count == COUNT);
    cr_assert_eq(thread_count(), threads);
    volley_sight_destroy(sight);
    volley_batch_destroy(batch);
    volley_view_release(in);
    model_destroy(self);
}

static void *work_once(void *job) {
    return volley_job_work(job) == VOLLEY_DONE ? NULL : job;
}

static size_t answered(void) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++)
        count += outcomes[i] == VOLLEY_CLEAR;
    return count;
}

static void count_ready(volley_job *job, uint32_t slices, void *user) {
    cr_assert_eq(volley_job_ready_count(job), slices);
    ((uint32_t *)user)[0] += slices;
}

static void count_done(volley_job *job, void *user) {
    cr_assert_eq(volley_job_status(job), VOLLEY_OK);
    ((uint32_t *)user)[1]++;
}

// The two take turns, so neither can be doing the other's share.
Test(jobs, two_of_the_hosts_workers_both_trace) {
    volley_batch *batch;
    volley_job *job;
    volley_query query = volley_any_rays(rays, COUNT, outcomes);
    uint32_t told[2] = {0, 0}, calls = 0;
    MUST(volley_batch_create(NULL, &batch));
    MUST(volley_batch_begin(batch, view, &query, 1,
                            &(volley_job_desc){sizeof(volley_job_desc), count_ready, count_done, told}, &job));
    cr_assert(answered() == 0 && volley_job_ready_count(job) == 1 && volley_job_status(job) == VOLLEY_ERROR_BUSY);
    size_t traced[2] = {0, 0};
    for (void *more = job; more; calls++) {
        size_t before = answered();
        pthread_t other;
        if (calls % 2)
            cr_assert(pthread_create(&other, NULL, work_once, job) == 0 && pthread_join(other, &more) == 0);
        else
            more = work_once(job);
        traced[calls % 2] += answered() - before;
        cr_assert_leq(answered() - before, 1024, "a slice is bounded");
    }
    cr_assert(traced[0] > COUNT / 3 && traced[1] > COUNT / 3 && traced[0] + traced[1] == COUNT);
    cr_assert(told[0] == calls - 1 && told[1] == 1 && volley_job_work(job) == VOLLEY_DONE);
    volley_batch_destroy(batch);
}

// The deepest that a painted stack is written to, below where the work starts.
enum { STACK_BYTES = 1 << 20, PAINT = 0x5a };
static char *stack_start;

static void *work_deep(void *unused) {
    stack_start = __builtin_frame_address(0);
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_batch_desc desc = {.size = sizeof desc, .workers = &one};
    for (int objects = 7; objects <= 287; objects += 280) {
        model *self = model_create(5, 6, &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &one});
        const volley_view *in = model_fill(self, objects);
        volley_batch *batch;
        volley_sight *sight;
        static volley_observer observers[64];
        for (uint32_t i = 0; i < 64; i++)
            observers[i] = (volley_observer){.id = i, .eye = random_vec3(&self->random, -9, 9)};
        volley_sight_frame frame = volley_sight_frame_of(
            observers, 64, &(volley_target){.entity = 3, .point_count = 1, .points = &observers[0].eye}, 1);
        MUST(volley_batch_create(&desc, &batch));
        MUST(volley_sight_create(&desc, &sight));
        for (int pass = 0; pass < 2; pass++) {
            (void)digest_queries(self, in, batch, 1, 128, false);
            (void)digest_longer_queries(self, in, batch, 1, 128);
            frame.flags = pass ? VOLLEY_SIGHT_GRADED : 0;
            MUST(volley_sight_update(sight, in, &frame));
        }
        volley_sight_destroy(sight);
        volley_batch_destroy(batch);
        volley_view_release(in);
        model_destroy(self);
    }
    return unused;
}

#if defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define FRAMES_ARE_PADDED true
#else
#define FRAMES_ARE_PADDED false
#endif

Test(jobs, everything_fits_a_64_kb_stack, .disabled = FRAMES_ARE_PADDED) {
    char *stack = memset(aligned_alloc(4096, STACK_BYTES), PAINT, STACK_BYTES), *deepest = stack;
    pthread_attr_t attributes;
    pthread_t thread;
    cr_assert(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, STACK_BYTES) == 0);
    cr_assert(pthread_create(&thread, &attributes, work_deep, NULL) == 0 && pthread_join(thread, NULL) == 0);
    while (*deepest == PAINT)
        deepest++;
    cr_assert_lt(stack_start - deepest, 60 * 1024, "%td bytes", stack_start - deepest);
    free(stack);
}
