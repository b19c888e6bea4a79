#include "shape/primitive.h"

// ---- Meshes and heightfields

void vl_read_triangle(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    quad room;
    read_triangle(quad_of_leaf(shape, leaf, &room), lane, found);
}

// The whole quad, starting with the lane's own triangle.
void vl_quad_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    quad room;
    const quad *whole = quad_of_leaf(shape, leaf, &room);
    four corners[4];
    load_corners(whole, corners);
    UNROLLED
    for (uint32_t i = 0; i < 4; i++)
        found->corners[(i + 2 * lane) % 4] = corners[i];
    found->corner_count = halves_of(whole) == 1 ? 3 : 4;
    found->contents = whole->contents;
    found->two_sided = !shape->one_sided;
    found->uncertainty = 0;
}

// ---- Hulls and brushes

void vl_read_polytope(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    (void)lane;
    const polytope *solid = &shape->polytopes[leaf];
    found->id = solid->primitive;
    found->contents = solid->contents;
    found->solid = solid;
    found->is_triangle = false;
}

// A solid thinner than this share of its coordinates has no facets, since rounding might let a ray through it.
#define LEAST_FACET_THICKNESS 0x1p-20f
// What a polytope's bounds also allow for the error of its vertices, and their rounding to float, as a share of its
// coordinates.
#define VERTEX_UNCERTAINTY 0x1p-22f

// The face's two corners that are farthest apart, and the farthest on each side of the line between them.
void vl_polytope_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    enum { MOST_ENDS = 64 };
    const polytope *solid = &shape->polytopes[leaf];
    *found = (facet){.contents = solid->contents, .uncertainty = VERTEX_UNCERTAINTY * solid->reach};
    vec ends[MOST_ENDS];
    uint32_t count = 0;
    for (const edge *side = solid->edges; side < solid->edges + solid->edge_count && count < MOST_ENDS; side++)
        if (side->faces[0] == lane || side->faces[1] == lane) {
            ends[count++] = solid->vertices[side->vertices[0]];
            ends[count++] = solid->vertices[side->vertices[1]];
        }
    if (!count || solid->inradius < LEAST_FACET_THICKNESS * solid->reach)
        return;
    vec from = ends[0], to = ends[0];
    for (int pass = 0; pass < 2; pass++) {
        from = to;
        for (uint32_t i = 0; i < count; i++)
            to = dot(sub(ends[i], from), sub(ends[i], from)) > dot(sub(to, from), sub(to, from)) ? ends[i] : to;
    }
    vec leftward = cross(solid->faces[lane].normal, sub(to, from)), left = from, right = from;
    for (uint32_t i = 0; i < count; i++) {
        left = dot(sub(ends[i], left), leftward) > 0 ? ends[i] : left;
        right = dot(sub(ends[i], right), leftward) < 0 ? ends[i] : right;
    }
    const vec around[4] = {from, right, to, left};
    uint32_t first = dot(sub(left, from), leftward) > dot(sub(from, right), leftward) ? 2 : 0; // The larger half
    for (uint32_t corner = 0; corner < 4; corner++)
        found->corners[corner] = four_of_vec(around[(first + corner) % 4]);
    found->corner_count = 4;
}

// ---- Spheres, capsules and boxes

void vl_read_convex(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    (void)shape, (void)leaf, (void)lane;
    found->id = 0;
    found->contents = UINT32_MAX;
    found->solid = NULL;
    found->is_triangle = false;
}

// A box's faces are -x, +x, -y, +y, -z and +z.
void vl_convex_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    (void)leaf;
    vec half = widen(shape->half_extents);
    double side = lane % 2 ? 1 : -1;
    vec centre = scaled(product(half, unit_axis(lane / 2)), side),
        u = scaled(product(half, unit_axis((lane / 2 + 1) % 3)), side),
        v = product(half, unit_axis((lane / 2 + 2) % 3));
    *found = (facet){{four_of_vec(sub(sub(centre, u), v)), four_of_vec(sub(add(centre, u), v)),
                      four_of_vec(add(add(centre, u), v)), four_of_vec(add(sub(centre, u), v))},
                     shape_is_round(shape) ? 0 : 4,
                     UINT32_MAX,
                     false,
                     0};
}
