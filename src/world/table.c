#include "world/table.h"
#include <string.h>

enum { FAN_OUT = 1 << PAGE_SHIFT, MAX_LEVELS = 5 };

static block *blank_page(pool *pool) {
    return memset(vl_pool_take(pool), 0, offsetof(block, tag));
}

block *vl_table_copy_page(table *table, pool *pool, uint32_t page) {
    block **link = &table->root;
    for (uint32_t shift = table->shift;; shift -= PAGE_SHIFT) {
        if (!*link)
            *link = blank_page(pool);
        else if (pool_is_frozen(pool, &(*link)->tag))
            *link = vl_pool_copy(pool, *link);
        if (shift == 0)
            return *link;
        link = &(*link)->pages[(page >> (shift - PAGE_SHIFT)) % FAN_OUT];
    }
}

void vl_table_grow(table *table, pool *pool, uint32_t page_count) {
    for (; table->page_count < page_count; table->page_count++) {
        if (table->page_count >> table->shift) {
            block *root = blank_page(pool);
            root->pages[0] = table->root;
            table->root = root;
            table->shift += PAGE_SHIFT;
        }
        (void)vl_table_copy_page(table, pool, table->page_count);
    }
}

size_t vl_table_blocks_needed(const table *table, const pool *pool, uint32_t page_count, size_t writes) {
    size_t added = page_count > table->page_count ? page_count - table->page_count : 0;
    size_t needed = added ? added + added / (FAN_OUT - 1) + 2 * (size_t)MAX_LEVELS : 0;
    size_t level = table->page_count;
    for (uint32_t shift = 0; pool->frozen && shift <= table->shift; shift += PAGE_SHIFT) {
        needed += min_size(writes, level);
        level = divide_up(level, FAN_OUT);
    }
    return needed;
}
