#ifndef VOLLEY_BENCH_COMMANDS_H
#define VOLLEY_BENCH_COMMANDS_H

#include "support/program.h"

extern const command compare_command, scale_command, ablate_command, areas_command, frames_command, perception_command,
    study_command, report_command;

// Sorts the values, and returns the one that this share of them is not above.
double quantile(double *values, size_t count, double share);

#endif
