#include "shape/leaf.h"
#include <string.h>

// ---- Triangle blocks

static void read_triangle(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    const triangle_block *triangles = &shape->blocks[leaf];
    found->id = triangles->primitives[lane];
    found->contents = triangles->contents[lane];
    found->solid = NULL;
    found->is_triangle = true;
    UNROLLED
    for (int i = 0; i < 9; i++)
        found->corners[i / 3][i % 3] = triangles->corners[i / 3][i % 3][lane];
}

static uint32_t triangle_material(const volley_shape *shape, const primitive *of) {
    return shape->materials ? shape->materials[of->id] : 0;
}

static inline vec corner_of(const triangle_block *triangles, uint32_t lane, uint32_t corner) {
    return (vec){triangles->corners[0][corner][lane], triangles->corners[1][corner][lane],
                 triangles->corners[2][corner][lane]};
}

// The lanes whose edge from this corner to the next runs between these two points.
ALWAYS_INLINE uint32_t lanes_with_edge(const triangle_block *triangles, uint32_t corner, volley_vec3 from,
                                       volley_vec3 to) {
    const float(*at)[3][WIDTH] = triangles->corners;
    uint32_t next = (corner + 1) % 3, found = 0;
    NOT_UNROLLED
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        found |= lane_bits[lane] & (0 - (uint32_t)((at[0][corner][lane] == from.x) & (at[1][corner][lane] == from.y) &
                                                   (at[2][corner][lane] == from.z) & (at[0][next][lane] == to.x) &
                                                   (at[1][next][lane] == to.y) & (at[2][next][lane] == to.z)));
    return found;
}

// Walls are mostly quads, cut along their longest line. So the triangle is joined with the one across its longest edge.
static void triangle_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    const triangle_block *triangles = &shape->blocks[leaf];
    const vec a = corner_of(triangles, lane, 0), b = corner_of(triangles, lane, 1), c = corner_of(triangles, lane, 2),
              around[5] = {a, b, c, a, b};
    double before_a = dot(sub(a, c), sub(a, c)), before_b = dot(sub(b, a), sub(b, a)),
           before_c = dot(sub(c, b), sub(c, b));
    memcpy(found->corners, around + (before_c > max_d(before_a, before_b) ? 2 : before_b > before_a), 3 * sizeof(vec));
    found->corner_count = 3;
    found->contents = triangles->contents[lane];
    found->two_sided = !shape->one_sided;
    found->uncertainty = 0;
    volley_vec3 from = narrow(found->corners[0]), to = narrow(found->corners[2]);
    for (uint32_t corner = 0; corner < 3; corner++) {
        uint32_t neighbours = lanes_with_edge(triangles, corner, from, to);
        if (neighbours && triangles->contents[lowest_bit(neighbours)] == found->contents) {
            found->corners[3] = corner_of(triangles, lowest_bit(neighbours), (corner + 2) % 3);
            found->corner_count = 4;
            return;
        }
    }
}

// ---- Patches of a heightfield

static void read_patch(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    const heightfield *grid = shape->grid;
    grid_point cell = cell_of_lane(patch_origin(grid, leaf), lane);
    uint32_t half = lane / WIDTH;
    volley_vec3 a = sample_at(grid, cell.i, cell.j), b = sample_at(grid, cell.i + 1, cell.j + half),
                c = sample_at(grid, cell.i + 1 - half, cell.j + 1);
    *found = (primitive){
        2 * cell_index(grid, cell) + half, UINT32_MAX, NULL, true, {{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}}};
}

static uint32_t patch_material(const volley_shape *shape, const primitive *of) {
    return shape->grid->materials[of->id / 2];
}

// The whole cell, starting with the lane's own half.
static void patch_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    static const grid_point around[4] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    grid_point cell = cell_of_lane(patch_origin(shape->grid, leaf), lane);
    *found = (facet){.corner_count = 4, .contents = UINT32_MAX, .two_sided = true};
    for (uint32_t corner = 0; corner < 4; corner++) {
        grid_point step = around[(corner + lane / WIDTH * 2) % 4];
        found->corners[corner] = widen(sample_at(shape->grid, cell.i + step.i, cell.j + step.j));
    }
}

// ---- Hulls and brushes

static void read_polytope(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    (void)lane;
    const polytope *solid = &shape->polytopes[leaf];
    found->id = solid->primitive;
    found->contents = solid->contents;
    found->solid = solid;
    found->is_triangle = false;
}

static uint32_t polytope_material(const volley_shape *shape, const primitive *of) {
    (void)shape;
    return of->solid->material;
}

// A solid thinner than this share of its coordinates has no facets, since rounding might let a ray through it.
#define LEAST_FACET_THICKNESS 0x1p-20f
// What a polytope's bounds also allow for the error of its vertices, as a share of its coordinates.
#define VERTEX_UNCERTAINTY 0x1p-23

// The face's two corners that are farthest apart, and the farthest on each side of the line between them.
static void polytope_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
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
        found->corners[corner] = around[(first + corner) % 4];
    found->corner_count = 4;
}

// ---- Spheres, capsules and boxes

static void read_convex(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    (void)shape, (void)leaf, (void)lane;
    found->id = 0;
    found->contents = UINT32_MAX;
    found->solid = NULL;
    found->is_triangle = false;
}

static uint32_t convex_material(const volley_shape *shape, const primitive *of) {
    (void)shape, (void)of;
    return 0;
}

// A box's faces are -x, +x, -y, +y, -z and +z.
static void convex_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    (void)leaf;
    vec half = widen(shape->half_extents);
    double side = lane % 2 ? 1 : -1;
    vec centre = scaled(product(half, unit_axis(lane / 2)), side),
        u = scaled(product(half, unit_axis((lane / 2 + 1) % 3)), side),
        v = product(half, unit_axis((lane / 2 + 2) % 3));
    *found = (facet){{sub(sub(centre, u), v), sub(add(centre, u), v), add(add(centre, u), v), add(sub(centre, u), v)},
                     shape_is_round(shape) ? 0 : 4,
                     UINT32_MAX,
                     false,
                     0};
}

const leaf_kind vl_leaf_kinds[CHILD_KIND_COUNT] = {
    [TRIANGLE_LEAF] = {read_triangle, triangle_material, triangle_facet},
    [PATCH_LEAF] = {read_patch, patch_material, patch_facet},
    [POLYTOPE_LEAF] = {read_polytope, polytope_material, polytope_facet},
    [CONVEX_LEAF] = {read_convex, convex_material, convex_facet},
};
