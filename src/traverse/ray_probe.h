// What the two single walks of a bare ray share. A lone ray is bound by latency, so they have no float test of quads,
// and go straight to the exact one.
#ifndef VOLLEY_TRAVERSE_RAY_PROBE_H
#define VOLLEY_TRAVERSE_RAY_PROBE_H

#include "traverse/walks.h"

typedef struct probe {
    moving_box moving;
    wide_vec start, move;
    const uint8_t *axes;
    const hot_data *object;
    transform to_world; // Unless the object is in the world's space
    uint32_t index;
} probe;

typedef struct walker {
    walk base;
    exact_ray ray;
    double skipped; // The ray's own time at time 0 of the box tests
    union {
        search *search;
        ray_hit best;
    };
    bool is_careful; // The filter has a say on each triangle
} walker;

// It keeps every hit whose fraction rounds to at most this one.
ALWAYS_INLINE void end_walk_at(walker *self, float fraction) {
    self->base.t_max = RARELY(self->skipped != 0) && fraction >= 0
                           ? (float)max_d(fraction * (1 + 0x1p-22) - self->skipped, 0)
                           : fraction;
}

ALWAYS_INLINE bool begin_shape(walker *self, probe *here, const hot_data *object) {
    (void)self;
    here->object = object;
    return true;
}

// A bit for each triangle of a quad that the ray may pass through.
ALWAYS_INLINE uint32_t halves_in_line(const probe *here, const quad *leaf, const tree *in, bool is_copy,
                                      sheared_quad *at) {
    const ordered_ray ray = {here->axes, &here->start.v, &here->move.v};
    const uint32_t covering = shear_quad(&ray, leaf, at);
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
    const transform *to_world = &local->to_world;
    transform_of(object, &local->to_world);
    const double reach = magnitude(self->ray.start.v) + magnitude(to_world->position) +
                         object->shape->reach * magnitude(to_world->scale);
    local->start.v = point_to_local(to_world, self->ray.start.v);
    local->move.v = direction_to_local(to_world, self->ray.move.v);
    local->axes = axes_of_move(doubles_of_vec(local->move.v));
    local->moving =
        moving_ray(self, local->start.v, local->move.v, to_world->scaled ? reach / least_scale(to_world) : reach);
    return true;
}

// The pads grow with the distance from the origin, so a ray from far away begins its box tests near the world.
static NEVER_INLINE void approach(walker *self, probe *world) {
    const exact_ray *ray = &self->ray;
    const aabb *box = &ray->state->all_bounds;
    const double margin = 0x1p-16 * ray->state->reach + 0x1p-36 * magnitude(ray->start.v);
    double enter = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double by = component(ray->move.v, axis),
                     plane = by > 0 ? box->min[axis] - margin : box->max[axis] + margin;
        enter = by != 0 ? max_d(enter, (plane - component(ray->start.v, axis)) / by) : enter;
    }
    self->skipped = min_d(enter, 1);
    world->moving = moving_ray(self, ray->start.v, ray->move.v, ray->state->reach);
    end_walk_at(self, self->base.t_max);
}

// `origin` and `move` are the same ray, rounded.
ALWAYS_INLINE void begin_walk(walker *self, doubles exact_start, doubles exact_move, four origin, four move,
                              probe *world) {
    enum { FAR = 64 };
    const float reach = self->base.state->reach;
    self->ray.state = self->base.state;
    self->skipped = 0;
    world->moving = moving_point(origin, move, reach);
    doubles_store(self->ray.start.at, exact_start);
    doubles_store(self->ray.move.at, exact_move);
    doubles_store(world->start.at, exact_start);
    doubles_store(world->move.at, exact_move);
    world->axes = axes_of_move(exact_move);
    if (four_mask_bits(four_less(four_splat(FAR * reach), four_abs(origin))))
        approach(self, world);
}

#endif
