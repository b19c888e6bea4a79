// The margins of finding a clearance, and of staying within one.
#include "aim.h"
#include <criterion/criterion.h>

// How far the whole clearance reaches along a direction.
static double closing(const ray_leads *leads, vec direction) {
    return max_d(max_d(dot(direction, from_floats(leads->start)), dot(direction, from_floats(leads->end))), 0) +
           leads->radius * sum_of_magnitudes(direction);
}

// The margin is the gap that is left when the ray has used all the share it was given.
static void clearance_at_triangle(const probes *isa, generator *random, margin *margins) {
    shot shot = seeking_shot(isa, random);
    touch at = any_touch(random, &shot);
    double size = shot.size * some_share(random, 6);
    at.point = add_scaled(at.point, signs_of(at.away), 1024 * U * (shot.size + size) * between(random, 0, 1));
    vec corners[3];
    corners_at(random, &at, size, corners, 3);
    quad_block block = block_of(corners);
    vec axis = parting_axis(&shot, &at, corners);
    double gap = gap_along(axis, &shot, corners, 3), pad = 256 * U * (shot.size + block.sizes[0]);
    float share = isa->share_among_triangles(&shot.ray, &shot.leads, &block, 1);
    margin *own = &margins[at.at_end];
    observe(own, gap / pad, share > 0);
    if (share > 0 && share < 1)
        observe(own, (gap - share * closing(&shot.leads, axis)) / pad, false);
    // Another axis may give a larger share, but none lets the start or the end go up to the triangle along this one.
    double both = min_d(dot(axis, from_floats(shot.leads.start)), dot(axis, from_floats(shot.leads.end)));
    if (share > 0)
        observe(own, (gap - share * (max_d(both, 0) + shot.leads.radius)) / pad, true);
}

Test(margin, clearance_beside_a_triangle) {
    expect_margins(clearance_at_triangle, 2, 0.1);
}

static void clearance_at_polytope(const probes *isa, generator *random, margin *margins) {
    shot shot = seeking_shot(isa, random);
    touch at = any_touch(random, &shot);
    vec corners[4];
    tetrahedron solid;
    double size = shot.size * some_share(random, 6), first[4], last[4];
    // The share closes a gap of up to a few pads, so that the trials fall on both sides of the bound.
    float share = (float)min_d(256 * U * shot.size * between(random, 0, 1) / closing(&shot.leads, at.away), 1);
    at.point = add_scaled(at.point, at.away, 512 * U * shot.size * between(random, 0, 1));
    corners_at(random, &at, size, corners, 4);
    make_tetrahedron(corners, &solid);
    for (int i = 0; i < 4; i++) {
        vec normal = solid.normals[i];
        double height =
            dot(normal, shot.from) - solid.distances[i] - (double)share * shot.leads.radius * sum_of_magnitudes(normal);
        first[i] = height + share * min_d(dot(normal, from_floats(shot.leads.start)), 0);
        last[i] = height + dot(normal, shot.move) + share * min_d(dot(normal, from_floats(shot.leads.end)), 0);
    }
    observe(margins, least_height(first, last, 4) / (64 * U * (shot.size + solid.solid.reach)),
            isa->stays_off_polytope(&shot.ray, &shot.leads, &solid.solid, share));
}

Test(margin, clearance_beside_a_polytope) {
    expect_margins(clearance_at_polytope, 1, 0.15);
}

static void closing_of_a_gap(const probes *isa, generator *random, margin *margins) {
    ray_leads leads = any_leads(random, 1000 * some_share(random, 20));
    float direction[3], gap = (float)(leads.radius * between(random, 0.1, 1));
    to_floats(direction, in_cube(random, 1));
    vec axis = from_floats(direction);
    double allowed = (double)gap / isa->share_along(gap, direction, &leads) - closing(&leads, axis);
    observe_allowance(margins, allowed / (1024 * U * leads.radius * sum_of_magnitudes(axis)));
}

Test(margin, closing_of_a_gap) {
    expect_margins(closing_of_a_gap, 1, 0.1);
}

// From the point of the lead that is nearest as the crow flies.
static double off_lead(vec moved, vec lead) {
    return magnitude(add_scaled(moved, lead, -clamp(dot(moved, lead) / dot(lead, lead), 0, 1)));
}

static void ray_in_clearance(const probes *isa, generator *random, margin *margins) {
    double radius = (float)(1000 * some_share(random, 20));
    ray_leads leads = any_leads(random, radius);
    cache_entry entry = {.clearance = {.radius = leads.radius,
                                       .start_lead = {leads.start[0], leads.start[1], leads.start[2]},
                                       .end_lead_x = leads.end[0],
                                       .end_lead_y = leads.end[1],
                                       .end_lead_z = leads.end[2]}};
    to_floats(entry.clearance.start, in_cube(random, 8 * radius));
    to_floats(entry.clearance.end, in_cube(random, 8 * radius));
    const vec was[2] = {from_floats(entry.clearance.start), from_floats(entry.clearance.end)};
    uint32_t which = random_below(random, 2);
    vec lead = from_floats(which ? leads.end : leads.start), aside = square_to(random, lead), now[2] = {was[0], was[1]};
    aside = scaled(aside, radius * (1 - 256 * U * between(random, 0, 2)) / magnitude(aside));
    now[which] = widen(narrow(add(add_scaled(was[which], lead, between(random, 0, 1)), aside)));
    volley_ray ray = {.start = narrow(now[0]), .end = narrow(now[1])};
    observe(&margins[which], (1 - off_lead(sub(now[which], was[which]), lead) / radius) / (256 * U),
            isa->within_clearance(&ray, &entry));
}

Test(margin, staying_within_a_clearance) {
    expect_margins(ray_in_clearance, 2, 0.25);
}
