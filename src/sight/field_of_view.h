// The shape of what an observer can see.
#ifndef VOLLEY_SIGHT_FIELD_OF_VIEW_H
#define VOLLEY_SIGHT_FIELD_OF_VIEW_H

#include "core/vector.h"
#include <volley/sight.h>

static inline bool is_narrow(float field_of_view) {
    return field_of_view > 0 && field_of_view < 6.283185f;
}

// Whether it is more than one round cone.
static inline bool is_shaped(const volley_observer *observer) {
    return observer->vertical_field_of_view > 0 || observer->near_range > 0;
}

static inline vec rightward(const volley_observer *observer) {
    return cross(widen(observer->facing), is_zero(widen(observer->up)) ? (vec){0, 0, 1} : widen(observer->up));
}

// No two points are farther apart than the default.
static inline float far_range(const volley_observer *observer) {
    return observer->range > 0 ? observer->range : 4 * VOLLEY_MAX_COORDINATE;
}

#endif
