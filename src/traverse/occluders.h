// What blocked each key last time: a bounded hash table of guesses. A guess is only tried first, so a wrong, stale or
// colliding one costs time and nothing else, and workers can share the table with plain relaxed atomics.
#ifndef VOLLEY_TRAVERSE_OCCLUDERS_H
#define VOLLEY_TRAVERSE_OCCLUDERS_H

#include "core/compiler.h"
#include "core/memory.h"
#include <stdatomic.h>

enum { OCCLUDER_WAYS = 2, LINE_CELLS = 8, OCCLUDER_SPOT_BITS = 28, OCCLUDER_TAG_SHIFT = 52 };

// A cell is a tag of the key, then an object's index, then a spot in its shape. 0 is empty.
typedef struct occluders {
    _Atomic uint64_t *cells;
    uint32_t cell_count; // A power of two, or 0
    uint32_t round;      // Counts runs, to vary which cell of a full bucket is replaced
} occluders;

// Makes room for `keys`, within the bound, and starts a new round. Growing forgets everything.
bool vl_occluders_prepare(occluders *self, const volley_allocator *allocator, size_t keys, uint32_t bound);
void vl_occluders_release(occluders *self, const volley_allocator *allocator);

// Four consecutive keys share a cache line, since callers often number their rays.
static inline uint64_t occluder_hash(uint64_t key) {
    uint64_t mixed = (key >> 2 ^ key >> 31) * 0x9e3779b97f4a7c15u;
    return mixed ^ (key & 3) * 0x10002;
}

static inline uint64_t occluder_tag(uint64_t hash) {
    return (hash >> 15 & 0xfff) | 1;
}

static inline _Atomic uint64_t *occluder_bucket(const occluders *self, uint64_t hash) {
    return self->cells + (((hash >> 32) * self->cell_count >> 32 & ~(uint64_t)(LINE_CELLS - 1)) |
                          (hash & (LINE_CELLS - OCCLUDER_WAYS)));
}

// The key's cell, or 0.
static inline uint64_t recall_occluder(const occluders *self, uint64_t hash) {
    _Atomic uint64_t *bucket = occluder_bucket(self, hash);
    uint64_t found = 0;
    UNROLLED
    for (int way = 0; way < OCCLUDER_WAYS; way++) {
        uint64_t cell = atomic_load_explicit(&bucket[way], memory_order_relaxed);
        found |= cell & (0 - (uint64_t)(cell >> OCCLUDER_TAG_SHIFT == occluder_tag(hash)));
    }
    return found;
}

static inline uint32_t occluder_object(uint64_t cell) {
    return (uint32_t)(cell >> OCCLUDER_SPOT_BITS) & 0xffffff;
}

static inline uint32_t occluder_spot(uint64_t cell) {
    return (uint32_t)cell & ((1u << OCCLUDER_SPOT_BITS) - 1);
}

static inline void remember_occluder(const occluders *self, uint64_t hash, uint32_t object, uint32_t slot) {
    _Atomic uint64_t *bucket = occluder_bucket(self, hash);
    // The key's own cell, or else an empty one, or else one that changes from run to run.
    uint32_t choices =
        1u << (2 * OCCLUDER_WAYS + ((self->round * 0x9e3779b9u + (uint32_t)(hash >> 8) * 0x85ebca6bu) >> 31));
    UNROLLED
    for (uint32_t way = 0; way < OCCLUDER_WAYS; way++) {
        uint64_t tag = atomic_load_explicit(&bucket[way], memory_order_relaxed) >> OCCLUDER_TAG_SHIFT;
        choices |= (uint32_t)(tag == occluder_tag(hash)) << way | (uint32_t)(tag == 0) << (OCCLUDER_WAYS + way);
    }
    uint64_t cell =
        occluder_tag(hash) << OCCLUDER_TAG_SHIFT | (uint64_t)object << OCCLUDER_SPOT_BITS | occluder_spot(slot);
    atomic_store_explicit(&bucket[lowest_bit(choices) % OCCLUDER_WAYS], cell, memory_order_relaxed);
}

#endif
