// The steps of making a workload, which the files of this folder share.
#ifndef VOLLEY_BENCH_WORKLOAD_PARTS_H
#define VOLLEY_BENCH_WORKLOAD_PARTS_H

#include "workload/walkers.h"
#include "workload/workload.h"

// How many of a sight workload's people are observers, and how many it has in all.
uint32_t count_observers(const workload_spec *spec);
uint32_t count_people(const workload_spec *spec);

// Each of these makes the requests of its patterns.
void make_sight(workload *self, generator *random);
void make_lidar(workload *self, generator *random);
void make_walk(workload *self, generator *random);
void make_segments(workload *self, generator *random);

// The boxes, and the bodies of the people that make_sight made.
void make_objects(workload *self, generator *random);

void make_captured(workload *self);

#endif
