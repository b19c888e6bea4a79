// The state of the interleaved walk, and how a walk gets from one step to its next. interleaved.h explains the whole.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_STATE_H
#define VOLLEY_TRAVERSE_INTERLEAVED_STATE_H

#include "traverse/screen.h"

// A walk's next step is the kind of its next child, or one of these, which no child has.
enum {
    STEP_TRANSFORM = 2, // Into the local space of the object that it has just reached
    STEP_NARROW = 3,    // The narrow phase, for the lanes of a leaf that were a maybe
    STEP_POP = 4,       // Only to take its next child
    STEP_BLOCKED = 5,
    STEP_DONE = NO_CHILD >> KIND_SHIFT,
    STEP_COUNT = CHILD_KIND_COUNT,
};

// The loop is compiled for each of these. Only any-hit rays take children in the order of the stack.
typedef enum walk_mode { ANY_RAYS, CLOSEST_RAYS, SWEEPS } walk_mode;

// A walk whose stack grows past this is finished singly. A sweep's state is large, so fewer are in flight.
enum { STACK_ROOM = 32, SWEEP_WALKS = MAX_WALKS / 2 };

typedef struct walk {
    _Alignas(CACHE_LINE) traversal_ray in_world;
    traversal_ray *in_shape; // Either of the two
    const char *nodes;       // Of the shape
    traversal_ray local;
    const volley_shape *shape;
    const hot_data *object;

    uint32_t child; // What its next step is about
    uint32_t height;
    uint32_t floor;       // The height below which the stack has the world's children, and not the shape's
    uint32_t later_root;  // A BVH to walk when the stack is empty, or NO_CHILD
    uint32_t index;       // Of the object
    uint32_t first_child; // Of the next object, in place of its root, or 0
    lane_verdict verdict; // Of the last leaf
    float before; // Of an any-hit ray: the exact time at which it meets its target, or negative until that is known
    bool overflowed;
    const volley_ray *request;
    object_filter filter;
    pending_trace pending;

    // The bottom of the stack is NO_CHILD, whose kind is STEP_DONE.
    _Alignas(CACHE_LINE) uint32_t stack[STACK_ROOM + WIDTH];
    float entry_times[STACK_ROOM + WIDTH];
} walk;

// A walk is known by its offset in bytes, which saves multiplying.
typedef uint16_t walk_id;
static_assert(MAX_WALKS * sizeof(walk) <= UINT16_MAX, "A walk's offset fits its id");

typedef struct sweep_state {
    trace trace;
    convex mover;
    outline outline;
} sweep_state;

typedef struct interleaved {
    walk walks[MAX_WALKS];
    walk_id waiting[STEP_COUNT][MAX_WALKS + WIDTH]; // For each step
    uint32_t waiting_counts[STEP_COUNT];
    walk_id idle[MAX_WALKS];
    uint32_t idle_count;
    const trace_list *list;
    const snapshot *state;
    uint32_t roots[BVH_COUNT];
    union { // An any-hit ray needs no trace, unless it gets to the narrow phase
        trace traces[MAX_WALKS];
        sweep_state sweeps[SWEEP_WALKS];
    };
} interleaved;

ALWAYS_INLINE walk *walk_at(interleaved *self, walk_id id) {
    return (walk *)((char *)self->walks + id);
}

ALWAYS_INLINE trace *trace_of(interleaved *self, walk_id id, walk_mode mode) {
    return mode == SWEEPS ? &self->sweeps[id / sizeof(walk)].trace : &self->traces[id / sizeof(walk)];
}

ALWAYS_INLINE void wait_for(interleaved *self, uint32_t step, walk_id id) {
    assert(self->waiting_counts[step] < MAX_WALKS);
    self->waiting[step][self->waiting_counts[step]++] = id;
}

ALWAYS_INLINE void set_t_max(walk *walk, float t_max) {
    walk->in_world.t_max = walk->local.t_max = t_max;
}

// Leaves the walk to the single walk, which has no limit on its stack and also knows lists of the only objects.
ALWAYS_INLINE void abandon(walk *walk) {
    walk->overflowed = true;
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

// Each walk takes the nearest of its latest children, and those of its shape before any of the world's. If even the
// nearest is entered after t_max, all of them go: this is the early-out. Finding and taking are separate loops, so that
// no walk waits for the one before.
ALWAYS_INLINE void take_nearest(interleaved *self, const walk_id *ids, uint32_t count) {
    uint32_t places[MAX_WALKS], bottoms[MAX_WALKS], dropped = 0;
    for (uint32_t i = 0; i < count; i++) {
        const walk *walk = walk_at(self, ids[i]);
        uint32_t floor = choose(walk->height > walk->floor, walk->floor, 1), searched = walk->height - floor;
        searched = searched < NEAREST_OF ? searched : NEAREST_OF;
        bottoms[i] = walk->height - searched;
        places[i] = earliest_of(walk->entry_times + bottoms[i], searched, walk->in_world.t_max);
    }
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        bool found = places[i] < NEAREST_OF, empty = !found & (bottoms[i] == 1);
        uint32_t place = bottoms[i] + places[i] % NEAREST_OF, last = walk->height - 1;
        walk->child =
            choose(found, walk->stack[place], choose(empty, walk->later_root, (uint32_t)STEP_POP << KIND_SHIFT));
        walk->later_root |= 0 - (uint32_t)empty;
        walk->stack[place] = walk->stack[last];
        walk->entry_times[place] = walk->entry_times[last];
        dropped += choose(found, 0, walk->height - bottoms[i]);
        walk->height = choose(found, last, bottoms[i]);
    }
    self->list->stats->early_outs += dropped;
}

// Gives each of these walks its next child, and lists it for that child's step.
ALWAYS_INLINE void advance(interleaved *self, const walk_id *ids, uint32_t count, walk_mode mode) {
    if (mode != ANY_RAYS)
        take_nearest(self, ids, count);
    for (uint32_t i = 0; i < count; i++) {
        walk_id id = ids[i];
        walk *walk = walk_at(self, id);
        if (mode == ANY_RAYS)
            walk->child = walk->stack[--walk->height];
        wait_for(self, kind_of(walk->child), id);
    }
}

#endif
