// How a ray of volley_sight_update costs more as the agents, and the town that they walk in, grow at equal density.
#ifndef VOLLEY_BENCH_SCALE_SIGHT_H
#define VOLLEY_BENCH_SCALE_SIGHT_H

#include <stdbool.h>

// Prints a table, and fails if an answer is wrong.
void measure_sight_scaling(bool quick);

#endif
