// The walks that have kernels inlined into them, and so are compiled for each instruction set.
#ifndef VOLLEY_TRAVERSE_WALKS_H
#define VOLLEY_TRAVERSE_WALKS_H

#include "traverse/ray_hit.h"

#ifdef VOLLEY_LANES
#include "simd/walk_kernels.h"
#else
#include "scalar/walk_kernels.h"
#endif

// From the world if the object is null.
typedef void search_walk(search *self, const hot_data *object, uint32_t index);

// The filter has no callback.
typedef uint32_t contents_walk(const snapshot *state, const volley_filter *filter, volley_vec3 point,
                               statistics *stats);

typedef struct walks {
    search_walk *search_with_ray, *search_with_volume;
    contents_walk *find_contents;
} walks;

#define DECLARE_WALKS(ISA, isa)                                                                                        \
    search_walk vl_##isa##_search_with_ray, vl_##isa##_search_with_volume;                                             \
    contents_walk vl_##isa##_find_contents;
EACH_ISA(DECLARE_WALKS)

extern const walks vl_walks[];

static inline const walks *walks_of(const snapshot *state) {
    return &vl_walks[state->kernels->isa];
}

#endif
