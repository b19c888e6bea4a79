// Single any-hit rays behind a last-occluder cache, as a game would write it around Embree.
#include "embree/rays.h"

// The Moller-Trumbore test, with the normal stored and no division or branch. An empty entry never blocks.
static inline bool triangle_blocks(const last_occluder *last, segment path, float t_max) {
    volley_vec3 move = vec3_minus(path.end, path.start), offset = vec3_minus(last->corner, path.start);
    volley_vec3 across = vec3_cross(offset, move);
    float determinant = vec3_dot(last->normal, move), sign = copysignf(1, determinant), size = fabsf(determinant);
    float u = sign * vec3_dot(across, last->edges[1]), v = -sign * vec3_dot(across, last->edges[0]);
    float t = sign * vec3_dot(last->normal, offset);
    return (u >= 0) & (v >= 0) & (u + v <= size) & (t > 0) & (t <= t_max * size);
}

static bool trace_and_store(const embree_rays *self, uint32_t index, last_occluder *last) {
    struct RTCRay ray = ray_of(self->segments[index], self->t_maxes[index]);
    occluder_report report = {.primitive = RTC_INVALID_GEOMETRY_ID};
    INIT_CONTEXT(&report.context);
    OCCLUDED_WITH(self->level->scene, &report.context, &ray);
    // An Embree that was built without filter functions reports nothing.
    if (report.primitive != RTC_INVALID_GEOMETRY_ID) {
        volley_vec3 c[3];
        embree_scene_triangle(self->level, report.instance, report.primitive, c);
        volley_vec3 first = vec3_minus(c[1], c[0]), second = vec3_minus(c[2], c[0]);
        *last = (last_occluder){c[0], {first, second}, vec3_cross(first, second), 0};
    }
    if (ray.tfar < 0 || !self->objects.scene)
        return ray.tfar < 0;
    uint32_t object =
        embree_objects_blocker(&self->objects, answer_index(self, index), self->segments[index], self->t_maxes[index]);
    last->object = object == NO_OBJECT ? 0 : object + 1;
    return object != NO_OBJECT;
}

// A block of rays is looked up before any of them is traced, and the misses are listed without a branch. So the loads
// of the entries overlap, and a miss costs no misprediction.
void embree_trace_cached(void *rays, uint32_t first, uint32_t end) {
    enum { BLOCK = 256 };
    embree_rays *self = rays;
    bool has_bodies = has_trait(self->work, TRAIT_BODIES);
    uint32_t block = self->work->spec.call_size ? self->work->spec.call_size : BLOCK;
    block = block < BLOCK ? block : BLOCK;
    while (first < end) {
        uint32_t misses[BLOCK], miss_count = 0, stop = end - first < block ? end : first + block;
        for (uint32_t i = first; has_bodies && i < stop; i++)
            self->t_maxes[i] = t_max_at_target(self, i);
        for (; first < stop; first++) {
            const last_occluder *last = &self->occluders[answer_index(self, first)];
            bool blocked = triangle_blocks(last, self->segments[first], self->t_maxes[first]);
            if (last->object && !blocked)
                blocked = embree_objects_entry(&self->objects, last->object - 1, self->segments[first]) <
                          self->t_maxes[first];
            self->answers[first].found = blocked;
            misses[miss_count] = first;
            miss_count += !blocked;
        }
        for (uint32_t i = 0; i < miss_count; i++)
            self->answers[misses[i]].found =
                trace_and_store(self, misses[i], &self->occluders[answer_index(self, misses[i])]);
    }
}
