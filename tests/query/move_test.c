// The character mover, in small scenes whose right answers are plain.
#include "characters.h"
#include <string.h>

TestSuite(moves, .init = open_world, .fini = close_world);

enum { BODIES = 3 };

static volley_move character(int body, float skin, volley_vec3 feet) {
    const volley_volume volumes[BODIES] = {volley_box_volume(15, 15, 28), volley_capsule_volume(15, 13),
                                           volley_sphere_volume(28)};
    return (volley_move){{feet.x, feet.y, feet.z + skin + 0.01f},
                         .offset = {0, 0, 28},
                         .skin = skin,
                         .volume = volumes[body],
                         .step_height = 18,
                         .snap_distance = 18};
}

// Walks for some ticks under gravity, and returns the last one's result.
static volley_move_result walk(volley_move *who, float x, float y, int ticks) {
    volley_move_result moved = {0};
    while (ticks--) {
        who->move = (volley_vec3){x, y, moved.remaining.z - 0.25f};
        moved = volley_move_character(view, who);
        cr_assert(moved.outcome <= VOLLEY_HIT && !(moved.flags & VOLLEY_MOVE_FREED));
        who->position = moved.position;
    }
    return moved;
}

static void expect_rest(volley_move *who, float x, float y) {
    volley_vec3 before = who->position;
    for (int tick = 0; tick < 20; tick++) {
        cr_assert(walk(who, x, y, 1).flags & VOLLEY_MOVE_ON_GROUND);
        cr_assert_arr_eq(&who->position, &before, sizeof before);
    }
}

static volley_object add_floor(volley_vec3 at) {
    return add_box((volley_vec3){2000, 2000, 8}, OBJECT(.position = {at.x, at.y, at.z - 8}));
}

// A wall whose face goes through `at`, and faces this way.
static volley_object add_wall(volley_vec3 at, float facing) {
    return add_box((volley_vec3){8, 1500, 200},
                   OBJECT(.position = {at.x - 8 * cosf(facing), at.y - 8 * sinf(facing), at.z},
                          .rotation = about((volley_vec3){0, 0, 1}, facing)));
}

// A slope that rises along +x from the origin, as two triangles.
static volley_object add_slope(float angle) {
    volley_vec3 corners[6];
    floor_quad((volley_vec3){0, -900, 0}, (volley_vec3){900, 900, 0}, corners);
    return add_mesh(corners, 2, OBJECT(.rotation = about((volley_vec3){0, 1, 0}, -angle)));
}

Test(moves, slides_along_walls_at_every_angle_and_distance_from_the_origin) {
    for (int i = 0; i < 2 * 89; i++) {
        float angle = (float)((i >> 1) + 1) * DEGREE, far = i % 2 ? 20000 : 0;
        volley_object floor = add_floor((volley_vec3){far, -far, 0}),
                      wall = add_wall((volley_vec3){far, -far, 0}, angle);
        volley_move who = character(i / 2 % BODIES, i % 5 ? 0.125f : 0,
                                    (volley_vec3){far + 30 * cosf(angle), 30 * sinf(angle) - far, 0});
        volley_vec3 from = who.position;
        float x = -4 * (cosf(angle) + sinf(angle)), y = 4 * (cosf(angle) - sinf(angle));
        volley_move_result moved = walk(&who, x, y, 200);
        assert_near((who.position.y - from.y) * cosf(angle) - (who.position.x - from.x) * sinf(angle), 800, 1);
        assert_vec3(moved.remaining, -4 * sinf(angle), 4 * cosf(angle), 0, 1e-3);
        cr_assert(moved.flags == VOLLEY_MOVE_ON_GROUND && moved.ground.index == floor.index && moved.touch_count == 2);
        MUST(volley_world_remove(world, floor));
        MUST(volley_world_remove(world, wall));
    }
}

Test(moves, stops_dead_in_corners) {
    add_floor((volley_vec3){0, 0, 0});
    for (int i = 0; i < 48; i++) {
        float half = (10 + 10 * floorf((float)i / 6)) * DEGREE, turn = (float)i;
        volley_object walls[2] = {add_wall((volley_vec3){0, 0, 0}, turn + 90 * DEGREE - half),
                                  add_wall((volley_vec3){0, 0, 0}, turn - 90 * DEGREE + half)};
        volley_move who =
            character(i % BODIES, i / 3 % 2 ? 0.125f : 0, (volley_vec3){250 * cosf(turn), 250 * sinf(turn), 0});
        float x = -4 * cosf(turn + 0.1f), y = -4 * sinf(turn + 0.1f);
        volley_move_result moved = walk(&who, x, y, 400);
        assert_vec3(moved.remaining, 0, 0, 0, 1e-3);
        expect_rest(&who, x, y);
        MUST(volley_world_remove(world, walls[0]));
        MUST(volley_world_remove(world, walls[1]));
    }
}

Test(moves, climbs_stairs_at_any_speed_but_no_higher_step_and_follows_them_down) {
    add_floor((volley_vec3){0, 0, 0});
    for (int step = 0; step < 6; step++)
        add_box((volley_vec3){500, 100, 9}, OBJECT(.position = {550 + 32 * (float)step, 0, 9 + 18 * (float)step}));
    add_box((volley_vec3){100, 100, 9.25f}, OBJECT(.position = {500, 0, 108 + 9.25f}));
    for (int i = 0; i < 18; i++) {
        float speed = (const float[]){0.3f, 4, 11}[i / 6];
        volley_move who = character(i % BODIES, i / 3 % 2 ? 0.125f : 0, (volley_vec3){0, 0, 0});
        (void)walk(&who, speed, 0, (int)(500 / speed));
        cr_assert(who.position.x > 370 && who.position.x < 386, "case %d got to %g", i, who.position.x);
        assert_near(who.position.z, 108 + who.skin, 0.01);
        expect_rest(&who, speed, 0);
        while (who.position.x > 0)
            cr_assert(walk(&who, -speed, 0, 1).flags & VOLLEY_MOVE_ON_GROUND, "case %d at %g", i, who.position.x);
        assert_near(who.position.z, who.skin, 0.01);
    }
}

Test(moves, walks_up_slopes_without_drift_and_slides_off_steep_ones) {
    add_floor((volley_vec3){0, 0, 0});
    for (int i = 0; i < 8 * BODIES; i++) {
        float degrees = (const float[]){5, 20, 35, 45, 47, 60, 75, 85}[i / BODIES], rise = tanf(degrees * DEGREE);
        volley_object slope = add_slope(degrees * DEGREE);
        volley_move who = character(i % BODIES, 0.125f, (volley_vec3){-40, 0, 0});
        volley_move_result moved = walk(&who, 4, 1, 60);
        assert_near(who.position.y, 60, 0.01);
        if (degrees <= 45) {
            assert_near(who.position.x, 200, 0.01);
            assert_vec3(moved.ground_normal, -sinf(degrees * DEGREE), 0, cosf(degrees * DEGREE), 1e-5);
            assert_vec3(moved.remaining, 4, 1, 0, 0);
            expect_rest(&who, 0, 0);
            for (int tick = 0; tick < 60; tick++)
                cr_assert(walk(&who, -8, 0, 1).flags & VOLLEY_MOVE_ON_GROUND);
        } else {
            assert_near(who.position.z, 0.125, 0.01);
            expect_rest(&who, 4, 0);
            who.position = (volley_vec3){200 / rise - (i % BODIES == 2 ? 29.0f : 16.0f), 0, 205};
            moved = walk(&who, 0, 0, 25);
            cr_assert(moved.flags == VOLLEY_MOVE_TOO_STEEP && moved.ground.index == slope.index, "case %d", i);
            (void)walk(&who, 1, 0, 900);
            assert_near(who.position.z, 0.125, 0.01);
        }
        MUST(volley_world_remove(world, slope));
    }
}

Test(moves, jumps_to_a_ceiling_falls_off_ledges_and_takes_any_way_as_up) {
    volley_object floor = add_box((volley_vec3){50, 8, 50}, OBJECT(.position = {0, -8, 0})),
                  ceiling = add_box((volley_vec3){50, 8, 50}, OBJECT(.position = {0, 78, 0}));
    volley_move who = {
        {0, 28.001f, 0}, {1, 20, 0}, .volume = volley_box_volume(15, 28, 15), .up = {0, 3, 0}, .snap_distance = 18};
    volley_move_result moved;
    volley_touch touches[2];
    const volley_query query = volley_with_touches(volley_moves(&who, 1, &moved), touches, 2);
    MUST(volley_run(view, &query));
    cr_assert(moved.outcome == VOLLEY_HIT && !moved.flags && moved.touch_count == 1 &&
              touches[0].object.index == ceiling.index);
    assert_vec3(moved.position, 1, 42, 0, 1e-3);
    assert_vec3(moved.remaining, 1, 0, 0, 1e-6);
    assert_vec3(touches[0].normal, 0, -1, 0, 0);
    assert_near(touches[0].push, 6, 0.01);
    // In the air, ground within the distance to snap does not pull it down.
    who.position = moved.position;
    who.move = (volley_vec3){0, -1, 0};
    cr_assert(volley_move_character(view, &who).outcome == VOLLEY_CLEAR);
    who.move.y = -30;
    moved = volley_move_character(view, &who);
    cr_assert(moved.flags == VOLLEY_MOVE_ON_GROUND && moved.ground.index == floor.index);
    who.position = moved.position;
    who.move = (volley_vec3){70, -1, 0};
    moved = volley_move_character(view, &who);
    cr_assert(!moved.flags && moved.ground.generation == 0);
    assert_vec3(moved.position, 71, 27, 0, 1e-3);
}

Test(moves, stands_wedged_between_steep_slopes) {
    add_slope(70 * DEGREE);
    add_slope(110 * DEGREE);
    for (int body = 0; body < BODIES; body++) {
        volley_move who = character(body, 0.125f, (volley_vec3){10, 0, 200});
        (void)walk(&who, 0, 0, 100);
        expect_rest(&who, 0, 0);
        (void)walk(&who, 0, 4, 50);
        assert_near(who.position.y, 200, 0.1);
    }
}

Test(moves, is_freed_from_a_door_and_stays_where_there_is_no_way_out) {
    add_floor((volley_vec3){0, 0, 0});
    volley_object door = add_wall((volley_vec3){-10, 0, 0}, 0);
    volley_move who = character(1, 0.125f, (volley_vec3){0, 0, 0});
    volley_move_result moved;
    volley_touch touch;
    const volley_query query = volley_with_touches(volley_moves(&who, 1, &moved), &touch, 1);
    MUST(volley_run(view, &query));
    cr_assert(moved.flags == (VOLLEY_MOVE_FREED | VOLLEY_MOVE_ON_GROUND) && moved.touch_count == 2 &&
              touch.object.index == door.index);
    assert_vec3(moved.position, 5.125, 0, 0.125, 0.02);

    // A closed room of surfaces that is smaller than it is.
    for (int side = 0; side < 6; side++) {
        volley_vec3 corners[6];
        floor_quad((volley_vec3){-14, -14, 12}, (volley_vec3){14, 14, 12}, corners);
        add_mesh(corners, 2,
                 OBJECT(.position = {500, 0, 528},
                        .rotation = side < 4 ? about((volley_vec3){1, 0, 0}, (float)side * 90 * DEGREE)
                                             : about((volley_vec3){0, 1, 0}, (float)(2 * side - 7) * 90 * DEGREE)));
    }
    who.position = (volley_vec3){500, 0, 500};
    who.move.x = 100;
    MUST(volley_run(view, &query));
    cr_assert_eq(moved.outcome, VOLLEY_INSIDE);
    cr_assert_arr_eq(&moved.position, &who.position, sizeof who.position);
}

Test(moves, refuses_what_is_out_of_range) {
    volley_move bad[7];
    for (int i = 0; i < 7; i++)
        bad[i] = character(0, 0, (volley_vec3){1, 2, 3});
    bad[0].move.x = NAN;
    bad[1].up.y = INFINITY;
    bad[2].step_height = -1;
    bad[3].max_slope = 45; // Degrees
    bad[4].snap_distance = NAN;
    bad[5].volume = (volley_volume){0};
    bad[6].skin = -1;
    for (int i = 0; i < 7; i++) {
        volley_move_result moved = volley_move_character(view, &bad[i]);
        cr_assert(moved.outcome == VOLLEY_INVALID && moved.position.y == 2, "case %d", i);
    }
}
