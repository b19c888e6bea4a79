// The shortest move that satisfies a list of planes. It gives the distance to a polytope, the way out of a corner, and
// the slide along a crease.
#ifndef VOLLEY_NARROWPHASE_PROJECTION_H
#define VOLLEY_NARROWPHASE_PROJECTION_H

#include "core/vector.h"

// The move is a sum of the normals of the planes that hold it back, with weights that are not negative.
typedef struct projection {
    vec move;
    uint32_t count, planes[3];
} projection;

// Finds the shortest move with dot(normals[i], move) >= needs[i] - slack for all i. The normals have unit length. False
// if there is none, or if the planes that bound it are too nearly parallel to tell.
bool vl_project(const vec *normals, const double *needs, uint32_t count, double slack, projection *found);

// Sets the move to the shortest that meets the projection's own planes exactly, and returns its least weight. That is
// minus infinity if they are nearly parallel.
double vl_meet_planes(const vec *normals, const double *needs, projection *self);

#endif
