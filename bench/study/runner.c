#include "study/runner.h"
#include "commands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRIAL_REQUESTS = 1024, TRIAL_OBJECTS = 2000, TRIAL_FRAMES = 2 };

typedef struct measurement {
    const engine *mode;
    double median, p99, mean, low, high; // Microseconds a frame. The last three are of the repeats' means
    uint64_t hash;
    double events[EVENT_COUNT];
    volley_counters counters;
    size_t bytes;
} measurement;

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
    char *path = plan_level_path(self->plan, name);
    level_open(&self->level, path);
    self->level_name = name;
    free(path);
}

static void prepare_workload(runner *self, const study_point *point) {
    const workload_spec *had = &self->work.spec, *wanted = &point->spec;
    if (self->work.level && self->seed == point->seed && had->name == wanted->name &&
        had->box_count == wanted->box_count && had->request_count == wanted->request_count &&
        had->frame_count == wanted->frame_count && had->move_length == wanted->move_length &&
        had->radius == wanted->radius)
        return;
    drop_workload(self);
    workload_create(&self->work, wanted, &self->level, self->seed = point->seed);
}

static bool is_peer(const study_point *point) {
    return !is_volley(point->engine);
}

// A peer's name stands for all of its modes, but those with a cache go by a name of their own.
static bool is_mode_of(const study_point *point, const engine *mode) {
    return is_peer(point) ? strncmp(mode->name, point->engine, strlen(point->engine)) == 0 &&
                                is_cached_peer(mode->name) == is_cached_peer(point->engine)
                          : strcmp(mode->name, point->engine) == 0;
}

static bool has_engine(const study_point *point) {
    for (const engine *const *family = engine_families; *family; family++)
        for (const engine *mode = *family; mode->name; mode++)
            if (is_mode_of(point, mode))
                return true;
    return false;
}

static const char *reason_to_skip(const runner *self, const study_point *point) {
    if (!has_engine(point))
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

static uint64_t hash_answers(const workload *work, const engine *mode, void *state) {
    uint64_t hash = 0xcbf29ce484222325u;
    mode->rewind(state);
    for (uint32_t frame = 0; frame < work->spec.frame_count; frame++) {
        mode->run_frame(state, frame);
        for (uint32_t request = 0; request < work->answer_count; request++) {
            answer given = mode->answer_of(state, request);
            hash = hash_more(hash, &given, offsetof(answer, position));
        }
    }
    return hash;
}

static measurement measure_mode(const workload *work, const engine *mode, void *state, uint32_t warmup,
                                uint32_t repeats, uint32_t threads) {
    size_t frames = work->spec.frame_count;
    double *times = allocate(repeats * frames, sizeof *times), *means = allocate(repeats, sizeof *means);
    measurement result = {.mode = mode};
    events counting;
    for (uint32_t pass = 0; pass < warmup; pass++)
        (void)time_pass(work, mode, state, times);
    events_start(&counting, threads);
    for (size_t pass = 0; pass < repeats; pass++)
        means[pass] = time_pass(work, mode, state, times + pass * frames);
    events_stop(&counting, result.events);
    result.median = quantile(times, repeats * frames, 0.5);
    result.p99 = quantile(times, repeats * frames, 0.99);
    result.mean = quantile(means, repeats, 0.5);
    result.low = means[0];
    result.high = means[repeats - 1];
    result.hash = hash_answers(work, mode, state);
    free(times);
    free(means);
    return result;
}

// The fastest mode that does the workload, if any does. `pass_seconds` gets the time of one pass in every mode.
static measurement measure(runner *self, const study_point *point, uint32_t warmup, uint32_t repeats,
                           double *pass_seconds) {
    measurement best = {.mode = NULL};
    *pass_seconds = 0;
    for (const engine *const *family = engine_families; *family; family++)
        for (const engine *mode = *family; mode->name; mode++) {
            void *state = is_mode_of(point, mode) ? mode->create(mode->mode, &self->work, &point->settings) : NULL;
            if (!state)
                continue;
            measurement result = measure_mode(&self->work, mode, state, warmup, repeats, point->settings.threads);
            if (!is_peer(point))
                volley_count_pass(state, &result.counters, &result.bytes);
            mode->destroy(state);
            *pass_seconds += 1e-6 * result.mean * self->work.spec.frame_count;
            best = !best.mode || result.mean < best.mean ? result : best;
        }
    return best;
}

static void add_word(text *row, const char *word) {
    size_t start = row->length;
    text_cell(row, word, strlen(word));
    for (; start < row->length; start++)
        row->data[start] = (char)((unsigned char)row->data[start] < ' ' ? ' ' : row->data[start]);
    text_char(row, ',');
}

// A negative number is one that is not known.
static void add_number(text *row, double number, int decimals) {
    char digits[64] = "";
    if (number >= 0)
        (void)snprintf(digits, sizeof digits, "%.*f", decimals, number);
    add_word(row, digits);
}

static void add_point(text *row, const study_point *point) {
    float length = point->spec.job == NEIGHBOURS ? point->spec.radius : point->spec.move_length;
    add_number(row, (double)point->number, 0);
    add_word(row, point->level);
    add_word(row, point->spec.name);
    add_number(row, point->spec.box_count, 0);
    add_number(row, point->spec.request_count, 0);
    if (length > 0)
        text_float(row, length);
    text_char(row, ',');
    add_number(row, (double)point->seed, 0);
    add_number(row, point->settings.sectors, 0);
    add_word(row, volley_isa_name(point->settings.isa));
    add_number(row, point->settings.threads, 0);
    add_word(row, pinning_names[point->settings.pinning]);
    add_word(row, point->engine);
}

static void add_measurement(text *row, const study_point *point, uint32_t repeats, const measurement *result) {
    const volley_counters *counts = &result->counters;
    double frames = point->spec.frame_count, known = result->mode ? 1 : NAN, counted = is_peer(point) ? NAN : known;
    const double times[] = {result->median, result->p99, result->mean, result->low, result->high};
    const uint64_t work[] = {counts->bins,       counts->nodes,          counts->candidates,   counts->narrow_tests,
                             counts->early_outs, counts->occluder_tries, counts->occluder_hits};
    char hash[20] = "";
    add_word(row, result->mode ? result->mode->name : "");
    add_number(row, frames, 0);
    add_number(row, repeats, 0);
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        add_number(row, known * times[i], 3);
    add_number(row, known * (result->high - result->low) / result->mean, 4);
    add_number(row, known * 1e6 * point->spec.request_count / result->mean, 0);
    if (result->mode) // With the x, a spreadsheet cannot take it for a number
        (void)snprintf(hash, sizeof hash, "x%016llx", (unsigned long long)result->hash);
    add_word(row, hash);
    add_number(row, counted * (double)result->bytes, 0);
    for (size_t i = 0; i < sizeof work / sizeof *work; i++)
        add_number(row, counted * (double)work[i] / frames, 1);
    for (int which = 0; which < EVENT_COUNT; which++)
        add_number(row, known * result->events[which] / (frames * repeats), 1);
}

void runner_measure(runner *self, size_t number, text *row) {
    study_point point = plan_point(self->plan, number);
    const char *reason = reason_to_skip(self, &point);
    measurement result = {.mode = NULL};
    if (!reason) {
        prepare_level(self, point.level);
        prepare_workload(self, &point);
        result = measure(self, &point, self->plan->warmup, self->plan->repeats, &(double){0});
        reason = result.mode ? "" : "the engine does not do this workload";
    }
    add_word(row, self->plan->id);
    add_point(row, &point);
    add_word(row, result.mode ? "ok" : "skipped");
    add_word(row, reason);
    add_measurement(row, &point, self->plan->repeats, &result);
    add_word(row, self->machine.host);
    add_word(row, self->machine.cpu);
    add_word(row, self->machine.commit);
    row->data[row->length - 1] = '\n';
}

static double items_of(const workload_spec *spec) {
    return (double)spec->frame_count * (spec->request_count + (spec->job == NEIGHBOURS ? 0 : 0.25 * spec->box_count));
}

// The seconds that the whole trial took, which is mostly building, and those of one request.
static json_t *run_trial(runner *self, study_point point) {
    point.spec.request_count = TRIAL_REQUESTS;
    point.spec.frame_count = TRIAL_FRAMES;
    point.spec.box_count = point.spec.box_count < TRIAL_OBJECTS ? point.spec.box_count : TRIAL_OBJECTS;
    point.settings.threads = 1;
    prepare_level(self, point.level);
    prepare_workload(self, &point);
    double pass, began = seconds_now();
    (void)measure(self, &point, 0, 1, &pass);
    return json_pack("[ff]", seconds_now() - began, pass / items_of(&point.spec));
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
    double passes = self->plan->warmup + self->plan->repeats + 2;
    double seconds = json_real_value(json_array_get(trial, 0)) + json_real_value(json_array_get(trial, 1)) *
                                                                     items_of(&point.spec) * passes /
                                                                     point.settings.threads;
    add_point(row, &point);
    add_word(row, reason ? "skipped" : "planned");
    add_word(row, reason ? reason : "");
    add_number(row, seconds, 2);
    row->data[row->length - 1] = '\n';
    return seconds;
}
