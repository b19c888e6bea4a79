// The occluder cache: what blocked each key's ray last time.
//
// A hash table leads from keys to occluders, each shared by all the keys that it blocks. The table's cells are hints.
// One that is wrong or lost costs time and nothing else, so workers share them with relaxed atomics. An occluder must
// be right, so it never changes while it can be read. They lie in a ring: a run writes only its free part, which the
// next run can then read, and the oldest make room. Each says which commit it is from, so that one which a later edit
// has made stale is known.
#ifndef VOLLEY_CACHE_OCCLUDER_CACHE_H
#define VOLLEY_CACHE_OCCLUDER_CACHE_H

#include "simd/occluders.h"
#include "traverse/request_group.h"
#include "traverse/sectors.h"

// A cell is a tag of the key above an occluder's serial number. A bucket is two words of two cells.
enum {
    SERIAL_BITS = 22,
    SERIAL_MASK = (1 << SERIAL_BITS) - 1,
    TAG_SHIFT = SERIAL_BITS,
    CELLS_PER_BUCKET = 4,
    SAMPLE_WORDS = 16
};

typedef struct occluder_cache {
    // What a run reads, and nothing changes until it is over.
    _Atomic uint64_t *buckets;
    occluder *entries; // One of all zeros, which stands for none, and then the ring
    uint32_t bucket_bits;
    uint32_t ring_size;              // A power of two
    uint32_t first_live, live_count; // The serial numbers that can be read. The free part follows them
    uint32_t sample_below;           // Keys whose hashes are below this are counted
    uint32_t run_count;

    // The history that the live occluders are from.
    const volley_world *world;
    uint64_t birth, era;
    size_t bytes;
    size_t period_lookups; // Since the sample was last cleared

    _Alignas(CACHE_LINE) _Atomic uint32_t made_count, sample_count;
    _Atomic uint64_t sample[SAMPLE_WORDS]; // A bit for each sampled key, which tells how many keys are in use
} occluder_cache;

// Readies the cache for a run of `lookups` any-hit traces, of which `keyed` are known to have keys. It takes at most 8
// bytes for each of `max_occluders`. If it has to grow it forgets everything, and if it cannot, it is as it was.
bool vl_occluders_prepare(occluder_cache *self, const volley_allocator *allocator, const volley_view *view,
                          size_t lookups, size_t keyed, uint32_t max_occluders);
void vl_occluders_release(occluder_cache *self, const volley_allocator *allocator);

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

// An entry's place in its ring, counted from the oldest live one.
static inline uint32_t serial_age(const occluder_cache *self, uint32_t serial) {
    return (serial - self->first_live) & SERIAL_MASK;
}

static inline occluder *entry_at(const occluder_cache *self, uint32_t serial) {
    return &self->entries[1 + (serial & (self->ring_size - 1))];
}

// The entry that stands for none, unless that one can be read.
static inline const occluder *live_entry(const occluder_cache *self, uint32_t serial) {
    return serial_age(self, serial) < self->live_count ? entry_at(self, serial) : self->entries;
}

// An occluder's object, or null if the view has none there or the filter leaves it out.
ALWAYS_INLINE const hot_data *admitted_object(const snapshot *state, object_filter *filter, const occluder *entry) {
    const uint32_t index = entry->object & OCCLUDER_INDEX;
    const hot_data *object = index < state->index_count ? hot_at(state, index) : NULL;
    return object && object->shape && filter_admits(state, filter, object, index) ? object : NULL;
}

// For each key that is looked up, and whose hash is below `sample_below`.
void vl_sample_key(occluder_cache *self, uint32_t hash);

// Whether an occluder's object is as it was when the occluder was made. One from a later commit than the view's is not.
static inline bool occluder_is_fresh(const snapshot *state, const occluder *cached, const hot_data *object) {
    return (uint32_t)state->commit - cached->commit <= commits_unchanged(state, object);
}

// A request's two notes are its key's hash, or 0, and the place of its occluder, or 0.
enum { HASH_NOTE, PLACE_NOTE };

// look_up.c. Gives a group its notes, and returns the rays that their occluders block again. With `sectors`, a request
// that has no key is keyed by the sectors of its ends. Sweeps only get their notes.
uint64_t FOR_THIS_ISA(try_occluders)(occluder_cache *self, request_group *group, const sector_grid *sectors,
                                     bool of_sweeps);

// Gives the leaf that blocked a request last time, with no lane. False unless its object has not been edited since, or
// is convex.
bool vl_last_blocker(const occluder_cache *self, const snapshot *state, const uint32_t notes[2],
                     primitive_slot *blocker);

// A request that has a hash, and was walked and found blocked.
typedef struct walk_note {
    uint32_t notes[2];
    primitive_slot blocker;
} walk_note;

// Keeps the cache up to date with those. It writes over them.
void vl_note_walks(occluder_cache *self, const snapshot *state, walk_note *walks, size_t count, statistics *stats);

// Entries that wait to be made. A blocker is loaded with the word after it.
typedef struct new_occluders {
    primitive_slot blockers[LANES];
    size_t count;
    occluder *entries[LANES];
} new_occluders;

// occluder.c. Each is its primitive's facet, as the view has it. If it has none, the occluder only names its leaf.
#define DECLARE_MAKER(ISA, isa) void vl_##isa##_make_occluders(const snapshot *state, new_occluders *waiting);
EACH_ISA(DECLARE_MAKER)

#endif
