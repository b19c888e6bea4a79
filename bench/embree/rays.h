// The ways of putting a frame's rays to Embree. The level is traced first, and then the objects.
#ifndef VOLLEY_BENCH_EMBREE_RAYS_H
#define VOLLEY_BENCH_EMBREE_RAYS_H

#include "embree/objects.h"
#include "embree/scene.h"

// What last blocked a pair: a triangle, by value and in the world, or an object. All zeros is nothing.
typedef struct last_occluder {
    volley_vec3 corner, edges[2], normal;
    uint32_t object; // Counted from 1
} last_occluder;

typedef struct embree_rays {
    const workload *work;
    embree_scene *level;
    embree_objects objects;
    uint32_t width; // Of a ray packet, or 1
    bool coherent;

    const segment *segments;
    const uint32_t *answer_indices; // Of each ray. Default: its own index
    float *t_maxes;                 // The share of each segment that is traced
    answer *answers;                // Of each ray
    last_occluder *occluders;       // By answer index. Null without a cache
} embree_rays;

// These take an embree_rays, and answer a range of its rays. The second is for single any-hit rays behind the cache.
void embree_trace(void *rays, uint32_t first, uint32_t end);
void embree_trace_cached(void *rays, uint32_t first, uint32_t end);

static inline uint32_t answer_index(const embree_rays *self, uint32_t ray) {
    return self->answer_indices ? self->answer_indices[ray] : ray;
}

// A ray ends where it enters its target's body.
static inline float t_max_at_target(const embree_rays *self, uint32_t ray) {
    uint32_t target = body_of(self->work, self->work->pairs[answer_index(self, ray)].target);
    float enter = embree_objects_entry(&self->objects, target, self->segments[ray]);
    return enter < 1 ? enter : 1;
}

#endif
