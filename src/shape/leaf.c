#include "shape/leaf.h"
#include <string.h>

// ---- Quad blocks

static void read_quad_lane(const volley_shape *shape, uint32_t leaf, uint32_t lane, primitive *found) {
    read_triangle(&shape->blocks[leaf], lane, found);
}

// The whole quad, starting with the lane's own triangle.
static void triangle_facet(const volley_shape *shape, uint32_t leaf, uint32_t lane, facet *found) {
    static const uint8_t around[2][4] = {{2, 0, 1, 3}, {1, 3, 2, 0}};
    const quad_block *block = &shape->blocks[leaf];
    uint32_t own = lane % QUADS;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        uint32_t corner = around[lane / QUADS][i];
        found->corners[i] =
            (vec){block->corners[0][corner][own], block->corners[1][corner][own], block->corners[2][corner][own]};
    }
    found->corner_count = block->primitives[QUADS + own] & UNUSED_LANE ? 3 : 4;
    found->contents = block->contents[own];
    found->two_sided = !shape->one_sided;
    found->uncertainty = 0;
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
    [TRIANGLE_LEAF] = {read_quad_lane, triangle_facet},
    [PATCH_LEAF] = {read_patch, patch_facet},
    [POLYTOPE_LEAF] = {read_polytope, polytope_facet},
    [CONVEX_LEAF] = {read_convex, convex_facet},
};
