// The margins of a packet's frustum against boxes.
#include "aim.h"
#include <criterion/criterion.h>

// A frustum, and three points around one of its moves. A box is their AABB.
typedef struct target {
    struct {
        float origin[3], low[3], high[3];
    } moves;
    double length;
    vec corners[3];
} target;

static target any_target(generator *random) {
    target made;
    vec middle = in_cube(random, 1000 * some_share(random, 12));
    vec half = scaled(absolute(in_cube(random, 1)), magnitude(middle) * some_share(random, 10) / 4);
    to_floats(made.moves.origin, in_cube(random, magnitude(middle) * 64 * some_share(random, 12)));
    to_floats(made.moves.low, sub(middle, half));
    to_floats(made.moves.high, add(middle, half));
    made.length = max_d(magnitude(from_floats(made.moves.low)), magnitude(from_floats(made.moves.high)));
    vec centre = add_scaled(from_floats(made.moves.origin), middle, between(random, 0.3, 1));
    vec first = in_cube(random, made.length * some_share(random, 4) / 4), second = in_cube(random, magnitude(first));
    made.corners[0] = add(centre, first);
    made.corners[1] = add(centre, second);
    made.corners[2] = sub(centre, add(first, second));
    return made;
}

// Slides the points out of the frustum, to between 0 and 2 bounds from it, and rounds them.
static void slide_out(generator *random, target *self, double (*bounds_away)(const target *)) {
    const target inside = *self;
    const vec way = in_cube(random, 8 * self->length);
    double wanted = between(random, 0, 2), near = 0, far = 1;
    for (int step = 0; step < 28; step++) {
        double middle = (near + far) / 2;
        for (int i = 0; i < 3; i++)
            self->corners[i] = widen(narrow(add_scaled(inside.corners[i], way, middle)));
        if (bounds_away(self) < wanted)
            near = middle;
        else
            far = middle;
    }
}

static double least_corner(const target *self, uint32_t axis, double sign) {
    return min_d(min_d(sign * component(self->corners[0], axis), sign * component(self->corners[1], axis)),
                 sign * component(self->corners[2], axis));
}

// Each face of the box is as far out as its own pad, which has a share of the origin and one of the move.
static double pads_from_box(const target *self) {
    double first[6], last[6];
    for (uint32_t row = 0; row < 6; row++) {
        const double sign = row % 2 ? -1 : 1, origin = self->moves.origin[row / 2];
        const double rate = row % 2 ? -self->moves.low[row / 2] : self->moves.high[row / 2];
        const double pad = 18 * U * fabs(origin) + 16 * U * fabs(rate);
        first[row] = (least_corner(self, row / 2, sign) - sign * origin) / pad;
        last[row] = first[row] - rate / pad;
    }
    return least_height(first, last, 6);
}

static void frustum_at_box(const probes *isa, generator *random, margin *margins) {
    target aimed = any_target(random);
    slide_out(random, &aimed, pads_from_box);
    float_node boxes = {.contents = {1}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        boxes.bounds[2 * axis][0] = (float)least_corner(&aimed, axis, 1);
        boxes.bounds[2 * axis + 1][0] = (float)-least_corner(&aimed, axis, -1);
    }
    const four origin = four_of_vec(from_floats(aimed.moves.origin));
    const moving_box highest = moving_point(origin, four_of_vec(from_floats(aimed.moves.high)), 0),
                     lowest = moving_point(origin, four_of_vec(from_floats(aimed.moves.low)), 0);
    observe(margins, pads_from_box(&aimed), !isa->frustum(&highest, &lowest, &boxes));
}

Test(margin, frustum_beside_a_box) {
    expect_margins(frustum_at_box, 1, 0.3);
}
