#include "checks.h"

static volley_vec3 less(volley_vec3 a, volley_vec3 b) {
    return (volley_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

Test(shift, a_shifted_world_answers_as_before_and_a_held_view_stays) {
    model *self = model_create(61, 16, NULL);
    const volley_view *before = model_fill(self, 400), *after;
    const volley_vec3 origin = {64, -32, 128};
    MUST(volley_shift_origin(self->world, NULL, origin));
    MUST(volley_world_acquire_view(self->world, &after));
    int hits = 0;
    for (int i = 0; i < 1000; i++) {
        body mover;
        volley_sweep sweep = random_sweep(self, i % MOVER_KINDS, &mover);
        volley_hit old = volley_trace_sweep(before, &sweep);
        sweep.start = less(sweep.start, origin);
        sweep.end = less(sweep.end, origin);
        volley_hit now = volley_trace_sweep(after, &sweep);
        cr_assert(now.outcome == old.outcome && now.object.index == old.object.index);
        assert_near(now.fraction, old.fraction, 1e-3);
        hits += now.outcome == VOLLEY_HIT;
    }
    cr_assert_gt(hits, 300);
    volley_view_release(before);
    volley_view_release(after);
    model_destroy(self);
}

Test(shift, areas_and_their_portals_go_along) {
    volley_areas *areas;
    volley_area rooms[2], located;
    MUST(volley_areas_create(NULL, &areas));
    for (int i = 0; i < 2; i++)
        MUST(volley_areas_add(
            areas, &(volley_area_desc){sizeof(volley_area_desc), {{8 * (float)i, 0, 0}, {8 * (float)i + 8, 8, 4}}},
            &rooms[i]));
    const volley_vec3 door[4] = {{8, 1, 0}, {8, 3, 0}, {8, 3, 2}, {8, 1, 2}}, from = {-1020, 2, 1}, to = {-1012, 2, 1};
    MUST(volley_areas_link(
        areas, &(volley_link_desc){sizeof(volley_link_desc), rooms[0], rooms[1], .portal = door, .portal_count = 4},
        NULL));
    cr_assert_eq(volley_shift_origin(NULL, areas, (volley_vec3){NAN, 0, 0}), VOLLEY_ERROR_NOT_FINITE);
    MUST(volley_shift_origin(NULL, areas, (volley_vec3){1024, 0, 0}));
    MUST(volley_areas_locate(areas, 1, VOLLEY_REPEAT(&to), &located));
    cr_assert_eq(located.index, 1);
    volley_router *router;
    volley_route route = {.size = sizeof route};
    size_t count;
    MUST(volley_router_create(NULL, &router));
    MUST(volley_router_find(router, areas, from, to, 0, 1, &count));
    MUST(volley_router_get_route(router, 0, &route));
    assert_vec3(route.waypoints[0], -1016, 2, 1, 1e-4);
    MUST(volley_areas_get_seen(areas, rooms[0], NULL, 0, &count));
    cr_assert_eq(count, 2);
    volley_router_destroy(router);
    volley_areas_destroy(areas);
}
