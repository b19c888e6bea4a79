// The boxes of objects. Bounds are public, so nothing here is fused, and the scalar reference has the same code.
#ifndef VOLLEY_KERNEL_PLACING_H
#define VOLLEY_KERNEL_PLACING_H

#include "kernel/kernels.h"

// LANES objects, a register for each number, with their scale applied.
typedef struct lane_objects {
    lanes rotation[3][3];
    lanes position[3], centre[3], half[3];
    lanes radius, size; // The size bounds its coordinates
    lanes contents;
    lane_mask fills_box; // It is a sphere, capsule or box
} lane_objects;

ALWAYS_INLINE lane_objects gather_objects(const hot_data *const *objects) {
    const char *shapes[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        shapes[lane] = (const char *)objects[lane]->shape;
    lanes q[4], position[4], scale[4], centre[4], half[4];
    gather_fields(objects, offsetof(hot_data, rotation), q);
    gather_fields(objects, offsetof(hot_data, position), position);
    gather_fields(objects, offsetof(hot_data, scale), scale);
    gather_fields(shapes, offsetof(volley_shape, centre), centre);
    gather_fields(shapes, offsetof(volley_shape, half_extents), half);

    lanes x = q[0], y = q[1], z = q[2], w = q[3], one = splat(1);
    lanes s = lane_div(splat(2),
                       lane_add(lane_add(lane_mul(x, x), lane_mul(y, y)), lane_add(lane_mul(z, z), lane_mul(w, w))));
    lanes sx = lane_mul(s, x), sy = lane_mul(s, y), sz = lane_mul(s, z);
    lanes xx = lane_mul(sx, x), xy = lane_mul(sx, y), xz = lane_mul(sx, z), xw = lane_mul(sx, w), yy = lane_mul(sy, y);
    lanes yz = lane_mul(sy, z), yw = lane_mul(sy, w), zz = lane_mul(sz, z), zw = lane_mul(sz, w);
    lane_objects group = {.rotation = {{lane_sub(one, lane_add(yy, zz)), lane_sub(xy, zw), lane_add(xz, yw)},
                                       {lane_add(xy, zw), lane_sub(one, lane_add(xx, zz)), lane_sub(yz, xw)},
                                       {lane_sub(xz, yw), lane_add(yz, xw), lane_sub(one, lane_add(xx, yy))}},
                          .radius = lane_mul(centre[3], lane_abs(scale[0])),
                          .contents = position[3],
                          .fills_box = lane_disjoint(half[3], half[3])};
    group.size = group.radius;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        group.position[axis] = position[axis];
        group.centre[axis] = lane_mul(centre[axis], scale[axis]);
        group.half[axis] = lane_mul(half[axis], lane_abs(scale[axis]));
        group.size = lane_add(group.size, lane_add(lane_abs(group.centre[axis]), group.half[axis]));
    }
    group.size = lane_add(group.size, magnitude3((lanes3){position[0], position[1], position[2]}));
    return group;
}

static void place(const hot_data *const *objects, uint32_t count, float_node *node) {
    lane_objects group = gather_objects(objects);
    lanes grown = lane_add(group.radius, lane_mul(splat(PLACE_PAD), group.size)), last_row[4];
    lane_mask used = lane_less_bits(lane_numbers(0), splat_bits(count));
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        lanes middle = group.position[axis], extent = grown;
        UNROLLED
        for (int own = 0; own < 3; own++) {
            middle = lane_add(middle, lane_mul(group.rotation[axis][own], group.centre[own]));
            extent = lane_add(extent, lane_mul(lane_abs(group.rotation[axis][own]), group.half[own]));
        }
        lane_store(node->bounds[2 * axis], lane_select(used, lane_sub(middle, extent), splat(INFINITY)));
        lane_store(node->bounds[2 * axis + 1], lane_select(used, lane_add(middle, extent), splat(-INFINITY)));
    }
    gather_fields(objects, offsetof(hot_data, flags) - 3 * sizeof(float), last_row);
    lane_mask enabled = lane_and(used, lane_disjoint(last_row[3], splat_bits(VOLLEY_OBJECT_DISABLED)));
    lane_store(node->contents, lane_and(enabled, group.contents));
}

ALWAYS_INLINE uint32_t pack(uint32_t *to, const uint32_t *children, uint32_t chosen) {
    return (uint32_t)append_lanes(to, 0, lane_and(lane_load(children), splat_bits(CHILD_INDEX)), chosen);
}

#endif
