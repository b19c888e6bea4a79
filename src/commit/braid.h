// Braids: the BVHs that traces walk in place of the world's R-trees, where most objects stand still.
//
// An R-tree is cheap to keep while everything moves, but it holds each object whole and all at one depth. A braid is
// built by the surface area heuristic, and an object that overlaps others enters it as pieces: subtrees of its shape's
// BVH, down to single leaves. This is partial re-braiding (Benthin, Woop, Wald and Afra, 2017).
//
// A braid is brought up to date at the end of each commit, from the finished R-tree. It is only an aid: if memory runs
// out, or too many objects move, it is dropped, and later commits grow it again bit by bit.
#ifndef VOLLEY_COMMIT_BRAID_H
#define VOLLEY_COMMIT_BRAID_H

#include "bvh/plan.h"
#include "world/world.h"

typedef enum strand_kind {
    NOT_BRAIDED,
    BRAIDED_LOOSELY, // Whole, with the box that it has in the R-tree
    BRAIDED_TIGHTLY, // Whole, with as close a box as is worth finding
    BRAIDED_IN_PIECES,
} strand_kind;

#define MAX_STRAND_PLACE 0x3ffffffu

// What its braid holds of an object.
typedef struct strand {
    uint32_t at : 26; // The place of a whole object, as in its slot. Otherwise its first page of pieces
    uint32_t kind : 2;
    uint32_t bvh : 1;
    uint32_t noted : 2;    // A bit for each BVH, if it is among its changes in this commit
    uint32_t restless : 1; // It has been edited since it last stood still for a while
} strand;

typedef enum braid_state { NO_BRAID, BRAID_GROWING, BRAID_COMPLETE } braid_state;

typedef struct braid {
    braid_state state;
    bool follows_edits; // Those of this commit, so far
    bool starts_anew;   // This commit at least doubles the BVH, and builds all of the braid
    size_t edit_count;  // In this commit, apart from adding and removing
    uint32_t commits_to_wait;
    uint32_t cursor;     // The next object to take in, or once it is complete to look at again
    uint32_t unreviewed; // How many are left to look at
    buffer changes;      // uint32_t: the objects that this commit has added, edited or removed
    uint32_t change_count;
} braid;

typedef struct aabb_list {
    buffer memory;
    uint32_t count;
} aabb_list;

enum { MAX_DUE = 64, INSTANCE_COUNTERS = 1024 };

typedef struct braids {
    volley_world *world;
    braid of[BVH_COUNT];
    buffer strands; // By object
    uint32_t strand_count;
    aabb_list arrivals, loose;
    bvh_plan plan;
    uint32_t due[MAX_DUE], due_count; // Branches that are to be planned anew
    size_t opening_work;              // In this commit, in about the time that a piece takes
    uint32_t instance_counts[INSTANCE_COUNTERS];
} braids;

static inline strand *strand_of(const braids *self, uint32_t index) {
    assert(index < self->strand_count);
    return (strand *)self->strands.data + index;
}

static inline bool is_whole(const strand *held) {
    return held->kind == BRAIDED_LOOSELY || held->kind == BRAIDED_TIGHTLY;
}

static inline aabb *aabbs_of(const aabb_list *list) {
    return list->memory.data;
}

static inline bool make_room(braids *self, aabb_list *list, size_t more) {
    return (list->count + more) * sizeof(aabb) <= list->memory.bytes ||
           vl_buffer_reserve(&self->world->allocator, &list->memory, list->count + more, sizeof(aabb));
}

// braid.c. A commit begins once it cannot fail, notes each object that it changes while its braid follows edits, and
// ends once the R-trees are done.
void vl_braids_begin(braids *self, const size_t adds[BVH_COUNT]);
void vl_braid_note(braids *self, uint32_t bvh, uint32_t index);
void vl_braids_end(braids *self);
void vl_braids_publish(braids *self);
void vl_braids_release_scratch(braids *self);
size_t vl_braids_bytes(const braids *self);

// braid_pieces.c. `sign` is 1 when an object gets the shape, and -1 when it loses it.
void vl_count_instance(braids *self, const volley_shape *shape, int sign);

// Appends an object to the arrivals as pieces, if that pays, and gives it their pages. Otherwise it does nothing.
// Here and below, false means that memory ran out, and that the braid must be dropped.
bool vl_open_object(braids *self, uint32_t index, const aabb *whole);
void vl_free_pieces(braids *self, uint32_t index);

// A closer box for a rotated object than the one around its shape's box.
aabb vl_tighten_object(braids *self, uint32_t index, const aabb *whole);

// braid_tree.c
bool vl_braid_insert_arrivals(braids *self, uint32_t bvh);
bool vl_braid_take_out(braids *self, uint32_t place);
// Whether a leaf that has moved may stay in its node.
bool vl_braid_keeps(const braids *self, uint32_t place, const aabb *leaf);
bool vl_braid_refit(braids *self, uint32_t place, const aabb *leaf);
bool vl_braid_mend(braids *self, uint32_t bvh, size_t most);
bool vl_reserve_mending(braids *self, uint32_t bvh);

#endif
