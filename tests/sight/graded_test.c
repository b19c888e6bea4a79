#include "checks.h"

enum { OBSERVERS = 40, TARGETS = 60, POINTS = 4, OBJECTS = 60 };

static volley_observer observers[OBSERVERS];
static volley_target targets[TARGETS];
static volley_vec3 points[TARGETS][POINTS];
static model *scene;
static const volley_view *in;
static volley_sight *sight;

static void open_scene(void) {
    scene = model_create(91, 12, NULL);
    generator *random = &scene->random;
    volley_view_release(model_fill(scene, OBJECTS));
    for (int i = 0; i < OBJECTS; i += 2)
        MUST((i % 4 ? volley_edits_set_densities : volley_edits_set_opacities)(volley_world_edits(scene->world), 1,
                                                                               VOLLEY_REPEAT(&scene->objects[i].handle),
                                                                               VOLLEY_REPEAT(&(float){0.3f})));
    in = commit_and_view(scene->world);
    for (uint32_t i = 0; i < OBSERVERS; i++) {
        observers[i] = (volley_observer){i,
                                         .field_of_view = (float)(i % 6),
                                         .range = (float)(i % 4 * 12),
                                         .vertical_field_of_view = i % 5 < 2 ? 0 : 0.5f * (float)(i % 5),
                                         .near_range = i % 3 ? 0 : 9,
                                         .near_field_of_view = i % 2 ? 0 : 5};
        observers[i].eye = random_vec3(random, -12, 12);
        observers[i].facing = random_vec3(random, -1, 1);
        observers[i].up = i % 7 ? random_vec3(random, -1, 1) : (volley_vec3){0, 0, 0};
    }
    for (uint32_t i = 0; i < TARGETS; i++) {
        volley_vec3 at = random_vec3(random, -12, 12);
        for (int k = 0; k < POINTS; k++)
            points[i][k] = (volley_vec3){at.x, at.y, at.z + (float)k};
        targets[i] = (volley_target){i, i % 2 ? i : 0, 0, POINTS, points[i]};
    }
    MUST(volley_sight_create(NULL, &sight));
}

static void close_scene(void) {
    volley_sight_destroy(sight);
    volley_view_release(in);
    model_destroy(scene);
}

TestSuite(graded, .init = open_scene, .fini = close_scene);

static point unit(point p) {
    return point_plus((point){0, 0, 0}, p, 1 / sqrt(point_dot(p, p)));
}

static double angle_off(const volley_observer *observer, point offset) {
    return acos(point_dot(unit(offset), unit(point_of(observer->facing))));
}

static bool is_in_view(const volley_observer *observer, point offset) {
    double distance = sqrt(point_dot(offset, offset)), angle = angle_off(observer, offset);
    if (distance <= observer->near_range &&
        (observer->near_field_of_view == 0 || angle <= observer->near_field_of_view / 2))
        return true;
    if (observer->range > 0 && distance > observer->range)
        return false;
    if (observer->vertical_field_of_view > 0) {
        point ahead = unit(point_of(observer->facing)),
              up = observer->up.x != 0 ? point_of(observer->up) : (point){0, 0, 1};
        up = unit(point_plus(up, ahead, -point_dot(up, ahead)));
        if (fabs(asin(point_dot(unit(offset), up))) > observer->vertical_field_of_view / 2)
            return false;
        angle = angle_off(observer, point_plus(offset, up, -point_dot(offset, up)));
    }
    return observer->field_of_view == 0 || angle <= observer->field_of_view / 2;
}

static uint32_t grade_by_single_rays(const volley_observer *observer, const volley_target *target, float threshold,
                                     volley_grade *grade) {
    uint32_t seen = 0;
    float count = 0;
    *grade = (volley_grade){0, 0, INFINITY, INFINITY};
    for (uint32_t k = 0; k < POINTS; k++) {
        point offset = point_minus(point_of(target->points[k]), point_of(observer->eye));
        float light = volley_trace_light(
            in, &(volley_light_ray){observer->eye, target->points[k],
                                    .filter = {.flags = VOLLEY_MASK_TARGET, .target_entity = target->entity}});
        if (light == 0 || light < threshold || !is_in_view(observer, offset))
            continue;
        seen |= 1u << k;
        count++;
        grade->transmittance += light;
        grade->distance = fminf(grade->distance, (float)sqrt(point_dot(offset, offset)));
        grade->angle = fminf(grade->angle, (float)angle_off(observer, offset));
    }
    grade->share = count / POINTS;
    grade->transmittance /= fmaxf(count, 1);
    return seen;
}

static volley_sight_results update(uint32_t flags, float threshold, uint64_t budget) {
    volley_sight_frame frame = volley_sight_frame_of(observers, OBSERVERS, targets, TARGETS);
    frame.flags = flags;
    frame.threshold = threshold;
    frame.budget = budget;
    MUST(volley_sight_update(sight, in, &frame));
    volley_sight_results results = {.size = sizeof results};
    MUST(volley_sight_get_results(sight, &results));
    return results;
}

static void check_grades(const volley_sight_results *results, float threshold) {
    size_t next = 0, dimmed = 0;
    for (uint32_t pair = 0; pair < OBSERVERS * TARGETS; pair++) {
        volley_grade expected;
        uint32_t seen =
            grade_by_single_rays(&observers[pair / TARGETS], &targets[pair % TARGETS], threshold, &expected);
        if (!seen)
            continue;
        cr_assert(next < results->seen_count && results->seen[next].observer == pair / TARGETS &&
                      results->seen[next].target == pair % TARGETS && results->seen[next].points == seen,
                  "pair %u", pair);
        const volley_grade *grade = &results->grades[next++];
        cr_assert_eq(grade->share, expected.share);
        assert_near(grade->transmittance, expected.transmittance, 1e-6);
        assert_near(grade->distance, expected.distance, 1e-5);
        assert_near(grade->angle, expected.angle, 1e-5);
        dimmed += grade->transmittance < 1;
    }
    cr_assert(next == results->seen_count && dimmed > 30);
}

Test(graded, grades_and_cones_equal_single_rays) {
    for (int tenths = 0; tenths < 6; tenths += 5) {
        volley_sight_results results = update(VOLLEY_SIGHT_GRADED, (float)tenths / 10, 0);
        check_grades(&results, (float)tenths / 10);
        cr_assert(results.deferred_count == 0 && results.oldest_age == 0);
    }
    cr_assert_null(update(0, 0, 0).grades);
}

// The least budget leaves time for one slice alone.
Test(graded, a_budget_starves_no_pair_and_favours_the_urgent) {
    observers[0].urgency = 5;
    volley_sight_results results = update(VOLLEY_SIGHT_GRADED, 0, 1);
    cr_assert(results.deferred_count > 0 && results.oldest_age == 1);
    double ages[2] = {0, 0}, counts[2] = {0, 0};
    for (int call = 0; call < 400; call++) {
        results = update(VOLLEY_SIGHT_GRADED, 0, 1);
        cr_assert_lt(results.oldest_age, 150);
        for (size_t i = 0; i < results.seen_count; i++) {
            cr_assert_leq(results.grades[i].age, results.oldest_age);
            ages[results.seen[i].observer != 0] += results.grades[i].age;
            counts[results.seen[i].observer != 0]++;
        }
    }
    check_grades(&results, 0);
    cr_assert_lt(2 * ages[0] / counts[0], ages[1] / counts[1]);
}

Test(graded, an_observer_who_sits_out_keeps_grades_that_age) {
    size_t seen = update(VOLLEY_SIGHT_GRADED, 0, 0).seen_count;
    observers[0].flags = VOLLEY_OBSERVER_SITS_OUT;
    (void)update(VOLLEY_SIGHT_GRADED, 0, 0);
    volley_sight_results results = update(VOLLEY_SIGHT_GRADED, 0, 0);
    cr_assert(results.seen_count == seen && results.seen->observer == 0 && results.grades->age == 2 &&
              results.grades[seen - 1].age == 0);
    check_grades(&results, 0);
}

// Without the saved grades, a pair is graded by where its ends are, and they have not moved.
Test(graded, a_loaded_game_has_the_grades_that_it_saved) {
    volley_sight *saved = sight;
    const volley_sight_results before = update(VOLLEY_SIGHT_GRADED, 0, 0);
    for (int i = 0; i < OBSERVERS; i++)
        observers[i].flags = VOLLEY_OBSERVER_SITS_OUT;
    for (int has_grades = 0; has_grades < 2; has_grades++) {
        MUST(volley_sight_create(NULL, &sight));
        MUST(volley_sight_restore_graded(sight, before.seen, has_grades ? before.grades : NULL, before.seen_count));
        if (has_grades)
            observers[0].eye.x += 5;
        const volley_sight_results after = update(VOLLEY_SIGHT_GRADED, 0, 0);
        cr_assert(after.seen_count == before.seen_count && after.entered_count == 0);
        for (size_t i = 0; i < after.seen_count; i++)
            cr_assert_arr_eq(&after.grades[i], &before.grades[i], offsetof(volley_grade, age));
        volley_sight_destroy(sight);
    }
    sight = saved;
}
