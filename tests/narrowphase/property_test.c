// Every kind of mover against every kind of shape, held to the brute force.
#include "checks.h"
#include <stdlib.h>

Test(property, every_pair_of_shapes) {
    for (int shape = 0; shape < MODEL_SHAPES; shape++) {
        int hits[MOVER_KINDS] = {0};
        for (uint64_t pose = 0; pose < 6; pose++) {
            model *self = model_create(100 * pose + (uint64_t)shape, 1, NULL);
            model_add(self, 0, &self->shapes[shape]);
            const volley_view *in = commit_and_view(self->world);
            self->spread = shape % KIND_COUNT < MESH ? 4 : 7;
            for (int i = 0; i < 30 * MOVER_KINDS; i++) {
                body mover;
                volley_sweep sweep = random_sweep(self, i % MOVER_KINDS, &mover);
                sweep.filter.mask = 0;
                sweep.end = i % 7 < 4 ? random_vec3(&self->random, -1, 1) : sweep.end;
                sweep.skin = i % 5 == 0 ? 0.25f : 0;
                volley_hit hit = volley_trace_sweep(in, &sweep);
                check_trace(self->objects, NULL, in, &sweep, &mover, &hit);
                hits[i % MOVER_KINDS] += hit.outcome == VOLLEY_HIT;
            }
            volley_view_release(in);
            model_destroy(self);
        }
        for (int kind = 0; kind < MOVER_KINDS; kind++)
            cr_assert_geq(hits[kind], 5, "shape %d and mover %d hardly met", shape, kind);
    }
}

Test(property, batches_through_clutter) {
    enum { COUNT = 1200 };
    model *self = model_create(7, 20, NULL);
    const volley_view *in = model_fill(self, 140);
    static volley_sweep sweeps[COUNT];
    static volley_hit hits[COUNT];
    static uint8_t outcomes[COUNT];
    static body movers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sweeps[i] = random_sweep(self, i % 2 ? 0 : i / 2 % MOVER_KINDS, &movers[i]);
        sweeps[i].skin = i % 7 == 0 ? 0.1f : 0;
    }
    volley_batch *batch;
    MUST(volley_batch_create(NULL, &batch));
    const volley_query queries[] = {volley_closest_sweeps(sweeps, COUNT, hits),
                                    volley_any_sweeps(sweeps, COUNT, outcomes)};
    MUST(volley_batch_run(batch, in, queries, 2));
    for (int i = 0; i < COUNT; i++) {
        check_trace(self->objects, NULL, in, &sweeps[i], &movers[i], &hits[i]);
        cr_assert_eq(outcomes[i] == VOLLEY_CLEAR, hits[i].outcome == VOLLEY_CLEAR);
    }
    volley_batch_destroy(batch);
    volley_view_release(in);
    model_destroy(self);
}

Test(property, hull_of_64_vertices, .disabled = !HAS_QHULL) {
    model *self = model_create(11, 8, NULL);
    const volley_view *in = model_fill(self, KIND_COUNT);
    volley_vec3 points[64];
    for (int i = 0; i < 64; i++) {
        volley_vec3 p = random_vec3(&self->random, -1, 1);
        float size = sqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
        points[i] = (volley_vec3){p.x / size, 2 * p.y / size, p.z / size};
    }
    volley_shape *hull;
    MUST(volley_shape_create_hull(
        NULL, &(volley_hull_desc){.size = sizeof(volley_hull_desc), .points = VOLLEY_ARRAY(points), .point_count = 64},
        &hull));
    for (int i = 0; i < 60; i++) {
        body mover;
        volley_sweep sweep = random_sweep(self, 0, &mover);
        sweep.volume = (volley_volume){.rotation = random_rotation(&self->random), .shape = hull};
        body_hull(&mover, points, 64);
        body_place(&mover, (volley_vec3){0, 0, 0}, sweep.volume.rotation, (volley_vec3){1, 1, 1});
        volley_hit hit = volley_trace_sweep(in, &sweep);
        check_trace(self->objects, NULL, in, &sweep, &mover, &hit);
    }
    volley_shape_release(hull);
    volley_view_release(in);
    model_destroy(self);
}

// The manual's bound: 4 units in the last place of the largest coordinate, along the normal.
Test(property, error_bound_at_every_scale) {
    for (int exponent = -20; exponent <= 26; exponent += 2) {
        float unit = ldexpf(1, exponent);
        generator random = {(uint64_t)(exponent + 50)};
        open_world();
        volley_vec3 corners[3] = {
            {-7 * unit, -6 * unit, unit / 3}, {8 * unit, -5 * unit, -unit / 7}, {unit / 9, 8 * unit, unit / 5}};
        add_mesh(corners, 1, OBJECT());
        body triangle, mover;
        body_triangle(&triangle, point_of(corners[0]), point_of(corners[1]), point_of(corners[2]));
        for (int i = 0; i < 90; i++) {
            volley_sweep sweep = {random_vec3(&random, -unit, unit), random_vec3(&random, -unit, unit),
                                  .volume = {.radius = i % 3 == 1 ? unit / 64 : 0}};
            body_capsule(&mover, sweep.volume.radius, 0);
            if (i % 3 == 2) {
                sweep.volume = volley_box_volume(unit / 2, unit / 128, unit / 4);
                body_box(&mover, point_of(sweep.volume.half_extents));
            }
            sweep.start.z += 6 * unit;
            sweep.end.z -= 6 * unit;
            volley_hit hit = trace(sweep);
            cr_assert_eq(hit.outcome, VOLLEY_HIT);
            point at = point_plus(point_of(sweep.start), point_minus(point_of(sweep.end), point_of(sweep.start)),
                                  hit.fraction);
            double bound = 4 * 0x1p-23 * 8 * unit;
            point above = point_plus(at, point_of(hit.normal), bound), end = point_of(hit.end);
            cr_assert(body_distance(&mover, at, at, &triangle) <= bound &&
                      body_distance(&mover, above, above, &triangle) > 0);
            cr_assert(body_distance(&mover, end, end, &triangle) > 0 &&
                      body_distance(&mover, end, end, &triangle) <= bound);
        }
        close_world();
    }
}
