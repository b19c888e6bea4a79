// The interleaved walk: many traces at once, each through the world's BVHs and through the shapes of the objects that
// it reaches.
//
// A lone walk stalls at nearly every node, on a cache miss or a mispredicted branch. Here each walk waits in a list for
// its next step: to open a node, to enter an object, to test a leaf of some kind. The longest list is taken, and its
// step is done for all of its walks in a loop that does not branch on what it finds. So the processor overlaps the
// walks, and steps such as the transform into an object's local space fill the SIMD lanes with rays. A finished walk's
// place goes to the next request at once.
//
//     screen -> launch -> world node -> object -> transform -> shape node -> leaf -> narrow phase -> done
//
// Within one walk the order is that of the single walk: the cached leaf, the level, and then the other objects.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_H
#define VOLLEY_TRAVERSE_INTERLEAVED_H

#include "traverse/interleaved_steps.h"

// With fewer traces than this there is nothing to overlap, and the single walk is quicker.
enum { LEAST_INTERLEAVED = 6 };

// A BVH of one object has no box worth testing before the shape's own.
static uint32_t first_child_of(const snapshot *state, uint32_t which) {
    const bvh *objects = &state->bvhs[which];
    return state->object_counts[which] == 1 && state->heights[which] == 1
               ? bvh_node(objects, objects->root)->children[0]
               : objects->root;
}

// Starts one register of walks from the queue. Their stacks get, from the bottom, the other objects, the level and the
// cached leaf.
ALWAYS_INLINE void launch_lanes(interleaved *self, const walk_id *ids, const request_queue *queue, uint32_t place,
                                walk_mode mode) {
    const snapshot *state = self->state;
    walk *walks[LANES];
    const volley_ray *rays[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        walks[lane] = walk_at(self, ids[lane]);
    point_to_requests(self->list, &queue->rows[PENDING_ROW(request)][place], rays);
    lanes pending[PENDING_WORDS], filter[4], tail[4];
    UNROLLED
    for (int word = 0; word < PENDING_WORDS; word++)
        pending[word] = lane_load(&queue->rows[word][place]);
    gather_fields(rays, offsetof(volley_ray, filter), filter);
    gather_fields(rays, offsetof(volley_ray, filter) + LIST_ROW, tail);
    lanes radius = pending[PENDING_ROW(radius)], flags = pending[PENDING_ROW(flags)], none = splat_bits(NO_CHILD);

    // The single walk goes by lists of the only objects. Such a walk has nothing on its stack.
    lane_mask walked = lane_disjoint(filter[1], splat_bits(VOLLEY_ONLY_LISTED));
    lane_mask has_level = mask_and(walked, lane_is_zero(lane_or(lane_and(filter[1], splat_bits(VOLLEY_SKIP_LEVEL)),
                                                                lane_and(flags, splat_bits(LEVEL_IS_CLEAR)))));
    lanes cached = splat_bits((uint32_t)STEP_CACHED << KIND_SHIFT), other = splat_bits(self->roots[OTHER_BVH]),
          one = splat_bits(1);
    lanes level_count = lane_where(has_level, splat_bits(self->roots[LEVEL_BVH] != NO_CHILD));
    lanes next = lane_select(lane_is_zero(level_count), cached, splat_bits(self->roots[LEVEL_BVH]));
    bool stacks_others = mode == ANY_RAYS && self->roots[OTHER_BVH] != NO_CHILD;
    lanes above = lane_add_bits(level_count, lane_select(lane_is_zero(pending[PENDING_ROW(leaf)]),
                                                         splat_bits(stacks_others), splat_bits(stacks_others + 1u)));
    scatter_fields(walks, offsetof(walk, stack), none, stacks_others ? other : next, stacks_others ? next : cached,
                   cached);
    scatter_fields(walks, offsetof(walk, height), lane_add_bits(one, lane_where(walked, above)), splat_bits(NO_INDEX),
                   one, lane_select(walked, other, none));

    lanes unusual = lane_or(lane_or(tail[2], lane_and(filter[1], splat_bits(VOLLEY_SKIP_LEVEL))),
                            state->owned_count ? filter[2] : splat_bits(0));
    scatter_fields(walks, offsetof(walk, pass_entity), filter[2], filter[3], lane_where(lane_is_zero(unusual), one),
                   splat(-1));
    scatter_fields(walks, offsetof(walk, pending), pending[0], pending[1], pending[2], pending[3]);
    scatter_fields(walks, offsetof(walk, pending.t_definite), pending[4], pending[5], lane_where(walked, radius),
                   lane_select(walked, flags, lane_or(flags, splat_bits(WALKS_SINGLY))));
    // A clearance is for the whole move, wherever the target is.
    scatter_fields(walks, offsetof(walk, in_world),
                   lane_select(lane_is_zero(radius), pending[PENDING_ROW(t_max)], splat(1)),
                   mode == ANY_RAYS ? pending[PENDING_ROW(t_definite)] : splat(0), settled_masks(filter[0]), filter[1]);
    if (mode != SWEEPS) {
        lane_rays in_world = gather_rays(rays);
        in_world.size = lane_add(in_world.size, splat(SHAPE_SLACK * state->reach));
        in_world.radius = radius;
        prepare_rays(in_world, walks, offsetof(walk, in_world));
    }
}

// What a walk that goes by entry time needs too: a trace, with its exact target.
ALWAYS_INLINE void begin_ordered_walk(interleaved *self, walk_id id, walk_mode mode) {
    walk *walk = walk_at(self, id);
    trace *trace = trace_of(self, id, mode);
    walk->entry_times[1] = 0;
    walk->entry_times[2] = -1;
    if (!vl_begin_request(self->list, walk->pending.request, trace,
                          mode == SWEEPS ? &sweep_of(self, id)->mover : NULL) ||
        trace->search.t_max < 0)
        abandon(walk);
    else if (mode == SWEEPS)
        vl_prepare_for_world(&trace->search, 0, &walk->in_world);
    set_t_max(walk, trace->search.t_max);
}

// Starts a walk for each of the queue's last `count` traces.
ALWAYS_INLINE void launch(interleaved *self, request_queue *queue, uint32_t count, walk_mode mode) {
    walk_id ids[MAX_WALKS];
    uint32_t place = queue->count -= count;
    memcpy(ids, self->idle + (self->idle_count -= count), count * sizeof *ids);
    PAD_TO_LANES(ids, count);
    for (int word = 0; count % LANES && word < PENDING_WORDS; word++)
        lane_store(&queue->rows[word][place + count], splat_bits(queue->rows[word][place + count - 1]));
    for (uint32_t first = 0; first < count; first += LANES)
        launch_lanes(self, ids + first, queue, place + first, mode);
    for (uint32_t i = 0; i < count; i++)
        if (mode == ANY_RAYS)
            send_on(self, NULL, ids[i], mode);
        else
            begin_ordered_walk(self, ids[i], mode);
    if (mode != ANY_RAYS)
        choose_nearest(self, ids, count);
}

// The step that the most walks wait for. Its rank has the list's length above the step, and is made a float to be
// compared.
ALWAYS_INLINE uint32_t busiest_step(const interleaved *self) {
    static_assert(STEP_COUNT == WIDTH, "There is a lane for each step");
    lanes least = splat(0);
    FOR_EACH_LANE_GROUP (first) {
        lanes lengths = lane_and(lane_load(self->list_ends + first), splat_bits(LIST_ROOM - 1));
        least = lane_min(least, lane_or(lane_or(lane_shift_left(lengths, 4), lane_numbers(first)), splat(-1)));
    }
    float rank = lane_first(lane_least(least));
    uint32_t bits;
    memcpy(&bits, &rank, sizeof bits);
    return bits % STEP_COUNT;
}

// A step may list walks for itself again. It never writes past the one that it has read, so it works on its list in
// place.
ALWAYS_INLINE void take_step(interleaved *self, uint32_t step, walk_mode mode) {
    walk_id *ids = self->lists + step * LIST_ROOM;
    uint32_t count = self->list_ends[step] % LIST_ROOM;
    self->list_ends[step] -= count;
    if (mode == SWEEPS && step >= TRIANGLE_LEAF && step <= CONVEX_LEAF) {
        test_sweep_leaves(self, (child_kind)step, ids, count);
        return;
    }
    switch (step) {
    case WORLD_NODE:
        open_nodes(self, WORLD_NODE, ids, count, mode);
        break;
    case SHAPE_NODE:
        open_nodes(self, SHAPE_NODE, ids, count, mode);
        break;
    case TILE_LEAF:
        open_nodes(self, TILE_LEAF, ids, count, mode);
        break;
    case OBJECT_LEAF:
        reach_objects(self, ids, count, mode);
        break;
    case STEP_TRANSFORM:
        (mode == SWEEPS ? transform_sweeps : transform_rays)(self, ids, count);
        break;
    case TRIANGLE_LEAF:
        test_ray_leaves(self, TRIANGLE_LEAF, ids, count, mode);
        break;
    case PATCH_LEAF:
        test_ray_leaves(self, PATCH_LEAF, ids, count, mode);
        break;
    case POLYTOPE_LEAF:
        test_ray_leaves(self, POLYTOPE_LEAF, ids, count, mode);
        break;
    case CONVEX_LEAF:
        test_convex_leaves(self, ids, count, mode);
        break;
    case STEP_NARROW:
        narrow_rays(self, ids, count, mode);
        break;
    case STEP_CHOOSE:
        choose_nearest(self, ids, count);
        break;
    case STEP_CACHED:
        reach_cached_leaves(self, ids, count, mode);
        break;
    case STEP_BLOCKED:
        finish_walks(self, true, ids, count, mode);
        break;
    default:
        assert(step == STEP_DONE);
        finish_walks(self, false, ids, count, mode);
    }
}

ALWAYS_INLINE void fill_queue(request_queue *queue, const trace_list *list, uint32_t wanted) {
    while (queue->count < wanted && queue->screened < list->count)
        screen_group(list, queue);
}

ALWAYS_INLINE void walk_queue(const trace_list *list, request_queue *queue, void *traces, walk_mode mode) {
    const uint32_t walk_count = mode == SWEEPS ? SWEEP_WALKS : MAX_WALKS;
    interleaved self;
    self.list = list;
    self.state = list->state;
    self.traces = traces;
    for (uint32_t which = 0; which < BVH_COUNT; which++)
        self.roots[which] = first_child_of(list->state, which);
    for (uint32_t step = 0; step < STEP_COUNT; step++)
        self.list_ends[step] = step * LIST_ROOM;
    for (uint32_t i = 0; i < walk_count; i++)
        self.idle[i] = (walk_id)(i * sizeof(walk));
    self.idle_count = walk_count;
    for (;;) {
        // Walks start in whole registers, while enough are left.
        uint32_t room = self.idle_count / LANES * LANES;
        fill_queue(queue, list, room);
        if (room && queue->count)
            launch(&self, queue, queue->count < room ? queue->count : room, mode);
        if (self.idle_count == walk_count)
            return;
        take_step(&self, busiest_step(&self), mode);
    }
}

static NEVER_INLINE void walk_any_rays(const trace_list *list, request_queue *queue) {
    walk_queue(list, queue, NULL, ANY_RAYS);
}

static NEVER_INLINE void walk_closest_rays(const trace_list *list, request_queue *queue) {
    trace traces[MAX_WALKS];
    walk_queue(list, queue, traces, CLOSEST_RAYS);
}

static NEVER_INLINE void walk_sweeps(const trace_list *list, request_queue *queue) {
    sweep_state sweeps[SWEEP_WALKS];
    walk_queue(list, queue, sweeps, SWEEPS);
}

static void trace_all(const trace_list *list) {
    request_queue queue;
    queue.count = queue.screened = 0;
    fill_queue(&queue, list, LEAST_INTERLEAVED);
    if (queue.count >= LEAST_INTERLEAVED) {
        (list->of_sweeps ? walk_sweeps : list->outcomes ? walk_any_rays : walk_closest_rays)(list, &queue);
        return;
    }
    for (uint32_t i = 0; i < queue.count; i++) {
        uint32_t words[PENDING_WORDS];
        pending_trace pending;
        for (int word = 0; word < PENDING_WORDS; word++)
            words[word] = queue.rows[word][i];
        memcpy(&pending, words, sizeof pending);
        pending.radius = 0;
        pending.flags &= ~(uint32_t)SEEKS_CLEARANCE;
        vl_trace_singly(list, &pending);
    }
}

#endif
