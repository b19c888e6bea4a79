// A range of slices that any thread claims from, one at a time and in order.
#ifndef VOLLEY_THREADS_SHARE_H
#define VOLLEY_THREADS_SHARE_H

#include "core/compiler.h"
#include <stdatomic.h>
#include <stdbool.h>

// Its end is in the high half and its next slice in the low half. One compare-and-swap checks both, so a thread that
// comes late can only ever claim a slice of the range that is open then.
typedef struct share {
    _Alignas(CACHE_LINE) _Atomic uint64_t range;
} share;

// Splits slices 0 up to `slice_count` evenly. Whoever claims one sees all that the dealer wrote before.
static inline void deal_slices(share *shares, uint32_t share_count, uint32_t slice_count) {
    for (uint64_t i = 0; i < share_count; i++)
        atomic_store_explicit(&shares[i].range,
                              (i + 1) * slice_count / share_count << 32 | i * slice_count / share_count,
                              memory_order_release);
}

static inline bool claim_slice(share *from, uint32_t *slice) {
    uint64_t range = atomic_load_explicit(&from->range, memory_order_relaxed);
    do {
        if ((uint32_t)range >= range >> 32)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&from->range, &range, range + 1, memory_order_acquire,
                                                    memory_order_relaxed));
    *slice = (uint32_t)range;
    return true;
}

// Claims from share `*own_share` until that is empty, and then moves `*own_share` on to another.
static inline bool claim_from_any(share *shares, uint32_t share_count, uint32_t *own_share, uint32_t *slice) {
    for (uint32_t tried = 0; tried < share_count; tried++) {
        if (claim_slice(&shares[*own_share], slice))
            return true;
        *own_share = *own_share + 1 < share_count ? *own_share + 1 : 0;
    }
    return false;
}

static inline uint32_t slices_left(const share *of) {
    uint64_t range = atomic_load_explicit(&of->range, memory_order_relaxed);
    return (uint32_t)(range >> 32) - (uint32_t)range;
}

#endif
