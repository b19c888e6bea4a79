// The slab test, one lane at a time.
#ifndef VOLLEY_SCALAR_BOXES_H
#define VOLLEY_SCALAR_BOXES_H

#include "kernel/kernels.h"

// Both give the lanes whose boxes the ray enters by its t_max, and for all lanes a time that is no later than the
// entry.
uint32_t vl_intersect_boxes(const traversal_ray *ray, const node *node, float *entry_times);
// For WIDTH lanes from `first` on.
uint32_t vl_sweep_triangle_boxes(const traversal_ray *ray, quad_rows quads, uint32_t first, float *entry_times);

#endif
