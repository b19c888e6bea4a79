// The slab test of Kay and Kajiya: one move against eight boxes. kernel/traversal_ray.h has its error bounds.
#ifndef VOLLEY_SIMD_SLABS_H
#define VOLLEY_SIMD_SLABS_H

#include "kernel/traversal_ray.h"
#include "simd/heightfields.h"

// When the move is within each box.
typedef struct lane_spans {
    lanes enter, leave;
} lane_spans;

// `planes` has the rows by which the boxes are entered and left, axis by axis. Neither bound may be negative.
ALWAYS_INLINE lane_spans cross_planes(const lanes planes[6], const lanes inverse[3], const lanes offsets[6],
                                      lanes earliest, lanes latest) {
    lanes times[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        times[row] = lane_add_product(offsets[row], planes[row], inverse[row / 2]);
    return (lane_spans){lane_later(lane_later(times[0], earliest), lane_later(times[2], times[4])),
                        lane_earlier(lane_earlier(times[1], latest), lane_earlier(times[3], times[5]))};
}

// A load that is 0 or 2 bytes into a row has the low or the high planes in the low halves of its words.
ALWAYS_INLINE lanes node_planes(const node *at, size_t axis, size_t bytes) {
    return lane_join_halves(lane_load_at((const char *)at + bytes, axis * sizeof at->planes[0]), splat(PLANE_BIAS));
}

// The same two numbers choose a float node's row.
ALWAYS_INLINE lanes float_node_planes(const float_node *at, size_t axis, size_t bytes) {
    return lane_load((const char *)at + (4 * axis + bytes) * (sizeof at->bounds[0] / 2));
}

// The times at a patch's columns and rows are steps from those at its corner. That takes 4u M more of the pad. A step
// in height is one unit.
typedef struct patch_slabs {
    lanes near[3], far[3], step[3];
    uint32_t backward[2]; // 0 or 1
} patch_slabs;

ALWAYS_INLINE void cross_patch(patch_samples samples, const patch_slabs *test, lanes earliest, lanes latest,
                               lane_spans spans[PATCH_PARTS]) {
    const lanes *near = test->near, *far = test->far, *step = test->step;
    const size_t left = test->backward[0], down = test->backward[1];
    const patch_heights heights = heights_of_patch(samples, step[2]);
    earliest = lane_later(earliest, lane_add_product(near[0], patch_columns(left), step[0]));
    latest = lane_earlier(latest, lane_add_product(far[0], patch_columns(1 - left), step[0]));
    UNROLLED
    for (size_t part = 0; part < PATCH_PARTS; part++) {
        const lanes enter = lane_add_product(near[1], patch_rows(part + down), step[1]),
                    leave = lane_add_product(far[1], patch_rows(part + 1 - down), step[1]);
        spans[part] = (lane_spans){lane_later(lane_later(earliest, enter), lane_add(heights.low[part], near[2])),
                                   lane_earlier(lane_earlier(latest, leave), lane_add(heights.high[part], far[2]))};
    }
}

// Returns the lanes that are crossed and not `left_out`, and writes their entry times. The others get all bits set.
ALWAYS_INLINE uint32_t crossed_lanes(lane_spans spans, lane_mask left_out, float times[WIDTH]) {
    const lane_mask missed = lane_or(lane_before(spans.leave, spans.enter), left_out);
    lane_store(times, lane_or(spans.enter, missed));
    return mask_bits(missed) ^ ALL_LANES;
}

// The lanes that have none of the mask's contents, or any of the `skipped` bits of a child.
ALWAYS_INLINE lane_mask left_out_of(const float_node *at, uint32_t mask, uint32_t skipped) {
    return lane_or(lane_disjoint(lane_load(at->contents), splat_bits(mask)),
                   lane_less_bits(splat_bits(0), lane_and(lane_load(at->children), splat_bits(skipped))));
}

#endif
