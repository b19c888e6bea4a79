// What the repeats of one point have found.
#ifndef VOLLEY_BENCH_STUDY_MEASUREMENT_H
#define VOLLEY_BENCH_STUDY_MEASUREMENT_H

#include "study/machine.h"
#include "study/rows.h"
#include "study/yardstick.h"

typedef struct timings {
    const engine *mode;
    double *frames, *means; // Microseconds. The second has one for each repeat
    double best;
    double events[EVENT_COUNT];
    uint64_t hash;
} timings;

typedef struct measurement {
    study_point point;
    const char *reason;         // Why it is skipped, or null
    timings modes[MAX_ENGINES]; // The fastest first
    size_t mode_count;
    volley_counters counters;
    size_t bytes;
    double yardstick[YARDSTICK_SAMPLES];
} measurement;

// Each repeat builds its engine anew, since where its memory lies is part of the noise.
void measure_repeat(measurement *self, const plan *plan, const workload *work, uint32_t repeat);

// Appends the point's own columns, each with a comma after it.
void add_point(text *row, const study_point *point);
void add_word(text *row, const char *word);
// A negative number is one that is not known.
void add_number(text *row, double number, int decimals);

// Appends the row of the fastest mode, and frees the measurement.
void measurement_finish(measurement *self, const plan *plan, const machine *machine, text *row);

#endif
