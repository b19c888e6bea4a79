// Parts boxes in two by the surface area heuristic, over bins (Wald, 2007). A split by centres would drag a huge box
// down among small ones, so size is a fourth axis to split along.
#include "bvh/partition.h"
#include "bvh/split.h"

enum { AXES = 4, MOST_BINS = 32, SAMPLES = 64 };

// The halves of a split by size overlap, and go on doing so in all the nodes below.
#define SIZE_SPLIT_PENALTY 1.3f

// Twice the box's centre, and then the sum of its sides.
ALWAYS_INLINE four keys_of(box4 box) {
    four size = four_sum(four_sub(box.high, box.low));
    return four_add(four_add(box.low, box.high), four_xor(size, four_point(size)));
}

// A key's bin is (key - low) * scale.
typedef struct bin_layout {
    four low, scale;
    uint32_t count;
} bin_layout;

static bin_layout lay_out_bins(const aabb *aabbs, uint32_t count, uint32_t step) {
    box4 keys = empty_box4();
    for (size_t i = 0; i < count; i += step) {
        four own = keys_of(box4_of(&aabbs[i]));
        keys = box4_union(keys, (box4){own, own});
    }
    uint32_t bins = (uint32_t)min_size(4 + count / step / 6, MOST_BINS);
    four spread = four_max(four_sub(keys.high, keys.low), four_splat(1e-30f));
    return (bin_layout){keys.low, four_div(four_splat((float)bins - 0.01f), spread), bins};
}

typedef struct bins {
    box4 at[MOST_BINS][AXES];
    float counts[MOST_BINS][AXES];
} bins;

static void fill_bins(const aabb *aabbs, uint32_t count, uint32_t step, const bin_layout *layout, bins *filled) {
    for (uint32_t bin = 0; bin < layout->count; bin++) {
        UNROLLED
        for (int axis = 0; axis < AXES; axis++)
            filled->at[bin][axis] = empty_box4();
        four_store(filled->counts[bin], four_splat(0));
    }
    const four low = layout->low, scale = layout->scale;
    for (size_t i = 0; i < count; i += step) {
        const box4 box = box4_of(&aabbs[i]);
        uint32_t places[AXES];
        four_store(places, four_truncate(four_mul(four_sub(keys_of(box), low), scale)));
        UNROLLED
        for (size_t axis = 0; axis < AXES; axis++) {
            assert(places[axis] < layout->count);
            filled->at[places[axis]][axis] = box4_union(filled->at[places[axis]][axis], box);
            filled->counts[places[axis]][axis] += 1;
        }
    }
}

// A box and a count for each of the four axes, which are across the lanes.
typedef struct sides {
    four low[4], high[4], counts;
} sides;

// An empty side has an infinite area and no boxes, so its cost is NaN and is never the least.
ALWAYS_INLINE four add_bin(sides *side, const sides *bin) {
    four lengths[3];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        side->low[i] = four_min(side->low[i], bin->low[i]);
        side->high[i] = four_max(side->high[i], bin->high[i]);
        lengths[i] = four_sub(side->high[i], side->low[i]);
    }
    side->counts = four_add(side->counts, bin->counts);
    return four_mul(four_add_product(four_mul(lengths[0], lengths[1]), lengths[2], four_add(lengths[0], lengths[1])),
                    side->counts);
}

typedef struct split {
    uint32_t axis, bin; // The first bin of the right side, or 0 if none has two sides
} split;

static split cheapest_split(const bins *filled, uint32_t bin_count, four weights) {
    const four far = four_splat(INFINITY), back = four_splat(-INFINITY);
    const sides none = {{far, far, far}, {back, back, back}, four_splat(0)};
    sides across[MOST_BINS], side = none;
    four below[MOST_BINS];
    for (uint32_t bin = 0; bin < bin_count; bin++) {
        sides own = {.counts = four_load(filled->counts[bin])};
        UNROLLED
        for (int axis = 0; axis < AXES; axis++) {
            own.low[axis] = four_mul(filled->at[bin][axis].low, weights);
            own.high[axis] = four_mul(filled->at[bin][axis].high, weights);
        }
        four_transpose(&own.low[0], &own.low[1], &own.low[2], &own.low[3]);
        four_transpose(&own.high[0], &own.high[1], &own.high[2], &own.high[3]);
        across[bin] = own;
        below[bin] = add_bin(&side, &own);
    }
    four least = far, best_bins = four_splat_bits(0);
    side = none;
    for (uint32_t bin = bin_count - 1; bin > 0; bin--) {
        four cost = four_add(add_bin(&side, &across[bin]), below[bin - 1]), better = four_less(cost, least);
        best_bins = four_select(better, four_splat_bits(bin), best_bins);
        least = four_select(better, cost, least);
    }
    uint32_t chosen[AXES];
    four_store(chosen, best_bins);
    least = four_mul(least, four_of(-1, -1, -1, -SIZE_SPLIT_PENALTY));
    uint32_t axis = lowest_bit(four_mask_bits(four_at_most(four_most(least), least)) | 1u << (AXES - 1));
    return (split){axis, chosen[axis]};
}

// It does not branch on the data.
static uint32_t move_left(aabb *aabbs, uint32_t count, const bin_layout *layout, split chosen) {
    const four low = layout->low, scale = layout->scale, bound = four_splat((float)chosen.bin);
    aabb *left = aabbs;
    for (aabb *each = aabbs; each < aabbs + count; each++) {
        four bins = four_mul(four_sub(keys_of(box4_of(each)), low), scale);
        aabb moved = *each;
        *each = *left;
        *left = moved;
        left += four_mask_bits(four_less(bins, bound)) >> chosen.axis & 1;
    }
    return (uint32_t)(left - aabbs);
}

static halves halves_at(const aabb *aabbs, uint32_t count, uint32_t left) {
    return (halves){{enclose_aabbs(aabbs, left), enclose_aabbs(aabbs + left, count - left)}, {left, count - left}};
}

halves vl_halve(aabb *aabbs, uint32_t count) {
    vl_partition(aabbs, count, 2);
    return halves_at(aabbs, count, count / 2);
}

halves vl_split_objects(aabb *aabbs, uint32_t count, four weights, bool by_samples) {
    assert(count >= 2);
    if (count == 2)
        return halves_at(aabbs, 2, 1);
    const uint32_t step = by_samples ? count / SAMPLES | 1 : 1;
    const bin_layout layout = lay_out_bins(aabbs, count, step);
    bins filled;
    fill_bins(aabbs, count, step, &layout, &filled);
    const split best = cheapest_split(&filled, layout.count, weights);
    if (!best.bin)
        return vl_halve(aabbs, count);
    const uint32_t left = move_left(aabbs, count, &layout, best);
    assert(left > 0 && left < count);
    if (step > 1 || count <= layout.count)
        return halves_at(aabbs, count, left);
    halves made = {{empty_box4(), empty_box4()}, {left, count - left}};
    for (uint32_t bin = 0; bin < layout.count; bin++)
        made.bounds[bin >= best.bin] = box4_union(made.bounds[bin >= best.bin], filled.at[bin][best.axis]);
    return made;
}
