// The machine and the build that a result comes from.
#ifndef VOLLEY_BENCH_STUDY_MACHINE_H
#define VOLLEY_BENCH_STUDY_MACHINE_H

#include <jansson.h>
#include <volley/base.h>

typedef struct machine {
    char host[128], cpu[128];
    const char *commit;
    uint32_t hardware_threads; // That this process may use
} machine;

void machine_describe(machine *self);

// Writes machine-HOST.json and, with hwloc, topology-HOST.xml.
void machine_record(const machine *self, const char *folder);

// A bit for each hardware thread of the cores that this process may run on. Without hwloc, none.
enum { CORE_WORDS = 64 };
void machine_cores(uint64_t bits[CORE_WORDS]);

#endif
