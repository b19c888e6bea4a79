// Kernels over objects and their boxes: for commits, neighbours and sight.
#ifndef VOLLEY_SIMD_OBJECTS_H
#define VOLLEY_SIMD_OBJECTS_H

#include "kernel/kernels.h"
#include "lanes/lanes.h"

// LANES objects, a register for each number, with their scale applied.
typedef struct lane_objects {
    lanes rotation[3][3];
    lanes position[3], centre[3], half[3];
    lanes radius, size; // The size bounds its coordinates
    lanes contents;
    lane_mask fills_box; // It is a sphere, capsule or box
} lane_objects;

// In the same order of operations as the scalar reference.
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

// A squared distance is off by 5u of itself, or by underflow, and the squared radius by 3u. The bound is 32u.
ALWAYS_INLINE lanes squared_above(float radius) {
    return splat(radius * radius * (1 + 0x1p-19f) + 0x1p-120f);
}

ALWAYS_INLINE lane_verdict ball_node(const volley_vec3 *centre, float radius, uint32_t mask, const float_node *node) {
    lanes3 point = {splat(centre->x), splat(centre->y), splat(centre->z)}, zero = {splat(0), splat(0), splat(0)};
    lanes3 below = sub3(load_corner(node, 0), point), above = sub3(point, load_corner(node, 1));
    lanes3 nearest = max3(max3(below, above), zero), farthest = min3(below, above);
    lane_mask maybe = lane_without(lane_at_most(dot3(nearest, nearest), squared_above(radius)),
                                   lane_disjoint(lane_load(node->contents), splat_bits(mask)));
    lane_mask within = lane_less(dot3(farthest, farthest), splat(radius * radius * (1 - 0x1p-19f) - 0x1p-120f));
    return (lane_verdict){mask_bits(maybe), mask_bits(lane_and(maybe, within))};
}

// Each local coordinate is off by 21u of the offset's sum of magnitudes, 15 of them from the matrix, and by 4u of the
// size. The distance is off by the square root of 3 times that, and by 5u of itself. That is 42u, and the bound is 64u.
static lane_verdict ball_objects(const volley_vec3 *centre, float radius, const hot_data *const *objects) {
    lane_objects group = gather_objects(objects);
    lanes3 offset = {lane_sub(splat(centre->x), group.position[0]), lane_sub(splat(centre->y), group.position[1]),
                     lane_sub(splat(centre->z), group.position[2])};
    lanes squared = splat(0);
    UNROLLED
    for (int own = 0; own < 3; own++) {
        lanes along = dot3(offset, (lanes3){group.rotation[0][own], group.rotation[1][own], group.rotation[2][own]});
        lanes beyond = lane_max(lane_sub(lane_abs(lane_sub(along, group.centre[own])), group.half[own]), splat(0));
        squared = lane_add_product(squared, beyond, beyond);
    }
    lanes excess = lane_sub(lane_sqrt(squared), lane_add(group.radius, splat(radius)));
    lanes error_bound =
        lane_add_product(splat(0x1p-60f), lane_add(group.size, sum3(abs3(offset))), splat(2 * PLACE_PAD));
    return (lane_verdict){mask_bits(lane_at_most(excess, error_bound)),
                          mask_bits(lane_and(lane_less(excess, lane_negate(error_bound)), group.fills_box))};
}

ALWAYS_INLINE uint32_t pack(uint32_t *to, const uint32_t *children, uint32_t chosen) {
    return (uint32_t)append_lanes(to, 0, lane_and(lane_load(children), splat_bits(CHILD_INDEX)), chosen);
}

static void ball_leaves(const volley_vec3 *centre, float radius, uint32_t mask, const bvh *bvh,
                        const float_node *parent, uint32_t chosen, index_list *definite, index_list *candidates) {
    const volley_vec3 point = *centre;
    const float_node *leaves[WIDTH];
    lane_verdict verdicts[WIDTH];
    uint32_t count = 0;
    FOR_EACH_BIT (lane, chosen) {
        leaves[count] = bvh_node(bvh, parent->children[lane]);
        verdicts[count] = ball_node(&point, radius, mask, leaves[count]);
        count++;
    }
    index_list sure = *definite, unsure = *candidates;
    for (uint32_t i = 0; i < count; i++) {
        sure.count += pack(sure.indices + sure.count, leaves[i]->children, verdicts[i].definite);
        unsure.count +=
            pack(unsure.indices + unsure.count, leaves[i]->children, verdicts[i].maybe & ~verdicts[i].definite);
    }
    definite->count = sure.count;
    candidates->count = unsure.count;
}

// Sets a bit for each number; a number's place is then the count of bits below its own.
static void rank(const uint32_t *numbers, uint32_t count, uint32_t bound, uint16_t *ranks) {
    uint64_t words[MAX_RANKED / 64];
    uint16_t before[MAX_RANKED / 64];
    uint32_t word_count = (bound + 63) / 64, total = 0;
    memset(words, 0, word_count * sizeof *words);
    for (uint32_t i = 0; i < count; i++)
        words[numbers[i] / 64] |= 1ull << numbers[i] % 64;
    for (uint32_t word = 0; word < word_count; word++) {
        before[word] = (uint16_t)total;
        total += count_bits(words[word]);
    }
    for (uint32_t i = 0; i < count; i++)
        ranks[i] =
            (uint16_t)(before[numbers[i] / 64] + count_bits(words[numbers[i] / 64] & ((1ull << numbers[i] % 64) - 1)));
}

#endif
