// The order of a level's triangles in a study's mesh. A study's id is a hash of that mesh, and its workloads pick
// floors by their place in it, so the order is part of version 1 of the results folder.
//
// It is the order of the leaves in the BVHs that release 1.0 built, and these files work it out without the library.
// Every operation in them, down to its rounding, is part of the format: never tune them.
#ifndef VOLLEY_BENCH_LEVEL_STUDY_ORDER_H
#define VOLLEY_BENCH_LEVEL_STUDY_ORDER_H

#include <volley/world.h>

// The indices of the objects, and those of a heightfield's cells. The caller frees them.
uint32_t *order_objects_for_study(const volley_object_desc *objects, uint32_t count);
uint32_t *order_cells_for_study(uint32_t across, uint32_t down);

// Takes the ascending indices of the triangles that a mesh kept, and reorders them.
void order_triangles_for_study(const volley_vec3 *corners, uint32_t *triangles, uint32_t count);

// ---- What the orders of objects and of triangles share

typedef struct ordered_box {
    float low[3], high[3];
    uint32_t index;
} ordered_box;

static inline float lesser(float a, float b) {
    return a < b ? a : b;
}
static inline float greater(float a, float b) {
    return a > b ? a : b;
}

// Twice the centre along an axis. Axis 3 gives the longest side.
static inline float box_key(const ordered_box *box, uint32_t axis) {
    return axis < 3
               ? box->low[axis] + box->high[axis]
               : greater(greater(box->high[0] - box->low[0], box->high[1] - box->low[1]), box->high[2] - box->low[2]);
}

// Moves the boxes whose keys are below the bound to the front, and returns how many those are.
size_t boxes_below(ordered_box *boxes, size_t count, uint32_t axis, float bound);

// Puts the `rank` boxes with the lowest keys first.
void select_boxes(ordered_box *boxes, size_t count, size_t rank, uint32_t axis);

// Makes compact runs of nearly equal length. Run i starts at count * i / groups.
void group_boxes(ordered_box *boxes, size_t count, size_t groups);

#endif
