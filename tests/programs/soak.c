// soak RAYS SWEEPS [SEED]: rays at the edges and vertices of closed meshes must never leak, and chained sweeps among
// solids in such a mesh must never end inside anything or get out. Scales run from 2^-20 to 2^15, and offsets up to
// 4000 radii.
#include "ball.h"
#include "model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 4096, RAY_BATCHES = 16, MOVERS = 240, STEPS = 200, SOLIDS = 8 };

typedef struct arena {
    volley_world *world;
    const volley_view *view;
    volley_vec3 centre, corners[BALL_CORNERS]; // In the world
    float radius;
} arena;

static void open_arena(arena *self, model *shapes, uint64_t round, int solids) {
    generator *random = &shapes->random;
    volley_isa isa = (volley_isa)(1 + round / 7 % 5);
    MUST(volley_world_create(
        &(volley_world_desc){.size = sizeof(volley_world_desc),
                             .isa = isa > VOLLEY_ISA_SCALAR && volley_isa_available(isa) ? isa : VOLLEY_ISA_BEST},
        &self->world));
    self->radius = ldexpf(1, (int)random_below(random, 36) - 20);
    float offset = self->radius * (float)(round % 4 ? 1 << 4 * (round % 4) : 0);
    self->centre = random_vec3(random, -offset, offset);

    // Every third mesh is built around the origin, and gets to its place by a pose.
    volley_object_desc mesh = {.size = sizeof mesh, .flags = round % 5 ? VOLLEY_OBJECT_LEVEL : 0};
    bool posed = round % 3 == 0;
    bumpy_ball(random, posed ? (volley_vec3){0, 0, 0} : self->centre, posed ? 1 : self->radius, self->corners);
    MUST(volley_shape_create_mesh(NULL,
                                  &(volley_mesh_desc){.size = sizeof(volley_mesh_desc),
                                                      .vertices = VOLLEY_ARRAY(self->corners),
                                                      .vertex_count = BALL_CORNERS},
                                  &mesh.shape));
    if (posed) {
        mesh.position = self->centre;
        mesh.rotation = random_rotation(random);
        mesh.scale = (volley_vec3){self->radius, round % 2 ? -self->radius : self->radius, self->radius};
    }
    for (int i = 0; posed && i < BALL_CORNERS; i++) {
        body corner = {.vertices = {point_of(self->corners[i])}, .vertex_count = 1};
        body_place(&corner, mesh.position, mesh.rotation, mesh.scale);
        self->corners[i] =
            (volley_vec3){(float)corner.vertices->x, (float)corner.vertices->y, (float)corner.vertices->z};
    }
    MUST(volley_world_add(self->world, &mesh, NULL));
    volley_shape_release(mesh.shape);

    for (int i = 0; i < solids; i++) {
        float size = fmaxf(self->radius / 16, 0x1p-20f);
        MUST(volley_world_add(
            self->world,
            OBJECT(.shape = shapes->shapes[i % KIND_COUNT].shape,
                   .rotation = i % 3 ? random_rotation(random) : (volley_quat){0, 0, 0, 1}, .scale = {size, size, size},
                   .position = between(self->centre, self->corners[random_below(random, BALL_CORNERS)], 0.8f)),
            NULL));
    }
    self->view = commit_and_view(self->world);
}

static void close_arena(arena *self) {
    volley_view_release(self->view);
    volley_world_destroy(self->world);
}

static uint64_t count_leaks(const arena *self, generator *random) {
    static volley_ray rays[BATCH];
    static volley_hit hits[BATCH];
    static uint8_t outcomes[BATCH];
    uint64_t leaks = 0;
    for (int batch = 0; batch < RAY_BATCHES; batch++) {
        for (uint32_t i = 0; i < BATCH; i++)
            rays[i] = ray_at_seam(random, self->centre, self->corners, i);
        volley_query query =
            batch % 2 ? volley_any_rays(rays, BATCH, outcomes) : volley_closest_rays(rays, BATCH, hits);
        MUST(volley_run(self->view, &query));
        for (uint32_t i = 0; i < BATCH; i++)
            leaks += (batch % 2 ? outcomes[i] : hits[i].outcome) != VOLLEY_HIT;
    }
    return leaks;
}

// After a hit, every other move slides along what was hit, as a character would.
static volley_vec3 next_move(const arena *self, generator *random, const volley_hit *last) {
    float reach = self->radius * (random_below(random, 4) ? 0.3f : 3);
    volley_vec3 move = random_vec3(random, -reach, reach), n = last->normal;
    float into = random_below(random, 2) ? move.x * n.x + move.y * n.y + move.z * n.z : 0;
    return (volley_vec3){last->end.x + (move.x - into * n.x), last->end.y + (move.y - into * n.y),
                         last->end.z + (move.z - into * n.z)};
}

// Adds the number of sweeps to `done`.
static uint64_t count_bad_ends(const arena *self, generator *random, uint64_t *done) {
    static volley_sweep sweeps[MOVERS];
    static volley_hit hits[MOVERS];
    size_t count = 0;
    uint64_t bad = 0;
    for (int i = 0; i < MOVERS; i++) {
        volley_vec3 size = random_vec3(random, self->radius / 100, self->radius / 10);
        volley_volume volume =
            i % 3 ? volley_capsule_volume(size.x, i % 3 == 1 ? 0 : size.y) : volley_box_volume(size.x, size.y, size.z);
        volume.rotation = i % 2 ? random_rotation(random) : volume.rotation;
        sweeps[count] =
            (volley_sweep){self->centre, self->centre, .volume = volume, .skin = i % 11 ? 0 : self->radius / 200};
        hits[count] = volley_trace_sweep(self->view, &sweeps[count]);
        count += hits[count].outcome == VOLLEY_CLEAR;
    }
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < count; i++) {
            sweeps[i].start = hits[i].end;
            sweeps[i].end = next_move(self, random, &hits[i]);
        }
        volley_query query = volley_closest_sweeps(sweeps, count, hits);
        MUST(volley_run(self->view, &query));
        for (size_t i = 0; i < count; i++)
            bad += hits[i].outcome > VOLLEY_HIT ||
                   point_distance(point_of(hits[i].end), point_of(self->centre)) > 1.11 * self->radius;
    }
    *done += count * STEPS;
    return bad;
}

int main(int argc, char **argv) {
    double wanted_rays = argc > 1 ? strtod(argv[1], NULL) : 1e6, wanted_sweeps = argc > 2 ? strtod(argv[2], NULL) : 2e5;
    model *shapes = model_create(argc > 3 ? strtoull(argv[3], NULL, 10) : 1, 1, NULL);
    static arena here;
    uint64_t rays = 0, leaks = 0, sweeps = 0, bad_ends = 0;
    for (uint64_t round = 0; (double)rays < wanted_rays || (double)sweeps < wanted_sweeps; round++) {
        bool shoots = (double)rays < wanted_rays;
        open_arena(&here, shapes, round, shoots ? 0 : SOLIDS);
        uint64_t faults =
            shoots ? count_leaks(&here, &shapes->random) : count_bad_ends(&here, &shapes->random, &sweeps);
        if (faults)
            printf("round %llu, radius %g: %llu %s\n", (unsigned long long)round, here.radius,
                   (unsigned long long)faults, shoots ? "leaks" : "bad ends");
        *(shoots ? &leaks : &bad_ends) += faults;
        rays += shoots ? BATCH * RAY_BATCHES : 0;
        close_arena(&here);
    }
    model_destroy(shapes);
    printf("%llu rays, %llu leaks; %llu sweeps, %llu bad ends\n", (unsigned long long)rays, (unsigned long long)leaks,
           (unsigned long long)sweeps, (unsigned long long)bad_ends);
    return leaks || bad_ends;
}
