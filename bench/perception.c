// volley-bench perception: what light through smoke costs beside a closest hit, and how much shafts hide.
#include "commands.h"
#include "level/level.h"
#include "statistics.h"
#include "support/workers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RAYS = 4096, SMOKES = 200, SAMPLES = 512 };

// In Quake's units: a smoke grenade, a standing player, and how far he runs in 50 ms.
#define SMOKE_RADIUS 96.0f
#define EYE_HEIGHT 50.0f
#define PLAYER_HALF_WIDTH 15.0f
#define PLAYER_HEIGHT 56.0f
#define LATENCY_REACH 16.0f
#define SIGHT_RANGE 1500.0f

typedef struct trial {
    level level;
    volley_world *world;
    volley_batch *batch;
    generator random;
    size_t passes, pair_count;
} trial;

static const volley_view *latest_view(trial *self) {
    const volley_view *view;
    require(volley_world_commit(self->world), "committing");
    require(volley_world_acquire_view(self->world, &view), "taking a view");
    return view;
}

static double nanoseconds_each(const trial *self, const volley_view *view, const volley_query *query) {
    double began = seconds_now();
    require(volley_batch_run(self->batch, view, query, 1), "tracing");
    return 1e9 * (seconds_now() - began) / (double)query->count;
}

static void random_eyes(trial *self, volley_vec3 *from, volley_vec3 *to) {
    float unit = self->level.unit;
    *from = level_point(&self->level, &self->random, EYE_HEIGHT * unit);
    for (int tries = 0; tries < 1000; tries++) {
        *to = level_point(&self->level, &self->random, EYE_HEIGHT * unit);
        if (hypotf(hypotf(to->x - from->x, to->y - from->y), to->z - from->z) <= SIGHT_RANGE * unit)
            return;
    }
}

// The closest-hit rays skip the smoke, so that they go as far as the light does. No ray has a key or comes twice.
static void measure_smoke(trial *self) {
    volley_object_desc smoke = {.size = sizeof smoke, .density = 0.01f / self->level.unit};
    require(volley_shape_create_sphere(NULL, SMOKE_RADIUS * self->level.unit, &smoke.shape), "making smoke");
    for (int i = 0; i < SMOKES; i++) {
        smoke.position = level_point(&self->level, &self->random, EYE_HEIGHT * self->level.unit);
        require(volley_world_add(self->world, &smoke, NULL), "adding smoke");
    }
    volley_shape_release(smoke.shape);
    const volley_view *view = latest_view(self);
    static volley_ray rays[RAYS];
    static volley_light_ray light_rays[RAYS];
    static volley_hit hits[RAYS];
    static volley_transmittance lights[RAYS];
    const volley_query queries[2] = {volley_closest_rays(rays, RAYS, hits),
                                     volley_transmittances(light_rays, RAYS, lights)};
    double *times = allocate(2 * self->passes, sizeof *times), dimmed = 0;
    for (size_t pass = 0; pass < self->passes; pass++) {
        for (size_t i = 0; i < RAYS; i++) {
            rays[i] = (volley_ray){.filter = {self->level.mask, VOLLEY_SKIP_TRANSLUCENT}};
            random_eyes(self, &rays[i].start, &rays[i].end);
            light_rays[i] = (volley_light_ray){rays[i].start, rays[i].end, .filter.mask = self->level.mask};
        }
        for (size_t turn = pass; turn < pass + 2; turn++)
            times[turn % 2 * self->passes + pass] = nanoseconds_each(self, view, &queries[turn % 2]);
        for (size_t i = 0; i < RAYS; i++)
            dimmed += lights[i].transmittance > 0 && lights[i].transmittance < 1;
    }
    double closest = quantile(times, self->passes, 0.5), light = quantile(times + self->passes, self->passes, 0.5);
    printf(" %10.0f %10.0f %6.2f %6.0f%%\n", closest, light, light / closest,
           100 * dimmed / (double)(self->passes * RAYS));
    free(times);
    volley_view_release(view);
}

// Two in three coordinates lie on the box's sides, where a target first shows.
static float coordinate_in(generator *random, float low, float high) {
    return fminf(fmaxf(random_between(random, 2 * low - high, 2 * high - low), low), high);
}

static volley_vec3 point_in(generator *random, volley_bounds box) {
    float x = coordinate_in(random, box.min.x, box.max.x), y = coordinate_in(random, box.min.y, box.max.y);
    return (volley_vec3){x, y, coordinate_in(random, box.min.z, box.max.z)};
}

static bool sampling_hides(trial *self, const volley_view *view, const volley_shaft *shaft) {
    for (int i = 0; i < SAMPLES; i++) {
        volley_ray ray = {point_in(&self->random, shaft->eye), .filter = shaft->filter};
        ray.end = point_in(&self->random, shaft->target);
        if (volley_ray_is_clear(view, &ray))
            return false;
    }
    return true;
}

static volley_bounds box_around(volley_vec3 eye, float half_width, float below, float above, float unit) {
    float wide = (half_width + LATENCY_REACH) * unit;
    return (volley_bounds){{eye.x - wide, eye.y - wide, eye.z - below * unit},
                           {eye.x + wide, eye.y + wide, eye.z + (above + LATENCY_REACH) * unit}};
}

// Returns how many were hidden wrongly.
static size_t measure_shafts(trial *self) {
    const volley_view *view = latest_view(self);
    volley_shaft *shafts = allocate(self->pair_count, sizeof *shafts);
    uint8_t *outcomes = allocate(self->pair_count, sizeof *outcomes);
    for (size_t i = 0; i < self->pair_count; i++) {
        volley_vec3 from, to;
        random_eyes(self, &from, &to);
        shafts[i] =
            (volley_shaft){box_around(from, 0, LATENCY_REACH, 0, self->level.unit),
                           box_around(to, PLAYER_HALF_WIDTH, EYE_HEIGHT, PLAYER_HEIGHT - EYE_HEIGHT, self->level.unit),
                           {.mask = self->level.mask}};
    }
    volley_query query = volley_any_shafts(shafts, self->pair_count, outcomes);
    double times[3];
    for (size_t pass = 0; pass < 3; pass++)
        times[pass] = nanoseconds_each(self, view, &query);
    size_t sampled = 0, proven = 0, wrong = 0;
    for (size_t i = 0; i < self->pair_count; i++) {
        bool is_hidden = sampling_hides(self, view, &shafts[i]);
        sampled += is_hidden;
        proven += is_hidden && outcomes[i] == VOLLEY_HIT;
        wrong += !is_hidden && outcomes[i] == VOLLEY_HIT;
    }
    printf(" %8zu %6.0f%% %6zu %9.1f", sampled, 100 * (double)proven / fmax((double)sampled, 1), wrong,
           quantile(times, 3, 0.5) / 1000);
    free(shafts);
    free(outcomes);
    volley_view_release(view);
    return wrong;
}

static int run(const command *command, int argc, char **argv) {
    bool quick = false;
    const option options[] = {{"--quick", .flag = &quick}, {0}};
    int count = parse_arguments(command, argc, argv, options, NULL, 0, MAX_REPEATS);
    printf("%-16s %8s %7s %6s %9s %10s %10s %6s %7s\n", "level", "hidden", "proven", "wrong", "shaft us", "closest ns",
           "light ns", "ratio", "dimmed");
    size_t wrong = 0;
    for (int i = 0; i < (count ? count : 1); i++) {
        trial self = {.random = {1}, .passes = quick ? 1 : 21, .pair_count = quick ? 200 : 2000};
        volley_workers_desc workers = program_workers(1);
        level_open_with(&self.level, count ? argv[i] : "town", (level_options){.small = quick});
        require(volley_world_create(NULL, &self.world), "making a world");
        require(volley_edits_add(volley_world_edits(self.world), self.level.object_count,
                                 VOLLEY_ARRAY(self.level.objects), NULL),
                "adding the level");
        require(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .workers = &workers}, &self.batch),
                "making a batch");
        printf("%-16s", self.level.name);
        wrong += measure_shafts(&self);
        measure_smoke(&self);
        volley_batch_destroy(self.batch);
        volley_world_destroy(self.world);
        level_close(&self.level);
    }
    return wrong ? EXIT_BAD_INPUT : 0;
}

const command perception_command = {
    "perception", "Measure light through smoke, and how much shafts hide",
    "Usage: volley-bench perception [LEVEL...] [--quick]\n\n"
    "It counts the pairs of players that 512 sample rays find hidden, and the share of those that a shaft\n"
    "proves hidden, and fails if a shaft hides a pair that a ray joins. Then it times transmittance among\n"
    "200 smoke volumes, beside closest hits on the same rays. It uses one thread.\n\n"
    "  --quick  Fewer rays and pairs\n\nExample:\n  volley-bench perception maps/keep.bsp\n",
    run};
