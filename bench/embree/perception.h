// What a game writes around a ray tracer to do the work of volley_sight_update.
#ifndef VOLLEY_BENCH_EMBREE_PERCEPTION_H
#define VOLLEY_BENCH_EMBREE_PERCEPTION_H

#include "engine.h"

// Pairs are named by their answer indices, and each list of them is in order.
typedef struct perception {
    const workload *work;
    float *coordinates; // The targets' x, then y, then z
    uint8_t *in_view;   // Of each target, for one observer
    segment *segments;
    uint32_t *candidates, *seen, *seen_before, *changed;
    uint32_t candidate_count, seen_count, changed_count;
} perception;

void perception_create(perception *self, const workload *work);
void perception_destroy(perception *self);

// Lists the pairs that are in range and in the view cone, with their segments.
void perception_cull(perception *self, uint32_t frame);

// From an answer for each candidate, lists the pairs that see, and those for which that has changed.
void perception_settle(perception *self, const answer *answers);
bool perception_sees(const perception *self, uint32_t pair);

#endif
