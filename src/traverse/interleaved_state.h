// The state of the interleaved walk, and how a walk gets from one step to its next. interleaved.h explains the whole.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_STATE_H
#define VOLLEY_TRAVERSE_INTERLEAVED_STATE_H

#include "traverse/screen.h"

// A walk's next step is the kind of the child on top of its stack, or one of these, which no node's child has.
enum {
    STEP_TRANSFORM = 2, // Into the local space of the object that it has just reached
    STEP_NARROW = 3,    // The narrow phase, for the lanes of a leaf that were a maybe
    STEP_CHOOSE = 4,    // Only to choose its next child
    STEP_CACHED = 5,    // To the leaf that blocked it last time
    STEP_BLOCKED = 6,
    STEP_DONE = NO_CHILD >> KIND_SHIFT,
    STEP_COUNT = CHILD_KIND_COUNT,
};

// The loop is compiled for each of these. Any-hit rays take their children in the order of the stack, and the others by
// entry time.
typedef enum walk_mode { ANY_RAYS, CLOSEST_RAYS, SWEEPS } walk_mode;

// A walk whose stack grows past this is finished singly. A sweep's state is large, so fewer are in flight.
enum { STACK_ROOM = 32, SWEEP_WALKS = MAX_WALKS / 2, LIST_ROOM = 64 };

typedef struct walk {
    _Alignas(CACHE_LINE) traversal_ray in_world;
    // Launching writes rows of four words, from here to `pending`.
    uint32_t height;
    uint32_t index;      // Of the object that it is in
    uint32_t floor;      // The height below which the stack has the world's children, and not the shape's
    uint32_t later_root; // A BVH to walk when the stack is empty, or NO_CHILD
    uint32_t pass_entity, target_entity;
    uint32_t is_usual; // Its filter needs no lookups, and bars no more than every trace's
    float before; // Of an any-hit ray: the exact time at which it meets its target, or negative until that is known
    pending_trace pending;

    traversal_ray *in_shape; // Either `in_world` or `local`
    const char *nodes;       // Of the shape
    traversal_ray local;
    const volley_shape *shape;
    const hot_data *object;

    // The bottom of the stack is NO_CHILD, whose kind is STEP_DONE.
    uint32_t stack[STACK_ROOM + WIDTH];
    float entry_times[STACK_ROOM + WIDTH];
} walk;

// A walk is known by its offset in bytes, which saves multiplying.
typedef uint16_t walk_id;
static_assert(MAX_WALKS * sizeof(walk) <= UINT16_MAX, "A walk's offset fits its id");
static_assert(MAX_WALKS < (int)LIST_ROOM && MAX_WALKS % WIDTH == 0,
              "A list's length fits the low bits of its end, and it can be padded");

typedef struct sweep_state {
    trace trace;
    convex mover;
    outline outline;
} sweep_state;

typedef struct interleaved {
    walk walks[MAX_WALKS];
    uint32_t list_ends[STEP_COUNT];
    walk_id lists[STEP_COUNT * LIST_ROOM]; // Of the walks that wait for each step
    walk_id idle[MAX_WALKS];
    uint32_t idle_count;
    const trace_list *list;
    const snapshot *state;
    uint32_t roots[BVH_COUNT];
    char *traces; // For each walk a trace, or a sweep_state. Any-hit rays have none
} interleaved;

ALWAYS_INLINE walk *walk_at(interleaved *self, size_t id) {
    return (walk *)((char *)self->walks + id);
}

ALWAYS_INLINE sweep_state *sweep_of(interleaved *self, walk_id id) {
    return (sweep_state *)self->traces + id / sizeof(walk);
}

ALWAYS_INLINE trace *trace_of(interleaved *self, walk_id id, walk_mode mode) {
    return mode == SWEEPS ? &sweep_of(self, id)->trace : (trace *)self->traces + id / sizeof(walk);
}

ALWAYS_INLINE uint32_t *top_of(walk *walk) {
    return &walk->stack[(size_t)walk->height - 1];
}

// A leaf stays on the stack while its lanes are looked into. They lie above it, where nothing is pushed meanwhile.
ALWAYS_INLINE uint32_t *leaf_lanes(walk *walk) {
    return &walk->stack[walk->height];
}

ALWAYS_INLINE void wait_for(interleaved *self, size_t step, size_t id) {
    assert(self->list_ends[step] % LIST_ROOM < MAX_WALKS);
    self->lists[self->list_ends[step]++] = (walk_id)id;
}

ALWAYS_INLINE void set_t_max(walk *walk, float t_max) {
    walk->in_world.t_max = walk->local.t_max = t_max;
}

// Leaves the walk to the single walk, which has no limit on its stack and also knows lists of the only objects.
ALWAYS_INLINE void abandon(walk *walk) {
    walk->pending.flags |= WALKS_SINGLY;
    walk->pending.radius = 0;
    walk->height = walk->floor = 1;
    walk->later_root = NO_CHILD;
}

// A walk goes on to the nearest of this many of its latest children. Few have more waiting than eight.
enum { NEAREST_OF = (LANES + 7) / 8 * 8 };

// Among `count` entry times, the place of the least that is within t_max; NEAREST_OF if there is none.
ALWAYS_INLINE uint32_t earliest_of(const float *entry_times, uint32_t count, float t_max) {
    lanes times[NEAREST_OF / LANES], least = splat(t_max);
    uint32_t earliest = 1u << NEAREST_OF;
    UNROLLED
    for (uint32_t first = 0; first < NEAREST_OF; first += LANES) {
        times[first / LANES] = lane_select(lanes_below(first, count), lane_load(entry_times + first), splat(INFINITY));
        least = lane_min(least, times[first / LANES]);
    }
    least = lane_least(least);
    UNROLLED
    for (uint32_t first = 0; first < NEAREST_OF; first += LANES)
        earliest |= mask_bits(lane_at_most(times[first / LANES], least)) << first;
    return lowest_bit(earliest);
}

ALWAYS_INLINE uint32_t choose(bool which, uint32_t then, uint32_t otherwise) {
    return otherwise ^ ((then ^ otherwise) & (0 - (uint32_t)which));
}

// Brings the nearest of each walk's latest children to the top, and those of its shape before any of the world's. If
// even the nearest is entered after t_max, all of them go: this is the early-out. Finding and taking are separate
// loops, so that no walk waits for the one before.
static NEVER_INLINE void choose_nearest(interleaved *self, const walk_id *ids, uint32_t count) {
    uint32_t places[MAX_WALKS], bottoms[MAX_WALKS], dropped = 0;
    for (uint32_t i = 0; i < count; i++) {
        const walk *walk = walk_at(self, ids[i]);
        uint32_t floor = walk->height > walk->floor ? walk->floor : 1, searched = walk->height - floor;
        searched = searched < NEAREST_OF ? searched : NEAREST_OF;
        bottoms[i] = walk->height - searched;
        places[i] = earliest_of(walk->entry_times + bottoms[i], searched, walk->in_world.t_max);
    }
    for (uint32_t i = 0; i < count; i++) {
        size_t id = ids[i], step = STEP_CHOOSE;
        walk *walk = walk_at(self, id);
        if (places[i] < NEAREST_OF) {
            uint32_t place = bottoms[i] + places[i], last = walk->height - 1, child = walk->stack[place];
            walk->stack[place] = walk->stack[last];
            walk->entry_times[place] = walk->entry_times[last];
            step = kind_of(walk->stack[last] = child);
        } else {
            dropped += walk->height - bottoms[i];
            walk->height = bottoms[i];
            if (walk->height == 1) {
                step = kind_of(walk->stack[walk->height++] = walk->later_root);
                walk->later_root = NO_CHILD;
            }
        }
        wait_for(self, step, id);
    }
    self->list->stats->early_outs += dropped;
}

// The walks of a step that are to go on to another child.
typedef struct onward {
    walk_id ids[MAX_WALKS];
    uint32_t count;
} onward;

// An any-hit ray is listed for its next step at once. The others are, by go_on, when all of a step's walks are there.
ALWAYS_INLINE void send_on(interleaved *self, onward *later, size_t id, walk_mode mode) {
    if (mode == ANY_RAYS)
        wait_for(self, kind_of(*top_of(walk_at(self, id))), id);
    else
        later->ids[later->count++] = (walk_id)id;
}

ALWAYS_INLINE void go_on(interleaved *self, const onward *later, walk_mode mode) {
    if (mode != ANY_RAYS)
        choose_nearest(self, later->ids, later->count);
}

#endif
