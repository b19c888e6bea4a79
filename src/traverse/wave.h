// The staged walk: a wave of rays goes through the world together.
//
// Only the box test is done for one ray across the lanes. Launching, sorting, popping, entering an object and the tests
// of leaves each have a ray in every lane. Each stage is a short loop over a list, with no branch on what it finds, so
// the processor overlaps the rays' cache misses. A round is:
//
//   launch -> open nodes and test leaves -> shorten -> choose -> leave
//
// No walk waits for the exact test. A ray keeps the primitive that it surely hits first, and is shortened to the latest
// time of that hit. Only where the kernels are unsure does the narrow phase decide at once.
#ifndef VOLLEY_TRAVERSE_WAVE_H
#define VOLLEY_TRAVERSE_WAVE_H

#include "traverse/request_group.h"

// A ray's time runs from START for SPAN. In [2^5, 2^13) a float's bits stay in the order of its value when they are
// shifted up by 6. So a key, which is that above a child, keeps as much of the time as the child leaves room for.
#define START 32.0f
#define SPAN 4096.0f
enum { TIME_SHIFT = 6, BOTTOM = INT32_MAX };

// Kernels load this and a frame as rows of four words.
typedef struct wave_ray {
    _Alignas(16) traced_ray traced;
    uint32_t mask, flags, pass_entity, target_entity;
    float t_definite;
    float limit; // The latest time that matters
    uint32_t notes[2];
} wave_ray;

// A ray in one tree. Its stack of keys follows it. In a ray's first frame, the three rows that a sole tree's nodes need
// share a cache line.
typedef struct frame {
    _Alignas(16) float inverse[3];
    uint8_t near_bytes[3], classes; // Where node_planes finds the planes by which it enters; and those of its mask
    float move[3], limit;           // The first is in each unit of time
    float near[3], far[3];
    union {
        const line *lines;
        uint32_t skipped[2]; // Among float nodes: children that the ray's filter is known to leave out
    };
    float origin[3], drift; // It is there at `time`, to within the drift
    uint32_t object;        // NO_INDEX outside of any
    uint32_t flags;         // The ray's and the tree's
    uint32_t parent;        // The walk to go back to, or else the root to go on at
    uint32_t ray;           // Where that is in the arena
    uint32_t first_line;
    float time;
    uint32_t time_mask, mask;
    uint32_t bottom[4]; // So that the top four keys can always be sorted
} frame;

static_assert(sizeof(wave_ray) == 80 && sizeof(frame) == 128, "No row has a gap");

// Each ray has a part of the arena for itself and its frames. Among instances many walks wait to fill a register, so
// there is room for all to nest two trees. With more than that, there are fewer rays.
enum { MAX_WALKS = 64, LIST_ROOM = MAX_WALKS + LANES, LEAST_PART = 384, PART_FOR_TWO = 464, PART_FOR_MORE = 672 };
enum { ARENA_BYTES = MAX_WALKS * PART_FOR_TWO };

// A walk is two offsets into the arena: of its frame in the high half, and of the top of its stack in the low half. So
// lists of walks hold all that changes from step to step.
typedef struct walk_list {
    size_t count;
    uint32_t walks[LIST_ROOM];
} walk_list;

// Each walk comes with its new limit, or with the child that it has popped: as its index, or for a node or a quad at
// first as its key, and then as the bytes from its tree's lines on.
typedef struct keyed_list {
    union {
        walk_list list;
        struct {
            size_t count;
            uint32_t walks[LIST_ROOM];
        };
    };
    uint32_t with[LIST_ROOM];
} keyed_list;

typedef struct wave {
    _Alignas(CACHE_LINE) char arena[ARENA_BYTES + LEAST_PART]; // Unused lanes write to the last part
    // These have rays, as their offsets. The list after those of the view's roots has the parts of the arena that are
    // idle, and then the rays that are finished.
    walk_list at_roots[MAX_ROOTS + 1], given_up;
    size_t idle_count;
    walk_list leaving;
    keyed_list moved, shortened, at_kinds[1 << KIND_BITS];
    bool has_other_kinds; // A child that is neither a node nor a quad has been popped
    const snapshot *state;
    // While no other has been entered, and all frames make do with the pad that nodes are stored with. Otherwise it is
    // null, and only then is a frame's `far` read.
    const tree *sole_tree;
    statistics *stats;
    filter_array filters;
    uint32_t part_bytes, ray_count, most_rays;
    uint32_t per_byte;       // Of a part, as a share of 2^32
    float middle[3], radius; // Of a cube around the world
    float farthest;          // From that: a ray from beyond would cross too many padded boxes
    // While all rays have the first one's filter and one tree to begin in, a part keeps the rows that come from those.
    uint32_t first_filter[4];
    bool is_uniform;
    bool any, has_filters;
    bool has_only_whole_regions; // No walk comes to an object by an R-tree, or to one that has left its region
    bool has_masks;              // Some ray's leaves out a class
} wave;

static inline walk_list *finished_rays(wave *self) {
    return &self->at_roots[self->state->traced.count];
}

static inline wave_ray *ray_at_offset(wave *self, uint32_t offset) {
    return (wave_ray *)(self->arena + offset);
}

// A ray that no root admits is finished at once, and has to be read before more are added.
static inline bool wave_has_room(wave *self, size_t rays) {
    return finished_rays(self)->count == self->idle_count &&
           self->idle_count + (self->most_rays - self->ray_count) >= rays;
}

static inline bool wave_is_empty(const wave *self) {
    return self->idle_count == self->ray_count;
}

void FOR_THIS_ISA(begin_wave)(wave *self, const snapshot *state, filter_array filters, bool any, statistics *stats);

// Takes in the chosen ones of a register of requests. It must have room for them.
void FOR_THIS_ISA(add_to_wave)(wave *self, const request_group *group, size_t first, uint32_t chosen);

// Takes each walk a step on. While some are at nodes, a few others may wait to fill a register. The caller reads the
// rays that are finished, takes those that are given up to the single walk, and then frees them all.
void FOR_THIS_ISA(run_round)(wave *self, bool has_all_rays);

static inline void free_finished(wave *self) {
    walk_list *finished = finished_rays(self);
    for (; self->given_up.count; self->given_up.count--)
        finished->walks[finished->count++] = self->given_up.walks[self->given_up.count - 1];
    self->idle_count = finished->count;
}

#endif
