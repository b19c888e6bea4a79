#include "allocator.h"
#include "checks.h"
#include "digest.h"
#include <fenv.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { COUNT = 4000 };
static volley_ray rays[COUNT];
static uint8_t outcomes[COUNT];
static volley_batch *batch;

// Two floors, and rays down through them; every other one misses.
static void set_up(void) {
    open_world();
    volley_vec3 corners[6 * 200];
    for (size_t i = 0; i < 200; i++)
        floor_quad((volley_vec3){(float)(i % 100), 0, i < 100 ? 0 : -9}, (volley_vec3){(float)(i % 100 + 1), 10, 0},
                   corners + 6 * i);
    add_mesh(corners, 400, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
    for (uint32_t i = 0; i < COUNT; i++)
        rays[i] = (volley_ray){
            {(float)i / 41 + 0.3f, i % 2 ? 20 : 3, 5}, {(float)i / 41 + 0.3f, i % 2 ? 20 : 3, -20}, .key = i + 1};
    MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc),
                                                  .binning = VOLLEY_BIN_ALWAYS,
                                                  .flags = VOLLEY_BATCH_COUNT},
                             &batch));
}

static void tear_down(void) {
    volley_batch_destroy(batch);
    close_world();
}

TestSuite(batch, .init = set_up, .fini = tear_down);

static volley_counters run_and_count(volley_batch *with, volley_query query) {
    volley_counters counters = {.size = sizeof counters};
    MUST(volley_batch_run(with, view, &query, 1));
    MUST(volley_batch_get_counters(with, &counters));
    return counters;
}

static void assert_all_right(void) {
    for (uint32_t i = 0; i < COUNT; i++)
        cr_assert_eq(outcomes[i], i % 2 ? VOLLEY_CLEAR : VOLLEY_HIT);
}

Test(batch, counters_show_each_stage) {
    static volley_hit hits[COUNT];
    volley_counters closest = run_and_count(batch, volley_closest_rays(rays, COUNT, hits));
    cr_assert(closest.requests == COUNT && closest.bins > 10 && closest.nodes >= COUNT &&
              closest.candidates >= COUNT / 2 && closest.narrow_tests >= COUNT / 2 && closest.early_outs > 0);
    volley_counters cold = run_and_count(batch, volley_any_rays(rays, COUNT, outcomes)),
                    warm = run_and_count(batch, volley_any_rays(rays, COUNT, outcomes));
    cr_assert(cold.occluder_hits < 10 && warm.occluder_hits > COUNT * 45 / 100 && warm.nodes < cold.nodes);
    assert_all_right();
    volley_batch *quiet;
    MUST(volley_batch_create(NULL, &quiet));
    cr_assert_eq(run_and_count(quiet, volley_any_rays(rays, COUNT, outcomes)).nodes, 0);
    volley_batch_destroy(quiet);
}

Test(batch, bad_queries_are_named) {
    volley_query query = volley_any_rays(rays, COUNT, NULL);
    cr_assert_eq(volley_batch_run(batch, view, &query, 1), VOLLEY_ERROR_NULL_ARGUMENT);
    query = volley_any_rays(rays, COUNT, outcomes);
    query.request_size -= 8;
    cr_assert_eq(volley_run(view, &query), VOLLEY_ERROR_STRUCT_SIZE);
    volley_query uneven[] = {volley_any_rays(rays, COUNT, outcomes), volley_any_rays(rays, COUNT, outcomes)};
    uneven[1].size += 8;
    cr_assert_eq(volley_batch_run(batch, view, uneven, 2), VOLLEY_ERROR_STRUCT_SIZE);
    query.kind = 99;
    cr_assert_eq(volley_run(view, &query), VOLLEY_ERROR_BAD_OPTION);
    volley_world *other;
    volley_isa absent = volley_isa_available(VOLLEY_ISA_NEON) ? VOLLEY_ISA_AVX2 : VOLLEY_ISA_NEON;
    cr_assert_eq(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .isa = absent}, &other),
                 VOLLEY_ERROR_ISA_UNAVAILABLE);
}

Test(batch, a_cancelled_run_says_what_it_did_not_reach_and_can_resume) {
    volley_query query = volley_any_rays(rays, COUNT, outcomes);
    volley_job *job, *second;
    MUST(volley_batch_begin(batch, view, &query, 1, NULL, &job));
    cr_assert_eq(volley_batch_begin(batch, view, &query, 1, NULL, &second), VOLLEY_ERROR_BUSY);
    for (int i = 0; i < 5; i++)
        cr_assert_eq(volley_job_work(job), VOLLEY_MORE);
    volley_batch_cancel(batch);
    while (volley_job_work(job) != VOLLEY_DONE) {
    }
    volley_counters counters = {.size = sizeof counters};
    MUST(volley_batch_get_counters(batch, &counters));
    size_t unreached = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        unreached += outcomes[i] == VOLLEY_NOT_REACHED;
    cr_assert(unreached > 0 && unreached < COUNT && counters.not_reached == unreached);
    query.flags = VOLLEY_QUERY_RESUME;
    cr_assert_eq(run_and_count(batch, query).not_reached, 0);
    assert_all_right();
}

Test(batch, a_queue_carries_over_what_a_budget_left) {
    static volley_ticket tickets[COUNT];
    volley_queue *queue;
    volley_hit hit;
    MUST(volley_queue_create(&(volley_queue_desc){.size = sizeof(volley_queue_desc), .ray_capacity = COUNT / 2},
                             &queue));
    for (uint32_t i = 0; i < COUNT; i++)
        MUST(i % 4 < 2 ? volley_queue_ray(queue, &rays[i], &tickets[i])
                       : volley_queue_any_ray(queue, &rays[i], &tickets[i]));
    volley_ticket swept;
    cr_assert_eq(volley_queue_ray(queue, rays, &swept), VOLLEY_ERROR_QUEUE_FULL);
    MUST(volley_queue_sweep(queue, &(volley_sweep){{5, 5, 3}, {5, 5, -1}, .volume.radius = 1}, &swept));
    volley_batch_set_budget(batch, 1);
    int frames = 0;
    for (size_t left = COUNT + 1; left; frames++) {
        MUST(volley_queue_run(queue, batch, view));
        for (uint32_t i = 0; i < COUNT; i++) {
            volley_status status = volley_queue_get(queue, tickets[i], &hit, sizeof hit);
            cr_assert_eq(status, outcomes[i] ? VOLLEY_ERROR_STALE_HANDLE : VOLLEY_OK);
            outcomes[i] = status ? outcomes[i] : (uint8_t)hit.outcome;
        }
        if (volley_queue_get(queue, swept, &hit, sizeof hit) == VOLLEY_OK && hit.outcome)
            cr_assert_eq(hit.fraction, 0.5f);
        size_t carried = volley_queue_next_frame(queue, true);
        cr_assert_lt(carried, left);
        left = carried;
    }
    cr_assert_gt(frames, 1);
    assert_all_right();
    volley_queue_destroy(queue);
}

Test(batch, the_callers_float_mode_changes_nothing_and_is_kept) {
    model *self = model_create(2, 8, NULL);
    const volley_view *in = model_fill(self, 30);
    static volley_sweep sweeps[COUNT];
    static volley_hit plain[COUNT], odd[COUNT];
    body mover;
    for (int i = 0; i < COUNT; i++)
        sweeps[i] = random_sweep(self, i % 5, &mover);
    volley_query query = volley_closest_sweeps(sweeps, COUNT, plain);
    MUST(volley_batch_run(batch, in, &query, 1));
    fesetround(FE_UPWARD);
#ifdef __x86_64__
    unsigned mode =
        (_mm_getcsr() | 0x8040) & ~0x6bfu; // Flushes denormals, and traps on invalid, overflow and division by zero
    _mm_setcsr(mode);
#endif
    query.results = odd;
    MUST(volley_batch_run(batch, in, &query, 1));
    odd[0] = volley_trace_sweep(in, sweeps);
#ifdef __x86_64__
    unsigned after = _mm_getcsr();
    _mm_setcsr(0x1f80);
    cr_assert_eq(after & ~0x3fu, mode);
#endif
    cr_assert_eq(fegetround(), FE_UPWARD);
    cr_assert_arr_eq(plain, odd, sizeof plain);
    volley_view_release(in);
    model_destroy(self);
}
