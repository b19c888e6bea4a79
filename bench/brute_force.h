// Tests a move against every triangle, solid and object of a workload, in double precision and with no BVH.
#ifndef VOLLEY_BENCH_BRUTE_FORCE_H
#define VOLLEY_BENCH_BRUTE_FORCE_H

#include "support/reference.h"
#include "workload/workload.h"

typedef struct scenery {
    const workload *work;
    uint32_t frame;
    uint32_t passed[2]; // Objects that are left out, or UINT32_MAX
} scenery;

// They differ in one-sided triangles, which a swept shape can meet at an edge from either side.
typedef enum blockers { SURE_BLOCKERS, POSSIBLE_BLOCKERS } blockers;

// One of the workload's objects where it is in a frame, grown on all sides.
void make_object(const workload *work, uint32_t frame, uint32_t index, double growth, body *object);

// Whether the mover comes within `reach` of anything on its way. A start inside a brush, hull or box counts.
bool comes_within(const scenery *around, const body *mover, point from, point to, double reach, blockers which);

#endif
