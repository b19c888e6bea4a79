// What the machine offers this process, and where pinned workers sit on it.
#ifndef VOLLEY_THREADS_TOPOLOGY_H
#define VOLLEY_THREADS_TOPOLOGY_H

#include <volley/jobs.h>

// Cores within the affinity mask, held to the CPU quota. `fallback` stands in where hwloc cannot tell.
uint32_t vl_usable_cores(uint32_t fallback);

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
