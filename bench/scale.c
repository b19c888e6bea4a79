// volley-bench scale: how a world's costs grow with its objects at constant density, and how they hold up under churn.
#include "commands.h"
#include "level/level.h"
#include "scale_sight.h"
#include "statistics.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUERIES = 16384, SINGLE_EDITS = 2000, SPACING = 96, RAY_LENGTH = 256, STRIDE = 4, RESPAWN_SHARE = 200 };

typedef struct swarm {
    generator random;
    size_t count, bytes;
    float side;
    volley_shape *cube;
    volley_world *world;
    volley_object_desc *descs;
    volley_object *objects;
} swarm;

static volley_vec3 random_point(generator *random, float low, float high) {
    float x = random_between(random, low, high), y = random_between(random, low, high);
    return (volley_vec3){x, y, random_between(random, low, high)};
}

static volley_vec3 random_step(generator *random, float length) {
    volley_vec3 way = random_point(random, -1, 1);
    float factor = length / sqrtf(way.x * way.x + way.y * way.y + way.z * way.z + 1e-6f);
    return (volley_vec3){way.x * factor, way.y * factor, way.z * factor};
}

static volley_object_desc random_object(swarm *self) {
    volley_object_desc desc = {
        .size = sizeof desc, .shape = self->cube, .position = random_point(&self->random, 0, self->side)};
    volley_vec3 axis = random_point(&self->random, -1, 1);
    desc.rotation = (volley_quat){axis.x, axis.y, axis.z, 0.5f};
    desc.scale = random_point(&self->random, 4, 16);
    return desc;
}

static volley_world *build_world(const swarm *self, const volley_allocator *allocator, volley_object *objects) {
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_world *world;
    require(
        volley_world_create(
            &(volley_world_desc){.size = sizeof(volley_world_desc), .allocator = allocator, .workers = &one}, &world),
        "the world");
    require(volley_edits_add(volley_world_edits(world), self->count, VOLLEY_ARRAY(self->descs), objects), "adding");
    require(volley_world_commit(world), "commit");
    return world;
}

static void swarm_create(swarm *self, size_t count) {
    *self = (swarm){{count},
                    count,
                    .side = SPACING * cbrtf((float)count),
                    .descs = allocate(count, sizeof *self->descs),
                    .objects = allocate(count, sizeof *self->objects)};
    require(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &self->cube), "a box");
    for (size_t i = 0; i < count; i++)
        self->descs[i] = random_object(self);
    volley_allocator allocator = counting_allocator(&self->bytes);
    self->world = build_world(self, &allocator, self->objects);
}

static void swarm_destroy(swarm *self) {
    volley_world_destroy(self->world);
    volley_shape_release(self->cube);
    free(self->descs);
    free(self->objects);
}

typedef struct query_cost {
    double nanoseconds, nodes;
    uint64_t hash;
} query_cost;

static query_cost cost_of_rays(volley_world *world, float side) {
    static volley_ray rays[QUERIES];
    static volley_hit hits[QUERIES];
    generator random = {7};
    for (size_t i = 0; i < QUERIES; i++) {
        volley_vec3 start = random_point(&random, 0, side), step = random_step(&random, RAY_LENGTH);
        rays[i] = (volley_ray){.start = start, .end = {start.x + step.x, start.y + step.y, start.z + step.z}};
    }
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_counters counters = {.size = sizeof counters};
    volley_query query = volley_closest_rays(rays, QUERIES, hits);
    volley_batch *batch;
    const volley_view *view;
    require(volley_batch_create(
                &(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &one, .flags = VOLLEY_BATCH_COUNT},
                &batch),
            "the batch");
    require(volley_world_acquire_view(world, &view), "the view");
    double times[5];
    for (size_t pass = 0; pass < 5; pass++) {
        double began = seconds_now();
        require(volley_batch_run(batch, view, &query, 1), "tracing");
        times[pass] = seconds_now() - began;
    }
    require(volley_batch_get_counters(batch, &counters), "counting");
    volley_view_release(view);
    volley_batch_destroy(batch);
    query_cost cost = {1e9 * quantile(times, 5, 0.5) / QUERIES, (double)counters.nodes / QUERIES, 0};
    for (size_t i = 0; i < QUERIES; i++)
        cost.hash = cost.hash * 31 + (uint64_t)(hits[i].fraction * 0x1p30f) + hits[i].outcome;
    return cost;
}

static uint64_t commit_and_count(volley_world *world) {
    volley_view_info info = {.size = sizeof info};
    const volley_view *view;
    require(volley_world_commit(world), "commit");
    require(volley_world_acquire_view(world, &view), "the view");
    require(volley_view_get_info(view, &info), "the view");
    volley_view_release(view);
    return info.nodes_touched;
}

static void move_all(swarm *self) {
    require(volley_edits_set_poses(volley_world_edits(self->world), self->count, VOLLEY_ARRAY(self->objects),
                                   VOLLEY_MEMBER(self->descs, position), VOLLEY_MEMBER(self->descs, rotation)),
            "moving");
}

// A single edit is the dearest kind: it sends an object anywhere.
static void measure_size(size_t count) {
    swarm self;
    swarm_create(&self, count);
    query_cost rays = cost_of_rays(self.world, self.side);
    size_t bytes_at_rest = self.bytes;
    uint64_t nodes = 0;
    double began = seconds_now();
    for (int i = 0; i < SINGLE_EDITS; i++) {
        uint32_t index = random_below(&self.random, count);
        self.descs[index].position = random_point(&self.random, 0, self.side);
        require(volley_world_set_pose(self.world, self.objects[index], self.descs[index].position,
                                      self.descs[index].rotation),
                "moving");
        nodes += commit_and_count(self.world);
    }
    double edit_time = (seconds_now() - began) / SINGLE_EDITS;
    move_all(&self);
    (void)commit_and_count(self.world);
    printf("%9zu %11.1f %9.0f %11.1f %9.0f %13.0f %14.0f\n", count, rays.nodes, rays.nanoseconds,
           (double)nodes / SINGLE_EDITS, 1e9 * edit_time, (double)bytes_at_rest / (double)count,
           (double)self.bytes / (double)count);
    swarm_destroy(&self);
}

static void bounce(float *position, float *step, float side) {
    *step = *position + *step < 0 || *position + *step > side ? -*step : *step;
    *position += *step;
}

// Every frame all objects fly on, and one in 200 is replaced by a new one elsewhere.
static void measure_churn(size_t count, size_t frames) {
    swarm self;
    swarm_create(&self, count);
    volley_vec3 *steps = allocate(count, sizeof *steps);
    double *times = allocate(frames, sizeof *times);
    for (size_t i = 0; i < count; i++)
        steps[i] = random_step(&self.random, STRIDE);
    for (size_t frame = 0; frame < frames; frame++) {
        for (size_t i = 0; i < count; i++) {
            bounce(&self.descs[i].position.x, &steps[i].x, self.side);
            bounce(&self.descs[i].position.y, &steps[i].y, self.side);
            bounce(&self.descs[i].position.z, &steps[i].z, self.side);
        }
        move_all(&self);
        for (size_t i = 0; i < count / RESPAWN_SHARE; i++) {
            uint32_t index = random_below(&self.random, count);
            self.descs[index] = random_object(&self);
            require(volley_world_remove(self.world, self.objects[index]), "removing");
            require(volley_world_add(self.world, &self.descs[index], &self.objects[index]), "adding");
        }
        double began = thread_seconds();
        (void)commit_and_count(self.world);
        times[frame] = 1e6 * (thread_seconds() - began);
    }
    volley_world *fresh = build_world(&self, NULL, NULL);
    double worn_times[7], fresh_times[7];
    query_cost worn, anew;
    for (size_t pass = 0; pass < 7; pass++) {
        worn_times[pass] = (worn = cost_of_rays(self.world, self.side)).nanoseconds;
        fresh_times[pass] = (anew = cost_of_rays(fresh, self.side)).nanoseconds;
    }
    if (worn.hash != anew.hash)
        fail("the churned world and a fresh one give different answers");
    printf("\nAfter %zu frames of churn among %zu objects, against a freshly built world:\n", frames, count);
    printf("  a ray visits %.2fx the nodes and takes %.2fx the time; %.0f bytes an object\n", worn.nodes / anew.nodes,
           quantile(worn_times, 7, 0.5) / quantile(fresh_times, 7, 0.5), (double)self.bytes / (double)count);
    printf("  a commit's processor time: median %.0f us, p99 %.0f us, slowest %.0f us\n", quantile(times, frames, 0.5),
           quantile(times, frames, 0.99), quantile(times, frames, 1));
    volley_world_destroy(fresh);
    free(times);
    free(steps);
    swarm_destroy(&self);
}

static int run(const command *command, int argc, char **argv) {
    bool quick = false, only_sight = false;
    const option options[] = {{"--quick", .flag = &quick}, {"--sight", .flag = &only_sight}, {0}};
    (void)parse_arguments(command, argc, argv, options, NULL, 0, 0);
    if (!only_sight) {
        printf("%9s %11s %9s %11s %9s %13s %14s\n", "objects", "ray_nodes", "ray_ns", "edit_nodes", "edit_ns",
               "bytes_at_rest", "bytes_all_move");
        for (size_t count = 1000; count <= (quick ? 10000u : 1000000u); count *= 10)
            measure_size(count);
        measure_churn(20000, quick ? 1000 : 10000);
        printf("\n");
    }
    measure_sight_scaling(quick);
    return 0;
}

const command scale_command = {"scale",
                               "Measure worlds of up to 1,000,000 objects, churn, and sight among up to 100,000 agents",
                               "Usage: volley-bench scale [--quick] [--sight]\n\n"
                               "  --quick  Smaller worlds and fewer frames\n"
                               "  --sight  Only volley_sight_update among more and more agents\n\n"
                               "Example:\n  volley-bench scale --quick\n",
                               run};
