// The kernel's counters of events, summed over the threads that do the work.
#ifndef VOLLEY_BENCH_STUDY_EVENTS_H
#define VOLLEY_BENCH_STUDY_EVENTS_H

#include <volley/base.h>

enum { EVENT_COUNT = 5 };
#define EVENT_COLUMNS "cycles,instructions,cache_misses,branch_misses,page_faults"

typedef struct events {
    int (*descriptors)[EVENT_COUNT];
    uint32_t threads;
} events;

void events_start(events *self, uint32_t threads);

// A count is negative where the kernel does not allow it.
void events_stop(events *self, double counts[EVENT_COUNT]);

#endif
