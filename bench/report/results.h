// The rows of one or two runs of a study, read back from their folders.
#ifndef VOLLEY_BENCH_REPORT_RESULTS_H
#define VOLLEY_BENCH_REPORT_RESULTS_H

#include "study/plan.h"

// The first are the axes.
enum { STUDY = AXIS_COUNT, STATUS, REASON, HASH, CPU, COMMIT, FIELD_COUNT };

typedef struct result {
    const char *fields[FIELD_COUNT]; // Equal texts are one pointer
    size_t point, repeats;
    double median, p99, mean, low, high; // All 0 for a skipped point
    double best, yardstick;              // 0 in format 1
    double error;                        // The standard error of the logarithm of a time; 0 if it has one repeat
} result;

typedef struct run_results {
    result *rows; // By point
    size_t count, planned;
    json_t *facts; // The study's name, its folders, its machines, and which points it has
} run_results;

// Folders of one study with no point in common are shards of one run. Returns the number of runs, at most 2.
size_t results_read(char *const *folders, size_t folder_count, run_results runs[2]);
void results_free(run_results *runs, size_t count);

#endif
