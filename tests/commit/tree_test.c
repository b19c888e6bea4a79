// What a world costs, by counts and bytes.
#include "allocator.h"
#include "checks.h"

enum { COUNT = 20000 };
static volley_object objects[COUNT];
static volley_object_desc descs[COUNT];
static ledger memory;
static volley_shape *cube;

static void set_up(void) {
    volley_allocator allocator = ledger_allocator(&memory);
    generator random = {1};
    MUST(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .allocator = &allocator}, &world));
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    for (uint32_t i = 0; i < COUNT; i++)
        descs[i] = *OBJECT(.shape = cube, .position = random_vec3(&random, 0, 400), .entity = i + 1);
}

static void tear_down(void) {
    volley_shape_release(cube);
    close_world();
}

TestSuite(tree, .init = set_up, .fini = tear_down);

static volley_view_info add_in_steps(uint32_t step) {
    volley_view_info info = {.size = sizeof info};
    for (uint32_t first = 0; first < COUNT; first += step) {
        MUST(volley_edits_add(volley_world_edits(world), step, VOLLEY_ARRAY(descs + first), objects + first));
        commit_world();
    }
    MUST(volley_view_get_info(view, &info));
    return info;
}

// Short rays at every tenth object's own place.
static double nodes_for_a_ray(void) {
    static volley_ray rays[COUNT / 10];
    static volley_hit hits[COUNT / 10];
    for (size_t i = 0; i < COUNT / 10; i++) {
        volley_vec3 at = descs[10 * i + 1].position;
        rays[i] = (volley_ray){.start = {at.x, at.y, at.z + 3}, .end = at};
    }
    volley_batch *batch;
    volley_query query = volley_closest_rays(rays, COUNT / 10, hits);
    volley_counters counters = {.size = sizeof counters};
    MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT},
                             &batch));
    MUST(volley_batch_run(batch, view, &query, 1));
    MUST(volley_batch_get_counters(batch, &counters));
    volley_batch_destroy(batch);
    for (size_t i = 0; i < COUNT / 10; i++)
        cr_assert(hits[i].outcome == VOLLEY_HIT || hits[i].outcome == VOLLEY_INSIDE);
    return (double)counters.nodes / (double)counters.requests;
}

Test(tree, objects_in_sorted_order) {
    for (uint32_t i = 0; i < COUNT; i++)
        descs[i].position = (volley_vec3){3 * (float)i, 0, 0};
    cr_assert_leq(add_in_steps(1).tree_height, 6);
    cr_assert_lt(nodes_for_a_ray(), 7, "%g", nodes_for_a_ray());
    cr_assert_leq(memory.bytes, (size_t)256 * COUNT);
}

Test(tree, objects_all_at_one_point) {
    for (uint32_t i = 0; i < COUNT; i++)
        descs[i].position = (volley_vec3){0, 0, 0};
    cr_assert_leq(add_in_steps(10).tree_height, 6);
    cr_assert_eq(RAY({0, 0, 5}, {0, 0, 0}).object.index, 0);
    cr_assert_eq(RAY({0, 2, 5}, {0, 2, 0}).outcome, VOLLEY_CLEAR);
}

static void add_outliers(void) {
    for (uint32_t i = 0; i < COUNT; i += 500) {
        descs[i].scale = (volley_vec3){1e5f, 1e5f, 1};
        descs[i + 2].position = (volley_vec3){i % 1000 ? 9e8f : -9e8f, (float)i * 1e4f, 0};
        descs[i + 3].scale = (volley_vec3){1e-5f, 1e-5f, 1e-5f};
    }
}

Test(tree, wild_sizes_and_far_objects_at_once) {
    add_outliers();
    (void)add_in_steps(COUNT);
    cr_assert_lt(nodes_for_a_ray(), 18, "%g", nodes_for_a_ray());
}

Test(tree, wild_sizes_and_far_objects_bit_by_bit) {
    add_outliers();
    (void)add_in_steps(50);
    cr_assert_lt(nodes_for_a_ray(), 28, "%g", nodes_for_a_ray());
}

Test(tree, a_few_movers_and_their_views_cost_what_they_change) {
    (void)add_in_steps(COUNT);
    const volley_view *held[32];
    size_t before = memory.bytes;
    cr_assert_leq(before, (size_t)256 * COUNT);
    for (int tick = 0; tick < 320; tick++) {
        for (int i = 0; i < 10; i++) {
            volley_vec3 *position = &descs[1999 * i].position;
            position->x += 0.1f;
            MUST(volley_world_set_pose(world, objects[1999 * i], *position, (volley_quat){0, 0, 0, 1}));
        }
        volley_view_release(tick < 32 ? NULL : held[tick % 32]);
        held[tick % 32] = commit_and_view(world);
        volley_view_info info = {.size = sizeof info};
        MUST(volley_view_get_info(held[tick % 32], &info));
        cr_assert_lt(info.nodes_touched, 120);
    }
    cr_assert_lt(memory.bytes - before, (size_t)32 * 10 * 4096);
    for (int i = 0; i < 32; i++)
        volley_view_release(held[i]);
}

Test(tree, long_wandering_does_not_wear_it_out) {
    static volley_vec3 steps[COUNT];
    generator random = {2};
    MUST(volley_edits_add(volley_world_edits(world), COUNT, VOLLEY_ARRAY(descs), objects));
    commit_world();
    double fresh = nodes_for_a_ray();
    for (int frame = 0; frame < 600; frame++) {
        for (size_t i = 0; i < COUNT; i++) {
            steps[i] = frame ? steps[i] : random_vec3(&random, -1.5f, 1.5f);
            float *at[3] = {&descs[i].position.x, &descs[i].position.y, &descs[i].position.z},
                  *by[3] = {&steps[i].x, &steps[i].y, &steps[i].z};
            for (int axis = 0; axis < 3; axis++) {
                *by[axis] *= fabsf(*at[axis] + *by[axis] - 200) > 200 ? -1 : 1;
                *at[axis] += *by[axis];
            }
        }
        MUST(volley_edits_set_poses(volley_world_edits(world), COUNT, VOLLEY_ARRAY(objects),
                                    VOLLEY_MEMBER(descs, position), VOLLEY_MEMBER(descs, rotation)));
        commit_world();
    }
    cr_assert_lt(nodes_for_a_ray(), 1.7 * fresh, "%g against %g", nodes_for_a_ray(), fresh);
}
