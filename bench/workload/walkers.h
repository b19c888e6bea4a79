// People and things that wander through a level.
#ifndef VOLLEY_BENCH_WORKLOAD_WALKERS_H
#define VOLLEY_BENCH_WORKLOAD_WALKERS_H

#include "level/level.h"

// In Quake's units.
enum { EYE_HEIGHT = 56 };

typedef struct walker {
    volley_vec3 at, way;
    float height; // Above the floor, in the level's units
    bool swerves; // So that where it will be cannot be extrapolated
} walker;

// A unit vector at this angle above the horizon.
volley_vec3 random_heading(generator *random, float pitch);

// A point at about the height of an eye.
volley_vec3 random_eye(const level *level, generator *random);

// `height` is in Quake's units.
walker random_walker(const level *level, generator *random, float height);
walker random_person(const level *level, generator *random);

// Each takes one stride, and turns if something is in its way.
void walk(const level *level, generator *random, walker *walkers, size_t count);

#endif
