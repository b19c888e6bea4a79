// A world's BVHs are R-trees (Guttman, 1984) of float nodes. Every leaf is at the same depth, so no order of edits
// makes one deep. Objects that move stay in their leaves, whose boxes are refitted, and only those that stray are
// inserted again. That wears a tree, so it is renewed as fast as it wears.
#ifndef VOLLEY_COMMIT_RTREE_RTREE_H
#define VOLLEY_COMMIT_RTREE_RTREE_H

#include "kernel/kernels.h"
#include "world/world.h"

// A world's BVH has far fewer levels than the first. A step of renewal takes at most the second of its objects.
enum { MAX_LEVELS = 24, MOST_RENEWED = 2048 };

enum { WIDTH_BITS = 3 };
static_assert(1 << WIDTH_BITS == WIDTH, "Each level multiplies the objects by that");

// What the committer knows of a node. Its number stays the same when its block is copied.
typedef struct branch {
    node_block *block; // Null if the branch is free
    uint32_t parent;   // The parent's number times WIDTH, plus the lane; NO_INDEX at the root; or the next free one
    uint32_t next;     // In the list of its level's branches to refit
    float size;        // The sum of its box's sides
    float growth;      // Of that, in its last refit
    float slack;       // How much more a leaf may grow before its objects are taken to have strayed
    uint8_t strays;    // The lanes of those
    uint8_t count;
    uint8_t level; // 0 for a leaf, whose children are objects
    uint8_t bvh : 1;
    bool dirty : 1; // It waits to be refitted
} branch;

// A box of doubled centres, which includes its low sides and not its high ones.
typedef struct centre_box {
    float low[3], high[3];
} centre_box;

// The pass that renews a BVH.
enum { MAX_PENDING = 48 };
typedef struct renewal {
    centre_box pending[MAX_PENDING];
    uint32_t pending_count;
    float backlog;     // The objects that it should have renewed by now
    float usual_size;  // Of a leaf
    float crowd_width; // Of the space that most objects are in
} renewal;

// The committer's state of the R-trees.
typedef struct rtrees {
    volley_world *world;
    buffer dirty_leaves, arrivals; // uint32_t branches; volley_object
    uint32_t dirty_leaf_count, arrival_count;
    uint32_t dirty_branches[MAX_LEVELS];
    bool is_shifting;                 // All objects move together, so none strays
    uint32_t stray_counts[BVH_COUNT]; // In this commit
    float wear[BVH_COUNT];            // Each refitted node's objects, times the share by which its size changed
    buffer strays;                    // aabb: objects that have left their leaves, and wait to be inserted
    uint32_t stray_count;
    size_t promised_nodes, promised_copies; // Reserved for the insertions still to come, which cannot fail
    renewal renewals[BVH_COUNT];

    uint32_t rebuilt_bvh;
    buffer aabbs;
    size_t aabb_count;
} rtrees;

static inline branch *branch_at(const volley_world *world, uint32_t number) {
    return (branch *)world->branches.data + number;
}

static inline node_block *node_block_at(const volley_world *world, uint32_t child) {
    assert(!(child & LEAF));
    return (node_block *)world->node_pool.chunks[(child & CHILD_INDEX) >> CHUNK_SHIFT] + child % (1u << CHUNK_SHIFT);
}

static inline uint32_t child_branch(const volley_world *world, const branch *parent, uint32_t lane) {
    return node_block_at(world, parent->block->node.children[lane])->branch;
}

// A node that is not crowded takes four insertions to split, and each split is one insertion into its parent.
static inline size_t nodes_to_insert(const volley_world *world, uint32_t bvh, size_t count) {
    size_t levels = world->draft.heights[bvh] + 2u;
    return min_size(count * levels, (4 * (size_t)world->crowded_count + count) / 3 + 2 * levels);
}

// The most nodes that changing so many paths copies.
static inline size_t copies_for(const volley_world *world, size_t paths) {
    size_t height = max_size(world->draft.heights[LEVEL_BVH], world->draft.heights[OTHER_BVH]);
    return world->node_pool.frozen ? min_size(world->branch_count - world->free_branch_count, paths * height) : 0;
}

// branch.c: single nodes. A branch that is changed must be writable.
bool vl_reserve_nodes(volley_world *world, size_t new_nodes, size_t copies);
uint32_t vl_branch_create(volley_world *world, uint32_t bvh, uint32_t level);
void vl_branch_free(volley_world *world, uint32_t number);
float_node *vl_branch_writable(volley_world *world, uint32_t number);
void vl_branch_append(volley_world *world, uint32_t number, const aabb *child);
void vl_branch_take_out(volley_world *world, uint32_t number, uint32_t lane);
void vl_branch_make_root(volley_world *world, uint32_t bvh, uint32_t number);

// The branch as a child of its parent. It also brings its size and speed up to date. The second is for one whose
// children have been chosen anew, and gives it its slack.
aabb vl_branch_aabb(volley_world *world, uint32_t number);
aabb vl_branch_settle(volley_world *world, uint32_t number);

// Says of an object's lane, and of those above it, whether all below is in regions. The copies must have been reserved.
void vl_mark_merged(volley_world *world, uint32_t index, bool is_merged);

// refit.c: after objects have changed. Leaves are refitted side by side, then counted, and then come the levels above.
void vl_mark_dirty(rtrees *self, uint32_t number);
void vl_refit_leaf(rtrees *self, uint32_t number);
void vl_count_strays(rtrees *self);
void vl_take_out_strays(rtrees *self, uint32_t number);
void vl_refit_upper_levels(rtrees *self);

// The AABBs of the next arrivals for a BVH, up to WIDTH of them, from `*next` on. Returns their number.
uint32_t vl_arrival_aabbs(rtrees *self, uint32_t bvh, uint32_t *next, aabb *aabbs);

// insertion.c. The first hangs an object or a subtree under a node of that level, which the tree must have unless it is
// empty. The second takes an object out of a leaf that has been marked dirty, and frees the branches that this leaves
// empty.
void vl_bvh_insert(rtrees *self, uint32_t bvh, uint32_t level, const aabb *child);
void vl_bvh_take_out(rtrees *self, uint32_t place);
void vl_drop_lone_roots(volley_world *world);

// rebuild.c. A subtree over children, whose root is `height` levels above the nodes that hold them. Those have `level`.
typedef struct subtree {
    aabb *children;
    size_t count;
    uint32_t height, level;
} subtree;

size_t vl_most_nodes_for(size_t child_count);
aabb vl_build_subtree(volley_world *world, uint32_t bvh, subtree plan);

// Builds anew the nodes from a level up. There must be room for them, and for their children in `aabbs`.
void vl_rebuild_above(rtrees *self, uint32_t bvh, uint32_t level);

// The same for a whole BVH with its arrivals, in three steps, of which the second has a slice for each child of the
// root.
uint32_t vl_rebuild_gather(rtrees *self);
void vl_rebuild_sort(rtrees *self, uint32_t slice);
void vl_rebuild_link(rtrees *self);

// renewal.c. The first adds to the backlogs what a commit's edits have worn. The second takes a step, and returns
// whether there was one to take. The third is for a BVH that has just been built.
void vl_note_wear(rtrees *self, size_t edit_count);
bool vl_renew_next(rtrees *self);
void vl_restart_renewal(rtrees *self, uint32_t bvh);

// validate.c: whether the links, boxes, contents and marks of both trees are as they should be.
bool vl_rtrees_are_valid(const volley_world *world);

#endif
