// A view: the roots of one commit's BVHs and tables. Queries read nothing else.
#ifndef VOLLEY_WORLD_VIEW_H
#define VOLLEY_WORLD_VIEW_H

#include "bvh/float_node.h"
#include "world/table.h"

enum { LEVEL_BVH, OTHER_BVH, BVH_COUNT };

// A node of a world's R-tree.
typedef struct node_block {
    _Alignas(CACHE_LINE) float_node node;
    float speed;     // No object below it is faster along any axis
    uint32_t branch; // Its lasting number among the committer's branches
    block_tag tag;
} node_block;

// Where a walk begins a part of the world: at the regions of a BVH, at an R-tree's node, or at an object that is
// all there is below such a node.
typedef struct world_root {
    const tree *tree; // Null for a node
    uint32_t child;   // The node
    uint32_t object;  // Or NO_INDEX
    uint32_t bvh;
    bool is_plain;        // An empty filter admits all that a trace finds there
    bool is_posed;        // The object's tree is in a space of its own
    const hot_data *data; // The object's
} world_root;

enum { MAX_ROOTS = 3 * BVH_COUNT };

// The level comes first, so that its hit shortens the move for all the other objects. Bare ground comes after what
// stands on it.
typedef struct world_roots {
    world_root at[MAX_ROOTS];
    uint32_t count;
} world_roots;

typedef struct snapshot {
    const struct kernels *kernels;
    world_roots traced; // The regions, and the objects that are in none
    world_roots whole;  // Each object by itself
    bvh bvhs[BVH_COUNT];
    aabb bounds[BVH_COUNT], all_bounds;
    float reach;                 // The largest coordinate of those
    uint32_t node_count;         // No node's reference is as large
    uint32_t nesting;            // How many trees deep a trace is likely to go, with an R-tree as one
    bool has_left_regions;       // Some object that a region has copies of is no longer in it
    uint32_t heights[BVH_COUNT]; // 1 if the root's children are objects
    uint32_t object_counts[BVH_COUNT], translucent_counts[BVH_COUNT];
    table hot, cold, buckets;
    table generations;        // As in the hot data, but close together for long lists of handles
    uint32_t index_count;     // Hot and cold data exist below this
    uint32_t bucket_count;    // Of the table that leads from an entity to its objects
    uint32_t composite_count; // Objects outside the level whose shapes have many primitives
    uint32_t owned_count;     // Objects that have an owner
    size_t level_bytes;       // Of the level's shapes
    // A time at which this world existed. With its address, that tells it from every other world, also from one that is
    // gone.
    uint64_t birth;
    uint64_t commit;
    uint64_t level_edited_at; // The last commit that added, edited or removed an object of the level
    // Outside the box, the level is as it was after the commit below, so what is cached about other places is still
    // true. That commit is 0 while the level has been made in one.
    aabb level_changes;
    uint64_t level_changed_after;
    size_t bytes;
    uint64_t nodes_touched;
} snapshot;

struct volley_view {
    snapshot state;
    volley_world *world;
    _Alignas(CACHE_LINE) atomic_size_t holds;
    // The committer's: what later commits stopped using, and this is the newest view to see.
    uint32_t retired_pages, retired_nodes, retired_shapes;
    volley_view *next;
};

static inline const hot_data *hot_in(const table *hot, uint32_t index) {
    return &table_page(hot, index >> HOT_SHIFT)->hot[index % (1u << HOT_SHIFT)];
}

static inline const hot_data *hot_at(const snapshot *state, uint32_t index) {
    assert(index < state->index_count);
    return hot_in(&state->hot, index);
}

static inline const cold_data *cold_at(const snapshot *state, uint32_t index) {
    return &table_page(&state->cold, index / COLD_PER_PAGE)->cold[index % COLD_PER_PAGE];
}

static inline uint32_t word_in(const table *words, uint32_t index) {
    return table_page(words, index >> WORD_SHIFT)->words[index % (1u << WORD_SHIFT)];
}

static inline uint32_t generation_at(const snapshot *state, uint32_t index) {
    return word_in(&state->generations, index);
}

// Null for a stale handle.
static inline const hot_data *find_object(const snapshot *state, volley_object object) {
    const hot_data *found = object.index < state->index_count ? hot_at(state, object.index) : NULL;
    return found && found->shape && found->generation == object.generation ? found : NULL;
}

static inline uint32_t commits_unchanged(const snapshot *state, const hot_data *object) {
    return commits_since_edit(state->commit, object);
}

// What a query's mask is tested against.
static inline uint32_t active_contents(const hot_data *object) {
    return object->flags & VOLLEY_OBJECT_DISABLED ? 0 : object->contents;
}
static inline uint32_t bvh_of(const hot_data *object) {
    return object->flags & VOLLEY_OBJECT_LEVEL ? LEVEL_BVH : OTHER_BVH;
}

// The smallest mask of low bits that covers every bucket.
static inline uint32_t bucket_mask(uint32_t bucket_count) {
    assert(bucket_count > 0);
    return (1u << highest_bit(2 * bucket_count - 1)) - 1;
}

// Games mostly number their entities in runs. Within each run of 1024 the hash only permutes the numbers, so they
// seldom share a bucket. It still mixes the high bits into the low, for numbers that are a power of two apart.
#define ENTITY_MIX 0x9e3779b1u
static inline uint32_t entity_hash(uint32_t entity) {
    return (entity ^ entity >> 5) + ((entity >> 10) * ENTITY_MIX >> 8);
}

// Linear hashing: the table grows one bucket at a time, so no commit rehashes all of it.
static inline uint32_t bucket_of(uint32_t entity, uint32_t bucket_count) {
    uint32_t mask = bucket_mask(bucket_count), bucket = entity_hash(entity) & mask;
    return bucket < bucket_count ? bucket : bucket & (mask >> 1);
}

static inline uint32_t bucket_head(const snapshot *state, uint32_t bucket) {
    return word_in(&state->buckets, bucket);
}

// The objects of an entity: start with `after` at NO_INDEX, and stop at NO_INDEX.
static inline uint32_t next_of_entity(const snapshot *state, uint32_t entity, uint32_t after) {
    if (!state->bucket_count)
        return NO_INDEX;
    uint32_t link = after == NO_INDEX ? bucket_head(state, bucket_of(entity, state->bucket_count))
                                      : cold_at(state, after)->next_in_bucket;
    while (link && hot_at(state, link - 1)->entity != entity)
        link = cold_at(state, link - 1)->next_in_bucket;
    return link - 1;
}

#endif
