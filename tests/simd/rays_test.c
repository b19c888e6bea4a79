// The margins of a ray's tests against boxes, triangles, polytopes and cells.
#include "aim.h"
#include <criterion/criterion.h>

// ---- Boxes

// Puts a box near the shot, for a mover of this extent. The second margin is that of the scalar reference.
static void try_box(const probes *isa, generator *random, const shot *shot, vec extent, double pad, margin *margins) {
    touch at = any_touch(random, shot);
    vec outward = signs_of(at.away);
    vec near = add(at.point, product(outward, add(extent, all_axes(pad * between(random, 0, 2))))),
        far = add(near, product(outward, absolute(in_cube(random, shot->size))));
    aabb box = point_aabb(narrow(near)), other = point_aabb(narrow(far));
    other.contents = 1;
    aabb_include(&box, &other);
    node boxes;
    uint32_t lane = random_below(random, WIDTH);
    node_clear(&boxes);
    node_set(&boxes, lane, &box);

    double height =
        height_above_box(shot->from, shot->move, sub(from_floats(box.min), extent), add(from_floats(box.max), extent));
    float times[WIDTH];
    observe(&margins[0], height / pad, !isa->table->intersect_node(&shot->ray, &boxes, times));
    observe(&margins[1], height / pad, !vl_scalar_kernels.intersect_node(&shot->ray, &boxes, times));
}

static void ray_at_box(const probes *isa, generator *random, margin *margins) {
    shot shot = any_shot(isa, random);
    try_box(isa, random, &shot, all_axes(0), 16 * U * shot.size, margins);
}

Test(margin, slabs_of_a_ray) {
    expect_margins(ray_at_box, 2, 0.25);
}

static void box_at_box(const probes *isa, generator *random, margin *margins) {
    volley_ray ray = awkward_ray(random);
    vec extent = absolute(in_cube(random, 4 * exact_shot(&ray).size * some_share(random, 8)));
    shot shot = shot_from_doubles(random, &ray, extent);
    try_box(isa, random, &shot, extent, 16 * U * shot.size, margins);
}

Test(margin, slabs_of_a_sweep) {
    expect_margins(box_at_box, 2, 0.25);
}

// The box that holds the ray runs between the middles of the leads.
static void clearance_at_box(const probes *isa, generator *random, margin *margins) {
    shot shot = seeking_shot(isa, random);
    vec first = scaled(from_floats(shot.leads.start), 0.5), last = scaled(from_floats(shot.leads.end), 0.5);
    shot.from = add(shot.from, first);
    shot.move = add(shot.move, sub(last, first));
    try_box(isa, random, &shot, add(upper(absolute(first), absolute(last)), all_axes(shot.leads.radius)),
            32 * U * shot.size, margins);
}

Test(margin, slabs_of_a_clearance) {
    expect_margins(clearance_at_box, 2, 0.2);
}

// ---- Triangles

// A triangle as it looks along the move, on a plane square to the move's longest axis.
typedef struct projection {
    double least_area, most_area, whole_area; // Doubled, and negative from the front
    double width, spread;
} projection;

static projection project(const shot *shot, const vec corners[3]) {
    uint32_t longest = 0;
    while (fabs(component(shot->move, longest)) < magnitude(shot->move))
        longest++;
    projection seen = {INFINITY, -INFINITY, 0, 0, 0};
    for (uint32_t i = 0; i < 3; i++) {
        vec corner = sub(corners[i], shot->from), side = sub(corners[(i + 1) % 3], corners[i]);
        vec flat = add_scaled(corner, shot->move, -component(corner, longest) / component(shot->move, longest));
        double area = dot(shot->move, cross(flat, side)) / magnitude(shot->move);
        seen = (projection){min_d(seen.least_area, area), max_d(seen.most_area, area), seen.whole_area + area,
                            max_d(seen.width, magnitude(flat)), max_d(seen.spread, fabs(component(side, longest)))};
    }
    return seen;
}

static quad_block triangle_near(generator *random, const shot *shot, bool at_end, vec corners[3]) {
    touch at = touch_of(random, shot, at_end);
    double size = shot->size * some_share(random, 10);
    at.point = add_scaled(at.point, at.away, 1024 * U * (shot->size + size) * between(random, -1, 1));
    corners_at(random, &at, one_in(random, 2) ? size : -size, corners, 3);
    return block_of(corners);
}

static void line_at_triangle(const probes *isa, generator *random, margin *margins) {
    shot shot = any_shot(isa, random);
    vec corners[3];
    quad_block block = triangle_near(random, &shot, false, corners);
    projection seen = project(&shot, corners);
    double size = block.sizes[0], blur = 128 * U * (shot.size + 3 * size);
    observe(margins, min_d(seen.most_area, -seen.least_area) / (blur * (2 * size + blur)),
            !isa->triangles_near(&shot.ray, &block));
}

Test(margin, first_phase_of_triangles) {
    expect_margins(line_at_triangle, 1, 0.1);
}

// Misses and hits that an edge settles come first, and then those that an end of the ray does.
static void ray_at_triangle(const probes *isa, generator *random, margin *margins) {
    shot shot = any_shot(isa, random);
    bool culls = one_in(random, 4);
    shot.ray.flags = culls ? VOLLEY_CULL_BACK_FACES : 0;
    vec corners[3];
    quad_block block = triangle_near(random, &shot, one_in(random, 2), corners);
    projection seen = project(&shot, corners);
    double blur = 128 * U * (shot.size + seen.width + seen.spread), area_bound = blur * (seen.width + blur);
    double area = fabs(seen.whole_area), depth_bound = area * blur + 2 * (seen.spread + blur) * area_bound;
    vec normal = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
    double time = dot(normal, sub(corners[0], shot.from)) / dot(normal, shot.move);
    double whole_move = magnitude(shot.move) * area / depth_bound, beyond = max_d(-time, time - 1) * whole_move;
    double outside = min_d(seen.most_area, -seen.least_area) / area_bound;
    if (culls)
        outside = max_d(outside, min_d(seen.most_area / area_bound, whole_move));

    lane_verdict verdict = isa->triangles(&shot.ray, &block, 1u << random_below(random, QUADS));
    margins += outside > beyond ? 0 : 2;
    observe(&margins[0], max_d(outside, beyond), !verdict.maybe);
    observe(&margins[1], -max_d(outside, beyond), verdict.definite);
}

Test(margin, second_phase_of_triangles) {
    expect_margins(ray_at_triangle, 4, 0.15);
}

// ---- Polytopes

static void ray_at_polytope(const probes *isa, generator *random, margin *margins) {
    shot shot = any_shot(isa, random);
    touch at = any_touch(random, &shot);
    double size = 4 * shot.size * some_share(random, 10), first[4], last[4];
    at.point = add_scaled(at.point, at.away, 512 * U * (shot.size + size) * between(random, -1, 1));
    vec corners[4];
    tetrahedron solid;
    corners_at(random, &at, size, corners, 4);
    make_tetrahedron(corners, &solid);
    for (int i = 0; i < 4; i++) {
        first[i] = dot(solid.normals[i], shot.from) - solid.distances[i];
        last[i] = first[i] + dot(solid.normals[i], shot.move);
    }
    double outside = least_height(first, last, 4) / (64 * U * (shot.size + solid.solid.reach));
    lane_verdict verdict = isa->polytope(&shot.ray, &solid.solid, true);
    // A face that a closest-hit ray is told it comes in by must be the one that it crosses last, and well within the
    // rest.
    uint32_t by_face = isa->polytope(&shot.ray, &solid.solid, false).maybe >> 1;
    for (int i = 0, face = by_face ? (int)lowest_bit(by_face) : 0; by_face && i < 4; i++)
        cr_assert(i == face ? first[i] > 0 && last[i] < 0
                            : first[i] + (last[i] - first[i]) * first[face] / (first[face] - last[face]) < 0);
    observe(&margins[0], outside, !verdict.maybe);
    observe(&margins[1], -outside, verdict.definite);
}

Test(margin, planes_of_a_polytope) {
    expect_margins(ray_at_polytope, 2, 0.2);
}

// ---- Cells

// One margin is for the upright plane through the ray, and one for the plane square to that.
static void ray_at_cell(const probes *isa, generator *random, margin *margins) {
    shot shot = any_shot(isa, random);
    uint32_t which = random_below(random, 2);
    vec left = cross(unit_axis(2), shot.move), axis = which ? cross(shot.move, left) : left;
    // The planes of a ray that is nearly upright turn with the least rounding, and any of them is as good.
    if (magnitude(left) < 0.05 * magnitude(shot.move))
        return;
    axis = scaled(axis, (one_in(random, 2) ? 1 : -1) / sum_of_magnitudes(axis));

    double size = shot.size * some_share(random, 10), reach = 0;
    vec middle = add_scaled(shot.from, shot.move, between(random, 0, 1)), half = absolute(in_cube(random, size));
    vec corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = add(middle, product(half, (vec){i % 2 ? 1 : -1, i / 2 ? 1 : -1, between(random, -1, 1)}));
    double shift = 256 * U * shot.size * between(random, 0, 1) - gap_along(axis, &shot, corners, 4);
    one_cell cell;
    for (int i = 0; i < 4; i++) {
        volley_vec3 corner = narrow(add_scaled(corners[i], signs_of(axis), shift));
        cell.x[i % 2] = corner.x;
        cell.y[i / 2] = corner.y;
        cell.heights[i / 2][i % 2] = corner.z;
        corners[i] = widen(corner);
        reach = max_d(reach, magnitude(corners[i]));
    }
    float gaps[2];
    isa->cell_gaps(&shot.ray, (float)reach, &cell, gaps);
    observe(&margins[which], gap_along(axis, &shot, corners, 4) / (64 * U * (shot.size + reach)), gaps[which] > 0);
}

Test(margin, cells_of_a_heightfield) {
    expect_margins(ray_at_cell, 2, 0.2);
}
