// Worlds that take the walks to their limits.
#include "checks.h"

TestSuite(walk, .init = open_world, .fini = close_world);

// Every box holds the whole bundle of rays, so each node pushes all of its children and a ray's stack in a wave
// overflows. Only one small triangle is in the way.
Test(walk, a_stack_that_overflows_is_finished_singly) {
    enum { SLIVERS = 20000, COUNT = 100 };
    static volley_vec3 corners[3 * SLIVERS + 3];
    generator random = {5};
    for (size_t i = 0; i < SLIVERS; i++) {
        float x = random_between(&random, 1, 9), wide = random_between(&random, 5, 6);
        corners[3 * i] = (volley_vec3){x, -wide, -wide + 3};
        corners[3 * i + 1] = (volley_vec3){x, wide - 3, wide};
        corners[3 * i + 2] = (volley_vec3){x, -wide, wide};
    }
    memcpy(corners + (size_t)3 * SLIVERS, (volley_vec3[]){{7, 0, -9}, {7, 0, 9}, {7, 9, 0}}, 3 * sizeof *corners);
    for (int i = 0; i < 40; i++)
        add_mesh(corners + (i ? 0 : 3), i ? 64 : SLIVERS, OBJECT(.position = {0, 0, 0.001f * (float)i}));
    volley_ray rays[COUNT];
    uint8_t outcomes[COUNT];
    volley_hit hits[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        float y = random_between(&random, 0.1f, 1) * (i % 2 ? 1.0f : -1.0f);
        rays[i] = (volley_ray){.start = {0, y, 0}, .end = {10, y, 0}};
    }
    volley_query any = volley_any_rays(rays, COUNT, outcomes), closest = volley_closest_rays(rays, COUNT, hits);
    MUST(volley_run(view, &any));
    MUST(volley_run(view, &closest));
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert(outcomes[i] == (i % 2 ? VOLLEY_HIT : VOLLEY_CLEAR) && hits[i].outcome == outcomes[i]);
        assert_near(hits[i].fraction, i % 2 ? 0.7 : 1, 1e-4);
    }
}

// Sizes on both sides of whole patches and tiles, with a hole in every third cell.
Test(walk, every_cell_of_a_heightfield_is_where_it_was_put) {
    enum { MOST = 35 };
    static float heights[MOST * MOST];
    static uint8_t materials[MOST * MOST], outcomes[(MOST + 1) * (MOST + 1)];
    static volley_ray rays[(MOST + 1) * (MOST + 1)];
    static volley_hit hits[(MOST + 1) * (MOST + 1)];
    static const uint32_t sizes[][2] = {{2, 2}, {5, 6}, {17, 4}, {18, 17}, {3, MOST}, {MOST, 34}};
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        const uint32_t columns = sizes[size][0], rows = sizes[size][1], count = (columns + 1) * (rows + 1);
        for (uint32_t i = 0; i < columns * rows; i++) {
            const uint32_t column = i % columns, row = i / columns;
            heights[i] = 0.25f * (float)column - 0.5f * (float)row;
            materials[i] = i % 3 == 1 ? VOLLEY_HOLE : (uint8_t)(i % 200);
        }
        volley_shape *shape;
        MUST(volley_shape_create_heightfield(
            NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), columns, rows, 1, 1, heights, materials},
            &shape));
        volley_object ground = add_shape(shape, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t column = i % (columns + 1), row = i / (columns + 1);
            const float x = (float)column - (i % 2 ? 0.25f : 0.75f), y = (float)row - 0.5f;
            rays[i] = (volley_ray){.start = {x, y, 32}, .end = {x, y, -32}};
        }
        volley_query any = volley_any_rays(rays, count, outcomes), closest = volley_closest_rays(rays, count, hits);
        MUST(volley_run(view, &any));
        MUST(volley_run(view, &closest));
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t column = i % (columns + 1) - 1, row = i / (columns + 1) - 1,
                           cell = row * (columns - 1) + column;
            bool solid = column < columns - 1 && row < rows - 1 && materials[cell] != VOLLEY_HOLE;
            cr_assert(outcomes[i] == (solid ? VOLLEY_HIT : VOLLEY_CLEAR) && hits[i].outcome == outcomes[i]);
            if (solid) {
                cr_assert(hits[i].primitive / 2 == cell && hits[i].material == materials[cell]);
                assert_near(hits[i].point.z, 0.25 * rays[i].start.x - 0.5 * rays[i].start.y, 1e-3);
            }
        }
        MUST(volley_world_remove(world, ground));
    }
}

// A region's box around a rotated object is worked out from its tree, which does not reach below terrain's surface.
Test(walk, a_volume_in_solid_ground_is_inside_among_other_objects) {
    enum { SAMPLES = 70 };
    static const float heights[SAMPLES * SAMPLES];
    for (int layer = 0; layer < 2; layer++) {
        volley_shape *ground;
        MUST(volley_shape_create_heightfield(NULL,
                                             &(volley_heightfield_desc){sizeof(volley_heightfield_desc), SAMPLES,
                                                                        SAMPLES, 1, 1, heights, NULL, layer ? 0 : 9},
                                             &ground));
        add_shape(ground, OBJECT(.position = {0, 0, 0.001f * (float)layer}, .rotation = {0, 0, 0.01f, 1},
                                 .flags = VOLLEY_OBJECT_LEVEL));
    }
    for (int calm = 0; calm < 80; calm++) {
        cr_assert_eq(RAY({30, 30, -8}, {31, 30, -8}, .volume.radius = 0.5f).outcome, VOLLEY_INSIDE);
        commit_world();
    }
}

static uint64_t nodes_for(const volley_view *in, const volley_query *query) {
    volley_batch *batch;
    volley_counters counts = {sizeof counts};
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT}, &batch));
    MUST(volley_batch_run(batch, in, query, 1));
    MUST(volley_batch_get_counters(batch, &counts));
    volley_batch_destroy(batch);
    return counts.nodes;
}

// A walk begins in the space of a level that is one object. Outside the level, it gets there by way of the R-tree.
Test(walk, a_posed_level_answers_as_a_prop_does_with_a_node_less) {
    enum { COUNT = 400 };
    static volley_ray rays[COUNT];
    static volley_hit hits[2][COUNT];
    static uint8_t outcomes[2][COUNT];
    model *self = model_create(11, 1, NULL);
    uint32_t blocked = 0;
    uint64_t nodes[2] = {0, 0};
    for (uint32_t round = 0; round < 30; round++) {
        const model_shape *shape = &self->shapes[MESH + round % 3];
        const float away = round % 2 ? 4000 : 0;
        volley_object_desc *desc =
            OBJECT(.shape = shape->shape, .position = random_vec3(&self->random, away, away + 1),
                   .rotation = random_rotation(&self->random), .scale = random_scale(&self->random, shape));
        for (uint32_t i = 0; i < COUNT; i++)
            rays[i] = (volley_ray){random_vec3(&self->random, away - 2, away + 3),
                                   random_vec3(&self->random, away - 1, away + 2),
                                   .filter.flags = i % 5 ? 0 : VOLLEY_CULL_BACK_FACES};
        for (uint32_t is_level = 0; is_level < 2; is_level++) {
            volley_world *own;
            desc->flags = is_level ? VOLLEY_OBJECT_LEVEL : 0;
            MUST(volley_world_create(NULL, &own));
            MUST(volley_world_add(own, desc, NULL));
            const volley_view *in = commit_and_view(own);
            const volley_query closest = volley_closest_rays(rays, COUNT, hits[is_level]),
                               any = volley_any_rays(rays, COUNT, outcomes[is_level]);
            nodes[is_level] += nodes_for(in, &closest);
            MUST(volley_run(in, &any));
            for (uint32_t i = 0; i < COUNT; i++) {
                const volley_hit alone = volley_trace_ray(in, &rays[i]);
                cr_assert_arr_eq(&alone, &hits[is_level][i], sizeof alone);
            }
            volley_view_release(in);
            volley_world_destroy(own);
        }
        cr_assert_arr_eq(hits[0], hits[1], sizeof hits[0]);
        cr_assert_arr_eq(outcomes[0], outcomes[1], sizeof outcomes[0]);
        for (uint32_t i = 0; i < COUNT; i++)
            blocked += outcomes[0][i] == VOLLEY_HIT;
    }
    cr_assert_lt(nodes[1], nodes[0]);
    cr_assert_gt(blocked, 2 * COUNT);
    model_destroy(self);
}

static volley_vec3 with_up_axis(uint32_t up, float across, float along, float height) {
    const float turned[5] = {along, across, height, along, across};
    return (volley_vec3){turned[2 - up], turned[3 - up], turned[4 - up]};
}

// Stretching the level and its rays together changes no answer, so it should not change the work.
Test(walk, a_flat_level_costs_its_rays_no_more_than_a_tall_one_does) {
    enum { TRIANGLES = 6000, COUNT = 2000 };
    static volley_vec3 corners[3 * TRIANGLES];
    static volley_ray rays[COUNT];
    static volley_hit hits[COUNT];
    for (uint32_t up = 0; up < 3; up++) {
        uint64_t nodes[2];
        for (uint32_t is_tall = 0; is_tall < 2; is_tall++) {
            const float height = is_tall ? 1 : 0.25f;
            generator random = {3};
            for (size_t i = 0; i < TRIANGLES; i++) {
                const volley_vec3 middle = random_vec3(&random, 0, 100);
                for (size_t corner = 0; corner < 3; corner++) {
                    const volley_vec3 at = random_vec3(&random, -3, 3);
                    corners[3 * i + corner] =
                        with_up_axis(up, middle.x + at.x, middle.y + at.y, height * (middle.z + at.z));
                }
            }
            for (size_t i = 0; i < COUNT; i++) {
                const volley_vec3 from = random_vec3(&random, 0, 100), to = random_vec3(&random, 0, 100);
                rays[i] = (volley_ray){with_up_axis(up, from.x, from.y, height * from.z),
                                       with_up_axis(up, to.x, to.y, height * to.z)};
            }
            const volley_object level = add_mesh(corners, TRIANGLES, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
            const volley_query query = volley_closest_rays(rays, COUNT, hits);
            nodes[is_tall] = nodes_for(view, &query);
            MUST(volley_world_remove(world, level));
        }
        cr_assert_lt(nodes[0], nodes[1] + nodes[1] / 25, "%d and %d", (int)nodes[0], (int)nodes[1]);
    }
}

enum { BEAMS = 600 };

// Each runs through the whole of a cube, along one axis.
static volley_shape *crossing_beams(float bounds[BEAMS][2][3]) {
    static volley_plane planes[BEAMS][6];
    static volley_brush brushes[BEAMS];
    generator random = {9};
    for (uint32_t i = 0; i < BEAMS; i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            const float low = bounds[i][0][axis] = axis == i % 3 ? 0 : random_between(&random, 0, 98),
                        high = bounds[i][1][axis] = axis == i % 3 ? 100 : low + 2;
            planes[i][axis] = (volley_plane){with_up_axis(axis, 0, 0, -1), -low};
            planes[i][3 + axis] = (volley_plane){with_up_axis(axis, 0, 0, 1), high};
        }
        brushes[i] = (volley_brush){6 * i, 6, 1u << i % 32};
    }
    volley_shape *shape;
    MUST(volley_shape_create_brushes(
        NULL,
        &(volley_brushes_desc){sizeof(volley_brushes_desc), planes[0], (size_t)6 * BEAMS, VOLLEY_ARRAY(brushes), BEAMS},
        &shape));
    return shape;
}

// Negative from inside, and infinite for a miss.
static double time_into_beam(const float low[3], const float high[3], const volley_ray *ray, double growth) {
    const double from[3] = {ray->start.x, ray->start.y, ray->start.z}, to[3] = {ray->end.x, ray->end.y, ray->end.z};
    double enter = -1, leave = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double first = (low[axis] - growth - from[axis]) / (to[axis] - from[axis]),
                     second = (high[axis] + growth - from[axis]) / (to[axis] - from[axis]);
        enter = fmax(enter, fmin(first, second));
        leave = fmin(leave, fmax(first, second));
    }
    return fmax(enter, 0) < leave ? enter : INFINITY;
}

Test(walk, brushes_that_are_split_are_each_met_once_and_cost_fewer_nodes) {
    enum { COUNT = 300, ROOM = 64 };
    static float bounds[BEAMS][2][3];
    static volley_ray rays[COUNT];
    static volley_hit hits[COUNT];
    add_shape(crossing_beams(bounds), OBJECT(.contents = UINT32_MAX, .flags = VOLLEY_OBJECT_LEVEL));
    generator random = {4};
    for (size_t i = 0; i < COUNT; i++) {
        const volley_ray *ray = &rays[i];
        rays[i] = (volley_ray){random_vec3(&random, 0, 100), random_vec3(&random, 0, 100)};
        double first = 1, first_for_box = 1;
        uint32_t met = 0, contents = 0;
        for (uint32_t beam = 0; beam < BEAMS; beam++) {
            const double time = time_into_beam(bounds[beam][0], bounds[beam][1], ray, 0);
            first = fmin(first, fmax(time, 0));
            first_for_box = fmin(first_for_box, fmax(time_into_beam(bounds[beam][0], bounds[beam][1], ray, 0.5), 0));
            met += time <= 1;
            contents |= (uint32_t)(time < 0) << beam % 32;
        }
        assert_near(RAY(ray->start, ray->end).fraction, first, 1e-5);
        assert_near(RAY(ray->start, ray->end, .volume.half_extents = {0.5f, 0.5f, 0.5f}).fraction, first_for_box, 1e-5);
        volley_list list;
        volley_contents_result found;
        const volley_position position = {.position = ray->start};
        const volley_query every = volley_ray_hits(ray, 1, &list, hits, ROOM),
                           inside = volley_contents(&position, 1, &found);
        MUST(volley_run(view, &every));
        MUST(volley_run(view, &inside));
        cr_assert_eq(list.count, met);
        cr_assert_eq(found.contents, contents);
    }
    const volley_query query = volley_closest_rays(rays, COUNT, hits);
    cr_assert_lt(nodes_for(view, &query), COUNT * 23 / 3, "whole brushes take over 8 nodes a ray");
}
