// Grazes never add up to a stall, and an end is a valid start: at any angle, scale and distance from the origin.
#include "checks.h"

TestSuite(slide, .init = open_world, .fini = close_world);

static volley_vec3 plus(volley_vec3 a, volley_vec3 b, float times) {
    return (volley_vec3){a.x + b.x * times, a.y + b.y * times, a.z + b.z * times};
}

// The loop that the manual gives.
static volley_vec3 slide(volley_sweep sweep, volley_vec3 at, volley_vec3 move) {
    for (int bump = 0; bump < 4; bump++) {
        sweep.start = at;
        sweep.end = plus(at, move, 1);
        volley_hit hit = volley_trace_sweep(view, &sweep);
        cr_assert_leq(hit.outcome, VOLLEY_HIT);
        at = hit.end;
        if (hit.outcome != VOLLEY_HIT)
            break;
        float into = (float)point_dot(point_of(move), point_of(hit.normal));
        move = plus((volley_vec3){0}, plus(move, hit.normal, -into), 1 - hit.fraction);
    }
    return at;
}

static volley_shape *make_hull(generator *random, int count, float radius, volley_vec3 *corners) {
    for (int i = 0; i < count; i++) {
        volley_vec3 way = random_vec3(random, -1, 1);
        corners[i] = plus((volley_vec3){0}, way, radius / (float)point_distance(point_of(way), (point){0}));
    }
    volley_shape *hull;
    volley_status status = volley_shape_create_hull(
        NULL, &(volley_hull_desc){sizeof(volley_hull_desc), VOLLEY_ARRAY(corners), (size_t)count}, &hull);
    return status == VOLLEY_ERROR_UNSUPPORTED ? NULL : hull;
}

// A wall in the plane x = 0 of its own frame: a box, a brush, or a mesh with seams across the way.
static volley_object add_wall(int kind, float size, volley_object_desc *desc) {
    enum { PANELS = 40 };
    if (kind == 0) {
        volley_vec3 corners[PANELS][6];
        for (int i = 0; i < PANELS; i++) {
            floor_quad((volley_vec3){((float)i - PANELS / 2.0f) * size, -9 * size, 0},
                       (volley_vec3){((float)i + 1 - PANELS / 2.0f) * size, 9 * size, 0}, corners[i]);
            for (int k = 0; k < 6; k++)
                corners[i][k] = (volley_vec3){0, corners[i][k].x, corners[i][k].y};
        }
        return add_mesh(corners[0], 2 * PANELS, desc);
    }
    const volley_plane planes[] = {{{1, 0, 0}, 0},          {{-1, 0, 0}, size},    {{0, 1, 0}, 20 * size},
                                   {{0, -1, 0}, 20 * size}, {{0, 0, 1}, 9 * size}, {{0, 0, -1}, 9 * size}};
    const volley_brush brush = {0, 6, 1, 0};
    volley_shape *shape;
    MUST(
        kind == 1
            ? volley_shape_create_brushes(
                  NULL, &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, 6, VOLLEY_ARRAY(&brush), 1}, &shape)
            : volley_shape_create_hull(
                  NULL, &(volley_hull_desc){sizeof(volley_hull_desc), .planes = planes, .plane_count = 6}, &shape));
    return add_shape(shape, desc);
}

Test(slide, along_a_wall_at_any_angle) {
    enum { STEPS = 40 };
    generator random = {15};
    for (int trial = 0; trial < 1080; trial++) {
        float size = (const float[]){0.001f, 1, 32, 1000}[random_below(&random, 4)],
              far = (const float[]){0, 30, 1000}[random_below(&random, 3)] * size,
              skin = (const float[]){0, 0.004f, 0.1f}[random_below(&random, 3)] * size,
              angle = (float)(trial % 360) * 0.017453292f, press = random_between(&random, 0, 0.5f) * size;
        volley_vec3 corners[12], origin = random_vec3(&random, -far, far), normal = {cosf(angle), sinf(angle), 0},
                                 along = {-normal.y, normal.x, 0};
        volley_shape *hull = make_hull(&random, 12, size / 2, corners);
        const volley_volume volumes[] = {volley_capsule_volume(0.3f * size, 0.6f * size),
                                         volley_sphere_volume(0.4f * size),
                                         volley_box_volume(0.3f * size, 0.3f * size, 0.9f * size),
                                         {{0.3f * size, 0.2f * size, 0.5f * size}, 0, random_rotation(&random)},
                                         {.radius = hull ? 0 : size / 2, .shape = hull}};
        volley_object wall = add_wall((int)random_below(&random, 3), size,
                                      OBJECT(.position = origin, .rotation = {0, 0, sinf(angle / 2), cosf(angle / 2)}));
        volley_sweep sweep = {.volume = volumes[random_below(&random, 5)], .skin = skin};
        volley_vec3 start = plus(origin, normal, 0.9f * size), at = start;
        for (int step = 0; step < STEPS; step++)
            at = slide(sweep, at, plus(plus((volley_vec3){0}, along, size / 4), normal, -press));
        point gone = point_minus(point_of(at), point_of(start));
        cr_assert_gt(point_dot(gone, point_of(along)), 0.98 * STEPS * size / 4, "stalled in trial %d", trial);
        cr_assert_gt(point_dot(gone, point_of(normal)), -0.9 * size, "went through in trial %d", trial);
        volley_shape_release(hull);
        MUST(volley_world_remove(world, wall));
    }
}

Test(slide, an_end_within_a_one_sided_wall_is_a_valid_start) {
    const volley_vec3 corners[] = {{0, -900, -10}, {0, 900, -10}, {0, 0, 900}};
    volley_shape *shape;
    MUST(volley_shape_create_mesh(
        NULL, &(volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(corners), 3, .flags = VOLLEY_MESH_ONE_SIDED},
        &shape));
    add_shape(shape, OBJECT(.entity = 0));
    add_box((volley_vec3){900, 900, 8}, OBJECT(.position = {0, 0, -8}));
    generator random = {16};
    for (int trial = 0; trial < 300; trial++) {
        const volley_volume volumes[] = {volley_capsule_volume(15, 13), volley_sphere_volume(28),
                                         volley_box_volume(15, 15, 28)};
        volley_sweep sweep = {{-40, 0, 60},
                              {random_between(&random, -10, 90), random_between(&random, -9, 9), 0},
                              .volume = volumes[trial % 3],
                              .skin = trial % 2 ? 0.125f : 0};
        volley_hit landed = trace(sweep);
        cr_assert(landed.outcome == VOLLEY_HIT && landed.normal.z == 1);
        sweep.start = landed.end;
        sweep.end = plus(landed.end, (volley_vec3){0, 1, 0}, 8);
        cr_assert_eq(trace(sweep).outcome, VOLLEY_CLEAR, "at x = %g", (double)landed.end.x);
    }
}

Test(slide, a_turn_passes_over_seams) {
    generator random = {17};
    for (int trial = 0; trial < 120; trial++) {
        float size = trial % 3 ? 1 : 0.01f, skin = trial % 2 ? 0.25f * size : 0;
        volley_object tiles[4];
        for (int i = 0; i < 4; i++) {
            volley_vec3 low = {(float)(i % 2 - 1) * 128 * size, (float)((i >> 1) - 1) * 128 * size, 0}, corners[6];
            floor_quad(low, (volley_vec3){low.x + 128 * size, low.y + 128 * size, 0}, corners);
            tiles[i] = trial % 4 < 2 ? add_mesh(corners, 2, OBJECT(.entity = 0))
                                     : add_box((volley_vec3){64 * size, 64 * size, 8 * size},
                                               OBJECT(.position = plus(low, (volley_vec3){64, 64, -8}, size)));
        }
        volley_vec3 at = {random_between(&random, -30, 30) * size, random_between(&random, -30, 30) * size, 28 * size};
        volley_motion yaw = {at,
                             at,
                             .volume = volley_box_volume(16 * size, 24 * size, 28 * size),
                             .skin = skin,
                             .pivot = at,
                             .axis = {0, 0, 1},
                             .angle = random_between(&random, -3, 3)};
        volley_motion_result turned;
        volley_query query = volley_motions(&yaw, 1, &turned);
        MUST(volley_run(view, &query));
        cr_assert_eq(turned.outcome, VOLLEY_CLEAR, "trial %d", trial);
        for (int i = 0; i < 4; i++)
            MUST(volley_world_remove(world, tiles[i]));
    }
}

// Hulls this large are searched along their edges, and not corner by corner.
Test(slide, large_hulls_stop_where_they_touch) {
    enum { CORNERS = 400 };
    generator random = {18};
    static volley_vec3 corners[2][CORNERS];
    volley_shape *mover = make_hull(&random, CORNERS, 1, corners[0]),
                 *still = make_hull(&random, CORNERS, 2, corners[1]);
    if (!mover)
        cr_skip_test("This build has no qhull");
    add_shape(still, OBJECT(.entity = 0));
    for (int trial = 0; trial < 200; trial++) {
        volley_sweep sweep = {plus(random_vec3(&random, -2, 2), (volley_vec3){7, 0, 0}, 1), random_vec3(&random, -1, 1),
                              .volume.shape = mover};
        volley_hit hit = trace(sweep);
        cr_assert_eq(hit.outcome, VOLLEY_HIT);
        // The normal's plane parts the two with no gap, and the contact lies in it and near both.
        point normal = point_of(hit.normal);
        double lowest = INFINITY, highest = -INFINITY;
        for (int i = 0; i < CORNERS; i++) {
            lowest = fmin(lowest, point_dot(normal, point_of(plus(hit.end, corners[0][i], 1))));
            highest = fmax(highest, point_dot(normal, point_of(corners[1][i])));
        }
        assert_near(lowest, highest, 1e-4);
        assert_near(point_dot(normal, point_of(hit.point)), highest, 1e-4);
        cr_assert(point_distance(point_of(hit.point), point_of(hit.end)) < 1.001 &&
                  point_distance(point_of(hit.point), (point){0}) < 2.001);
    }
    volley_shape_release(mover);
}
