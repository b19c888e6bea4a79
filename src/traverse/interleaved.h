// The interleaved walk: many rays at once, each through the world's BVHs and through the shapes of the objects that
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

#include "traverse/interleaved_launch.h"
#include "traverse/interleaved_steps.h"

// A larger level is unlikely to be in cache, so each step first fetches all of its nodes or leaves.
enum { CACHED_LEVEL_BYTES = 4 << 20 };

// Takes the list that the most walks wait in, and returns its step.
ALWAYS_INLINE uint32_t take_longest_list(interleaved *self, cohort *walks) {
    // Each rank has just been stored alone, and a vector load of several would wait for those stores to retire.
    const volatile uint32_t *ranks = self->ranks;
    uint32_t most[2] = {0, 0};
    UNROLLED
    for (uint32_t step = 0; step < STEP_COUNT; step++) {
        uint32_t rank = STEPS_IN_USE >> step & 1 ? ranks[step] : 0;
        most[step % 2] = rank > most[step % 2] ? rank : most[step % 2];
    }
    uint32_t rank = most[0] > most[1] ? most[0] : most[1], step = rank % STEP_COUNT;
    copy_ids(walks->ids, self->lists[step]);
    walks->count = rank / STEP_COUNT;
    self->ranks[step] = step;
    return step;
}

ALWAYS_INLINE void take_step(interleaved *self, uint32_t step, cohort *walks, walk_mode mode) {
    switch (step) {
    case WORLD_NODE:
        open_nodes(self, WORLD_NODE, walks, mode);
        break;
    case SHAPE_NODE:
        open_nodes(self, SHAPE_NODE, walks, mode);
        break;
    case TILE_LEAF:
        open_tiles(self, walks, mode);
        break;
    case OBJECT_LEAF:
        reach_objects(self, walks, mode);
        break;
    case STEP_TRANSFORM:
        transform_rays(self, walks, mode == ANY_RAYS);
        break;
    case TRIANGLE_LEAF:
        test_ray_leaves(self, TRIANGLE_LEAF, walks, mode);
        break;
    case PATCH_LEAF:
        test_ray_leaves(self, PATCH_LEAF, walks, mode);
        break;
    case POLYTOPE_LEAF:
        test_ray_leaves(self, POLYTOPE_LEAF, walks, mode);
        break;
    case CONVEX_LEAF:
        test_convex_leaves(self, walks, mode);
        break;
    case STEP_NARROW:
        narrow_rays(self, walks, mode);
        break;
    case STEP_CACHED:
        reach_cached_leaves(self, walks, mode);
        break;
    case STEP_BLOCKED:
        finish_walks(self, true, walks, mode);
        break;
    default:
        assert(step == STEP_DONE);
        finish_walks(self, false, walks, mode);
    }
}

// These are not inlined, so that a step and the screen take turns with the same part of the stack.
static NEVER_INLINE void step_any_rays(interleaved *self, cohort *walks) {
    take_step(self, take_longest_list(self, walks), walks, ANY_RAYS);
}

static NEVER_INLINE void step_closest_rays(interleaved *self, cohort *walks) {
    take_step(self, take_longest_list(self, walks), walks, CLOSEST_RAYS);
}

ALWAYS_INLINE void fill_queue(request_queue *queue, const trace_list *list, uint32_t wanted) {
    while (queue->count < wanted && queue->screened < list->count)
        screen_group(list, queue);
}

// Walks the list's requests, until all are done or enough have been abandoned. Returns how many those are.
ALWAYS_INLINE uint32_t walk_queue(const trace_list *list, request_queue *queue, pending_trace *abandoned, walk *walks,
                                  walk_mode mode) {
    interleaved self;
    self.walks = walks;
    self.list = list;
    self.rooms = list->raycasts ? queue->rooms + GROUP : NULL;
    self.state = list->state;
    self.abandoned = abandoned;
    self.abandoned_count = 0;
    self.prefetches = list->state->level_bytes > CACHED_LEVEL_BYTES;
    for (uint32_t step = 0; step < STEP_COUNT; step++)
        self.ranks[step] = step;
    for (uint32_t i = 0; i < walk_count(mode); i++)
        self.idle[i] = i * walk_bytes(mode);
    self.idle_count = walk_count(mode);
    for (;;) {
        // Walks start in whole registers, while enough are left.
        uint32_t room = self.abandoned_count + MAX_WALKS <= ABANDONED_ROOM ? self.idle_count / LANES * LANES : 0;
        fill_queue(queue, list, room);
        cohort next;
        next.count = queue->count < room ? queue->count : room;
        if (next.count)
            launch(&self, queue, &next, mode);
        else if (self.idle_count < walk_count(mode))
            (mode == ANY_RAYS ? step_any_rays : step_closest_rays)(&self, &next);
        else
            return self.abandoned_count;
        if (next.count)
            deal(&self, &next, mode);
    }
}

static NEVER_INLINE uint32_t walk_any_rays(const trace_list *list, request_queue *queue, pending_trace *abandoned) {
    walk walks[(size_t)MAX_WALKS * ANY_HIT_WALK_BYTES / sizeof(walk) + 1];
    return walk_queue(list, queue, abandoned, walks, ANY_RAYS);
}

static NEVER_INLINE uint32_t walk_closest_rays(const trace_list *list, request_queue *queue, pending_trace *abandoned) {
    walk walks[CLOSEST_WALKS];
    return walk_queue(list, queue, abandoned, walks, CLOSEST_RAYS);
}

// The single walk runs only after the interleaved one has returned, so that their stacks do not add up. It also
// takes the sweeps, which spend their time in the narrow phase and gain nothing by interleaving.
static NEVER_INLINE void trace_queue(const trace_list *list, volley_ray *rooms) {
    request_queue queue;
    pending_trace singles[ABANDONED_ROOM];
    queue.count = queue.screened = 0;
    queue.rooms = rooms;
    do {
        uint32_t count = 0;
        fill_queue(&queue, list, LEAST_INTERLEAVED);
        if (queue.count >= LEAST_INTERLEAVED && !list->of_sweeps)
            count = (list->outcomes ? walk_any_rays : walk_closest_rays)(list, &queue, singles);
        else
            for (; queue.count && count < ABANDONED_ROOM; count++) {
                uint32_t last = --queue.count;
                singles[count] = (pending_trace){queue.rows[REQUEST_ROW][last], queue.rows[HASH_ROW][last],
                                                 queue.rows[PLACE_ROW][last], queue.rows[FLAGS_ROW][last]};
            }
        for (uint32_t i = 0; i < count; i++)
            trace_singly(list, &singles[i]);
    } while (queue.count || queue.screened < list->count);
}

static NEVER_INLINE void trace_raycasts(const trace_list *list) {
    volley_ray rooms[GROUP + MAX_WALKS];
    trace_queue(list, rooms);
}

static void trace_all(const trace_list *list) {
#ifdef VOLLEY_LANES_AVX512
    // So few requests would leave half of each register empty, and gathering for that half is not free.
    if (list->count <= LANES / 2) {
        vl_avx2_walks.trace_all(list);
        return;
    }
#endif
    if (list->raycasts)
        trace_raycasts(list);
    else
        trace_queue(list, NULL);
}

#endif
