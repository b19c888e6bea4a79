// Trees that are large enough to have entry points. The scalar reference always starts at the root.
#include "checks.h"
#include <volley/cooked.h>

enum { TRIANGLES = 8000, INSTANCES = 600, SAMPLES = 300, COUNT = 1500 };

static volley_vec3 point_in(generator *random, volley_vec3 sides) {
    const volley_vec3 share = random_vec3(random, -0.02f, 1.02f);
    return (volley_vec3){share.x * sides.x, share.y * sides.y, share.z * sides.z};
}

static volley_vec3 moved_by(volley_vec3 from, volley_vec3 by) {
    return (volley_vec3){from.x + by.x, from.y + by.y, from.z + by.z};
}

// It comes by way of cooked data, which does not trust the entry points that it has stored.
static volley_shape *scattered_triangles(generator *random, size_t count, volley_vec3 sides) {
    static volley_vec3 corners[3 * TRIANGLES];
    for (size_t i = 0; i < count; i++) {
        const volley_vec3 middle = point_in(random, sides);
        const float size = i % 200 == 199 ? 30 : 3;
        for (size_t corner = 0; corner < 3; corner++)
            corners[3 * i + corner] = moved_by(middle, random_vec3(random, -size, size));
    }
    volley_shape *built = shape_of_triangles(corners, count), *loaded;
    size_t size;
    MUST(volley_shape_save(built, NULL, 0, &size));
    void *bytes = malloc(size);
    MUST(volley_shape_save(built, bytes, size, &size));
    MUST(volley_shape_load(NULL, bytes, size, &loaded));
    free(bytes);
    volley_shape_release(built);
    return loaded;
}

static volley_shape *rough_ground(uint32_t samples) {
    float *heights = malloc((size_t)samples * samples * sizeof *heights);
    for (uint32_t i = 0; i < samples * samples; i++)
        heights[i] = (float)((i % samples * 7 + i / samples * 13) % 5);
    volley_shape *shape;
    MUST(volley_shape_create_heightfield(
        NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), samples, samples, 1, 1, heights}, &shape));
    free(heights);
    return shape;
}

typedef struct answers {
    volley_hit rays[COUNT], sweeps[COUNT];
    uint8_t outcomes[COUNT];
    uint64_t nodes; // Of the closest hits
} answers;

// The requests have all lengths from the longest down to a 64th of that.
static void answer(volley_isa isa, const volley_object_desc *objects, size_t count, volley_vec3 sides, float longest,
                   answers *found) {
    static volley_ray rays[COUNT];
    static volley_sweep sweeps[COUNT];
    volley_world *own;
    MUST(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .isa = isa}, &own));
    MUST(volley_edits_add(volley_world_edits(own), count, VOLLEY_ARRAY(objects), NULL));
    const volley_view *in = commit_and_view(own);
    generator random = {2};
    for (size_t i = 0; i < COUNT; i++) {
        const float length = longest / (float)(1u << i % 7);
        const volley_vec3 start = moved_by(point_in(&random, sides), count == 1 ? objects->position : (volley_vec3){0});
        rays[i] = (volley_ray){start, moved_by(start, random_vec3(&random, -length, length))};
        sweeps[i] = (volley_sweep){rays[i].start, rays[i].end, .volume.radius = i % 5 ? 0.5f : 6};
    }
    const volley_query queries[] = {volley_closest_sweeps(sweeps, COUNT, found->sweeps),
                                    volley_any_rays(rays, COUNT, found->outcomes),
                                    volley_closest_rays(rays, COUNT, found->rays)};
    volley_batch *batch;
    volley_counters counters = {sizeof counters};
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT}, &batch));
    for (size_t i = 0; i < 3; i++)
        MUST(volley_batch_run(batch, in, &queries[i], 1));
    MUST(volley_batch_get_counters(batch, &counters));
    found->nodes = counters.nodes;
    for (size_t i = 0; i < COUNT; i++) {
        const volley_hit alone = volley_trace_ray(in, &rays[i]);
        cr_assert_arr_eq(&alone, &found->rays[i], sizeof alone);
    }
    volley_batch_destroy(batch);
    volley_view_release(in);
    volley_world_destroy(own);
}

// Takes the caller's reference to the shape.
static void expect_same_as_from_root(const volley_object_desc *objects, size_t count, volley_vec3 sides) {
    static answers found[2];
    answer(VOLLEY_ISA_BEST, objects, count, sides, sides.x / 2, &found[0]);
    answer(VOLLEY_ISA_SCALAR, objects, count, sides, sides.x / 2, &found[1]);
    cr_assert_arr_eq(&found[0], &found[1], offsetof(answers, nodes));
    uint32_t blocked = 0;
    for (size_t i = 0; i < COUNT; i++)
        blocked += found[0].outcomes[i] == VOLLEY_HIT;
    cr_assert_gt(blocked, COUNT / 20);
    volley_shape_release(objects->shape);
}

Test(entry_points, change_no_answer_in_meshes_of_any_form_and_pose) {
    const volley_vec3 forms[] = {{100, 100, 100}, {300, 200, 10}, {300, 5, 300}, {2000, 8, 8}};
    generator random = {1};
    for (size_t i = 0; i < 8; i++) {
        volley_object_desc *level =
            OBJECT(.shape = scattered_triangles(&random, TRIANGLES, forms[i % 4]), .flags = VOLLEY_OBJECT_LEVEL);
        if (i >= 4) {
            level->position = (volley_vec3){8000, -3000, 50};
            level->rotation = (volley_quat){0.02f, 0, 0, 1};
            level->scale = (volley_vec3){1.1f, 0.9f, 1};
        }
        expect_same_as_from_root(level, 1, forms[i % 4]);
    }
}

Test(entry_points, change_no_answer_over_terrain_or_among_instances) {
    static volley_object_desc props[INSTANCES];
    const volley_vec3 sides = {SAMPLES, SAMPLES, 8};
    generator random = {1};
    expect_same_as_from_root(OBJECT(.shape = rough_ground(SAMPLES), .flags = VOLLEY_OBJECT_LEVEL), 1, sides);
    volley_shape *bush = scattered_triangles(&random, 30, (volley_vec3){3, 3, 3});
    for (size_t i = 0; i < INSTANCES; i++)
        props[i] = *OBJECT(.shape = bush, .position = point_in(&random, sides), .rotation = random_rotation(&random),
                           .flags = VOLLEY_OBJECT_LEVEL);
    expect_same_as_from_root(props, INSTANCES, sides);
}

Test(entry_points, spare_a_short_ray_the_upper_levels) {
    static answers found[2];
    if (volley_isa_best() == VOLLEY_ISA_SCALAR)
        cr_skip_test("The scalar reference has no entry points");
    const volley_object_desc *level = OBJECT(.shape = rough_ground(2 * SAMPLES), .flags = VOLLEY_OBJECT_LEVEL);
    for (size_t i = 0; i < 2; i++)
        answer(i ? VOLLEY_ISA_SCALAR : VOLLEY_ISA_BEST, level, 1, (volley_vec3){SAMPLES, SAMPLES, 4}, 8, &found[i]);
    cr_assert_lt(found[0].nodes + COUNT, found[1].nodes);
    volley_shape_release(level->shape);
}

Test(entry_points, leave_a_heightfield_with_materials_under_6_bytes_a_sample) {
    enum { MOST = 600 };
    static const float heights[MOST * MOST];
    static const uint8_t materials[MOST * MOST] = {1};
    for (uint32_t side = 100; side <= MOST; side += 48) {
        volley_shape *shape;
        volley_shape_info info = {sizeof info};
        MUST(volley_shape_create_heightfield(
            NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), side, side, 1, 1, heights, materials},
            &shape));
        MUST(volley_shape_get_info(shape, &info));
        cr_assert_lt(info.bytes, (size_t)6 * side * side, "%d samples a side", (int)side);
        volley_shape_release(shape);
    }
}
