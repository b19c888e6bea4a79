// The reference kernels: one lane at a time, and as plain as they can be. They cull by boxes alone and are never
// definite, so every answer comes from the narrow phase. The SIMD kernels are right when they give the same bits as
// these.
#include "kernel/kernels.h"

static uint32_t intersect_node(const traversal_ray *ray, const float_node *node, float *entry_times) {
    uint32_t crossed = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        float leave;
        slab_interval(ray, node, lane, &entry_times[lane], &leave);
        crossed |= (uint32_t)(entry_times[lane] <= leave && (node->contents[lane] & ray->mask)) << lane;
    }
    return crossed;
}

static vec from_array(const float v[3]) {
    return (vec){v[0], v[1], v[2]};
}

static double distance_to_box(vec point, const float_node *node, uint32_t lane) {
    aabb box = node_aabb(node, lane);
    return length(upper(upper(sub(from_array(box.min), point), sub(point, from_array(box.max))), all_axes(0)));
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

static uint32_t pack(uint32_t *to, const uint32_t *children, uint32_t lanes) {
    uint32_t count = 0;
    FOR_EACH_BIT (lane, lanes) {
        to[count++] = children[lane] & CHILD_INDEX;
    }
    return count;
}

// Bounds are public, so this and its SIMD twin keep to one order of operations.
static aabb object_box(const hot_data *object) {
    const volley_shape *shape = object->shape;
    float x = object->rotation.x, y = object->rotation.y, z = object->rotation.z, w = object->rotation.w;
    float s = 2 / ((x * x + y * y) + (z * z + w * w)), sx = s * x, sy = s * y, sz = s * z;
    const float rotation[3][3] = {{1 - (sy * y + sz * z), sx * y - sz * w, sx * z + sy * w},
                                  {sx * y + sz * w, 1 - (sx * x + sz * z), sy * z - sx * w},
                                  {sx * z - sy * w, sy * z + sx * w, 1 - (sx * x + sy * y)}};
    const float position[3] = {object->position.x, object->position.y, object->position.z};
    const float centre[3] = {shape->centre.x * object->scale.x, shape->centre.y * object->scale.y,
                             shape->centre.z * object->scale.z};
    const float half[3] = {shape->half_extents.x * fabsf(object->scale.x),
                           shape->half_extents.y * fabsf(object->scale.y),
                           shape->half_extents.z * fabsf(object->scale.z)};
    float radius = shape->radius * fabsf(object->scale.x), size = radius;
    for (int axis = 0; axis < 3; axis++)
        size = size + (fabsf(centre[axis]) + half[axis]);
    float grown =
        radius + PLACE_PAD * (size + max_f(max_f(fabsf(position[0]), fabsf(position[1])), fabsf(position[2])));
    aabb box = {.contents = object->flags & VOLLEY_OBJECT_DISABLED ? 0 : object->contents};
    for (int axis = 0; axis < 3; axis++) {
        float middle = position[axis], extent = grown;
        for (int own = 0; own < 3; own++) {
            middle = middle + rotation[axis][own] * centre[own];
            extent = extent + fabsf(rotation[axis][own]) * half[own];
        }
        box.min[axis] = middle - extent;
        box.max[axis] = middle + extent;
    }
    return box;
}

static void place(const hot_data *const *objects, uint32_t count, float_node *node) {
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        aabb box = lane < count ? object_box(objects[lane]) : empty_aabb();
        box.child = lane < count ? node->children[lane] : NO_CHILD;
        node_set(node, lane, &box);
    }
}

const kernels vl_scalar_kernels = {
    .isa = VOLLEY_ISA_SCALAR,
    .intersect_node = intersect_node,
    .ball_node = ball_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
};
