// The build of a mesh or a brush set, as the phases of a job.
#ifndef VOLLEY_SHAPE_BUILD_H
#define VOLLEY_SHAPE_BUILD_H

#include "shape/pairing.h"
#include "shape/shape.h"
#include "threads/job.h"

typedef struct mesh_build {
    volley_mesh_desc desc;
    pairing pairs;
    uint32_t kept, quad_count, tree_slices;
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
    tree_builder tree;
    bool has_run_tasks;
    volley_shape *shape;
} shape_build;

// Each checks a description, and readies a build that has only its allocator. Neither allocates.
typedef volley_status build_starter(shape_build *self, const void *desc);
build_starter vl_start_mesh, vl_start_brushes;

static inline phase failed_phase(volley_status *status, volley_status why) {
    *status = why;
    return (phase){0};
}

// The next round of a tree that has been begun. Once no round is left, it folds the tree and gives a phase with no
// slices. So it does on a failure.
phase vl_next_tree_round(shape_build *self, volley_status *status);

#endif
