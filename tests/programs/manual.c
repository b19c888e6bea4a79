// Runs the code of the manual's guides, in a world with a floor, a wall at x = 5 and smoke at x = 2.
#include "model.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "guides.inc"

#define EXPECT(condition) MUST((condition) ? VOLLEY_OK : VOLLEY_ERROR_BAD_OPTION)

static void ask(volley_batch *batch, const volley_view *view) {
    const volley_ray bullet = {{0, 0, 1}, {9, 0, 1}, .filter.flags = VOLLEY_SKIP_TRANSLUCENT};
    EXPECT(shoot_past_friends(view, bullet, 7).outcome == VOLLEY_CLEAR &&
           shoot_past_friends(view, bullet, 8).outcome == VOLLEY_HIT);
    EXPECT(fabsf(wall_between(view, bullet) - 2) < 1e-5f);
    volley_raycast_hit hits[2];
    MUST(scan(batch, view, bullet.start, (const volley_vec3[]){{0, 0, -1}, {0, 0, 1}}, 2, hits));
    EXPECT(hits[0].distance == 1 && hits[1].outcome == VOLLEY_CLEAR);
    volley_sight *sight;
    MUST(volley_sight_create(NULL, &sight));
    volley_target thief = {.point_count = 1, .points = &(volley_vec3){3.5f, 0, 1}};
    EXPECT(
        fabsf(suspicion_of(sight, view, volley_sight_frame_of(&(volley_observer){.eye = bullet.start}, 1, &thief, 1)) -
              expf(-1)) < 1e-5f);
    volley_sight_destroy(sight);
}

// On a plane that rises along x: how high a player is after so many ticks.
static float height_after(float degrees, float speed, float jump, int ticks) {
    const float half = degrees * 3.14159265f / 360;
    volley_world *world;
    volley_shape *slab;
    MUST(volley_world_create(NULL, &world));
    MUST(volley_shape_create_box(NULL, (volley_vec3){90, 90, 0.01f}, &slab));
    MUST(volley_world_add(world, OBJECT(.shape = slab, .rotation = {0, -sinf(half), 0, cosf(half)}), NULL));
    const volley_view *view = commit_and_view(world);
    volley_move_result who = {.position = {0, 0, 0.32f / cosf(2 * half) - 0.295f}};
    for (int tick = 0; tick < ticks; tick++)
        who = run_tick(view, who, (volley_vec3){speed, 0, 0}, jump, 1.0f / 60);
    volley_view_release(view);
    volley_shape_release(slab);
    volley_world_destroy(world);
    return who.position.z;
}

// Gravity takes it 14.7 down a slope of 60 degrees in two seconds. A jump at 3 m/s from a ramp that it climbs at 3.5
// m/s gains 2 in half a second.
static void run_and_jump(void) {
    EXPECT(fabsf(height_after(60, 0, 0, 120) + 14.4f) < 0.4f);
    EXPECT(fabsf(height_after(30, 6, 3, 31) - 2.05f) < 0.1f);
}

static void link_rooms(void) {
    volley_areas *house;
    volley_area hall, cellar;
    volley_link door;
    MUST(volley_areas_create(NULL, &house));
    MUST(volley_areas_add(house, &(volley_area_desc){sizeof(volley_area_desc), {{0, 0, 0}, {10, 10, 3}}}, &hall));
    MUST(volley_areas_add(house, &(volley_area_desc){sizeof(volley_area_desc), {{10, 0, 0}, {20, 10, 3}}}, &cellar));
    MUST(add_doorway(house, hall, cellar, &door));
    volley_areas_destroy(house);
}

int main(void) {
    volley_world *world = NULL;
    volley_batch *pooled = NULL, *hosted;
    volley_shape *box, *cube = NULL;
    volley_capture *capture;
    creature wall = {.position = {5, 0, 1}};
    MUST(share_threads(&world, &pooled));
    MUST(make_batch(&hosted));
    MUST(keep_last_frames(world, &capture));
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &box));
    MUST(copy_by_cooking(box, &cube));
    MUST(volley_world_add(world, OBJECT(.shape = cube, .position = {0, 0, -1}, .scale = {9, 9, 1}), NULL));
    MUST(volley_world_add(world, OBJECT(.shape = cube, .position = {2, 0, 1}, .density = 0.5f), NULL));
    MUST(volley_world_add(world, OBJECT(.shape = cube, .user = 7), &wall.object));
    MUST(move_all(world, &wall, 1));
    const volley_view *view = commit_and_view(world);
    ask(pooled, view);
    ask(hosted, view);
    link_rooms();
    run_and_jump();
    FILE *file = tmpfile();
    EXPECT(file && report_bug(capture, file) == VOLLEY_OK && ftell(file) > 1000 && fclose(file) == 0);
    MUST(volley_capture_stop(capture));
    volley_view_release(view);
    volley_shape_release(box);
    volley_shape_release(cube);
    volley_batch_destroy(pooled);
    volley_batch_destroy(hosted);
    volley_world_destroy(world);
    return 0;
}
