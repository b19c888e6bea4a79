// What the stages of a wave share.
#ifndef VOLLEY_TRAVERSE_WAVE_STAGES_H
#define VOLLEY_TRAVERSE_WAVE_STAGES_H

#include "traverse/wave.h"

// Among a ray's flags: a hit on a region's copy needs a look at its object.
#define CHECKS_COPIES 0x2000u
#define RAY_FLAGS 0xffffu

// Rounding a time, and adding START to it, takes less than this much of one.
#define TIME_PAD 0x1p-15f

enum { SPARE_RAY = ARENA_BYTES, ROOM_TO_PUSH = LANES * sizeof(uint32_t) };

enum { BYTES_SHIFT = 3 };
static_assert(sizeof(line) == 1 << (KIND_BITS + BYTES_SHIFT), "An index that is shifted up by both is in bytes");

ALWAYS_INLINE frame *frame_of(wave *self, uint32_t walk) {
    return (frame *)(self->arena + (walk >> 16));
}

ALWAYS_INLINE uint32_t *top_of(wave *self, uint32_t walk) {
    return (uint32_t *)(self->arena + (uint16_t)walk);
}

// The same as two loads, for a walk that is in a list.
ALWAYS_INLINE char *at_half(wave *self, const uint32_t *walk, size_t half) {
    uint16_t offset;
    memcpy(&offset, (const char *)walk + half * sizeof offset, sizeof offset);
    return self->arena + offset;
}
ALWAYS_INLINE frame *listed_frame(wave *self, const uint32_t *walk) {
    return (frame *)at_half(self, walk, 1);
}

ALWAYS_INLINE void find_frames(wave *self, const uint32_t *walks, frame *frames[LANES]) {
    FOR_EACH_LANE (lane)
        frames[lane] = listed_frame(self, walks + lane);
}

ALWAYS_INLINE void find_in_arena(wave *self, lanes offsets, char *found[LANES]) {
    uint32_t room[LANES];
    const uint32_t *each = lanes_in_memory(room, offsets);
    FOR_EACH_LANE (lane)
        found[lane] = self->arena + each[lane];
}

ALWAYS_INLINE uint32_t child_in_key(const frame *in, uint32_t key) {
    return key & ~in->time_mask;
}

// Whole children may be pushed as keys where the order is free.
ALWAYS_INLINE lanes keys_of(lanes times, lanes children, lanes time_masks) {
    return lane_or(lane_and(lane_shift_left(times, TIME_SHIFT), time_masks), lane_without(children, time_masks));
}

ALWAYS_INLINE void append_walks(walk_list *list, lanes walks, size_t chosen) {
    list->count = append_lanes(list->walks, list->count, walks, chosen);
}

// Appends to a list of which only the end is held, and returns the new end.
ALWAYS_INLINE uint32_t *append_at(uint32_t *end, lanes walks, lanes with, size_t chosen) {
    const lane_order order = order_of_chosen(chosen);
    lane_store_in_order(end, walks, order);
    lane_store_in_order(end + LIST_ROOM, with, order);
    static_assert(offsetof(keyed_list, with) == offsetof(keyed_list, walks) + LIST_ROOM * sizeof *end, "No gap");
    return end + count_lanes(chosen);
}

ALWAYS_INLINE void append_with(keyed_list *list, lanes walks, lanes with, size_t chosen) {
    const size_t count = list->count;
    list->count = count + count_lanes(chosen);
    (void)append_at(list->walks + count, walks, with, chosen);
}

// Walks with empty stacks, given their frames' offsets.
ALWAYS_INLINE lanes walks_at(lanes frames) {
    return lane_or(lane_shift_left(frames, 16), lane_add_bits(frames, splat_bits(sizeof(frame))));
}

// Fills a list's last register with its last walk.
ALWAYS_INLINE void pad_list(keyed_list *list) {
    assert(list->count > 0);
    lane_store(list->with + list->count, splat_bits(list->with[list->count - 1]));
    lane_store(list->walks + list->count, splat_bits(list->walks[list->count - 1]));
}

typedef struct lane_slab {
    lanes inverse, near, far, slack;
} lane_slab;

// One axis of slabs_for_tree across lanes, or with no `grid` of slabs_for_boxes. The planes count from `offset`.
ALWAYS_INLINE lane_slab slab_of(lanes offset, lanes move, lanes time, lanes drift, bool grid, lanes cell) {
    const lanes time_pad = lane_add_product(splat(TIME_PAD + (grid ? 0 : SLAB_PAD * SPAN)), time, splat(0x1p-21f)),
                own = lane_add_product(lane_add_product(drift, lane_abs(offset), splat(SLAB_PAD)), lane_abs(move),
                                       time_pad),
                pad = grid ? lane_add_product(own, cell, splat(CELL_PAD)) : own;
    const lanes speed = lane_div(splat(1), lane_at_least(move, lane_mul(pad, splat(LEAST_MOVE_SHARE / SPAN)))),
                slack = lane_mul(grid ? lane_max(lane_sub_product(pad, cell, splat(STORED_PAD)), splat(0)) : pad,
                                 lane_abs(speed)),
                middle = lane_add_product(time, offset, speed);
    lane_slab made = {grid ? lane_mul(speed, cell) : speed, lane_sub(middle, slack), lane_add(middle, slack), slack};
    if (grid) {
        made.near = lane_sub_product(made.near, made.inverse, splat(PLANE_BIAS));
        made.far = lane_sub_product(made.far, made.inverse, splat(PLANE_BIAS));
    }
    return made;
}

typedef struct tested_node {
    lanes keys;
    size_t crossed;
} tested_node;

ALWAYS_INLINE uint32_t push(wave *self, uint32_t walk, tested_node tested) {
    return walk + (uint32_t)(sizeof(uint32_t) * append_lanes(top_of(self, walk), 0, tested.keys, tested.crossed));
}

// For a ray that has outgrown its part of the arena, or whose numbers the kernels cannot be trusted with.
static inline void give_up(wave *self, uint32_t ray) {
    walk_list *list = &self->given_up;
    list->walks[list->count++] = ray;
}

static inline bool ray_admits(wave *self, const wave_ray *ray, uint32_t index) {
    object_filter filter =
        filter_of(self->state, filter_at(self->filters, ray->traced.request), VOLLEY_OBJECT_NOT_TRACED);
    walk asking = {self->state, .filter = &filter, .skipped_entity = ray->target_entity};
    return walk_admits(&asking, hot_at(self->state, index), index);
}

// Each stage takes all the walks of its list a step on.
typedef void wave_stage(wave *self, keyed_list *list);

// wave_frames.c. The first starts rays at a root.
void FOR_THIS_ISA(launch)(wave *self, uint32_t root, bool drains);
wave_stage FOR_THIS_ISA(enter_subtrees), FOR_THIS_ISA(enter_objects);

// wave_patches.c
wave_stage FOR_THIS_ISA(open_patches);

// wave_leaves.c. The last is for one register, of which `used` lanes count.
wave_stage FOR_THIS_ISA(test_quads), FOR_THIS_ISA(test_cells), FOR_THIS_ISA(test_solids);
void FOR_THIS_ISA(test_convex)(wave *self, const uint32_t *walks, const uint32_t *indices, uint32_t used);

#endif
