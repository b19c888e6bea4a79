// A workload's boxes and bodies, as user geometry in an Embree scene of their own.
#ifndef VOLLEY_BENCH_EMBREE_OBJECTS_H
#define VOLLEY_BENCH_EMBREE_OBJECTS_H

#include "embree/api.h"

#define NO_OBJECT UINT32_MAX

typedef struct embree_objects {
    const workload *work;
    RTCScene scene; // Null if the workload has none
    RTCGeometry geometry;
    placed_box *boxes; // Of each object; for a capsule, the box around it
} embree_objects;

// Makes the scene anew, with the first frame's poses. Each later move refits its BVH, or else rebuilds it.
void embree_objects_reset(embree_objects *self, RTCDevice device, bool rebuilds);
void embree_objects_move(embree_objects *self, uint32_t frame);
void embree_objects_release(embree_objects *self);

// The share of the segment at which it enters the object: 0 from inside, and infinity if its line never does.
float embree_objects_entry(const embree_objects *self, uint32_t object, segment path);

// An object that blocks the segment before `t_max`, or NO_OBJECT. With bodies, those of the answer's pair do not block.
uint32_t embree_objects_blocker(const embree_objects *self, uint32_t answer_index, segment path, float t_max);

// Writes the objects within the workload's radius to `found`, which has NEIGHBOUR_ROOM places, and returns their count.
uint32_t embree_objects_near(const embree_objects *self, volley_vec3 centre, uint32_t *found);

#endif
