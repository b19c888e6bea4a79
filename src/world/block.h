// Everything that a view sees lives in blocks of one size: BVH nodes and the pages of its tables. A commit copies a
// block before it changes it if a held view can see it, and otherwise changes it in place.
#ifndef VOLLEY_WORLD_BLOCK_H
#define VOLLEY_WORLD_BLOCK_H

#include "core/memory.h"
#include "shape/shape.h"
#include <volley/world.h>

#define NO_INDEX 0xffffffffu

// Flags of hot data, beside the public VOLLEY_OBJECT_ bits.
#define OBJECT_HAS_OWNER 0x80u
#define OBJECT_IN_WORLD_SPACE 0x40u // It was added with the identity transform, and has not been posed or scaled since
// The bits of the flags from here up are the low bits of the commit that last added, edited or removed the object.
#define EDITED_SHIFT 8
#define OBJECT_IS_WHOLE_ENTITY 0x20u // No other object has had its entity since it got it
#define OBJECT_TRANSLUCENT 0x10u     // It has a density or an opacity
#define PUBLIC_OBJECT_FLAGS (VOLLEY_OBJECT_LEVEL | VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED)
#define OBJECT_FLAGS ((1u << EDITED_SHIFT) - 1)

// What a trace needs of an object: one cache line, which kernels load as rows of four floats.
typedef struct hot_data {
    _Alignas(CACHE_LINE) volley_quat rotation;
    volley_vec3 position;
    uint32_t contents;
    volley_vec3 scale;
    uint32_t entity;
    volley_shape *shape; // Null if the index is unused
    uint32_t generation, flags;
} hot_data;

static_assert(sizeof(hot_data) == CACHE_LINE && offsetof(hot_data, contents) == offsetof(hot_data, position) + 12 &&
                  offsetof(hot_data, flags) >= 12,
              "Kernels load hot data as rows of four floats");

// The rest of an object.
typedef struct cold_data {
    uint64_t user;
    uint32_t owner, key;
    volley_vec3 velocity;
    uint32_t next_in_bucket; // Of the table of entities: an index plus one, or 0
    float density, opacity;
} cold_data;

enum { HOT_SHIFT = 3, WORD_SHIFT = 7, PAGE_SHIFT = 6, CHUNK_SHIFT = 5 };
enum { PAGE_BYTES = sizeof(node), COLD_PER_PAGE = PAGE_BYTES / sizeof(cold_data) };

// A leaf of a world's BVH is an object's index. In a braid it can instead have the PIECE bit, and then its other bits
// are a page of pieces and a place in it.
#define PIECE 0x08000000u
enum { PIECE_SHIFT = 5, PAGE_PIECES = 1 << PIECE_SHIFT, WHOLE_SHAPE = 0 };
static_assert(VOLLEY_MAX_OBJECTS <= PIECE && WORLD_NODE == 0,
              "No object's index is a piece, and no shape's child is 0");

typedef struct piece {
    uint32_t object;
    uint32_t child; // Of its shape's BVH, or WHOLE_SHAPE
} piece;

typedef struct block {
    union {
        node node;
        hot_data hot[1 << HOT_SHIFT];
        cold_data cold[COLD_PER_PAGE];
        uint32_t words[1 << WORD_SHIFT];
        struct block *pages[1 << PAGE_SHIFT];
        // The pieces of one object. Views read only the first member, which never changes, so it is never copied.
        struct {
            piece pieces[PAGE_PIECES];
            uint32_t piece_places[PAGE_PIECES]; // Each one's branch times WIDTH, plus its lane
            float piece_surfaces[PAGE_PIECES];
        };
    };
    union {
        float speed;   // Of an R-tree's node: no object below it is faster along any axis
        float surface; // Of a braid's node: about how much area there was below it to block rays, when it was planned
        uint32_t piece_count;
    };
    uint32_t branch; // Of a node: its lasting number in the committer's branches. Of pieces: their next page
    // Only the committer reads these.
    uint64_t birth; // The commit that made it
    uint32_t self, next;
} block;

// Hands out blocks by 32-bit reference, from chunks that never move.
typedef struct pool {
    const volley_allocator *allocator;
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

static inline block *block_in(char *const *chunks, uint32_t reference) {
    return (block *)chunks[reference >> CHUNK_SHIFT] + (reference & ((1u << CHUNK_SHIFT) - 1));
}

static inline block *page_of_piece(char *const *chunks, uint32_t leaf) {
    return block_in(chunks, leaf % PIECE >> PIECE_SHIFT);
}

static inline piece piece_of(char *const *chunks, uint32_t leaf) {
    return leaf & PIECE ? page_of_piece(chunks, leaf)->pieces[leaf % PAGE_PIECES]
                        : (piece){leaf & CHILD_INDEX, WHOLE_SHAPE};
}

static inline block *pool_block(const pool *pool, uint32_t reference) {
    return block_in(pool->chunks, reference);
}

static inline bool pool_is_frozen(const pool *pool, const block *block) {
    return pool->frozen && block->birth <= pool->frozen; // The first spares a cache miss
}

// After this, `count` blocks can be taken or copied without fail.
bool vl_pool_reserve(pool *pool, size_t count);
block *vl_pool_take(pool *pool);

// Gives a writable copy of a frozen block, and retires the original.
block *vl_pool_copy(pool *pool, block *frozen);

// Frees a block, or leaves it to the newest view that can see it.
void vl_pool_retire(pool *pool, block *unused);

// Passes a dropped view's blocks to the next older view, and frees those born after it. `older` may be null.
void vl_pool_reclaim(pool *pool, uint32_t retired_list, uint32_t *older, uint64_t older_commit);

size_t vl_pool_bytes(const pool *pool);
void vl_pool_release(pool *pool);

#endif
