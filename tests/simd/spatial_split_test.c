// The margin of the boxes around the parts of a triangle that a spatial split cuts.
#include "aim.h"
#include "bvh/split.h"
#include <criterion/criterion.h>

// Each part's box must hold the corners on its side, and where the sides cross the plane.
static void cut_triangle(const probes *isa, generator *random, margin *margins) {
    (void)isa;
    const vec centre = in_cube(random, 1000 * some_share(random, 12));
    vec corners[3];
    for (int i = 0; i < 3; i++)
        corners[i] = add(centre, in_cube(random, 100));
    quad whole = lone_quad(corners);
    const aabb all = aabb_of_box4(box_of_quad(&whole), QUAD_CHILD, 1);
    aabb parts[2] = {all};
    _Atomic uint32_t cuts = 0;
    _Alignas(CACHE_LINE) line lines[1];
    halves made;
    memcpy(lines, &whole, sizeof whole);
    if (!vl_split_reference(&(leaf_source){{1, 1, 1}, lines, &cuts}, parts, 0, &made))
        return;
    const double reach = max_d(max_d(magnitude(corners[0]), magnitude(corners[1])), magnitude(corners[2]));
    uint32_t across = 0, cut_count = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (fabs(parts[0].max[axis] - (all.min[axis] + all.max[axis]) / 2.0) < 64 * U * reach) {
            across = axis;
            cut_count++;
        }
    const double plane = (all.min[across] + all.max[across]) / 2;
    for (uint32_t axis = 0; axis < 3 && cut_count == 1; axis++) {
        double high = -INFINITY;
        for (int i = 0; i < 3; i++) {
            const vec from = corners[i], to = corners[(i + 1) % 3];
            const double share = (plane - component(from, across)) / component(sub(to, from), across);
            if (component(from, across) <= plane)
                high = max_d(high, component(from, axis));
            if (share > 0 && share < 1)
                high = max_d(high, component(add_scaled(from, sub(to, from), share), axis));
        }
        // A part is never larger than the whole.
        if (parts[0].max[axis] < all.max[axis])
            observe_allowance(margins, (parts[0].max[axis] - high) / (32 * U * reach));
    }
}

Test(margin, parts_of_a_cut_triangle) {
    expect_margins(cut_triangle, 1, 0.3);
}
