// A shooter's server tick: it tells a client only of enemies that might be seen, and judges a shot through a wall in
// the world as the shooter saw it, which is lag compensation.
#include "example.h"

enum { SHOOTER = 1, RUNNER = 2, KEPT_TICKS = 16, LATENCY_TICKS = 6 };
enum { WALL = VOLLEY_SOLID, HEAD = 2, TORSO = 4 };

#define STRIDE 0.1f
#define PENETRATION 0.3f

static const volley_vec3 eye = {0, 0, 1.6f};

static volley_object add_box(volley_world *world, volley_vec3 centre, volley_vec3 half_extents, uint32_t contents,
                             uint32_t entity) {
    volley_object_desc desc = {.size = sizeof desc, .position = centre, .contents = contents, .entity = entity};
    volley_object added;
    check(volley_shape_create_box(NULL, half_extents, &desc.shape));
    check(volley_world_add(world, &desc, &added));
    volley_shape_release(desc.shape);
    return added;
}

static volley_bounds grown(volley_vec3 centre, volley_vec3 half_extents) {
    float reach = STRIDE * LATENCY_TICKS, x = half_extents.x + reach, y = half_extents.y + reach;
    return (volley_bounds){{centre.x - x, centre.y - y, centre.z - half_extents.z},
                           {centre.x + x, centre.y + y, centre.z + half_extents.z}};
}

// The contents of the first hitbox that the bullet reaches, or 0 if the walls on the way are too thick.
static uint32_t shoot(const volley_view *then, volley_vec3 aim) {
    volley_ray bullet = {.start = eye, .end = aim, .filter.pass_entity = SHOOTER};
    volley_list list;
    volley_span spans[8];
    volley_query query = volley_ray_spans(&bullet, 1, &list, spans, 8);
    check(volley_run(then, &query));
    float thickness = 0;
    for (uint32_t i = 0; i < list.count && thickness <= PENETRATION; i++) {
        if (spans[i].contents != WALL)
            return spans[i].contents;
        thickness += spans[i].thickness;
    }
    return 0;
}

int main(void) {
    volley_world *world;
    check(volley_world_create(NULL, &world));
    add_box(world, (volley_vec3){5, -5, 1}, (volley_vec3){0.5f, 4, 3}, WALL, 0); // Concrete
    add_box(world, (volley_vec3){5, 0, 1}, (volley_vec3){0.05f, 1, 3}, WALL, 0); // A plank fence
    volley_object hitboxes[2] = {add_box(world, eye, (volley_vec3){0.12f, 0.12f, 0.12f}, HEAD, RUNNER),
                                 add_box(world, eye, (volley_vec3){0.2f, 0.25f, 0.7f}, TORSO, RUNNER)};
    const volley_view *history[KEPT_TICKS] = {NULL};
    bool was_told = false;
    for (int tick = 0; tick < 100; tick++) {
        float y = -6 + STRIDE * (float)tick;
        volley_vec3 positions[2] = {{10, y, 1.6f}, {10, y, 0.75f}};
        check(volley_edits_set_poses(volley_world_edits(world), 2, VOLLEY_ARRAY(hitboxes), VOLLEY_ARRAY(positions),
                                     VOLLEY_NO_ARRAY));
        check(volley_world_commit(world));
        volley_view_release(history[tick % KEPT_TICKS]);
        check(volley_world_acquire_view(world, &history[tick % KEPT_TICKS]));
        const volley_view *now = history[tick % KEPT_TICKS];

        volley_shaft shaft = {grown(eye, (volley_vec3){0, 0, 0.1f}),
                              grown((volley_vec3){10, y, 0.9f}, (volley_vec3){0.3f, 0.3f, 0.9f}),
                              {.mask = WALL}};
        bool is_told = !volley_is_certainly_hidden(now, &shaft);
        if (is_told != was_told)
            printf("tick %d: the client is told of the runner\n", tick);
        was_told = is_told;

        // Two shots at the sound of his steps, which the client heard a latency ago.
        if (tick == 20 || tick == 65) {
            volley_vec3 aim = {10, y - STRIDE * LATENCY_TICKS, 1.6f};
            bool hits_then = shoot(history[(tick - LATENCY_TICKS) % KEPT_TICKS], aim) == HEAD;
            printf("tick %d: %s as the shooter saw it, %s as it is now\n", tick, hits_then ? "headshot" : "miss",
                   shoot(now, aim) ? "hit" : "miss");
        }
    }
    for (int i = 0; i < KEPT_TICKS; i++)
        volley_view_release(history[i]);
    volley_world_destroy(world);
    return 0;
}
