// A frustum against eight boxes, under the names that the single walk uses. It is all the moves from one origin whose
// coordinates lie in three intervals (Reshetov, Soupikov and Hurley, 2005; Boulos, Wald and Shirley, 2006).
#ifndef VOLLEY_SIMD_FRUSTUM_H
#define VOLLEY_SIMD_FRUSTUM_H

#include "simd/slabs.h"

// A box's low planes are reached by the highest move, and its high planes by the lowest.
typedef struct frustum {
    moving_box highest, lowest;
} frustum;

// For each row of planes: it is crossed at plane * inverse + offset. The cap is infinite, and positive if the frustum
// enters there.
typedef struct box_test {
    float inverse[2][4], offset[2][4], cap[2][4];
} box_test;

ALWAYS_INLINE box_test test_of_slabs(slabs highest, slabs lowest) {
    box_test made;
    UNROLLED
    for (int high = 0; high < 2; high++) {
        const slabs *own = high ? &lowest : &highest;
        const four inverse = four_load(own->inverse), zero = four_splat(0),
                   enters = high ? four_less(inverse, zero) : four_less(zero, inverse);
        four_store(made.inverse[high], inverse);
        four_store(made.offset[high], four_select(enters, four_load(own->near), four_load(own->far)));
        four_store(made.cap[high], four_select(enters, four_splat(INFINITY), four_splat(-INFINITY)));
    }
    return made;
}

typedef box_test held_test;
#define hold(test) (*(test))

ALWAYS_INLINE void aim_at_boxes(box_test *made, const frustum *self, float reach) {
    *made = test_of_slabs(slabs_for_boxes(&self->highest, reach), slabs_for_boxes(&self->lowest, reach));
}

ALWAYS_INLINE void aim_at_tree(box_test *made, const frustum *self, const tree *in) {
    *made = test_of_slabs(slabs_for_tree(&self->highest, in), slabs_for_tree(&self->lowest, in));
}

ALWAYS_INLINE lane_spans frustum_spans(const box_test *self, const lanes bounds[6], float t_max) {
    lane_spans spans = {splat(0), splat(t_max)};
    UNROLLED
    for (size_t row = 0; row < 6; row++) {
        const size_t high = row % 2, axis = row / 2;
        const lanes time =
            lane_add_product(splat(self->offset[high][axis]), bounds[row], splat(self->inverse[high][axis]));
        spans.enter = lane_max(spans.enter, lane_min(time, splat(self->cap[high][axis])));
        spans.leave = lane_min(spans.leave, lane_max(time, splat(self->cap[high][axis])));
    }
    return spans;
}

ALWAYS_INLINE uint32_t cross_node(const box_test *self, const node *at, uint32_t classes, float t_max,
                                  float times[WIDTH]) {
    lanes bounds[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        bounds[row] = node_planes(at, row / 2, 2 * (row % 2));
    return crossed_lanes(frustum_spans(self, bounds, t_max),
                         lane_disjoint(lane_load(at->children), splat_bits(classes)), times);
}

ALWAYS_INLINE uint32_t cross_float_node(const box_test *self, const float_node *at, uint32_t mask, uint32_t skipped,
                                        float t_max, float times[WIDTH]) {
    lanes bounds[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        bounds[row] = lane_load(at->bounds[row]);
    return crossed_lanes(frustum_spans(self, bounds, t_max), left_out_of(at, mask, skipped), times);
}

// The coordinates have the bits that sample_at gives.
ALWAYS_INLINE uint32_t cross_cells(const box_test *self, const heightfield *grid, grid_point first, float t_max,
                                   float times[PATCH_CELLS]) {
    const patch_heights heights = heights_of_patch(grid, first);
    uint32_t crossed = 0;
    UNROLLED
    for (size_t part = 0; part < PATCH_PARTS; part++) {
        lanes bounds[6] = {[4] = heights.low[part], heights.high[part]};
        UNROLLED
        for (size_t high = 0; high < 2; high++) {
            bounds[high] = lane_mul(lane_add(splat((float)first.i), patch_columns(high)), splat(grid->spacing_x));
            bounds[2 + high] =
                lane_mul(lane_add(splat((float)first.j), patch_rows(2 * part + high)), splat(grid->spacing_y));
        }
        crossed |= crossed_lanes(frustum_spans(self, bounds, t_max), splat_bits(0), times + part * LANES)
                   << part * LANES;
    }
    return crossed;
}

#endif
