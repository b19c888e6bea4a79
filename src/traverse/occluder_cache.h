// The occluder cache: what blocked each key's ray last time, or how much room it had.
//
// A hash table leads from keys to entries, which lie in two rings: one of occluders, each shared by all the keys that
// it blocks, and one of clearances. The table's cells are hints. One that is wrong or lost costs time and nothing else,
// so workers share them with relaxed atomics. An entry must be right, so it never changes while it can be read: a run
// writes only a ring's free part, which the next run can then read, and the oldest entries make room. Each says which
// commit it is from, so that one which a later edit has made stale is known.
#ifndef VOLLEY_TRAVERSE_OCCLUDER_CACHE_H
#define VOLLEY_TRAVERSE_OCCLUDER_CACHE_H

#include "kernel/occluder.h"
#include "traverse/primitive.h"

// From the top, a cell is a tag of the key, the ring, and the entry's serial number in that ring. A bucket is two words
// of two cells.
enum {
    SERIAL_BITS = 21,
    SERIAL_MASK = (1 << SERIAL_BITS) - 1,
    TAG_SHIFT = SERIAL_BITS + 1,
    CELLS_PER_BUCKET = 4,
    SAMPLE_WORDS = 16
};
enum { OCCLUDER_RING, CLEARANCE_RING, RING_COUNT };

typedef struct cache_ring {
    uint32_t first_live, live_count; // The serial numbers that can be read. The free part follows them
} cache_ring;

typedef struct occluder_cache {
    // What a run reads, and nothing changes until it is over.
    _Atomic uint64_t *buckets;
    cache_entry *entries; // One of all zeros, which stands for none, and then the rings
    uint32_t bucket_bits;
    uint32_t ring_size; // A power of two
    cache_ring rings[RING_COUNT];
    uint32_t sample_below; // Keys whose hashes are below this are counted
    uint32_t run_count;
    bool clearances_pay;

    // The history that the live entries are from.
    const volley_world *world;
    uint64_t birth, era;
    size_t bytes;
    size_t period_lookups;                    // Since the sample was last cleared
    uint64_t clearance_tries, clearance_hits; // Lately

    _Alignas(CACHE_LINE) _Atomic uint32_t made_counts[RING_COUNT], sample_count;
    _Atomic uint64_t sample[SAMPLE_WORDS]; // A bit for each sampled key, which tells how many keys are in use
} occluder_cache;

// Readies the cache for a run of `lookups` any-hit traces, of which `keyed` are known to have keys. It takes at most 8
// bytes for each of `max_occluders`. If it has to grow it forgets everything, and if it cannot, it is as it was.
bool vl_occluders_prepare(occluder_cache *self, const volley_allocator *allocator, const volley_view *view,
                          size_t lookups, size_t keyed, uint32_t max_occluders);
void vl_occluders_release(occluder_cache *self, const volley_allocator *allocator);

// Tells it how many walks of a run tried for a clearance, and how many walks clearances saved.
void vl_weigh_clearances(occluder_cache *self, uint64_t tries, uint64_t hits);

// A key's hash is odd and positive. Its high bits choose the bucket, and its low bits are the tag. The kernels work it
// out across lanes.
#define HASH_LOW 0x9e3779b1u
#define HASH_HIGH 0x85ebca77u
#define HASH_MIX 0xc2b2ae3du
enum { HASH_BITS = 31 };

static inline uint32_t hash_words(uint32_t low, uint32_t high) {
    uint32_t mixed = low * HASH_LOW + high * HASH_HIGH;
    mixed = (mixed ^ mixed >> 16) * HASH_MIX;
    return (mixed ^ mixed >> 15) >> 1 | 1;
}

static inline _Atomic uint64_t *bucket_for(const occluder_cache *self, uint32_t hash) {
    return self->buckets + 2 * (size_t)(hash >> (HASH_BITS - self->bucket_bits));
}

// For each key that is looked up, and whose hash is below `sample_below`.
void vl_sample_key(occluder_cache *self, uint32_t hash);

// How many commits ago the entry was made. That is huge for one from a later commit than the view's.
static inline uint32_t entry_age(const snapshot *state, const cache_entry *entry) {
    return (uint32_t)state->commit - entry->commit;
}

// Whether an occluder's object is as it was when the entry was made.
static inline bool occluder_is_fresh(const snapshot *state, const cache_entry *entry, const hot_data *object) {
    return entry_age(state, entry) <= commits_unchanged(state, object);
}

void vl_store_occluder(occluder_cache *self, const snapshot *state, uint32_t hash, primitive_slot blocker);

// Gives the key's new clearance to be filled in, or null if there is no room or none is `wanted`. The cell then says
// only that its ray was clear.
clearance *vl_store_clearance(occluder_cache *self, const snapshot *state, uint32_t hash, bool wanted);

// occluder.c: the primitive's facet, as the view has it. If it has none, the occluder only names its leaf.
void vl_make_occluder(const snapshot *state, primitive_slot blocker, occluder *made);

#endif
