// Sorting without allocation. The C library's qsort may call malloc.
#ifndef VOLLEY_CORE_SORT_H
#define VOLLEY_CORE_SORT_H

#include "core/memory.h"

// In place, in O(n log n).
void vl_sort_keys(uint64_t *keys, size_t count);

// For items that begin with a 32-bit id: writes each id above its item's index, sorted. False if an id is used twice.
bool vl_order_by_id(volley_array items, size_t count, uint64_t *order);

// The same for items that mostly come as they did last time, when `order` was made. It fails with
// VOLLEY_ERROR_DUPLICATE.
volley_status vl_keep_order_by_id(const volley_allocator *allocator, volley_array items, size_t count, buffer *order);

// The place of the first of the sorted keys that is not below `key`.
size_t vl_lower_bound(const uint64_t *keys, size_t count, uint64_t key);

#endif
