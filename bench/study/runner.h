// Measures a study's points, one row of CSV each.
#ifndef VOLLEY_BENCH_STUDY_RUNNER_H
#define VOLLEY_BENCH_STUDY_RUNNER_H

#include "study/machine.h"
#include "study/rows.h"
#include "support/text.h"

enum { MAX_INTERLEAVED = 256 };

// It keeps the latest level and workload, which the next point is likely to share.
typedef struct runner {
    const plan *plan;
    machine machine;
    const char *level_name;
    level level;
    workload work;
    workload_spec spec; // That it was made from
    uint64_t seed;
} runner;

void runner_open(runner *self, const plan *plan);
void runner_close(runner *self);

// Measures the first of the points, and as many more as make a block. Their repeats take turns, so that the machine's
// moods fall on all alike and show in each point's error. Appends a line for each, and returns how many.
size_t runner_measure(runner *self, const size_t *numbers, size_t count, text *rows);

// Appends the point's own columns, its status and the seconds that it should take, which it also returns. The estimate
// scales up a small trial of each level, workload, engine and instruction set; `trials` is an object that keeps those.
double runner_estimate(runner *self, size_t number, json_t *trials, text *row);

#endif
