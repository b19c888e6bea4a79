// A character that walks up stairs, rides a lift, and is told what it pushes against.
#include "example.h"

#define TICK (1.0f / 60)
#define GRAVITY 800.0f

static volley_object add_block(volley_world *world, volley_shape *cube, volley_vec3 centre, volley_vec3 half_extents,
                               uint32_t flags) {
    volley_object_desc block = {
        .size = sizeof block, .shape = cube, .position = centre, .scale = half_extents, .flags = flags};
    volley_object added;
    check(volley_world_add(world, &block, &added));
    return added;
}

int main(void) {
    volley_world *world;
    volley_shape *cube;
    check(volley_world_create(NULL, &world));
    check(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    add_block(world, cube, (volley_vec3){0, 0, -8}, (volley_vec3){1000, 200, 8}, VOLLEY_OBJECT_LEVEL);
    for (int step = 0; step < 4; step++) {
        float rise = 16 * (float)step;
        add_block(world, cube, (volley_vec3){200 + rise, 0, 8 + rise}, (volley_vec3){100 - rise, 64, 8},
                  VOLLEY_OBJECT_LEVEL);
    }
    volley_object wall =
        add_block(world, cube, (volley_vec3){408, 0, 200}, (volley_vec3){8, 200, 200}, VOLLEY_OBJECT_LEVEL);
    volley_vec3 lift_at = {350, 0, 56};
    volley_object lift = add_block(world, cube, lift_at, (volley_vec3){50, 50, 8}, 0);
    volley_shape_release(cube);

    volley_move hero = {.position = {0, 0, 60},
                        .volume = volley_capsule_volume(15, 13),
                        .skin = 0.125f,
                        .step_height = 18,
                        .snap_distance = 18};
    volley_move_result moved = {0};
    bool pushed_wall = false;
    for (int frame = 1; frame <= 180; frame++) {
        if ((moved.flags & VOLLEY_MOVE_ON_GROUND) && moved.ground.index == lift.index) {
            lift_at.z += 1;
            check(volley_world_set_pose(world, lift, lift_at, (volley_quat){0, 0, 0, 1}));
        }
        check(volley_world_commit(world));

        // The player decides the speed across, and the fall goes on from what the last move left of it.
        float falling = moved.remaining.z / TICK - GRAVITY * TICK;
        hero.move = (volley_vec3){240 * TICK, 0, falling * TICK};
        volley_touch touches[4];
        volley_query query = volley_with_touches(volley_moves(&hero, 1, &moved), touches, 4);
        const volley_view *view;
        check(volley_world_acquire_view(world, &view));
        check(volley_run(view, &query));
        volley_view_release(view);
        hero.position = moved.position;
        hero.ride = moved.ride; // What it stands on takes it along
        for (uint32_t i = 0; i < moved.touch_count && i < 4; i++)
            pushed_wall |= touches[i].object.index == wall.index && touches[i].push > 1;
        if (frame % 20 == 0)
            printf("frame %3d: %6.1f %5.1f %s\n", frame, hero.position.x, hero.position.z,
                   moved.flags & VOLLEY_MOVE_ON_GROUND ? "on the ground" : "in the air");
    }
    volley_world_destroy(world);
    return pushed_wall && moved.ground.index == lift.index && hero.position.z > 180 ? 0 : 1;
}
