#include "traverse/course.h"

course vl_clip_to_world(const snapshot *state, vec start, vec move) {
    const clip_box box = clip_box_of(state);
    course clipped;
    clip_to_box(&box, start, move, &clipped);
    return clipped;
}
