// The rules for rays, and the kinds of fault that users report against other engines.
#include "checks.h"

TestSuite(ray, .init = open_world, .fini = close_world);

Test(ray, on_and_in_a_solid) {
    add_box((volley_vec3){4, 8, 0.5f}, OBJECT(.position = {-4, 0, -0.5f}));
    add_box((volley_vec3){4, 8, 0.5f}, OBJECT(.position = {4, 0, -0.5f}));
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, -1}).fraction, 0.5f, "in the seam");
    cr_assert_eq(RAY({1, 0, 0}, {1, 0, 1}).outcome, VOLLEY_CLEAR, "away from the surface");
    volley_hit into = RAY({1, 0, 0}, {1, 0, -1}), along = RAY({1, 0, 0}, {2, 0, 0});
    cr_assert(into.outcome == VOLLEY_HIT && into.fraction == 0 && into.normal.z == 1);
    cr_assert(along.outcome == VOLLEY_HIT && along.fraction == 0);
    cr_assert_eq(RAY({10, 0, 0}, {6, 0, 0}).fraction, 0.5f, "in the plane of a face");
    cr_assert_eq(RAY({1, 0, -0.5f}, {1, 0, 3}).outcome, VOLLEY_INSIDE);
    cr_assert_eq(RAY({1, 0, -0.5f}, {1, 0, -0.5f}).outcome, VOLLEY_INSIDE);
    cr_assert_eq(RAY({1, 0, 1}, {1, 0, 1}).outcome, VOLLEY_CLEAR);
    volley_hit ending = RAY({1, 0, 1}, {1, 0, 0});
    cr_assert(ending.outcome == VOLLEY_HIT && ending.fraction == 1 && ending.end.z > 0);
}

Test(ray, faces_of_a_mesh) {
    volley_vec3 corners[6];
    floor_quad((volley_vec3){0, 0, 0}, (volley_vec3){4, 4, 0}, corners);
    add_mesh(corners, 2, OBJECT(.entity = 7, .user = 99));
    volley_hit front = RAY({3, 1, 1}, {3, 1, -1}), back = RAY({3, 1, -1}, {3, 1, 1});
    cr_assert(front.flags == 0 && front.normal.z == 1 && back.flags == VOLLEY_HIT_BACK && back.normal.z == -1);
    cr_assert_eq(RAY({3, 1, -1}, {3, 1, 1}, .filter.flags = VOLLEY_CULL_BACK_FACES).outcome, VOLLEY_CLEAR);
    cr_assert_eq(RAY({3, 1, 1}, {3, 1, -1}, .filter.flags = VOLLEY_CULL_BACK_FACES).outcome, VOLLEY_HIT);
    cr_assert_eq(RAY({3, 1, 0}, {3, 1, 1}).outcome, VOLLEY_CLEAR);
    cr_assert_eq(RAY({2, 2, 1}, {2, 2, -1}).primitive, 0, "a shared edge goes to the lower triangle");

    const volley_ray rays[] = {{.start = {3, 1, 1}, .end = {3, 1, -1}},
                               {.start = {2, 0, 1}, .end = {2, 0, -1}},
                               {.start = {4, 0, 1}, .end = {4, 0, -1}}};
    volley_hit hits[3];
    volley_hit_detail details[3];
    volley_query query = volley_with_details(volley_closest_rays(rays, 3, hits), details);
    MUST(volley_run(view, &query));
    cr_assert(details[0].barycentric[0] == 0.5f && details[0].barycentric[1] == 0.25f && details[0].entity == 7 &&
              details[0].user == 99);
    cr_assert_eq(details[0].feature.kind, VOLLEY_FEATURE_FACE);
    cr_assert(details[1].feature.kind == VOLLEY_FEATURE_EDGE && details[1].feature.index == 0);
    cr_assert(details[2].feature.kind == VOLLEY_FEATURE_VERTEX && details[2].feature.index == 1);
}

Test(ray, a_mirror_keeps_the_front) {
    volley_vec3 corners[6];
    floor_quad((volley_vec3){-4, -4, 0}, (volley_vec3){4, 4, 0}, corners);
    add_mesh(corners, 2, OBJECT(.scale = {-1, 2, 1}));
    for (int round = 0; round < 2; round++) {
        float radius = round ? 0.5f : 0;
        cr_assert_eq(RAY({1, 0, 1}, {1, 0, -1}, .volume.radius = radius).flags, 0);
        cr_assert_eq(RAY({1, 0, -1}, {1, 0, 1}, .volume.radius = radius).flags, VOLLEY_HIT_BACK);
    }
}

Test(ray, tiny_and_huge_triangles) {
    for (int exponent = -40; exponent <= 28; exponent += 4) {
        float size = ldexpf(1, exponent);
        volley_object triangle = add_mesh((volley_vec3[]){{0, 0, 0}, {size, 0, 0}, {0, size, 0}}, 1, OBJECT());
        cr_assert_eq(RAY({size / 4, size / 4, size}, {size / 4, size / 4, -size}).fraction, 0.5f);
        cr_assert_eq(RAY({size, size, size}, {size, size, -size}).outcome, VOLLEY_CLEAR);
        MUST(volley_world_remove(world, triangle));
    }
}

Test(ray, a_long_ray_finds_a_small_sphere) {
    volley_shape *sphere;
    MUST(volley_shape_create_sphere(NULL, 0.625f, &sphere));
    add_shape(sphere, OBJECT());
    volley_hit hit = RAY({-1e6f, 0.375f, 0}, {1e6f, 0.375f, 0});
    assert_vec3(hit.normal, -0.8, 0.6, 0, 1e-6);
    assert_vec3(hit.point, -0.5, 0.375, 0, 1e-6);
    cr_assert_eq(RAY({-1e6f, 0.626f, 0}, {1e6f, 0.626f, 0}).outcome, VOLLEY_CLEAR);
}

Test(ray, bad_requests_affect_only_themselves) {
    volley_object floor = add_box((volley_vec3){8, 8, 1}, OBJECT(.position = {0, 0, -1}));
    const float bad[] = {NAN, INFINITY, -INFINITY, 2e9f};
    volley_ray rays[48];
    volley_hit hits[48];
    for (int i = 0; i < 48; i++) {
        rays[i] = (volley_ray){.start = {0, 0, 1}, .end = {0, 0, -1}};
        float *numbers[] = {&rays[i].start.x, &rays[i].start.y, &rays[i].start.z,
                            &rays[i].end.x,   &rays[i].end.y,   &rays[i].end.z};
        if (i % 2)
            *numbers[i / 2 % 6] = bad[i / 12];
    }
    volley_query query = volley_closest_rays(rays, 48, hits);
    MUST(volley_run(view, &query));
    for (int i = 0; i < 48; i++)
        cr_assert(i % 2 ? hits[i].outcome == VOLLEY_INVALID && !volley_ray_is_clear(view, &rays[i])
                        : hits[i].fraction == 0.5f);
    assert_vec3(RAY({1, 2, 3}, {NAN, 0, 0}).end, 1, 2, 3, 0);
    volley_object stale = {floor.index, floor.generation + 1};
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, 2}, .filter = {.objects = &stale, .object_count = 1}).outcome, VOLLEY_INVALID);
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, 2}, .filter.flags = 1u << 31).outcome, VOLLEY_INVALID);
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, 2}, .volume.radius = -1).outcome, VOLLEY_INVALID);
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, 2}, .volume.half_extents.y = -1).outcome, VOLLEY_INVALID);
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, 2}, .volume.rotation.x = NAN).outcome, VOLLEY_INVALID);
    cr_assert_eq(RAY({0, 0, 1}, {0, 0, 2}, .skin = -1).outcome, VOLLEY_INVALID);
}

Test(ray, ties_go_by_key_and_then_index) {
    for (int i = 0; i < 700; i++)
        add_box((volley_vec3){1, 1, 1}, OBJECT(.key = i == 400 || i == 500 ? 3 : 5));
    cr_assert_eq(RAY({0, 0, 4}, {0, 0, 0}).object.index, 400);
    cr_assert_eq(RAY({0, 0, 0}, {0, 0, 4}).object.index, 400);
    cr_assert_eq(RAY({0, 0, 4}, {0, 0, 0}, .volume.radius = 1).object.index, 400);
}

Test(ray, a_row_added_in_order) {
    for (int i = 0; i < 2000; i++)
        add_box((volley_vec3){0.25f, 0.25f, 0.25f}, OBJECT(.position = {(float)i, 0, 0}));
    for (uint32_t i = 0; i < 2000; i += 7)
        cr_assert_eq(RAY({(float)i, 0, 1}, {(float)i, 0, -1}).object.index, i);
    cr_assert_eq(RAY({3000, 0, 0}, {-5, 0, 0}).object.index, 1999);
}

Test(ray, hull_of_a_lattice, .disabled = !HAS_QHULL) {
    volley_vec3 points[27];
    for (int i = 0; i < 27; i++) {
        int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
        points[i] = (volley_vec3){(float)x, (float)y, (float)z};
    }
    volley_shape *hull;
    MUST(volley_shape_create_hull(
        NULL, &(volley_hull_desc){.size = sizeof(volley_hull_desc), .points = VOLLEY_ARRAY(points), .point_count = 27},
        &hull));
    add_shape(hull, OBJECT());
    volley_hit hit = RAY({0.5f, 0, 3}, {0.5f, 0, -1});
    cr_assert(hit.fraction == 0.5f && hit.normal.z == 1);
}

Test(ray, heightfield_holes_and_materials) {
    const float heights[] = {0, 1, 2, 0, 1, 2, 0, 1, 2};
    volley_shape *shape;
    MUST(volley_shape_create_heightfield(NULL,
                                         &(volley_heightfield_desc){sizeof(volley_heightfield_desc), 3, 3, 4, 2,
                                                                    heights, (uint8_t[]){5, VOLLEY_HOLE, 6, 7}},
                                         &shape));
    add_shape(shape, OBJECT());
    volley_hit hit = RAY({7, 2.5f, 10}, {7, 2.5f, -10});
    cr_assert(hit.material == 7 && hit.primitive == 6 && hit.flags == 0);
    assert_vec3(hit.point, 7, 2.5, 1.75, 1e-6);
    assert_vec3(hit.normal, -1 / sqrt(17), 0, 4 / sqrt(17), 1e-6);
    cr_assert_eq(RAY({6, 1, 10}, {6, 1, -10}).outcome, VOLLEY_CLEAR);
    cr_assert_eq(RAY({6, 1, 10}, {6, 1, -10}, .volume.radius = 0.9f).outcome, VOLLEY_CLEAR);
    cr_assert_eq(RAY({6, 1, 10}, {6, 1, -10}, .volume.radius = 1.1f).outcome, VOLLEY_HIT);
}

Test(ray, against_an_object_in_no_world) {
    volley_shape *box;
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &box));
    volley_sweep sweep = {{0, 0, 0}, {10, 0, 0}, .volume.radius = 1};
    volley_hit hit;
    volley_query query = volley_closest_sweeps(&sweep, 1, &hit);
    MUST(volley_run_on_object(OBJECT(.shape = box, .position = {8, 0, 0}, .scale = {2, 1, 1}), &query));
    cr_assert_eq(hit.fraction, 0.5f);
    cr_assert_eq(volley_run_on_object(OBJECT(.shape = box, .scale = {0, 1, 1}), &query), VOLLEY_ERROR_ZERO_SCALE);
    volley_shape_release(box);
}
