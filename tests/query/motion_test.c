#include "checks.h"

TestSuite(motion, .init = open_world, .fini = close_world);

static volley_motion_result move(const volley_view *in, volley_motion motion) {
    volley_motion_result result;
    volley_query query = volley_motions(&motion, 1, &result);
    MUST(volley_run(in, &query));
    return result;
}

Test(motion, a_door_on_a_floor_swings_into_a_thin_wall) {
    add_box((volley_vec3){9, 9, 1}, OBJECT(.position = {0, 0, -1}));
    volley_motion door = {
        {2, 0, 1}, {2, 0, 1}, .volume = volley_box_volume(1, 0.001f, 1), .axis = {0, 0, 2}, .angle = 6};
    volley_motion_result swung = move(view, door);
    cr_assert(swung.outcome == VOLLEY_CLEAR && swung.turn_fraction == 1);
    assert_vec3(swung.hit.end, 2 * cos(6), 2 * sin(6), 1, 1e-5);
    add_mesh((volley_vec3[]){{0, 2, 0}, {0, 2.5f, 0}, {0, 2, 2}}, 1, OBJECT());
    swung = move(view, door);
    cr_assert(swung.outcome == VOLLEY_HIT && swung.hit.object.index == 1);
    assert_near(swung.turn_fraction * 6, M_PI / 2 - 0.0005, 1e-5);
    door.angle = -6;
    assert_near(move(view, door).turn_fraction * 6, 3 * M_PI / 2 - 0.0005, 1e-5);
    door.skin = 0.5f;
    assert_near(move(view, door).turn_fraction * 6, 3 * M_PI / 2 - asin(0.501 / 2), 1e-5);
    door.start.z = -0.5f;
    cr_assert_eq(move(view, door).outcome, VOLLEY_INSIDE);
    door.axis.z = 0;
    cr_assert_eq(move(view, door).outcome, VOLLEY_INVALID);
}

static void turn_body(const body *mover, const volley_motion *motion, double angle, body *turned) {
    double size = point_distance(point_of(motion->axis), (point){0, 0, 0}), sine = sin(angle / 2) / size;
    volley_vec3 one = {1, 1, 1}, arm = {motion->end.x - motion->pivot.x, motion->end.y - motion->pivot.y,
                                        motion->end.z - motion->pivot.z};
    *turned = *mover;
    body_place(turned, arm, (volley_quat){0, 0, 0, 1}, one);
    body_place(turned, motion->pivot,
               (volley_quat){(float)(motion->axis.x * sine), (float)(motion->axis.y * sine),
                             (float)(motion->axis.z * sine), (float)cos(angle / 2)},
               one);
}

Test(motion, agrees_with_the_brute_force) {
    model *self = model_create(8, 9, NULL);
    const volley_view *in = model_fill(self, 21);
    const point still = {0, 0, 0};
    int hits = 0;
    for (int i = 0; i < 300; i++) {
        body mover, turned;
        volley_vec3 at = random_vec3(&self->random, -9, 9), arm = random_vec3(&self->random, -3, 3);
        volley_motion motion = {{at.x + 0.5f, at.y, at.z},
                                at,
                                .volume = random_volume(self, 1 + i % (MOVER_KINDS - 1), &mover),
                                .pivot = {at.x + arm.x, at.y + arm.y, at.z + arm.z}};
        motion.axis = random_vec3(&self->random, -1, 1);
        motion.angle = random_between(&self->random, -6, 6);
        volley_motion_result result = move(in, motion);
        if (result.outcome == VOLLEY_INSIDE || result.hit.fraction < 1)
            continue;
        for (int step = 0; step < 24; step++) {
            turn_body(&mover, &motion, motion.angle * fmax(result.turn_fraction - 1e-3, 0) * step / 23, &turned);
            cr_assert(distance_to_all(self->objects, NULL, 0, &turned, still, still, 0) > 0,
                      "motion %d passes through something", i);
        }
        turn_body(&mover, &motion, motion.angle * result.turn_fraction, &turned);
        if (result.outcome == VOLLEY_HIT)
            assert_near(distance_to_object(object_of(self->objects, result.hit.object), &turned, still, still, 1), 0,
                        SLACK);
        hits += result.outcome == VOLLEY_HIT;
        motion.volume.rotation = result.rotation;
        cr_assert_eq(
            volley_trace_sweep(in, &(volley_sweep){result.hit.end, result.hit.end, .volume = motion.volume}).outcome,
            VOLLEY_CLEAR);
    }
    cr_assert_gt(hits, 30);
    volley_view_release(in);
    model_destroy(self);
}

Test(motion, two_fast_objects_that_cross) {
    volley_object bullet = add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {-1000, 0, 0}));
    volley_object other = add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {0, -999, 0}, .velocity = {0, 500, 0}));
    volley_flight flights[] = {{bullet, {500, 0, 0}, .duration = 4},
                               {bullet, {500, 0, 0}, 4, .filter.flags = VOLLEY_OTHERS_MOVE},
                               {{bullet.index, 9}, {1, 0, 0}, .duration = 1}};
    volley_hit hits[3];
    volley_query query = volley_first_collisions(flights, 3, hits);
    MUST(volley_run(view, &query));
    cr_assert(hits[0].outcome == VOLLEY_CLEAR && hits[1].object.index == other.index &&
              hits[2].outcome == VOLLEY_INVALID);
    assert_near(hits[1].fraction * 4, 998.0 / 500, 1e-6);
    assert_vec3(hits[1].end, -2, 0, 0, 0.01);
}
