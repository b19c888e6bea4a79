#include "study/runner.h"
#include "commands.h"
#include "study/measurement.h"

#include <stdlib.h>
#include <string.h>

enum { TRIAL_REQUESTS = 1024, TRIAL_OBJECTS = 2000, TRIAL_FRAMES = 2 };

// A block takes no more points once its first repeat has taken this long, which bounds what a kill can lose.
#define BLOCK_SECONDS 30.0

void runner_open(runner *self, const plan *plan) {
    *self = (runner){.plan = plan};
    machine_describe(&self->machine);
}

static void drop_workload(runner *self) {
    workload_destroy(&self->work);
    self->work = (workload){.level = NULL};
}

void runner_close(runner *self) {
    drop_workload(self);
    if (self->level_name)
        level_close(&self->level);
}

static void prepare_level(runner *self, const char *name) {
    if (self->level_name == name)
        return;
    runner_close(self);
    plan_open_level(self->plan, name, &self->level);
    self->level_name = name;
}

static void prepare_workload(runner *self, const study_point *point) {
    const workload_spec *had = &self->spec, *wanted = &point->spec;
    if (self->work.level && self->seed == point->seed && had->name == wanted->name &&
        had->box_count == wanted->box_count && had->request_count == wanted->request_count &&
        had->frame_count == wanted->frame_count && had->move_length == wanted->move_length &&
        had->radius == wanted->radius)
        return;
    drop_workload(self);
    self->spec = *wanted;
    workload_create(&self->work, wanted, &self->level, self->seed = point->seed);
}

static bool is_peer(const study_point *point) {
    return !is_volley(point->engine);
}

static const char *reason_to_skip(const runner *self, const study_point *point) {
    if (!has_engine(point->engine))
        return "this build does not have that peer";
    if (!volley_isa_available(point->settings.isa))
        return "this CPU lacks the instruction set";
    if (point->settings.threads > self->machine.hardware_threads)
        return "this process may not use that many hardware threads";
#ifndef _OPENMP
    if (point->settings.threads > 1)
        return "this build has no OpenMP";
#endif
#ifndef HAS_HWLOC
    if (point->settings.pinning)
        return "this build has no hwloc";
#endif
    if (is_peer(point) && point->settings.pinning)
        return "only Volley's workers can be pinned";
    if (is_peer(point) && point->settings.isa &&
        (point->settings.isa == VOLLEY_ISA_SCALAR || strcmp(point->engine, "jolt") == 0))
        return "the peer cannot be held to that instruction set";
    if (is_peer(point) && point->spec.box_count && point->spec.job != ANY_RAYS && point->spec.job != NEIGHBOURS)
        return "the peers take objects only for any-hit rays and neighbours";
    return NULL;
}

static void take_turn(runner *self, measurement *each, uint32_t repeat) {
    if (each->reason)
        return;
    study_point point = plan_point(self->plan, each->point.number);
    prepare_level(self, point.level);
    prepare_workload(self, &point);
    measure_repeat(each, self->plan, &self->work, repeat);
}

size_t runner_measure(runner *self, const size_t *numbers, size_t count, text *rows) {
    measurement *block = allocate(count, sizeof *block);
    size_t taken = 0, engines = json_array_size(json_object_get(self->plan->values, "engine"));
    for (double deadline = seconds_now() + BLOCK_SECONDS; taken < count; taken++) {
        block[taken].point = plan_point(self->plan, numbers[taken]);
        if (taken && numbers[taken] / engines != numbers[taken - 1] / engines &&
            (seconds_now() > deadline || block[taken].point.level != block->point.level))
            break;
        block[taken].reason = reason_to_skip(self, &block[taken].point);
        take_turn(self, &block[taken], 0);
    }
    for (uint32_t repeat = 1; repeat < self->plan->repeats; repeat++)
        for (size_t i = 0; i < taken; i++)
            take_turn(self, &block[i], repeat);
    for (size_t i = 0; i < taken; i++)
        measurement_finish(&block[i], self->plan, &self->machine, rows);
    free(block);
    return taken;
}

static double items_of(const workload_spec *spec) {
    return (double)spec->frame_count * (spec->request_count + (spec->job == NEIGHBOURS ? 0 : 0.25 * spec->box_count));
}

// For one repeat: the seconds that building the engines takes, and those of one request.
static json_t *run_trial(runner *self, study_point point) {
    if (point.spec.pattern != PATTERN_CAPTURED) {
        point.spec.request_count = TRIAL_REQUESTS;
        point.spec.frame_count = TRIAL_FRAMES;
    }
    point.spec.box_count = point.spec.box_count < TRIAL_OBJECTS ? point.spec.box_count : TRIAL_OBJECTS;
    point.settings.threads = 1;
    prepare_level(self, point.level);
    prepare_workload(self, &point);
    plan brief = {.repeats = 3};
    measurement trial = {point};
    measure_repeat(&trial, &brief, &self->work, 0);
    double pass = 0, began = seconds_now();
    measure_repeat(&trial, &brief, &self->work, 1);
    double whole = seconds_now() - began;
    for (size_t i = 0; i < trial.mode_count; i++) {
        pass += 1e-6 * trial.modes[i].means[1] * self->work.spec.frame_count;
        free(trial.modes[i].frames);
    }
    return json_pack("[ff]", whole, point.spec.pattern == PATTERN_CAPTURED ? 0 : pass / items_of(&point.spec));
}

double runner_estimate(runner *self, size_t number, json_t *trials, text *row) {
    study_point point = plan_point(self->plan, number);
    const char *reason = reason_to_skip(self, &point);
    char key[256];
    (void)snprintf(key, sizeof key, "%p %s %s %d", (const void *)point.level, point.spec.name, point.engine,
                   point.settings.isa);
    if (!reason && !json_object_get(trials, key))
        (void)json_object_set_new(trials, key, run_trial(self, point));
    const json_t *trial = reason ? NULL : json_object_get(trials, key);
    double pass = json_real_value(json_array_get(trial, 1)) * items_of(&point.spec) / point.settings.threads;
    double seconds =
        (self->plan->repeats + 1) * (json_real_value(json_array_get(trial, 0)) + pass * (self->plan->warmup + 1));
    add_point(row, &point);
    add_word(row, reason ? "skipped" : "planned");
    add_word(row, reason ? reason : "");
    add_number(row, seconds, 2);
    row->data[row->length - 1] = '\n';
    return seconds;
}
