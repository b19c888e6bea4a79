// The state of sight. A call puts the targets in a BVH, finds each observer's candidates in it, traces those, and
// compares what is seen with the last call. Observers and targets are known by their rank in order of id.
#ifndef VOLLEY_SIGHT_SIGHT_H
#define VOLLEY_SIGHT_SIGHT_H

#include "batch/workspace.h"
#include <volley/sight.h>

typedef struct sighting_list {
    buffer items; // volley_sighting
    size_t count;
} sighting_list;

// An observer's view, in the precision that decides.
typedef struct view_cone {
    vec facing;
    double cosine, range;
    size_t first_pair, pair_count;
    bool looks; // Valid, and not sitting out
} view_cone;

struct volley_sight {
    workspace space;
    volley_sight_frame frame;
    phase (*step)(volley_sight *self, volley_status *status);
    buffer observer_order, target_order; // uint64_t: the id above the index
    buffer observers, targets;           // Copies of the frame's, if the caller's structs have other sizes
    buffer turns;                        // uint64_t: the observers' ranks, each below its place among the sectors
    buffer view_cones, aabbs, nodes;
    size_t aabb_count;
    _Atomic uint32_t node_count;
    buffer pairs;       // uint64_t while sorting: an observer's rank above a target's
    buffer points_seen; // uint32_t for each pair
    buffer scratches;
    size_t scratch_count;
    _Atomic uint64_t claimed_pairs;
    size_t pair_room, pair_count, invalid_count, last_invalid_count;
    _Atomic size_t ray_count;
    sighting_list seen, next_seen, entered, left;
};

static inline const volley_observer *observer_at(const volley_sight *self, size_t rank) {
    return &self->frame.observers[(uint32_t)((const uint64_t *)self->observer_order.data)[rank]];
}
// The observer whose candidates are found, listed and traced at this turn.
static inline uint32_t rank_at_turn(const volley_sight *self, size_t turn) {
    return (uint32_t)((const uint64_t *)self->turns.data)[turn];
}
static inline const volley_target *target_at(const volley_sight *self, size_t rank) {
    return &self->frame.targets[(uint32_t)((const uint64_t *)self->target_order.data)[rank]];
}

// cull.c
enum { OBSERVERS_PER_SLICE = 32 };
uint32_t vl_sight_gather_targets(volley_sight *self);
void vl_sight_build_subtree(void *sight, uint32_t lane);
// Each observer claims a range of the pairs. One whose range ends past `pair_room` lists nothing.
void vl_sight_list_candidates(void *sight, uint32_t slice);
bool vl_observer_is_valid(const volley_observer *observer);

// changes.c: makes the lists from the traced pairs. On failure the state is as it was.
bool vl_sight_compare(volley_sight *self);

#endif
