// How well a target is seen.
#ifndef VOLLEY_SIGHT_GRADE_H
#define VOLLEY_SIGHT_GRADE_H

#include "core/elementary.h"
#include "sight/sight.h"

// Over the points of a target that are seen.
typedef struct grade_sums {
    double light;
    float distance, angle;
    uint32_t count;
} grade_sums;

static const grade_sums no_points = {0, INFINITY, INFINITY, 0};

ALWAYS_INLINE void add_point(grade_sums *sums, float light, float distance, float angle) {
    *sums =
        (grade_sums){sums->light + light, min_f(sums->distance, distance), min_f(sums->angle, angle), sums->count + 1};
}

ALWAYS_INLINE volley_grade grade_of(const grade_sums *sums, uint32_t point_count) {
    return (volley_grade){(float)sums->count / (float)point_count, (float)(sums->light / sums->count), sums->distance,
                          sums->angle};
}

static inline bool has_smoke(const volley_sight *self) {
    const snapshot *state = &self->space.view->state;
    return (self->frame.flags & VOLLEY_SIGHT_GRADED) &&
           (state->translucent_counts[LEVEL_BVH] | state->translucent_counts[OTHER_BVH]);
}

static inline float light_from(const volley_sight *self, run *run, const volley_observer *observer, volley_vec3 point,
                               uint32_t entity, float threshold) {
    volley_light_ray ray = {observer->eye, point, 0, filter_of_observer(self, observer), threshold};
    ray.filter.target_entity = entity;
    return vl_light_along(run, &ray);
}

#endif
