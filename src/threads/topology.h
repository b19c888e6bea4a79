// What the machine offers this process, and where pinned workers sit on it.
#ifndef VOLLEY_THREADS_TOPOLOGY_H
#define VOLLEY_THREADS_TOPOLOGY_H

#include <volley/jobs.h>

enum { MAX_THREADS = 1024, MAX_PROCESSORS = 8192 };

static inline volley_status check_threads(uint32_t thread_count, volley_pinning pinning) {
    return thread_count > MAX_THREADS                         ? VOLLEY_ERROR_TOO_LARGE
           : (uint32_t)pinning > VOLLEY_PIN_SCATTERED_THREADS ? VOLLEY_ERROR_BAD_OPTION
                                                              : VOLLEY_OK;
}

// Processors as the operating system numbers them, in the layout of Linux's affinity masks.
typedef struct processor_set {
    unsigned long words[MAX_PROCESSORS / (8 * sizeof(unsigned long))];
} processor_set;

// Those that some thread of the process may run on, or OpenMP may put one on. Returns their number. The set is empty
// on systems other than Linux.
uint32_t vl_usable_processors(processor_set *usable);

// Lets the calling thread run on all of the set, unless that is empty.
void vl_allow_processors(const processor_set *allowed);

// The cores of the usable processors, held to the CPU quota. Without hwloc, each processor counts as a core.
uint32_t vl_usable_cores(void);

// The tightest CPU quota, in whole cores, of the control groups under `root` that `membership` (a /proc/PID/cgroup
// file) names, and of their ancestors. UINT32_MAX if there is none.
uint32_t vl_cpu_quota(const char *root, const char *membership);

typedef struct placement placement;

volley_status vl_placement_create(const volley_allocator *allocator, volley_pinning pinning, uint32_t thread_count,
                                  placement **created);
void vl_placement_destroy(const volley_allocator *allocator, placement *placement);

// The lowest processor, as the operating system numbers them, that the thread is bound to.
uint32_t vl_placement_processor(const placement *placement, uint32_t thread);

// Bind the calling thread, and give it its old binding back. Both ignore null.
void vl_placement_bind(placement *placement, uint32_t thread);
void vl_placement_unbind(placement *placement, uint32_t thread);

#endif
