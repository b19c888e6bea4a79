#include "world/pool.h"
#include "bvh/float_node.h"

enum { CHUNK_BLOCKS = 1 << CHUNK_SHIFT, FIRST_CAPACITY = 16 };

static block_tag *tag_at(const pool *pool, uint32_t reference) {
    return (block_tag *)(pool->chunks[reference >> CHUNK_SHIFT] + reference % CHUNK_BLOCKS * pool->block_bytes +
                         pool->tag_offset);
}

static void free_block(pool *pool, block_tag *unused) {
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
        if (!(pool->chunks[pool->chunk_count] = vl_allocate(pool->allocator, CHUNK_BLOCKS * pool->block_bytes)))
            return false;
        for (uint32_t first = pool->chunk_count++ << CHUNK_SHIFT, i = CHUNK_BLOCKS; i-- > 0;) {
            tag_at(pool, first + i)->self = first + i;
            free_block(pool, tag_at(pool, first + i));
        }
    }
    return true;
}

void *vl_pool_take(pool *pool) {
    assert(pool->free_count > 0);
    block_tag *taken = tag_at(pool, pool->free_head);
    pool->free_head = taken->next;
    pool->free_count--;
    taken->birth = pool->commit;
    return (char *)taken - pool->tag_offset;
}

void *vl_pool_copy(pool *pool, void *frozen) {
    void *copy = memcpy(vl_pool_take(pool), frozen, pool->tag_offset);
    vl_pool_retire(pool, (block_tag *)((char *)frozen + pool->tag_offset));
    return copy;
}

static void defer_reclamation(block_tag *unused, uint32_t *retired_list) {
    unused->next = *retired_list;
    *retired_list = unused->self;
}

void vl_pool_retire(pool *pool, block_tag *unused) {
    if (pool_is_frozen(pool, unused))
        defer_reclamation(unused, pool->retired_list);
    else
        free_block(pool, unused);
}

void vl_pool_reclaim(pool *pool, uint32_t retired_list, uint32_t *older, uint64_t older_commit) {
    while (retired_list != NO_INDEX) {
        block_tag *unused = tag_at(pool, retired_list);
        retired_list = unused->next;
        if (older && unused->birth <= older_commit)
            defer_reclamation(unused, older);
        else
            free_block(pool, unused);
    }
}

size_t vl_pool_bytes(const pool *pool) {
    return (size_t)pool->chunk_count * CHUNK_BLOCKS * pool->block_bytes +
           2 * (size_t)pool->chunk_capacity * sizeof(char *);
}

void vl_pool_release(pool *pool) {
    for (uint32_t i = 0; i < pool->chunk_count; i++)
        vl_release(pool->allocator, pool->chunks[i], CHUNK_BLOCKS * pool->block_bytes);
    vl_release(pool->allocator, pool->chunks, pool->chunk_capacity * sizeof(char *));
    for (uint32_t i = 0; i < pool->outgrown_count; i++)
        vl_release(pool->allocator, pool->outgrown[i], ((size_t)FIRST_CAPACITY << i) * sizeof(char *));
}
