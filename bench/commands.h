#ifndef VOLLEY_BENCH_COMMANDS_H
#define VOLLEY_BENCH_COMMANDS_H

#include "support/program.h"

extern const command compare_command, scale_command, ablate_command, areas_command, frames_command, perception_command,
    study_command, report_command;

#endif
