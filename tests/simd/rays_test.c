// The margins of a ray's tests against boxes, quads and solids.
#include "aim.h"
#include "simd/solids.h"
#include <criterion/criterion.h>

// ---- Boxes

// Puts a box near the shot, for a mover of this extent. The second margin is that of the scalar reference.
static void try_box(const probes *isa, generator *random, const shot *shot, const traversal_ray *ray, vec extent,
                    vec pad, margin *margins) {
    touch at = any_touch(random, shot);
    vec outward = signs_of(at.away);
    vec near = add(at.point, product(outward, add_scaled(extent, pad, between(random, 0, 2)))),
        far = add(near, product(outward, absolute(in_cube(random, shot->size))));
    aabb box = {.contents = 1};
    to_floats(box.min, lower(near, far));
    to_floats(box.max, upper(near, far));
    float_node boxes;
    node_clear(&boxes);
    node_set(&boxes, random_below(random, WIDTH), &box);
    const double pads = pads_above_box(shot->from, shot->move, sub(from_floats(box.min), extent),
                                       add(from_floats(box.max), extent), pad);
    float times[WIDTH];
    observe(&margins[0], pads, !isa->table->intersect_node(ray, &boxes, times));
}

static void ray_at_box(const probes *isa, generator *random, margin *margins) {
    const shot shot = unrounded_shot(random);
    traversal_ray ray = {moving_point(four_of_vec(shot.from), four_of_vec(shot.move), 0), .t_max = 1, .mask = 1};
    ray.slabs = slabs_for_boxes(&ray.box, INFINITY);
    const vec pad = add_scaled(scaled(absolute(shot.from), 18 * U), absolute(shot.move), 16 * U);
    try_box(isa, random, &shot, &ray, all_axes(0), pad, margins);
}

Test(margin, slabs_of_a_ray) {
    expect_margins(ray_at_box, 1, 0.25);
}

static void box_at_box(const probes *isa, generator *random, margin *margins) {
    const shot shot = unrounded_shot(random);
    const vec extent = absolute(in_cube(random, 4 * shot.size * some_share(random, 8)));
    traversal_ray ray = {.t_max = 1, .mask = 1};
    prepare_move(&ray, shot.from, shot.move, extent, 0);
    try_box(isa, random, &shot, &ray, extent, all_axes(16 * U * (shot.size + magnitude(extent))), margins);
}

Test(margin, slabs_of_a_sweep) {
    expect_margins(box_at_box, 1, 0.25);
}

// The grid is laid so that one of its points is near the ray. Reading a plane may take nearly all of the cell that pads
// it, so this bound has little room.
static void ray_at_node(const probes *isa, generator *random, margin *margins) {
    const shot shot = unrounded_shot(random);
    const touch at = any_touch(random, &shot);
    const vec outward = signs_of(at.away);
    const vec cell = scaled(add(all_axes(1), in_cube(random, 0.9)), 0x1p-12 * shot.size * some_share(random, 12));
    const vec planes = {4 + random_below(random, 65000), 4 + random_below(random, 65000),
                        4 + random_below(random, 65000)};
    vec corner = sub(at.point, product(planes, cell));
    const vec pad = add_scaled(add_scaled(scaled(cell, 1.125), absolute(sub(shot.from, corner)), 16 * U),
                               absolute(shot.from), 2 * U);
    corner = add_scaled(corner, product(outward, pad), between(random, 0, 2));
    tree in = {0};
    node boxes = {.children = {CLASS_BITS}};
    vec ends[2];
    to_floats(in.corner, corner);
    to_floats(in.cell, cell);
    for (uint32_t axis = 0; axis < 3; axis++) {
        boxes.planes[axis][0][1] = UINT16_MAX;
        boxes.planes[axis][0][component(outward, axis) < 0] =
            (uint16_t)(component(planes, axis) - STORED_PAD * component(outward, axis));
    }
    for (int high = 0; high < 2; high++)
        ends[high] = add(from_floats(in.corner),
                         product(from_floats(in.cell),
                                 (vec){boxes.planes[0][0][high], boxes.planes[1][0][high], boxes.planes[2][0][high]}));
    ends[0] = add_scaled(ends[0], from_floats(in.cell), STORED_PAD);
    ends[1] = add_scaled(ends[1], from_floats(in.cell), -STORED_PAD);
    const moving_box moving = moving_point(four_of_vec(shot.from), four_of_vec(shot.move), 0);
    observe(margins, pads_above_box(shot.from, shot.move, ends[0], ends[1], pad),
            !(isa->node(&moving, &in, &boxes) & 1));
}

Test(margin, slabs_on_a_grid) {
    expect_margins(ray_at_node, 1, 0.8);
}

// ---- Quads

// The margins are for a miss, for a hit, and for what the time's error leaves of its slack.
static void try_triangle(const probes *isa, generator *random, double drift_share, margin *margins) {
    const volley_ray ray = awkward_ray(random);
    shot shot = exact_shot(&ray);
    shot.move = widen(narrow(shot.move));
    touch at = touch_of(random, &shot, false);
    const double drift = (float)(drift_share * shot.size), width = shot.size * some_share(random, 10);
    at.point =
        add_scaled(at.point, at.away, (256 * U * shot.size + 1024 * U * width + 32 * drift) * between(random, -1, 1));
    vec corners[3];
    corners_at(random, &at, one_in(random, 2) ? width : -width, corners, 3);
    const quad leaf = lone_quad(corners);
    const vec distant = sub(shot.from, corners[0]),
              normal = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
    const double size = leaf.size + 2 * drift;
    const double blur = 128 * U * (magnitude(distant) + size) + 8 * drift;
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < 3; i++) {
        const double area = dot(shot.move, cross(sub(corners[i], shot.from), sub(corners[(i + 1) % 3], corners[i])));
        least = min_d(least, area);
        most = max_d(most, area);
    }
    float origin[3], move[3];
    to_floats(origin, shot.from);
    to_floats(move, shot.move);
    const quad_verdict verdict = isa->quad(origin, move, (float)drift, &leaf, one_in(random, 2));
    const double outside = min_d(most, -least) / (magnitude(shot.move) * size * blur);
    // The other half of a lone quad has no area. It is never ruled out for a line that passes near its one side.
    const double beside =
        fabs(dot(shot.move, cross(distant, sub(corners[2], corners[0])))) / (magnitude(shot.move) * size * blur);
    observe(&margins[0], min_d(outside, beside), verdict.misses);
    observe(&margins[1], -outside, verdict.inside);
    if (verdict.inside) {
        const double time = -dot(normal, distant) / dot(normal, shot.move),
                     slack = size * size * blur / fabs(dot(normal, shot.move));
        observe_allowance(&margins[2], (verdict.slack + 8 * U * fabs(time) - fabs(verdict.time - time)) /
                                           (slack + 8 * U * fabs(time)));
    }
}

static void ray_at_triangle(const probes *isa, generator *random, margin *margins) {
    try_triangle(isa, random, 0, margins);
}

Test(margin, rounding_at_a_quad) {
    expect_margins(ray_at_triangle, 3, 0.25);
}

static void drifting_ray_at_triangle(const probes *isa, generator *random, margin *margins) {
    try_triangle(isa, random, 64 * U, margins);
}

Test(margin, drift_at_a_quad) {
    expect_margins(drifting_ray_at_triangle, 3, 0.1);
}

// ---- Solids

static void ray_at_solid(const probes *isa, generator *random, margin *margins) {
    const shot shot = unrounded_shot(random);
    touch at = any_touch(random, &shot);
    double size = 4 * shot.size * some_share(random, 10), first[4], last[4];
    at.point = add_scaled(at.point, at.away, 256 * U * (shot.size + size) * between(random, -1, 1));
    vec corners[4];
    tetrahedron solid;
    corners_at(random, &at, size, corners, 4);
    make_tetrahedron(corners, &solid);
    for (int i = 0; i < 4; i++) {
        first[i] = dot(solid.normals[i], shot.from) - solid.distances[i];
        last[i] = first[i] + dot(solid.normals[i], shot.move);
    }
    float origin[3], move[3], times[4];
    to_floats(origin, shot.from);
    to_floats(move, shot.move);
    const int face = (int)isa->solid(origin, move, &solid.solid, times) - (int)SOLE_FACE;
    const bool is_inside = max_f(times[IS_IN], 0) < min_f(-times[IS_STILL_IN], 1);
    // The face that a ray is told it comes in by must be the one that it crosses last.
    for (int i = 0; is_inside && times[MAY_ENTER] > 0 && face >= 0 && i < 4; i++)
        cr_assert(i == face ? first[i] > 0 && last[i] < 0
                            : first[i] + (last[i] - first[i]) * first[face] / (first[face] - last[face]) < 0);
    const double outside = least_height(first, last, 4) / (32 * U * (magnitude(shot.from) + solid.solid.reach));
    observe(&margins[0], outside, max_f(times[MAY_ENTER], 0) > min_f(-times[MAY_LEAVE], 1));
    observe(&margins[1], -outside, is_inside);
}

Test(margin, planes_of_a_solid) {
    expect_margins(ray_at_solid, 2, 0.3);
}
