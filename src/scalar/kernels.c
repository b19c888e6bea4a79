// The reference kernels: one lane at a time, and as plain as they can be. They cull by boxes alone and are never
// definite, so every answer comes from the narrow phase. The SIMD kernels are right when they give the same bits as
// these.
#include "kernel/placing.h"
#include "scalar/walk_kernels.h"

static uint32_t intersect_node(const traversal_ray *ray, const float_node *node, float *entry_times) {
    const box_test test = aim_at_boxes(&ray->box, 0);
    return cross_float_node(&test, node, ray->mask, 0, ray->t_max, entry_times);
}

static double distance_to_box(vec point, const float_node *node, uint32_t lane) {
    const aabb own = node_aabb(node, lane);
    const volley_bounds box = aabb_bounds(&own);
    return length(upper(upper(sub(widen(box.min), point), sub(point, widen(box.max))), all_axes(0)));
}

static lane_verdict ball_node(const volley_vec3 *centre, float radius, uint32_t mask, const float_node *node) {
    uint32_t maybe = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        maybe |= (uint32_t)((node->contents[lane] & mask) &&
                            distance_to_box(widen(*centre), node, lane) <= radius * (1 + 0x1p-20))
                 << lane;
    return (lane_verdict){maybe, 0};
}

static lane_verdict ball_objects(const volley_vec3 *centre, float radius, const hot_data *const *objects) {
    (void)centre, (void)radius, (void)objects;
    return (lane_verdict){(1u << WIDTH) - 1, 0};
}

const kernels vl_scalar_kernels = {
    .isa = VOLLEY_ISA_SCALAR,
    .intersect_node = intersect_node,
    .ball_node = ball_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
};
