// What a search does in double precision: preparing its traversal rays, and handing primitives to its visitor.
#include "traverse/outline.h"
#include "traverse/single.h"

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

void vl_prepare_for_shape(const search *self, const hot_data *object, const transform *transform, traversal_ray *ray,
                          outline *outline) {
    double reach = object->shape->reach * magnitude(transform->scale) + magnitude(transform->position);
    if (self->mover) {
        prepare_volume(self, transform, reach, ray, outline);
        return;
    }
    // A ray can be definite about a solid, so it needs the same share of its world coordinates as in the kernels' own
    // transform.
    double slack = OBJECT_SLACK * (reach + magnitude(self->start)) + WORLD_SHARE * magnitude(self->start);
    prepare_slabs(ray, point_to_local(transform, self->start), direction_to_local(transform, self->move), all_axes(0),
                  transform->scaled ? slack / least_scale(transform) : slack);
    set_limits(ray, self);
    prepare_shear(ray);
}

void vl_visit_lanes(search *self, const hot_data *object, uint32_t index, uint32_t leaf, uint32_t lanes,
                    const float *entry_times) {
    static const float at_once[MAX_LEAF_LANES];
    const float *times = entry_times ? entry_times : at_once;
    static const transform identity = {.scale = {1, 1, 1}, .rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    const transform *to_world = &identity;
    transform own;
    primitive_ref ref;
    if (!(object->flags & OBJECT_IN_WORLD_SPACE)) {
        transform_of(object, &own);
        to_world = &own;
    }
    while (lanes) {
        uint32_t lane = take_earliest(&lanes, times);
        if (times[lane] > self->t_max) {
            self->stats->early_outs += count_bits(lanes) + 1;
            return;
        }
        self->stats->narrow_tests++;
        read_primitive(object, index, leaf, lane, &ref);
        self->visit(self, to_world, &ref);
    }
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
