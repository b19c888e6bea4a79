// A study's folder. Each shard appends whole rows to a file of its own and syncs them, so a kill can leave at most one
// torn row, which the next run cuts off. A file that a user has saved in another form is read, but never written.
#ifndef VOLLEY_BENCH_STUDY_JOURNAL_H
#define VOLLEY_BENCH_STUDY_JOURNAL_H

#include "study/plan.h"
#include "support/program.h"
#include "support/text.h"

// What volley-bench study and volley-mpi study are asked to do.
typedef struct study {
    plan plan;
    const char *folder;
    uint32_t shard, shard_count;
    bool dry_run;
} study;

void study_open(study *self, const command *command, int argc, char **argv);

// The points of one workload and settings, on every engine, are in one shard, so that a ratio comes from one machine.
bool study_has_point(const study *self, size_t number);
void study_list_points(const study *self);
void study_run_here(const study *self);

#define STUDY_HELP                                                                                                     \
    " study STUDY.json -o DIR [--shard I/N] [--dry-run]\n\n"                                                           \
    "Runs the cross product of the study's lists, and appends a row a point to DIR/results.csv. Run it again to "      \
    "resume.\n\n"                                                                                                      \
    "  --shard I/N  Only share I of N. I may count from 0 or from 1\n"                                                 \
    "  --dry-run    List the points, and estimate the time from small trials\n\n"                                      \
    "Each of these keys takes a value or a list:\n"                                                                    \
    "  level, workload, objects, batch, move_length, seed, sectors, isa, threads, pinning, engine\n"                   \
    "These take one value: name, frames, repeats, warmup, units_per_metre, version\n\n"

typedef struct journal {
    const study *study;
    char path[4096];
    int descriptor, format;
    bool *done;
    size_t next, left, written;
} journal;

// Makes the folder or checks that it is this study's, and finds what any shard has done there.
void journal_open(journal *self, const study *study);

// The next points to do, if `workers` share them; 0 if there are none. A point's engines stay together. There must be
// room for MAX_INTERLEAVED.
size_t journal_take(journal *self, size_t workers, size_t *numbers);
void journal_append(journal *self, const text *rows);
void journal_close(journal *self);

#endif
