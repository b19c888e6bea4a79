// Measures a study's points, one row of CSV each.
#ifndef VOLLEY_BENCH_STUDY_RUNNER_H
#define VOLLEY_BENCH_STUDY_RUNNER_H

#include "study/events.h"
#include "study/machine.h"
#include "study/plan.h"
#include "support/text.h"

#define POINT_COLUMNS "point,level,workload,objects,batch,move_length,seed,sectors,isa,threads,pinning,engine"
#define RESULT_HEADER                                                                                                  \
    "study," POINT_COLUMNS                                                                                             \
    ",status,reason,mode,frames,repeats,median_us,p99_us,mean_us,low_us,high_us,spread,requests_per_s,answers_hash,"   \
    "memory_bytes,bins,nodes,candidates,narrow_tests,early_outs,occluder_tries,occluder_hits," EVENT_COLUMNS           \
    ",host,cpu,commit\n"

// It keeps the latest level and workload, which the next point is likely to share.
typedef struct runner {
    const plan *plan;
    machine machine;
    const char *level_name;
    level level;
    workload work;
    uint64_t seed;
} runner;

void runner_open(runner *self, const plan *plan);
void runner_close(runner *self);

// Appends the point's row, with its line ending. A row never has another.
void runner_measure(runner *self, size_t number, text *row);

// Appends the point's own columns, its status and the seconds that it should take, which it also returns. The estimate
// scales up a small trial of each level, workload, engine and instruction set; `trials` is an object that keeps those.
double runner_estimate(runner *self, size_t number, json_t *trials, text *row);

#endif
