// The reference kernels: one lane at a time, and as plain as they can be. They cull by boxes alone and are never
// definite, so every answer comes from the narrow phase. The SIMD kernels are right when they give the same bits as
// these.
#include "scalar/boxes.h"

static vec from_array(const float v[3]) {
    return (vec){v[0], v[1], v[2]};
}

static double distance_to_box(vec point, const node *node, uint32_t lane) {
    aabb box = node_aabb(node, lane);
    return length(upper(upper(sub(from_array(box.min), point), sub(point, from_array(box.max))), all_axes(0)));
}

static lane_verdict ball_node(const volley_vec3 *centre, float radius, uint32_t mask, const node *node) {
    uint32_t maybe = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        maybe |= (uint32_t)((node->contents[lane] & mask) &&
                            distance_to_box(widen(*centre), node, lane) <= radius * (1 + 0x1p-20))
                 << lane;
    return (lane_verdict){maybe, 0};
}

static uint32_t cone_node(const cone *cone, const node *node) {
    return ball_node(&(volley_vec3){cone->eye[0], cone->eye[1], cone->eye[2]}, cone->range, cone->mask, node).maybe;
}

static lane_verdict ball_objects(const volley_vec3 *centre, float radius, const hot_data *const *objects) {
    (void)centre, (void)radius, (void)objects;
    return (lane_verdict){(1u << WIDTH) - 1, 0};
}

static uint32_t pack(uint32_t *to, const uint32_t *children, uint32_t lanes) {
    uint32_t count = 0;
    FOR_EACH_BIT (lane, lanes) {
        to[count++] = children[lane] & ~LEAF;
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

static void place(const hot_data *const *objects, uint32_t count, node *node) {
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        aabb box = lane < count ? object_box(objects[lane]) : empty_aabb();
        box.child = lane < count ? node->children[lane] : NO_CHILD;
        node_set(node, lane, &box);
    }
}

static void enclose(const node *node, aabb *box) {
    *box = empty_aabb();
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        aabb child = node_aabb(node, lane);
        aabb_include(box, &child);
    }
}

static uint32_t find_escaped(const node *node, const float centroid_bounds[6]) {
    uint32_t escaped = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        for (size_t axis = 0; axis < 3; axis++) {
            float centre = node->bounds[2 * axis][lane] + node->bounds[2 * axis + 1][lane];
            escaped |= (uint32_t)(centre < centroid_bounds[2 * axis] || centre > centroid_bounds[2 * axis + 1]) << lane;
        }
    return escaped;
}

static uint32_t choose_child(const node *node, const aabb *object) {
    uint32_t best = 0;
    float least = INFINITY;
    for (uint32_t lane = 0; lane < WIDTH && node->children[lane] != NO_CHILD; lane++) {
        aabb child = node_aabb(node, lane);
        float cost = -aabb_area(&child);
        for (int axis = 0; axis < 3; axis++) {
            float off_centre = child.min[axis] + child.max[axis] - object->min[axis] - object->max[axis];
            cost += OFF_CENTRE_WEIGHT * off_centre * off_centre;
        }
        aabb_include(&child, object);
        cost += aabb_area(&child);
        best = cost < least ? lane : best;
        least = min_f(cost, least);
    }
    return best;
}

const kernels vl_scalar_kernels = {
    .isa = VOLLEY_ISA_SCALAR,
    .intersect_node = vl_intersect_boxes,
    .ball_node = ball_node,
    .cone_node = cone_node,
    .ball_objects = ball_objects,
    .pack = pack,
    .place = place,
    .enclose = enclose,
    .find_escaped = find_escaped,
    .choose_child = choose_child,
};
