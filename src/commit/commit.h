// The state of a commit in progress, and its steps. Everything that can fail comes first: the edits are checked and the
// worst case of memory is reserved. Upkeep that needs more memory is skipped if it cannot have it.
#ifndef VOLLEY_COMMIT_COMMIT_H
#define VOLLEY_COMMIT_COMMIT_H

#include "commit/braid.h"
#include "kernel/kernels.h"
#include "world/world.h"

// Children that a rebuilt node is given, which leaves room to insert. A world's BVH has far fewer levels than this.
enum { FILL = 12, MAX_LEVELS = 16, MAX_WAITING = 256 };

typedef struct edit_cursor {
    size_t list;
    edit_run *run;
    uint32_t done;    // Edits of the run
    size_t list_done; // Edits of the list's earlier runs
} edit_cursor;

typedef struct edit_statistics {
    size_t edits, bvh_edits, cold_edits, retiring, entity_adds, entity_removals;
    size_t adds[BVH_COUNT];
    uint32_t index_count;
} edit_statistics;

// A box of doubled centres, which includes its low sides and not its high ones.
typedef struct region {
    float low[3], high[3];
} region;

// The sweep that renews a BVH.
enum { MAX_REGIONS = 48 };
typedef struct renewal {
    region pending[MAX_REGIONS];
    uint32_t pending_count;
    float debt;        // The objects that it should have renewed by now
    float usual_width; // Of the centroid bounds of a parent of leaves
} renewal;

typedef struct commit commit;
typedef phase commit_step(commit *self);

struct commit {
    volley_world *world;
    const kernels *kernels;
    commit_step *step, *resume;
    volley_status status;
    buffer lists; // volley_edits *
    size_t list_count;
    edit_cursor cursor;
    edit_statistics stats;
    bool awaits_adds; // Some handle has been given out whose object is not in the world yet

    buffer dirty_leaves, arrivals; // uint32_t branches; volley_object
    uint32_t dirty_leaf_count, arrival_count;
    uint32_t dirty_branches[MAX_LEVELS];
    uint32_t escaped_counts[BVH_COUNT];
    buffer escapees; // aabb: objects that have left their leaves, and wait to be put in again
    uint32_t escapee_count;
    size_t promised_nodes, promised_copies; // Reserved for the insertions still to come, which cannot fail
    uint32_t progress, filled_bvh;

    uint32_t waiting[MAX_WAITING]; // Branches that are due to be regrouped
    uint32_t waiting_count;
    size_t regroup_budget, renewal_budget;
    renewal renewals[BVH_COUNT];

    bool rebuilds[BVH_COUNT];
    uint32_t rebuilt_bvh;
    buffer aabbs;
    buffer *lender; // Where `AABBs` is borrowed from, if it is
    size_t aabb_count;
    bool doubled; // It at least doubles the world, so its large buffers are unlikely to be needed again

    uint64_t level_box_begun; // The commit that last emptied the box of the level's changes
    braids braids;
};

static inline branch *branch_at(const volley_world *world, uint32_t number) {
    return (branch *)world->branches.data + number;
}

static inline bool same_aabb(const aabb *a, const aabb *b) {
    bool same = a->contents == b->contents;
    for (int axis = 0; axis < 3; axis++)
        same &= (a->min[axis] == b->min[axis]) & (a->max[axis] == b->max[axis]);
    return same;
}

// A node that is not crowded takes four insertions to split, and each split is one insertion into its parent.
static inline size_t nodes_to_insert(const volley_world *world, uint32_t bvh, size_t count) {
    size_t levels = world->draft.heights[bvh] + 2u;
    return min_size(count * levels, (4 * (size_t)world->crowded_count + count) / 3 + 2 * levels);
}

// The most nodes that changing so many paths copies.
static inline size_t copies_for(const volley_world *world, size_t paths) {
    size_t height = max_size(world->draft.heights[LEVEL_BVH], world->draft.heights[OTHER_BVH]);
    return world->pool.frozen ? min_size(world->branch_count - world->free_branch_count, paths * height) : 0;
}

// apply.c. The first two take the next slice of edits, and return whether more are left.
bool vl_check_edits(commit *self);
bool vl_apply_edits(commit *self);
void vl_undo_checks(commit *self);

// level_changes.c. The first is for an object of the level that is about to be edited, and the second follows the
// refit. Arrivals are noted as their boxes are worked out.
void vl_note_level_edit(commit *self, uint32_t index, bool is_new);
void vl_note_refitted_level(commit *self);

// branch.c: single nodes
bool vl_reserve_nodes(volley_world *world, size_t new_nodes, size_t other_blocks);
uint32_t vl_branch_create(volley_world *world, uint32_t bvh, uint32_t level);
void vl_branch_free(volley_world *world, uint32_t number);
node *vl_branch_writable(volley_world *world, uint32_t number);
void vl_branch_fill(volley_world *world, uint32_t number, const aabb *aabbs, uint32_t count, const branch *parent);
void vl_branch_append(volley_world *world, uint32_t number, const aabb *child);
void vl_branch_take_out(volley_world *world, uint32_t number, uint32_t lane);
void vl_branch_make_root(volley_world *world, uint32_t bvh, uint32_t number);

// The branch as a child of its parent. It also brings the node's speed up to date.
aabb vl_branch_aabb(volley_world *world, uint32_t number);

// centroid_bounds.c: which objects belong where. A leaf's bounds stay within its parent's, if that is given. Settling a
// branch that is not a parent of leaves does nothing.
void vl_settle_leaf(branch *leaf, const aabb *objects, uint32_t count, const branch *parent);
void vl_settle_parent(volley_world *world, uint32_t number);

static inline float centroid_bounds_width(const float centroid_bounds[6]) {
    return max_f(max_f(centroid_bounds[1] - centroid_bounds[0], centroid_bounds[3] - centroid_bounds[2]),
                 centroid_bounds[5] - centroid_bounds[4]);
}

// The lanes of a leaf whose objects have gone farther than `far` since `before`.
uint32_t vl_find_jumped(const branch *leaf, const node *before, float far);

// The branch of a level whose box grows least with a child.
uint32_t vl_choose_branch(volley_world *world, uint32_t bvh, uint32_t level, const aabb *child);

// The parent of leaves that an object should join, in a BVH that has any. NO_INDEX if it is too far or too large for
// all.
uint32_t vl_choose_parent(volley_world *world, uint32_t bvh, const aabb *object, float usual_width);

// The leaf that it should join, at or below a branch. The centroid bounds of both then include the object.
uint32_t vl_choose_leaf(volley_world *world, uint32_t number, const aabb *object);

// refit.c: after objects have changed
void vl_mark_dirty(commit *self, uint32_t number);
void vl_refit_leaf(commit *self, uint32_t number);
void vl_refit_upper_levels(commit *self);

// The AABBs of the next arrivals for a BVH, up to WIDTH of them, from `*next` on. Returns their number.
uint32_t vl_arrival_aabbs(commit *self, uint32_t bvh, uint32_t *next, aabb *aabbs);

// upkeep.c: changes of structure
void vl_bvh_insert(commit *self, uint32_t bvh, const aabb *object);
void vl_bvh_remove(commit *self, uint32_t index);
uint32_t vl_take_out_escaped(commit *self, uint32_t leaf, aabb *escaped);
bool vl_regroup_next(commit *self);

// Reserves what `count` insertions may need, with `nodes` more and the copies for some removals.
bool vl_promise_insertions(commit *self, uint32_t bvh, size_t count, size_t nodes, size_t removals);

// Takes objects out of their leaves, and puts them in a new parent of leaves for each group of about FILL * FILL.
void vl_take_out_all(commit *self, const aabb *objects, uint32_t count);
void vl_add_parents(commit *self, uint32_t bvh, aabb *objects, uint32_t count);

// renewal.c. The first takes the next step of a sweep, and returns whether to go on.
bool vl_renew_next(commit *self);
void vl_measure_parents(commit *self, uint32_t bvh);

// rebuild.c: a whole BVH anew, in three steps, of which the second has a slice for each child of the root
size_t vl_rebuilt_node_count(size_t object_count);
uint32_t vl_rebuild_gather(commit *self);
void vl_rebuild_sort(commit *self, uint32_t slice);
void vl_rebuild_link(commit *self);

#endif
