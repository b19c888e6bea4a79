// Rays aimed at the edges and vertices of closed surfaces, and at the seams of solids, never get through.
#include "ball.h"
#include "checks.h"

enum { RAYS = 256 };

static void assert_all_blocked(const volley_ray *rays) {
    uint8_t outcomes[RAYS];
    volley_hit hits[RAYS];
    volley_query any = volley_any_rays(rays, RAYS, outcomes), closest = volley_closest_rays(rays, RAYS, hits);
    MUST(volley_run(view, &any));
    MUST(volley_run(view, &closest));
    for (int i = 0; i < RAYS; i++)
        cr_assert(outcomes[i] == VOLLEY_HIT && hits[i].outcome == VOLLEY_HIT, "ray %d leaks", i);
}

Test(leak, closed_meshes_at_many_scales_and_offsets) {
    generator random = {1};
    for (int round = 0; round < 200; round++) {
        float radius = ldexpf(1, round % 36 - 20), offset = radius * (float)(round % 3 * 500);
        volley_vec3 centre = random_vec3(&random, -offset, offset), corners[BALL_CORNERS];
        bumpy_ball(&random, centre, radius, corners);
        open_world();
        add_mesh(corners, BALL_TRIANGLES, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
        volley_ray rays[RAYS];
        for (uint32_t i = 0; i < RAYS; i++)
            rays[i] = ray_at_seam(&random, centre, corners, i);
        assert_all_blocked(rays);
        close_world();
    }
}

TestSuite(seam, .init = open_world, .fini = close_world);

// Through, along and across the lines of a whole-number grid that spans 0 to 16.
static void shoot_at_grid_lines(void) {
    generator random = {2};
    volley_ray rays[RAYS];
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < RAYS; i++) {
            volley_vec3 aim = {(float)(4 + random_below(&random, 9)),
                               i % 2 ? (float)(4 + random_below(&random, 9)) : random_between(&random, 4, 12), 0};
            volley_vec3 lean = {i % 3 ? random_between(&random, -3, 3) : 0, i % 5 ? (float)random_below(&random, 3) : 0,
                                i % 7 ? 9 : -9};
            rays[i] = (volley_ray){.start = {aim.x + lean.x, aim.y + lean.y, lean.z},
                                   .end = {aim.x - lean.x, aim.y - lean.y, -lean.z}};
        }
        assert_all_blocked(rays);
    }
}

Test(seam, heightfield_cell_and_tile_borders) {
    generator random = {3};
    float heights[17 * 17];
    for (int i = 0; i < 17 * 17; i++)
        heights[i] = i % 3 ? 0 : random_between(&random, -1, 1);
    volley_shape *shape;
    MUST(volley_shape_create_heightfield(
        NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), 17, 17, 1, 1, heights, NULL}, &shape));
    add_shape(shape, OBJECT());
    shoot_at_grid_lines();
}

Test(seam, tiles_that_are_separate_objects) {
    volley_vec3 corners[6];
    floor_quad((volley_vec3){-0.5f, -0.5f, 0}, (volley_vec3){0.5f, 0.5f, 0}, corners);
    for (int x = 0; x < 16; x++)
        for (int y = 0; y < 16; y++) {
            volley_object_desc *desc = OBJECT(.position = {(float)x + 0.5f, (float)y + 0.5f, 0});
            (void)(x < 8 ? add_mesh(corners, 2, desc) : add_box((volley_vec3){0.5f, 0.5f, y < 8 ? 0.001f : 0}, desc));
        }
    shoot_at_grid_lines();
}

Test(seam, brushes_that_share_slanted_planes) {
    volley_plane planes[40][6];
    volley_brush brushes[40];
    for (uint32_t i = 0; i < 40; i++) {
        const volley_plane sides[6] = {{{1, 1, 0}, (float)i + 1}, {{-1, -1, 0}, -(float)i}, {{1, -1, 0}, 30},
                                       {{-1, 1, 0}, 30},          {{0, 0, 1}, 0},           {{0, 0, -1}, 0.01f}};
        for (int side = 0; side < 6; side++)
            planes[i][side] = sides[side];
        brushes[i] = (volley_brush){6 * i, 6, 1, 0};
    }
    volley_shape *shape;
    MUST(volley_shape_create_brushes(
        NULL, &(volley_brushes_desc){sizeof(volley_brushes_desc), planes[0], 240, VOLLEY_ARRAY(brushes), 40}, &shape));
    add_shape(shape, OBJECT());
    shoot_at_grid_lines();
}
