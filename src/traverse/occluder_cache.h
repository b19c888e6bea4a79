// The occluder cache: what blocked each key last time.
//
// A hash table leads from keys to occluders, which lie in a ring and are shared by all the keys that they block. The
// table's cells are hints: one that is wrong or lost costs time and nothing else, so workers share them with relaxed
// atomics. An occluder must be right, so it never changes while it can be read. A run writes only the ring's free part,
// which the next run can then read, and the oldest occluders make room. Each one says which commit it is from, and is
// stale once its object has been edited since.
#ifndef VOLLEY_TRAVERSE_OCCLUDER_CACHE_H
#define VOLLEY_TRAVERSE_OCCLUDER_CACHE_H

#include "kernel/occluder.h"
#include "traverse/primitive.h"

// A cell is a tag of the key above an occluder's serial number.
enum { CELLS_PER_BUCKET = 4, SERIAL_BITS = 22, SERIAL_MASK = (1 << SERIAL_BITS) - 1, SAMPLE_WORDS = 16 };

// What a run reads, and nothing changes until it is over.
typedef struct occluder_table {
    _Atomic uint32_t *cells;
    occluder *ring;
    uint32_t bucket_count, ring_size; // Powers of two, or 0
    uint32_t first_live, live_count;  // The serial numbers that can be read. The rest of the ring follows them
    uint32_t sample_below;            // Keys whose hashes are below this are counted
} occluder_table;

typedef struct occluder_cache {
    occluder_table table;
    // The history that the live occluders are from.
    const volley_world *world;
    uint64_t birth, era;
    size_t period_lookups; // Since the sample was last cleared
    _Alignas(CACHE_LINE) _Atomic uint32_t made_count, sample_count;
    _Atomic uint64_t sample[SAMPLE_WORDS]; // A bit for each sampled key, which tells how many keys are in use
} occluder_cache;

// Readies the cache for a run of `lookups` any-hit traces, of which `keyed` are known to have keys. It takes at most 8
// bytes for each of `max_occluders`. If it has to grow it forgets everything, and if it cannot, it is as it was.
bool vl_occluders_prepare(occluder_cache *self, const volley_allocator *allocator, const volley_view *view,
                          size_t lookups, size_t keyed, uint32_t max_occluders);
void vl_occluders_release(occluder_cache *self, const volley_allocator *allocator);

// It is 0 for the key 0, which has no occluder, and for no other key.
static inline uint64_t occluder_hash(uint64_t key) {
    return (key ^ key >> 32) * 0x9e3779b97f4a7c15u;
}

static inline uint32_t occluder_tag(uint64_t hash) {
    return ((uint32_t)hash & ~(uint32_t)SERIAL_MASK) | 1u << SERIAL_BITS;
}

static inline _Atomic uint32_t *occluder_bucket(const occluder_table *table, uint64_t hash) {
    return table->cells + ((hash >> 32) * table->bucket_count >> 32) * CELLS_PER_BUCKET;
}

// The serial number in the key's cell, or more than SERIAL_MASK if it has none. Only its own cell loses all of its tag.
static inline uint32_t find_serial(const occluder_table *table, uint64_t hash) {
    _Atomic uint32_t *bucket = occluder_bucket(table, hash);
    uint32_t least = UINT32_MAX;
    UNROLLED
    for (int way = 0; way < CELLS_PER_BUCKET; way++) {
        uint32_t cell = atomic_load_explicit(&bucket[way], memory_order_relaxed) ^ occluder_tag(hash);
        least = cell < least ? cell : least;
    }
    return least;
}

// Its place in the ring, counted from the oldest live occluder.
static inline uint32_t serial_age(const occluder_table *table, uint32_t serial) {
    return (serial - table->first_live) & SERIAL_MASK;
}

// The key's occluder, or else the one before the ring's start, which blocks nothing and has no leaf. It does not
// branch, so lookups overlap.
static inline const occluder *look_up_occluder(const occluder_table *table, uint64_t hash) {
    uint32_t serial = find_serial(table, hash);
    uint32_t live = 0 - (uint32_t)((serial_age(table, serial) | (serial & ~(uint32_t)SERIAL_MASK)) < table->live_count);
    return table->ring - 1 + (((serial & (table->ring_size - 1)) + 1) & live);
}

void vl_sample_key(occluder_cache *self, uint64_t hash);

// Every key that is looked up goes through this too.
static inline void note_key_in_use(occluder_cache *self, const occluder_table *table, uint64_t hash) {
    if ((hash - 1) >> 32 < table->sample_below)
        vl_sample_key(self, hash);
}

// Whether the object is as it was when the occluder was made. One from a later commit than the view's never is.
static inline bool occluder_is_fresh(const snapshot *state, const occluder *cached, const hot_data *object) {
    return commits_unchanged(state, object) >= (uint32_t)state->commit - cached->commit;
}

void vl_store_occluder(occluder_cache *self, const snapshot *state, uint64_t hash, primitive_slot blocker);
void vl_forget_occluder(occluder_cache *self, uint64_t hash);

// occluder.c: the primitive's facet, as the view has it. If it has none, the occluder only names its leaf.
void vl_make_occluder(const snapshot *state, primitive_slot blocker, occluder *made);

#endif
