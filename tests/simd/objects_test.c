// The margins of an object's box, and of the tests of balls and cones.
#include "aim.h"
#include <criterion/criterion.h>

// A box off its own origin, grown by a radius, in every lane. The vectors have the scale applied.
typedef struct placed {
    hot_data object;
    volley_shape shape;
    const hot_data *lanes[WIDTH];
    vec centre, half;
    double radius, size;
} placed;

static void place_any(generator *random, placed *self) {
    volley_ray ray = awkward_ray(random);
    self->object = awkward_object(random, &ray);
    if (one_in(random, 2))
        self->object.position = (volley_vec3){0, 0, 0};
    // One long axis gathers the rounding that the bound spreads over three.
    double size = exact_shot(&ray).size * some_share(random, 6);
    vec shape = one_in(random, 2) ? (vec){size, size / 64, size / 64} : all_axes(size);
    self->shape = (volley_shape){.radius = one_in(random, 4) ? (float)size : 0};
    self->shape.half_extents = narrow(product(shape, absolute(in_cube(random, 1))));
    self->shape.centre = narrow(product(shape, in_cube(random, 1)));
    self->object.shape = &self->shape;
    for (int lane = 0; lane < WIDTH; lane++)
        self->lanes[lane] = &self->object;
    vec scale = widen(self->object.scale);
    self->centre = product(widen(self->shape.centre), scale);
    self->half = product(widen(self->shape.half_extents), absolute(scale));
    self->radius = self->shape.radius * fabs(scale.x);
    self->size = self->radius + sum_of_magnitudes(self->centre) + sum_of_magnitudes(self->half) +
                 magnitude(widen(self->object.position));
}

// The point of the object that is farthest in a direction of unit length.
static vec farthest_point(const placed *self, vec direction) {
    vec corner = add(self->centre, product(self->half, signs_of(turned_back(self->object.rotation, direction))));
    return add(add_scaled(turned(self->object.rotation, corner), direction, self->radius),
               widen(self->object.position));
}

static void box_of_object(const probes *isa, generator *random, margin *margins) {
    placed self;
    place_any(random, &self);
    float_node boxes = {.children = {0}};
    isa->table->place(self.lanes, 1, &boxes);
    for (uint32_t row = 0; row < 6; row++) {
        double sign = row % 2 ? 1 : -1;
        double exact = component(farthest_point(&self, scaled(unit_axis(row / 2), sign)), row / 2);
        observe_allowance(margins, sign * (boxes.bounds[row][0] - exact) / (32 * U * self.size));
    }
}

Test(margin, box_of_an_object) {
    expect_margins(box_of_object, 1, 0.35);
}

static void ball_at_object(const probes *isa, generator *random, margin *margins) {
    placed self;
    place_any(random, &self);
    vec away = normalized(in_cube(random, 1));
    double distance = 16 * self.size * some_share(random, 12);
    volley_vec3 centre = narrow(add_scaled(farthest_point(&self, away), away, distance));
    vec offset = sub(widen(centre), widen(self.object.position));
    vec beyond = sub(absolute(sub(turned_back(self.object.rotation, offset), self.centre)), self.half);
    double exact = length(upper(beyond, all_axes(0))) - self.radius,
           bound = 64 * U * (self.size + sum_of_magnitudes(offset));
    float radius = (float)(exact + bound * between(random, -2, 2));
    lane_verdict verdict = isa->table->ball_objects(&centre, radius, self.lanes);
    observe(&margins[0], (exact - radius) / bound, !verdict.maybe);
    observe(&margins[1], (radius - exact) / bound, verdict.definite);
}

Test(margin, ball_against_an_object) {
    expect_margins(ball_at_object, 2, 0.2);
}

static float_node node_of(vec low, vec high) {
    aabb box = {.contents = 1};
    float_node made;
    to_floats(box.min, low);
    to_floats(box.max, high);
    node_clear(&made);
    node_set(&made, 0, &box);
    return made;
}

// The bound is on the squares of the distances.
static void ball_at_box(const probes *isa, generator *random, margin *margins) {
    volley_ray ray = awkward_ray(random);
    vec centre = widen(ray.start), corner = widen(ray.end);
    vec other = widen(narrow(add(corner, product(sub(corner, centre), absolute(in_cube(random, 1))))));
    float_node boxes = node_of(lower(corner, other), upper(corner, other));
    bool holds = one_in(random, 2);
    double distance = length(sub(holds ? other : corner, centre));
    float radius = (float)(distance * (1 + 32 * U * between(random, -1, 1)));
    double outside = (distance * distance / ((double)radius * radius) - 1) / (32 * U);
    lane_verdict verdict = isa->table->ball_node(&ray.start, radius, 1, &boxes);
    observe(&margins[holds], holds ? -outside : outside, holds ? verdict.definite : !verdict.maybe);
}

Test(margin, ball_against_a_box) {
    expect_margins(ball_at_box, 2, 0.25);
}
