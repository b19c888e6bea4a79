// How to write a mover of your own from sweeps, if volley_moves does not feel as your game should. It falls, slides
// along walls and climbs steps.
#include "example.h"

#define STEP_HEIGHT 18.0f
#define GRAVITY 0.25f // Units a frame, each frame
#define WALKABLE 0.7f // The least upward part of a floor's normal

typedef struct character {
    volley_vec3 position;
    volley_volume body;
    float falling_speed;
} character;

static volley_hit sweep(const volley_view *view, const character *who, volley_vec3 from, volley_vec3 by) {
    volley_sweep request = {.start = from, .end = {from.x + by.x, from.y + by.y, from.z + by.z}, .volume = who->body};
    return volley_trace_sweep(view, &request);
}

// After each hit, the rest of the move goes on along the surface. A hit's end is always a valid start.
static volley_vec3 slide(const volley_view *view, const character *who, volley_vec3 from, volley_vec3 by) {
    for (int bounce = 0; bounce < 4; bounce++) {
        volley_hit hit = sweep(view, who, from, by);
        if (hit.outcome != VOLLEY_HIT)
            return hit.outcome == VOLLEY_CLEAR ? hit.end : from;
        volley_vec3 n = hit.normal;
        float into = by.x * n.x + by.y * n.y + by.z * n.z, rest = 1 - hit.fraction;
        by = (volley_vec3){rest * (by.x - into * n.x), rest * (by.y - into * n.y), rest * (by.z - into * n.z)};
        from = hit.end;
    }
    return from;
}

static bool is_on_ground(const volley_view *view, const character *who) {
    volley_position feet = {.position = who->position, .volume = who->body, .direction = {0, 0, -1}, .margin = 0.25f};
    volley_contact contacts[8];
    volley_list list;
    volley_query query = volley_contacts(&feet, 1, &list, contacts, 8);
    check(volley_run(view, &query));
    for (uint32_t i = 0; i < list.count && i < 8; i++)
        if (contacts[i].face_normal.z >= WALKABLE)
            return true;
    return false;
}

// On the ground it goes up by a step's height, along, and down again, which carries it up and down stairs.
static void walk(const volley_view *view, character *who, volley_vec3 stride) {
    if (!is_on_ground(view, who)) {
        who->falling_speed += GRAVITY;
        who->position = slide(view, who, who->position, (volley_vec3){stride.x, stride.y, -who->falling_speed});
        return;
    }
    who->falling_speed = 0;
    volley_vec3 raised = sweep(view, who, who->position, (volley_vec3){0, 0, STEP_HEIGHT}).end;
    volley_vec3 moved = slide(view, who, raised, stride);
    float rise = raised.z - who->position.z;
    volley_hit landing = sweep(view, who, moved, (volley_vec3){0, 0, -rise - STEP_HEIGHT});
    if (landing.outcome == VOLLEY_CLEAR) // Off a ledge
        who->position = sweep(view, who, moved, (volley_vec3){0, 0, -rise}).end;
    else if (landing.normal.z >= WALKABLE)
        who->position = landing.end;
    else
        who->position = slide(view, who, who->position, stride);
}

static void add_block(volley_world *world, volley_shape *cube, volley_vec3 centre, volley_vec3 half_extents) {
    volley_object_desc block = {
        .size = sizeof block, .shape = cube, .position = centre, .scale = half_extents, .flags = VOLLEY_OBJECT_LEVEL};
    check(volley_world_add(world, &block, NULL));
}

int main(void) {
    volley_world *world;
    volley_shape *cube;
    const volley_view *view;
    check(volley_world_create(NULL, &world));
    check(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    add_block(world, cube, (volley_vec3){0, 0, -8}, (volley_vec3){1000, 200, 8});   // The floor
    add_block(world, cube, (volley_vec3){0, 72, 100}, (volley_vec3){1000, 8, 100}); // A wall beside the way
    add_block(world, cube, (volley_vec3){608, 0, 100}, (volley_vec3){8, 200, 100}); // A wall across it
    for (int step = 0; step < 4; step++)
        add_block(world, cube, (volley_vec3){400 + 16 * (float)step, 0, 8 + 16 * (float)step},
                  (volley_vec3){200 - 16 * (float)step, 64, 8});
    check(volley_world_commit(world));
    check(volley_world_acquire_view(world, &view));

    character hero = {.position = {0, 0, 90}, .body = volley_box_volume(15, 15, 28)};
    for (int frame = 1; frame <= 180; frame++) {
        walk(view, &hero, (volley_vec3){4, 1, 0});
        if (frame % 20 == 0)
            printf("frame %3d: %6.1f %5.1f %5.1f %s\n", frame, hero.position.x, hero.position.y, hero.position.z,
                   is_on_ground(view, &hero) ? "on the ground" : "in the air");
    }
    volley_view_release(view);
    volley_shape_release(cube);
    volley_world_destroy(world);
    // It ends in the corner, on the top step.
    volley_vec3 end = hero.position;
    return end.x > 584.9f && end.x < 585 && end.y > 48.9f && end.y < 49 && end.z >= 92 && end.z < 92.1f ? 0 : 1;
}
