// Where engines disagree, a brute force decides.
#ifndef VOLLEY_BENCH_REFEREE_H
#define VOLLEY_BENCH_REFEREE_H

#include "engine.h"

// Engines may differ by this many of Quake's units.
#define TOLERANCE 0.05

bool answers_agree(const workload *work, segment request, answer a, answer b);
bool answer_is_right(const workload *work, uint32_t frame, uint32_t index, answer given);

#endif
