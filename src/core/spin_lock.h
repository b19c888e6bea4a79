// A lock for sections of a few instructions. Unlike a mutex it belongs to no thread, so fibers can use it.
#ifndef VOLLEY_CORE_SPIN_LOCK_H
#define VOLLEY_CORE_SPIN_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_bool spin_lock;

static inline void spin_acquire(spin_lock *lock) {
    while (atomic_exchange_explicit(lock, true, memory_order_acquire))
        while (atomic_load_explicit(lock, memory_order_relaxed)) {
        }
}

static inline void spin_release(spin_lock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
