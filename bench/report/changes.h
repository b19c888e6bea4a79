// What changed between two runs of a study, beyond their noise.
#ifndef VOLLEY_BENCH_REPORT_CHANGES_H
#define VOLLEY_BENCH_REPORT_CHANGES_H

#include "report/results.h"

// The chance that any interval of a report misses its true ratio, and the least change that counts.
#define FALSE_ALARM 0.05
#define LEAST_CHANGE 0.03

typedef enum verdict { UNCHANGED, FASTER, SLOWER, ANSWERS_DIFFER } verdict;

// Of one point, or of all those of an engine, or of an engine and a workload.
typedef struct change {
    const result *row; // In the later run. For a group, its first
    size_t point_count;
    bool of_all_workloads;
    double before, after;    // Microseconds, of a point
    double ratio, low, high; // The later time over the earlier, and its interval
    verdict verdict;
} change;

typedef struct changes {
    change *items; // The points, and then the groups
    size_t point_count, count;
    double drift; // How much longer the yardstick took in the later run. The ratios are divided by it. 0 if unknown
} changes;

// It sorts `before`. The caller frees the items.
changes changes_find(run_results *before, const run_results *after);

#endif
