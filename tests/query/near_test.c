#include "checks.h"

Test(near, agrees_with_the_brute_force) {
    model *self = model_create(13, 14, NULL);
    const volley_view *in = model_fill(self, 120);
    for (int i = 0; i < 200; i++)
        check_neighbours(self, self->objects, in);
    volley_view_release(in);
    model_destroy(self);
}

Test(near, long_lists_are_ordered_and_counted, .init = open_world, .fini = close_world) {
    enum { COUNT = 5000 };
    static volley_object found[COUNT];
    volley_shape *ball;
    MUST(volley_shape_create_sphere(NULL, 0.25f, &ball));
    for (uint32_t i = 0; i < COUNT; i++)
        MUST(volley_world_add(world, OBJECT(.shape = ball, .position = {(float)(i * 7919 % COUNT), 0, 0}), NULL));
    volley_shape_release(ball);
    commit_world();
    const size_t capacities[] = {COUNT, 100, 0}, radii[] = {0, 3, 200, 3000};
    for (int i = 0; i < 12; i++) {
        size_t radius = radii[i / 3];
        volley_ball around = {.radius = (float)radius};
        volley_list list;
        volley_query query = volley_within_radius(&around, 1, &list, found, capacities[i % 3]);
        MUST(volley_run(view, &query));
        cr_assert_eq(list.count, radii[i / 3] + 1);
        for (uint32_t index = 0, next = 0; index < COUNT && next < capacities[i % 3]; index++)
            if (index * 7919 % COUNT <= radii[i / 3])
                cr_assert_eq(found[next++].index, index);
    }
}

Test(near, by_shape_or_by_bounds, .init = open_world, .fini = close_world) {
    add_box((volley_vec3){4, 0.1f, 0.1f}, OBJECT(.rotation = {0, 0, 0.41421356f, 1}));
    volley_ball balls[] = {
        {{2, -2, 0}, .radius = 1}, {{2, -2, 0}, 1, {.flags = VOLLEY_BY_BOUNDS}}, {{2, -2, 0}, .radius = -1}};
    volley_list lists[3];
    volley_query query = volley_within_radius(balls, 3, lists, NULL, 0);
    MUST(volley_run(view, &query));
    cr_assert(lists[0].count == 0 && lists[1].count == 1 && lists[2].outcome == VOLLEY_INVALID);
}
