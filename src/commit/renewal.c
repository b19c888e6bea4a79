// Renews a world's BVH bit by bit. Upkeep mends the leaves, but each split above them leaves the tree a little more
// ragged. So a sweep cuts space in halves, depth first, as a build from nothing would. When a region is down to a few
// hundred objects, they leave their nodes for new ones. The sweep goes as fast as edits degrade the tree, and the tree
// is whole after each step.
#include "bvh/partition.h"
#include "commit/commit.h"

// A region is halved if it has this many nodes of any one level, or more objects than a step can take.
enum { ENOUGH_NODES = 40, MOST_FOUND = 768 };

typedef struct census {
    volley_world *world;
    const region *within;
    aabb *found;
    uint32_t count;
} census;

// Collects the children of the nodes `depth` levels down whose centres are in the region.
static void collect(census *self, const node *at, uint32_t depth) {
    self->world->draft.nodes_touched++;
    for (uint32_t lane = 0; lane < WIDTH && at->children[lane] != NO_CHILD && self->count < MOST_FOUND; lane++) {
        bool is_in = true;
        for (size_t axis = 0; axis < 3; axis++) {
            float low = at->bounds[2 * axis][lane], high = at->bounds[2 * axis + 1][lane];
            is_in &= (depth ? high + high : low + high) >= self->within->low[axis] &&
                     (depth ? low + low : low + high) < self->within->high[axis];
        }
        if (is_in && depth)
            collect(self, &pool_block(&self->world->pool, at->children[lane])->node, depth - 1);
        else if (is_in)
            self->found[self->count++] = node_aabb(at, lane);
    }
}

static float centre_at_rank(aabb *boxes, uint32_t count, uint32_t rank, uint32_t axis) {
    float least = INFINITY;
    vl_select(boxes, count, rank, axis);
    for (uint32_t i = rank; i < count; i++)
        least = min_f(least, boxes[i].min[axis] + boxes[i].max[axis]);
    return least;
}

// Cuts at the median, across the axis on which the quartiles are farthest apart. Boxes at one point are left alone.
static void halve(renewal *self, const region *whole, aabb *boxes, uint32_t count) {
    uint32_t widest = 0;
    float spread = 0, lowest = 0, highest = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float low = centre_at_rank(boxes, count, count / 4, axis),
              high = centre_at_rank(boxes, count, count - 1 - count / 4, axis);
        if (high - low > spread)
            widest = axis, spread = high - low, lowest = low, highest = high;
    }
    if (spread == 0 || self->pending_count + 2 > MAX_REGIONS)
        return;
    float median = centre_at_rank(boxes, count, count / 2, widest), cut = median > lowest ? median : highest;
    region *halves = self->pending + self->pending_count;
    halves[0] = halves[1] = *whole;
    halves[0].low[widest] = halves[1].high[widest] = cut;
    self->pending_count += 2;
}

static void renew_objects(commit *self, uint32_t bvh, aabb *objects, uint32_t count) {
    volley_world *world = self->world;
    // The rest of the tree must keep a level of parents, for the new ones to join.
    if (count < FILL || count + WIDTH > world->draft.object_counts[bvh])
        return;
    uint32_t usual = (uint32_t)vl_set_outliers_aside(objects, count);
    if (!vl_promise_insertions(self, bvh, count - usual, count / FILL + 8 * (size_t)world->draft.heights[bvh], count))
        return;
    vl_take_out_all(self, objects, count);
    vl_add_parents(self, bvh, objects, usual);
    for (uint32_t i = usual; i < count; i++)
        vl_bvh_insert(self, bvh, &objects[i]);
}

// The median of parents from all over the tree.
void vl_measure_parents(commit *self, uint32_t bvh) {
    enum { SAMPLES = 15 };
    const volley_world *world = self->world;
    float widths[SAMPLES];
    if (world->draft.heights[bvh] < 2)
        return;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const branch *at = branch_at(world, world->roots[bvh]);
        while (at->level > 1)
            at = branch_at(world,
                           pool_block(&world->pool, at->block->node.children[(i + at->level) % at->count])->branch);
        uint32_t place = i;
        for (; place > 0 && widths[place - 1] > centroid_bounds_width(at->centroid_bounds); place--)
            widths[place] = widths[place - 1];
        widths[place] = centroid_bounds_width(at->centroid_bounds);
    }
    self->renewals[bvh].usual_width = widths[SAMPLES / 2];
}

static void take_step(commit *self, uint32_t bvh) {
    volley_world *world = self->world;
    renewal *sweep = &self->renewals[bvh];
    if (!sweep->pending_count)
        sweep->pending[sweep->pending_count++] =
            (region){{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    region next = sweep->pending[--sweep->pending_count];
    census taken = {world, &next, self->escapees.data};
    for (uint32_t depth = 0; depth < world->draft.heights[bvh]; depth++) {
        taken.count = 0;
        collect(&taken, &branch_at(world, world->roots[bvh])->block->node, depth);
        if (taken.count >= (depth + 1 < world->draft.heights[bvh] ? ENOUGH_NODES : MOST_FOUND) ||
            taken.count == world->draft.object_counts[bvh]) {
            halve(sweep, &next, taken.found, taken.count);
            sweep->debt -= FILL;
            return;
        }
    }
    renew_objects(self, bvh, taken.found, taken.count);
    vl_measure_parents(self, bvh);
    sweep->debt -= (float)(taken.count + FILL);
    self->renewal_budget--;
}

bool vl_renew_next(commit *self) {
    volley_world *world = self->world;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        renewal *sweep = &self->renewals[bvh];
        // One whole sweep mends all that there is to mend.
        sweep->debt = min_f(sweep->debt, (float)world->draft.object_counts[bvh]);
        if (sweep->debt > FILL * FILL && world->draft.heights[bvh] > 2 && self->renewal_budget > 0 &&
            vl_buffer_reserve(&world->allocator, &self->escapees, MOST_FOUND, sizeof(aabb))) {
            take_step(self, bvh);
            return true;
        }
    }
    return false;
}
