#include "threads/topology.h"
#include "core/compiler.h"
#include "core/memory.h"

static uint32_t within_quota(uint32_t cores) {
    uint32_t quota = vl_cpu_quota("/sys/fs/cgroup", "/proc/self/cgroup");
    return cores < quota ? cores : quota;
}

#ifdef VOLLEY_HAS_HWLOC
#include <hwloc.h>

typedef struct seat {
    hwloc_bitmap_t wanted, before;
} seat;

struct placement {
    hwloc_topology_t topology;
    uint32_t thread_count;
    seat seats[];
};

static bool restrict_to(hwloc_topology_t topology, const processor_set *usable) {
    hwloc_bitmap_t kept = hwloc_bitmap_alloc();
    bool restricted = kept && hwloc_bitmap_from_ulongs(kept, COUNT_OF(usable->words), usable->words) == 0 &&
                      hwloc_topology_restrict(topology, kept, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) == 0;
    hwloc_bitmap_free(kept);
    return restricted;
}

// Without these flags hwloc ignores the affinity mask, and rebinds the calling thread while it loads. A synthetic
// topology is not this machine, so the mask does not apply to it.
static bool load_topology(hwloc_topology_t *topology) {
    processor_set usable;
    (void)vl_usable_processors(&usable);
    bool is_real = !getenv("HWLOC_SYNTHETIC"), has_set = false;
    for (size_t i = 0; is_real && i < COUNT_OF(usable.words); i++)
        has_set |= usable.words[i] != 0;
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
    if (is_real)
        flags |= HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | (has_set ? 0 : HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_init(topology) != 0)
        return false;
    if (hwloc_topology_set_flags(*topology, flags) == 0 && hwloc_topology_load(*topology) == 0 &&
        (!has_set || restrict_to(*topology, &usable)))
        return true;
    hwloc_topology_destroy(*topology);
    return false;
}

uint32_t vl_usable_cores(void) {
    hwloc_topology_t topology;
    processor_set usable;
    int cores = 0;
    if (load_topology(&topology)) {
        cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
        hwloc_topology_destroy(topology);
    }
    return within_quota(cores > 0 ? (uint32_t)cores : vl_usable_processors(&usable));
}

// Deals the threads out over each level in turn, like cards: sockets first, then the cores within them.
static hwloc_obj_t scattered_seat(hwloc_topology_t topology, int depth, uint32_t thread) {
    hwloc_obj_t object = hwloc_get_root_obj(topology);
    while (object->depth < depth && object->arity) {
        uint32_t arity = object->arity;
        object = object->children[thread % arity];
        thread /= arity;
    }
    return object;
}

volley_status vl_placement_create(const volley_allocator *allocator, volley_pinning pinning, uint32_t thread_count,
                                  placement **created) {
    placement *self = vl_allocate_zeroed(allocator, sizeof *self + thread_count * sizeof(seat));
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    self->thread_count = thread_count;
    if (!load_topology(&self->topology)) {
        vl_release(allocator, self, sizeof *self + thread_count * sizeof(seat));
        return VOLLEY_ERROR_UNSUPPORTED;
    }
    bool by_core = pinning == VOLLEY_PIN_COMPACT_CORES || pinning == VOLLEY_PIN_SCATTERED_CORES;
    bool compact = pinning == VOLLEY_PIN_COMPACT_CORES || pinning == VOLLEY_PIN_COMPACT_THREADS;
    int depth = hwloc_get_type_or_below_depth(self->topology, by_core ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU);
    uint32_t places = hwloc_get_nbobjs_by_depth(self->topology, depth);
    for (uint32_t thread = 0; thread < thread_count; thread++) {
        hwloc_obj_t place = compact ? hwloc_get_obj_by_depth(self->topology, depth, thread % places)
                                    : scattered_seat(self->topology, depth, thread % places);
        self->seats[thread] = (seat){hwloc_bitmap_dup(place->cpuset), hwloc_bitmap_dup(place->cpuset)};
        if (!self->seats[thread].wanted || !self->seats[thread].before) {
            vl_placement_destroy(allocator, self);
            return VOLLEY_ERROR_OUT_OF_MEMORY;
        }
    }
    *created = self;
    return VOLLEY_OK;
}

void vl_placement_destroy(const volley_allocator *allocator, placement *placement) {
    if (!placement)
        return;
    for (uint32_t thread = 0; thread < placement->thread_count; thread++) {
        hwloc_bitmap_free(placement->seats[thread].wanted);
        hwloc_bitmap_free(placement->seats[thread].before);
    }
    hwloc_topology_destroy(placement->topology);
    vl_release(allocator, placement, sizeof *placement + placement->thread_count * sizeof(seat));
}

uint32_t vl_placement_processor(const placement *placement, uint32_t thread) {
    return (uint32_t)hwloc_bitmap_first(placement->seats[thread].wanted);
}

// A binding that the system refuses leaves the thread where it was, which is slower at worst.
void vl_placement_bind(placement *placement, uint32_t thread) {
    if (placement && hwloc_get_cpubind(placement->topology, placement->seats[thread].before, HWLOC_CPUBIND_THREAD) == 0)
        (void)hwloc_set_cpubind(placement->topology, placement->seats[thread].wanted, HWLOC_CPUBIND_THREAD);
}

void vl_placement_unbind(placement *placement, uint32_t thread) {
    if (placement)
        (void)hwloc_set_cpubind(placement->topology, placement->seats[thread].before, HWLOC_CPUBIND_THREAD);
}
#else
uint32_t vl_usable_cores(void) {
    processor_set usable;
    return within_quota(vl_usable_processors(&usable));
}

volley_status vl_placement_create(const volley_allocator *allocator, volley_pinning pinning, uint32_t thread_count,
                                  placement **created) {
    (void)allocator, (void)pinning, (void)thread_count, (void)created;
    return VOLLEY_ERROR_UNSUPPORTED;
}

void vl_placement_destroy(const volley_allocator *allocator, placement *placement) {
    (void)allocator, (void)placement;
}
void vl_placement_bind(placement *placement, uint32_t thread) {
    (void)placement, (void)thread;
}
void vl_placement_unbind(placement *placement, uint32_t thread) {
    (void)placement, (void)thread;
}
#endif
