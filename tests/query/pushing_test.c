// Characters among things that move: doors, ceilings, platforms, and each other.
#include "characters.h"
#include <string.h>

TestSuite(pushing, .init = open_world, .fini = close_world);

static const volley_quat upright = {0, 0, 0, 1};

static void shove(volley_object object, volley_vec3 to, volley_quat rotation) {
    MUST(volley_world_set_pose(world, object, to, rotation));
    commit_world();
}

static bool is_same(volley_object a, volley_object b) {
    return a.index == b.index && a.generation == b.generation;
}

// A square of small triangles around the origin, which faces up.
static volley_object add_sheet(float half, uint32_t flags, volley_object_desc *desc) {
    enum { SIDE = 12 };
    volley_vec3 corners[SIDE * SIDE][6];
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            const float side = 2 * half / SIDE, x = (float)column * side - half, y = (float)row * side - half;
            floor_quad((volley_vec3){x, y, 0}, (volley_vec3){x + side, y + side, 0}, corners[row * SIDE + column]);
        }
    const volley_mesh_desc mesh = {.size = sizeof mesh,
                                   .vertices = VOLLEY_ARRAY(corners[0]),
                                   .vertex_count = (size_t)6 * SIDE * SIDE,
                                   .flags = flags};
    volley_shape *shape;
    MUST(volley_shape_create_mesh(NULL, &mesh, &shape));
    return add_shape(shape, desc);
}

enum { SOLID_SLAB, SHEET, ONE_SIDED_SHEET, SLAB_COUNT };

// Its face is at its position, and looks along its own z.
static volley_object add_slab(int kind, float half, volley_vec3 at, volley_quat rotation) {
    volley_object_desc *desc = OBJECT(.position = at, .rotation = rotation);
    if (kind != SOLID_SLAB)
        return add_sheet(half, kind == ONE_SIDED_SHEET ? VOLLEY_MESH_ONE_SIDED : 0, desc);
    const volley_plane planes[] = {{{1, 0, 0}, half},  {{-1, 0, 0}, half}, {{0, 1, 0}, half},
                                   {{0, -1, 0}, half}, {{0, 0, 1}, 0},     {{0, 0, -1}, 2}};
    volley_shape *shape;
    MUST(volley_shape_create_hull(
        NULL, &(volley_hull_desc){.size = sizeof(volley_hull_desc), .planes = planes, .plane_count = 6}, &shape));
    return add_shape(shape, desc);
}

Test(pushing, a_sinking_ceiling_crushes_it_where_it_stands) {
    for (int trial = 0; trial < BODY_COUNT * SLAB_COUNT * 2; trial++, start_afresh()) {
        const volley_object floor = BLOCK(-30, -30, -1, 30, 30, 0);
        person who = person_at((volley_vec3){0.03f, 0.05f, 0}, (uint32_t)trial % BODY_COUNT);
        const float tall = 2 * who.move.offset.z;
        const volley_quat over = {1, 0, 0, 0};
        const volley_object ceiling = add_slab(
            trial / BODY_COUNT % SLAB_COUNT, trial < BODY_COUNT * SLAB_COUNT ? 20 : 1.2f, (volley_vec3){0, 0, 3}, over);
        for (int tick = -10; tick < 30; tick++) {
            shove(ceiling, (volley_vec3){0, 0, tall - 0.01f * (float)tick + 0.005f}, over);
            take_tick(&who, 0, 0, 60);
            cr_assert_eq(who.moved.outcome == VOLLEY_INSIDE, tick > 0, "trial %d, tick %d", trial, tick);
            assert_vec3(who.move.position, 0.03, 0.05, 0, 0.02);
        }
        cr_assert(who.moved.touch_count == 2 && is_same(who.touches[0].object, ceiling) &&
                      is_same(who.touches[1].object, floor),
                  "trial %d", trial);
    }
}

Test(pushing, a_door_pushes_it_along_but_never_through_bars) {
    for (int trial = 0; trial < BODY_COUNT * SLAB_COUNT * 2; trial++, start_afresh()) {
        BLOCK(-30, -30, -1, 30, 30, 0);
        for (int i = -12; i <= 12; i++)
            BLOCK(2, 0.15f * (float)i, 0, 2.02f, 0.15f * (float)i + 0.02f, 3);
        const volley_quat ahead = {0, 1, 0, 1};
        const volley_object door = add_slab(trial / BODY_COUNT % SLAB_COUNT, 2, (volley_vec3){-1, 0, 1}, ahead);
        person who = person_at((volley_vec3){0, 0.07f, 0}, (uint32_t)trial % BODY_COUNT);
        const float speed = trial < BODY_COUNT * SLAB_COUNT ? 0.01f : 0.06f;
        float x = -1;
        bool was_crushed = false;
        for (int tick = 1; x < 1.95f; tick++) {
            shove(door, (volley_vec3){x = speed * (float)tick - 1, 0, 1}, ahead);
            take_tick(&who, 0, 0, 60);
            was_crushed |= who.moved.outcome == VOLLEY_INSIDE;
            cr_assert(who.move.position.x < 2 && who.move.position.z < 0.03f, "trial %d", trial);
            cr_assert(x > 0.9f || (who.moved.outcome == VOLLEY_HIT && who.move.position.x > x), "trial %d", trial);
        }
        cr_assert(was_crushed, "trial %d", trial);
    }
}

Test(pushing, a_slanted_door_slides_it_along_a_wall) {
    for (int trial = 0; trial < BODY_COUNT * SLAB_COUNT; trial++, start_afresh()) {
        BLOCK(-30, -30, -1, 30, 30, 0);
        BLOCK(-30, 0.6f, 0, 30, 2, 3);
        const volley_quat slanted = {-0.5f, 0.8660254f, 0, 1};
        const volley_object door = add_slab(trial / BODY_COUNT, 2, (volley_vec3){-2, 0, 1}, slanted);
        person who = person_at((volley_vec3){0, 0, 0}, (uint32_t)trial % BODY_COUNT);
        for (int tick = 0; tick < 150; tick++) {
            shove(door, (volley_vec3){0.03f * (float)tick - 2, 0, 1}, slanted);
            take_tick(&who, 0, 0, 60);
            cr_assert_eq(who.moved.outcome, VOLLEY_HIT, "trial %d, tick %d", trial, tick);
        }
        cr_assert_gt(who.move.position.x, 2.2f);
    }
}

Test(pushing, it_is_lifted_out_of_a_floor_of_small_triangles) {
    add_sheet(0.8f, 0, OBJECT());
    for (uint32_t kind = 0; kind < BODY_COUNT; kind++) {
        person who = person_at((volley_vec3){0.01f, 0.02f, -0.4f}, kind);
        take_tick(&who, 0, 0, 60);
        cr_assert_eq(who.moved.flags, VOLLEY_MOVE_FREED | VOLLEY_MOVE_ON_GROUND);
        assert_vec3(who.move.position, 0.01, 0.02, 0.01, 0.01);
    }
}

Test(pushing, a_jump_through_a_one_sided_platform_ends_on_it_or_below_it) {
    BLOCK(-9, -9, -1, 9, 9, 0);
    add_sheet(2, VOLLEY_MESH_ONE_SIDED, OBJECT(.position = {0, 0, 1.9f}));
    for (int trial = 0; trial < 20 * BODY_COUNT; trial++) {
        person who = person_at((volley_vec3){0.1f, 0, 0}, (uint32_t)trial / 20);
        const float apex = 0.125f * (float)(trial % 20) + 0.03f;
        who.rising = sqrtf(2 * GRAVITY * apex);
        for (int tick = 0; tick < 150; tick++) {
            take_tick(&who, 0, 0, 60);
            cr_assert_leq(who.moved.outcome, VOLLEY_HIT);
        }
        const bool is_on_top = who.move.position.z > 1;
        assert_near(who.move.position.z, is_on_top ? 1.91 : 0.01, 0.01);
        cr_assert(is_on_top ? apex > 1.55f : apex < 1.95f, "trial %d", trial);
    }
}

Test(pushing, it_rides_a_platform_that_moves_and_turns) {
    for (int trial = 0; trial < BODY_COUNT * SLAB_COUNT; trial++, start_afresh()) {
        const volley_object platform = add_slab(trial / BODY_COUNT, 3, (volley_vec3){0, 0, 0}, upright);
        person who = person_at((volley_vec3){2, 0, 0}, (uint32_t)trial % BODY_COUNT);
        take_tick(&who, 0, 0, 60);
        for (int tick = 1; tick <= 100; tick++) {
            const float angle = 0.03f * (float)tick;
            const volley_vec3 at = {0.4f * (float)tick, 0, 4 * sinf(0.1f * (float)tick)}, before = who.move.position;
            shove(platform, at, about((volley_vec3){0, 0, 1}, angle));
            take_tick(&who, 0, 0, 60);
            cr_assert_eq(who.moved.flags, VOLLEY_MOVE_ON_GROUND, "trial %d, tick %d", trial, tick);
            assert_vec3(who.move.position, at.x + 2 * cosf(angle), 2 * sinf(angle), at.z + 0.01f, 2e-3);
            assert_vec3(who.moved.carried, who.move.position.x - before.x, who.move.position.y - before.y,
                        who.move.position.z - before.z, 1e-3);
            assert_near(2 * atan2f(who.moved.turn.z, who.moved.turn.w), 0.03, 1e-5);
        }
    }
}

Test(pushing, a_one_sided_lift_crushes_its_rider_against_a_ceiling) {
    const volley_object lift = add_slab(ONE_SIDED_SHEET, 2, (volley_vec3){0, 0, 0}, upright);
    BLOCK(-9, -9, 2.015f, 9, 9, 3);
    person who = person_at((volley_vec3){0, 0, 0}, CAPSULE_BODY);
    for (int tick = 0; tick < 40; tick++) {
        shove(lift, (volley_vec3){0, 0, 0.02f * (float)tick}, upright);
        take_tick(&who, 0, 0, 60);
        cr_assert_eq(who.moved.outcome == VOLLEY_INSIDE, tick > 10, "tick %d", tick);
    }
}

Test(pushing, a_wall_sweeps_it_off_its_ride_and_a_ride_that_has_gone_is_none) {
    const volley_object platform = add_slab(SOLID_SLAB, 2, (volley_vec3){0, 0, 0}, upright);
    BLOCK(1, -9, 0.5f, 1.1f, 9, 3);
    person who = person_at((volley_vec3){0, 0, 0}, CAPSULE_BODY);
    for (int tick = 0; tick < 25; tick++) {
        shove(platform, (volley_vec3){0.1f * (float)tick, 0, 0}, upright);
        take_tick(&who, 0, 0, 60);
    }
    assert_vec3(who.move.position, 0.69, 0, 0.01, 1e-3);
    MUST(volley_world_remove(world, platform));
    commit_world();
    take_tick(&who, 0, 0, 60);
    cr_assert(who.moved.outcome == VOLLEY_CLEAR && !who.moved.ride.object.generation);
    who.move.ride.position.x = NAN;
    cr_assert_eq(volley_move_character(view, &who.move).outcome, VOLLEY_INVALID);
}

Test(pushing, there_is_room_to_stand_up_only_where_nothing_is_overhead) {
    for (int kind = 0; kind < SLAB_COUNT; kind++, start_afresh()) {
        BLOCK(-9, -9, -1, 9, 9, 0);
        add_slab(kind, 2, (volley_vec3){0, 0, 1.5f}, (volley_quat){1, 0, 0, 0});
        add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {5, 0, 1}, .flags = VOLLEY_OBJECT_NOT_TRACED));
        const person tall = person_at((volley_vec3){0, 0, 0}, CAPSULE_BODY),
                     low = person_at((volley_vec3){0, 0, 0}, BALL_BODY),
                     outside = person_at((volley_vec3){5, 0, 0}, CAPSULE_BODY);
        cr_assert(!volley_has_room(view, &tall.move) && volley_has_room(view, &low.move) &&
                  volley_has_room(view, &outside.move));
    }
}

// ---- Crowds

enum { PEOPLE = 2, MOST_PEOPLE = 500 };

typedef struct crowd {
    volley_move moves[MOST_PEOPLE];
    volley_move_result moved[MOST_PEOPLE];
    volley_object bodies[MOST_PEOPLE];
    float speeds[MOST_PEOPLE];
    uint32_t count;
} crowd;

static void join(crowd *self, float x, float y, float speed, bool is_box) {
    const uint32_t i = self->count++;
    volley_shape *shape;
    MUST(is_box ? volley_shape_create_box(NULL, (volley_vec3){0.3f, 0.3f, 0.9f}, &shape)
                : volley_shape_create_capsule(NULL, 0.3f, 0.6f, &shape));
    self->moves[i] = person_at((volley_vec3){x, y, 0.9f}, is_box ? BOX_BODY : CAPSULE_BODY).move;
    self->moves[i].offset.z = 0;
    self->moves[i].filter.pass_entity = i + 1;
    self->moves[i].crowd_mask = PEOPLE;
    self->speeds[i] = speed;
    self->bodies[i] =
        add_shape(shape, OBJECT(.position = self->moves[i].position, .contents = PEOPLE, .entity = i + 1));
}

// Returns the farthest that anyone has gone backward.
static float move_crowd(crowd *self, volley_batch *batch, uint32_t allowed_flags) {
    for (uint32_t i = 0; i < self->count; i++)
        self->moves[i].move = (volley_vec3){self->speeds[i] / 60, 0, -GRAVITY / 3600};
    const volley_query query = volley_moves(self->moves, self->count, self->moved);
    MUST(batch ? volley_batch_run(batch, view, &query, 1) : volley_run(view, &query));
    float setback = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        cr_assert((self->moved[i].flags & ~allowed_flags) == VOLLEY_MOVE_ON_GROUND && self->moved[i].position.z < 0.93f,
                  "person %u", i);
        setback =
            fmaxf(setback, (self->moves[i].position.x - self->moved[i].position.x) * copysignf(1, self->speeds[i]));
        MUST(volley_world_set_pose(world, self->bodies[i], self->moves[i].position = self->moved[i].position, upright));
    }
    commit_world();
    return setback;
}

Test(pushing, two_who_meet_head_on_come_to_rest_a_skin_apart) {
    for (int is_box = 0; is_box < 2; is_box++, start_afresh()) {
        static crowd two;
        two.count = 0;
        BLOCK(-9, -9, -1, 9, 9, 0);
        join(&two, -1.03f, 0, 4, is_box);
        join(&two, 1, 0, -2, is_box);
        for (int tick = 0; tick < 60; tick++)
            cr_assert_eq(move_crowd(&two, NULL, 0), 0);
        assert_near(two.moves[1].position.x - two.moves[0].position.x, 0.61, 1e-4);
        assert_vec3(two.moved[0].remaining, 0, 0, 0, 1e-6);
    }
}

Test(pushing, a_door_pushes_one_into_another_and_crushes_neither) {
    static crowd two;
    BLOCK(-9, -9, -1, 9, 9, 0);
    const volley_quat ahead = {0, 1, 0, 1};
    const volley_object door = add_slab(SHEET, 2, (volley_vec3){-1, 0, 1}, ahead);
    join(&two, 0, 0, 0, false);
    join(&two, 0.7f, 0.01f, 0, false);
    for (int tick = 0; tick < 40; tick++) {
        shove(door, (volley_vec3){0.1f * (float)tick - 1, 0, 1}, ahead);
        (void)move_crowd(&two, NULL, VOLLEY_MOVE_FREED);
        cr_assert_gt(two.moves[0].position.x, 0.1f * (float)tick - 0.71f);
    }
}

Test(pushing, one_who_jumps_under_one_who_falls_stays_clear_of_it) {
    static crowd two;
    join(&two, 0, 0, 0, false);
    join(&two, 0.05f, 0, 0, false);
    shove(two.bodies[1], two.moves[1].position = (volley_vec3){0.05f, 0, 3}, upright);
    two.moves[0].move.z = 0.25f;
    two.moves[1].move.z = -0.25f;
    const volley_query query = volley_moves(two.moves, 2, two.moved);
    MUST(volley_run(view, &query));
    cr_assert_gt(two.moved[1].position.z - two.moved[0].position.z, 1.8f);
}

Test(pushing, those_who_begin_at_one_spot_drift_apart) {
    static crowd four;
    BLOCK(-9, -9, -1, 9, 9, 0);
    for (int i = 0; i < 4; i++)
        join(&four, 0, 0, 0, i == 3);
    for (int tick = 0; tick < 200; tick++)
        (void)move_crowd(&four, NULL, 0);
    for (int i = 0; i < 4; i++)
        for (int other = 0; other < i; other++)
            cr_assert_gt(distance_between(four.moves[i].position, four.moves[other].position), 0.599);
}

Test(pushing, a_crowd_in_a_corridor_never_overlaps_or_goes_back_on_any_number_of_threads) {
    static crowd runs[2];
    for (uint32_t run = 0; run < 2; run++, start_afresh()) {
        crowd *self = &runs[run];
        generator random = {3};
        BLOCK(-60, -9, -1, 60, 9, 0);
        BLOCK(-60, -3, 0, 60, -2.5f, 3);
        BLOCK(-60, 2.5f, 0, 60, 3, 3);
        for (int row = -42; row < 42; row++)
            for (int file = 0; file < 6 && self->count < MOST_PEOPLE; file++)
                join(self, 0.75f * (float)row + random_between(&random, 0, 0.1f),
                     0.75f * (float)file - 1.9f + random_between(&random, 0, 0.1f),
                     random_between(&random, 2, 6) * (row < 0 ? 1.0f : -1.0f), (row + file) % 7 == 0);
        const volley_workers_desc workers = {.size = sizeof workers, .thread_count = 1 + 2 * run};
        volley_batch *batch;
        MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers}, &batch));
        for (int tick = 0; tick < 90; tick++)
            cr_assert_eq(move_crowd(self, batch, 0), 0);
        volley_batch_destroy(batch);
        for (uint32_t i = 0; i < self->count; i++)
            for (uint32_t other = 0; other < i; other++)
                cr_assert(distance_between(self->moves[i].position, self->moves[other].position) > 0.6);
    }
    cr_assert_arr_eq(runs[0].moved, runs[1].moved, sizeof runs[0].moved);
}
