// One workload put to every engine in one process, pass by pass in turn, so that the machine's moods fall on all of
// them alike.
#ifndef VOLLEY_BENCH_CONTEST_H
#define VOLLEY_BENCH_CONTEST_H

#include "engine.h"
#include "support/program.h"

enum { MAX_PASSES = 15 };

typedef struct contest_rules {
    settings settings;
    bool quick;
    uint32_t passes;                       // Default: as many as there is time for
    const char *engine_names[MAX_REPEATS]; // Those that run beside Volley. Default: all
    size_t engine_name_count;
} contest_rules;

typedef struct contender {
    const char *name;
    const engine *engine;
    void *state;
    double *frame_times, pass_means[MAX_PASSES];
    double median, p99, mean; // Microseconds a frame
    uint64_t differences;     // Answers unlike Volley's
    uint64_t found;           // Answers that found something
    size_t bytes;
} contender;

// The first contender is Volley as a user gets it.
typedef struct contest {
    contender contenders[MAX_ENGINES];
    size_t count;
    uint64_t answer_count; // Of each contender, over all frames
    uint64_t wrong;        // Of Volley's answers
} contest;

// Checks the answers, and then times the passes.
void contest_run(contest *self, const contest_rules *rules, const workload *work);

// Times building the level's triangles as one mesh.
void contest_build(contest *self, const contest_rules *rules, const level *level);

#endif
