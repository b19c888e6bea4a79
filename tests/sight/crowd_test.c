// Sight with enough observers and points for its sectors, its shadows and the parts of a budget.
#include "checks.h"
#include <string.h>

enum { OBSERVERS = 20, TARGETS = 150, POINTS = 2, OBJECTS = 60, FIRST_BODY = 1000 };

static volley_observer observers[OBSERVERS];
static volley_target targets[TARGETS];
static volley_vec3 points[TARGETS][POINTS];
static model *scene;
static volley_sight *sight;

static void open_crowd(void) {
    scene = model_create(29, 12, NULL);
    generator *random = &scene->random;
    volley_view_release(model_fill(scene, OBJECTS));
    for (uint32_t i = 0; i < OBSERVERS; i++)
        observers[i] = (volley_observer){3 * i, .eye = random_vec3(random, -12, 12), .mask = i % 3};
    for (uint32_t i = 0; i < TARGETS; i++) {
        points[i][0] = points[i][1] = random_vec3(random, -12, 12);
        points[i][1].z += 0.5f;
        targets[i] = (volley_target){i * 1000003, i % 3 ? 0 : FIRST_BODY + i, 0, POINTS, points[i]};
        // Some bodies are far from their points, and some reach through walls.
        if (targets[i].entity)
            MUST(volley_world_add(scene->world,
                                  OBJECT(.shape = scene->shapes[i / 3 % MESH].shape, .entity = targets[i].entity,
                                         .position = i % 5 ? points[i][0] : random_vec3(random, -12, 12)),
                                  NULL));
    }
    MUST(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT},
                             &sight));
}

static void close_crowd(void) {
    volley_sight_destroy(sight);
    model_destroy(scene);
}

TestSuite(crowd, .init = open_crowd, .fini = close_crowd);

static volley_sight_results update(const volley_view *in, uint32_t filter_flags, uint64_t budget) {
    volley_sight_frame frame = volley_sight_frame_of(observers, OBSERVERS, targets, TARGETS);
    frame.filter_flags = filter_flags;
    frame.budget = budget;
    MUST(volley_sight_update(sight, in, &frame));
    volley_sight_results results = {.size = sizeof results};
    MUST(volley_sight_get_results(sight, &results));
    return results;
}

static void check_by_single_rays(const volley_view *in, uint32_t filter_flags, const volley_sight_results *results) {
    size_t next = 0;
    for (uint32_t pair = 0; pair < OBSERVERS * TARGETS; pair++) {
        const volley_observer *observer = &observers[pair / TARGETS];
        const volley_target *target = &targets[pair % TARGETS];
        uint32_t seen = 0;
        for (uint32_t k = 0; k < POINTS; k++) {
            const volley_ray ray = {observer->eye,
                                    target->points[k],
                                    0,
                                    {observer->mask, filter_flags | VOLLEY_MASK_TARGET, 0, target->entity}};
            if (observer->range == 0 || point_distance(point_of(ray.start), point_of(ray.end)) <= observer->range)
                seen |= (uint32_t)(volley_trace_ray(in, &ray).outcome == VOLLEY_CLEAR) << k;
        }
        if (seen && (next == results->seen_count ||
                     memcmp(&results->seen[next++], &(volley_sighting){observer->id, target->id, seen},
                            sizeof(volley_sighting)) != 0))
            cr_assert_fail("pair %u", pair);
    }
    cr_assert_eq(next, results->seen_count);
    cr_assert_gt(next, 0);
}

Test(crowd, shadows_give_the_answers_of_single_rays_through_edits) {
    static const uint32_t flags[] = {0, VOLLEY_CULL_BACK_FACES, VOLLEY_SKIP_INSIDE, VOLLEY_SKIP_LEVEL};
    uint64_t cached = 0, rays = 0;
    for (uint32_t frame = 0; frame < 80; frame++) {
        const int place = (int)random_below(&scene->random, OBJECTS);
        MUST(volley_world_remove(scene->world, scene->objects[place].handle));
        model_add(scene, place, &scene->shapes[random_below(&scene->random, MODEL_SHAPES)]);
        for (uint32_t i = 0; i < OBSERVERS; i++)
            observers[i].eye.y += 0.03f;
        const volley_view *in = commit_and_view(scene->world);
        const volley_sight_results results = update(in, flags[frame / 5 % 4], 0);
        check_by_single_rays(in, flags[frame / 5 % 4], &results);
        volley_counters counters = {.size = sizeof counters};
        MUST(volley_sight_get_counters(sight, &counters));
        cached += counters.occluder_hits;
        rays += counters.requests;
        volley_view_release(in);
    }
    cr_assert_gt(cached, rays / 10);
}

// The grid is laid by samples, so it repeats many times on the way to these strays.
Test(crowd, those_who_stray_far_from_the_rest_are_still_seen) {
    for (uint32_t i = 0; i < OBSERVERS; i++) {
        observers[i].range = (float)(3 + i % 4);
        if (i % 4)
            continue;
        const float far = (float)(1u << (6 + i)) * (i % 8 ? 1.0f : -1.0f);
        observers[i].eye = (volley_vec3){far, (float)i * 7.3f, -far / 3};
        points[i + 1][0] = points[i + 1][1] = (volley_vec3){far, (float)i * 7.3f + 2, -far / 3};
    }
    const volley_view *in = commit_and_view(scene->world);
    const volley_sight_results results = update(in, 0, 0);
    check_by_single_rays(in, 0, &results);
    volley_view_release(in);
}

// Each observer has far more rays than a microsecond allows, so it looks at a few targets a call.
Test(crowd, the_least_budget_comes_round_to_every_pair) {
    const volley_view *in = commit_and_view(scene->world);
    volley_sight_results results;
    size_t entered = 0, calls = 0;
    do {
        results = update(in, 0, 1);
        entered += results.entered_count;
        cr_assert(results.left_count == 0 && results.deferred_count > 0);
    } while (++calls < OBSERVERS * TARGETS / 4);
    check_by_single_rays(in, 0, &results);
    cr_assert_eq(entered, results.seen_count);
    cr_assert_lt(results.oldest_age, calls / 2);
    volley_view_release(in);
}
