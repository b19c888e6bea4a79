// The build of a mesh or a brush set, as the phases of a job.
#ifndef VOLLEY_SHAPE_BUILD_H
#define VOLLEY_SHAPE_BUILD_H

#include "shape/pairing.h"
#include "shape/shape.h"
#include "threads/job.h"

typedef struct mesh_build {
    volley_mesh_desc desc;
    pairing pairs;
    buffer quads, originals;
    uint32_t kept, quad_count;
    uint32_t whole_root; // The first node of the BVH around whole quads, or 0 if no quad was split
} mesh_build;

typedef struct brush_build {
    volley_brushes_desc desc;
    polytope_builder polytopes;
    buffer faces;
    size_t next;
} brush_build;

// All zeros is a build that holds nothing.
typedef struct shape_build {
    const volley_allocator *allocator;
    job_planner *plan; // Its owner is the build. It leaves the shape here, or else a status
    uint32_t stage;
    mesh_build mesh;
    brush_build brushes;
    buffer references; // aabb
    bvh_builder bvh;
    built_bvh built;
    volley_shape *shape;
} shape_build;

// Each checks a description, and readies a build that has only its allocator and empty bounds. Neither allocates.
typedef volley_status build_starter(shape_build *self, const void *desc);
build_starter vl_start_mesh, vl_start_brushes;

static inline phase failed_phase(volley_status *status, volley_status why) {
    *status = why;
    return (phase){0};
}

// Starts a BVH over `count` references, or goes on with it if `count` is 0. Once no round is left, it adds the BVH to
// `built` and gives a phase with no slices. So it does on a failure.
phase vl_next_bvh_round(shape_build *self, aabb *references, uint32_t count, const quad *quads, volley_status *status);

#endif
