#include "cache/shadows.h"

enum {
    BYTES_PER_OCCLUDER = 8, // What max_occluders counts in
    CELLS_PER_KEY = 6,      // Each occluder takes a cell too
    FIRST_CELLS = 4096,
    LEAST_CELLS = 32,
    MOST_CELLS = 1 << 24, // Beyond that the bucket's bits of a hash would be the tag's
    MOST_IN_RING = 1 << (SERIAL_BITS - 2),
    ROOMY_RING = 1 << 14, // Up to this size a ring has an entry for four cells, and beyond it for eight
    FREE_SHARE = 8,       // A run can write at least this share of a ring
    // The keys of as many buckets as have this many cells are sampled. The table grows once they would fill 30% of
    // those.
    SAMPLED_CELLS = 256,
    CROWDED_SAMPLE = 76,
};

void vl_occluders_release(occluder_cache *self, const volley_allocator *allocator) {
    vl_release(allocator, (void *)self->buckets, self->bytes);
}

// ---- Its size

static void clear_sample(occluder_cache *self) {
    for (int word = 0; word < SAMPLE_WORDS; word++)
        atomic_store_explicit(&self->sample[word], 0, memory_order_relaxed);
    atomic_store_explicit(&self->sample_count, 0, memory_order_relaxed);
    self->period_lookups = 0;
}

void vl_sample_key(occluder_cache *self, uint32_t hash) {
    uint32_t place = (hash * HASH_MIX >> 16) % (64 * SAMPLE_WORDS);
    uint64_t bit = 1ull << place % 64;
    if (!(atomic_load_explicit(&self->sample[place / 64], memory_order_relaxed) & bit) &&
        !(atomic_fetch_or_explicit(&self->sample[place / 64], bit, memory_order_relaxed) & bit))
        atomic_fetch_add_explicit(&self->sample_count, 1, memory_order_relaxed);
}

static size_t cell_count_of(const occluder_cache *self) {
    return self->buckets ? (size_t)CELLS_PER_BUCKET << self->bucket_bits : 0;
}

static size_t bytes_for(size_t cell_count, size_t ring_size) {
    return cell_count * sizeof(uint32_t) + (1 + ring_size) * sizeof(occluder);
}

// The cells get up to a quarter of the budget, and the ring what is left.
static bool grow(occluder_cache *self, const volley_allocator *allocator, size_t wanted_cells, uint64_t budget) {
    size_t cell_count = LEAST_CELLS;
    while (cell_count < min_size(wanted_cells, MOST_CELLS) && 2 * cell_count * sizeof(uint32_t) <= budget / 4)
        cell_count *= 2;
    uint32_t ring_size =
        (uint32_t)min_size(max_size(min_size(cell_count / 4, ROOMY_RING), cell_count / 8), MOST_IN_RING);
    while (ring_size && bytes_for(cell_count, ring_size) > budget)
        ring_size /= 2;
    if (ring_size < 2 || cell_count <= cell_count_of(self))
        return true;
    char *memory = vl_allocate(allocator, bytes_for(cell_count, ring_size));
    if (!memory)
        return false;
    vl_occluders_release(self, allocator);
    self->bytes = bytes_for(cell_count, ring_size);
    self->buckets = memset(memory, 0, bytes_for(cell_count, 0));
    self->entries = (occluder *)(memory + cell_count * sizeof(uint32_t));
    self->bucket_bits = highest_bit((uint32_t)cell_count / CELLS_PER_BUCKET);
    self->ring_size = ring_size;
    self->first_live = self->live_count = 0;
    self->sample_below = INT32_MAX / (uint32_t)divide_up(cell_count, SAMPLED_CELLS);
    clear_sample(self);
    return true;
}

// ---- Between runs

// The last run's entries become live. The oldest go, until there is room for as many again.
static void publish(occluder_cache *self, bool keeps_any) {
    const uint32_t size = self->ring_size;
    size_t made = atomic_load_explicit(&self->made_count, memory_order_relaxed);
    size_t room = max_size(divide_up(size, FREE_SHARE), min_size(made, size / 2));
    uint32_t live = (uint32_t)min_size(self->live_count + made, size);
    self->live_count = keeps_any ? (uint32_t)min_size(live, size - room) : 0;
    self->first_live = (self->first_live + live - self->live_count) & SERIAL_MASK;
    atomic_store_explicit(&self->made_count, 0, memory_order_relaxed);
}

bool vl_occluders_prepare(occluder_cache *self, const volley_allocator *allocator, const volley_view *view,
                          size_t lookups, size_t keyed, uint32_t max_occluders) {
    // An entry keeps only 32 bits of its commit, so it must not outlive an era of half as many commits.
    uint64_t era = view->state.commit >> 31;
    bool same_history = self->world == view->world && self->birth == view->state.birth && self->era == era;
    publish(self, same_history);
    self->world = view->world;
    self->birth = view->state.birth;
    self->era = era;
    self->run_count++;

    // A period is as many lookups as there are cells. Keys that are still in use come up within it, and those that are
    // not are forgotten.
    size_t cell_count = cell_count_of(self), sampled = atomic_load_explicit(&self->sample_count, memory_order_relaxed);
    size_t keys =
        min_size(max_size(keyed, sampled > CROWDED_SAMPLE ? sampled * (cell_count / SAMPLED_CELLS) : 0), MOST_CELLS);
    size_t wanted = lookups ? max_size(keys * CELLS_PER_KEY, FIRST_CELLS) : 0;
    if (wanted > cell_count && !grow(self, allocator, wanted, (uint64_t)max_occluders * BYTES_PER_OCCLUDER))
        return false;
    if (self->period_lookups >= cell_count)
        clear_sample(self);
    self->period_lookups += lookups;
    return true;
}

// ---- Storing

// A key's bucket as it was read, and the key's place in it.
typedef struct cell_place {
    _Atomic uint64_t *word;
    uint64_t cells;
    uint32_t shift;
    bool is_own;
} cell_place;

// The key's own cell, or else an empty one, or else one that changes from run to run.
ALWAYS_INLINE cell_place find_cell(const occluder_cache *self, uint32_t hash) {
    _Atomic uint64_t *bucket = bucket_for(self, hash);
    const uint64_t words[2] = {atomic_load_explicit(&bucket[0], memory_order_relaxed),
                               atomic_load_explicit(&bucket[1], memory_order_relaxed)};
    const four tags = four_and(four_of_words(words[0], words[1]), four_splat_bits(UINT32_MAX << TAG_SHIFT));
    const uint32_t own = four_mask_bits(four_same_bits(tags, four_splat_bits(hash << TAG_SHIFT))),
                   empty = four_mask_bits(four_same_bits(tags, four_splat_bits(0))),
                   chance = (self->run_count + hash) * HASH_LOW >> 30,
                   way = lowest_bit(own | empty << CELLS_PER_BUCKET | 1u << 2 * CELLS_PER_BUCKET << chance) %
                         CELLS_PER_BUCKET;
    return (cell_place){&bucket[way / 2], words[way / 2], way % 2 * 32, own != 0};
}

// It may undo what another worker has just written beside it.
static inline void set_cell(cell_place place, uint32_t cell) {
    atomic_store_explicit(place.word,
                          (place.cells & ~((uint64_t)UINT32_MAX << place.shift)) | (uint64_t)cell << place.shift,
                          memory_order_relaxed);
}

// Takes a place in the ring's free part. False if there is none.
static inline bool claim_entry(occluder_cache *self, uint32_t *serial) {
    const uint32_t room = self->ring_size - self->live_count;
    uint32_t place = atomic_load_explicit(&self->made_count, memory_order_relaxed);
    if (place >= room || (place = atomic_fetch_add_explicit(&self->made_count, 1, memory_order_relaxed)) >= room)
        return false;
    *serial = self->first_live + self->live_count + place;
    PREFETCH(entry_at(self, *serial));
    return true;
}

static inline bool is_of(const occluder *cached, primitive_slot blocker) {
    return ((cached->object & OCCLUDER_INDEX) == blocker.object) & (cached->leaf == blocker.leaf + 1);
}

// Whether the occluder with this serial number stands for the blocker.
static inline bool can_share(const occluder_cache *self, const snapshot *state, uint32_t serial,
                             primitive_slot blocker) {
    // One from this run cannot be read yet. If it is another's, that only costs time.
    if (serial_age(self, serial) >= self->live_count)
        return serial_age(self, serial) < self->ring_size;
    const occluder *cached = entry_at(self, serial);
    const hot_data *object = hot_at(state, blocker.object);
    // While an object keeps moving, a new occluder would be stale before it was used. The old one still names the
    // object.
    return is_of(cached, blocker) &&
           (occluder_is_fresh(state, cached, object) || commits_unchanged(state, object) == 0);
}

// A primitive finds its occluder through the same table as the keys do.
static inline uint32_t hash_of_blocker(primitive_slot blocker) {
    return hash_words(blocker.leaf, ~(blocker.object << 6 ^ blocker.lane % SOLE_FACE));
}

static void make_occluders(const snapshot *state, new_occluders *waiting) {
#define MAKER(ISA, isa) [VOLLEY_ISA_##ISA] = vl_##isa##_make_occluders,
    static void (*const makers[])(const snapshot *, new_occluders *) = {EACH_ISA(MAKER)};
    if (waiting->count)
        makers[state->kernels->isa](state, waiting);
}

// The serial number of a primitive's occluder, which it makes if there is none. False if the ring is full.
ALWAYS_INLINE bool find_occluder(occluder_cache *self, const snapshot *state, primitive_slot blocker,
                                 new_occluders *waiting, uint32_t *serial) {
    uint32_t own_hash = hash_of_blocker(blocker);
    cell_place own = find_cell(self, own_hash);
    *serial = (uint32_t)(own.cells >> own.shift);
    if (!own.is_own || !can_share(self, state, *serial, blocker)) {
        if (!claim_entry(self, serial))
            return false;
        waiting->blockers[waiting->count] = blocker;
        waiting->entries[waiting->count] = entry_at(self, *serial);
        if (++waiting->count == LANES)
            make_occluders(state, waiting);
        set_cell(own, own_hash << TAG_SHIFT | (*serial & SERIAL_MASK));
    }
    *serial &= SERIAL_MASK;
    return true;
}

// A round shape has no facet, and that of an object which has just moved is likely to be stale when it is next tried.
void vl_add_shadows(occluder_cache *cache, const snapshot *state, shadow_list *list, const primitive_slot *blockers,
                    size_t count) {
    new_occluders waiting;
    waiting.count = 0;
    for (size_t i = 0; i < count && list->count < MOST_SHADOWS; i++) {
        const hot_data *object = hot_at(state, blockers[i].object);
        if (!object->shape->kind->is_round &&
            ((object->flags & VOLLEY_OBJECT_LEVEL) || commits_unchanged(state, object)))
            list->count += find_occluder(cache, state, blockers[i], &waiting, &list->serials[list->count]);
    }
    make_occluders(state, &waiting);
}

bool vl_last_blocker(const occluder_cache *self, const snapshot *state, const uint32_t notes[2],
                     primitive_slot *blocker) {
    if (!notes[PLACE_NOTE])
        return false;
    const occluder *cached = &self->entries[notes[PLACE_NOTE]];
    *blocker = (primitive_slot){cached->object & OCCLUDER_INDEX, cached->leaf - 1};
    const hot_data *object = blocker->object < state->index_count ? hot_at(state, blocker->object) : NULL;
    return object && object->shape &&
           (shape_is_convex(object->shape) ? blocker->leaf == 0 : occluder_is_fresh(state, cached, object));
}

// A ray that is clear keeps its occluder, which costs nothing to try, and is the likeliest to block it next. The first
// loop fetches what the second reads.
void vl_note_walks(occluder_cache *self, const snapshot *state, walk_note *walks, size_t count, statistics *stats) {
    size_t changed = 0;
    for (const walk_note *each = walks; each < walks + count; each++) {
        assert(each->notes[HASH_NOTE] && each->blocker.object < state->index_count);
        const bool again = is_of(&self->entries[each->notes[PLACE_NOTE]], each->blocker);
        stats->occluder_hits += again;
        PREFETCH((const void *)bucket_for(self, hash_of_blocker(each->blocker)));
        walks[changed] = *each;
        changed += !again || commits_unchanged(state, hot_at(state, each->blocker.object));
    }
    new_occluders waiting;
    waiting.count = 0;
    for (size_t i = 0; i < changed; i++) {
        const uint32_t hash = walks[i].notes[HASH_NOTE];
        uint32_t serial;
        if (find_occluder(self, state, walks[i].blocker, &waiting, &serial))
            set_cell(find_cell(self, hash), hash << TAG_SHIFT | serial);
    }
    make_occluders(state, &waiting);
}
