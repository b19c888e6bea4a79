// What the two single walks of a bare ray share. A lone ray is bound by latency, so they have no float test of quads,
// and go straight to the exact one.
#ifndef VOLLEY_TRAVERSE_RAY_PROBE_H
#define VOLLEY_TRAVERSE_RAY_PROBE_H

#include "traverse/walks.h"

#ifdef VOLLEY_LANES
#include "simd/walk_kernels.h"
#else
#include "scalar/walk_kernels.h"
#endif

typedef struct probe {
    moving_box moving;
    ordered_ray ordered;
    vec start, move; // In an object's own space
    const hot_data *object;
    const transform *to_world;
    transform room;
    uint32_t index;
} probe;

typedef struct walker {
    walk base;
    const exact_ray *ray;
    double skipped; // The ray's own time at time 0 of the box tests
    union {
        search *search;
        ray_hit *best;
    };
    bool any, is_careful; // The second if the filter has a say on each triangle
} walker;

// It keeps every hit whose fraction rounds to at most this one.
ALWAYS_INLINE void end_walk_at(walker *self, float fraction) {
    self->base.t_max =
        fraction < 0 || self->skipped == 0 ? fraction : (float)max_d(fraction * (1 + 0x1p-22) - self->skipped, 0);
}

ALWAYS_INLINE bool begin_shape(walker *self, probe *here, const hot_data *object) {
    (void)self;
    here->object = object;
    return true;
}

ALWAYS_INLINE void end_tree(walker *self, probe *here) {
    (void)self, (void)here;
}

// A bit for each triangle of a quad that the ray may pass through.
ALWAYS_INLINE uint32_t halves_in_line(const probe *here, const quad *leaf, const tree *in, bool is_copy,
                                      sheared_quad *at) {
    const uint32_t covering = shear_quad(&here->ordered, leaf, at);
    return halves_of(leaf) & (is_copy && in->drift > 0 ? 3 : covering);
}

// The box tests begin at the time that is skipped. `reach` is the largest coordinate that the narrow phase works with,
// but for the ray's own.
ALWAYS_INLINE moving_box moving_ray(const walker *self, vec start, vec move, double reach) {
    return self->skipped == 0 ? moving_point(four_of_vec(start), four_of_vec(move), (float)reach)
                              : moving_point(four_of_vec(add_scaled(start, move, self->skipped)), four_of_vec(move),
                                             (float)(reach + magnitude(start)));
}

ALWAYS_INLINE bool take_to_local(walker *self, const probe *world, const hot_data *object, probe *local) {
    (void)world;
    const transform *to_world = local->to_world = &local->room;
    transform_of(object, &local->room);
    const double reach =
        magnitude(self->ray->start) + magnitude(to_world->position) + object->shape->reach * magnitude(to_world->scale);
    local->start = point_to_local(to_world, self->ray->start);
    local->move = direction_to_local(to_world, self->ray->move);
    local->ordered = order_ray(&local->start, &local->move);
    local->moving =
        moving_ray(self, local->start, local->move, to_world->scaled ? reach / least_scale(to_world) : reach);
    return true;
}

// The pads grow with the distance from the origin, so a ray from far away begins its box tests near the world.
static NEVER_INLINE void approach(walker *self, probe *world) {
    const exact_ray *ray = self->ray;
    const aabb *box = &ray->state->all_bounds;
    const double margin = 0x1p-16 * ray->state->reach + 0x1p-36 * magnitude(ray->start);
    double enter = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double by = component(ray->move, axis),
                     plane = by > 0 ? box->min[axis] - margin : box->max[axis] + margin;
        enter = by != 0 ? max_d(enter, (plane - component(ray->start, axis)) / by) : enter;
    }
    self->skipped = min_d(enter, 1);
    world->moving = moving_ray(self, ray->start, ray->move, ray->state->reach);
    end_walk_at(self, self->base.t_max);
}

// `origin` and `move` are the ray's, rounded.
ALWAYS_INLINE void begin_walk(walker *self, const exact_ray *ray, four origin, four move, probe *world) {
    enum { FAR = 64 };
    const float reach = ray->state->reach;
    self->ray = ray;
    self->skipped = 0;
    world->moving = moving_point(origin, move, reach);
    world->ordered = order_ray(&ray->start, &ray->move);
    world->to_world = &identity_transform;
    if (four_mask_bits(four_less(four_splat(FAR * reach), four_abs(origin))))
        approach(self, world);
}

#endif
