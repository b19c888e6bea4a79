// What a view sees lives in blocks: the nodes of its R-trees and the pages of its tables. A commit copies a block
// before it changes it if a held view can see it, and otherwise changes it in place.
#ifndef VOLLEY_WORLD_POOL_H
#define VOLLEY_WORLD_POOL_H

#include "core/memory.h"

#define NO_INDEX 0xffffffffu

enum { CHUNK_SHIFT = 5 };

// Every block has one after its contents. Only the committer reads it.
typedef struct block_tag {
    uint64_t birth; // The commit that made it
    uint32_t self, next;
} block_tag;

// Hands out blocks of one size by 32-bit reference, from chunks that never move.
typedef struct pool {
    const volley_allocator *allocator;
    size_t block_bytes, tag_offset;
    char **chunks;
    uint32_t chunk_count, chunk_capacity;
    uint32_t free_head;
    size_t free_count;
    char **outgrown[32]; // Earlier `chunks` arrays, which held views may still read
    uint32_t outgrown_count;
    uint64_t commit;        // The one being made
    uint64_t frozen;        // The newest commit whose view is held; blocks born by then must not change
    uint32_t *retired_list; // That view's list of blocks that later commits no longer use
} pool;

static inline bool pool_is_frozen(const pool *pool, const block_tag *tag) {
    return pool->frozen && tag->birth <= pool->frozen; // The first spares a cache miss
}

// After this, `count` blocks can be taken or copied without fail.
bool vl_pool_reserve(pool *pool, size_t count);
void *vl_pool_take(pool *pool);

// Gives a writable copy of a frozen block, and retires the original.
void *vl_pool_copy(pool *pool, void *frozen);

// Frees a block, or leaves it to the newest view that can see it.
void vl_pool_retire(pool *pool, block_tag *unused);

// Passes a dropped view's blocks to the next older view, and frees those born after it. `older` may be null.
void vl_pool_reclaim(pool *pool, uint32_t retired_list, uint32_t *older, uint64_t older_commit);

size_t vl_pool_bytes(const pool *pool);
void vl_pool_release(pool *pool);

#endif
