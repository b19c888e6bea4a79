#include "bvh/builder.h"

// A set of up to this many references is one task, of about half a millisecond.
enum { TASK_REFERENCES = 1024, LEAST_IN_LEVEL = 256, MOST_WEIGHT = 4 };

// Areas count in those of the mean reference. A prop needs twice as much, since cutting it finely saves rays nothing.
typedef struct effort {
    float spare_room;    // The references that spatial splits may add, as a share of the leaves
    float least_overlap; // Of the halves of a set that is tried for a spatial split
    float least_saving;  // Of cutting a single reference in two
    uint32_t bins;
} effort;

static const effort efforts[] = {
    [VOLLEY_BUILD_FAST] = {0, INFINITY, INFINITY, 0},
    [VOLLEY_BUILD_DEFAULT] = {1, 3, 0.5f, 8},
    [VOLLEY_BUILD_HIGH] = {1, 2, 0.35f, 32},
};

// A node costs its area, and this much for its memory.
#define NODE_AREA 0.25f

// References, and after them the room that they may grow into. It has as many binary nodes, of which it needs all but
// the last.
typedef struct task {
    uint32_t first, count, room, depth;
    aabb *side; // It has their bounds, and gets their child
} task;

uint32_t vl_reference_room(uint32_t count, volley_build_quality quality) {
    return count + (uint32_t)((float)count * efforts[quality].spare_room);
}

// Parts the references in two, unless they are one that is better off whole. It may add up to `spare` of them.
static bool split(const tree_builder *self, aabb *references, uint32_t count, uint32_t spare, uint32_t depth,
                  halves *made) {
    const effort *own = &efforts[self->quality];
    // Halving takes over where the heuristic might pass the depth limit.
    if (depth + 3 + highest_bit(count + spare) >= MAX_BVH_DEPTH) {
        if (count > 1)
            *made = vl_halve(references, count);
        return count > 1;
    }
    if (count == 1)
        return spare && vl_split_reference(&self->source, references, own->least_saving * self->split_unit, made);
    const four weights = four_load(self->source.weights);
    *made = vl_split_objects(references, count, weights, self->quality == VOLLEY_BUILD_FAST);
    if (spare && count > WIDTH / 2 &&
        shared_area(made->bounds[0], made->bounds[1], weights) > own->least_overlap * self->split_unit)
        (void)vl_split_space(&self->source, references, count, box4_union(made->bounds[0], made->bounds[1]),
                             (split_limits){cost_of_halves(made, weights), spare, own->bins}, made);
    return true;
}

// Each half gets spare room by its references and by its size, since large quads are the ones worth cutting.
static uint32_t left_spare(const halves *split, uint32_t spare) {
    if (!spare)
        return 0;
    const double left = sqrt(split->counts[0]) * box4_area(split->bounds[0]),
                 right = sqrt(split->counts[1]) * box4_area(split->bounds[1]);
    return (uint32_t)min_d(spare * (left / (left + right + 1e-30)), spare);
}

// Gives a binary node whose sides are done its costs, and makes it the child of the side above.
static void finish_node(const tree_builder *self, binary_node *made, aabb *above) {
    static const binary_node leaf = {.count = 1};
    const binary_node *parts[2];
    uint32_t lines = 0;
    for (int side = 0; side < 2; side++) {
        const binary_node *below = binary_of(self, &made->sides[side]);
        parts[side] = below ? below : &leaf;
        lines += below ? below->lines : lines_of_leaf(self, &made->sides[side]);
    }
    const binary_node *fewer = parts[parts[1]->count < parts[0]->count],
                      *more = parts[parts[1]->count >= parts[0]->count];
    made->count = parts[0]->count + parts[1]->count;
    made->lines = (uint32_t)min_size(lines + sizeof(node) / sizeof(line), INT32_MAX);

    // Cost k of spreading the sides over the lanes is the least of fewer[j] + more[k - 1 - j].
    float padded[2 * WIDTH];
    four spread[2] = {four_splat(INFINITY), four_splat(INFINITY)};
    for (size_t first = 0; first < WIDTH; first += 4) {
        four_store(padded + first, spread[0]);
        four_store(padded + WIDTH + first, four_load(more->costs + first));
    }
    for (size_t j = 0; j < min_size(fewer->count, WIDTH - 1); j++)
        for (size_t half = 0; half < 2; half++)
            spread[half] = four_min(
                spread[half], four_add(four_splat(fewer->costs[j]), four_load(padded + WIDTH - 1 - j + 4 * half)));
    four_store(padded, spread[1]);
    const float area = weighted_area(box4_of(above), four_load(self->source.weights));
    const four as_node = four_splat(padded[3] + min_f(area + NODE_AREA * self->mean_area, 1e29f) + 1e-30f);
    four_store(made->costs, four_min(spread[0], as_node));
    four_store(made->costs + 4, four_min(spread[1], as_node));
    above->child = child_of(NODE_CHILD, (uint32_t)(made - (binary_node *)self->binary.data));
    above->contents = made->sides[0].contents | made->sides[1].contents;
}

// The right half goes first, so that the left one can then grow into its place. Returns the spare room that is left.
static uint32_t build_side(const tree_builder *self, aabb *references, uint32_t count, uint32_t spare, uint32_t depth,
                           binary_node **next, aabb *side) {
    halves parts;
    if (!split(self, references, count, spare, depth, &parts)) {
        *side = *references;
        return spare;
    }
    binary_node *made = (*next)++;
    spare -= parts.counts[0] + parts.counts[1] - count;
    const uint32_t kept = left_spare(&parts, spare);
    made->sides[0] = aabb_of_box4(parts.bounds[0], 0, 0);
    made->sides[1] = aabb_of_box4(parts.bounds[1], 0, 0);
    spare =
        build_side(self, references + parts.counts[0], parts.counts[1], spare - kept, depth + 1, next, &made->sides[1]);
    spare = build_side(self, references, parts.counts[0], spare + kept, depth + 1, next, &made->sides[0]);
    finish_node(self, made, side);
    return spare;
}

static task *task_at(const tree_builder *self, size_t number) {
    return (task *)self->tasks.data + number;
}

// A large task leaves its halves in the two places that the next round has for it.
void vl_run_tree_task(tree_builder *self, uint32_t number) {
    const task own = *task_at(self, self->first_task + number);
    aabb *references = (aabb *)self->references.data + own.first;
    binary_node *nodes = (binary_node *)self->binary.data + self->binary_count + own.first;
    task *next = task_at(self, self->first_task + self->task_count + 2 * (size_t)number);
    next[0].count = next[1].count = 0;
    if (own.count <= TASK_REFERENCES) {
        (void)build_side(self, references, own.count, own.room - own.count, own.depth, &nodes, own.side);
        return;
    }
    halves parts = {0};
    (void)split(self, references, own.count, own.room - own.count, own.depth, &parts);
    const uint32_t left = parts.counts[0], right = parts.counts[1], shift = left_spare(&parts, own.room - left - right);
    memcpy(references + left + max_size(shift, right), references + left, min_size(shift, right) * sizeof *references);
    binary_node *made = nodes + left + shift - 1;
    *made = (binary_node){{aabb_of_box4(parts.bounds[0], 0, 0), aabb_of_box4(parts.bounds[1], 0, 0)}};
    own.side->child = child_of(NODE_CHILD, (uint32_t)(made - (binary_node *)self->binary.data));
    next[0] = (task){own.first, left, left + shift, own.depth + 1, &made->sides[0]};
    next[1] = (task){own.first + left + shift, right, own.room - left - shift, own.depth + 1, &made->sides[1]};
}

static bool begin_root(tree_builder *self, uint32_t count, uint32_t room) {
    if (!vl_buffer_reserve(self->allocator, &self->tasks, 3, sizeof(task)))
        return false;
    aabb *root = &self->roots[self->root_count++];
    *root = aabb_of_box4(enclose_aabbs(self->references.data, count), NO_CHILD, 0);
    *task_at(self, 0) = (task){0, count, room, self->depth_above, root};
    self->first_task = 0;
    self->task_count = count > 0;
    return true;
}

// Most rays go from one part of a level to another, so few are steep where it is flat, whichever axis is up. A box's
// height then says more of the odds that it is met. A small mesh is likely a prop, which is seen from all sides.
static void weigh_axes(const aabb *references, uint32_t count, bool is_level, float weights[4]) {
    four spread = four_splat(1e-30f);
    for (uint32_t i = 0; is_level && i < count; i += count / 1024 + 1) {
        const box4 a = box4_of(&references[i]), b = box4_of(&references[(uint64_t)(i * 0x9e3779b9u) * count >> 32]);
        spread = four_add(spread, four_abs(four_sub(four_add(a.low, a.high), four_add(b.low, b.high))));
    }
    float spreads[4];
    four_store(spreads, spread);
    for (int axis = 0; axis < 3; axis++) {
        const float flatness = min_f(spreads[(axis + 1) % 3], spreads[(axis + 2) % 3]) / spreads[axis];
        weights[axis] = min_f(max_f(flatness * flatness, 1), MOST_WEIGHT);
    }
}

bool vl_begin_tree(tree_builder *self, uint32_t count, uint32_t leaf_lines) {
    const uint32_t room = vl_reference_room(count, self->quality);
    assert(!count || self->references.bytes >= room * sizeof(aabb));
    // The whole root has at most a reference for each that a split adds.
    if (!vl_buffer_reserve(self->allocator, &self->binary, 2 * (size_t)room - count, sizeof(binary_node)) ||
        !vl_buffer_reserve(self->allocator, &self->places, leaf_lines, sizeof(uint32_t)))
        return false;
    self->leaf_lines = leaf_lines;
    self->source = (leaf_source){{0}, self->leaves.data, memset(self->places.data, 0, leaf_lines * sizeof(uint32_t))};
    const bool is_level = count >= LEAST_IN_LEVEL + 2 * self->object_count;
    weigh_axes(self->references.data, count, is_level, self->source.weights);
    double area = 0;
    self->bounds = empty_aabb();
    for (uint32_t i = 0; i < count; i++) {
        area += weighted_area(box4_of((const aabb *)self->references.data + i), four_load(self->source.weights));
        aabb_include(&self->bounds, (const aabb *)self->references.data + i);
    }
    self->mean_area = count ? (float)(area / count) : 0;
    self->split_unit = is_level ? self->mean_area : 2 * self->mean_area;
    return begin_root(self, count, room);
}

// The nodes that tasks of their own have split.
static void finish_upper_nodes(const tree_builder *self, aabb *side) {
    binary_node *made = side->child == NO_CHILD ? NULL : binary_of(self, side);
    if (!made || made->count)
        return;
    finish_upper_nodes(self, &made->sides[0]);
    finish_upper_nodes(self, &made->sides[1]);
    finish_node(self, made, side);
}

// Marks the leaves that were cut, and gives each a reference around all of it. Returns how many there are.
static uint32_t list_split_leaves(tree_builder *self) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->leaf_lines; i++) {
        const child_kind kind = (child_kind)atomic_load_explicit(&self->source.cuts[i], memory_order_relaxed);
        quad *flat = (quad *)&self->source.lines[i];
        solid_leaf *solid = (solid_leaf *)&self->source.lines[i];
        if (!kind)
            continue;
        *(kind == QUAD_CHILD ? flat->primitives : &solid->flags) |= SPLIT_LEAF;
        ((aabb *)self->references.data)[count++] =
            kind == QUAD_CHILD ? aabb_of_box4(box_of_quad(flat), child_of(kind, i), flat->contents)
                               : aabb_of_box4(box4_of(&solid->bounds), child_of(kind, i), solid->contents);
    }
    return count;
}

bool vl_plan_tree_round(tree_builder *self) {
    const uint32_t next = self->first_task + self->task_count;
    uint32_t count = 0;
    for (size_t i = 0; i < 2 * (size_t)self->task_count; i++)
        if (task_at(self, next + i)->count)
            *task_at(self, next + count++) = *task_at(self, next + i);
    self->first_task = next;
    self->task_count = count;
    if (count)
        return vl_buffer_reserve(self->allocator, &self->tasks, next + 3 * (size_t)count, sizeof(task));
    finish_upper_nodes(self, &self->roots[self->root_count - 1]);
    if (!self->has_whole_root || self->root_count == 2)
        return true;
    self->binary_count = task_at(self, 0)->room;
    count = list_split_leaves(self);
    return !count || begin_root(self, count, count);
}

bool vl_finish_tree(tree_builder *self) {
    while (self->task_count) {
        for (uint32_t number = 0; number < self->task_count; number++)
            vl_run_tree_task(self, number);
        if (!vl_plan_tree_round(self))
            return false;
    }
    return true;
}

void vl_release_tree_builder(tree_builder *self) {
    buffer *buffers[] = {&self->leaves, &self->references, &self->places, &self->binary,
                         &self->tasks,  &self->nodes,      &self->trees};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(self->allocator, buffers[i]);
}
