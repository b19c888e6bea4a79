// The processors that the process may use. One thread's mask does not tell: a host may have pinned that thread, and
// under OMP_PROC_BIND or OMP_PLACES, OpenMP binds the first thread to one place as the program loads.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for sched_getaffinity
#include "core/compiler.h"
#include "threads/topology.h"

#ifdef __linux__
#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static void add_mask_of(pid_t thread, processor_set *to) {
    processor_set mask;
    if (sched_getaffinity(thread, sizeof mask, (cpu_set_t *)&mask) == 0)
        for (size_t i = 0; i < COUNT_OF(mask.words); i++)
            to->words[i] |= mask.words[i];
}

static void add_openmp_places(processor_set *to) {
#if defined(_OPENMP) && _OPENMP >= 201511
    enum { LARGEST_PLACE = 1024, WORD_BITS = 8 * sizeof *to->words };
    int place_count = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    for (int place = 0; place < place_count; place++) {
        int processors[LARGEST_PLACE], count = omp_get_place_num_procs(place);
        if (count > LARGEST_PLACE)
            continue;
        omp_get_place_proc_ids(place, processors);
        for (int i = 0; i < count; i++)
            if (processors[i] < MAX_PROCESSORS)
                to->words[processors[i] / WORD_BITS] |= 1ul << processors[i] % WORD_BITS;
    }
#else
    (void)to;
#endif
}

uint32_t vl_usable_processors(processor_set *usable) {
    *usable = (processor_set){0};
    add_mask_of(0, usable);
    add_openmp_places(usable);
    DIR *threads = opendir("/proc/self/task");
    if (threads) {
        // "." and ".." read as 0, which is this thread.
        for (const struct dirent *entry; (entry = readdir(threads));)
            add_mask_of((pid_t)strtol(entry->d_name, NULL, 10), usable);
        (void)closedir(threads);
    }
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(usable->words); i++)
        count += count_bits(usable->words[i]);
    return count ? count : 1;
}

// The system refuses an empty set, and the thread then keeps the mask that it inherited.
void vl_allow_processors(const processor_set *allowed) {
    (void)sched_setaffinity(0, sizeof *allowed, (const cpu_set_t *)allowed);
}
#else
#ifdef _WIN32
#include <windows.h>

static uint32_t processor_count(void) {
    DWORD_PTR process, system;
    return GetProcessAffinityMask(GetCurrentProcess(), &process, &system) ? count_bits(process) : 0;
}
#else
#include <unistd.h>

static uint32_t processor_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 0;
}
#endif

uint32_t vl_usable_processors(processor_set *usable) {
    *usable = (processor_set){0};
    uint32_t count = processor_count();
    return count ? count : 1;
}

void vl_allow_processors(const processor_set *allowed) {
    (void)allowed;
}
#endif
