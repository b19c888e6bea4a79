// No history of edits leaves the world's BVH much worse than a fresh one, and no commit does much more than the others.
#include "checks.h"
#include <stdlib.h>

enum { COUNT = 20000, SIDE = 1400, RAYS = 2048 };
static volley_object objects[COUNT];
static volley_object_desc descs[COUNT];
static volley_shape *cube;
static generator chance = {1};

static volley_vec3 anywhere(generator *from) {
    volley_vec3 at = random_vec3(from, 0, SIDE);
    return (volley_vec3){at.x, at.y, at.z / 100};
}

static void set_up(void) {
    open_world();
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    for (uint32_t i = 0; i < COUNT; i++)
        descs[i] = *OBJECT(.shape = cube, .position = anywhere(&chance));
    MUST(volley_edits_add(volley_world_edits(world), COUNT, VOLLEY_ARRAY(descs), objects));
    commit_world();
}

static void tear_down(void) {
    volley_shape_release(cube);
    close_world();
}

TestSuite(degradation, .init = set_up, .fini = tear_down);

static double nodes_visited(const volley_view *in) {
    static volley_ray rays[RAYS];
    static volley_hit hits[RAYS];
    generator same = {2};
    for (size_t i = 0; i < RAYS; i++) {
        volley_vec3 at = anywhere(&same), by = random_vec3(&same, -50, 50);
        rays[i] = (volley_ray){at, {at.x + by.x, at.y + by.y, 7}};
    }
    volley_batch *batch;
    volley_query query = volley_closest_rays(rays, RAYS, hits);
    volley_counters counters = {.size = sizeof counters};
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT}, &batch));
    MUST(volley_batch_run(batch, in, &query, 1));
    MUST(volley_batch_get_counters(batch, &counters));
    volley_batch_destroy(batch);
    return (double)counters.nodes;
}

// A fresh tree has all its nodes full, and so has a level fewer than any that has been edited.
static void expect_as_good_as_fresh(void) {
    volley_world *fresh;
    MUST(volley_world_create(NULL, &fresh));
    MUST(volley_edits_add(volley_world_edits(fresh), COUNT, VOLLEY_ARRAY(descs), NULL));
    const volley_view *of_fresh = commit_and_view(fresh);
    double ratio = nodes_visited(view) / nodes_visited(of_fresh);
    cr_assert_lt(ratio, 1.8, "%g times the nodes", ratio);
    volley_view_release(of_fresh);
    volley_world_destroy(fresh);
}

static void put_at(uint32_t i, volley_vec3 position) {
    descs[i].position = position;
    MUST(volley_world_set_pose(world, objects[i], position, descs[i].rotation));
}

static void teleport(int frames, int each) {
    for (int frame = 1; frame <= frames; frame++) {
        for (int k = 0; k < each; k++)
            put_at(random_below(&chance, COUNT), anywhere(&chance));
        commit_world();
        if (frame % (frames / 2) == 0)
            expect_as_good_as_fresh();
    }
}

Test(degradation, a_few_teleport_in_each_commit) {
    teleport(4000, 50);
}

Test(degradation, many_teleport_in_each_commit) {
    teleport(40, COUNT / 4);
}

static void park(float spread) {
    enum { PARKED = 50, FRAMES = 4000 };
    uint32_t parked[PARKED] = {0};
    for (int frame = 1; frame <= FRAMES; frame++) {
        for (int k = 0; k < PARKED; k++) {
            volley_vec3 away = random_vec3(&chance, -spread, spread);
            put_at(parked[k], anywhere(&chance));
            put_at(parked[k] = random_below(&chance, COUNT), (volley_vec3){away.x, away.y, away.z - 1e4f});
        }
        commit_world();
        if (frame % (FRAMES / 2) == 0)
            expect_as_good_as_fresh();
    }
}

Test(degradation, a_pool_parks_objects_at_one_point) {
    park(0);
}

Test(degradation, a_pool_parks_objects_far_apart) {
    park(1e5f);
}

Test(degradation, all_gather_and_scatter_again_bit_by_bit) {
    for (uint32_t round = 0; round < 4; round++)
        for (uint32_t i = 0; i < COUNT; i++) {
            put_at(i, round % 2 ? anywhere(&chance) : random_vec3(&chance, 0, 50));
            if (i % 100 == 99)
                commit_world();
        }
    expect_as_good_as_fresh();
}

static int by_value(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

Test(degradation, all_wander_and_no_commit_stands_out) {
    enum { FRAMES = 600 };
    static volley_vec3 steps[COUNT];
    uint64_t work[FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        for (size_t i = 0; i < COUNT; i++) {
            volley_vec3 *at = &descs[i].position;
            steps[i] = frame ? steps[i] : random_vec3(&chance, -1.5f, 1.5f);
            steps[i].x *= fabsf(at->x + steps[i].x - SIDE / 2.0f) > SIDE / 2.0f ? -1 : 1;
            steps[i].y *= fabsf(at->y + steps[i].y - SIDE / 2.0f) > SIDE / 2.0f ? -1 : 1;
            *at = (volley_vec3){at->x + steps[i].x, at->y + steps[i].y, at->z};
        }
        MUST(volley_edits_set_poses(volley_world_edits(world), COUNT, VOLLEY_ARRAY(objects),
                                    VOLLEY_MEMBER(descs, position), VOLLEY_MEMBER(descs, rotation)));
        commit_world();
        volley_view_info info = {.size = sizeof info};
        MUST(volley_view_get_info(view, &info));
        work[frame] = info.nodes_touched;
    }
    expect_as_good_as_fresh();
    qsort(work, FRAMES, sizeof *work, by_value);
    cr_assert_lt(work[FRAMES - 1], 2 * work[FRAMES / 2]);
}
