// What the single walk of a ray, a volume or a point needs of the kernels.
#ifndef VOLLEY_SIMD_WALK_KERNELS_H
#define VOLLEY_SIMD_WALK_KERNELS_H

#include "simd/slabs.h"
#include "simd/sweeps.h"

typedef slabs box_test;
#define aim_at_boxes slabs_for_boxes
#define aim_at_tree slabs_for_tree

// The slabs in every lane, and where a node has the planes by which they are entered and left.
typedef struct held_test {
    lanes inverse[3], offsets[6];
    const size_t *rows;
} held_test;

ALWAYS_INLINE held_test hold(const box_test *test) {
    static const size_t rows[8][8] = {{0, 2, 32, 34, 64, 66}, {2, 0, 32, 34, 64, 66}, {0, 2, 34, 32, 64, 66},
                                      {2, 0, 34, 32, 64, 66}, {0, 2, 32, 34, 66, 64}, {2, 0, 32, 34, 66, 64},
                                      {0, 2, 34, 32, 66, 64}, {2, 0, 34, 32, 66, 64}};
    held_test made = {.rows = rows[test->backward]};
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        made.inverse[axis] = splat(test->inverse[axis]);
        made.offsets[2 * axis] = splat(test->near[axis]);
        made.offsets[2 * axis + 1] = splat(test->far[axis]);
    }
    return made;
}

ALWAYS_INLINE uint32_t cross_node(const held_test *test, const node *at, uint32_t classes, float t_max,
                                  float times[WIDTH]) {
    lanes planes[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        planes[row] = node_planes(at, 0, test->rows[row]);
    return crossed_lanes(
        cross_planes(planes, test->inverse, test->offsets, splat(0), splat(t_max)),
        classes == CLASS_BITS ? splat_bits(0) : lane_disjoint(lane_load(at->children), splat_bits(classes)), times);
}

ALWAYS_INLINE uint32_t cross_float_node(const held_test *test, const float_node *at, uint32_t mask, uint32_t skipped,
                                        float t_max, float times[WIDTH]) {
    lanes planes[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        planes[row] = float_node_planes(at, row / 2, test->rows[row] % 4);
    return crossed_lanes(cross_planes(planes, test->inverse, test->offsets, splat(0), splat(t_max)),
                         left_out_of(at, mask, skipped), times);
}

ALWAYS_INLINE uint32_t cross_cells(const box_test *test, const heightfield *grid, grid_point first, float t_max,
                                   float times[PATCH_CELLS]) {
    lane_spans spans[PATCH_PARTS];
    uint32_t crossed = 0;
    const float sides[3] = {grid->spacing_x, grid->spacing_y, 1},
                corner[3] = {(float)first.i * sides[0], (float)first.j * sides[1], 0};
    patch_slabs aimed = {.backward = {test->backward & 1, test->backward >> 1 & 1}};
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        aimed.near[axis] = splat(test->near[axis] + corner[axis] * test->inverse[axis]);
        aimed.far[axis] = splat(test->far[axis] + corner[axis] * test->inverse[axis]);
        aimed.step[axis] = splat(sides[axis] * test->inverse[axis]);
    }
    cross_patch(samples_of_patch(grid, first), &aimed, splat(0), splat(t_max), spans);
    UNROLLED
    for (size_t part = 0; part < PATCH_PARTS; part++)
        crossed |= crossed_lanes(spans[part], splat_bits(0), times + part * LANES) << part * LANES;
    return crossed;
}

// For a bare ray: MISSES_SOLID, or a face with SOLE_FACE, or else 0.
ALWAYS_INLINE uint32_t find_entry_face(const moving_box *moving, const solid_leaf *solid, float t_max) {
    float origin[4], move[4];
    four_store(origin, moving->origin);
    four_store(move, moving->move);
    const float pad =
        solid_pad(four_first(four_most(four_abs(moving->origin))), four_first(four_most(moving->growth)), solid);
    uint32_t face;
    float times[4];
    four_store(times, clip_by_solid(origin, move, pad, 1, solid, &face));
    if (max_f(times[MAY_ENTER], 0) > min_f(-times[MAY_LEAVE], t_max))
        return MISSES_SOLID;
    return times[MAY_ENTER] > 0 && times[IS_IN] < min_f(-times[IS_STILL_IN], 1) && (face & SOLE_FACE) ? face : 0;
}

#endif
