// A stealth game's frames: a thief creeps past a guard, through smoke and behind a pillar, and the guard's suspicion
// grows by how well he sees her. Given a file's name, it captures the frames for `volley replay`.
#include "example.h"

enum { GUARD = 1, THIEF = 2, DOOR = 3 };
enum { MOVER = 2 }; // Contents

static volley_object add(volley_world *world, volley_shape *shape, volley_object_desc desc) {
    volley_object added;
    desc.size = sizeof desc;
    desc.shape = shape;
    check(volley_world_add(world, &desc, &added));
    return added;
}

static bool write_to_file(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

int main(int argc, char **argv) {
    volley_world *world;
    volley_sight *sight;
    volley_shape *cube, *ball, *person;
    check(volley_world_create(NULL, &world));
    check(volley_sight_create(NULL, &sight));
    check(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    check(volley_shape_create_sphere(NULL, 1, &ball));
    check(volley_shape_create_capsule(NULL, 0.3f, 0.6f, &person));
    add(world, cube, (volley_object_desc){.position = {0, 0, -1}, .scale = {20, 20, 1}, .flags = VOLLEY_OBJECT_LEVEL});
    add(world, cube,
        (volley_object_desc){.position = {5, 0, 2}, .scale = {0.5f, 0.5f, 2}, .flags = VOLLEY_OBJECT_LEVEL});
    add(world, ball, (volley_object_desc){.position = {6, 3, 1}, .scale = {1.5f, 1.5f, 1.5f}, .density = 0.6f});
    // The guard's mask lacks this door's contents, so he sees through it. The manual tracks that mistake down.
    add(world, cube,
        (volley_object_desc){
            .position = {6, -3.5f, 1.1f}, .scale = {0.05f, 0.8f, 1.1f}, .contents = MOVER, .entity = DOOR});
    add(world, person, (volley_object_desc){.position = {0, 0, 0.9f}, .entity = GUARD});
    volley_object thief_body = add(world, person, (volley_object_desc){.entity = THIEF});

    // He sees far in a wide, low cone, and notices anything that comes within arm's reach.
    volley_observer guard = {.id = GUARD,
                             .entity = GUARD,
                             .mask = VOLLEY_SOLID,
                             .eye = {0, 0, 1.7f},
                             .facing = {1, 0, 0},
                             .range = 25,
                             .field_of_view = 1.6f,
                             .vertical_field_of_view = 1,
                             .near_range = 1.5f};
    FILE *file = argc > 1 ? fopen(argv[1], "wb") : NULL;
    volley_capture *capture = NULL;
    if (argc > 1)
        check(file ? volley_capture_start(
                         world, &(volley_capture_desc){sizeof(volley_capture_desc), write_to_file, file}, &capture)
                   : VOLLEY_ERROR_FILE);

    float suspicion = 0;
    for (int step = -12; step <= 12; step++) {
        float y = (float)step;
        check(volley_world_set_pose(world, thief_body, (volley_vec3){10, y, 0.9f}, (volley_quat){0, 0, 0, 1}));
        check(volley_world_commit(world));

        volley_vec3 head_chest_knees[3] = {{10, y, 1.6f}, {10, y, 1.1f}, {10, y, 0.5f}};
        volley_target thief = {.id = THIEF, .entity = THIEF, .points = head_chest_knees, .point_count = 3};
        volley_sight_frame frame = volley_sight_frame_of(&guard, 1, &thief, 1);
        frame.flags = VOLLEY_SIGHT_GRADED;
        frame.threshold = 0.05f;
        frame.budget = 500;
        const volley_view *view;
        check(volley_world_acquire_view(world, &view));
        check(volley_sight_update(sight, view, &frame));
        volley_view_release(view);

        volley_sight_results results = {.size = sizeof results};
        check(volley_sight_get_results(sight, &results));
        for (size_t i = 0; i < results.seen_count; i++) {
            const volley_grade *grade = &results.grades[i];
            suspicion += grade->share * grade->transmittance * (1 - grade->distance / guard.range);
            if (grade->transmittance < 0.2f)
                printf("y = %d: a shadow in the smoke\n", step);
        }
        if (results.entered_count || results.left_count)
            printf("y = %d: %s, suspicion %.1f\n", step, results.entered_count ? "seen" : "lost", suspicion);
    }
    check(volley_capture_stop(capture));
    check(file && fclose(file) != 0 ? VOLLEY_ERROR_FILE : VOLLEY_OK);
    volley_shape_release(cube);
    volley_shape_release(ball);
    volley_shape_release(person);
    volley_sight_destroy(sight);
    volley_world_destroy(world);
    return 0;
}
