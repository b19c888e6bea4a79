// Eight lanes as two registers of four, for SSE2 and NEON.
#ifndef VOLLEY_LANES_LANES_PAIRS_H
#define VOLLEY_LANES_LANES_PAIRS_H

typedef struct lanes {
    four low, high;
} lanes;

#define PAIRED(name, half) LANES_OF_TWO(name, lanes_of(four_##half(a.low, b.low), four_##half(a.high, b.high)))

ALWAYS_INLINE lanes lanes_of(four low, four high) {
    return (lanes){low, high};
}
OPERATION(four, low_four, (lanes a), a.low)
OPERATION(four, high_four, (lanes a), a.high)

PAIRED(add, add)
PAIRED(sub, sub)
PAIRED(mul, mul)
PAIRED(div, div)
PAIRED(min, min)
PAIRED(max, max)
PAIRED(earlier, min)
PAIRED(later, max)
PAIRED(before, less)
PAIRED(and, and)
PAIRED(or, or)
PAIRED(xor, xor)
PAIRED(without, without)
PAIRED(less, less)
PAIRED(at_most, at_most)
PAIRED(add_bits, add_bits)
PAIRED(mul_bits, mul_bits)
PAIRED(min_bits, min_bits)
PAIRED(max_bits, max_bits)
PAIRED(less_bits, less_bits)
PAIRED(same_bits, same_bits)
PAIRED(join_halves, join_halves)

OPERATION(lanes, splat, (float value), lanes_of(four_splat(value), four_splat(value)))
OPERATION(lanes, splat_bits, (uint32_t bits), lanes_of(four_splat_bits(bits), four_splat_bits(bits)))
OPERATION(lanes, lane_load, (const void *from), lanes_of(four_load(from), four_load((const char *)from + sizeof(four))))
ALWAYS_INLINE void lane_store(void *to, lanes a) {
    four_store(to, a.low);
    four_store((char *)to + sizeof(four), a.high);
}
LANES_OF_ONE(sqrt, lanes_of(four_sqrt(a.low), four_sqrt(a.high)))
LANES_OF_ONE(truncate, lanes_of(four_truncate(a.low), four_truncate(a.high)))
LANES_OF_ONE(abs, lanes_of(four_abs(a.low), four_abs(a.high)))
ALWAYS_INLINE lanes lane_shift_left(lanes a, int count) {
    return lanes_of(four_shift_left(a.low, count), four_shift_left(a.high, count));
}
ALWAYS_INLINE lanes lane_shift_right(lanes a, int count) {
    return lanes_of(four_shift_right(a.low, count), four_shift_right(a.high, count));
}
ALWAYS_INLINE lanes lane_add_product(lanes sum, lanes a, lanes b) {
    return lanes_of(four_add_product(sum.low, a.low, b.low), four_add_product(sum.high, a.high, b.high));
}
ALWAYS_INLINE lanes lane_sub_product(lanes sum, lanes a, lanes b) {
    return lanes_of(four_sub_product(sum.low, a.low, b.low), four_sub_product(sum.high, a.high, b.high));
}
ALWAYS_INLINE lanes lane_select(lanes where, lanes then, lanes otherwise) {
    return lanes_of(four_select(where.low, then.low, otherwise.low),
                    four_select(where.high, then.high, otherwise.high));
}
OPERATION(uint32_t, mask_bits, (lanes mask), eight_mask_bits(mask.low, mask.high))
ALWAYS_INLINE uint32_t earliest_lane(lanes times) {
    static const uint32_t numbers[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    const lanes keys = lane_or(lane_and(times, splat_bits(INT32_MAX - (LANES - 1))), lane_load(numbers));
    return four_first_bits(four_least_bits(four_min_bits(keys.low, keys.high))) % LANES;
}
ALWAYS_INLINE void lane_store_in_order(void *to, lanes a, lane_order order) {
    eight_store_chosen(to, a.low, a.high, order);
}
ALWAYS_INLINE void transpose_fours(lanes rows[4]) {
    four_transpose(&rows[0].low, &rows[1].low, &rows[2].low, &rows[3].low);
    four_transpose(&rows[0].high, &rows[1].high, &rows[2].high, &rows[3].high);
}

// A look-up is quicker than counting, which SSE2 cannot do, and NEON does only in its own registers.
ALWAYS_INLINE size_t count_lanes(size_t chosen) {
#define COUNTS_2(n) n, (n) + 1, (n) + 1, (n) + 2
#define COUNTS_4(n) COUNTS_2(n), COUNTS_2((n) + 1), COUNTS_2((n) + 1), COUNTS_2((n) + 2)
#define COUNTS_6(n) COUNTS_4(n), COUNTS_4((n) + 1), COUNTS_4((n) + 1), COUNTS_4((n) + 2)
    static const uint8_t counts[256] = {COUNTS_6(0), COUNTS_6(1), COUNTS_6(1), COUNTS_6(2)};
    return counts[chosen];
}

#endif
