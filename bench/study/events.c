#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for syscall
#include "study/events.h"
#include "support/program.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/perf_event.h>
#include <sys/syscall.h>

static int open_event(int which) {
    static const uint64_t kinds[EVENT_COUNT] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                                                PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES,
                                                PERF_COUNT_SW_PAGE_FAULTS};
    struct perf_event_attr event = {.type = which == EVENT_COUNT - 1 ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
                                    .size = sizeof event,
                                    .config = kinds[which],
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
}
#else
static int open_event(int which) {
    return -1 - which;
}
#endif

// A counter follows one thread. OpenMP keeps its threads from one region to the next, so these are the ones that will
// work.
void events_start(events *self, uint32_t threads) {
    *self = (events){allocate(threads, sizeof *self->descriptors), threads};
#pragma omp parallel for schedule(static, 1) num_threads((int)threads)
    for (uint32_t thread = 0; thread < threads; thread++)
        for (int which = 0; which < EVENT_COUNT; which++)
            self->descriptors[thread][which] = open_event(which);
}

void events_stop(events *self, double counts[EVENT_COUNT]) {
    for (int which = 0; which < EVENT_COUNT; which++) {
        counts[which] = 0;
        for (uint32_t thread = 0; thread < self->threads; thread++) {
            int descriptor = self->descriptors[thread][which];
            uint64_t value[3]; // The count, the time that it was wanted, and the time that it had the hardware
            bool counted = descriptor >= 0 && read(descriptor, value, sizeof value) == sizeof value && value[2] &&
                           counts[which] >= 0;
            counts[which] = counted ? counts[which] + (double)value[0] * (double)value[1] / (double)value[2] : -1;
            if (descriptor >= 0)
                (void)close(descriptor);
        }
    }
    free(self->descriptors);
}
