// A wave's rounds, and the stages that work on its stacks.
#include "simd/quads.h"
#include "simd/slabs.h"
#include "traverse/wave_stages.h"

void FOR_THIS_ISA(begin_wave)(wave *self, const snapshot *state, filter_array filters, bool any, statistics *stats) {
    for (size_t i = 0; i <= MAX_ROOTS; i++)
        self->at_roots[i].count = 0;
    for (size_t i = 0; i < COUNT_OF(self->at_kinds); i++)
        self->at_kinds[i].count = 0;
    self->given_up.count = self->idle_count = self->leaving.count = self->moved.count = self->shortened.count = 0;
    self->state = state;
    self->stats = stats;
    self->filters = filters;
    self->part_bytes = state->nesting < 2 ? LEAST_PART : state->nesting == 2 ? PART_FOR_TWO : PART_FOR_MORE;
    self->most_rays = (uint32_t)min_size(ARENA_BYTES / self->part_bytes, MAX_WALKS);
    self->per_byte = UINT32_MAX / self->part_bytes + 1;
    self->ray_count = 0;
    self->sole_tree = NULL;
    uint32_t trees = 0;
    for (uint32_t root = 0; root < state->traced.count; root++)
        if (state->traced.at[root].tree)
            self->sole_tree = trees++ ? NULL : state->traced.at[root].tree;
    self->has_only_whole_regions = trees == state->traced.count && !state->has_left_regions;
    self->any = any;
    self->is_uniform = state->traced.count == 1 && self->sole_tree && !state->traced.at[0].is_posed;
    self->has_masks = self->has_filters = self->has_other_kinds = false;
    const aabb *world = &state->all_bounds;
    for (int axis = 0; axis < 3; axis++)
        self->middle[axis] = state->traced.count ? (world->min[axis] + world->max[axis]) / 2 : 0;
    self->radius = 1.01f * max_f(longest_side(box4_of(world)), 0) / 2 + 0x1p-12f * state->reach;
    self->farthest = state->reach < MOST_FOR_QUADS / 4 ? min_f(1024 * self->radius, MOST_FOR_QUADS / 2) : 0;
}

// ---- Nodes

ALWAYS_INLINE lane_spans cross_frame(const frame *in, const lanes planes[6], bool has_far) {
    const float *near = in->near, *far = has_far ? in->far : near;
    const lanes inverse[3] = {splat(in->inverse[0]), splat(in->inverse[1]), splat(in->inverse[2])},
                offsets[6] = {splat(near[0]), splat(far[0]),  splat(near[1]),
                              splat(far[1]),  splat(near[2]), splat(far[2])};
    return cross_planes(planes, inverse, offsets, splat(START), splat(in->limit));
}

// What a loop over nodes holds of the sole tree, if there is one.
typedef struct node_loop {
    child_kind kind; // Of the nodes
    bool any, has_masks, in_one_tree;
    const char *lines;
    lanes time_mask;
    bvh pool;
} node_loop;

ALWAYS_INLINE tested_node test_float_node(wave *self, size_t i, node_loop loop) {
    const frame *in = listed_frame(self, self->at_kinds[FLOAT_NODE_CHILD].walks + i);
    const float_node *at = bvh_node(&loop.pool, self->at_kinds[FLOAT_NODE_CHILD].with[i]);
    lanes planes[6];
    UNROLLED
    for (size_t row = 0; row < 6; row++)
        planes[row] = float_node_planes(at, row / 2, in->near_bytes[row / 2] ^ 2 * (row % 2));
    const lane_spans spans = cross_frame(in, planes, true);
    const lanes given = lane_load(at->children);
    const lanes children =
        lane_or(lane_shift_left(given, KIND_BITS),
                lane_select(lane_has_sign(given), splat_bits(OBJECT_CHILD), splat_bits(FLOAT_NODE_CHILD)));
    const lane_mask is_skipped = lane_or(lane_same_bits(given, splat_bits(in->skipped[0])),
                                         lane_same_bits(given, splat_bits(in->skipped[1]))),
                    crossed = lane_without(lane_before(spans.enter, spans.leave),
                                           lane_or(left_out_of(at, in->mask, MERGED), is_skipped));
    return (tested_node){loop.any ? children : keys_of(spans.enter, children, splat_bits(in->time_mask)),
                         mask_bits(crossed)};
}

ALWAYS_INLINE tested_node test_node(wave *self, size_t i, node_loop loop) {
    if (loop.kind == FLOAT_NODE_CHILD)
        return test_float_node(self, i, loop);
    const frame *in = listed_frame(self, self->at_kinds[NODE_CHILD].walks + i);
    KEEP_IN_REGISTER(in);
    const node *at =
        (const node *)((loop.in_one_tree ? loop.lines : (const char *)in->lines) + self->at_kinds[NODE_CHILD].with[i]);
    KEEP_IN_REGISTER(at);
    lanes planes[6];
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        size_t bytes = in->near_bytes[axis];
        KEEP_IN_REGISTER(bytes);
        planes[2 * axis] = node_planes(at, axis, bytes);
        bytes ^= 2;
        KEEP_IN_REGISTER(bytes);
        planes[2 * axis + 1] = node_planes(at, axis, bytes);
    }
    const lane_spans spans = cross_frame(in, planes, !loop.in_one_tree);
    const lanes children = lane_load(at->children);
    lane_mask crossed = lane_before(spans.enter, spans.leave);
    if (loop.has_masks) {
        uint32_t word;
        memcpy(&word, in->near_bytes, sizeof word);
        crossed = lane_without(crossed, lane_disjoint(lane_and(children, splat_bits(word)), splat_bits(CLASS_BITS)));
    }
    return (tested_node){
        loop.any ? children
                 : keys_of(spans.enter, children, loop.in_one_tree ? loop.time_mask : splat_bits(in->time_mask)),
        mask_bits(crossed)};
}

// Pushes the children that each walk crosses, in no order. A push comes two tests after its own, or the chain would be
// too long for the processor to overlap.
ALWAYS_INLINE void open_nodes_for(wave *self, child_kind kind, bool any, bool has_masks, bool in_one_tree) {
    const node_loop loop = {kind,
                            any,
                            has_masks,
                            in_one_tree,
                            in_one_tree ? (const char *)lines_of(self->sole_tree) : NULL,
                            splat_bits(in_one_tree ? self->sole_tree->time_mask : 0),
                            self->state->bvhs[LEVEL_BVH]};
    keyed_list *list = &self->at_kinds[kind], *moved = &self->moved;
    const size_t count = list->count;
    uint32_t *restrict out = moved->walks + moved->count;
    moved->count += count;
    list->count = 0;
    self->stats->nodes += count;
    // The walks past the end test the last one's node, and push to the spare part.
    lane_store(list->walks + count, splat_bits((list->walks[count - 1] & 0xffff0000) | SPARE_RAY));
    lane_store(list->with + count, splat_bits(list->with[count - 1]));
    tested_node even = test_node(self, 0, loop), odd = test_node(self, 1, loop);
    for (size_t i = 0; i < count; i += 2) {
        out[i] = push(self, list->walks[i], even);
        even = test_node(self, i + 2, loop);
        out[i + 1] = push(self, list->walks[i + 1], odd);
        odd = test_node(self, i + 3, loop);
    }
}

ALWAYS_INLINE void open_nodes_in_order(wave *self, child_kind kind, bool has_masks, bool in_one_tree) {
    if (self->any)
        open_nodes_for(self, kind, true, has_masks, in_one_tree);
    else
        open_nodes_for(self, kind, false, has_masks, in_one_tree);
}

// The loop is bound by its loads, so there are copies that leave out those which a wave can do without.
static NEVER_INLINE void open_nodes(wave *self) {
    if (self->has_masks && self->sole_tree)
        open_nodes_in_order(self, NODE_CHILD, true, true);
    else if (self->has_masks)
        open_nodes_in_order(self, NODE_CHILD, true, false);
    else if (self->sole_tree)
        open_nodes_in_order(self, NODE_CHILD, false, true);
    else
        open_nodes_in_order(self, NODE_CHILD, false, false);
}

static NEVER_INLINE void open_float_nodes(wave *self) {
    open_nodes_in_order(self, FLOAT_NODE_CHILD, true, false);
}

// ---- Stacks

// Drops what is later than a hit from the stack. A limit changes only here, so a pop never has to check it.
static NEVER_INLINE void shorten(wave *self) {
    keyed_list *list = &self->shortened, *moved = &self->moved;
    walk_list *leaving = &self->leaving;
    size_t going = moved->count, done = leaving->count, dropped = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        const uint32_t walk = list->walks[i];
        frame *in = frame_of(self, walk);
        uint32_t *stack = (uint32_t *)(in + 1);
        in->limit = float_of_bits(list->with[i]);
        const lanes last_key = splat_bits(list->with[i] << TIME_SHIFT | ~in->time_mask);
        const size_t height = (size_t)(top_of(self, walk) - stack);
        size_t kept = 0, first = 0;
        do {
            const lanes keys[2] = {lane_load(stack + first), lane_load(stack + first + LANES)};
            const uint32_t late = mask_bits(lane_less_bits(last_key, keys[0])) |
                                  mask_bits(lane_less_bits(last_key, keys[1])) << LANES,
                           chosen = ~late & ((1u << min_size(height - first, 2 * (size_t)LANES)) - 1);
            kept =
                append_lanes(stack, append_lanes(stack, kept, keys[0], chosen & ALL_LANES), keys[1], chosen >> LANES);
        } while ((first += 2 * (size_t)LANES) < height);
        dropped += height - kept;
        moved->walks[going] = leaving->walks[done] = walk - (uint32_t)((height - kept) * sizeof(uint32_t));
        going += kept != 0;
        done += kept == 0;
    }
    moved->count = going;
    leaving->count = done;
    list->count = 0;
    self->stats->early_outs += dropped;
}

ALWAYS_INLINE void order_keys(lanes *later, lanes *earlier) {
    const lanes most = lane_max_bits(*later, *earlier);
    *earlier = lane_min_bits(*later, *earlier);
    *later = most;
}

// Sorts the top four keys of each stack, and reads the nearest. Sorting no more than that costs under 1% more nodes
// than a perfect order. Any-hit rays are faster with no sort.
ALWAYS_INLINE void read_tops(wave *self, keyed_list *moved, size_t count, bool any) {
    for (size_t first = 0; any && first < count; first += LANES) {
        FOR_EACH_LANE (lane)
            (moved->with + first)[lane] = ((const uint32_t *)at_half(self, moved->walks + first + lane, 0))[-1];
    }
    for (size_t first = 0; !any && first < count; first += LANES) {
        char *tops[LANES];
        lanes keys[4];
        FOR_EACH_LANE (lane)
            tops[lane] = at_half(self, moved->walks + first + lane, 0) - sizeof(four);
        gather_fields(tops, 0, keys);
        order_keys(&keys[0], &keys[1]);
        order_keys(&keys[2], &keys[3]);
        order_keys(&keys[0], &keys[2]);
        order_keys(&keys[1], &keys[3]);
        order_keys(&keys[1], &keys[2]);
        scatter_fields(tops, 0, keys[0], keys[1], keys[2], keys[3]);
        lane_store(moved->with + first, keys[3]);
    }
}

// Turns keys into indices, and has the nodes, solids and subtrees fetched. The stages of the other kinds take several
// loads to find what they need, so they fetch it themselves. A walk that has no room to push has all bits set as its
// key, and is given up.
static NEVER_INLINE void deal_singly(wave *self, const uint32_t *walks, const uint32_t *end) {
    self->has_other_kinds = true;
    for (; walks < end; walks++) {
        const frame *in = listed_frame(self, walks);
        const uint32_t key = walks[LIST_ROOM], index = child_in_key(in, key) >> KIND_BITS;
        keyed_list *list = &self->at_kinds[kind_of(key)];
        if (RARELY(key == UINT32_MAX)) {
            give_up(self, in->ray);
            continue;
        }
        list->with[list->count] = index;
        list->walks[list->count++] = *walks;
        const bool is_float_node = kind_of(key) == FLOAT_NODE_CHILD;
        if (!is_float_node && kind_of(key) > SUBTREE_CHILD)
            continue;
        const line *first =
            is_float_node ? (const line *)bvh_node(&self->state->bvhs[LEVEL_BVH], index) : in->lines + index;
        UNROLLED
        for (size_t i = 0; i < 3; i++)
            PREFETCH((const void *)((uintptr_t)first + i * sizeof(line)));
        PREFETCH((const void *)((uintptr_t)first + (is_float_node ? 3 * sizeof(line) : 0)));
    }
}

// Pops each stack, and deals the walks into lists by what that is. In one tree, it also finds their lines. The few that
// are at neither a node nor a usual `leaf` are packed into the part of the list that has been read. Patches bring
// cells.
ALWAYS_INLINE void deal(wave *self, size_t count, bool in_one_tree, child_kind leaf) {
    keyed_list *nodes = &self->at_kinds[NODE_CHILD], *leaves = &self->at_kinds[leaf],
               *cells = &self->at_kinds[CELL_CHILD];
    uint32_t *next_node = nodes->walks + nodes->count, *next_leaf = leaves->walks + leaves->count,
             *next_leaving = self->leaving.walks + self->leaving.count, *next_other = self->moved.walks;
    // The product is a top's place in its part, as a share of 2^32. The top bit makes the comparison an unsigned one.
    const lanes per_byte = splat_bits(self->per_byte),
                most = splat_bits((self->part_bytes - ROOM_TO_PUSH + 1) * self->per_byte ^ 0x80000000u),
                skipped = splat_bits(in_one_tree ? self->sole_tree->time_mask | ((1u << KIND_BITS) - 1) : 0);
    for (const uint32_t *from = self->moved.walks, *end = from + count; from < end; from += LANES) {
        const lanes keys = lane_load(from + LIST_ROOM), walks = lane_add_bits(lane_load(from), splat_bits(0 - 4u)),
                    places = lane_mul_bits(lane_and(walks, splat_bits(0xffff)), per_byte);
        const lane_mask is_full = lane_less_bits(most, lane_xor(places, splat(-0.0f)));
        const lanes kinds = lane_or(lane_and(keys, splat_bits((1u << KIND_BITS) - 1)), is_full),
                    with = in_one_tree ? lane_shift_left(lane_without(keys, skipped), BYTES_SHIFT) : keys,
                    indices = lane_shift_right(lane_without(keys, skipped), KIND_BITS);
        const size_t at_nodes = mask_bits(lane_same_bits(kinds, splat_bits(NODE_CHILD))),
                     at_leaves = mask_bits(lane_same_bits(kinds, splat_bits(leaf))),
                     at_cells = leaf == PATCH_CHILD ? mask_bits(lane_same_bits(kinds, splat_bits(CELL_CHILD))) : 0,
                     done = mask_bits(lane_same_bits(keys, splat_bits(BOTTOM)));
        next_node = append_at(next_node, walks, with, at_nodes);
        next_leaf = append_at(next_leaf, walks, leaf == PATCH_CHILD ? indices : with, at_leaves);
        if (leaf == PATCH_CHILD)
            append_with(cells, walks, indices, at_cells);
        next_leaving += append_lanes(next_leaving, 0, walks, done);
        const size_t others = ALL_LANES ^ (at_nodes | at_leaves | at_cells | done);
        if (others | self->has_other_kinds) // Once there have been some, a branch on `others` could not be predicted
            next_other = append_at(next_other, walks, lane_or(keys, is_full), others);
    }
    nodes->count = (size_t)(next_node - nodes->walks);
    leaves->count = (size_t)(next_leaf - leaves->walks);
    self->leaving.count = (size_t)(next_leaving - self->leaving.walks) - (0 - count) % LANES;
    if (next_other > self->moved.walks)
        deal_singly(self, self->moved.walks, next_other);
}

// Has the lines of a list's walks fetched, from `first` on. That costs 2% when all is in cache, and nearly halves the
// time in a large mesh.
ALWAYS_INLINE void fetch_lines(wave *self, child_kind kind, size_t first, bool in_one_tree) {
    keyed_list *list = &self->at_kinds[kind];
    uintptr_t sole = in_one_tree ? (uintptr_t)lines_of(self->sole_tree) : 0, second = sole + sizeof(line);
    KEEP_IN_REGISTER(second);
    const size_t step = in_one_tree && kind == NODE_CHILD ? LANES : 4;
    if (!in_one_tree && first < list->count)
        pad_list(list);
    for (const size_t count = list->count; first < count; first += step) {
        UNROLLED
        for (size_t i = 0; i < step; i++) {
            const frame *in = listed_frame(self, list->walks + first + i);
            uint32_t *with = list->with + first + i;
            if (!in_one_tree)
                *with = (child_in_key(in, *with) - kind) << BYTES_SHIFT;
            PREFETCH((const void *)((in_one_tree ? sole : (uintptr_t)in->lines) + *with));
            if (kind == NODE_CHILD)
                PREFETCH((const void *)((in_one_tree ? second : (uintptr_t)(in->lines + 1)) + *with));
        }
    }
}

ALWAYS_INLINE void choose_in(wave *self, size_t count, bool in_one_tree, child_kind leaf) {
    const size_t waiting = self->at_kinds[QUAD_CHILD].count;
    deal(self, count, in_one_tree, leaf);
    fetch_lines(self, QUAD_CHILD, waiting, in_one_tree);
    fetch_lines(self, NODE_CHILD, 0, in_one_tree);
}

// The last register is filled with walks whose stacks are empty, which are then taken off the list of those that leave.
static NEVER_INLINE void choose(wave *self) {
    keyed_list *moved = &self->moved;
    const size_t count = moved->count;
    moved->count = 0;
    lane_store(moved->walks + count, splat_bits(SPARE_RAY + sizeof(four)));
    read_tops(self, moved, count, self->any);
    lane_store(moved->with + count, splat_bits(BOTTOM));
    if (!self->sole_tree)
        choose_in(self, count, false, QUAD_CHILD);
    else if (self->sole_tree->flags == TREE_OF_COPIES)
        choose_in(self, count, true, PATCH_CHILD);
    else
        choose_in(self, count, true, QUAD_CHILD);
}

// A walk whose stack is empty goes back to the frame before, which has to be shortened if this one was. From its first
// frame, a ray goes on to the next root.
ALWAYS_INLINE void leave(wave *self, bool any) {
    walk_list *leaving = &self->leaving;
    const size_t count = leaving->count;
    leaving->count = 0;
    if (self->sole_tree && self->state->traced.count == 1) {
        walk_list *finished = finished_rays(self);
        for (size_t first = 0; first < count; first += LANES)
            lane_store(finished->walks + finished->count + first,
                       lane_add_bits(lane_shift_right(lane_load(leaving->walks + first), 16),
                                     splat_bits(0 - (uint32_t)sizeof(wave_ray))));
        finished->count += count;
        return;
    }
    // There are only a few in a round, so lanes would be mostly empty. Nothing branches on where one goes.
    size_t going = self->moved.count, shorter = self->shortened.count;
    for (size_t i = 0; i < count; i++) {
        const frame *in = listed_frame(self, leaving->walks + i);
        const uint32_t parent = in->parent, ray = in->ray, limit = bits_of_float(ray_at_offset(self, ray)->limit);
        const size_t is_nested = parent > MAX_ROOTS,
                     is_shorter = any ? 0 : is_nested & (limit != bits_of_float(frame_of(self, parent)->limit));
        walk_list *next = &self->at_roots[parent & (is_nested - 1)];
        next->walks[next->count] = ray;
        next->count += 1 - is_nested;
        self->moved.walks[going] = parent;
        if (!any) {
            self->shortened.walks[shorter] = parent;
            self->shortened.with[shorter] = limit;
        }
        going += is_nested - is_shorter;
        shorter += is_shorter;
    }
    self->moved.count = going;
    self->shortened.count = shorter;
}

// Unless the wave drains, the walks that would not fill a register wait for more.
ALWAYS_INLINE void run_stage(wave *self, child_kind kind, wave_stage *stage, bool drains) {
    keyed_list *list = &self->at_kinds[kind];
    const size_t waiting = drains ? 0 : list->count % LANES;
    if (list->count == waiting)
        return;
    list->count -= waiting;
    const lanes walks = lane_load(list->walks + list->count), with = lane_load(list->with + list->count);
    stage(self, list);
    lane_store(list->walks, walks);
    lane_store(list->with, with);
    list->count = waiting;
}

void FOR_THIS_ISA(run_round)(wave *self, bool has_all_rays) {
    keyed_list *kinds = self->at_kinds;
    const bool drains = !kinds[NODE_CHILD].count && !kinds[FLOAT_NODE_CHILD].count;
    for (uint32_t root = 0; root < self->state->traced.count; root++)
        if (self->at_roots[root].count >= (drains || has_all_rays ? 1 : LANES))
            FOR_THIS_ISA(launch)(self, root, drains || has_all_rays);
    run_stage(self, SUBTREE_CHILD, FOR_THIS_ISA(enter_subtrees), drains);
    run_stage(self, OBJECT_CHILD, FOR_THIS_ISA(enter_objects), drains);
    if (kinds[NODE_CHILD].count)
        open_nodes(self);
    // Two registers of quads overlap. That is worth the wait only where no other stage has walks waiting.
    if (has_all_rays || drains || self->has_other_kinds || kinds[QUAD_CHILD].count >= 2 * (size_t)LANES)
        run_stage(self, QUAD_CHILD, FOR_THIS_ISA(test_quads), drains);
    run_stage(self, SOLID_CHILD, FOR_THIS_ISA(test_solids), drains);
    run_stage(self, CELL_CHILD, FOR_THIS_ISA(test_cells), drains);
    run_stage(self, PATCH_CHILD, FOR_THIS_ISA(open_patches), drains);
    if (kinds[FLOAT_NODE_CHILD].count)
        open_float_nodes(self);
    if (self->shortened.count)
        shorten(self);
    choose(self);
    if (self->any)
        leave(self, true);
    else
        leave(self, false);
}
