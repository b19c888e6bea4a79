#include "bvh/partition.h"

enum { SIZE_AXIS = 3, SAMPLES = 16, OUTLIER_FACTOR = 32, MAX_OUTLIER_ROUNDS = 8 };

// So many AABBs or fewer are sorted by counting, through a copy on the stack.
enum { MOST_COUNTED = 512, MOST_BUCKETS = 128 };

static inline float middle_of_three(float a, float b, float c) {
    return max_f(min_f(a, b), min_f(max_f(a, b), c));
}

static inline float sort_key(const aabb *box, uint32_t axis) {
    return axis == SIZE_AXIS ? longest_side(box4_of(box)) : box->min[axis] + box->max[axis];
}

// Moves the AABBs below the pivot (or, with `or_equal`, not above it) to the front, without a branch on the data.
static size_t move_to_front(aabb *aabbs, size_t count, uint32_t axis, float pivot, bool or_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        aabb moved = aabbs[i];
        float key = sort_key(&aabbs[i], axis);
        aabbs[i] = aabbs[front];
        aabbs[front] = moved;
        front += (size_t)((key < pivot) | (or_equal & (key == pivot)));
    }
    return front;
}

void vl_select(aabb *aabbs, size_t count, size_t rank, uint32_t axis) {
    // Pivots from scattered places, so that no order of the input is slow.
    uint64_t scatter = count;
    while (rank > 0 && rank < count) {
        float samples[3];
        for (int i = 0; i < 3; i++) {
            scatter = scatter * 6364136223846793005u + 1442695040888963407u;
            samples[i] = sort_key(&aabbs[(scatter >> 32) * count >> 32], axis);
        }
        float pivot = middle_of_three(samples[0], samples[1], samples[2]);
        size_t front = move_to_front(aabbs, count, axis, pivot, false);
        if (front == 0) {
            front = move_to_front(aabbs, count, axis, pivot, true);
            if (rank <= front)
                return;
        }
        if (rank <= front) {
            count = front;
        } else {
            aabbs += front;
            count -= front;
            rank -= front;
        }
    }
}

ALWAYS_INLINE four sort_keys(const aabb *box) {
    static const float last[4] = {0, 0, 0, 1};
    const box4 own = box4_of(box);
    return four_add_product(four_add(own.low, own.high), four_most(four_sub(own.high, own.low)), four_load(last));
}

// A spread is a mean distance, not a range, so that a few far objects do not decide it.
typedef struct key_spreads {
    float means[4], spreads[4];
    uint32_t widest; // Where sizes differ by more than positions, large boxes are parted from small ones
} key_spreads;

static key_spreads measure_keys(const aabb *aabbs, size_t count) {
    const size_t samples = min_size(count, SAMPLES), step = (count << 8) / samples;
    four keys[SAMPLES], mean = four_splat(0), spread = four_splat(0);
    for (size_t i = 0; i < samples; i++)
        mean = four_add(mean, keys[i] = sort_keys(&aabbs[(i * step + step / 2) >> 8]));
    mean = four_mul(mean, four_splat(1 / (float)samples));
    for (size_t i = 0; i < samples; i++)
        spread = four_add(spread, four_abs(four_sub(keys[i], mean)));
    key_spreads made = {.widest = lowest_bit(~four_mask_bits(four_less(spread, four_most(spread))))};
    four_store(made.means, mean);
    four_store(made.spreads, four_mul(spread, four_splat(1 / (float)samples)));
    return made;
}

// How many slabs across the widest axis leave the groups nearest to cubes.
static size_t count_slabs(const key_spreads *keys, size_t groups) {
    const float size = keys->means[SIZE_AXIS] / 2 + 0x1p-60f, own = keys->spreads[keys->widest] + size;
    const float first = own / (keys->spreads[(keys->widest + 1) % 3] + size),
                second = own / (keys->spreads[(keys->widest + 2) % 3] + size);
    size_t slabs = 2;
    for (; slabs < groups; slabs++) {
        const float more = (float)slabs + 0.5f;
        if (!(more * more < (float)groups * min_f(min_f(first, second), first * second / more)))
            break;
    }
    return keys->widest == SIZE_AXIS ? 2 : slabs;
}

ALWAYS_INLINE four farthest_from(const aabb *box, four point) {
    return four_max(four_sub(box4_of(box).high, point), four_sub(point, box4_of(box).low));
}

size_t vl_set_outliers_aside(aabb *aabbs, size_t count) {
    const aabb *samples[9];
    for (size_t i = 0; i < 9; i++)
        samples[i] = &aabbs[count * (2 * i + 1) / 18];
    const four a = sort_keys(samples[1]), b = sort_keys(samples[4]);
    const four centre = four_point(
        four_mul(four_max(four_min(a, b), four_min(four_max(a, b), sort_keys(samples[7]))), four_splat(0.5f)));
    four bound = four_splat(INFINITY);
    for (size_t i = 0; i < 3; i++)
        bound = four_min(bound, four_most(four_max(
                                    four_max(farthest_from(samples[i], centre), farthest_from(samples[i + 3], centre)),
                                    farthest_from(samples[i + 6], centre))));
    bound = four_mul(bound, four_splat(OUTLIER_FACTOR));
    for (size_t i = count; i-- > 0;)
        if (four_mask_bits(four_less(bound, farthest_from(&aabbs[i], centre)))) {
            aabb outlier = aabbs[i];
            aabbs[i] = aabbs[--count];
            aabbs[count] = outlier;
        }
    return count;
}

// Puts the AABBs nearly in order along the widest axis, and exactly so at a cut that falls in a crowded bucket.
static NEVER_INLINE void sort_by_counting(aabb *aabbs, size_t count, const key_spreads *keys, const size_t *cuts,
                                          size_t cut_count) {
    const size_t axis = keys->widest, bucket_count = min_size(count, MOST_BUCKETS);
    const float last = (float)bucket_count - 1, scale = last / (4 * keys->spreads[axis] + 0x1p-100f),
                mean = keys->means[axis];
    aabb copies[MOST_COUNTED];
    uint8_t buckets[MOST_COUNTED];
    uint16_t ends[MOST_BUCKETS];
    assert(count <= MOST_COUNTED && axis < SIZE_AXIS);
    memset(ends, 0, sizeof ends);
    memcpy(copies, aabbs, count * sizeof *aabbs);
    for (size_t i = 0; i < count; i++)
        ends[buckets[i] =
                 (uint8_t)min_f(max_f((aabbs[i].min[axis] + aabbs[i].max[axis] - mean) * scale + last / 2, 0), last)]++;
    for (size_t bucket = 0, sum = 0; bucket < bucket_count; bucket++) {
        const size_t own = ends[bucket];
        ends[bucket] = (uint16_t)sum;
        sum += own;
    }
    for (size_t i = 0; i < count; i++)
        aabbs[ends[buckets[i]]++] = copies[i];
    for (size_t i = 0, done = 0; i < cut_count; done = cuts[i++]) {
        const size_t bucket = (size_t)min_f(
                         max_f((sort_key(&aabbs[cuts[i]], (uint32_t)axis) - mean) * scale + last / 2, 0), last),
                     first = max_size(bucket ? ends[bucket - 1] : 0, done);
        if (ends[bucket] - first > 3 + count / 16)
            vl_select(aabbs + first, ends[bucket] - first, cuts[i] - first, (uint32_t)axis);
    }
}

typedef struct partition {
    aabb *aabbs;
    size_t count, groups;
} partition;

// The group that a place is in.
static size_t group_at(const partition *self, size_t place) {
    return (size_t)((((uint64_t)place + 1) * self->groups - 1) / self->count);
}

// Splits a range at the starts of the groups from `first` + 1 to `last`, which lie in it.
static void split_range(const partition *self, size_t begin, size_t end, size_t first, size_t last) {
    enum { MOST_SLABS = 8 };
    const key_spreads keys = measure_keys(self->aabbs + begin, end - begin);
    const size_t groups = last - first + 1;
    const bool is_counted = end - begin <= MOST_COUNTED && keys.widest != SIZE_AXIS;
    const size_t slabs = is_counted ? count_slabs(&keys, min_size(groups, MOST_SLABS)) : 2;
    size_t firsts[MOST_SLABS + 1] = {first}, cuts[MOST_SLABS + 1] = {0};
    for (size_t slab = 1; slab <= slabs; slab++) {
        firsts[slab] = first + group_start(groups, slabs, slab);
        cuts[slab] = slab < slabs ? group_start(self->count, self->groups, firsts[slab]) - begin : end - begin;
    }
    if (is_counted)
        sort_by_counting(self->aabbs + begin, end - begin, &keys, cuts + 1, slabs - 1);
    else
        vl_select(self->aabbs + begin, end - begin, cuts[1], keys.widest);
    for (size_t slab = 0; slab < slabs; slab++)
        if (firsts[slab + 1] - firsts[slab] > 1)
            split_range(self, begin + cuts[slab], begin + cuts[slab + 1], firsts[slab], firsts[slab + 1] - 1);
}

void vl_partition(aabb *aabbs, size_t count, size_t groups) {
    const partition self = {aabbs, count, groups};
    for (size_t begin = 0, end, round = 0; groups > 1 && begin < count; begin = end, round++) {
        end = round < MAX_OUTLIER_ROUNDS ? begin + vl_set_outliers_aside(aabbs + begin, count - begin) : count;
        if (end > begin && group_at(&self, begin) < group_at(&self, end - 1))
            split_range(&self, begin, end, group_at(&self, begin), group_at(&self, end - 1));
    }
}
