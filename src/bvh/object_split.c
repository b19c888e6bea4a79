#include "bvh/object_split.h"
#include "bvh/partition.h"

enum {
    AXES = 4,
    SIZE_AXIS = 3,
    MOST_BINS = 16,
    FEW_BOXES = 48, // These get half as many bins
    SAMPLES = 128,  // What a quick split looks at
};

// The halves of a split by size overlap, and go on doing so in all the nodes below.
#define SIZE_SPLIT_PENALTY 1.1f

// A box's key on an axis is twice its centre, or the sum of its sides. Its place among the bins is (key - low) * scale.
typedef struct bin_layout {
    _Alignas(16) float low[AXES], scale[AXES];
    uint32_t count;
} bin_layout;

ALWAYS_INLINE float size_of(const aabb *box) {
    return box->max[0] - box->min[0] + (box->max[1] - box->min[1]) + (box->max[2] - box->min[2]);
}

static bin_layout bins_over(const rows *bounds, uint32_t box_count) {
    bin_layout made = {.count = box_count <= FEW_BOXES ? MOST_BINS / 2 : MOST_BINS};
    float size = 0;
    for (int axis = 0; axis < AXES; axis++) {
        float side = axis == SIZE_AXIS ? size / 2 : bounds->high[axis] - bounds->low[axis];
        made.low[axis] = axis == SIZE_AXIS ? 0 : 2 * bounds->low[axis];
        made.scale[axis] = side > 1e-30f ? (float)made.count / (2 * side) : 0;
        size += side;
    }
    return made;
}

typedef struct binned {
    rows box;
    int32_t count, unused[7]; // A power of two in size, so that an offset takes only a shift
} binned;

typedef struct bins {
    binned at[MOST_BINS][AXES];
} bins;

// The keys, their bins and the boxes get a loop each, which is how compilers keep them in registers of four.
static void fill_bins(const aabb *aabbs, uint32_t count, uint32_t step, const bin_layout *layout, bins *filled) {
    enum { AT_ONCE = 32 };
    static const int32_t columns[AXES] = {0, sizeof(binned), 2 * sizeof(binned), 3 * sizeof(binned)};
    const bin_layout own = *layout;
    const float last = (float)(own.count - 1);
    for (uint32_t i = 0; i < own.count; i++) {
        UNROLLED
        for (int axis = 0; axis < AXES; axis++) {
            filled->at[i][axis].box = no_rows;
            filled->at[i][axis].count = 0;
        }
    }
    for (size_t first = 0; first < count; first += (size_t)AT_ONCE * step) {
        _Alignas(16) float keys[AT_ONCE][AXES];
        _Alignas(16) uint32_t offsets[AT_ONCE][AXES];
        size_t taken = min_size(divide_up(count - first, step), AT_ONCE);
        for (size_t i = 0; i < taken; i++) {
            const rows box = rows_of(&aabbs[first + i * step]);
            NOT_UNROLLED
            for (int axis = 0; axis < AXES; axis++)
                keys[i][axis] = box.low[axis] + box.high[axis];
        }
        for (size_t i = 0; i < taken; i++)
            keys[i][SIZE_AXIS] = size_of(&aabbs[first + i * step]);
        for (size_t i = 0; i < taken; i++) {
            NOT_UNROLLED
            for (int axis = 0; axis < AXES; axis++)
                offsets[i][axis] = (uint32_t)((int32_t)min_f((keys[i][axis] - own.low[axis]) * own.scale[axis], last) *
                                                  (int32_t)sizeof filled->at[0] +
                                              columns[axis]);
        }
        for (size_t i = 0; i < taken; i++) {
            const rows box = rows_of(&aabbs[first + i * step]);
            UNROLLED
            for (int axis = 0; axis < AXES; axis++) {
                binned *bin = (binned *)((char *)filled + offsets[i][axis]);
                include_rows(&bin->box, &box);
                bin->count++;
            }
        }
    }
}

// A box and a count for each axis, laid out so that compilers work on all four at once.
typedef struct sides {
    _Alignas(16) float low[3][AXES], high[3][AXES];
    int32_t counts[AXES];
} sides;

ALWAYS_INLINE void add_bin(sides *restrict side, const sides *restrict bin, int leaf_shift, float *restrict costs) {
    NOT_UNROLLED
    for (int axis = 0; axis < AXES; axis++) {
        float lengths[3];
        UNROLLED
        for (int i = 0; i < 3; i++) {
            side->low[i][axis] = min_f(side->low[i][axis], bin->low[i][axis]);
            side->high[i][axis] = max_f(side->high[i][axis], bin->high[i][axis]);
            lengths[i] = side->high[i][axis] - side->low[i][axis];
        }
        side->counts[axis] += bin->counts[axis];
        // An empty side has an infinite area and no leaves, so its cost is NaN and is never the least.
        costs[axis] = (lengths[0] * lengths[1] + lengths[1] * lengths[2] + lengths[2] * lengths[0]) *
                      subtree_cost((side->counts[axis] + (1 << leaf_shift) - 1) >> leaf_shift);
    }
}

typedef struct split {
    uint32_t axis, bin; // The first bin of the right side, or 0 if none has two sides
} split;

static split cheapest_split(const bins *filled, uint32_t bin_count, int leaf_shift) {
    sides across[MOST_BINS];
    if (bin_count < 2)
        return (split){0, 0};
    for (uint32_t bin = 0; bin < bin_count; bin++) {
        UNROLLED
        for (int i = 0; i < 3 * AXES; i++) {
            across[bin].low[i / AXES][i % AXES] = filled->at[bin][i % AXES].box.low[i / AXES];
            across[bin].high[i / AXES][i % AXES] = filled->at[bin][i % AXES].box.high[i / AXES];
            across[bin].counts[i % AXES] = filled->at[bin][i % AXES].count;
        }
    }
    _Alignas(16) float below[MOST_BINS][AXES], above[AXES], least[AXES] = {INFINITY, INFINITY, INFINITY, INFINITY};
    uint32_t best_bins[AXES] = {0};
    sides side = across[0];
    memset(side.counts, 0, sizeof side.counts);
    for (uint32_t bin = 1; bin < bin_count; bin++)
        add_bin(&side, &across[bin - 1], leaf_shift, below[bin]);
    side = across[bin_count - 1];
    memset(side.counts, 0, sizeof side.counts);
    for (uint32_t bin = bin_count - 1; bin > 0; bin--) {
        add_bin(&side, &across[bin], leaf_shift, above);
        NOT_UNROLLED
        for (int axis = 0; axis < AXES; axis++) {
            float cost = below[bin][axis] + above[axis];
            best_bins[axis] ^= (best_bins[axis] ^ bin) & (0 - (uint32_t)(cost < least[axis]));
            least[axis] = min_f(cost, least[axis]);
        }
    }
    uint32_t best = 0;
    least[SIZE_AXIS] *= SIZE_SPLIT_PENALTY;
    for (uint32_t axis = 1; axis < AXES; axis++)
        best = least[axis] < least[best] ? axis : best;
    return (split){best, best_bins[best]};
}

// It does not branch on the data.
ALWAYS_INLINE uint32_t move_left(aabb *aabbs, uint32_t count, const bin_layout *layout, split chosen, bool by_size) {
    const float low = layout->low[chosen.axis], scale = layout->scale[chosen.axis], bound = (float)chosen.bin;
    aabb *left = aabbs;
    for (aabb *each = aabbs; each < aabbs + count; each++) {
        float key = by_size ? size_of(each) : each->min[chosen.axis] + each->max[chosen.axis];
        aabb moved = *each;
        *each = *left;
        *left = moved;
        left += (key - low) * scale < bound;
    }
    return (uint32_t)(left - aabbs);
}

halves vl_halve(aabb *aabbs, uint32_t count) {
    vl_partition(aabbs, count, 2);
    return (halves){{enclosing_rows(aabbs, count / 2), enclosing_rows(aabbs + count / 2, count - count / 2)},
                    {count / 2, count - count / 2}};
}

halves vl_split_objects(aabb *aabbs, uint32_t count, const rows *bounds, uint32_t leaf_shift, bool by_samples) {
    assert(count >= 2);
    const bin_layout layout = bins_over(bounds, count);
    uint32_t step = by_samples ? count / SAMPLES | 1 : 1;
    bins filled;
    fill_bins(aabbs, count, step, &layout, &filled);
    split best = cheapest_split(&filled, layout.count, step > 1 ? 0 : (int)leaf_shift);
    uint32_t left = !best.bin                ? 0
                    : best.axis == SIZE_AXIS ? move_left(aabbs, count, &layout, best, true)
                                             : move_left(aabbs, count, &layout, best, false);
    if (left == 0 || left == count)
        return vl_halve(aabbs, count);
    if (step > 1)
        return (halves){{enclosing_rows(aabbs, left), enclosing_rows(aabbs + left, count - left)},
                        {left, count - left}};
    halves made = {{no_rows, no_rows}, {left, count - left}};
    for (uint32_t bin = 0; bin < layout.count; bin++)
        include_rows(&made.bounds[bin >= best.bin], &filled.at[bin][best.axis].box);
    return made;
}
