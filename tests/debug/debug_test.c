// The account of a trace, and debug lines.
#include "checks.h"

TestSuite(debug, .init = open_world, .fini = close_world);

Test(debug, each_candidate_gets_its_verdict) {
    const volley_vec3 half = {1, 1, 1};
    volley_shape *ball;
    add_box(half, OBJECT(.position = {50, 0, 0}));
    add_box(half, OBJECT(.position = {40, 0, 0}));
    MUST(volley_shape_create_sphere(NULL, 1, &ball));
    add_shape(ball, OBJECT(.position = {30, 0.9f, 0.9f}));
    add_box(half, OBJECT(.position = {20, 0, 0}, .entity = 7));
    add_box(half, OBJECT(.position = {10, 0, 0}, .contents = 2));
    add_box(half, OBJECT(.position = {10, 9, 0}));

    const volley_verdict expected[] = {VOLLEY_PRUNED_BY_MASK, VOLLEY_PRUNED_BY_FILTER, VOLLEY_TESTED_MISSED,
                                       VOLLEY_TESTED_BLOCKED, VOLLEY_PRUNED_BY_TIME};
    volley_sweep sweep = {.end = {100, 0, 0}, .filter = {.mask = 1, .pass_entity = 7}};
    volley_account account = {.size = sizeof account};
    volley_candidate found[8];
    MUST(volley_explain(view, &sweep, sizeof sweep, &account, found, sizeof *found, 8));
    cr_assert(account.candidate_count == 5 && account.hit.fraction == trace(sweep).fraction);
    for (uint32_t i = 0; i < 5; i++) {
        cr_assert(found[i].object.index == 4 - i && found[i].verdict == expected[i], "candidate %u", i);
        assert_near(found[i].entry_time, 0.09 + 0.1 * i, 1e-3);
        assert_near(found[i].exit_time, 0.11 + 0.1 * i, 1e-3);
    }
    MUST(volley_explain(view, &sweep, sizeof sweep, &account, found, sizeof *found, 2));
    cr_assert(account.candidate_count == 5 && found[1].object.index == 3);
}

static void count_line(const volley_line *line, void *counts) {
    ((size_t *)counts)[line->kind]++;
    if (line->kind == VOLLEY_DRAW_SHAPES)
        assert_near(point_distance(point_of(line->from), point_of(line->to)), 2, 1e-6);
}

Test(debug, draws_each_kind_of_line) {
    add_box((volley_vec3){1, 1, 1}, OBJECT(.rotation = {1, 2, 3, 4}));
    add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {9, 9, 9}));
    volley_areas *graph;
    volley_area rooms[2];
    const volley_vec3 door[3] = {{0, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    MUST(volley_areas_create(NULL, &graph));
    for (int i = 0; i < 2; i++)
        MUST(volley_areas_add(graph, &(volley_area_desc){sizeof(volley_area_desc), {{0, 0, 0}, {1, 1, 1}}}, &rooms[i]));
    MUST(volley_areas_link(
        graph, &(volley_link_desc){sizeof(volley_link_desc), rooms[0], rooms[1], .portal = door, .portal_count = 3},
        NULL));

    size_t counts[VOLLEY_DRAW_PORTALS + 1] = {0};
    volley_draw_desc desc = {sizeof desc, count_line, counts, 15, .areas = graph};
    MUST(volley_draw(view, &desc));
    cr_assert(counts[VOLLEY_DRAW_SHAPES] == 24 && counts[VOLLEY_DRAW_NODES] == 24 &&
              counts[VOLLEY_DRAW_SECTORS] == 3 * 17 * 17 && counts[VOLLEY_DRAW_PORTALS] == 3);
    desc.within = &(volley_bounds){{5, 5, 5}, {9, 9, 9}};
    MUST(volley_draw(view, &desc));
    cr_assert_eq(counts[VOLLEY_DRAW_SHAPES], 24 + 12);
    volley_areas_destroy(graph);
}
