// The boxes by which a region reaches an object that it has no copies of. Entering an object costs a ray as much as
// several nodes do, so a tree gets one box for its crown and one for its trunk.
#include "commit/regions/regions.h"
#include "narrowphase/transform.h"

// A node of a shape's tree, with its children's boxes in the world.
typedef struct placed_node {
    box4 boxes[WIDTH];
    const uint32_t *children;
    uint32_t used; // A bit for each
} placed_node;

typedef struct placed_tree {
    const tree *in;
    four columns[4]; // Of the transform, with the position last
} placed_tree;

// Each bound is the least or most that each term can be (Arvo, 1990).
static box4 placed_box(const placed_tree *self, const float low[3], const float high[3]) {
    box4 placed = {self->columns[3], self->columns[3]};
    for (int axis = 0; axis < 3; axis++) {
        const four first = four_mul(self->columns[axis], four_splat(low[axis])),
                   second = four_mul(self->columns[axis], four_splat(high[axis]));
        placed = (box4){four_add(placed.low, four_min(first, second)), four_add(placed.high, four_max(first, second))};
    }
    return placed;
}

static box4 placed_quad(const placed_tree *self, const quad *leaf) {
    box4 corners = empty_box4();
    for (size_t i = 0; i < 4; i++) {
        const float corner[3] = {leaf->corners[0][i], leaf->corners[1][i], leaf->corners[2][i]};
        corners = box4_union(corners, placed_box(self, corner, corner));
    }
    return corners;
}

static void place_node(const placed_tree *self, uint32_t child, placed_node *made) {
    const node *at = child_in(self->in, child);
    made->children = at->children;
    made->used = 0;
    for (uint32_t lane = 0; lane < WIDTH && at->children[lane] != UNUSED_CHILD; lane++) {
        const aabb own = vl_lane_aabb(self->in, at, lane);
        made->boxes[lane] = placed_box(self, own.min, own.max);
        made->used |= 1u << lane;
    }
}

// ---- A close box around some children

typedef struct tightening {
    const placed_tree *placed;
    four tolerance; // A child that sticks out by less is taken as it is
    box4 box;       // Of all that has been looked at
    uint32_t visits_left;
} tightening;

static float sticks_out(const tightening *self, box4 box) {
    return four_first(four_most(four_point(
        four_sub(four_max(four_sub(self->box.low, box.low), four_sub(box.high, self->box.high)), self->tolerance))));
}

// Branch and bound: only the children that stick out the farthest are looked into.
static void tighten(tightening *self, const placed_node *at, uint32_t left) {
    while (left && self->visits_left) {
        uint32_t farthest = 0;
        float most = 0;
        FOR_EACH_BIT (i, left) {
            const float own = sticks_out(self, at->boxes[i]);
            farthest = own > most ? (uint32_t)i : farthest;
            most = max_f(own, most);
        }
        if (most == 0)
            break;
        const uint32_t child = at->children[farthest];
        left ^= 1u << farthest;
        if (kind_of(child) == NODE_CHILD) {
            placed_node below;
            self->visits_left--;
            place_node(self->placed, child, &below);
            tighten(self, &below, below.used);
        } else {
            self->box = box4_union(self->box, kind_of(child) == QUAD_CHILD
                                                  ? placed_quad(self->placed, child_in(self->placed->in, child))
                                                  : at->boxes[farthest]);
        }
    }
    FOR_EACH_BIT (i, left)
        self->box = box4_union(self->box, at->boxes[i]);
}

static box4 enclose_lanes(const placed_node *at, uint32_t chosen) {
    box4 box = empty_box4();
    FOR_EACH_BIT (i, chosen)
        box = box4_union(box, at->boxes[i]);
    return box;
}

static box4 tight_box(const placed_tree *placed, const placed_node *at, uint32_t chosen) {
    enum { MOST_VISITS = 16 };
    const box4 loose = enclose_lanes(at, chosen);
    const four middle = four_mul(four_add(loose.low, loose.high), four_splat(0.5f));
    tightening state = {placed, four_splat(longest_side(loose) / 64), {middle, middle}, MOST_VISITS};
    tighten(&state, at, chosen);
    return state.box;
}

// ---- Which children share a box

// The children on one side of the cut that leaves the least area, or none. A second box makes the region's tree deeper,
// so it has to save some.
static uint32_t best_cut(const placed_node *root) {
    float least = 0.85f * box4_area(enclose_lanes(root, root->used));
    uint32_t best = 0;
    FOR_EACH_BIT (last, root->used) {
        uint32_t cuts[6] = {0}; // By each side of the boxes
        FOR_EACH_BIT (lane, root->used) {
            const uint32_t sides = (four_mask_bits(four_less(root->boxes[lane].low, root->boxes[last].low)) & 7) |
                                   four_mask_bits(four_less(root->boxes[lane].high, root->boxes[last].high)) << 3;
            for (size_t side = 0; side < COUNT_OF(cuts); side++)
                cuts[side] |= (sides >> side & 1) << lane;
        }
        for (size_t side = 0; side < COUNT_OF(cuts); side++) {
            const float area = cuts[side] ? box4_area(enclose_lanes(root, cuts[side])) +
                                                box4_area(enclose_lanes(root, root->used ^ cuts[side]))
                                          : INFINITY;
            best = area < least ? cuts[side] : best;
            least = min_f(area, least);
        }
    }
    return best;
}

// The pad is that of an object's own box. A bound here takes fewer roundings than one there: 1 for an entry of the
// matrix, 1 for a product and 3 for the sums. The ground below a heightfield is in its box, and not in those of its
// tree.
uint32_t vl_cover_object(const hot_data *object, const aabb *whole, aabb boxes[MOST_COVERING]) {
    const volley_shape *shape = object->shape;
    boxes[0] = *whole;
    if (kind_of(shape->tree.root) != NODE_CHILD || shape->grid)
        return 1;
    transform to_world;
    transform_of(object, &to_world);
    const placed_tree placed = {&shape->tree,
                                {four_of_vec(direction_to_world(&to_world, (vec){1, 0, 0})),
                                 four_of_vec(direction_to_world(&to_world, (vec){0, 1, 0})),
                                 four_of_vec(direction_to_world(&to_world, (vec){0, 0, 1})),
                                 four_of_vec(to_world.position)}};
    placed_node root;
    place_node(&placed, shape->tree.root, &root);
    const uint32_t cut = best_cut(&root), groups[MOST_COVERING] = {root.used ^ cut, cut}, count = cut ? 2 : 1;
    const four pad =
        four_splat((float)(PLACE_PAD * (magnitude(to_world.position) + 3 * shape->reach * magnitude(to_world.scale))));
    for (uint32_t i = 0; i < count; i++) {
        const box4 box = tight_box(&placed, &root, groups[i]);
        boxes[i] =
            aabb_of_box4(box4_intersection(box4_of(whole), (box4){four_sub(box.low, pad), four_add(box.high, pad)}),
                         whole->child, whole->contents);
    }
    return count;
}
