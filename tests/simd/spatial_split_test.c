// The margin of the boxes around the parts of a triangle that a spatial split cuts.
#include "aim.h"
#include "bvh/spatial_split.h"
#include <criterion/criterion.h>

// The first corner is alone below the plane, so its part ends where the two sides from it cross.
static void cut_triangle(const probes *isa, generator *random, margin *margins) {
    (void)isa;
    const vec centre = in_cube(random, 1000 * some_share(random, 12));
    spatial_split split = {random_below(random, 3)};
    split.position = (float)component(centre, split.axis);
    quad whole = {.contents = 1};
    double reach = 0;
    for (int i = 0; i < 3; i++) {
        to_floats(whole.corners[i], add(centre, in_cube(random, 100)));
        whole.corners[i][split.axis] = split.position + (float)((i ? 1 : -1) * between(random, 1, 100));
        reach = max_d(reach, magnitude(from_floats(whole.corners[i])));
    }
    memcpy(whole.corners[3], whole.corners[0], sizeof whole.corners[0]);
    const aabb reference = quad_aabb(&whole);
    vl_price_spatial_split(&whole, &reference, 1, 1, &split);
    for (uint32_t axis = 0; axis < 3; axis++) {
        double from = whole.corners[0][axis], below = whole.corners[0][split.axis], high = from;
        for (int i = 1; i < 3; i++)
            high = max_d(high, from + (whole.corners[i][axis] - from) * (split.position - below) /
                                          (whole.corners[i][split.axis] - below));
        // A part is never larger than the whole.
        if (split.sides.bounds[0].high[axis] < reference.max[axis])
            observe_allowance(margins, (split.sides.bounds[0].high[axis] - high) / (32 * U * reach));
    }
}

Test(margin, parts_of_a_cut_triangle) {
    expect_margins(cut_triangle, 1, 0.3);
}
