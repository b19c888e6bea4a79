// Files of results, as a study wrote them or as a user has edited and saved them since.
#ifndef VOLLEY_BENCH_STUDY_ROWS_H
#define VOLLEY_BENCH_STUDY_ROWS_H

#include "study/events.h"
#include "study/plan.h"
#include "support/table.h"

#define POINT_COLUMNS "point,level,workload,objects,batch,move_length,seed,sectors,isa,threads,pinning,engine"
#define FIRST_HEADER                                                                                                   \
    "study," POINT_COLUMNS                                                                                             \
    ",status,reason,mode,frames,repeats,median_us,p99_us,mean_us,low_us,high_us,spread,requests_per_s,answers_hash,"   \
    "memory_bytes,bins,nodes,candidates,narrow_tests,early_outs,occluder_tries,occluder_hits," EVENT_COLUMNS           \
    ",host,cpu,commit"
// The last is one character, so a row that has it is whole.
#define RESULT_HEADER FIRST_HEADER ",best_us,deviation,yardstick_us,format"
enum { RESULTS_FORMAT = 2, ADDED_COLUMNS = 4 };

bool is_results_file(const char *name);

typedef struct results_form {
    int format; // 0 unless it still has the header and line endings of that format, so that rows can be appended
    bool is_empty, lacks_newline;
    size_t torn_bytes; // Of a last row that a kill cut short
} results_form;

results_form results_form_of(const char *path);

// The columns that are read. The first place is a table's id, which these lack.
enum {
    STUDY_COLUMN = 1,
    POINT_COLUMN,
    FIRST_AXIS_COLUMN,
    STATUS_COLUMN = FIRST_AXIS_COLUMN + AXIS_COUNT,
    REASON_COLUMN,
    HASH_COLUMN,
    CPU_COLUMN,
    COMMIT_COLUMN,
    REPEATS_COLUMN,
    MEDIAN_COLUMN,
    P99_COLUMN,
    MEAN_COLUMN,
    LOW_COLUMN,
    HIGH_COLUMN,
    BEST_COLUMN,
    DEVIATION_COLUMN,
    YARDSTICK_COLUMN,
    RESULT_COLUMN_COUNT
};

// Visits each whole row that has a point. The first `required` columns must be there. A spreadsheet takes some ids for
// numbers and rounds them, so a study that reads as a number is given as null.
typedef void row_visitor(void *context, const row *at, const char *study, size_t point);
void results_visit(const char *path, uint32_t required, row_visitor *visit, void *context);

#endif
