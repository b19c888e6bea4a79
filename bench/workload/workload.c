#include "workload.h"
#include "support/program.h"
#include <math.h>
#include <stdlib.h>

#define BOX .half_extents = {15, 15, 28}
#define SPHERE .radius = 15
#define CAPSULE .half_extents = {0, 0, 13}, .radius = 15

const workload_spec workload_specs[] = {
    {"sight", ANY_RAYS, PATTERN_SIGHT, 4096, 60, .steps_per_frame = 1, .move_length = 1500},
    {"sight-slow", ANY_RAYS, PATTERN_SIGHT, 4096, 60, .steps_per_frame = 6, .move_length = 1500},
    {"random-any", ANY_RAYS, PATTERN_RANDOM, 4096, .frame_count = 60},
    {"random-closest", CLOSEST_RAYS, PATTERN_RANDOM, 4096, .frame_count = 60},
    {"box-long", SWEEPS, PATTERN_LONG, 4096, 12, BOX, .move_length = 1500},
    {"sphere-long", SWEEPS, PATTERN_LONG, 4096, 12, SPHERE, .move_length = 1500},
    {"capsule-long", SWEEPS, PATTERN_LONG, 4096, 12, CAPSULE, .move_length = 1500},
    {"box-short", SWEEPS, PATTERN_SHORT, 4096, 24, BOX, .move_length = 8},
    {"sphere-short", SWEEPS, PATTERN_SHORT, 4096, 24, SPHERE, .move_length = 8},
    {"capsule-short", SWEEPS, PATTERN_SHORT, 4096, 24, CAPSULE, .move_length = 8},
    {"crowd", ANY_RAYS, PATTERN_SIGHT, 4096, 300, .steps_per_frame = 1, .box_count = 10000, .move_length = 1500},
    {"near", NEIGHBOURS, PATTERN_POINTS, 4096, 8, .box_count = 10000, .radius = 256},
    {"city", ANY_RAYS, PATTERN_RANDOM, 65536, .frame_count = 12},
    {.name = NULL}};

enum { TARGETS_EACH = 16, STRIDE = 4, BODY_RADIUS = 16, POINT_POOL = 16384 };
#define DEGREE 0.017453292f

static volley_vec3 moved(volley_vec3 from, volley_vec3 way, float length) {
    return (volley_vec3){from.x + way.x * length, from.y + way.y * length, from.z + way.z * length};
}
static float distance(volley_vec3 a, volley_vec3 b) {
    return hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z);
}
static volley_vec3 eye_point(const level *level, generator *random) {
    return level_point(level, random, 56 + random_between(random, -4, 4));
}

static volley_vec3 heading(generator *random, float pitch) {
    float yaw = random_between(random, 0, 360 * DEGREE);
    return (volley_vec3){cosf(yaw) * cosf(pitch), sinf(yaw) * cosf(pitch), sinf(pitch)};
}

typedef struct walker {
    volley_vec3 at, way;
} walker;

static void walk(const level *level, generator *random, walker *walkers, size_t count) {
    for (walker *each = walkers; each < walkers + count; each++) {
        int tries = 0;
        while (tries < 8 && !volley_ray_is_clear(
                                level->view, &(volley_ray){.start = each->at,
                                                           .end = moved(each->at, each->way, STRIDE + BODY_RADIUS)})) {
            each->way = heading(random, 0);
            tries++;
        }
        each->at = moved(each->at, each->way, tries < 8 ? STRIDE : 0);
    }
}

// Each observer draws its targets at random from those in range, without repeats while there are enough.
static void choose_targets(const workload *self, generator *random, const walker *observers, const walker *targets,
                           uint32_t target_count, uint32_t *chosen) {
    uint32_t *in_range = allocate(target_count, sizeof *in_range), left = 0;
    for (uint32_t i = 0; i < self->spec.request_count; i++) {
        for (uint32_t target = 0, refill = i % TARGETS_EACH == 0 || !left; refill && target < target_count; target++) {
            left = target ? left : 0;
            if (distance(observers[i / TARGETS_EACH].at, targets[target].at) <= self->spec.move_length)
                in_range[left++] = target;
        }
        uint32_t drawn = random_below(random, left);
        chosen[i] = left ? in_range[drawn] : random_below(random, target_count);
        if (left)
            in_range[drawn] = in_range[--left];
    }
    free(in_range);
}

static void make_sight(workload *self, generator *random) {
    uint32_t count = self->spec.request_count, observer_count = (count + TARGETS_EACH - 1) / TARGETS_EACH,
             total = 5 * observer_count;
    walker *walkers = allocate(total, sizeof *walkers), *targets = walkers + observer_count;
    uint32_t *chosen = allocate(count, sizeof *chosen);
    for (uint32_t i = 0; i < total; i++) {
        walkers[i].at = eye_point(self->level, random);
        walkers[i].way = heading(random, 0);
    }
    choose_targets(self, random, walkers, targets, total - observer_count, chosen);
    for (size_t frame = 0; frame < self->spec.frame_count; frame++) {
        for (uint32_t i = 0; i < count; i++)
            self->segments[frame * count + i] = (segment){walkers[i / TARGETS_EACH].at, targets[chosen[i]].at};
        for (uint32_t step = 0; step < self->spec.steps_per_frame; step++)
            walk(self->level, random, walkers, total);
    }
    free(chosen);
    free(walkers);
}

static volley_vec3 clear_start(const workload *self, generator *random) {
    const workload_spec *spec = &self->spec;
    volley_sweep still = {.volume = {spec->half_extents, spec->radius, {0, 0, 0, 1}, NULL}};
    for (int tries = 0; tries < 100000; tries++) {
        still.start = still.end = spec->pattern == PATTERN_SHORT
                                      ? level_point(self->level, random, spec->half_extents.z + spec->radius + 1)
                                      : eye_point(self->level, random);
        if (volley_trace_sweep(self->level->view, &still).outcome == VOLLEY_CLEAR)
            return still.start;
    }
    fail("%s has no room for the shape of %s", self->level->name, spec->name);
}

// Random pairs come from a pool of points that is large enough for no pair to come twice, except by rare chance.
static void make_segments(workload *self, generator *random) {
    const workload_spec *spec = &self->spec;
    size_t total = (size_t)spec->request_count * spec->frame_count,
           pool_count = total / 4 > POINT_POOL ? total / 4 : POINT_POOL;
    volley_vec3 *pool = allocate(pool_count, sizeof *pool);
    for (size_t i = 0; i < pool_count; i++)
        pool[i] = eye_point(self->level, random);
    for (size_t i = 0; i < total; i++) {
        volley_vec3 start = spec->job == SWEEPS ? clear_start(self, random) : pool[random_below(random, pool_count)],
                    end = pool[random_below(random, pool_count)];
        float length = distance(start, end);
        if (spec->pattern == PATTERN_SHORT)
            end = moved(start, heading(random, random_between(random, -15, 15) * DEGREE), spec->move_length);
        else if (spec->move_length > 0 && length > spec->move_length)
            end = moved(start, moved(end, start, -1), spec->move_length / length);
        self->segments[i] = (segment){start, end};
    }
    free(pool);
}

static volley_quat spun(volley_quat q, float angle) {
    float s = sinf(angle / 2), c = cosf(angle / 2), size = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return (volley_quat){(c * q.x - s * q.y) / size, (c * q.y + s * q.x) / size, (c * q.z + s * q.w) / size,
                         (c * q.w - s * q.z) / size};
}

static void make_boxes(workload *self, generator *random) {
    size_t count = self->spec.box_count, frames = boxes_move(self) ? self->spec.frame_count : 1;
    walker *walkers = allocate(count, sizeof *walkers);
    self->box_sizes = allocate(count, sizeof *self->box_sizes);
    self->poses = allocate(count * frames, sizeof *self->poses);
    for (size_t i = 0; i < count; i++) {
        float draws[8];
        for (int k = 0; k < 8; k++)
            draws[k] = random_between(random, -1, 1);
        walkers[i].at = level_point(self->level, random, 56 + 32 * draws[7]);
        walkers[i].way = heading(random, 0);
        self->box_sizes[i] = (volley_vec3){10 + 6 * draws[0], 10 + 6 * draws[1], 10 + 6 * draws[2]};
        self->poses[i] = (pose){walkers[i].at, spun((volley_quat){draws[3], draws[4], draws[5], draws[6]}, 0)};
    }
    for (size_t frame = 1; frame < frames; frame++) {
        walk(self->level, random, walkers, count);
        for (size_t i = 0; i < count; i++)
            self->poses[frame * count + i] =
                (pose){walkers[i].at, spun(self->poses[(frame - 1) * count + i].rotation, 2 * DEGREE)};
    }
    free(walkers);
}

void workload_create(workload *self, const workload_spec *spec, const level *level, uint64_t seed) {
    generator random = {seed};
    *self = (workload){*spec, level, allocate((size_t)spec->request_count * spec->frame_count, sizeof(segment)), NULL,
                       NULL};
    if (spec->pattern == PATTERN_SIGHT)
        make_sight(self, &random);
    else
        make_segments(self, &random);
    if (spec->box_count)
        make_boxes(self, &random);
}

void workload_destroy(workload *self) {
    free(self->segments);
    free(self->box_sizes);
    free(self->poses);
}
