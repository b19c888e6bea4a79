// A workload's level and objects as a Volley world.
#ifndef VOLLEY_BENCH_POPULATION_H
#define VOLLEY_BENCH_POPULATION_H

#include "workload/workload.h"

typedef struct population {
    const workload *work;
    volley_world *world;
    volley_object *objects;               // The workload's own
    volley_object ignored[IGNORED_COUNT]; // With TRAIT_FILTERED
} population;

void population_create(population *self, const workload *work, const volley_world_desc *desc);
void population_destroy(population *self);

// Gives the objects a frame's poses, and commits them.
void population_move(const population *self, uint32_t frame);

// The entity before the first person's is the level's, with TRAIT_FILTERED.
static inline uint32_t person_entity(const workload *work, uint32_t person_index) {
    return work->level->last_entity + 2 + person_index;
}

#endif
