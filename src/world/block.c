#include "world/block.h"
#include <string.h>

enum { CHUNK_BLOCKS = 1 << CHUNK_SHIFT, FIRST_CAPACITY = 16 };

static void free_block(pool *pool, block *unused) {
    unused->next = pool->free_head;
    pool->free_head = unused->self;
    pool->free_count++;
}

static bool grow_chunk_table(pool *pool) {
    uint32_t capacity = pool->chunks ? 2 * pool->chunk_capacity : FIRST_CAPACITY;
    char **chunks =
        capacity <= (CHILD_INDEX + 1) >> CHUNK_SHIFT ? vl_allocate(pool->allocator, capacity * sizeof *chunks) : NULL;
    if (!chunks)
        return false;
    if (pool->chunks) {
        memcpy(chunks, pool->chunks, pool->chunk_count * sizeof *chunks);
        pool->outgrown[pool->outgrown_count++] = pool->chunks;
    }
    pool->chunks = chunks;
    pool->chunk_capacity = capacity;
    return true;
}

bool vl_pool_reserve(pool *pool, size_t count) {
    while (pool->free_count < count) {
        if (pool->chunk_count == pool->chunk_capacity && !grow_chunk_table(pool))
            return false;
        block *chunk = vl_allocate(pool->allocator, CHUNK_BLOCKS * sizeof(block));
        if (!chunk)
            return false;
        for (uint32_t i = CHUNK_BLOCKS; i-- > 0;) {
            chunk[i].self = pool->chunk_count << CHUNK_SHIFT | i;
            free_block(pool, &chunk[i]);
        }
        pool->chunks[pool->chunk_count++] = (char *)chunk;
    }
    return true;
}

block *vl_pool_take(pool *pool) {
    block *taken = pool_block(pool, pool->free_head);
    pool->free_head = taken->next;
    pool->free_count--;
    taken->birth = pool->commit;
    return taken;
}

block *vl_pool_copy(pool *pool, block *frozen) {
    block *copy = vl_pool_take(pool);
    memcpy(copy, frozen, offsetof(block, birth));
    vl_pool_retire(pool, frozen);
    return copy;
}

static void defer_reclamation(block *unused, uint32_t *retired_list) {
    unused->next = *retired_list;
    *retired_list = unused->self;
}

void vl_pool_retire(pool *pool, block *unused) {
    if (pool_is_frozen(pool, unused))
        defer_reclamation(unused, pool->retired_list);
    else
        free_block(pool, unused);
}

void vl_pool_reclaim(pool *pool, uint32_t retired_list, uint32_t *older, uint64_t older_commit) {
    while (retired_list != NO_INDEX) {
        block *unused = pool_block(pool, retired_list);
        retired_list = unused->next;
        if (older && unused->birth <= older_commit)
            defer_reclamation(unused, older);
        else
            free_block(pool, unused);
    }
}

size_t vl_pool_bytes(const pool *pool) {
    return (size_t)pool->chunk_count * CHUNK_BLOCKS * sizeof(block) + 2 * (size_t)pool->chunk_capacity * sizeof(char *);
}

void vl_pool_release(pool *pool) {
    for (uint32_t i = 0; i < pool->chunk_count; i++)
        vl_release(pool->allocator, pool->chunks[i], CHUNK_BLOCKS * sizeof(block));
    vl_release(pool->allocator, pool->chunks, pool->chunk_capacity * sizeof(char *));
    for (uint32_t i = 0; i < pool->outgrown_count; i++)
        vl_release(pool->allocator, pool->outgrown[i], ((size_t)FIRST_CAPACITY << i) * sizeof(char *));
}
