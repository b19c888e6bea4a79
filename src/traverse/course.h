// The part of a ray that the float kernels cull by.
//
// Their error bounds grow with a ray's largest coordinate, so an endless ray would cross every box. A long ray is
// therefore clipped to the world's bounds for culling. The narrow phase still takes it whole, so its answer is the
// same.
#ifndef VOLLEY_TRAVERSE_COURSE_H
#define VOLLEY_TRAVERSE_COURSE_H

#include "world/view.h"

// The ends lie as they do in a volley_ray, for kernels to load.
typedef struct course {
    volley_vec3 start, end;
    float skipped; // The ray's own time at `start`
    float stretch; // Time on the course, for each of the ray's own, rounded up. 0 if the course is the whole ray
} course;

// The bounds are grown by these shares of their own coordinates and of the start's. The first keeps the course's ends
// clear of every primitive. The second makes the course long enough that the kernels' pads cover the narrow phase's
// noise, which comes from the true start.
#define BOUNDS_MARGIN 0x1p-16
#define START_MARGIN 0x1p-20

typedef struct clip_box {
    double low[3], high[3], reach;
} clip_box;

static inline clip_box clip_box_of(const snapshot *state) {
    aabb all = state->bounds[LEVEL_BVH];
    aabb_include(&all, &state->bounds[OTHER_BVH]);
    return (clip_box){{all.min[0], all.min[1], all.min[2]}, {all.max[0], all.max[1], all.max[2]}, state->reach};
}

// Rounding the new ends to float adds a drift of one rounding, for which every kernel's bound has room.
ALWAYS_INLINE void clip_to_box(const clip_box *box, vec start, vec move, course *clipped) {
    double margin = BOUNDS_MARGIN * box->reach + START_MARGIN * magnitude(start), enter = 0, leave = 1;
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        double by = component(move, axis), inverse = 1 / copysign(max_d(fabs(by), 1e-200), by);
        double first = (box->low[axis] - margin - component(start, axis)) * inverse,
               second = (box->high[axis] + margin - component(start, axis)) * inverse;
        enter = max_d(enter, min_d(first, second));
        leave = min_d(leave, max_d(first, second));
    }
    if (!(enter < leave)) {
        volley_vec3 outside = narrow(all_axes(box->reach + margin));
        *clipped = (course){outside, outside, 0, 1};
        return;
    }
    leave = max_d(leave, 0x1p-100); // Its inverse has to be a float
    // The course starts at a time that is a float, so that it is exactly what is skipped.
    clipped->skipped = (float)(enter * (1 - 0x1p-23));
    clipped->start = narrow(add_scaled(start, move, clipped->skipped));
    clipped->end = narrow(add_scaled(start, move, leave));
    clipped->stretch = (float)((1 + 0x1p-23) / (leave - clipped->skipped));
}

// The same for one ray.
course vl_clip_to_world(const snapshot *state, vec start, vec move);

// The t_max that keeps every hit whose fraction rounds to at most this one.
static inline float time_on_course(const course *self, float fraction) {
    return self->stretch == 0 || fraction < 0
               ? min_f(fraction, 1)
               : (float)clamp(((double)fraction * (1 + 0x1p-22) - self->skipped) * self->stretch, 0, 1);
}

#endif
