// The state of the interleaved walk, and how a walk gets from one step to its next. interleaved.h explains the whole.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_STATE_H
#define VOLLEY_TRAVERSE_INTERLEAVED_STATE_H

#include "traverse/course.h"
#include "traverse/screen.h"

// A walk's next step is the kind of the child on top of its stack, or one of these, which no node's child has.
enum {
    STEP_TRANSFORM = 2, // Into the local space of the object that it has just reached
    STEP_NARROW = 3,    // The narrow phase, for the lanes of a leaf that were a maybe
    STEP_CACHED = 5,    // To the leaf that blocked it last time
    STEP_BLOCKED = 6,
    STEP_DONE = NO_CHILD >> KIND_SHIFT,
    STEP_COUNT = CHILD_KIND_COUNT,
    STEPS_IN_USE = 1 << WORLD_NODE | 1 << SHAPE_NODE | 1 << OBJECT_LEAF | 1 << TILE_LEAF | 1 << TRIANGLE_LEAF |
                   1 << PATCH_LEAF | 1 << POLYTOPE_LEAF | 1 << CONVEX_LEAF | 1 << STEP_TRANSFORM | 1 << STEP_NARROW |
                   1 << STEP_CACHED | 1 << STEP_BLOCKED | 1 << STEP_DONE,
};

// The loop is compiled for each of these. Any-hit rays take a node's children likeliest first, and closest-hit rays
// nearest first.
typedef enum walk_mode { ANY_RAYS, CLOSEST_RAYS } walk_mode;

// A walk whose stack grows past this is abandoned to the single walk.
enum { STACK_ROOM = 28, ABANDONED_ROOM = MAX_WALKS + WIDTH };

// The more state a walk has, the fewer fit the stack that a job may use.
enum { CLOSEST_WALKS = 32 };

ALWAYS_INLINE uint32_t walk_count(walk_mode mode) {
    return mode == ANY_RAYS ? MAX_WALKS : CLOSEST_WALKS;
}

typedef struct walk {
    _Alignas(CACHE_LINE) traversal_ray in_world;
    // Launching writes these as two rows of four words.
    uint32_t height;
    uint32_t index; // Of the object that it is in
    uint32_t pass_entity, target_entity;
    pending_trace pending;

    traversal_ray *in_shape; // Either `in_world` or `local`
    const char *nodes;       // Of the shape
    const volley_shape *shape;
    const hot_data *object;
    course course;
    traversal_ray local;
    // This is a row too.
    float share; // Of the clearance that an any-hit ray seeks, what is left so far; or 0
    float target_time;
    union {
        const volley_ray *ray;
        uint32_t rest_of_row[2]; // Where pointers are shorter
    };

    // The bottom of the stack is NO_CHILD, whose kind is STEP_DONE.
    uint32_t stack[STACK_ROOM + WIDTH];
    union {
        ray_leads leads[2]; // Of that clearance: in the world, and in local space
        struct {
            float entry_times[STACK_ROOM + WIDTH]; // Of the children on the stack
            ray_hit best;
        };
    };
} walk;

static_assert(offsetof(walk, stack) - offsetof(walk, share) == 4 * sizeof(float), "The row ends before the stack");

// Any-hit walks have no entry times, so they lie closer together.
enum {
    ANY_HIT_WALK_BYTES = (offsetof(walk, leads) + 2 * sizeof(ray_leads) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE
};

ALWAYS_INLINE uint32_t walk_bytes(walk_mode mode) {
    return mode == ANY_RAYS ? ANY_HIT_WALK_BYTES : sizeof(walk);
}

// A walk is known by its offset in bytes, which saves multiplying.
typedef uint32_t walk_id;
static_assert(MAX_WALKS % WIDTH == 0, "A list of walks can be padded to whole registers");

typedef struct interleaved {
    walk *walks;
    walk_id lists[STEP_COUNT][MAX_WALKS + WIDTH]; // Of the walks that wait for each step
    uint32_t ranks[STEP_COUNT];                   // Each list's length times STEP_COUNT, plus its step
    walk_id idle[2 * MAX_WALKS];
    uint32_t idle_count;
    pending_trace *abandoned; // Room for ABANDONED_ROOM
    uint32_t abandoned_count;
    const trace_list *list;
    const snapshot *state;
    volley_ray *rooms; // For raycasts: one for each walk
    bool prefetches;
} interleaved;

ALWAYS_INLINE walk *walk_at(interleaved *self, size_t id) {
    return (walk *)((char *)self->walks + id);
}

ALWAYS_INLINE uint32_t *top_of(walk *walk) {
    return &walk->stack[(size_t)walk->height - 1];
}

// A leaf stays on the stack while its lanes are looked into. They lie above it, where nothing is pushed meanwhile.
ALWAYS_INLINE uint32_t *leaf_lanes(walk *walk) {
    return &walk->stack[walk->height];
}

// The walks that take a step together, and the step that each needs next.
typedef struct cohort {
    _Alignas(CACHE_LINE) walk_id ids[MAX_WALKS];
    uint32_t next_steps[MAX_WALKS]; // Each is a bit
    uint32_t count;
} cohort;

// It copies all that a list can hold, which is quicker than a loop whose end is mispredicted. So do the loops of
// `deal_up_to`.
ALWAYS_INLINE void copy_ids(walk_id *to, const walk_id *from) {
    UNROLLED
    for (uint32_t first = 0; first < MAX_WALKS; first += LANES)
        lane_store(to + first, lane_load(from + first));
}

// Lists each walk for its next step, a register of walks at a time. Appending them singly would make each wait for the
// list's length that the one before it stored.
ALWAYS_INLINE void deal_up_to(interleaved *self, const cohort *walks, uint32_t most) {
    lanes steps[MAX_WALKS / LANES], present = splat_bits(0);
    UNROLLED
    for (uint32_t first = 0; first < most; first += LANES) {
        lane_mask used = lane_less_bits(lane_numbers(first), splat_bits(walks->count));
        steps[first / LANES] = lane_where(used, lane_load(walks->next_steps + first));
        present = lane_or(present, steps[first / LANES]);
    }
    uint32_t words[LANES], all = 0;
    lane_store(words, present);
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        all |= words[lane];
    FOR_EACH_BIT (step, all) {
        size_t length = self->ranks[step] / STEP_COUNT;
        UNROLLED
        for (size_t first = 0; first < most; first += LANES) {
            uint32_t chosen = mask_bits(lane_same_bits(steps[first / LANES], splat_bits(1u << step)));
            lane_store_chosen(&self->lists[step][length], lane_load(walks->ids + first), chosen);
            length += count_lanes(chosen);
        }
        assert(length <= MAX_WALKS && (STEPS_IN_USE >> step & 1));
        self->ranks[step] = (uint32_t)(length * STEP_COUNT + step);
    }
}

// Few walks are left in a small batch, and at the end of any.
ALWAYS_INLINE void deal(interleaved *self, const cohort *walks, walk_mode mode) {
    if (walks->count <= WIDTH)
        deal_up_to(self, walks, WIDTH);
    else
        deal_up_to(self, walks, walk_count(mode));
}

ALWAYS_INLINE void set_t_max(walk *walk, float t_max) {
    walk->in_world.t_max = walk->local.t_max = t_max;
}

// Leaves the walk to the single walk, which has no limit on its stack and also knows lists of the only objects.
ALWAYS_INLINE void abandon(walk *walk) {
    walk->pending.flags |= WALKS_SINGLY;
    walk->height = 1;
}

ALWAYS_INLINE uint32_t choose(bool which, uint32_t then, uint32_t otherwise) {
    return otherwise ^ ((then ^ otherwise) & (0 - (uint32_t)which));
}

// The step of a walk that is to go on to the child on top of its stack.
ALWAYS_INLINE uint32_t onward(walk *walk) {
    return 1u << kind_of(*top_of(walk));
}

// The children that some walks have just pushed, where they are to be put in order.
typedef struct pushed_children {
    _Alignas(CACHE_LINE) uint32_t counts[MAX_WALKS + 1];
    uint32_t *firsts[MAX_WALKS + 1];
    uint32_t count;
} pushed_children;

// Puts each walk's nearest child on top, and the next nearest below it. The walks are sorted a register at a time, one
// in each lane, by Batcher's network for eight. Few nodes have more children crossed, and any further ones stay as they
// are.
static NEVER_INLINE void sort_children(pushed_children *pushed) {
    enum { SORTED = 8, TIMES = offsetof(walk, entry_times) - offsetof(walk, stack) };
    static const uint8_t pairs[19][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6}, {5, 7}, {1, 2}, {5, 6},
                                         {0, 4}, {1, 5}, {2, 6}, {3, 7}, {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    PAD_TO_LANES(pushed->counts, pushed->count);
    PAD_TO_LANES(pushed->firsts, pushed->count);
    for (uint32_t first = 0; first < pushed->count; first += LANES) {
        lanes children[SORTED], times[SORTED];
        UNROLLED
        for (size_t i = 0; i < SORTED; i += 4) {
            gather_fields(pushed->firsts + first, 4 * i, children + i);
            gather_fields(pushed->firsts + first, 4 * i + TIMES, times + i);
        }
        UNROLLED
        for (uint32_t i = 2; i < SORTED; i++)
            times[i] =
                lane_select(lane_less_bits(splat_bits(i), lane_load(pushed->counts + first)), times[i], splat(-1));
        UNROLLED
        for (int i = 0; i < 19; i++) {
            const uint32_t below = pairs[i][0], above = pairs[i][1];
            lanes difference =
                lane_where(lane_after(times[above], times[below]), lane_xor(children[below], children[above]));
            lanes later = lane_later(times[below], times[above]);
            times[above] = lane_earlier(times[below], times[above]);
            times[below] = later;
            children[below] = lane_xor(children[below], difference);
            children[above] = lane_xor(children[above], difference);
        }
        UNROLLED
        for (size_t i = 0; i < SORTED; i += 4) {
            scatter_fields(pushed->firsts + first, 4 * i, children[i], children[i + 1], children[i + 2],
                           children[i + 3]);
            scatter_fields(pushed->firsts + first, 4 * i + TIMES, times[i], times[i + 1], times[i + 2], times[i + 3]);
        }
    }
}

// Drops the children that are entered after t_max, and returns how many. This is the early-out.
ALWAYS_INLINE uint32_t drop_later_children(walk *walk) {
    uint32_t height = walk->height, kept = 0;
    for (uint32_t first = 0; first < height; first += LANES) {
        lanes times = lane_load(walk->entry_times + first);
        uint32_t chosen = mask_bits(mask_and(lane_at_most(times, splat(walk->in_world.t_max)),
                                             lane_less_bits(lane_numbers(first), splat_bits(height))));
        lane_store_chosen(walk->stack + kept, lane_load(walk->stack + first), chosen);
        lane_store_chosen(walk->entry_times + kept, times, chosen);
        kept += count_lanes(chosen);
    }
    walk->height = kept;
    return height - kept;
}

#endif
