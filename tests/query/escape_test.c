// An escape takes the short way out, and never goes through a surface.
#include "checks.h"

TestSuite(escape, .init = open_world, .fini = close_world);

static volley_escape escape(volley_position position) {
    volley_escape found;
    volley_query query = volley_escapes(&position, 1, &found);
    MUST(volley_run(view, &query));
    return found;
}

static void expect_way_out(volley_position position, double at_most, int trial) {
    volley_escape found = escape(position);
    cr_assert(found.outcome == VOLLEY_HIT && found.depth <= at_most, "trial %d went %g, not %g", trial,
              (double)found.depth, at_most);
    position.position = found.position;
    cr_assert_eq(escape(position).outcome, VOLLEY_CLEAR, "trial %d", trial);
}

static volley_vec3 turned(volley_vec3 origin, float angle, float x, float y) {
    return (volley_vec3){origin.x + x * cosf(angle) - y * sinf(angle), origin.y + x * sinf(angle) + y * cosf(angle),
                         origin.z};
}

Test(escape, backs_out_of_a_wedge) {
    generator random = {1};
    for (int trial = 0; trial < 300; trial++) {
        float size = (const float[]){0.01f, 1, 32}[trial % 3], half = random_between(&random, 0.1f, 1.2f),
              facing = random_between(&random, -3, 3), depth = random_between(&random, 0.02f, 0.15f) * size,
              skin = trial % 2 ? 0.01f * size : 0, x = 20 * size * cosf(half), y = 20 * size * sinf(half), z = 9 * size;
        const volley_vec3 corners[] = {{0, 0, -z}, {x, y, 0}, {0, 0, z}, {0, 0, -z}, {x, -y, 0}, {0, 0, z}},
                          origin = random_vec3(&random, -100 * size, 100 * size);
        volley_object walls =
            add_mesh(corners, 2, OBJECT(.position = origin, .rotation = {0, 0, sinf(facing / 2), cosf(facing / 2)}));
        volley_position stuck = {turned(origin, facing, (0.3f * size + skin) / sinf(half) - depth, 0), skin,
                                 .volume = volley_capsule_volume(0.3f * size, trial % 4 < 2 ? 0.6f * size : 0)};
        expect_way_out(stuck, 1.1 * depth, trial);
        MUST(volley_world_remove(world, walls));
    }
}

Test(escape, backs_out_from_between_boulders) {
    generator random = {2};
    volley_shape *boulder;
    MUST(volley_shape_create_sphere(NULL, 4, &boulder));
    volley_shape_retain(boulder);
    add_shape(boulder, OBJECT(.position = {-4.15f, 0, 0}));
    add_shape(boulder, OBJECT(.position = {4.15f, 0, 0}));
    for (int trial = 0; trial < 200; trial++) {
        float radius = random_between(&random, 0.25f, 0.8f), depth = random_between(&random, 0.01f, 0.2f),
              free_at = sqrtf((4 + radius) * (4 + radius) - 4.15f * 4.15f);
        expect_way_out((volley_position){{0, depth - free_at, 0}, .volume = volley_capsule_volume(radius, 0.6f)},
                       1.5 * depth, trial);
    }
}

enum { SIDE = 17 };

static void add_ground(float slope, float thickness) {
    float heights[SIDE][SIDE];
    uint8_t materials[SIDE - 1][SIDE - 1] = {{VOLLEY_HOLE}};
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            heights[j][i] = slope * (float)i;
    volley_shape *shape;
    MUST(volley_shape_create_heightfield(NULL,
                                         &(volley_heightfield_desc){sizeof(volley_heightfield_desc), SIDE, SIDE, 1, 1,
                                                                    heights[0], materials[0], thickness},
                                         &shape));
    const volley_geometry *read;
    MUST(volley_geometry_create(NULL, shape, &read));
    cr_assert_eq(read->heightfield->thickness, thickness);
    volley_geometry_destroy(read);
    add_shape(shape, OBJECT(.entity = 0));
}

Test(escape, rises_from_flat_ground) {
    add_ground(0, 0);
    generator random = {3};
    for (int trial = 0; trial < 300; trial++) {
        volley_vec3 at = random_vec3(&random, 4, 12);
        at.z = random_between(&random, 0.05f, 0.85f);
        volley_volume volume = trial % 2 ? volley_capsule_volume(0.3f, 0.6f) : volley_box_volume(0.3f, 0.3f, 0.9f);
        expect_way_out((volley_position){at, .volume = volume}, 0.9 - at.z + 1e-3, trial);
    }
}

Test(escape, what_sinks_into_solid_ground_comes_up) {
    add_ground(0.25f, 5);
    generator random = {4};
    for (int trial = 0; trial < 300; trial++) {
        volley_position sunk = {random_vec3(&random, 4, 12), .volume = volley_sphere_volume(0.5f)};
        float depth = random_between(&random, 0.01f, 4.9f);
        sunk.position.z = sunk.position.x / 4 - depth;
        expect_way_out(sunk, depth + 0.53, trial);
        volley_vec3 freed = escape(sunk).position, aside = {sunk.position.x, sunk.position.y + 1, sunk.position.z};
        cr_assert_gt(freed.z, freed.x / 4);
        cr_assert_eq(RAY(sunk.position, aside, .volume = sunk.volume).outcome, VOLLEY_INSIDE);
        cr_assert_eq(RAY(sunk.position, aside).outcome, VOLLEY_CLEAR);
    }
    volley_volume small = volley_sphere_volume(0.1f);
    cr_assert_eq(escape((volley_position){{8, 8, -4}, .volume = small}).outcome, VOLLEY_CLEAR, "below the ground");
    cr_assert_eq(escape((volley_position){{0.5f, 0.5f, -2}, .volume = small}).outcome, VOLLEY_CLEAR, "under a hole");
}
