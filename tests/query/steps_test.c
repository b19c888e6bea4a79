// Where a character can go depends on the geometry, and not on its speed, its tick rate or its distance from the
// origin.
#include "characters.h"

TestSuite(steps, .init = open_world, .fini = close_world);

static float one_of(generator *random, const float *values, uint32_t count) {
    return values[random_below(random, count)];
}
#define ONE_OF(random, ...)                                                                                            \
    one_of(random, (const float[]){__VA_ARGS__}, sizeof(const float[]){__VA_ARGS__} / sizeof(float))

// A convex outline in x and z, counter-clockwise, which is drawn out along y.
typedef struct profile {
    float corners[16][2];
    uint32_t count;
} profile;

static void add_corner(profile *self, float x, float z) {
    self->corners[self->count][0] = x;
    self->corners[self->count++][1] = z;
}

static void add_prism(const profile *outline, volley_vec3 at, bool as_mesh) {
    volley_vec3 points[6 * 16];
    for (uint32_t i = 0; i < 6 * outline->count; i++) {
        static const uint32_t next[6] = {0, 1, 1, 0, 1, 0}, far[6] = {0, 0, 1, 0, 1, 1};
        const float *corner = outline->corners[(i / 6 + next[i % 6]) % outline->count];
        points[i] = (volley_vec3){corner[0], far[i % 6] ? 30 : -30, corner[1]};
    }
    volley_plane planes[2 + 16] = {{{0, 1, 0}, 30}, {{0, -1, 0}, 30}};
    for (uint32_t i = 0; i < outline->count; i++) {
        const float *from = outline->corners[i], *to = outline->corners[(i + 1) % outline->count];
        const volley_vec3 normal = {to[1] - from[1], 0, from[0] - to[0]};
        planes[2 + i] = (volley_plane){normal, normal.x * from[0] + normal.z * from[1]};
    }
    const volley_hull_desc desc = {.size = sizeof desc, .planes = planes, .plane_count = 2 + (size_t)outline->count};
    volley_shape *shape = as_mesh ? shape_of_triangles(points, 2 * (size_t)outline->count) : NULL;
    if (!as_mesh)
        MUST(volley_shape_create_hull(NULL, &desc, &shape));
    add_shape(shape, OBJECT(.position = at));
}

enum { SQUARE, LEANING, UNDERCUT, CHAMFERED, ROUNDED, OPEN, PIPE, RISER_COUNT };

// It begins at x = 0.
static profile riser(generator *random, uint32_t kind, float height) {
    profile made = {.count = 0};
    for (int i = 0; kind == PIPE && i < 16; i++)
        add_corner(&made, height / 2 * (1 + cosf((float)i * 22.5f * DEGREE)),
                   height / 2 * (1 + sinf((float)i * 22.5f * DEGREE)));
    if (kind == PIPE)
        return made;
    const float bottom = kind == OPEN ? height - 0.03f : 0, cut = random_between(random, 0.01f, 0.05f);
    add_corner(&made, kind == UNDERCUT ? height / 3 : 0, bottom);
    add_corner(&made, 9, bottom);
    add_corner(&made, 9, height);
    add_corner(&made,
               kind == LEANING                        ? height * tanf(random_between(random, 3, 42) * DEGREE)
               : kind == CHAMFERED || kind == ROUNDED ? cut
                                                      : 0,
               height);
    for (int i = 1; kind == ROUNDED && i <= 4; i++)
        add_corner(&made, cut * (1 - sinf((float)i * 22.5f * DEGREE)),
                   height - cut * (1 - cosf((float)i * 22.5f * DEGREE)));
    if (kind == CHAMFERED)
        add_corner(&made, 0, height - 1.5f * cut);
    return made;
}

typedef struct walk {
    person who;
    volley_vec3 origin;
    float hertz, speed, angle;
} walk;

// A tick takes it at least four floats along x.
static walk any_walk(generator *random) {
    for (;;) {
        const float far = ONE_OF(random, 0, 0, 500, 3000, -8000);
        walk made = {person_at((volley_vec3){far - 0.7f, far / 2, far / 100}, random_below(random, BODY_COUNT)),
                     {far, far / 2, far / 100},
                     ONE_OF(random, 20, 30, 60, 144, 480),
                     ONE_OF(random, 0.6f, 1.5f, 4, 9),
                     ONE_OF(random, 0, 0, 30, 60, 78) * DEGREE};
        made.who.move.skin = ONE_OF(random, 0, 0.01f, 0.01f);
        if (made.speed * cosf(made.angle) / made.hertz > 0x1p-22f * fabsf(far))
            return made;
    }
}

// Returns the highest that its feet get.
static float go_on(walk *self, float distance, int trial) {
    float highest = 0;
    for (int ticks = (int)ceilf(distance / (self->speed * cosf(self->angle)) * self->hertz); ticks > 0; ticks--) {
        take_tick(&self->who, self->speed * cosf(self->angle), self->speed * sinf(self->angle), self->hertz);
        cr_assert(self->who.moved.outcome <= VOLLEY_HIT && !(self->who.moved.flags & VOLLEY_MOVE_FREED), "trial %d",
                  trial);
        highest = fmaxf(highest, self->who.move.position.z - self->origin.z);
    }
    return highest;
}

static void add_ground(volley_vec3 at) {
    add_box((volley_vec3){30, 30, 1}, OBJECT(.position = {at.x, at.y, at.z - 1}));
}

static void expect_rest(walk *self, int trial) {
    const volley_vec3 before = self->who.move.position;
    for (int tick = 0; tick < 10; tick++) {
        take_tick(&self->who, self->speed * cosf(self->angle), 0, self->hertz);
        cr_assert(distance_between(before, self->who.move.position) == 0, "trial %d trembles", trial);
    }
}

Test(steps, any_riser_within_the_step_height_is_climbed_with_no_more_rise_than_it_needs) {
    for (int trial = 0; trial < 280; trial++, start_afresh()) {
        generator random = {(uint64_t)trial};
        walk self = any_walk(&random);
        const uint32_t kind = (uint32_t)trial % RISER_COUNT;
        const float height = random_between(&random, 0.1f, 0.295f);
        const profile outline = riser(&random, kind, height);
        add_ground(self.origin);
        add_prism(&outline, self.origin, trial % 2);
        const float highest = go_on(&self, 2.5f, trial);
        cr_assert(self.who.move.position.x - self.origin.x > 1.2f && highest < height + 0.035f, "trial %d", trial);
    }
}

Test(steps, no_higher_riser_is_climbed_and_it_rests_there) {
    for (int trial = 0; trial < 280; trial++, start_afresh()) {
        generator random = {(uint64_t)trial};
        walk self = any_walk(&random);
        const uint32_t kind = (uint32_t)trial % RISER_COUNT;
        const float height = random_between(&random, kind == PIPE ? 0.4f : 0.335f, 0.6f);
        const profile outline = riser(&random, kind, height);
        add_ground(self.origin);
        add_prism(&outline, self.origin, trial % 2);
        const float highest = go_on(&self, 1.5f, trial);
        cr_assert(self.who.move.position.x - self.origin.x < 0.2f && highest < 0.04f, "trial %d", trial);
        self.angle = 0;
        (void)go_on(&self, 0.2f, trial);
        expect_rest(&self, trial);
    }
}

Test(steps, stairs_are_climbed_and_followed_down_whatever_their_pitch) {
    for (int trial = 0; trial < 84; trial++, start_afresh()) {
        generator random = {(uint64_t)trial};
        walk self = any_walk(&random);
        const uint32_t kind = (uint32_t)trial % PIPE;
        const float height = random_between(&random, 0.12f, 0.24f), tread = random_between(&random, 0.25f, 0.35f);
        const profile outline = riser(&random, kind, height);
        add_ground(self.origin);
        for (int step = 0; step < 5; step++)
            add_prism(
                &outline,
                (volley_vec3){self.origin.x + tread * (float)step, self.origin.y, self.origin.z + height * (float)step},
                trial % 2);
        self.angle /= 2;
        const float highest = go_on(&self, 4, trial);
        cr_assert(self.who.move.position.x - self.origin.x > 2.4f && highest < 5 * height + 0.035f, "trial %d", trial);
        self.speed = -fminf(self.speed, 0.15f * self.hertz);
        while (self.who.move.position.x > self.origin.x - 0.6f) {
            (void)go_on(&self, -1e-6f, trial);
            cr_assert(self.who.moved.flags & VOLLEY_MOVE_ON_GROUND, "trial %d", trial);
        }
    }
}

Test(steps, a_narrow_tread_is_a_foothold_at_any_speed_and_slope_limit) {
    for (int trial = 0; trial < 60; trial++, start_afresh()) {
        generator random = {(uint64_t)trial};
        walk self = any_walk(&random);
        const volley_vec3 at = self.origin;
        self.who.move.max_slope = ONE_OF(&random, 5, 45) * DEGREE;
        add_ground(at);
        BLOCK(at.x, at.y - 30, at.z, at.x + 9, at.y + 30, at.z + 0.2f);
        BLOCK(at.x + (self.who.move.max_slope < 0.1f ? 0.28f : 0.06f), at.y - 30, at.z, at.x + 9, at.y + 30,
              at.z + 0.4f);
        if (self.who.move.volume.radius > 0.4f) // It would touch the second step first
            continue;
        (void)go_on(&self, 2.5f, trial);
        cr_assert(self.who.move.position.x - at.x > 1.2f, "trial %d", trial);
    }
}

Test(steps, a_sill_is_passed_under_a_lintel_that_leaves_room) {
    for (int trial = 0; trial < 100; trial++, start_afresh()) {
        generator random = {(uint64_t)trial};
        walk self = any_walk(&random);
        const float height = random_between(&random, 0.02f, 0.2f), tall = 2 * self.who.move.offset.z,
                    lintel = height + tall + random_between(&random, 0.07f, 0.2f), x = self.origin.x, y = self.origin.y,
                    z = self.origin.z;
        add_ground(self.origin);
        BLOCK(x, y - 30, z, x + 0.25f, y + 30, z + height);
        add_prism(&(profile){{{0, lintel}, {0.25f, lintel}, {0.25f, 4}, {0, 4}}, 4}, self.origin, trial % 2);
        (void)go_on(&self, 2.5f, trial);
        cr_assert(self.who.move.position.x - x > 1.2f, "trial %d", trial);
    }
}

Test(steps, a_round_body_rolls_on_to_nothing_above_a_small_step_height) {
    for (int millimetres = 80; millimetres < 240; millimetres++, start_afresh()) {
        BLOCK(1990, -9, -1, 2010, 9, 0);
        BLOCK(2001, -9, 0, 2010, 9, 0.001f * (float)millimetres);
        person who = person_at((volley_vec3){2000, 0, 0}, CAPSULE_BODY);
        who.move.step_height = 0.1f;
        who.move.max_slope = 80 * DEGREE;
        for (int tick = 0; tick < 40; tick++)
            take_tick(&who, 3, 0, 60);
        cr_assert(who.move.position.x > 2001 ? millimetres < 110 : millimetres > 98, "%d mm", millimetres);
    }
}

Test(steps, leaning_on_a_ledge_downhill_does_not_get_on_to_it) {
    const volley_quat downhill = about((volley_vec3){1, 0, 0}, -4 * DEGREE);
    add_box((volley_vec3){30, 30, 1}, OBJECT(.position = {0, 0, -1}, .rotation = downhill));
    add_box((volley_vec3){4, 30, 1}, OBJECT(.position = {5, 0, -0.6f}, .rotation = downhill));
    for (int trial = 0; trial < 7 * BODY_COUNT; trial++) {
        person who = person_at((volley_vec3){0, 0, 0.1f}, (uint32_t)trial / 7);
        const float angle = (float)(trial % 7 + 1) * 10 * DEGREE;
        for (int tick = 0; tick < 120; tick++)
            take_tick(&who, 4 * cosf(angle), 4 * sinf(angle), 60);
        cr_assert(who.move.position.x < 1 && who.move.position.y > 7.5f * sinf(angle), "trial %d", trial);
    }
}

// In a pen of boxes, balls and rough ground, it is pressed one way until it can get no farther.
Test(steps, the_same_input_gives_rest_or_progress) {
    for (int trial = 0; trial < 100; trial++, start_afresh()) {
        generator random = {(uint64_t)trial};
        walk self = any_walk(&random);
        const volley_vec3 at = self.origin;
        float heights[15 * 15];
        for (int i = 0; i < 15 * 15; i++)
            heights[i] = random_between(&random, -0.2f, 0) * (float)(trial % 3);
        volley_shape *shape;
        MUST(volley_shape_create_heightfield(
            NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), 15, 15, 0.5f, 0.5f, heights}, &shape));
        add_shape(shape, OBJECT(.position = {at.x - 3.5f, at.y - 3.5f, at.z}));
        BLOCK(at.x + 2.5f, at.y - 4, at.z - 2, at.x + 4, at.y + 4, at.z + 9);
        BLOCK(at.x - 4, at.y + 2.5f, at.z - 2, at.x + 4, at.y + 4, at.z + 9);
        BLOCK(at.x - 4, at.y - 4, at.z - 2, at.x + 4, at.y - 2.5f, at.z + 9);
        for (int i = 0; i < 8; i++) {
            const volley_vec3 size = random_vec3(&random, 0.05f, 0.4f), axis = random_vec3(&random, -1, 1);
            MUST(i % 4 ? volley_shape_create_box(NULL, size, &shape)
                       : volley_shape_create_sphere(NULL, size.x, &shape));
            add_shape(shape, OBJECT(.position = {at.x + random_between(&random, 0.6f, 2.5f),
                                                 at.y + random_between(&random, -1, 2.5f),
                                                 at.z + random_between(&random, -0.4f, i % 3 ? 0.1f : 2)},
                                    .rotation = {i % 2 ? axis.x : 0, i % 2 ? axis.y : 0, axis.z, 1}));
        }
        self.hertz = fminf(self.hertz, 144);
        self.speed = fmaxf(self.speed, 1.5f);
        self.angle = random_between(&random, 10, 60) * DEGREE;
        (void)go_on(&self, 10, trial);
        const volley_vec3 from = self.who.move.position;
        double travelled = 0;
        for (int tick = 0; tick < 100; tick++) {
            const volley_vec3 before = self.who.move.position;
            (void)go_on(&self, 1e-6f, trial);
            travelled += distance_between(before, self.who.move.position);
        }
        cr_assert(travelled <= 3 * distance_between(from, self.who.move.position), "trial %d", trial);
    }
}
