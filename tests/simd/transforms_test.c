// The margins of taking a ray into an object's space, and of the test against the object's own sphere, capsule or box.
#include "aim.h"
#include "checks.h"

// The margin is what the true drift leaves of the 64u that a rotated ray is allowed.
static void vector_into_object(const probes *isa, generator *random, margin *margins) {
    const volley_ray ray = awkward_ray(random);
    const hot_data object = awkward_object(random, &ray);
    const vec exact = turned_back(object.rotation, widen(ray.end));
    const vec drift = sub(widen(isa->unrotate(&object, (const float[3]){ray.end.x, ray.end.y, ray.end.z})), exact);
    observe_allowance(margins, 1 - magnitude(drift) / (64 * U * magnitude(widen(ray.end))));
}

Test(margin, drift_of_a_rotation) {
    expect_margins(vector_into_object, 1, 0.3);
}

// An uneven scale magnifies the drift of a ray's direction, until the front of a large triangle can look like its back.
Test(margin, a_grazing_ray_hits_the_front_of_a_flattened_mesh, .init = open_world, .fini = close_world) {
    const volley_vec3 corners[3] = {{-1e6f, -1e6f, 0}, {1e6f, -1e6f, 0}, {0, 1e6f, 0}};
    const volley_quat rotation = {-0.2f, 0.6f, 0.7f, -0.1f};
    add_mesh(corners, 1, OBJECT(.rotation = rotation, .scale = {1, 1, 0x1p-12f}));
    generator random = {1};
    enum { RAYS = 256 }; // Enough to be transformed across lanes
    volley_ray rays[RAYS];
    uint8_t outcomes[RAYS];
    for (int i = 0; i < RAYS; i++) {
        vec along = turned(rotation, square_to(&random, unit_axis(2)));
        rays[i] = (volley_ray){
            .start = narrow(scaled(along, 0.7)), .end = narrow(negated(along)), .filter.flags = VOLLEY_CULL_BACK_FACES};
    }
    volley_query query = volley_any_rays(rays, RAYS, outcomes);
    MUST(volley_run(view, &query));
    for (int i = 0; i < RAYS; i++) {
        bool hits =
            turned_back(rotation, widen(rays[i].start)).z > 0 && turned_back(rotation, widen(rays[i].end)).z < 0;
        cr_assert_eq(outcomes[i], hits ? VOLLEY_HIT : VOLLEY_CLEAR, "ray %d", i);
    }
}

// ---- Convex shapes

typedef struct convex_trial {
    volley_ray ray;
    shot world;
    volley_shape shape;
    hot_data object;
    vec half; // With the scale, as is the radius
    double radius;
} convex_trial;

static void begin_convex(generator *random, vec half, double radius, convex_trial *self) {
    self->ray = awkward_ray(random);
    self->world = exact_shot(&self->ray);
    self->object = awkward_object(random, &self->ray);
    if (radius > 0)
        self->object.scale = narrow(all_axes(self->object.scale.x));
    double size = magnitude(self->world.move) * some_share(random, 6);
    self->shape = (volley_shape){.radius = (float)(radius * size), .half_extents = narrow(scaled(half, size))};
    self->object.shape = &self->shape;
    self->half = product(widen(self->shape.half_extents), absolute(widen(self->object.scale)));
    self->radius = self->shape.radius * fabs((double)self->object.scale.x);
}

static double convex_pad(const convex_trial *self, vec position) {
    return 64 * U *
           (4 * (magnitude(sub(self->world.from, position)) + magnitude(self->world.move)) + self->world.size / 4 +
            2 * (magnitude(self->half) + self->radius));
}

// Moves the object a few pads either way from where it touches, and gives the ray in its space.
static shot settle(generator *random, convex_trial *self, vec touching, vec away) {
    self->object.position = narrow(add_scaled(touching, away, convex_pad(self, touching) * between(random, -4, 4)));
    return (shot){.from = turned_back(self->object.rotation, sub(self->world.from, widen(self->object.position))),
                  .move = turned_back(self->object.rotation, self->world.move)};
}

// The kernel may start to decide anywhere from `least_pads` to `most_pads` away.
static void judge(const probes *isa, const convex_trial *self, double height, double least_pads, double most_pads,
                  margin *margins) {
    lane_verdict verdict = isa->convex(&self->ray, &self->object);
    double outside = height / convex_pad(self, widen(self->object.position));
    observe(&margins[0], outside / (verdict.maybe ? most_pads : least_pads), !verdict.maybe);
    observe(&margins[1], -outside / (verdict.definite ? least_pads : most_pads), verdict.definite);
}

static void ray_at_box(const probes *isa, generator *random, margin *margins) {
    convex_trial self;
    begin_convex(random, add(all_axes(1), in_cube(random, 0.9)), 0, &self);
    touch at = any_touch(random, &self.world);
    volley_quat rotation = self.object.rotation;
    vec outward = signs_of(turned_back(rotation, at.away));
    shot local =
        settle(random, &self, add(at.point, turned(rotation, product(outward, self.half))), turned(rotation, outward));
    judge(isa, &self, height_above_box(local.from, local.move, negated(self.half), self.half), 1, 1, margins);
}

Test(margin, convex_box) {
    expect_margins(ray_at_box, 2, 0.15);
}

// The ray ends near the plane that is square to it, and that touches a rounded box.
static void ray_level_with_box(const probes *isa, generator *random, margin *margins) {
    convex_trial self;
    begin_convex(random, add(all_axes(1), in_cube(random, 0.9)), random_below(random, 2), &self);
    const vec ahead = normalized(self.world.move), end = add(self.world.from, self.world.move);
    const double reach = dot(absolute(turned_back(self.object.rotation, ahead)), self.half) + self.radius;
    const vec touching = add_scaled(end, ahead, reach);
    self.object.position = narrow(add_scaled(touching, ahead, convex_pad(&self, touching) * between(random, 0, 8)));
    const vec position = widen(self.object.position);
    observe(margins, (dot(sub(position, end), ahead) - reach) / (4 * convex_pad(&self, position)),
            isa->level_with(&self.ray, &self.object) > 1);
}

Test(margin, coming_level_with_a_body) {
    expect_margins(ray_level_with_box, 1, 0.15);
}

static double distance_from_axis(const shot *local, double time, double half_length) {
    vec point = add_scaled(local->from, local->move, time);
    point.z -= clamp(point.z, -half_length, half_length);
    return length(point);
}

// The distance is convex in time, so a ternary search finds its least.
static double height_above_capsule(const convex_trial *self, const shot *local) {
    double low = 0, high = 1;
    for (int step = 0; step < 50; step++) {
        double first = (2 * low + high) / 3, second = (low + 2 * high) / 3;
        if (distance_from_axis(local, first, self->half.z) < distance_from_axis(local, second, self->half.z))
            high = second;
        else
            low = first;
    }
    return distance_from_axis(local, low, self->half.z) - self->radius;
}

// A ball has twice the pad. Near its equator the endless cylinder, which has one, may decide first.
static void ray_at_ball(const probes *isa, generator *random, margin *margins) {
    convex_trial self;
    begin_convex(random, (vec){0, 0, random_below(random, 2)}, 1, &self);
    touch at = any_touch(random, &self.world);
    vec axis = turned(self.object.rotation, unit_axis(2));
    vec ball = add_scaled(at.point, at.away, self.radius);
    shot local = settle(random, &self, add_scaled(ball, axis, copysign(self.half.z, dot(axis, at.away))), at.away);
    judge(isa, &self, height_above_capsule(&self, &local), fabs(dot(axis, at.away)) < 0.3 ? 1 : 2, 2, margins);
}

Test(margin, convex_ball) {
    expect_margins(ray_at_ball, 2, 0.15);
}

static void ray_at_cylinder(const probes *isa, generator *random, margin *margins) {
    convex_trial self;
    begin_convex(random, (vec){0, 0, 4}, 1, &self);
    vec axis = turned(self.object.rotation, unit_axis(2)), away = normalized(cross(axis, self.world.move));
    vec point = add_scaled(self.world.from, self.world.move, between(random, 0, 1));
    shot local = settle(random, &self, add_scaled(point, away, self.radius), away);
    judge(isa, &self, height_above_capsule(&self, &local), 1, 1, margins);
}

Test(margin, convex_cylinder) {
    expect_margins(ray_at_cylinder, 2, 0.15);
}
