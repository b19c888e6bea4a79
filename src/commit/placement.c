#include "commit/placement.h"
#include "kernel/kernels.h"
#include "narrowphase/transform.h"
#include <float.h>
#include <string.h>

// The pad is that of an object's own box. A bound here takes fewer roundings than one there: 1 for an entry of the
// matrix, 1 for a product and 4 for the sums.
placement vl_placement_of(const hot_data *object) {
    transform to_world;
    transform_of(object, &to_world);
    const vec columns[4] = {direction_to_world(&to_world, (vec){1, 0, 0}),
                            direction_to_world(&to_world, (vec){0, 1, 0}),
                            direction_to_world(&to_world, (vec){0, 0, 1}), to_world.position};
    vec reach = add(absolute(widen(object->shape->centre)), widen(object->shape->half_extents));
    placement made = {.object = object,
                      .pad = (float)(PLACE_PAD * (magnitude(to_world.position) + dot(reach, absolute(to_world.scale)))),
                      .rotated = to_world.rotated};
    for (uint32_t axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            made.matrix[axis][i] = (float)component(columns[i], axis);
    return made;
}

// Each bound is the least or most that each term can be (Arvo, 1990).
void vl_place_children(const placement *self, const aabb *within, node *restrict placed) {
    const node *local = bvh_node(&self->object->shape->bvh, within->child);
    const uint32_t own_contents = self->object->contents;
    for (size_t axis = 0; axis < 3; axis++) {
        const float *row = self->matrix[axis];
        const float x = row[0], y = row[1], z = row[2], position = row[3], pad = self->pad;
        const float least = within->min[axis], most = within->max[axis];
        const float *lows[3], *highs[3];
        for (size_t own = 0; own < 3; own++) {
            lows[own] = local->bounds[2 * own + (row[own] < 0)];
            highs[own] = local->bounds[2 * own + !(row[own] < 0)];
        }
        NOT_UNROLLED
        for (uint32_t lane = 0; lane < WIDTH; lane++) {
            float low = max_f(x * lows[0][lane] + y * lows[1][lane] + z * lows[2][lane] + position - pad, least);
            float high = min_f(x * highs[0][lane] + y * highs[1][lane] + z * highs[2][lane] + position + pad, most);
            placed->bounds[2 * axis][lane] = local->contents[lane] ? low : INFINITY;
            placed->bounds[2 * axis + 1][lane] = local->contents[lane] ? high : -INFINITY;
        }
    }
    memcpy(placed->children, local->children, sizeof placed->children);
    // A mask has to meet both the object's contents and the primitive's, perhaps in different bits.
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        placed->contents[lane] = local->contents[lane] & ~own_contents ? own_contents : local->contents[lane];
}

static const quad_block *quads_of(const placement *self, const aabb *leaf) {
    assert(kind_of(leaf->child) == TRIANGLE_LEAF);
    return &self->object->shape->blocks[leaf->child & CHILD_INDEX];
}

// A leaf's box may hold only a part of a quad, if another leaf has the rest.
uint32_t vl_place_quads(const placement *self, const aabb *leaf, aabb boxes[WIDTH]) {
    const quad_block *quads = quads_of(self, leaf);
    node placed;
    for (size_t axis = 0; axis < 3; axis++) {
        const float *row = self->matrix[axis];
        NOT_UNROLLED
        for (uint32_t lane = 0; lane < QUADS; lane++) {
            float at[4];
            for (int i = 0; i < 4; i++)
                at[i] = row[0] * quads->corners[0][i][lane] + row[1] * quads->corners[1][i][lane] +
                        row[2] * quads->corners[2][i][lane] + row[3];
            placed.bounds[2 * axis][lane] =
                max_f(min_f(min_f(at[0], at[1]), min_f(at[2], at[3])) - self->pad, leaf->min[axis]);
            placed.bounds[2 * axis + 1][lane] =
                min_f(max_f(max_f(at[0], at[1]), max_f(at[2], at[3])) + self->pad, leaf->max[axis]);
        }
    }
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < QUADS && !(quads->primitives[lane] & UNUSED_LANE); lane++) {
        placed.children[lane] = leaf->child;
        placed.contents[lane] = leaf->contents;
        boxes[count++] = node_aabb(&placed, lane);
    }
    return count;
}

typedef struct tightening {
    aabb box;        // Of all that has been looked at
    float tolerance; // A child that sticks out of it by less is taken as it is
    uint32_t visits_left;
} tightening;

// Branch and bound: only the children that stick out the farthest are looked into.
static void tighten(const placement *self, const aabb *subtree, tightening *state) {
    node children;
    vl_place_children(self, subtree, &children);
    for (;;) {
        float beyond[WIDTH] = {0};
        for (size_t axis = 0; axis < 3; axis++) {
            NOT_UNROLLED
            for (uint32_t lane = 0; lane < WIDTH; lane++)
                beyond[lane] = max_f(beyond[lane], max_f(state->box.min[axis] - children.bounds[2 * axis][lane],
                                                         children.bounds[2 * axis + 1][lane] - state->box.max[axis]));
        }
        uint32_t farthest = 0;
        for (uint32_t lane = 1; lane < WIDTH; lane++)
            farthest = beyond[lane] > beyond[farthest] ? lane : farthest;
        if (beyond[farthest] <= state->tolerance || !state->visits_left)
            break;
        aabb child = node_aabb(&children, farthest), none = empty_aabb(), triangles[WIDTH];
        node_set(&children, farthest, &none);
        state->visits_left--;
        if (kind_of(child.child) == TRIANGLE_LEAF)
            child = enclose_aabbs(triangles, vl_place_quads(self, &child, triangles));
        if (child.child & LEAF)
            aabb_include(&state->box, &child);
        else
            tighten(self, &child, state);
    }
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        aabb child = node_aabb(&children, lane);
        aabb_include(&state->box, &child);
    }
}

aabb vl_tight_aabb(const placement *self, const aabb *whole) {
    enum { MOST_VISITS = 24 };
    const float tolerance_share = 1.0f / 128;
    tightening state = {*whole, 0, MOST_VISITS};
    for (int axis = 0; axis < 3; axis++) {
        state.box.min[axis] = state.box.max[axis] = (whole->min[axis] + whole->max[axis]) / 2;
        state.tolerance += tolerance_share * (whole->max[axis] - whole->min[axis]);
    }
    aabb root = *whole;
    root.child = self->object->shape->traced_root;
    tighten(self, &root, &state);
    return state.box;
}

// A cut that saves nothing itself often lets the next ones save much, as with the walls of a room.
#define CUT_TOLERANCE 1.1f

// Orders the boxes for the cut in two that leaves the least area, by a centre or by size, and returns where it is. That
// is 0 if no cut leaves less than `most_area`.
static NEVER_INLINE uint32_t cheapest_cut(aabb *boxes, uint32_t count, float most_area) {
    aabb sorted[WIDTH], best[WIDTH];
    uint32_t cut = 0;
    for (uint32_t axis = 0; axis < 4; axis++) {
        float keys[WIDTH], areas_below[WIDTH];
        for (uint32_t i = 0; i < count; i++)
            keys[i] = axis == 3 ? aabb_area(&boxes[i]) : boxes[i].min[axis] + boxes[i].max[axis];
        for (uint32_t i = 0; i < count; i++) {
            uint32_t rank = 0;
            for (uint32_t other = 0; other < count; other++)
                rank += (uint32_t)(keys[other] < keys[i]) | (uint32_t)((keys[other] == keys[i]) & (other < i));
            sorted[rank] = boxes[i];
        }
        aabb side = sorted[0];
        for (uint32_t i = 1; i < count; i++) {
            areas_below[i] = aabb_area(&side);
            aabb_include(&side, &sorted[i]);
        }
        side = empty_aabb();
        float before = most_area;
        for (uint32_t i = count - 1; i > 0; i--) {
            aabb_include(&side, &sorted[i]);
            float area = areas_below[i] + aabb_area(&side);
            cut = area < most_area ? i : cut;
            most_area = min_f(area, most_area);
        }
        if (most_area < before)
            memcpy(best, sorted, count * sizeof *best);
    }
    if (cut)
        memcpy(boxes, best, count * sizeof *best);
    return cut;
}

static uint32_t cover_boxes(aabb *boxes, uint32_t count, float least_saving, uint32_t most, aabb *covers) {
    *covers = enclose_aabbs(boxes, count);
    float most_area = CUT_TOLERANCE * aabb_area(covers) - least_saving;
    uint32_t cut = count > 1 && most > 1 && most_area > least_saving ? cheapest_cut(boxes, count, most_area) : 0;
    if (!cut)
        return 1;
    uint32_t taken = cover_boxes(boxes, cut, least_saving, most - 1, covers);
    return taken + cover_boxes(boxes + cut, count - cut, least_saving, most - taken, covers + taken);
}

uint32_t vl_cover_quads(const placement *self, const aabb *leaf, float least_saving, uint32_t most, aabb *covers) {
    aabb boxes[WIDTH];
    if (aabb_area(leaf) > least_saving)
        return cover_boxes(boxes, vl_place_quads(self, leaf, boxes), least_saving, most, covers);
    *covers = *leaf;
    return 1;
}

float vl_surface_in(const placement *self, const aabb *child) {
    if (kind_of(child->child) != TRIANGLE_LEAF)
        return aabb_area(child) * (kind_of(child->child) == POLYTOPE_LEAF ? 1 : USUAL_COVER);
    const quad_rows quads = rows_of_block(quads_of(self, child));
    const float scale[3] = {self->object->scale.x, self->object->scale.y, self->object->scale.z};
    float sides[3][2][WIDTH], doubled[WIDTH], sum = 0;
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t side = 0; side < 2; side++)
            for (uint32_t lane = 0; lane < WIDTH; lane++)
                sides[axis][side][lane] =
                    (corner_row(quads, axis, side + 1)[lane] - corner_row(quads, axis, 0)[lane]) * scale[axis];
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        float x = sides[1][0][lane] * sides[2][1][lane] - sides[2][0][lane] * sides[1][1][lane];
        float y = sides[2][0][lane] * sides[0][1][lane] - sides[0][0][lane] * sides[2][1][lane];
        float z = sides[0][0][lane] * sides[1][1][lane] - sides[1][0][lane] * sides[0][1][lane];
        doubled[lane] = sqrtf(x * x + y * y + z * z);
    }
    FOR_EACH_BIT (lane, block_lanes(quads_of(self, child), UINT32_MAX))
        sum += doubled[lane];
    return min_f(sum / 2, FLT_MAX / VOLLEY_MAX_OBJECTS / WIDTH);
}
