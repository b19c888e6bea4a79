// The walks, with the kernels of one instruction set inlined. The build compiles this once for each, and once for the
// scalar reference, which traces every request singly.
#ifdef VOLLEY_LANES
#include "simd/leaves.h"
#else
#include "scalar/leaves.h"
#endif

#include "traverse/ray_walk.h"

#ifdef VOLLEY_LANES
#include "traverse/interleaved.h"
#else
static void trace_all(const trace_list *list) {
    for (uint32_t i = 0; i < list->count; i++)
        trace_singly(list, &(pending_trace){.request = request_index(list, i)});
}
#endif

const walks FOR_THIS_ISA(walks) = {search_both_bvhs, search_shape_from, trace_all, trace_ray};
