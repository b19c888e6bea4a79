// The margins of a packet's frustum, against boxes and triangles.
#include "aim.h"
#include <criterion/criterion.h>

// A frustum, and three points around one of its moves. A box is their AABB.
typedef struct target {
    move_intervals moves;
    double size, length;
    vec corners[3];
} target;

static target any_target(generator *random) {
    target made;
    vec middle = in_cube(random, 1000 * some_share(random, 12));
    vec half = scaled(absolute(in_cube(random, 1)), magnitude(middle) * some_share(random, 10) / 4);
    to_floats(made.moves.origin, in_cube(random, magnitude(middle) * 64 * some_share(random, 12)));
    to_floats(made.moves.low, sub(middle, half));
    to_floats(made.moves.high, add(middle, half));
    made.size = magnitude(from_floats(made.moves.origin));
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
        *(bounds_away(self) < wanted ? &near : &far) = middle;
    }
}

static double least_corner(const target *self, uint32_t axis, double sign) {
    return min_d(min_d(sign * component(self->corners[0], axis), sign * component(self->corners[1], axis)),
                 sign * component(self->corners[2], axis));
}

// Each face of the box asks for gap <= time * rate + pads * (a share of the origin + time * a share of the move). The
// pads needed are least at an end of the move, or at a time when two faces need as many.
static double pads_from_box(const target *self) {
    double gaps[6], rates[6], least = INFINITY;
    for (uint32_t row = 0; row < 6; row++) {
        double sign = row % 2 ? -1 : 1;
        gaps[row] = least_corner(self, row / 2, sign) - sign * self->moves.origin[row / 2];
        rates[row] = row % 2 ? -self->moves.low[row / 2] : self->moves.high[row / 2];
    }
    for (int one = 0; one < 6; one++)
        for (int other = 0; other <= one; other++) {
            double time = one == other ? one % 2 : clamp((gaps[one] - gaps[other]) / (rates[one] - rates[other]), 0, 1);
            double most = -INFINITY;
            for (int row = 0; row < 6; row++)
                most = max_d(most, gaps[row] - time * rates[row]);
            least = min_d(least, most / (16 * U * (self->size + time * self->length)));
        }
    return least;
}

static void frustum_at_box(const probes *isa, generator *random, margin *margins) {
    target aimed = any_target(random);
    slide_out(random, &aimed, pads_from_box);
    node boxes = {.contents = {1}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        boxes.bounds[2 * axis][0] = (float)least_corner(&aimed, axis, 1);
        boxes.bounds[2 * axis + 1][0] = (float)-least_corner(&aimed, axis, -1);
    }
    observe(margins, pads_from_box(&aimed), !isa->frustum_crosses(&aimed.moves, &boxes));
}

Test(margin, frustum_beside_a_box) {
    expect_margins(frustum_at_box, 1, 0.3);
}

// The triangle is ruled out once the origin is off its plane, and all moves pass outside one side or stop short.
static double bounds_from_triangle(const target *self) {
    const vec origin = from_floats(self->moves.origin), *at = self->corners;
    double span = magnitude(sub(at[1], at[0])) + magnitude(sub(at[2], at[0]));
    double bound = 128 * U * span * (magnitude(sub(at[0], origin)) + span + self->size);
    double volume = dot(sub(at[0], origin), cross(sub(at[1], origin), sub(at[2], origin))), least = INFINITY, sum = 0;
    for (int side = 0; side < 3; side++) {
        vec normal = scaled(cross(sub(at[side], origin), sub(at[(side + 1) % 3], origin)), copysign(1, volume));
        double most = 16 * U * self->length * sum_of_magnitudes(normal); // The intervals are widened
        for (uint32_t axis = 0; axis < 3; axis++)
            most += max_d(component(normal, axis) * self->moves.low[axis],
                          component(normal, axis) * self->moves.high[axis]);
        least = min_d(least, most);
        sum += most;
    }
    return min_d(fabs(volume) / span, max_d(-least / self->length, (fabs(volume) - sum) / (span + 3 * self->length))) /
           bound;
}

static void frustum_at_triangle(const probes *isa, generator *random, margin *margins) {
    target aimed = any_target(random);
    slide_out(random, &aimed, bounds_from_triangle);
    const quad_block block = block_of(aimed.corners);
    observe(margins, bounds_from_triangle(&aimed), !isa->frustum_may_hit(&aimed.moves, &block));
}

Test(margin, frustum_beside_a_triangle) {
    expect_margins(frustum_at_triangle, 1, 0.1);
}
