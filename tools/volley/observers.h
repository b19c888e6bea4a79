// The CSV files of observers and of targets.
#ifndef VOLLEY_VOLLEY_OBSERVERS_H
#define VOLLEY_VOLLEY_OBSERVERS_H

#include "support/table.h"
#include <volley/sight.h>

extern const table_layout observer_layout, target_layout;

// Its id is the row's index.
volley_observer read_observer(const row *at, uint32_t mask);
volley_vec3 read_target(const row *at);

#endif
