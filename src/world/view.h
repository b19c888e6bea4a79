// A view: the roots of one commit's BVHs and tables. Queries read nothing else.
#ifndef VOLLEY_WORLD_VIEW_H
#define VOLLEY_WORLD_VIEW_H

#include "world/table.h"

enum { LEVEL_BVH, OTHER_BVH, BVH_COUNT };

typedef struct snapshot {
    const struct kernels *kernels;
    bvh bvhs[BVH_COUNT];
    bvh traced[BVH_COUNT]; // What traces walk: the braid of each, or itself if it has none
    // Where a ray begins each: at its traced root, or at its object if it has only one, whose box is not worth a test.
    uint32_t first_children[BVH_COUNT];
    aabb bounds[BVH_COUNT];
    float reach;                 // The largest coordinate of those
    float long_move;             // A ray that moves farther along an axis is clipped to them for culling
    uint32_t heights[BVH_COUNT]; // 1 if the root's children are objects
    uint32_t object_counts[BVH_COUNT], translucent_counts[BVH_COUNT];
    table hot, cold, buckets;
    table generations;           // As in the hot data, but close together for long lists of handles
    uint32_t index_count;        // Hot and cold data exist below this
    uint32_t bucket_count;       // Of the table that leads from an entity to its objects
    uint32_t composite_count;    // Objects outside the level whose shapes have many primitives
    uint32_t solid_ground_count; // Objects that are heightfields with a thickness, which pieces do not enclose
    uint32_t owned_count;        // Objects that have an owner
    size_t level_bytes;          // Of the level's shapes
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
    uint32_t retired_blocks, retired_shapes;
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

// How many commits ago the object was last edited. The count wraps, so it can only be too low.
static inline uint32_t commits_since_edit(uint64_t commit, const hot_data *object) {
    return ((uint32_t)commit - (object->flags >> EDITED_SHIFT)) & (UINT32_MAX >> EDITED_SHIFT);
}
static inline uint32_t commits_unchanged(const snapshot *state, const hot_data *object) {
    return commits_since_edit(state->commit, object);
}

// The child of its shape's BVH at which a trace begins a piece.
static inline uint32_t first_child_in(piece piece, const hot_data *object) {
    return piece.child | (object->shape->traced_root & (0 - (uint32_t)(piece.child == WHOLE_SHAPE)));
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
