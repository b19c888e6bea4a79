// Requests that are new in every frame.
#include "support/program.h"
#include "workload/parts.h"

#include <stdlib.h>

enum { POINT_POOL = 16384, CHANNELS = 64, COLUMNS = 1024, SCAN = CHANNELS * COLUMNS, TILE_SIDE = 4 };

static volley_vec3 clear_start(const workload *self, generator *random) {
    const workload_spec *spec = &self->spec;
    volley_sweep still = {.volume = {spec->half_extents, spec->radius, {0, 0, 0, 1}, NULL},
                          .filter.mask = self->level->mask};
    for (int tries = 0; tries < 100000; tries++) {
        still.start = still.end =
            spec->pattern == PATTERN_SHORT || spec->pattern == PATTERN_WALK
                ? level_point(self->level, random, spec->half_extents.z + spec->radius + self->level->unit)
                : random_eye(self->level, random);
        if (volley_trace_sweep(self->level->view, &still).outcome == VOLLEY_CLEAR)
            return still.start;
    }
    fail("%s has no room for the shape of %s", self->level->name, spec->name);
}

// Random pairs come from a pool of points that is large enough for no pair to come twice, except by rare chance.
void make_segments(workload *self, generator *random) {
    const workload_spec *spec = &self->spec;
    size_t total = (size_t)spec->request_count * spec->frame_count,
           pool_count = total / 4 > POINT_POOL ? total / 4 : POINT_POOL;
    volley_vec3 *pool = allocate(pool_count, sizeof *pool);
    for (size_t i = 0; i < pool_count; i++)
        pool[i] = random_eye(self->level, random);
    for (size_t i = 0; i < total; i++) {
        volley_vec3 start = spec->job == SWEEPS ? clear_start(self, random) : pool[random_below(random, pool_count)],
                    end = pool[random_below(random, pool_count)];
        float length = vec3_distance(start, end);
        if (spec->pattern == PATTERN_SHORT)
            end = vec3_plus(start, random_heading(random, random_between(random, -15, 15) * DEGREE), spec->move_length);
        else if (spec->pattern == PATTERN_BULLETS)
            end = vec3_plus(start, random_heading(random, random_between(random, -5, 3) * DEGREE), spec->move_length);
        else if (spec->move_length > 0 && length > spec->move_length)
            end = vec3_plus(start, vec3_minus(end, start), spec->move_length / length);
        self->segments[i] = (segment){start, end};
    }
    free(pool);
}

volley_move walker_move(const workload *self, segment wanted) {
    float unit = self->level->unit;
    return (volley_move){wanted.start,
                         vec3_minus(wanted.end, wanted.start),
                         .skin = WALK_SKIN * unit,
                         .filter.mask = self->level->mask,
                         .volume = {self->spec.half_extents, self->spec.radius},
                         .step_height = WALK_STEP_HEIGHT * unit,
                         .snap_distance = WALK_STEP_HEIGHT * unit};
}

// Each frame's segment starts where the last one's move ended. A walker that a wall has all but stopped turns.
void make_walk(workload *self, generator *random) {
    const workload_spec *spec = &self->spec;
    for (size_t i = 0; i < spec->request_count; i++) {
        volley_move_result moved = {.position = clear_start(self, random)};
        volley_vec3 way = {0, 0, 0};
        for (size_t frame = 0; frame < spec->frame_count; frame++) {
            if (hypotf(moved.remaining.x, moved.remaining.y) < spec->move_length / 2)
                way = random_heading(random, 0);
            segment *wanted = &self->segments[frame * spec->request_count + i];
            *wanted = (segment){moved.position, vec3_plus(moved.position, way, spec->move_length)};
            wanted->end.z += moved.remaining.z - WALK_GRAVITY * self->level->unit;
            volley_move move = walker_move(self, *wanted);
            moved = volley_move_character(self->level->view, &move);
        }
    }
}

// A scan spans 45 degrees of pitch and a full turn. Its rays come in tiles of 4 by 4, each in Morton order, so that
// every ray packet of 4, 8 or 16 is as coherent as it can be.
static volley_vec3 beam_direction(uint32_t beam, float yaw) {
    uint32_t tile = beam / (TILE_SIDE * TILE_SIDE), tiles_high = CHANNELS / TILE_SIDE;
    uint32_t column = tile / tiles_high * TILE_SIDE + (beam & 1) + (beam >> 1 & 2);
    uint32_t channel = tile % tiles_high * TILE_SIDE + (beam >> 1 & 1) + (beam >> 2 & 2);
    float pitch = 45 * DEGREE * ((float)channel / (CHANNELS - 1) - 0.5f);
    yaw += 360 * DEGREE * (float)column / COLUMNS;
    return (volley_vec3){cosf(yaw) * cosf(pitch), sinf(yaw) * cosf(pitch), sinf(pitch)};
}

void make_lidar(workload *self, generator *random) {
    size_t count = self->spec.request_count, sensor_count = (count + SCAN - 1) / SCAN;
    walker *sensors = allocate(sensor_count, sizeof *sensors);
    for (size_t i = 0; i < sensor_count; i++)
        sensors[i] = random_person(self->level, random);
    for (size_t frame = 0; frame < self->spec.frame_count; frame++) {
        for (uint32_t i = 0; i < count; i++) {
            const walker *sensor = &sensors[i / SCAN];
            volley_vec3 way = beam_direction(i % SCAN, atan2f(sensor->way.y, sensor->way.x));
            self->segments[frame * count + i] =
                (segment){sensor->at, vec3_plus(sensor->at, way, self->spec.move_length)};
        }
        for (uint32_t step = 0; step < self->spec.steps_per_frame; step++)
            walk(self->level, random, sensors, sensor_count);
    }
    free(sensors);
}
