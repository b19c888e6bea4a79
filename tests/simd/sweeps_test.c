// The margins of a moving outline's tests against triangles and polytopes.
#include "aim.h"
#include <criterion/criterion.h>

// The point of the outline that is farthest in a direction.
static vec farthest_point(const outline *self, vec direction) {
    if (self->kind == OUTLINE_ALIGNED_BOX)
        return product(signs_of(direction), from_floats(self->extent));
    vec point = scaled(normalized(direction), self->radius);
    for (int i = 0; i < 3; i++) {
        vec half_axis = from_floats(self->half_axes[i]);
        point = add_scaled(point, half_axis, copysign(1, dot(half_axis, direction)));
    }
    return point;
}

static shot any_sweep(generator *random, outline *made, traversal_ray *prepared) {
    volley_ray ray = awkward_ray(random);
    shot shot = unrounded_shot(random);
    double size = shot.size * some_share(random, 10);
    volley_quat rotation = awkward_object(random, &ray).rotation;
    *made = (outline){.kind = (outline_kind)random_below(random, 3)};
    made->has_axis = made->kind == OUTLINE_ROUND && one_in(random, 2);
    made->radius = made->kind == OUTLINE_ROUND || one_in(random, 2) ? (float)(size * between(random, 0.1, 1)) : 0;
    vec extent = all_axes(made->radius);
    for (uint32_t i = 0; i < (made->kind == OUTLINE_ROUND ? made->has_axis : 3u); i++) {
        to_floats(made->half_axes[i], turned(rotation, scaled(unit_axis(i), size * between(random, 0.1, 1))));
        extent = add(extent, absolute(from_floats(made->half_axes[i])));
    }
    to_floats(made->extent, extent);
    *prepared = (traversal_ray){.t_max = 1, .mask = 1};
    prepare_move(prepared, shot.from, shot.move, from_floats(made->extent), 0);
    shot.size += magnitude(from_floats(made->extent));
    return shot;
}

// There is a margin for each kind of outline. A turned box's axes do not hug an edge that it passes, so it meets a
// face.
static void sweep_at_triangle(const probes *isa, generator *random, margin *margins) {
    outline mover;
    traversal_ray ray;
    shot shot = any_sweep(random, &mover, &ray);
    touch at = touch_of(random, &shot, mover.kind == OUTLINE_BOX || one_in(random, 2));
    double size = shot.size * some_share(random, 4), farthest = 0;
    at.point = add_scaled(add(at.point, farthest_point(&mover, at.away)), signs_of(at.away),
                          192 * U * shot.size * between(random, 0, 1));
    vec corners[3];
    corners_at(random, &at, size, corners, 3);
    const quad leaf = lone_quad(corners), quads[SWEPT_QUADS] = {leaf, leaf, leaf, leaf};
    for (int i = 0; i < 3; i++)
        farthest = max_d(farthest, magnitude(sub(corners[i], shot.from)));
    vec axis = parting_axis(&shot, &at, corners);
    double gap = gap_along(axis, &shot, corners, 3) - dot(axis, farthest_point(&mover, axis));
    float times[WIDTH];
    observe(&margins[mover.kind], gap / (32 * U * (shot.size + farthest)),
            !isa->sweep_quads(&ray, &mover, quads, 1, times));
}

Test(margin, axes_of_a_sweep) {
    expect_margins(sweep_at_triangle, 3, 0.25);
}

static void sweep_at_polytope(const probes *isa, generator *random, margin *margins) {
    outline mover;
    traversal_ray ray;
    shot shot = any_sweep(random, &mover, &ray);
    touch at = any_touch(random, &shot);
    at.point = add_scaled(add(at.point, farthest_point(&mover, at.away)), at.away,
                          384 * U * shot.size * between(random, 0, 1));
    vec corners[4];
    tetrahedron solid;
    double first[4], last[4];
    corners_at(random, &at, shot.size * some_share(random, 8), corners, 4);
    make_tetrahedron(corners, &solid);
    for (int i = 0; i < 4; i++) {
        vec normal = solid.normals[i];
        first[i] = dot(normal, sub(shot.from, farthest_point(&mover, normal))) - solid.distances[i];
        last[i] = first[i] + dot(normal, shot.move);
    }
    observe(margins, least_height(first, last, 4) / (64 * U * (shot.size + solid.solid.reach)),
            !isa->sweep_planes(&ray, &mover, &solid.solid));
}

Test(margin, planes_of_a_sweep) {
    expect_margins(sweep_at_polytope, 1, 0.2);
}
