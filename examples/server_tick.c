// A server's tick: 20,000 objects spawn, move, grow and leave, terrain streams in and out, and a shot is judged in the
// world that its shooter saw six ticks ago.
#include "example.h"

enum { CREATURES = 20000, RESPAWNS = 100, CHUNKS = 8, SAMPLES = 33, HISTORY = 32, TICKS = 120, LAG = 6 };
#define CHUNK_SIDE 1024.0f

typedef struct creature {
    volley_object object;
    volley_vec3 position, velocity, scale;
} creature;

typedef struct server {
    volley_world *world;
    volley_shape *ball;
    creature creatures[CREATURES];
    volley_object chunks[CHUNKS];
    const volley_view *history[HISTORY]; // Each costs memory only for what changed after it
    uint32_t random;
} server;

static void spawn(server *self, volley_edits *edits, uint32_t number) {
    float x = random_up_to(&self->random, CHUNKS * CHUNK_SIDE), y = random_up_to(&self->random, CHUNK_SIDE);
    creature *born = &self->creatures[number];
    *born =
        (creature){.position = {x, y, 40}, .velocity = {4, random_up_to(&self->random, 2) - 1, 0}, .scale = {4, 4, 4}};
    if (number == 0) // The one that is shot at flies above the rest
        born->position.z = 100;
    volley_object_desc desc = {.size = sizeof desc,
                               .shape = self->ball,
                               .position = born->position,
                               .scale = born->scale,
                               .entity = number + 1};
    check(volley_edits_add(edits, 1, VOLLEY_REPEAT(&desc), &born->object));
}

// A loader thread would do this, on a list of its own.
static void stream_chunk(server *self, volley_edits *edits, uint32_t number) {
    volley_object *slot = &self->chunks[number % CHUNKS];
    if (slot->generation)
        check(volley_edits_remove(edits, 1, VOLLEY_REPEAT(slot)));
    float heights[SAMPLES * SAMPLES];
    for (int i = 0; i < SAMPLES * SAMPLES; i++)
        heights[i] = random_up_to(&self->random, 16);
    volley_heightfield_desc terrain = {
        sizeof terrain, SAMPLES, SAMPLES, CHUNK_SIDE / (SAMPLES - 1), CHUNK_SIDE / (SAMPLES - 1), heights, NULL};
    volley_object_desc desc = {
        .size = sizeof desc, .position = {(float)number * CHUNK_SIDE, 0, 0}, .flags = VOLLEY_OBJECT_LEVEL};
    check(volley_shape_create_heightfield(NULL, &terrain, &desc.shape));
    check(volley_edits_add(edits, 1, VOLLEY_REPEAT(&desc), slot));
    volley_shape_release(desc.shape); // The object keeps it
}

static void simulate(server *self, volley_edits *edits, uint32_t tick) {
    creature *all = self->creatures;
    for (uint32_t i = 0; i < RESPAWNS; i++) {
        uint32_t number = 1 + (tick * RESPAWNS + i) % (CREATURES - 1);
        check(volley_edits_remove(edits, 1, VOLLEY_REPEAT(&all[number].object)));
        spawn(self, edits, number);
    }
    for (creature *each = all; each < all + CREATURES; each++) {
        each->position.x += each->velocity.x;
        each->position.y += each->velocity.y;
        each->scale.x = each->scale.y = each->scale.z = each->scale.x + 0.02f;
    }
    check(volley_edits_set_poses(edits, CREATURES, VOLLEY_MEMBER(all, object), VOLLEY_MEMBER(all, position),
                                 VOLLEY_NO_ARRAY));
    check(volley_edits_set_scales(edits, CREATURES, VOLLEY_MEMBER(all, object), VOLLEY_MEMBER(all, scale)));
}

// The entity that a shot from above hits, or 0.
static uint32_t shoot(const volley_view *view, volley_vec3 aim) {
    volley_hit hit = volley_trace_ray(view, &(volley_ray){.start = {aim.x, aim.y, 500}, .end = aim});
    volley_object_desc victim = {.size = sizeof victim};
    return hit.outcome == VOLLEY_HIT && volley_view_get_object(view, hit.object, &victim) == VOLLEY_OK ? victim.entity
                                                                                                       : 0;
}

int main(void) {
    static server self;
    volley_edits *streaming;
    check(volley_world_create(NULL, &self.world));
    check(volley_edits_create(self.world, &streaming));
    check(volley_shape_create_sphere(NULL, 1, &self.ball));
    for (uint32_t number = 0; number < CREATURES; number++)
        spawn(&self, volley_world_edits(self.world), number);
    for (uint32_t number = 0; number < CHUNKS; number++)
        stream_chunk(&self, streaming, number);

    volley_vec3 aim = {0, 0, 0};
    for (uint32_t tick = 0; tick <= TICKS; tick++) {
        simulate(&self, volley_world_edits(self.world), tick);
        if (tick % 30 == 29)
            stream_chunk(&self, streaming, CHUNKS + tick / 30);
        volley_view_release(self.history[tick % HISTORY]);
        check(volley_world_commit_lists(self.world, &streaming, 1));
        check(volley_world_acquire_view(self.world, &self.history[tick % HISTORY]));
        aim = tick == TICKS - LAG ? self.creatures[0].position : aim;
    }
    uint32_t then = shoot(self.history[(TICKS - LAG) % HISTORY], aim), now = shoot(self.history[TICKS % HISTORY], aim);
    printf("The shot hits entity %u in the world of %d ticks ago, and %s in today's.\n", then, LAG,
           now ? "something" : "nothing");

    for (int i = 0; i < HISTORY; i++)
        volley_view_release(self.history[i]);
    volley_edits_destroy(streaming);
    volley_shape_release(self.ball);
    volley_world_destroy(self.world);
    return then == 1 && now == 0 ? 0 : 1;
}
