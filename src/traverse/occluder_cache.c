#include "traverse/occluder_cache.h"

enum {
    BYTES_PER_OCCLUDER = 8, // What max_occluders counts in
    CELLS_PER_KEY = 4,      // With that much room, about one key in 200 is pushed out of its bucket
    CELLS_PER_OCCLUDER = 4,
    FIRST_CELLS = 4096,
    LEAST_CELLS = 32,
    MOST_OCCLUDERS = 1 << (SERIAL_BITS - 1),
    FREE_SHARE = 8, // A run can write at least this share of the ring
    // The keys of as many buckets as have this many cells are sampled. The table grows once they would fill 44% of
    // those.
    SAMPLED_CELLS = 256,
    CROWDED_SAMPLE = 112,
};

static size_t bytes_for(size_t cell_count, size_t ring_size) {
    return cell_count * sizeof(uint32_t) + (ring_size + 1) * sizeof(occluder);
}

void vl_occluders_release(occluder_cache *self, const volley_allocator *allocator) {
    const occluder_table *table = &self->table;
    vl_release(allocator, (void *)table->cells,
               bytes_for((size_t)table->bucket_count * CELLS_PER_BUCKET, table->ring_size));
}

static void clear_sample(occluder_cache *self) {
    for (int word = 0; word < SAMPLE_WORDS; word++)
        atomic_store_explicit(&self->sample[word], 0, memory_order_relaxed);
    atomic_store_explicit(&self->sample_count, 0, memory_order_relaxed);
    self->period_lookups = 0;
}

void vl_sample_key(occluder_cache *self, uint64_t hash) {
    uint32_t place = (uint32_t)(hash * 0xd6e8feb86659fd93u >> 32) % (64 * SAMPLE_WORDS);
    uint64_t bit = 1ull << place % 64;
    if (!(atomic_load_explicit(&self->sample[place / 64], memory_order_relaxed) & bit) &&
        !(atomic_fetch_or_explicit(&self->sample[place / 64], bit, memory_order_relaxed) & bit))
        atomic_fetch_add_explicit(&self->sample_count, 1, memory_order_relaxed);
}

// The cells get up to half of the budget. Many keys share each occluder in a large world, so the ring gives way first.
static bool grow(occluder_cache *self, const volley_allocator *allocator, size_t wanted_cells, uint64_t budget) {
    size_t cell_count = LEAST_CELLS;
    while (cell_count < wanted_cells && 4 * cell_count * sizeof(uint32_t) <= budget && cell_count < 1u << 28)
        cell_count *= 2;
    size_t ring_size = min_size(cell_count / CELLS_PER_OCCLUDER, MOST_OCCLUDERS);
    while (ring_size && bytes_for(cell_count, ring_size) > budget)
        ring_size /= 2;
    if (!ring_size || cell_count <= (size_t)self->table.bucket_count * CELLS_PER_BUCKET)
        return true;
    char *memory = vl_allocate(allocator, bytes_for(cell_count, ring_size));
    if (!memory)
        return false;
    vl_occluders_release(self, allocator);
    memset(memory, 0, bytes_for(cell_count, 0));
    self->table = (occluder_table){(_Atomic uint32_t *)memory,
                                   (occluder *)(memory + bytes_for(cell_count, 0)),
                                   (uint32_t)(cell_count / CELLS_PER_BUCKET),
                                   (uint32_t)ring_size,
                                   0,
                                   0,
                                   UINT32_MAX / (uint32_t)divide_up(cell_count + 1, SAMPLED_CELLS)};
    clear_sample(self);
    return true;
}

// The last run's occluders become live, and the oldest go if the ring is too full.
static void publish(occluder_cache *self) {
    occluder_table *table = &self->table;
    size_t live = min_size((size_t)table->live_count + atomic_load_explicit(&self->made_count, memory_order_relaxed),
                           table->ring_size);
    table->live_count = (uint32_t)min_size(live, table->ring_size - divide_up(table->ring_size, FREE_SHARE));
    table->first_live += (uint32_t)live - table->live_count;
    atomic_store_explicit(&self->made_count, 0, memory_order_relaxed);
}

bool vl_occluders_prepare(occluder_cache *self, const volley_allocator *allocator, const volley_view *view,
                          size_t lookups, size_t keyed, uint32_t max_occluders) {
    occluder_table *table = &self->table;
    publish(self);
    // An occluder keeps only 32 bits of its commit, so it must not outlive an era of half as many commits.
    uint64_t era = view->state.commit >> 31;
    if (self->world != view->world || self->birth != view->state.birth || self->era != era) {
        table->first_live += table->live_count;
        table->live_count = 0;
        self->world = view->world;
        self->birth = view->state.birth;
        self->era = era;
    }

    // A period is as many lookups as there are cells. Keys that are still in use come up within it, and those that are
    // not are forgotten.
    size_t cell_count = (size_t)table->bucket_count * CELLS_PER_BUCKET,
           sampled = atomic_load_explicit(&self->sample_count, memory_order_relaxed);
    size_t keys =
        min_size(max_size(keyed, sampled > CROWDED_SAMPLE ? sampled * (cell_count / SAMPLED_CELLS) : 0), 1u << 26);
    size_t wanted = lookups ? max_size(keys * CELLS_PER_KEY, FIRST_CELLS) : 0;
    if (wanted > cell_count && !grow(self, allocator, wanted, (uint64_t)max_occluders * BYTES_PER_OCCLUDER))
        return false;
    if (self->period_lookups >= cell_count)
        clear_sample(self);
    self->period_lookups += lookups;
    return true;
}

// The key's own cell, or else one whose occluder is gone, or else one that changes from run to run.
static void set_cell(const occluder_table *table, uint64_t hash, uint32_t serial) {
    _Atomic uint32_t *bucket = occluder_bucket(table, hash);
    uint32_t choices =
        1u << (2 * CELLS_PER_BUCKET + (((serial + table->live_count) * 0x9e3779b9u + (uint32_t)hash) >> 30));
    UNROLLED
    for (uint32_t way = 0; way < CELLS_PER_BUCKET; way++) {
        uint32_t cell = atomic_load_explicit(&bucket[way], memory_order_relaxed);
        choices |= (uint32_t)((cell ^ occluder_tag(hash)) <= SERIAL_MASK) << way |
                   (uint32_t)(!cell | (serial_age(table, cell) >= table->ring_size)) << (CELLS_PER_BUCKET + way);
    }
    atomic_store_explicit(&bucket[lowest_bit(choices) % CELLS_PER_BUCKET], occluder_tag(hash) | serial,
                          memory_order_relaxed);
}

// Whether the occluder with this serial number stands for the blocker.
static bool can_share(const occluder_table *table, const snapshot *state, uint32_t serial, primitive_slot blocker) {
    if (serial > SERIAL_MASK || serial_age(table, serial) >= table->ring_size)
        return false;
    // One from this run cannot be read yet. If it is another's, that only costs time.
    if (serial_age(table, serial) >= table->live_count)
        return true;
    const occluder *cached = &table->ring[serial & (table->ring_size - 1)];
    const hot_data *object = hot_at(state, blocker.object);
    // While an object keeps moving, a new occluder would be stale before it was used. The old one still names the leaf.
    return cached->object == blocker.object && cached->leaf == blocker.leaf &&
           (occluder_is_fresh(state, cached, object) || commits_unchanged(state, object) == 0);
}

// A primitive finds its occluder through the same table as the keys do.
void vl_store_occluder(occluder_cache *self, const snapshot *state, uint64_t hash, primitive_slot blocker) {
    const occluder_table *table = &self->table;
    uint64_t own_hash = occluder_hash(
        (((uint64_t)blocker.object * MAX_LEAF_LANES + blocker.lane) << 32 | blocker.leaf) * 0xd6e8feb86659fd93u);
    uint32_t serial = find_serial(table, own_hash);
    if (!can_share(table, state, serial, blocker)) {
        uint32_t room = table->ring_size - table->live_count,
                 place = atomic_load_explicit(&self->made_count, memory_order_relaxed);
        if (place >= room || (place = atomic_fetch_add_explicit(&self->made_count, 1, memory_order_relaxed)) >= room)
            return;
        serial = (table->first_live + table->live_count + place) & SERIAL_MASK;
        vl_make_occluder(state, blocker, &table->ring[serial & (table->ring_size - 1)]);
        set_cell(table, own_hash, serial);
    }
    set_cell(table, hash, serial);
}

void vl_forget_occluder(occluder_cache *self, uint64_t hash) {
    _Atomic uint32_t *bucket = occluder_bucket(&self->table, hash);
    for (uint32_t way = 0; way < CELLS_PER_BUCKET; way++)
        if ((atomic_load_explicit(&bucket[way], memory_order_relaxed) ^ occluder_tag(hash)) <= SERIAL_MASK)
            atomic_store_explicit(&bucket[way], 0, memory_order_relaxed);
}
