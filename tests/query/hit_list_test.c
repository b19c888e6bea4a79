#include "checks.h"

TestSuite(hit_list, .init = open_world, .fini = close_world);

Test(hit_list, a_bullet_learns_each_wall) {
    volley_shape *ball;
    volley_vec3 corners[6];
    floor_quad((volley_vec3){-1, -1, 12}, (volley_vec3){1, 1, 0}, corners);
    add_box((volley_vec3){1, 1, 1}, OBJECT());
    add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {0, 0, 2}));
    MUST(volley_shape_create_sphere(NULL, 1, &ball));
    add_shape(ball, OBJECT(.position = {0, 0, 7}));
    add_mesh(corners, 2, OBJECT());
    volley_ray ray = {.start = {0, 0, 0}, .end = {0, 0, 16}, .filter.flags = VOLLEY_REPORT_EXITS};
    volley_hit hits[9];
    volley_list list;
    volley_query query = volley_ray_hits(&ray, 1, &list, hits, 9);
    MUST(volley_run(view, &query));
    const float heights[] = {0, 1, 1, 3, 6, 8, 12};
    const uint32_t objects[] = {0, 0, 1, 1, 2, 2, 3}, exits[] = {0, 1, 0, 1, 0, 1, 1};
    cr_assert(list.outcome == VOLLEY_INSIDE && list.count == 7, "the mesh's diagonal counts once");
    for (int i = 0; i < 7; i++)
        cr_assert(hits[i].fraction * 16 == heights[i] && hits[i].object.index == objects[i] &&
                      !!(hits[i].flags & VOLLEY_HIT_EXIT) == exits[i],
                  "hit %d", i);
    ray.filter.flags = VOLLEY_SKIP_INSIDE;
    query = volley_ray_hits(&ray, 1, &list, hits, 2);
    MUST(volley_run(view, &query));
    cr_assert(list.outcome == VOLLEY_HIT && list.count == 2 && hits[0].object.index == 1 && hits[1].object.index == 2);
}

Test(hit_list, lists_every_primitive_that_is_met_in_order) {
    model *self = model_create(3, 10, NULL);
    const volley_view *in = model_fill(self, 42);
    for (int i = 0; i < 150; i++) {
        body mover, piece;
        volley_sweep sweep = random_sweep(self, i % MOVER_KINDS, &mover);
        volley_hit all[256], few[3], closest = volley_trace_sweep(in, &sweep);
        volley_list list, short_list;
        volley_query query = volley_sweep_hits(&sweep, 1, &list, all, 256),
                     short_query = volley_sweep_hits(&sweep, 1, &short_list, few, 3);
        MUST(volley_run(in, &query));
        MUST(volley_run(in, &short_query));
        cr_assert(list.outcome == closest.outcome && short_list.count == (list.count < 3 ? list.count : 3));
        cr_assert_arr_eq(few, all, short_list.count * sizeof *all);
        cr_assert(!list.count || (all[0].fraction == closest.fraction && all[0].primitive == closest.primitive));
        for (uint32_t k = 1; k < list.count; k++)
            cr_assert_leq(all[k - 1].fraction, all[k].fraction);
        // Neighbours in a heightfield share edges, where two hits are one.
        uint32_t met = 0, listed = 0;
        for (const model_object *each = self->objects; each < self->objects + 42; each++)
            for (int k = 0; each->shape->kind != HEIGHTFIELD && is_present(each, sweep.filter.mask) &&
                            k < each->shape->piece_count;
                 k++) {
                placed_piece(each, k, &piece);
                met += body_distance_at_least(&mover, point_of(sweep.start), point_of(sweep.end), &piece) <= 0 &&
                       body_distance(&mover, point_of(sweep.start), point_of(sweep.end), &piece) <= 0;
            }
        for (uint32_t k = 0; k < list.count; k++)
            listed += object_of(self->objects, all[k].object)->shape->kind != HEIGHTFIELD;
        cr_assert_eq(listed, met);
    }
    volley_view_release(in);
    model_destroy(self);
}
