// Changing an object's entity, user data, flags, density and opacity, and listing a view's objects.
#include "checks.h"

TestSuite(fields, .init = open_world, .fini = close_world);

static volley_object_desc read_back(const volley_view *in, volley_object object) {
    volley_object_desc desc = {.size = sizeof desc};
    MUST(volley_view_get_object(in, object, &desc));
    return desc;
}

#define SET(field, object, type, value)                                                                                \
    volley_edits_set_##field(volley_world_edits(world), 1, VOLLEY_REPEAT(&(object)), VOLLEY_REPEAT(&(type){value}))

Test(fields, are_read_back_and_leave_held_views_alone) {
    volley_object box = add_box((volley_vec3){1, 1, 1}, OBJECT(.entity = 3, .user = 4, .density = 5, .opacity = 0.5f));
    MUST(SET(entities, box, uint32_t, 30));
    MUST(SET(user_data, box, uint64_t, UINT64_MAX));
    MUST(SET(flags, box, uint32_t, VOLLEY_OBJECT_LEVEL | VOLLEY_OBJECT_NOT_TRACED));
    MUST(SET(densities, box, float, 50));
    MUST(SET(opacities, box, float, 1));
    MUST(volley_world_commit(world));
    volley_object_desc desc = read_back(view, box);
    cr_assert(desc.entity == 3 && desc.user == 4 && !desc.flags && desc.density == 5 && desc.opacity == 0.5f);
    commit_world();
    desc = read_back(view, box);
    cr_assert(desc.entity == 30 && desc.user == UINT64_MAX && desc.density == 50 && desc.opacity == 1);
    cr_assert_eq(desc.flags, VOLLEY_OBJECT_LEVEL | VOLLEY_OBJECT_NOT_TRACED);
}

Test(fields, refuse_bad_values) {
    volley_object box = add_box((volley_vec3){1, 1, 1}, OBJECT());
    cr_assert_eq(SET(flags, box, uint32_t, 0x40), VOLLEY_ERROR_BAD_OPTION);
    cr_assert_eq(SET(densities, box, float, -1), VOLLEY_ERROR_NEGATIVE_SIZE);
    cr_assert_eq(SET(densities, box, float, INFINITY), VOLLEY_ERROR_NOT_FINITE);
    cr_assert_eq(SET(opacities, box, float, 1.5f), VOLLEY_ERROR_OUT_OF_RANGE);
    cr_assert_eq(SET(opacities, box, float, NAN), VOLLEY_ERROR_NOT_FINITE);
    volley_shape *shape = read_back(view, box).shape;
    cr_assert_eq(volley_world_add(world, OBJECT(.shape = shape, .density = NAN), NULL), VOLLEY_ERROR_NOT_FINITE);
    cr_assert_eq(volley_world_add(world, OBJECT(.shape = shape, .opacity = -1), NULL), VOLLEY_ERROR_OUT_OF_RANGE);
}

static volley_outcome looking_down(volley_filter filter) {
    return (volley_outcome)RAY({0, 0, 9}, {0, 0, -9}, .filter = filter).outcome;
}

Test(fields, flags_decide_what_traces_find) {
    volley_object box = add_box((volley_vec3){1, 1, 1}, OBJECT());
    const uint32_t steps[] = {VOLLEY_OBJECT_LEVEL,
                              VOLLEY_OBJECT_NOT_TRACED,
                              0,
                              VOLLEY_OBJECT_LEVEL | VOLLEY_OBJECT_DISABLED,
                              VOLLEY_OBJECT_LEVEL,
                              0};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        // It also crosses over and back within a commit.
        MUST(SET(flags, box, uint32_t, steps[i] ^ (i % 2 ? VOLLEY_OBJECT_LEVEL : 0)));
        MUST(SET(flags, box, uint32_t, steps[i]));
        commit_world();
        cr_assert_eq(looking_down((volley_filter){0}), steps[i] & ~VOLLEY_OBJECT_LEVEL ? VOLLEY_CLEAR : VOLLEY_HIT);
        cr_assert_eq(looking_down((volley_filter){.flags = VOLLEY_SKIP_LEVEL}), steps[i] ? VOLLEY_CLEAR : VOLLEY_HIT);
    }
}

// A ray ends at the first object of its target, so a wall between two of them blocks it unless the near one counts.
Test(fields, entities_are_found_by_their_new_numbers) {
    enum { COUNT = 300 };
    volley_object near[COUNT], far[COUNT];
    (void)add_box((volley_vec3){2000, 1, 0.1f}, OBJECT());
    for (uint32_t i = 0; i < COUNT; i++) {
        near[i] = add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {5 * (float)i, 0, 3}));
        far[i] = add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {5 * (float)i, 0, -3}, .entity = i + 1));
    }
    for (uint32_t round = 0; round < 4; round++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            MUST(SET(entities, far[i], uint32_t, 1000 * round + i + 1));
            MUST(SET(entities, near[i], uint32_t, (i + round) % 2 ? 1000 * round + i + 1 : 0));
        }
        commit_world();
        for (uint32_t i = 0; i < COUNT; i++) {
            volley_ray ray = {.start = {5 * (float)i, 0, 9}, .end = {5 * (float)i, 0, -3}};
            uint8_t outcome;
            ray.filter.target_entity = 1000 * round + i + 1;
            volley_query query = volley_any_rays(&ray, 1, &outcome);
            MUST(volley_run(view, &query));
            cr_assert_eq(outcome, (i + round) % 2 ? VOLLEY_CLEAR : VOLLEY_HIT);
        }
    }
}

Test(fields, a_view_lists_its_objects_by_index) {
    volley_object added[5], listed[5] = {{0}};
    size_t count = 1;
    commit_world();
    MUST(volley_view_get_objects(view, NULL, 0, &count));
    cr_assert_eq(count, 0);
    for (uint32_t i = 0; i < 5; i++)
        added[i] = add_box((volley_vec3){1, 1, 1}, OBJECT(.flags = i));
    MUST(volley_world_remove(world, added[1]));
    commit_world();
    MUST(volley_view_get_objects(view, listed, 2, &count));
    cr_assert(count == 4 && listed[1].index == added[2].index && !listed[2].generation);
    MUST(volley_view_get_objects(view, listed, 5, &count));
    for (size_t i = 0; i < count; i++)
        cr_assert_arr_eq(&listed[i], &added[i + (i > 0)], sizeof *listed);
    cr_assert_eq(volley_view_get_objects(view, NULL, 1, &count), VOLLEY_ERROR_NULL_ARGUMENT);
}
