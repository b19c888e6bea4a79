// Sorting without allocation. The C library's qsort may call malloc.
#ifndef VOLLEY_CORE_SORT_H
#define VOLLEY_CORE_SORT_H

#include <stddef.h>
#include <stdint.h>

// In place, in O(n log n).
void vl_sort_keys(uint64_t *keys, size_t count);

#endif
