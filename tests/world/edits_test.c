#include "allocator.h"
#include "checks.h"

TestSuite(edits, .init = open_world, .fini = close_world);

static float height_of(volley_object object) {
    volley_object_desc desc = {.size = sizeof desc};
    MUST(volley_view_get_object(view, object, &desc));
    return desc.position.z;
}

Test(edits, a_refused_call_names_the_cause_and_the_place_and_changes_nothing) {
    volley_shape *ball;
    MUST(volley_shape_create_sphere(NULL, 1, &ball));
    volley_object objects[] = {add_box((volley_vec3){1, 1, 1}, OBJECT()), add_shape(ball, OBJECT()),
                               add_box((volley_vec3){1, 1, 1}, OBJECT())};
    volley_edits *edits = volley_world_edits(world);
    volley_vec3 values[] = {{1, 2, 3}, {2, -2, 2}, {0, 0, INFINITY}};
    cr_assert_eq(volley_edits_set_poses(edits, 3, VOLLEY_ARRAY(objects), VOLLEY_ARRAY(values), VOLLEY_NO_ARRAY),
                 VOLLEY_ERROR_NOT_FINITE);
    cr_assert_eq(volley_edits_failed_at(edits), 2);
    cr_assert_eq(volley_edits_set_scales(edits, 3, VOLLEY_ARRAY(objects), VOLLEY_ARRAY(values)),
                 VOLLEY_ERROR_ZERO_SCALE);
    cr_assert_eq(volley_edits_set_scales(edits, 2, VOLLEY_ARRAY(objects), VOLLEY_REPEAT(values)),
                 VOLLEY_ERROR_UNEVEN_SCALE);
    cr_assert_eq(volley_edits_failed_at(edits), 1);
    MUST(volley_world_remove(world, objects[2]));
    commit_world();
    volley_object reused = add_box((volley_vec3){1, 1, 1}, OBJECT());
    cr_assert(reused.index == objects[2].index && reused.generation != objects[2].generation);
    cr_assert_eq(volley_edits_remove(edits, 3, VOLLEY_ARRAY(objects)), VOLLEY_ERROR_STALE_HANDLE);
    cr_assert_eq(volley_edits_failed_at(edits), 2);
    commit_world();
    cr_assert_eq(height_of(objects[0]), 0);
    cr_assert_eq(volley_view_get_object(view, objects[2], OBJECT()), VOLLEY_ERROR_STALE_HANDLE);
}

Test(edits, edits_of_an_object_that_has_gone_are_dropped) {
    volley_object victim = add_box((volley_vec3){1, 1, 1}, OBJECT()), other = add_box((volley_vec3){1, 1, 1}, OBJECT());
    volley_edits *late;
    volley_shape *ball;
    MUST(volley_edits_create(world, &late));
    MUST(volley_shape_create_sphere(NULL, 1, &ball));
    MUST(volley_edits_set_shapes(late, 1, VOLLEY_REPEAT(&victim), VOLLEY_REPEAT(&ball)));
    MUST(volley_edits_set_poses(late, 2, VOLLEY_ARRAY(((volley_object[]){victim, other})),
                                VOLLEY_REPEAT((&(volley_vec3){0, 0, 5})), VOLLEY_NO_ARRAY));
    volley_shape_release(ball);
    MUST(volley_edits_remove(volley_world_edits(world), 2, VOLLEY_REPEAT(&victim)));
    MUST(volley_world_set_scale(world, victim, (volley_vec3){2, 2, 2}));
    commit_world();
    volley_object heir = add_box((volley_vec3){1, 1, 1}, OBJECT());
    MUST(volley_world_commit_lists(world, &late, 1));
    commit_world();
    cr_assert(heir.index == victim.index && height_of(heir) == 0 && height_of(other) == 5);
    volley_edits_destroy(late);
}

Test(edits, lists_apply_whole_or_not_at_all) {
    volley_object first = add_box((volley_vec3){1, 1, 1}, OBJECT()), second;
    volley_object_desc *copy = OBJECT();
    volley_edits *lists[2];
    const volley_vec3 up = {0, 0, 5};
    MUST(volley_view_get_object(view, first, copy));
    MUST(volley_edits_create(world, &lists[0]));
    MUST(volley_edits_create(world, &lists[1]));
    MUST(volley_edits_add(lists[0], 1, VOLLEY_REPEAT(copy), &second));
    MUST(volley_edits_set_poses(lists[1], 2, VOLLEY_ARRAY(((volley_object[]){first, second})), VOLLEY_REPEAT(&up),
                                VOLLEY_NO_ARRAY));
    cr_assert_eq(volley_world_commit_lists(world, (volley_edits *[]){lists[0], lists[0]}, 2), VOLLEY_ERROR_DUPLICATE);
    cr_assert_eq(volley_world_commit_lists(world, (volley_edits *[]){lists[1], lists[0]}, 2),
                 VOLLEY_ERROR_STALE_HANDLE);
    cr_assert(volley_edits_failed_at(lists[0]) == SIZE_MAX && volley_edits_failed_at(lists[1]) == 1);
    commit_world();
    cr_assert_eq(height_of(first), 0);
    MUST(volley_world_commit_lists(world, lists, 2));
    cr_assert_eq(height_of(first), 0, "a held view does not change");
    commit_world();
    cr_assert(height_of(first) == 5 && height_of(second) == 5);
    volley_edits_destroy(lists[0]);
    volley_edits_destroy(lists[1]);
}

Test(edits, a_view_outlives_its_world_and_its_shapes) {
    volley_object box = add_box((volley_vec3){1, 1, 1}, OBJECT());
    MUST(volley_world_remove(world, box));
    MUST(volley_world_commit(world));
    volley_world_destroy(world);
    world = NULL;
    cr_assert_eq(RAY({0, 0, 3}, {0, 0, -1}).fraction, 0.5f);
}

Test(edits, acquiring_during_a_commit) {
    for (uint32_t flags = 0; flags <= VOLLEY_WORLD_KEEP_LATEST_VIEW; flags++) {
        volley_world *other;
        volley_job *job;
        const volley_view *latest;
        MUST(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .flags = flags}, &other));
        MUST(volley_world_begin_commit(other, NULL, 0, NULL, &job));
        cr_assert_eq(volley_job_work(job), VOLLEY_MORE);
        cr_assert_eq(volley_world_commit(other), VOLLEY_ERROR_BUSY);
        cr_assert_eq(volley_world_acquire_view(other, &latest), flags ? VOLLEY_OK : VOLLEY_ERROR_BUSY);
        while (volley_job_work(job) != VOLLEY_DONE) {
        }
        volley_view_release(latest);
        volley_world_destroy(other);
    }
}
