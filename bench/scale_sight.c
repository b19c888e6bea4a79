#include "scale_sight.h"
#include "engine.h"
#include "statistics.h"
#include "support/program.h"
#include "support/town.h"
#include "workload/walkers.h"

#include <stdio.h>
#include <stdlib.h>

// Every agent is an observer and a target. The range gives each about ten rays.
#define AGENTS_PER_BLOCK 62.5
enum {
    RANGE = 340,
    WARM_FRAMES = 4,
    TIMED_FRAMES = 7,
    ROUNDS = 3,
    CHECKED_OBSERVERS = 32,
    OCCLUDERS_EACH = 512,
    SIZE_COUNT = 3
};

typedef struct crowd {
    level town;
    uint32_t count, frame_count;
    person *people; // Frame by frame
    volley_observer *observers;
    volley_target *targets;
    uint64_t rays, seen; // Over the frames that are timed
    double round_times[ROUNDS];
} crowd;

// A town has whole blocks, so the agents start in just as much of it as gives the density.
static void crowd_create(crowd *self, uint32_t count, uint32_t frame_count) {
    double blocks = sqrt(count / AGENTS_PER_BLOCK);
    *self = (crowd){.count = count,
                    .frame_count = frame_count,
                    .people = allocate((size_t)count * frame_count, sizeof(person)),
                    .observers = allocate(count, sizeof(volley_observer)),
                    .targets = allocate(count, sizeof(volley_target))};
    level_open_town(&self->town, (uint32_t)ceil(blocks));
    generator random = {count};
    walker *walkers = allocate(count, sizeof *walkers);
    for (uint32_t i = 0; i < count;) {
        walkers[i] = random_person(&self->town, &random);
        walkers[i].swerves = true;
        i += fmaxf(walkers[i].at.x, walkers[i].at.y) <= blocks * TOWN_BLOCK;
    }
    for (size_t frame = 0; frame < frame_count; frame++) {
        for (size_t i = 0; i < count; i++)
            self->people[frame * count + i] = (person){walkers[i].at, walkers[i].way};
        walk(&self->town, &random, walkers, count);
    }
    free(walkers);
}

static void crowd_destroy(crowd *self) {
    level_close(&self->town);
    free(self->people);
    free(self->observers);
    free(self->targets);
}

// The occluder cache is given room for every ray, as a game with this many agents would give it.
static volley_sight *new_sight(const crowd *self, uint32_t flags) {
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_batch_desc desc = {
        .size = sizeof desc, .workers = &one, .max_occluders = OCCLUDERS_EACH * self->count, .flags = flags};
    volley_sight *sight;
    require(volley_sight_create(&desc, &sight), "sight");
    return sight;
}

static void update(crowd *self, volley_sight *sight, uint32_t frame) {
    const person *people = self->people + (size_t)frame * self->count;
    for (uint32_t i = 0; i < self->count; i++) {
        self->observers[i] = (volley_observer){.id = i,
                                               .eye = people[i].eye,
                                               .facing = people[i].facing,
                                               .field_of_view = FIELD_OF_VIEW,
                                               .range = RANGE,
                                               .entity = i + 1};
        self->targets[i] = (volley_target){.id = i, .entity = i + 1, .point_count = 1, .points = &people[i].eye};
    }
    volley_sight_frame input = volley_sight_frame_of(self->observers, self->count, self->targets, self->count);
    require(volley_sight_update(sight, self->town.view, &input), "sight");
}

// Tries some observers against every target, with single rays. Pairs on the very edge of the view may go either way.
static void check_sightings(const crowd *self, const volley_sight_results *results) {
    const float margin = 0.05f, cosine = cosf(FIELD_OF_VIEW / 2);
    for (uint32_t i = 0; i < self->count; i += self->count / CHECKED_OBSERVERS)
        for (uint32_t target = 0; target < self->count; target++) {
            volley_ray ray = {.start = self->observers[i].eye, .end = self->observers[target].eye};
            volley_vec3 offset = vec3_minus(ray.end, ray.start);
            float distance = sqrtf(vec3_dot(offset, offset));
            float depth = fminf(RANGE - distance, vec3_dot(offset, self->observers[i].facing) - cosine * distance);
            bool sees = target != i && depth > 0 && volley_ray_is_clear(self->town.view, &ray);
            if ((target == i || fabsf(depth) > margin) && sees != is_sighted(results, (sight_pair){i, target}))
                fail("among %u agents, volley_sight_update is wrong about whether %u sees %u", self->count, i, target);
        }
}

// Counters cost time, so rays are counted in a pass of their own.
static void count_and_check(crowd *self) {
    volley_sight *sight = new_sight(self, VOLLEY_BATCH_COUNT);
    volley_sight_results results = {.size = sizeof results};
    for (uint32_t frame = 0; frame < self->frame_count; frame++) {
        volley_counters counters = {.size = sizeof counters};
        update(self, sight, frame);
        require(volley_sight_get_counters(sight, &counters), "counting");
        require(volley_sight_get_results(sight, &results), "sight");
        self->rays += frame < WARM_FRAMES ? 0 : counters.requests;
        self->seen += frame < WARM_FRAMES ? 0 : results.seen_count;
    }
    check_sightings(self, &results);
    if (!self->seen || self->rays < self->seen)
        fail("among %u agents, %llu rays were counted for %llu sightings", self->count, (unsigned long long)self->rays,
             (unsigned long long)self->seen);
    volley_sight_destroy(sight);
}

// The seconds of the median frame, once the occluder cache is warm.
static double time_round(crowd *self) {
    volley_sight *sight = new_sight(self, 0);
    double times[WARM_FRAMES + TIMED_FRAMES];
    for (uint32_t frame = 0; frame < self->frame_count; frame++) {
        double began = seconds_now();
        update(self, sight, frame);
        times[frame] = seconds_now() - began;
    }
    volley_sight_destroy(sight);
    return quantile(times + WARM_FRAMES, self->frame_count - WARM_FRAMES, 0.5);
}

// The sizes take turns, so that a change in the machine's speed does not show in their ratio.
void measure_sight_scaling(bool quick) {
    crowd crowds[SIZE_COUNT];
    uint32_t sizes = quick ? SIZE_COUNT - 1 : SIZE_COUNT, rounds = quick ? 1 : ROUNDS,
             timed_frames = quick ? 2 : TIMED_FRAMES;
    for (uint32_t i = 0, count = 1000; i < sizes; i++, count *= 10) {
        crowd_create(&crowds[i], count, WARM_FRAMES + timed_frames);
        count_and_check(&crowds[i]);
    }
    for (uint32_t round = 0; round < rounds; round++)
        for (uint32_t i = 0; i < sizes; i++)
            crowds[i].round_times[round] = time_round(&crowds[i]);
    double ray_times[SIZE_COUNT];
    printf("%9s %11s %11s %11s %11s %9s\n", "agents", "triangles", "rays_each", "seen_each", "update_us", "ray_ns");
    for (uint32_t i = 0; i < sizes; i++) {
        crowd *each = &crowds[i];
        double seconds = quantile(each->round_times, rounds, 0.5), rays = (double)each->rays / timed_frames;
        ray_times[i] = 1e9 * seconds / rays;
        printf("%9u %11zu %11.1f %11.1f %11.0f %9.1f\n", each->count, each->town.triangle_count, rays / each->count,
               (double)each->seen / timed_frames / each->count, 1e6 * seconds, ray_times[i]);
        crowd_destroy(each);
    }
    printf("A ray of volley_sight_update takes %.2fx as long among %u agents as among %u\n",
           ray_times[sizes - 1] / ray_times[0], crowds[sizes - 1].count, crowds[0].count);
}
