// The rules for shapes: resting, sliding, skins, features, and walking through a level.
#include "checks.h"

TestSuite(sweep, .init = open_world, .fini = close_world);

// Each reaches 0.5 below its centre and 0.5 or 0.25 along x.
static const volley_volume volumes[] = {
    {.half_extents = {0.5f, 0.5f, 0.5f}}, {.radius = 0.5f}, {.half_extents = {0, 0, 0.25f}, .radius = 0.25f}};

static void add_floor(bool as_meshes) {
    for (int side = -1; side <= 1; side += 2) {
        volley_vec3 corners[6];
        floor_quad((volley_vec3){-4, -8, 0.5f}, (volley_vec3){4, 8, 0}, corners);
        volley_object_desc *desc = OBJECT(.position = {4 * (float)side, 0, -0.5f});
        (void)(as_meshes ? add_mesh(corners, 2, desc) : add_box((volley_vec3){4, 8, 0.5f}, desc));
    }
}

static void check_resting_and_sliding(void) {
    for (const volley_volume *volume = volumes; volume < volumes + 3; volume++) {
        cr_assert_eq(RAY({-2, 3, 0.5f}, {2, -3, 0.5f}, .volume = *volume).outcome, VOLLEY_CLEAR, "over the seam");
        cr_assert_eq(RAY({-2, 0, 0.5f}, {-2, 0, 2}, .volume = *volume).outcome, VOLLEY_CLEAR);
        volley_hit down = RAY({-2, 0, 0.5f}, {-2, 0, -1}, .volume = *volume);
        cr_assert(down.outcome == VOLLEY_HIT && down.fraction == 0 && down.normal.z == 1);
        cr_assert_eq(RAY({-2, 0, 0.5f}, {-2, 0, 0.5f}, .volume = *volume).outcome, VOLLEY_CLEAR);
        cr_assert_eq(RAY({-2, 0, 0.25f}, {-2, 0, 0.25f}, .volume = *volume).outcome, VOLLEY_INSIDE);

        cr_assert_eq(RAY({-2, 0, 1.75f}, {-2, 0, -0.25f}, .volume = *volume, .skin = 0.25f).fraction, 0.5f);
        cr_assert_eq(RAY({-2, 0, 0.75f}, {2, 0, 0.75f}, .volume = *volume, .skin = 0.25f).outcome, VOLLEY_CLEAR,
                     "at the skin");
        cr_assert_eq(RAY({-2, 0, 0.625f}, {2, 1, 0.625f}, .volume = *volume, .skin = 0.25f).outcome, VOLLEY_CLEAR,
                     "within the skin");
        volley_hit inward = RAY({-2, 0, 0.625f}, {-1, 0, 0.6f}, .volume = *volume, .skin = 0.25f);
        cr_assert(inward.outcome == VOLLEY_HIT && inward.fraction == 0);
    }
    add_mesh((volley_vec3[]){{3, -8, 0}, {3, 8, 0}, {3, 0, 8}}, 1, OBJECT());
    for (int i = 0; i < 3; i++) {
        volley_hit wall = RAY({-2, 0, 0.5f}, {6, 0, 0.5f}, .volume = volumes[i]);
        cr_assert(wall.fraction == (i < 2 ? 4.5f : 4.75f) / 8 && wall.normal.x == -1, "the wall behind the graze");
    }
}

Test(sweep, on_boxes) {
    add_floor(false);
    check_resting_and_sliding();
}

Test(sweep, on_meshes) {
    add_floor(true);
    check_resting_and_sliding();
}

Test(sweep, a_sphere_on_the_edge_of_a_step) {
    add_box((volley_vec3){8, 8, 8}, OBJECT(.position = {-8, 0, -8}));
    volley_sweep sweep = {{3, 0, 10}, {3, 0, 0}, .volume.radius = 5};
    volley_hit hit;
    volley_hit_detail detail;
    volley_query query = volley_with_details(volley_closest_sweeps(&sweep, 1, &hit), &detail);
    MUST(volley_run(view, &query));
    assert_near(hit.fraction, 0.6, 1e-7);
    assert_vec3(hit.normal, 0.6, 0, 0.8, 1e-6);
    assert_vec3(hit.point, 0, 0, 0, 1e-6);
    assert_vec3(detail.face_normal, 0, 0, 1, 0);
    cr_assert(detail.feature.kind == VOLLEY_FEATURE_EDGE && detail.feature.index == 7 &&
              detail.mover_feature.kind == VOLLEY_FEATURE_VERTEX);
}

Test(sweep, features_of_a_box_and_a_hull) {
    const volley_plane pyramid[] = {{{1, 0, 1}, 1}, {{-1, 0, 1}, 1}, {{0, 0, 1}, 5},
                                    {{0, 1, 1}, 1}, {{0, -1, 1}, 1}, {{0, 0, -1}, 0}};
    volley_shape *hull;
    MUST(volley_shape_create_hull(
        NULL, &(volley_hull_desc){.size = sizeof(volley_hull_desc), .planes = pyramid, .plane_count = 6}, &hull));
    add_shape(hull, OBJECT());
    volley_sweep sweeps[] = {{{0, 0, 4}, {0, 0, 0}, .volume = volumes[0]},
                             {{0, 0, -4}, {0, 0, 0}, .volume = {{1, 1, 1}, 0, {0.3f, 0.2f, 0, 1}, NULL}}};
    volley_hit hits[2];
    volley_hit_detail details[2];
    volley_query query = volley_with_details(volley_closest_sweeps(sweeps, 2, hits), details);
    MUST(volley_run(view, &query));
    cr_assert(details[0].feature.kind == VOLLEY_FEATURE_VERTEX &&
              details[0].mover_feature.kind == VOLLEY_FEATURE_FACE && details[0].mover_feature.index == 4);
    volley_vec3 corners[4];
    size_t count;
    MUST(volley_shape_get_feature(hull, 0, details[0].feature, corners, 4, &count));
    cr_assert_eq(count, 1);
    assert_vec3(corners[0], 0, 0, 1, 1e-6);
    MUST(volley_shape_get_feature(hull, 0, (volley_feature){VOLLEY_FEATURE_FACE, 5}, corners, 2, &count));
    cr_assert_eq(count, 4);
    assert_vec3(details[1].face_normal, 0, 0, -1, 0);
}

Test(sweep, a_small_shape_on_a_wide_floor) {
    for (int exponent = 12; exponent <= 28; exponent += 8) {
        float width = ldexpf(1, exponent);
        volley_object floor = add_box((volley_vec3){width, width, 1}, OBJECT(.position = {0, 0, -1}));
        for (int i = 0; i < 3; i++)
            assert_near(RAY({37, -11, 2.5f}, {37, -11, -1.5f}, .volume = volumes[i]).fraction, 0.5,
                        exponent < 28 ? 1e-6 : 1e-2);
        MUST(volley_world_remove(world, floor));
    }
}

Test(sweep, triangles_with_no_area_block_nothing) {
    add_mesh(
        (volley_vec3[]){
            {0, 0, 0}, {1, 1, 0}, {2, 2, 0}, {1, 1, 0}, {1, 1, 0}, {1, 1, 0}, {9, 0, 0}, {9, 1, 0}, {9, 0, 1}},
        3, OBJECT());
    cr_assert_eq(RAY({1, 1, 1}, {1, 1, -1}, .volume.radius = 0.25f).outcome, VOLLEY_CLEAR);
    cr_assert_eq(RAY({8, 0.25f, 0.25f}, {10, 0.25f, 0.25f}).primitive, 2);
}

Test(sweep, shapes_with_no_volume_do_not_pass_through) {
    add_floor(true);
    assert_near(RAY({1, 0, 1}, {1, 0, -1}, .volume.half_extents = {1, 1, 0}).fraction, 0.5, 1e-6);
    assert_near(RAY({1, 0, 1}, {1, 0, -1}, .volume.half_extents = {1, 0, 0}).fraction, 0.5, 1e-6);
    assert_near(RAY({1, 0, 1}, {1, 0, -1}, .volume.radius = 1e-9f).fraction, 0.5, 1e-6);
    assert_near(RAY({1, 0, 1}, {1, 0, -1}, .skin = 1e-9f).fraction, 0.5, 1e-6);
    assert_near(RAY({1, 0, 1}, {1, 0, -1}, .skin = 0.5f).fraction, 0.25, 1e-6);
}

Test(sweep, slides_along_a_slope) {
    volley_vec3 corners[6];
    floor_quad((volley_vec3){-900, -900, 0}, (volley_vec3){900, 900, 0}, corners);
    add_mesh(corners, 2, OBJECT(.rotation = {0.2f, 0.1f, 0, 1}));
    for (int i = 0; i < 6; i++) {
        volley_hit rest = RAY({-300, 20, 400}, {-300, 20, -400}, .volume = volumes[i % 3], .skin = i < 3 ? 0 : 0.25f);
        volley_vec3 at = rest.end, along = {rest.normal.z, 0, -rest.normal.x};
        for (int step = 1; step <= 500; step++) {
            volley_vec3 next = {rest.end.x + along.x * (float)step, rest.end.y, rest.end.z + along.z * (float)step};
            cr_assert_eq(RAY(at, next, .volume = volumes[i % 3], .skin = i < 3 ? 0 : 0.25f).outcome, VOLLEY_CLEAR,
                         "volume %d, step %d", i, step);
            at = next;
        }
    }
}

enum { ROOM = 512, TILE = 64 };

// A closed room of thin walls. Its floor is tiles; the half at negative x is bare, and the other has ramps and sharp
// wedges.
static void build_obstacle_course(generator *random) {
    volley_vec3 corners[6];
    for (int x = -ROOM; x < ROOM; x += TILE)
        for (int y = -ROOM; y < ROOM; y += TILE) {
            floor_quad((volley_vec3){(float)x, (float)y, 0}, (volley_vec3){(float)(x + TILE), (float)(y + TILE), 0},
                       corners);
            (void)(random_below(random, 2)
                       ? add_mesh(corners, 2, OBJECT())
                       : add_box((volley_vec3){32, 32, 4}, OBJECT(.position = {(float)x + 32, (float)y + 32, -4})));
        }
    for (int side = 0; side < 5; side++) {
        floor_quad((volley_vec3){-2 * ROOM, -2 * ROOM, side == 4 ? 300 : ROOM}, (volley_vec3){2 * ROOM, 2 * ROOM, 0},
                   corners);
        const volley_quat turns[] = {{1, 0, 0, 1}, {-1, 0, 0, 1}, {0, 1, 0, 1}, {0, -1, 0, 1}, {0, 0, 0, 1}};
        add_mesh(corners, 2, OBJECT(.rotation = turns[side]));
    }
    for (int i = 0; i < 24; i++) {
        volley_vec3 at = {random_between(random, 150, ROOM), random_between(random, -ROOM, ROOM), 0};
        floor_quad((volley_vec3){0, -40, 0}, (volley_vec3){110, 40, 0}, corners);
        if (i % 3 == 0)
            add_mesh(corners, 2,
                     OBJECT(.position = at,
                            .rotation = {0, -random_between(random, 0.05f, 0.5f), random_between(random, -1, 1), 1}));
        else if (i % 3 == 1)
            add_box((volley_vec3){60, 20, 15}, OBJECT(.position = at, .rotation = random_rotation(random)));
        for (int wall = -1; i % 3 == 2 && wall <= 1; wall += 2)
            add_mesh((volley_vec3[]){{0, 0, -9}, {0, 0, 200}, {-130, 24 * (float)wall, -9}}, 1, OBJECT(.position = at));
    }
}

static volley_vec3 slide(volley_sweep *sweep, volley_vec3 move, bool *blocked) {
    for (int bounce = 0; bounce < 4; bounce++) {
        sweep->end = (volley_vec3){sweep->start.x + move.x, sweep->start.y + move.y, sweep->start.z + move.z};
        volley_hit hit = volley_trace_sweep(view, sweep);
        cr_assert(hit.outcome == VOLLEY_CLEAR || hit.outcome == VOLLEY_HIT, "%s at %.9g, %.9g, %.9g",
                  volley_outcome_name(hit.outcome), sweep->start.x, sweep->start.y, sweep->start.z);
        sweep->start = hit.end;
        if (hit.outcome == VOLLEY_CLEAR)
            break;
        *blocked = true;
        float into = (float)point_dot(point_of(move), point_of(hit.normal)), rest = 1 - hit.fraction;
        move = (volley_vec3){rest * (move.x - into * hit.normal.x), rest * (move.y - into * hit.normal.y),
                             rest * (move.z - into * hit.normal.z)};
    }
    return sweep->start;
}

static void walk_for_100000_steps(volley_volume volume, float skin) {
    generator random = {4};
    build_obstacle_course(&random);
    volley_sweep sweep = {.start = {-200, 0, 40}, .volume = volume, .skin = skin};
    volley_vec3 way = {0, 0, 0};
    int bare_steps = 0, blocked_steps = 0;
    for (int step = 0; step < 100000; step++) {
        if (step % 40 == 0)
            way = (volley_vec3){random_between(&random, -12, 12), random_between(&random, -12, 12), 0};
        bool blocked = false, landed = false,
             bare = sweep.start.x > 40 - ROOM && sweep.start.x < -60 && fabsf(sweep.start.y) < ROOM - 40;
        (void)slide(&sweep, way, &blocked);
        cr_assert(!(bare && blocked), "stuck on a seam at step %d", step);
        volley_vec3 at = slide(&sweep, (volley_vec3){0, 0, step % 300 == 0 ? 60 : -6}, &landed);
        cr_assert(fabsf(at.x) < ROOM - 14 && fabsf(at.y) < ROOM - 14 && at.z > 27.99f && at.z < 300,
                  "through a wall at step %d", step);
        bare_steps += bare && landed;
        blocked_steps += blocked && at.x > 0;
    }
    cr_assert(bare_steps > 10000 && blocked_steps > 3000, "%d, %d", bare_steps, blocked_steps);
}

Test(sweep, a_box_walks) {
    walk_for_100000_steps(volley_box_volume(15, 15, 28), 0);
}
Test(sweep, a_capsule_walks) {
    walk_for_100000_steps(volley_capsule_volume(15, 13), 0);
}
Test(sweep, a_box_walks_with_a_skin) {
    walk_for_100000_steps(volley_box_volume(15, 15, 28), 0.25f);
}
Test(sweep, a_capsule_walks_with_a_skin) {
    walk_for_100000_steps(volley_capsule_volume(15, 13), 0.25f);
}
