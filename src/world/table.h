// An array of pages under a radix tree, so that views share every page that did not change between them.
#ifndef VOLLEY_WORLD_TABLE_H
#define VOLLEY_WORLD_TABLE_H

#include "world/object.h"

enum { HOT_SHIFT = 3, WORD_SHIFT = 7, PAGE_SHIFT = 6 };
enum { COLD_PER_PAGE = (sizeof(hot_data) << HOT_SHIFT) / sizeof(cold_data) };

typedef struct block {
    union {
        hot_data hot[1 << HOT_SHIFT];
        cold_data cold[COLD_PER_PAGE];
        uint32_t words[1 << WORD_SHIFT];
        struct block *pages[1 << PAGE_SHIFT];
    };
    block_tag tag;
} block;

typedef struct table {
    block *root;
    uint32_t shift; // PAGE_SHIFT for each level above the pages
    uint32_t page_count;
} table;

static inline block *page_below(const block *at, uint32_t page, uint32_t shift) {
    return at->pages[(page >> shift) & ((1u << PAGE_SHIFT) - 1)];
}

// The last two levels are written out, since few tables have more.
static inline block *table_page(const table *table, uint32_t page) {
    block *at = table->root;
    if (table->shift > PAGE_SHIFT) {
        for (uint32_t shift = table->shift - PAGE_SHIFT; shift > PAGE_SHIFT; shift -= PAGE_SHIFT)
            at = page_below(at, page, shift);
        return page_below(page_below(at, page, PAGE_SHIFT), page, 0);
    }
    return table->shift ? page_below(at, page, 0) : at;
}

ALWAYS_INLINE void find_at_depth(table in, const uint32_t *indices, uint32_t index_shift, const void *found[WIDTH]) {
    UNROLLED
    for (size_t i = 0; i < WIDTH; i++)
        found[i] = (const char *)table_page(&in, indices[i] >> index_shift) +
                   indices[i] % (1u << index_shift) * (offsetof(block, tag) >> index_shift);
}

// Where WIDTH items are, of which a page has 2^index_shift. The usual depths get loops that never branch.
ALWAYS_INLINE void find_items(const table *in, const uint32_t *indices, uint32_t index_shift,
                              const void *found[WIDTH]) {
    if (in->shift == 2 * PAGE_SHIFT)
        find_at_depth((table){in->root, 2 * PAGE_SHIFT}, indices, index_shift, found);
    else if (in->shift == PAGE_SHIFT)
        find_at_depth((table){in->root, PAGE_SHIFT}, indices, index_shift, found);
    else
        find_at_depth(*in, indices, index_shift, found);
}

block *vl_table_copy_page(table *table, pool *pool, uint32_t page);

static inline block *table_writable_page(table *table, pool *pool, uint32_t page) {
    block *found = table_page(table, page);
    return pool_is_frozen(pool, &found->tag) ? vl_table_copy_page(table, pool, page) : found;
}

// Appends pages of zeros until it has that many.
void vl_table_grow(table *table, pool *pool, uint32_t page_count);

// The most blocks that it takes to grow to `page_count` and write to `writes` places.
size_t vl_table_blocks_needed(const table *table, const pool *pool, uint32_t page_count, size_t writes);

#endif
