// A search's mover as the float kernels see it in the space of one BVH.
#ifndef VOLLEY_TRAVERSE_OUTLINE_H
#define VOLLEY_TRAVERSE_OUTLINE_H

#include "traverse/search.h"

// The share of the coordinates of what it may meet that a mover adds to its magnitude. It is more than for a ray,
// since the narrow phase of sweeps iterates, and stops at a tolerance.
#define VOLUME_SLACK 0x1p-12

static inline void store_floats(float to[3], vec v) {
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

// Returns the half size of the box around the outline. `half` is that of the core, along the mover's own axes.
ALWAYS_INLINE vec trace_outline(const search *self, const transform *transform, vec half, outline *outline) {
    const convex *mover = self->mover;
    double radius =
        transform->scaled ? (mover->radius + self->growth) / least_scale(transform) : mover->radius + self->growth;
    outline->has_axis = half.z > 0;
    outline->radius = (float)radius;
    if (!mover->rotated && !transform->rotated && !transform->scaled) {
        memset(outline->half_axes, 0, sizeof outline->half_axes);
        outline->half_axes[0][2] = (float)half.z;
        outline->kind = core_is_segment(mover) ? OUTLINE_ROUND : OUTLINE_ALIGNED_BOX;
        return add(half, all_axes(radius));
    }
    vec extent = all_axes(radius);
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        vec half_axis = direction_to_local(transform, scaled(body_axis(mover, 2 - i), component(half, 2 - i)));
        store_floats(outline->half_axes[i], half_axis);
        extent = add(extent, absolute(half_axis));
    }
    outline->kind = core_is_segment(mover)                 ? OUTLINE_ROUND
                    : mover->rotated || transform->rotated ? OUTLINE_BOX
                                                           : OUTLINE_ALIGNED_BOX;
    return extent;
}

// `reach` is the largest coordinate in the world of what the BVH holds.
ALWAYS_INLINE void prepare_volume(const search *self, const transform *transform, double reach, traversal_ray *ray,
                                  outline *outline) {
    vec centre = self->mover->origin, half = self->mover->size;
    if (self->mover->kind != CORE_BOX)
        vl_core_box(self->mover, &centre, &half);
    vec extent = trace_outline(self, transform, half, outline);
    double slack = VOLUME_SLACK * (reach + magnitude(centre));
    store_floats(outline->extent, extent);
    prepare_move(ray, point_to_local(transform, centre), direction_to_local(transform, self->move), extent,
                 transform->scaled ? slack / least_scale(transform) : slack);
}

#endif
