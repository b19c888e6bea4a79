#include "traverse/course.h"

// The bounds are grown by these shares of their own coordinates and of the start's. The first keeps the course's ends
// clear of every primitive. The second makes the course long enough that the kernels' pads cover the narrow phase's
// noise, which comes from the true start.
#define BOUNDS_MARGIN 0x1p-16
#define START_MARGIN 0x1p-20

course vl_clip_to_world(const snapshot *state, vec start, vec move) {
    double margin = BOUNDS_MARGIN * state->reach + START_MARGIN * magnitude(start), enter = 0, leave = 1;
    aabb all = state->bounds[LEVEL_BVH];
    aabb_include(&all, &state->bounds[OTHER_BVH]);
    for (uint32_t axis = 0; axis < 3; axis++) {
        double by = component(move, axis), inverse = 1 / copysign(max_d(fabs(by), 1e-200), by);
        double first = (all.min[axis] - margin - component(start, axis)) * inverse,
               second = (all.max[axis] + margin - component(start, axis)) * inverse;
        enter = max_d(enter, min_d(first, second));
        leave = min_d(leave, max_d(first, second));
    }
    if (!(enter < leave)) {
        volley_vec3 outside = narrow(all_axes(state->reach + margin));
        return (course){outside, outside, 0, 1};
    }
    leave = max_d(leave, 0x1p-100); // Its inverse has to be a float
    // The course starts at a time that is a float, so that it is exactly what is skipped.
    float skipped = (float)(enter * (1 - 0x1p-23));
    return (course){narrow(add_scaled(start, move, skipped)), narrow(add_scaled(start, move, leave)), skipped,
                    (float)((1 + 0x1p-23) / (leave - skipped))};
}
