// The nodes of a braid. Leaves come, go and move at the cost of one path each. A subtree that has seen enough of that
// is mended: its largest nodes are taken apart, a bounded number of them, and what they held is planned anew.
#include "bvh/partition.h"
#include "commit/commit.h"
#include "commit/placement.h"
#include <string.h>

// The most children that one mending plans, and the height past which a walk's stack might not hold a braid.
enum { MENDED = 384, MAX_HEIGHT = MAX_BVH_DEPTH - 2 };

static uint32_t branch_of(const volley_world *world, uint32_t child) {
    return pool_block(&world->pool, child)->branch;
}

static uint32_t weight_of(const volley_world *world, uint32_t child) {
    return child & LEAF ? 1 : branch_at(world, branch_of(world, child))->weight;
}

// Makes room to copy a path, and for a few new nodes.
static bool reserve_path(volley_world *world) {
    return world->branch_count < MAX_STRAND_PLACE / WIDTH &&
           vl_reserve_nodes(world, 1, world->pool.frozen ? 2 * MAX_HEIGHT : 0);
}

static void put(braids *self, uint32_t number, uint32_t lane, const aabb *child) {
    volley_world *world = self->world;
    branch *holder = branch_at(world, number);
    uint32_t place = number * WIDTH + lane;
    node_set(&holder->block->node, lane, child);
    if (!(child->child & LEAF)) {
        branch *below = branch_at(world, branch_of(world, child->child));
        below->parent = place;
        holder->level = (uint8_t)min_size(max_size(holder->level, below->level + 1u), UINT8_MAX);
    } else if (child->child & PIECE) {
        page_of_piece(world->pool.chunks, child->child)->piece_places[child->child % PAGE_PIECES] = place;
    } else {
        strand_of(self, child->child & ~LEAF)->at = place & MAX_STRAND_PLACE;
    }
}

static aabb bounds_aabb(volley_bounds bounds) {
    return (aabb){{bounds.min.x, bounds.min.y, bounds.min.z}, 0, {bounds.max.x, bounds.max.y, bounds.max.z}, 0};
}

static aabb box_of(volley_world *world, uint32_t number) {
    const block *own = branch_at(world, number)->block;
    aabb box;
    world->draft.kernels->enclose(&own->node, &box);
    box.child = own->self;
    world->draft.nodes_touched++;
    return box;
}

// Mending a subtree is paid for by the changes below it.
static uint32_t churn_limit(const branch *subtree) {
    return (uint32_t)min_size(subtree->weight / 3 + 4, 2 * (size_t)MENDED);
}

static bool is_due(const branch *subtree) {
    return subtree->block && subtree->bvh >= BVH_COUNT && subtree->level > 0 && subtree->churn >= churn_limit(subtree);
}

static void add_churn(braids *self, uint32_t number, uint32_t amount) {
    branch *subtree = branch_at(self->world, number);
    subtree->churn = (uint16_t)min_size((size_t)subtree->churn + amount, UINT16_MAX);
    if (!is_due(subtree) || subtree->dirty)
        return;
    // The oldest one gives way. Its next change brings it back.
    if (self->due_count == MAX_DUE) {
        branch *oldest = branch_at(self->world, self->due[0]);
        oldest->dirty &= oldest->bvh < BVH_COUNT;
        memmove(self->due, self->due + 1, --self->due_count * sizeof *self->due);
    }
    subtree->dirty = true;
    self->due[self->due_count++] = number;
}

// ---- Planning subtrees

static float surface_of(const volley_world *world, const aabb *child) {
    return !(child->child & LEAF) ? pool_block(&world->pool, child->child)->surface
           : child->child & PIECE
               ? page_of_piece(world->pool.chunks, child->child)->piece_surfaces[child->child % PAGE_PIECES]
               : USUAL_COVER * aabb_area(child);
}

// The odds that a ray through the box is blocked in it, for each step that it takes to find out. An any-hit walk takes
// the last lane first.
static float blocking_odds(const volley_world *world, const aabb *child) {
    float cover = surface_of(world, child) / (aabb_area(child) + 1e-30f), steps = 1;
    if (child->child & LEAF) {
        piece entered = piece_of(world->pool.chunks, child->child);
        steps += (float)!(first_child_in(entered, hot_at(&world->draft, entered.object)) & LEAF);
    } else {
        steps += sqrtf(sqrtf((float)weight_of(world, child->child)));
    }
    return cover / (1 + cover) / steps;
}

// Gives the new node as a child, or NO_CHILD.
static aabb link_group(braids *self, uint32_t bvh, uint32_t group, uint32_t depth) {
    volley_world *world = self->world;
    if (depth >= MAX_HEIGHT || !reserve_path(world))
        return empty_aabb();
    planned_lane lanes[WIDTH];
    aabb children[WIDTH];
    float odds[WIDTH];
    uint32_t count = vl_planned_lanes(&self->plan, group, lanes), number = vl_branch_create(world, bvh, 0);
    for (uint32_t i = 0; i < count; i++) {
        aabb child =
            lanes[i].is_group ? link_group(self, bvh, lanes[i].index, depth + 1) : self->plan.aabbs[lanes[i].index];
        if (child.child == NO_CHILD)
            return child;
        uint32_t lane = i;
        float own_odds = blocking_odds(world, &child);
        for (; lane > 0 && own_odds < odds[lane - 1]; lane--) {
            children[lane] = children[lane - 1];
            odds[lane] = odds[lane - 1];
        }
        children[lane] = child;
        odds[lane] = own_odds;
    }
    branch *made = branch_at(world, number);
    made->count = (uint8_t)count;
    for (uint32_t lane = 0; lane < count; lane++) {
        put(self, number, lane, &children[lane]);
        made->weight += weight_of(world, children[lane].child);
        made->block->surface += surface_of(world, &children[lane]);
    }
    aabb box = box_of(world, number);
    made->region = aabb_bounds(&box);
    return box;
}

static aabb plan_subtree(braids *self, uint32_t bvh, aabb *children, uint32_t count) {
    self->world->draft.nodes_touched += count / 4;
    return vl_plan_bvh(&self->plan, children, count) ? link_group(self, bvh, 0, 0) : empty_aabb();
}

// The loose children are a heap, with the largest node on top and the leaves below all nodes.
static float looseness(const aabb *child) {
    return child->child & LEAF ? -1 : aabb_area(child);
}

static void push_loose(aabb_list *heap, const aabb *child) {
    aabb *all = aabbs_of(heap);
    uint32_t at = heap->count++;
    for (float key = looseness(child); at > 0 && looseness(&all[(at - 1) / 2]) < key; at = (at - 1) / 2)
        all[at] = all[(at - 1) / 2];
    all[at] = *child;
}

static void pop_loose(aabb_list *heap) {
    aabb *all = aabbs_of(heap), last = all[--heap->count];
    uint32_t at = 0;
    for (uint32_t below = 1; below < heap->count; at = below, below = 2 * below + 1) {
        below += below + 1 < heap->count && looseness(&all[below]) < looseness(&all[below + 1]);
        if (looseness(&all[below]) <= looseness(&last))
            break;
        all[at] = all[below];
    }
    all[at] = last;
}

// Takes a child apart into about `most` of its descendants, and gives a new subtree of those and the arrivals.
static aabb replan(braids *self, uint32_t bvh, const aabb *child, size_t most, const aabb *arrivals, uint32_t count) {
    volley_world *world = self->world;
    aabb_list *loose = &self->loose;
    loose->count = 0;
    if (!make_room(self, loose, min_size(most, weight_of(world, child->child)) + WIDTH + count))
        return empty_aabb();
    for (push_loose(loose, child); loose->count < most && !(aabbs_of(loose)->child & LEAF);) {
        uint32_t number = branch_of(world, aabbs_of(loose)->child);
        const branch *opened = branch_at(world, number);
        pop_loose(loose);
        for (uint32_t lane = 0; lane < opened->count; lane++) {
            aabb below = node_aabb(&opened->block->node, lane);
            push_loose(loose, &below);
        }
        vl_branch_free(world, number);
        world->draft.nodes_touched++;
    }
    for (uint32_t i = 0; i < count; i++)
        aabbs_of(loose)[loose->count++] = arrivals[i];
    return plan_subtree(self, bvh, aabbs_of(loose), loose->count);
}

// Puts a subtree in a place of a writable node, or at the root.
static bool attach(braids *self, uint32_t bvh, uint32_t place, const aabb *subtree) {
    volley_world *world = self->world;
    if (subtree->child == NO_CHILD)
        return false;
    if (place == NO_INDEX)
        vl_branch_make_root(world, bvh, branch_of(world, subtree->child));
    else
        put(self, place / WIDTH, place % WIDTH, subtree);
    return true;
}

static bool is_low_enough(const volley_world *world, uint32_t bvh) {
    return world->roots[bvh] == NO_INDEX || branch_at(world, world->roots[bvh])->level < MAX_HEIGHT;
}

static void measure_heights(volley_world *world, uint32_t place) {
    for (branch *above; place != NO_INDEX; place = above->parent) {
        above = branch_at(world, place / WIDTH);
        above->level = 0;
        for (uint32_t lane = 0; lane < above->count; lane++) {
            uint32_t child = above->block->node.children[lane];
            if (!(child & LEAF))
                above->level = (uint8_t)max_size(above->level, branch_at(world, branch_of(world, child))->level + 1u);
        }
    }
}

// The newest is the highest on its path, and mending it may well take the others apart.
bool vl_braid_mend(braids *self, uint32_t which, size_t most) {
    volley_world *world = self->world;
    uint32_t bvh = BVH_COUNT + which;
    for (uint32_t i = self->due_count; i-- > 0 && most > 0;) {
        uint32_t number = self->due[i];
        branch *subtree = branch_at(world, number);
        if (is_due(subtree) && subtree->bvh != bvh)
            continue;
        memmove(self->due + i, self->due + i + 1, (--self->due_count - i) * sizeof *self->due);
        subtree->dirty &= subtree->bvh < BVH_COUNT;
        if (!is_due(subtree))
            continue;
        uint32_t place = subtree->parent;
        if (!reserve_path(world))
            return false;
        if (place != NO_INDEX)
            (void)vl_branch_writable(world, place / WIDTH);
        aabb old = box_of(world, number), mended = replan(self, bvh, &old, MENDED, NULL, 0);
        if (!attach(self, bvh, place, &mended))
            return false;
        measure_heights(world, place);
        most -= min_size(most, self->loose.count);
    }
    return is_low_enough(world, bvh);
}

bool vl_reserve_mending(braids *self, uint32_t which) {
    uint32_t root = self->world->roots[BVH_COUNT + which];
    uint32_t count = (uint32_t)min_size(root == NO_INDEX ? 0 : branch_at(self->world, root)->weight, MENDED) + WIDTH;
    self->loose.count = 0;
    return make_room(self, &self->loose, count) && vl_reserve_plan(&self->plan, count);
}

// ---- Inserting

static void refit_upwards(braids *self, uint32_t number) {
    volley_world *world = self->world;
    for (uint32_t place; (place = branch_at(world, number)->parent) != NO_INDEX; number = place / WIDTH) {
        node *above = &branch_at(world, place / WIDTH)->block->node;
        aabb box = box_of(world, number), before = node_aabb(above, place % WIDTH);
        if (same_aabb(&box, &before))
            return;
        node_set(above, place % WIDTH, &box);
    }
}

typedef struct place_search {
    volley_world *world;
    const aabb *box;
    float cost;     // The least area that the box has been found to add
    uint32_t place; // Where it does so: in a free lane, or in a new node with the child that is there
    uint32_t visits;
} place_search;

// Among overlapping nodes the first that holds a box is often the wrong one, and a few such choices ruin a tree. So the
// best place is found by branch and bound (Bittner, Hapala and Havran, 2013). `paid` is the growth of the nodes above.
static void search_places(place_search *self, const block *at, float area, float paid) {
    enum { MOST_VISITS = 48 };
    const float lane_share =
        1.0f / 64; // A free lane has its price, so that small boxes leave those of large nodes alone
    const uint32_t count = branch_at(self->world, at->branch)->count;
    float areas[WIDTH], joined[WIDTH], growths[WIDTH];
    self->visits++;
    NOT_UNROLLED
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        float own[3], both[3];
        for (size_t axis = 0; axis < 3; axis++) {
            float low = at->node.bounds[2 * axis][lane], high = at->node.bounds[2 * axis + 1][lane];
            own[axis] = high - low;
            both[axis] = max_f(high, self->box->max[axis]) - min_f(low, self->box->min[axis]);
        }
        areas[lane] = own[0] * own[1] + own[1] * own[2] + own[2] * own[0];
        joined[lane] = both[0] * both[1] + both[1] * both[2] + both[2] * both[0];
        growths[lane] = joined[lane] - areas[lane];
    }
    uint32_t partner = count, nodes = 0;
    float least = count < WIDTH ? lane_share * area : INFINITY;
    for (uint32_t lane = 0; lane < count; lane++) {
        partner = joined[lane] < least ? lane : partner;
        least = min_f(joined[lane], least);
        nodes |= (uint32_t)(!(at->node.children[lane] & LEAF) & (paid + growths[lane] < self->cost)) << lane;
    }
    if (paid + least < self->cost) {
        self->cost = paid + least;
        self->place = at->branch * WIDTH + partner;
    }
    while (nodes && self->visits < MOST_VISITS) {
        uint32_t next = lowest_bit(nodes);
        FOR_EACH_BIT (lane, nodes) {
            next = growths[lane] < growths[next] ? (uint32_t)lane : next;
        }
        nodes ^= 1u << next;
        if (!(paid + growths[next] < self->cost))
            return;
        search_places(self, pool_block(&self->world->pool, at->node.children[next]), joined[next],
                      paid + growths[next]);
    }
}

static void widen_home(branch *holder, const aabb *child) {
    aabb region = bounds_aabb(holder->region);
    aabb_include(&region, child);
    holder->region = aabb_bounds(&region);
}

// Adds a leaf or a subtree to a braid that is not empty.
static bool insert(braids *self, uint32_t bvh, aabb child) {
    volley_world *world = self->world;
    if (!reserve_path(world))
        return false;
    aabb all = box_of(world, world->roots[bvh]);
    place_search search = {world, &child, INFINITY, world->roots[bvh] * WIDTH, 0};
    search_places(&search, branch_at(world, world->roots[bvh])->block, aabb_area(&all), 0);
    world->draft.nodes_touched += search.visits;
    uint32_t number = search.place / WIDTH, lane = search.place % WIDTH, weight = weight_of(world, child.child);
    node *at = vl_branch_writable(world, number);
    branch *holder = branch_at(world, number);
    if (lane == holder->count) {
        holder->count++;
    } else {
        aabb partner = node_aabb(at, lane);
        uint32_t pair = vl_branch_create(world, bvh, 0);
        put(self, pair, 0, &partner);
        put(self, pair, 1, &child);
        branch *made = branch_at(world, pair);
        made->count = 2;
        made->weight = weight + weight_of(world, partner.child);
        made->block->surface = surface_of(world, &partner) + surface_of(world, &child);
        child = box_of(world, pair);
        made->region = aabb_bounds(&child);
    }
    // A node is mended at once if a child has been stretched over much of it.
    for (uint32_t churn = weight;; churn = weight) {
        aabb before = node_aabb(at, lane), around = box_of(world, number);
        if (before.child != NO_CHILD &&
            aabb_area(&child) - aabb_area(&before) > max_f(4 * aabb_area(&before), aabb_area(&around) / 4))
            churn = UINT16_MAX;
        put(self, number, lane, &child);
        if (child.child & LEAF)
            widen_home(holder, &child);
        holder->weight += weight;
        add_churn(self, number, churn);
        if (holder->parent == NO_INDEX)
            return true;
        aabb_include(&around, &child);
        child = around;
        number = holder->parent / WIDTH;
        lane = holder->parent % WIDTH;
        holder = branch_at(world, number);
        at = &holder->block->node;
    }
}

// Takes from `*allowed` the leaves below a node whose centres are within a box, and returns whether any is left.
static bool has_few_within(volley_world *world, const node *at, const aabb *box, uint32_t *allowed) {
    world->draft.nodes_touched++;
    for (uint32_t lane = 0; lane < WIDTH && at->children[lane] != NO_CHILD; lane++) {
        aabb child = node_aabb(at, lane);
        bool meets = true, centred = true, within = true;
        for (int axis = 0; axis < 3; axis++) {
            float centre = (child.min[axis] + child.max[axis]) / 2;
            meets &= child.min[axis] <= box->max[axis] && box->min[axis] <= child.max[axis];
            centred &= box->min[axis] <= centre && centre <= box->max[axis];
            within &= box->min[axis] <= child.min[axis] && child.max[axis] <= box->max[axis];
        }
        if (child.child & LEAF ? centred : within)
            *allowed -= (uint32_t)min_size(*allowed, weight_of(world, child.child));
        else if (meets && !(child.child & LEAF))
            (void)has_few_within(world, &pool_block(&world->pool, child.child)->node, box, allowed);
        if (!*allowed)
            return false;
    }
    return true;
}

// Arrivals that have a region nearly to themselves, as a streamed chunk has, go in as one subtree.
static bool insert_all(braids *self, uint32_t bvh, aabb *arrivals, uint32_t count) {
    enum { LEAST_TOGETHER = 64 };
    volley_world *world = self->world;
    if (count < LEAST_TOGETHER) {
        for (uint32_t i = 0; i < count; i++)
            if (!insert(self, bvh, arrivals[i]))
                return false;
        return true;
    }
    aabb all = enclose_aabbs(arrivals, count);
    if (has_few_within(world, &branch_at(world, world->roots[bvh])->block->node, &all, &(uint32_t){count / 2})) {
        aabb subtree = plan_subtree(self, bvh, arrivals, count);
        return subtree.child != NO_CHILD && insert(self, bvh, subtree);
    }
    vl_partition(arrivals, count, 2);
    return insert_all(self, bvh, arrivals, count / 2) && insert_all(self, bvh, arrivals + count / 2, count - count / 2);
}

bool vl_braid_insert_arrivals(braids *self, uint32_t which) {
    volley_world *world = self->world;
    uint32_t bvh = BVH_COUNT + which, count = self->arrivals.count, root = world->roots[bvh];
    aabb *arrivals = aabbs_of(&self->arrivals);
    if (!count)
        return true;
    if (root != NO_INDEX && branch_at(world, root)->weight > count)
        return insert_all(self, bvh, arrivals, count);
    // They at least double the braid, so all of it is planned anew.
    aabb old = root == NO_INDEX ? empty_aabb() : box_of(world, root);
    aabb planned = root == NO_INDEX ? plan_subtree(self, bvh, arrivals, count)
                                    : replan(self, bvh, &old, SIZE_MAX, arrivals, count);
    return attach(self, bvh, NO_INDEX, &planned);
}

// ---- Taking out and moving

bool vl_braid_take_out(braids *self, uint32_t place) {
    volley_world *world = self->world;
    if (!reserve_path(world))
        return false;
    uint32_t number = place / WIDTH;
    node *at = vl_branch_writable(world, number);
    branch *holder = branch_at(world, number);
    aabb last = node_aabb(at, --holder->count), none = empty_aabb();
    if (place % WIDTH != holder->count)
        put(self, number, place % WIDTH, &last);
    node_set(at, holder->count, &none);
    for (uint32_t above = place; above != NO_INDEX; above = branch_at(world, above / WIDTH)->parent) {
        branch_at(world, above / WIDTH)->weight--;
        add_churn(self, above / WIDTH, 1);
    }
    // A node's last child takes its place.
    uint32_t parent = holder->parent;
    aabb only = node_aabb(at, 0);
    if (holder->count > 1 || (parent == NO_INDEX && holder->count && (only.child & LEAF))) {
        refit_upwards(self, number);
        return true;
    }
    uint32_t bvh = holder->bvh;
    vl_branch_free(world, number);
    if (parent == NO_INDEX) {
        vl_branch_make_root(world, bvh, only.child == NO_CHILD ? NO_INDEX : branch_of(world, only.child));
    } else {
        assert(only.child != NO_CHILD);
        put(self, parent / WIDTH, parent % WIDTH, &only);
        refit_upwards(self, parent / WIDTH);
    }
    return true;
}

bool vl_braid_keeps(const braids *self, uint32_t place, const aabb *leaf) {
    aabb region = bounds_aabb(branch_at(self->world, place / WIDTH)->region);
    bool keeps = aabb_area(leaf) <= 2 * aabb_area(&region);
    for (int axis = 0; axis < 3; axis++) {
        float centre = (leaf->min[axis] + leaf->max[axis]) / 2;
        keeps &= region.min[axis] <= centre && centre <= region.max[axis];
    }
    return keeps;
}

bool vl_braid_refit(braids *self, uint32_t place, const aabb *leaf) {
    if (!reserve_path(self->world))
        return false;
    node_set(vl_branch_writable(self->world, place / WIDTH), place % WIDTH, leaf);
    refit_upwards(self, place / WIDTH);
    return true;
}
