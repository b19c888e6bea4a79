// A frustum against eight boxes, under the names that the single walk uses. It is all the moves from one origin whose
// coordinates lie in three intervals (Reshetov, Soupikov and Hurley, 2005; Boulos, Wald and Shirley, 2006).
#ifndef VOLLEY_SIMD_FRUSTUM_H
#define VOLLEY_SIMD_FRUSTUM_H

#include "simd/slabs.h"

enum { FRUSTUM_RAYS = 4 * LANES };

// A box's low planes are reached by the highest move, and its high planes by the lowest.
typedef struct frustum {
    moving_box highest, lowest;
    _Alignas(CACHE_LINE) float moves[3][FRUSTUM_RAYS]; // Of the rays within it
    const float *limits;                               // The latest times that matter to them
    size_t count;
    bool is_one_way; // They all go the same way on each axis, and none is nearly still on it
} frustum;

// For each row of planes: it is crossed at plane * inverse + offset. The cap is infinite, and positive if the frustum
// enters there.
typedef struct box_test {
    float inverse[2][4], offset[2][4], cap[2][4];
    const frustum *of;
    const tree *in;
} box_test;

ALWAYS_INLINE box_test test_of_slabs(slabs highest, slabs lowest, const frustum *of, const tree *in) {
    box_test made = {.of = of, .in = in};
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

typedef const box_test *held_test;
#define hold(test) (test)

ALWAYS_INLINE box_test aim_at_boxes(const frustum *self, float reach) {
    return test_of_slabs(slabs_for_boxes(&self->highest, reach), slabs_for_boxes(&self->lowest, reach), self, NULL);
}

ALWAYS_INLINE box_test aim_at_tree(const frustum *self, const tree *in) {
    return test_of_slabs(slabs_for_tree(&self->highest, in), slabs_for_tree(&self->lowest, in), self, in);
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

// Boxes that are many to a frustum are small, and mostly lie between its rays or behind what those have hit.
enum { MANY_BOXES = 4 };

// Going from the frustum's time to a ray's takes 7 roundings.
#define RAY_TIME_PAD 0x1p-20f

// Keeps those of the lanes that some ray crosses.
static NEVER_INLINE uint32_t cross_by_rays(const box_test *self, const node *at, uint32_t crossed, float times[WIDTH]) {
    const frustum *rays = self->of;
    float distances[6][WIDTH]; // To the planes by which boxes are entered and left, axis by axis
    UNROLLED
    for (size_t row = 0; row < 6; row++) {
        const size_t axis = row / 2, high = row % 2 ^ (self->cap[0][axis] < 0);
        const lanes time = lane_add_product(splat(self->offset[high][axis]), node_planes(at, axis, 2 * high),
                                            splat(self->inverse[high][axis]));
        lane_store(distances[row], lane_mul(time, splat(self->in->cell[axis] / self->inverse[high][axis] *
                                                        (row % 2 ? 1 + RAY_TIME_PAD : 1 - RAY_TIME_PAD))));
    }
    float inverses[3][FRUSTUM_RAYS];
    for (size_t first = 0; first < rays->count; first += LANES) {
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++)
            lane_store(inverses[axis] + first, lane_div(splat(1), lane_load(rays->moves[axis] + first)));
    }
    FOR_EACH_BIT (lane, crossed) {
        lane_mask all_miss = splat_bits(UINT32_MAX);
        for (size_t pair = 0; pair < rays->count; pair += 2 * (size_t)LANES) {
            UNROLLED
            for (size_t first = pair; first < pair + 2 * (size_t)LANES; first += LANES) {
                lane_spans spans = {splat(0), lane_load(rays->limits + first)};
                UNROLLED
                for (size_t axis = 0; axis < 3; axis++) {
                    const lanes inverse = lane_load(inverses[axis] + first);
                    spans.enter = lane_max(spans.enter, lane_mul(splat(distances[2 * axis][lane]), inverse));
                    spans.leave = lane_min(spans.leave, lane_mul(splat(distances[2 * axis + 1][lane]), inverse));
                }
                all_miss = lane_and(all_miss, lane_less(spans.leave, spans.enter));
            }
        }
        crossed ^= (uint32_t)(mask_bits(all_miss) == ALL_LANES) << lane;
    }
    lane_store(times, lane_or(lane_load(times), lanes_not_in(crossed)));
    return crossed;
}

ALWAYS_INLINE uint32_t cross_node(const held_test *held, const node *at, uint32_t classes, float t_max,
                                  float times[WIDTH]) {
    const box_test *self = *held;
    lanes bounds[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        bounds[row] = node_planes(at, row / 2, 2 * (row % 2));
    const uint32_t crossed = crossed_lanes(frustum_spans(self, bounds, t_max),
                                           lane_disjoint(lane_load(at->children), splat_bits(classes)), times);
    return count_lanes(crossed) >= MANY_BOXES && self->of->is_one_way ? cross_by_rays(self, at, crossed, times)
                                                                      : crossed;
}

ALWAYS_INLINE uint32_t cross_float_node(const held_test *held, const float_node *at, uint32_t mask, uint32_t skipped,
                                        float t_max, float times[WIDTH]) {
    lanes bounds[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        bounds[row] = lane_load(at->bounds[row]);
    return crossed_lanes(frustum_spans(*held, bounds, t_max), left_out_of(at, mask, skipped), times);
}

// The coordinates have the bits that sample_at gives.
ALWAYS_INLINE uint32_t cross_cells(const box_test *self, const heightfield *grid, grid_point first, float t_max,
                                   float times[PATCH_CELLS]) {
    const patch_heights heights = heights_of_patch(samples_of_patch(grid, first), splat(1));
    uint32_t crossed = 0;
    UNROLLED
    for (size_t part = 0; part < PATCH_PARTS; part++) {
        lanes bounds[6] = {[4] = heights.low[part], heights.high[part]};
        UNROLLED
        for (size_t high = 0; high < 2; high++) {
            bounds[high] = lane_mul(lane_add(splat((float)first.i), patch_columns(high)), splat(grid->spacing_x));
            bounds[2 + high] =
                lane_mul(lane_add(splat((float)first.j), patch_rows(part + high)), splat(grid->spacing_y));
        }
        crossed |= crossed_lanes(frustum_spans(self, bounds, t_max), splat_bits(0), times + part * LANES)
                   << part * LANES;
    }
    return crossed;
}

#endif
