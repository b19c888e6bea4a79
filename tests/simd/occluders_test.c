// The margins of a ray's test against an occluder, and the thickness that an occluder is made with.
#include "aim.h"
#include "cache/occluder_cache.h"
#include "checks.h"
#include <string.h>

typedef struct test_quad {
    vec corner, side, other_side;
    double tapers[2];
} test_quad;

// How far the crossing is within the nearest of the four edges and the ray's two ends, in the units of a triple
// product.
static double least_room(const test_quad *self, vec from, vec move, double t_definite, bool two_sided) {
    vec normal = cross(self->side, self->other_side), offset = sub(from, self->corner);
    double whole = -dot(normal, move), time = dot(normal, offset) / whole;
    vec crossing = add_scaled(offset, move, time);
    double u = dot(cross(crossing, self->other_side), normal) / dot(normal, normal),
           v = dot(cross(self->side, crossing), normal) / dot(normal, normal);
    double least = min_d(min_d(min_d(u, v), min_d(1 - u - self->tapers[0] * v, 1 - v - self->tapers[1] * u)),
                         min_d(time, t_definite - time));
    return whole > 0 || two_sided ? fabs(whole) * least : -INFINITY;
}

static uint32_t high_half(double taper) {
    float rounded = (float)taper;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return bits >> 16;
}

// The margins are for a near edge, a far edge, the ray's start and its end. `thickness` is a share of the ray's length.
static void try_occluder(const probes *isa, generator *random, double thickness, bool as_shadow, margin *margins) {
    volley_ray ray = awkward_ray(random);
    shot shot = exact_shot(&ray);
    double length = magnitude(shot.move), size = 4 * length * some_share(random, 6);
    test_quad face = {.side = widen(narrow(in_cube(random, size)))};
    face.other_side = widen(narrow(in_cube(random, size)));
    for (int i = 0; i < 2; i++)
        face.tapers[i] = random_below(random, 13) / 8.0 - 0.5;

    float t_definite = as_shadow ? 1 : (float)between(random, 0.5, 1);
    uint32_t aim = random_below(random, 4), first = random_below(random, 2);
    double part = between(random, 0.1, 0.4), shares[2], time = t_definite * (aim < 2 ? 0.5 : aim - 2.0);
    shares[first] = aim == 0 ? 0 : aim == 1 ? 1 - face.tapers[first] * part : 0.3;
    shares[!first] = part;
    vec crossing = add(scaled(face.side, shares[0]), scaled(face.other_side, shares[1]));
    vec jitter = in_cube(random, 8 * (256 * U * (length + size) + 36 * thickness * length));
    face.corner = widen(narrow(add(sub(add_scaled(shot.from, shot.move, time), crossing), jitter)));

    bool two_sided = one_in(random, 2);
    occluder entry = {.thickness = (float)((two_sided ? -length : length) * thickness),
                      .tapers = high_half(face.tapers[0]) << 16 | high_half(face.tapers[1])};
    to_floats(entry.corner, face.corner);
    to_floats(entry.side, face.side);
    to_floats(entry.other_side, face.other_side);
    double longest = max_d(magnitude(face.side), magnitude(face.other_side)),
           reach = max_d(max_d(longest, length), magnitude(sub(shot.from, face.corner)));
    double bound = reach * longest * (256 * U * reach + 36 * thickness * length);
    bool blocked = as_shadow ? isa->shadowed(&ray, &entry) : isa->blocked(&ray, t_definite, &entry);
    observe(&margins[aim], least_room(&face, shot.from, shot.move, t_definite, two_sided) / bound, blocked);

    // The true surface may be a thickness away on each axis.
    for (int i = 0; blocked && i < 8; i++) {
        vec step = {i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
        double room = least_room(&face, add_scaled(shot.from, step, thickness * length), shot.move, t_definite, true);
        if (room < 0.25 * bound)
            cr_assert_fail("The true surface leaves only %.3f of the bound", room / bound);
    }
}

static void ray_at_thin_occluder(const probes *isa, generator *random, margin *margins) {
    try_occluder(isa, random, 0, false, margins);
}

Test(margin, rounding_of_an_occluder) {
    expect_margins(ray_at_thin_occluder, 4, 0.1);
}

static void ray_at_thick_occluder(const probes *isa, generator *random, margin *margins) {
    try_occluder(isa, random, 0x1p-13, false, margins);
}

Test(margin, thickness_of_an_occluder) {
    expect_margins(ray_at_thick_occluder, 4, 0.1);
}

static void ray_in_shadow(const probes *isa, generator *random, margin *margins) {
    try_occluder(isa, random, one_in(random, 2) ? 0 : 0x1p-13, true, margins);
}

Test(margin, shadow_of_an_occluder) {
    expect_margins(ray_in_shadow, 4, 0.1);
}

// Storing a far corner can take all of the thickness, so this bound is met and has no room. The room is in the test
// above.
Test(margin, thickness_covers_the_stored_corners, .init = open_world, .fini = close_world) {
    generator random = {1};
    double most = 0;
    for (uint32_t index = 0; index < 200; index++) {
        volley_ray ray = awkward_ray(&random);
        hot_data pose = awkward_object(&random, &ray);
        double size = exact_shot(&ray).size * some_share(&random, 12);
        volley_vec3 half = narrow(add(all_axes(size), in_cube(&random, size / 2)));
        add_box(half, OBJECT(.position = pose.position, .rotation = pose.rotation, .scale = pose.scale));
        occluder made;
        vl_scalar_make_occluders(&view->state, &(new_occluders){{{index, 0, index % 6}}, 1, {&made}});
        for (int i = 0; i < 4; i++) {
            vec stored = add(from_floats(made.corner),
                             add(scaled(from_floats(made.side), i & 1), scaled(from_floats(made.other_side), i >> 1)));
            vec offset = sub(stored, widen(pose.position));
            vec corner = product(product(signs_of(into_object(&pose, offset)), widen(half)), widen(pose.scale));
            most = max_d(most, magnitude(sub(turned(pose.rotation, corner), offset)) / made.thickness);
        }
    }
    cr_assert(most > 0.7 && most <= 1, "A corner is %.3f thicknesses from the true one", most);
}
