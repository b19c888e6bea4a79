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

// Rounding the new ends to float adds a drift of one rounding, for which every kernel's bound has room.
course vl_clip_to_world(const snapshot *state, vec start, vec move);

// The t_max that keeps every hit whose fraction rounds to at most this one.
static inline float time_on_course(const course *self, float fraction) {
    return self->stretch == 0 || fraction < 0
               ? min_f(fraction, 1)
               : (float)clamp(((double)fraction * (1 + 0x1p-22) - self->skipped) * self->stretch, 0, 1);
}

#endif
