#include "study/measurement.h"
#include "statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A peer's mode is timed no more once it is so much slower than the best, and is not among so many of the fastest.
#define OUT_OF_THE_RACE 1.2
enum { KEPT_MODES = 2 };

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

static void time_mode(measurement *self, timings *into, void *state, const plan *plan, const workload *work,
                      uint32_t repeat) {
    events counting;
    double counts[EVENT_COUNT], *times = into->frames + (size_t)repeat * work->spec.frame_count;
    for (uint32_t pass = 0; pass < plan->warmup; pass++)
        (void)time_pass(work, into->mode, state, times);
    events_start(&counting, self->point.settings.threads);
    into->means[repeat] = time_pass(work, into->mode, state, times);
    events_stop(&counting, counts);
    for (int which = 0; which < EVENT_COUNT; which++)
        into->events[which] += counts[which];
    if (repeat + 1 < plan->repeats)
        return;
    into->hash = hash_answers(work, into->mode, state);
    if (is_volley(into->mode->name) && work->spec.job != REPLAY)
        volley_count_pass(state, &self->counters, &self->bytes);
}

static void list_modes(measurement *self, const workload *work) {
    self->point.spec.frame_count = work->spec.frame_count;
    self->point.spec.request_count = work->spec.request_count;
    for (const engine *const *family = engine_families; *family && work->spec.request_count; family++)
        for (const engine *mode = *family; mode->name && self->mode_count < MAX_ENGINES; mode++)
            if (is_mode_of(self->point.engine, mode))
                self->modes[self->mode_count++] = (timings){mode};
}

static int by_best_time(const void *a, const void *b) {
    return (((const timings *)a)->best > ((const timings *)b)->best) -
           (((const timings *)a)->best < ((const timings *)b)->best);
}

// The engines exist together, so that a peer's modes share the scenes that they can.
void measure_repeat(measurement *self, const plan *plan, const workload *work, uint32_t repeat) {
    void *states[MAX_ENGINES];
    size_t frames = work->spec.frame_count, count = 0;
    if (!repeat)
        list_modes(self, work);
    for (const timings *each = self->modes; each < self->modes + self->mode_count; each++)
        if ((states[count] = each->mode->create(each->mode->mode, work, &self->point.settings)))
            self->modes[count++] = *each;
    for (size_t i = 0; i < count; i++) {
        timings *each = &self->modes[i];
        each->frames = repeat ? each->frames : allocate(plan->repeats * (frames + 1), sizeof(double));
        each->means = each->frames + plan->repeats * frames;
        time_mode(self, each, states[i], plan, work, repeat);
        each->best = best_time(each->frames, frames, repeat + 1);
    }
    time_yardstick(self->yardstick);
    for (size_t i = 0; i < count; i++)
        self->modes[i].mode->destroy(states[i]);
    qsort(self->modes, count, sizeof *self->modes, by_best_time);
    for (self->mode_count = count;
         self->mode_count > KEPT_MODES && self->modes[self->mode_count - 1].best > OUT_OF_THE_RACE * self->modes->best;)
        free(self->modes[--self->mode_count].frames);
    if (!count)
        self->reason = work->spec.request_count ? "the engine does not do this workload"
                                                : "the level is no capture with such requests";
}

void add_word(text *row, const char *word) {
    size_t start = row->length;
    text_cell(row, word, strlen(word));
    for (; start < row->length; start++)
        row->data[start] = (char)((unsigned char)row->data[start] < ' ' ? ' ' : row->data[start]);
    text_char(row, ',');
}

void add_number(text *row, double number, int decimals) {
    char digits[64] = "";
    if (number >= 0)
        (void)snprintf(digits, sizeof digits, "%.*f", decimals, number);
    add_word(row, digits);
}

void add_point(text *row, const study_point *point) {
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

static void add_times(text *row, const measurement *self, timings *best, const plan *plan) {
    const uint32_t repeats = plan->repeats;
    size_t count = (size_t)repeats * self->point.spec.frame_count;
    double mean = quantile(best->means, repeats, 0.5), low = best->means[0], high = best->means[repeats - 1];
    const double times[] = {quantile(best->frames, count, 0.5), quantile(best->frames, count, 0.99), mean, low, high};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        add_number(row, times[i], 3);
    add_number(row, (high - low) / mean, 4);
    add_number(row, 1e6 * self->point.spec.request_count / mean, 0);
    char hash[20];
    // With the x, a spreadsheet cannot take it for a number.
    (void)snprintf(hash, sizeof hash, "x%016llx", (unsigned long long)best->hash);
    add_word(row, plan->has_adopted_id ? "" : hash);
    const volley_counters *counts = &self->counters;
    const uint64_t work[] = {counts->bins,       counts->nodes,          counts->candidates,   counts->narrow_tests,
                             counts->early_outs, counts->occluder_tries, counts->occluder_hits};
    add_number(row, self->bytes ? (double)self->bytes : -1, 0);
    for (size_t i = 0; i < sizeof work / sizeof *work; i++)
        add_number(row, self->bytes ? (double)work[i] / self->point.spec.frame_count : -1, 1);
    for (int which = 0; which < EVENT_COUNT; which++)
        add_number(row, best->events[which] / (double)count, 1);
}

void measurement_finish(measurement *self, const plan *plan, const machine *machine, text *row) {
    enum { TIME_COLUMNS = 16 + EVENT_COUNT };
    timings *best = self->mode_count ? self->modes : NULL;
    add_word(row, plan->id);
    add_point(row, &self->point);
    add_word(row, best ? "ok" : "skipped");
    add_word(row, best ? "" : self->reason);
    add_word(row, best ? best->mode->name : "");
    add_number(row, self->point.spec.frame_count, 0);
    add_number(row, plan->repeats, 0);
    if (best)
        add_times(row, self, best, plan);
    for (int i = 0; !best && i < TIME_COLUMNS; i++)
        add_word(row, "");
    add_word(row, machine->host);
    add_word(row, machine->cpu);
    add_word(row, machine->commit);
    add_number(row, best ? best->best : -1, 3);
    add_number(row, best ? log_deviation(best->means, plan->repeats) : -1, 4);
    add_number(row, best ? best_time(self->yardstick, YARDSTICK_SAMPLES, 1) : -1, 3);
    add_number(row, RESULTS_FORMAT, 0);
    row->data[row->length - 1] = '\n';
    for (size_t i = 0; i < self->mode_count; i++)
        free(self->modes[i].frames);
}
