// Chooses the pieces in which an object enters a braid.
//
// A subtree of its shape is opened where other objects overlap it, since a ray there would otherwise walk each of their
// BVHs in turn. The pieces of all of a shape's instances together stay in proportion to the shape, so an instance of a
// common shape is never opened and takes no more memory than a box.
#include "commit/commit.h"
#include "commit/placement.h"
#include <string.h>

// Of all of a shape's instances together.
enum { PIECES_PER_LEAF = 4 };

// The first bounds the time that one object adds to a commit, and the second the search for what overlaps a piece.
enum { MAX_PIECES = 4096, MAX_OVERLAP_VISITS = 64 };

// Instances are counted in a count-min sketch (Cormode and Muthukrishnan, 2005), which can only count too many. It goes
// by the shape's size and not by its address, so that every run builds the same braid.
static void find_counters(braids *self, const volley_shape *shape, uint32_t *counters[2]) {
    uint32_t words[6];
    memcpy(words, &shape->bounds, sizeof words);
    uint64_t hash = shape->primitive_count;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15u;
    counters[0] = &self->instance_counts[(hash >> 48) % (INSTANCE_COUNTERS / 2)];
    counters[1] = &self->instance_counts[(hash >> 32) % (INSTANCE_COUNTERS / 2) + INSTANCE_COUNTERS / 2];
}

static bool has_subtrees(const volley_shape *shape) {
    return kind_of(shape->traced_root) == SHAPE_NODE;
}

void vl_count_instance(braids *self, const volley_shape *shape, int sign) {
    if (shape->grid && shape->grid->thickness > 0)
        self->world->draft.solid_ground_count += (uint32_t)sign;
    if (!has_subtrees(shape))
        return;
    uint32_t *counters[2];
    find_counters(self, shape, counters);
    *counters[0] += (uint32_t)sign;
    *counters[1] += (uint32_t)sign;
}

static size_t most_pieces(braids *self, const volley_shape *shape) {
    if (!has_subtrees(shape))
        return 0;
    uint32_t *counters[2];
    find_counters(self, shape, counters);
    return min_size((size_t)shape->leaf_count * PIECES_PER_LEAF / min_size(*counters[0], *counters[1]), MAX_PIECES);
}

typedef struct overlap_search {
    const volley_world *world;
    const aabb *box;
    uint32_t object, visits;
    float missing; // Area
} overlap_search;

static void subtract_overlaps(overlap_search *self, const node *at) {
    float areas[WIDTH];
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        float sides[3];
        for (size_t axis = 0; axis < 3; axis++)
            sides[axis] = min_f(at->bounds[2 * axis + 1][lane], self->box->max[axis]) -
                          max_f(at->bounds[2 * axis][lane], self->box->min[axis]);
        areas[lane] = min_f(min_f(sides[0], sides[1]), sides[2]) < 0
                          ? 0
                          : sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0];
    }
    self->visits++;
    for (uint32_t lane = 0; lane < WIDTH && self->missing > 0; lane++) {
        uint32_t child = at->children[lane];
        if (!(areas[lane] > 0) || !at->contents[lane] || child == (LEAF | self->object))
            continue;
        if ((child & LEAF) || self->visits >= MAX_OVERLAP_VISITS)
            self->missing -= areas[lane];
        else
            subtract_overlaps(self, &pool_block(&self->world->pool, child)->node);
    }
}

// Whether the other objects of its BVH share at least this much area with a box of an object.
static bool is_overlapped(volley_world *world, uint32_t index, const aabb *box, float area) {
    overlap_search search = {world, box, index, 0, area};
    subtract_overlaps(&search, &branch_at(world, world->roots[bvh_of(hot_at(&world->draft, index))])->block->node);
    world->draft.nodes_touched += search.visits;
    return search.missing <= 0;
}

// Costs beside that of opening a node: of entering a piece, of taking a ray into its space, and of testing a leaf.
#define ENTRY_COST 0.2f
#define TRANSFORM_COST 0.3f
#define LEAF_COST 0.9f

// A piece that others overlap by less than this share of its area stays closed.
#define LEAST_OVERLAP 0.125f

// A leaf gets a further box if that saves this share of the object's area.
#define LEAST_SAVING 0.01f

static float scaled_area(const aabb *box, volley_vec3 scale) {
    float x = (box->max[0] - box->min[0]) * fabsf(scale.x), y = (box->max[1] - box->min[1]) * fabsf(scale.y),
          z = (box->max[2] - box->min[2]) * fabsf(scale.z);
    return x * y + y * z + z * x;
}

// Writes the children of a piece and returns their number, or 0 if it is better left closed.
//
// Areas are the odds that a ray meets a box. A closed piece costs its entry and its node. An open one costs an entry
// for each child, a test of the child wherever only its rotation makes its box larger, and a share of a node of the
// braid. That share is 1 / (1 + v), where v is how many times over other objects overlap it.
static uint32_t open_piece(braids *self, uint32_t index, const placement *placed, const aabb *piece,
                           aabb children[WIDTH]) {
    const hot_data *object = placed->object;
    float entry = object->flags & OBJECT_IN_WORLD_SPACE ? ENTRY_COST : ENTRY_COST + TRANSFORM_COST;
    float area = aabb_area(piece), saved = area * (entry + 1);
    node in_world;
    vl_place_children(placed, piece, &in_world);
    self->opening_work += WIDTH / 2;
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        if (!in_world.contents[lane])
            continue;
        aabb child = node_aabb(&in_world, lane), local = node_aabb(bvh_node(&object->shape->bvh, piece->child), lane);
        aabb triangles[WIDTH];
        if (placed->rotated && kind_of(child.child) == TRIANGLE_LEAF)
            child = enclose_aabbs(triangles, vl_place_quads(placed, &child, triangles));
        saved -=
            entry * aabb_area(&child) + LEAF_COST * max_f(aabb_area(&child) - scaled_area(&local, object->scale), 0);
        children[count++] = child;
    }
    return saved > 0 && is_overlapped(self->world, index, piece, max_f(area / saved - 1, LEAST_OVERLAP) * area) ? count
                                                                                                                : 0;
}

// Writes at most `most` pieces and returns their number. The array is a queue with twice that room, so that the upper
// levels are opened first. The pieces that stay closed gather at its front.
static uint32_t open_subtrees(braids *self, uint32_t index, const placement *placed, size_t most, aabb *pieces) {
    uint32_t count = 0;
    for (uint32_t next = 0, end = 1; next < end;) {
        aabb piece = pieces[next++], children[WIDTH];
        size_t room = min_size(most - count - (end - next), 2 * most - end);
        uint32_t child_count = (piece.child & LEAF) || room < 2 ? 0 : open_piece(self, index, placed, &piece, children);
        if (child_count && child_count <= room) {
            memcpy(pieces + end, children, child_count * sizeof *children);
            end += child_count;
        } else {
            pieces[count++] = piece;
        }
    }
    return count;
}

// A chunk has few triangles to fill its leaves from, so a leaf's box is often mostly empty. Such a leaf becomes several
// pieces with tighter boxes. A ray that meets two of them tests it twice, which changes no answer.
static uint32_t split_leaves(braids *self, const placement *placed, float least_saving, size_t most, aabb *pieces,
                             uint32_t count) {
    for (uint32_t i = 0, leaves = count; i < leaves && count < most; i++) {
        if (kind_of(pieces[i].child) != TRIANGLE_LEAF)
            continue;
        aabb covers[WIDTH];
        uint32_t more = vl_cover_quads(placed, &pieces[i], least_saving, (uint32_t)(most - count + 1), covers) - 1;
        pieces[i] = covers[more];
        memcpy(pieces + count, covers, more * sizeof *covers);
        count += more;
        self->opening_work += 1 + 2 * (size_t)more;
    }
    return count;
}

// Turns the children of a shape into leaves of a braid.
static bool store_pieces(braids *self, uint32_t index, const placement *placed, aabb *pieces, uint32_t count) {
    volley_world *world = self->world;
    strand *held = strand_of(self, index);
    if (!vl_reserve_nodes(world, 0, divide_up(count, PAGE_PIECES)))
        return false;
    for (uint32_t first = 0, next_page = NO_INDEX; first < count; first += PAGE_PIECES) {
        block *page = vl_pool_take(&world->pool);
        page->branch = next_page;
        page->piece_count = (uint32_t)min_size(count - first, PAGE_PIECES);
        next_page = page->self;
        held->at = next_page & MAX_STRAND_PLACE;
        held->kind = BRAIDED_IN_PIECES;
        for (uint32_t i = 0; i < page->piece_count; i++) {
            aabb *leaf = &pieces[first + i];
            page->pieces[i] = (piece){index, leaf->child};
            page->piece_surfaces[i] = min_f(vl_surface_in(placed, leaf), 2 * aabb_area(leaf));
            leaf->child = LEAF | PIECE | page->self << PIECE_SHIFT | i;
        }
    }
    return true;
}

bool vl_open_object(braids *self, uint32_t index, const aabb *whole) {
    volley_world *world = self->world;
    const hot_data *object = hot_at(&world->draft, index);
    size_t most = most_pieces(self, object->shape);
    if (most < 2 || ((size_t)world->pool.chunk_count << CHUNK_SHIFT) + MAX_PIECES > PIECE >> PIECE_SHIFT)
        return true;
    if (!make_room(self, &self->arrivals, 2 * most))
        return false;
    placement placed = vl_placement_of(object);
    aabb *pieces = aabbs_of(&self->arrivals) + self->arrivals.count;
    pieces[0] = *whole;
    pieces[0].child = object->shape->traced_root;
    uint32_t count = open_subtrees(self, index, &placed, most, pieces);
    if (count == 1)
        return true;
    count = split_leaves(self, &placed, LEAST_SAVING * aabb_area(whole), most, pieces, count);
    self->arrivals.count += count;
    return store_pieces(self, index, &placed, pieces, count);
}

aabb vl_tighten_object(braids *self, uint32_t index, const aabb *whole) {
    const hot_data *object = hot_at(&self->world->draft, index);
    if (!has_subtrees(object->shape) || is_unrotated(object->rotation))
        return *whole;
    placement placed = vl_placement_of(object);
    self->opening_work += 2;
    return vl_tight_aabb(&placed, whole);
}

void vl_free_pieces(braids *self, uint32_t index) {
    pool *pool = &self->world->pool;
    for (uint32_t next = strand_of(self, index)->at; next != NO_INDEX;) {
        block *page = pool_block(pool, next);
        next = page->branch;
        vl_pool_retire(pool, page);
    }
}
