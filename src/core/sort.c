#include "core/sort.h"
#include "core/check.h"

enum { SHORT_RUN = 12 };

static void insertion_sort(uint64_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t j = i;
        for (; j > 0 && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

// Radix exchange: each call splits on the highest bit that varies, so the depth is at most 64 and no input is slow.
void vl_sort_keys(uint64_t *keys, size_t count) {
    while (count > SHORT_RUN) {
        uint64_t varying = 0, descents = 0;
        for (size_t i = 1; i < count; i++) {
            varying |= keys[i] ^ keys[0];
            descents += keys[i] < keys[i - 1];
        }
        if (!descents)
            return;
        while (varying & (varying - 1))
            varying &= varying - 1;
        size_t low = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t key = keys[i];
            keys[i] = keys[low];
            keys[low] = key;
            low += !(key & varying);
        }
        vl_sort_keys(keys, low);
        keys += low;
        count -= low;
    }
    insertion_sort(keys, count);
}

bool vl_order_by_id(volley_array items, size_t count, uint64_t *order) {
    for (size_t i = 0; i < count; i++) {
        uint32_t id;
        read_element(items, i, &id, sizeof id);
        order[i] = (uint64_t)id << 32 | i;
    }
    vl_sort_keys(order, count);
    for (size_t i = 1; i < count; i++)
        if (order[i] >> 32 == order[i - 1] >> 32)
            return false;
    return true;
}

volley_status vl_keep_order_by_id(const volley_allocator *allocator, volley_array items, size_t count, buffer *order) {
    const size_t known = order->bytes;
    if (!vl_buffer_reserve(allocator, order, count, sizeof(uint64_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    memset((char *)order->data + known, 0, order->bytes - known);
    uint64_t *keys = order->data;
    size_t kept = 0;
    // Ids that rise are all different, and so are their items.
    for (uint64_t least = 0; kept < count && (uint32_t)keys[kept] < count; kept++) {
        uint32_t id;
        read_element(items, (uint32_t)keys[kept], &id, sizeof id);
        if (id != keys[kept] >> 32 || id < least)
            break;
        least = id + 1ull;
    }
    return kept == count || vl_order_by_id(items, count, keys) ? VOLLEY_OK : VOLLEY_ERROR_DUPLICATE;
}

size_t vl_lower_bound(const uint64_t *keys, size_t count, uint64_t key) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
