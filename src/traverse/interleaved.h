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

ALWAYS_INLINE void push_root(walk *walk, uint32_t root) {
    walk->stack[walk->height] = root;
    walk->height += root != NO_CHILD;
}

ALWAYS_INLINE void begin_walk(interleaved *self, walk *walk, const pending_trace *pending, walk_mode mode) {
    const volley_filter *filter = &walk->request->filter;
    walk->pending = *pending;
    walk->filter = filter_of(self->state, filter, VOLLEY_OBJECT_NOT_TRACED);
    walk->in_world.mask = walk->local.mask = walk->filter.mask;
    walk->in_world.t_definite = walk->local.t_definite = mode == ANY_RAYS ? pending->t_definite : 0;
    walk->index = NO_INDEX;
    walk->before = -1;
    walk->overflowed = false;
    walk->stack[0] = NO_CHILD;
    walk->height = walk->floor = 1;
    uint32_t level = filter->flags & VOLLEY_SKIP_LEVEL ? NO_CHILD : self->roots[LEVEL_BVH];
    if (mode == ANY_RAYS)
        push_root(walk, self->roots[OTHER_BVH]);
    walk->later_root = self->roots[OTHER_BVH];
    walk->entry_times[1] = 0;
    push_root(walk, level);
    walk->first_child = 0;
    if (mode != CLOSEST_RAYS && cached_object(self->state, pending)) {
        walk->first_child = pending->leaf;
        walk->entry_times[walk->height] = -1;
        push_root(walk, child_of(OBJECT_LEAF, pending->object));
    }
    if (filter->flags & VOLLEY_ONLY_LISTED)
        abandon(walk);
}

// Starts a walk for each of these traces.
ALWAYS_INLINE void launch(interleaved *self, const pending_trace *pending, uint32_t count, walk_mode mode) {
    const walk_id *ids = self->idle + (self->idle_count -= count);
    walk_pointers at;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = at.walks[i] = walk_at(self, ids[i]);
        at.rays[i] = walk->request = request_at(self->list, pending[i].request);
        begin_walk(self, walk, &pending[i], mode);
        float t_max = pending[i].t_max;
        if (mode != ANY_RAYS) {
            trace *trace = trace_of(self, ids[i], mode);
            if (!vl_begin_request(self->list, pending[i].request, trace,
                                  mode == SWEEPS ? &self->sweeps[ids[i] / sizeof *walk].mover : NULL))
                abandon(walk);
            else if (mode == SWEEPS)
                vl_prepare_for_world(&trace->search, 0, &walk->in_world);
            t_max = trace->search.t_max;
            if (t_max < 0)
                abandon(walk);
        }
        set_t_max(walk, t_max);
    }
    PAD_TO_LANES(at.walks, count);
    PAD_TO_LANES(at.rays, count);
    for (uint32_t first = 0; mode != SWEEPS && first < count; first += LANES) {
        lane_rays rays = gather_rays(at.rays + first);
        rays.size = lane_add(rays.size, splat(SHAPE_SLACK * self->state->reach));
        prepare_rays(rays, at.walks + first, offsetof(walk, in_world));
    }
    advance(self, ids, count, mode);
}

// The step that the most walks wait for.
ALWAYS_INLINE uint32_t busiest_step(const interleaved *self) {
    uint32_t most = 0;
    for (uint32_t step = 0; step < STEP_COUNT; step++) {
        uint32_t ranked = self->waiting_counts[step] * STEP_COUNT + step;
        most = ranked > most ? ranked : most;
    }
    return most % STEP_COUNT;
}

// A step may list walks for itself again. It never writes past the one that it has read, so it works on its list in
// place.
ALWAYS_INLINE void take_step(interleaved *self, uint32_t step, walk_mode mode) {
    walk_id *ids = self->waiting[step];
    uint32_t count = self->waiting_counts[step];
    self->waiting_counts[step] = 0;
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
        test_convex_objects(self, ids, count);
        follow_verdicts(self, ids, count, mode);
        break;
    case STEP_NARROW:
        narrow_rays(self, ids, count, mode);
        break;
    case STEP_POP:
        advance(self, ids, count, mode);
        break;
    case STEP_BLOCKED:
        finish_walks(self, true, ids, count, mode);
        break;
    default:
        assert(step == STEP_DONE);
        finish_walks(self, false, ids, count, mode);
    }
}

// The requests that have been screened, and wait for a walk.
typedef struct request_queue {
    pending_trace pending[GROUP + MAX_WALKS];
    uint32_t count, screened;
} request_queue;

ALWAYS_INLINE void fill_queue(request_queue *queue, const trace_list *list, uint32_t wanted) {
    for (; queue->count < wanted && queue->screened < list->count; queue->screened += GROUP)
        queue->count += screen_group(list, queue->screened, queue->pending + queue->count);
}

ALWAYS_INLINE void walk_queue(interleaved *self, request_queue *queue, walk_mode mode) {
    const uint32_t walk_count = mode == SWEEPS ? SWEEP_WALKS : MAX_WALKS;
    for (uint32_t i = 0; i < walk_count; i++)
        self->idle[i] = (walk_id)(i * sizeof(walk));
    self->idle_count = walk_count;
    for (;;) {
        // Walks start in whole registers, while enough are left.
        uint32_t room = self->idle_count / LANES * LANES;
        fill_queue(queue, self->list, room);
        uint32_t count = queue->count < room ? queue->count : room;
        if (count)
            launch(self, queue->pending + (queue->count -= count), count, mode);
        if (self->idle_count == walk_count)
            return;
        take_step(self, busiest_step(self), mode);
    }
}

static NEVER_INLINE void walk_any_rays(interleaved *self, request_queue *queue) {
    walk_queue(self, queue, ANY_RAYS);
}
static NEVER_INLINE void walk_closest_rays(interleaved *self, request_queue *queue) {
    walk_queue(self, queue, CLOSEST_RAYS);
}
static NEVER_INLINE void walk_sweeps(interleaved *self, request_queue *queue) {
    walk_queue(self, queue, SWEEPS);
}

static NEVER_INLINE void interleave(const trace_list *list, request_queue *queue) {
    interleaved self;
    self.list = list;
    self.state = list->state;
    memset(self.waiting_counts, 0, sizeof self.waiting_counts);
    for (uint32_t which = 0; which < BVH_COUNT; which++)
        self.roots[which] = first_child_of(list->state, which);
    (list->of_sweeps ? walk_sweeps : list->outcomes ? walk_any_rays : walk_closest_rays)(&self, queue);
}

static void trace_all(const trace_list *list) {
    request_queue queue;
    queue.count = queue.screened = 0;
    fill_queue(&queue, list, LEAST_INTERLEAVED);
    if (queue.count >= LEAST_INTERLEAVED) {
        interleave(list, &queue);
        return;
    }
    for (uint32_t i = 0; i < queue.count; i++)
        vl_trace_singly(list, &queue.pending[i]);
}

#endif
