// What a search does in double precision: preparing its traversal rays, and handing primitives to its visitor.
#include "traverse/callback.h"

// The share of a shape's and its object's coordinates that a move adds to its magnitude as it enters in double
// precision. It is more than SHAPE_SLACK, since the narrow phase of sweeps iterates, and stops at a tolerance.
#define OBJECT_SLACK 0x1p-12

void vl_prepare_for_world(const search *self, double extra_growth, traversal_ray *ray) {
    vec centre = self->start, extent = all_axes(self->growth + extra_growth);
    if (self->mover) {
        const convex *mover = self->mover;
        vec half;
        vl_core_box(mover, &centre, &half);
        if (mover->rotated)
            half = add(add(scaled(absolute(mover->axes.x), half.x), scaled(absolute(mover->axes.y), half.y)),
                       scaled(absolute(mover->axes.z), half.z));
        extent = add(extent, add(half, all_axes(mover->radius)));
    }
    prepare_slabs(ray, centre, self->move, extent, SHAPE_SLACK * self->state->reach);
    set_limits(ray, self);
}

void vl_prepare_local_ray(vec start, vec move, const hot_data *object, traversal_ray *ray) {
    transform own, *transform = &own;
    transform_of(object, transform);
    double reach = object->shape->reach * magnitude(transform->scale) + magnitude(transform->position);
    // A ray can be definite about a solid, so it needs the same share of its world coordinates as in the kernels' own
    // transform.
    double slack =
        OBJECT_SLACK * (reach + magnitude(start)) + WORLD_SHARE * max_d(magnitude(start), magnitude(add(start, move)));
    prepare_slabs(ray, point_to_local(transform, start), direction_to_local(transform, move), all_axes(0),
                  transform->scaled ? slack / least_scale(transform) : slack);
    prepare_shear(ray);
}

void vl_visit_lanes(search *self, const hot_data *object, uint32_t index, uint32_t leaf, uint32_t lanes) {
    transform own;
    const transform *to_world = transform_for(object, &own);
    for (; lanes && self->t_max >= 0; lanes &= lanes - 1)
        visit_primitive(self, to_world, object, index, leaf, lowest_bit(lanes));
}

const walks *const vl_walks[] = {
    [VOLLEY_ISA_SCALAR] = &vl_scalar_walks,
#ifdef VOLLEY_HAS_SSE2
    [VOLLEY_ISA_SSE2] = &vl_sse2_walks,
#endif
#ifdef VOLLEY_HAS_AVX2
    [VOLLEY_ISA_AVX2] = &vl_avx2_walks,     [VOLLEY_ISA_AVX512] = &vl_avx512_walks,
#endif
#ifdef VOLLEY_HAS_NEON
    [VOLLEY_ISA_NEON] = &vl_neon_walks,
#endif
};
