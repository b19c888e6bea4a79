// The pool, OpenMP and the profiler. The profiler's callbacks show which threads work.
#include "allocator.h"
#include "checks.h"
#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { COUNT = 16384 };
static volley_ray rays[COUNT];

// Every other ray hits.
static void set_up(void) {
    open_world();
    add_box((volley_vec3){1, 1, 1}, OBJECT());
    for (int i = 0; i < COUNT; i++)
        rays[i] = (volley_ray){{-5, i % 2 ? 0 : 3, 0}, {5, i % 2 ? 0 : 3, 0}};
}

TestSuite(pool, .init = set_up, .fini = close_world, .timeout = 120);

static volley_status make_batch(volley_workers_desc workers, volley_batch **batch) {
    workers.size = sizeof workers;
    return volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers}, batch);
}

static volley_batch *batch_with(volley_workers_desc workers) {
    volley_batch *batch;
    MUST(make_batch(workers, &batch));
    return batch;
}

static bool traces_rightly(volley_batch *batch) {
    uint8_t outcomes[COUNT] = {0};
    volley_query query = volley_any_rays(rays, COUNT, outcomes);
    bool right = volley_batch_run(batch, view, &query, 1) == VOLLEY_OK;
    for (int i = 0; right && i < COUNT; i++)
        right = outcomes[i] == (i % 2 ? VOLLEY_HIT : VOLLEY_CLEAR);
    return right;
}

static void nap(void) {
    (void)nanosleep(&(struct timespec){0, 200000}, NULL);
}

// Each slice waits until `wanted` are running at once, so a call that gets fewer threads never returns.
typedef struct meeting {
    int wanted;
    atomic_int arrived;
    volley_profiler profiler;
} meeting;

static uint64_t meet(const char *name, void *user) {
    meeting *self = user;
    if (strcmp(name, "Volley queries") == 0)
        for (self->arrived++; self->arrived < self->wanted;)
            nap();
    return 0;
}

static void part(uint64_t zone, void *user) {
    (void)zone, (void)user;
}

static const volley_profiler *meeting_of(meeting *self, int threads) {
    *self = (meeting){.wanted = threads, .profiler = {sizeof(volley_profiler), meet, part, self}};
    return &self->profiler;
}

#if HAS_THREADS
static volley_pool *pool_of(uint32_t threads) {
    volley_pool *pool;
    MUST(volley_pool_create(&(volley_pool_desc){.size = sizeof(volley_pool_desc), .thread_count = threads}, &pool));
    return pool;
}

Test(pool, all_its_threads_work) {
    meeting all;
    volley_batch *batch = batch_with((volley_workers_desc){.thread_count = 7, .profiler = meeting_of(&all, 7)});
    cr_assert(traces_rightly(batch));
    volley_batch_destroy(batch);
}

static void *trace_on(void *batch) {
    return traces_rightly(batch) ? batch : NULL;
}

// All the callers are within a slice at once, which takes more boards than there are.
Test(pool, serves_any_number_of_callers_at_once) {
    enum { CALLERS = 40 };
    meeting all;
    volley_workers_desc workers = {.pool = pool_of(3), .profiler = meeting_of(&all, CALLERS + 2)};
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        cr_assert_eq(pthread_create(&callers[i], NULL, trace_on, batch_with(workers)), 0);
    volley_pool_release(workers.pool);
    for (int i = 0; i < CALLERS; i++) {
        void *batch;
        cr_assert(pthread_join(callers[i], &batch) == 0 && batch);
        volley_batch_destroy(batch);
    }
}

static atomic_int held;

static uint64_t hold_in_slices(const char *name, void *user) {
    if (strcmp(name, "Volley queries") != 0)
        return 0;
    held++;
    while (!atomic_load((atomic_bool *)user))
        nap();
    return 0;
}

Test(pool, a_call_returns_without_a_worker_that_never_comes) {
    atomic_bool released = false;
    volley_pool *pool = pool_of(2);
    volley_profiler holder = {sizeof holder, hold_in_slices, part, &released};
    volley_batch *stuck = batch_with((volley_workers_desc){.pool = pool, .profiler = &holder}),
                 *batch = batch_with((volley_workers_desc){.pool = pool});
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, trace_on, stuck), 0);
    while (held < 2)
        nap();
    cr_assert(traces_rightly(batch));
    released = true;
    void *right;
    cr_assert(pthread_join(other, &right) == 0 && right);
    volley_batch_destroy(stuck);
    volley_batch_destroy(batch);
    volley_pool_release(pool);
}

#ifdef __linux__
// The pool's threads that are in one of these states of /proc.
static int workers_in(const char *states) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    cr_assert(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char text[320], state;
        (void)snprintf(text, sizeof text, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = fopen(text, "r");
        if (file) {
            count += fscanf(file, "%*s (Volley worker) %c", &state) == 1 && strchr(states, state);
            (void)fclose(file);
        }
    }
    closedir(tasks);
    return count;
}

Test(pool, ten_batches_share_its_threads_which_sleep_when_idle_and_end_with_the_last) {
    volley_pool *pool = pool_of(4);
    volley_batch *batches[10];
    cr_assert_eq(volley_pool_thread_count(pool), 4);
    for (int i = 0; i < 10; i++)
        batches[i] = batch_with((volley_workers_desc){.pool = pool});
    volley_pool_release(pool);
    for (int i = 0; i < 10; i++) {
        cr_assert(traces_rightly(batches[i]));
        while (workers_in("S") != 3)
            nap();
        volley_batch_destroy(batches[i]);
    }
    while (workers_in("RS"))
        nap();
}
#endif

// ASan's allocator can be left locked by a fork, and needs far more address space than a limit would leave.
#if defined(__SANITIZE_ADDRESS__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

static void assert_child_succeeds(pid_t child) {
    int status;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

Test(pool, has_all_its_threads_again_in_a_forked_child, .disabled = IS_SANITIZED) {
    meeting all;
    volley_batch *batch = batch_with((volley_workers_desc){.thread_count = 3, .profiler = meeting_of(&all, 3)}),
                 *unused = batch_with((volley_workers_desc){.thread_count = 2});
    cr_assert(traces_rightly(batch) && traces_rightly(unused));
    all.arrived = 0;
    pid_t child = fork();
    if (!child) {
        alarm(60);
        bool right = traces_rightly(batch);
        volley_batch_destroy(batch);
        volley_batch_destroy(unused);
        _exit(!right);
    }
    assert_child_succeeds(child);
    cr_assert(traces_rightly(batch));
    volley_batch_destroy(batch);
    volley_batch_destroy(unused);
}

Test(pool, works_with_the_threads_that_the_system_grants, .disabled = IS_SANITIZED) {
    pid_t child = fork();
    if (!child) {
        volley_batch *batch = batch_with((volley_workers_desc){.thread_count = 1024});
        // Too little for 1024 stacks.
        bool limited = setrlimit(RLIMIT_AS, &(struct rlimit){400 << 20, 400 << 20}) == 0;
        bool right = traces_rightly(batch);
        volley_batch_destroy(batch);
        _exit(!(limited && right && volley_pool_thread_count(pool_of(1024)) < 1024));
    }
    assert_child_succeeds(child);
}
#endif

Test(pool, takes_its_memory_from_the_allocator_and_survives_having_none) {
    ledger used = {.failing_call = 1};
    volley_allocator allocator = ledger_allocator(&used);
    volley_pool_desc desc = {sizeof desc, &allocator, 3};
    volley_pool *pool;
    cr_assert(volley_pool_create(&desc, &pool) == VOLLEY_ERROR_OUT_OF_MEMORY && !pool);
    MUST(volley_pool_create(&desc, &pool));
    cr_assert_gt(used.bytes, 0);
    volley_pool_release(pool);
    cr_assert_eq(used.bytes, 0);
}

Test(pool, bad_options_are_named) {
    volley_pool *pool;
    volley_batch *batch;
    cr_assert_eq(volley_pool_create(&(volley_pool_desc){sizeof(volley_pool_desc), NULL, 1025}, &pool),
                 VOLLEY_ERROR_TOO_LARGE);
    MUST(volley_pool_create(NULL, &pool));
    const volley_workers_desc bad[] = {{.pool = pool, .executor = VOLLEY_EXECUTOR_OPENMP},
                                       {.pool = pool, .pinning = VOLLEY_PIN_COMPACT_CORES},
                                       {.executor = 2},
                                       {.reserved = 1}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_assert_eq(make_batch(bad[i], &batch), VOLLEY_ERROR_BAD_OPTION);
    cr_assert_eq(
        make_batch((volley_workers_desc){.profiler = &(volley_profiler){sizeof(volley_profiler), meet}}, &batch),
        VOLLEY_ERROR_NULL_ARGUMENT);
    if (!HAS_OPENMP)
        cr_assert_eq(make_batch((volley_workers_desc){.executor = VOLLEY_EXECUTOR_OPENMP}, &batch),
                     VOLLEY_ERROR_UNSUPPORTED);
    volley_pool_release(pool);
}

#if HAS_OPENMP
Test(pool, openmp_runs_on_all_its_threads_pinned_or_not) {
    for (int pinned = 0; pinned <= HAS_HWLOC; pinned++) {
        meeting all;
        volley_batch *batch = batch_with((volley_workers_desc){.thread_count = 3,
                                                               .pinning = pinned ? VOLLEY_PIN_COMPACT_CORES : 0,
                                                               .profiler = meeting_of(&all, 3),
                                                               .executor = VOLLEY_EXECUTOR_OPENMP});
        cr_assert(traces_rightly(batch));
        volley_batch_destroy(batch);
    }
}

Test(pool, inside_the_hosts_region_its_idle_threads_help_and_each_may_call) {
    for (volley_executor executor = VOLLEY_EXECUTOR_POOL; executor <= VOLLEY_EXECUTOR_OPENMP; executor++) {
        meeting all;
        const volley_profiler *profiler = meeting_of(&all, 3);
        int right = 0;
#pragma omp parallel num_threads(3) reduction(+ : right)
        {
            volley_batch *batch = batch_with((volley_workers_desc){.profiler = profiler, .executor = executor});
#pragma omp single
            right += traces_rightly(batch);
            right += traces_rightly(batch);
#if HAS_THREADS && defined(__linux__)
            right -= workers_in("RS");
#endif
            volley_batch_destroy(batch);
        }
        cr_assert_eq(right, 4);
    }
}
#endif

typedef struct diary {
    char names[4096];
    uint64_t opened, closed;
} diary;

static uint64_t note_begin(const char *name, void *user) {
    diary *self = user;
    cr_assert_eq(self->opened, self->closed, "zones do not nest");
    size_t used = strlen(self->names);
    if (!strstr(self->names, name))
        (void)snprintf(self->names + used, sizeof self->names - used, "%s;", name);
    return ++self->opened;
}

static void note_end(uint64_t zone, void *user) {
    cr_assert_eq(zone, ++((diary *)user)->closed);
}

Test(pool, the_profiler_sees_commits_batches_and_sight_blocking_or_not) {
    diary zones = {0};
    volley_profiler profiler = {sizeof profiler, note_begin, note_end, &zones};
    volley_workers_desc workers = {.size = sizeof workers, .thread_count = 1, .profiler = &profiler};
    model *scene = model_create(1, 10, &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &workers});
    volley_view_release(model_fill(scene, 20));
    cr_assert(strstr(zones.names, "Volley commit"));

    volley_sight *sight;
    volley_observer observer = {.eye = {5, 5, 5}};
    volley_target target = {.point_count = 1, .points = &rays[0].start};
    volley_sight_frame frame = volley_sight_frame_of(&observer, 1, &target, 1);
    MUST(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers}, &sight));
    MUST(volley_sight_update(sight, view, &frame));
    cr_assert(strstr(zones.names, "Volley sight"));

    volley_batch *batch = batch_with(workers);
    volley_job *job;
    uint8_t outcome;
    volley_query query = volley_any_rays(rays, 1, &outcome);
    MUST(volley_batch_begin(batch, view, &query, 1, NULL, &job));
    while (volley_job_work(job) != VOLLEY_DONE) {
    }
    cr_assert(strstr(zones.names, "Volley batch;Volley queries;") && zones.opened == zones.closed);
    volley_batch_destroy(batch);
    volley_sight_destroy(sight);
    model_destroy(scene);
}
