// The frustum's tests have the same names as a ray's, so they are compiled apart, once for each instruction set.
#include "probes.h"
#include "simd/frustum.h"

bool FOR_THIS_ISA(probe_frustum)(const moving_box *highest, const moving_box *lowest, const float_node *boxes) {
    float times[WIDTH];
    const frustum moves = {*highest, *lowest};
    const box_test test = aim_at_boxes(&moves, INFINITY);
    const held_test held = hold(&test);
    return cross_float_node(&held, boxes, UINT32_MAX, 0, 1, times) & 1;
}
