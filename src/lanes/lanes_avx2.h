// Eight lanes in a register of AVX2 with FMA, through SIMDe. With AVX-512 they are the same, and the compiler has twice
// the registers, and eight lanes of doubles.
#ifndef VOLLEY_LANES_LANES_AVX2_H
#define VOLLEY_LANES_LANES_AVX2_H

#include <simde/x86/avx2.h>
#include <simde/x86/fma.h>

typedef simde__m256 lanes;

#define LANE_BITS simde_mm256_castps_si256
#define AS_LANES simde_mm256_castsi256_ps

LANES_OF_TWO(add, simde_mm256_add_ps(a, b))
LANES_OF_TWO(sub, simde_mm256_sub_ps(a, b))
LANES_OF_TWO(mul, simde_mm256_mul_ps(a, b))
LANES_OF_TWO(div, simde_mm256_div_ps(a, b))
LANES_OF_TWO(min, simde_mm256_min_ps(a, b))
LANES_OF_TWO(max, simde_mm256_max_ps(a, b))
LANES_OF_TWO(and, simde_mm256_and_ps(a, b))
LANES_OF_TWO(or, simde_mm256_or_ps(a, b))
LANES_OF_TWO(xor, simde_mm256_xor_ps(a, b))
LANES_OF_TWO(without, simde_mm256_andnot_ps(b, a))
LANES_OF_TWO(less, simde_mm256_cmp_ps(a, b, SIMDE_CMP_LT_OQ))
LANES_OF_TWO(at_most, simde_mm256_cmp_ps(a, b, SIMDE_CMP_LE_OQ))
LANES_OF_TWO(add_bits, AS_LANES(simde_mm256_add_epi32(LANE_BITS(a), LANE_BITS(b))))
LANES_OF_TWO(mul_bits, AS_LANES(simde_mm256_mullo_epi32(LANE_BITS(a), LANE_BITS(b))))
LANES_OF_TWO(min_bits, AS_LANES(simde_mm256_min_epi32(LANE_BITS(a), LANE_BITS(b))))
LANES_OF_TWO(max_bits, AS_LANES(simde_mm256_max_epi32(LANE_BITS(a), LANE_BITS(b))))
LANES_OF_TWO(less_bits, AS_LANES(simde_mm256_cmpgt_epi32(LANE_BITS(b), LANE_BITS(a))))
LANES_OF_TWO(same_bits, AS_LANES(simde_mm256_cmpeq_epi32(LANE_BITS(a), LANE_BITS(b))))
LANES_OF_TWO(join_halves, AS_LANES(simde_mm256_blend_epi16(LANE_BITS(b), LANE_BITS(a), 0x55)))
// Floats that are not negative compare as their bits do, and more of the processor's ports can do that.
LANES_OF_TWO(earlier, lane_min_bits(a, b))
LANES_OF_TWO(later, lane_max_bits(a, b))
LANES_OF_TWO(before, lane_less_bits(a, b))

OPERATION(lanes, lanes_of, (four low, four high), simde_mm256_insertf128_ps(simde_mm256_castps128_ps256(low), high, 1))
OPERATION(four, low_four, (lanes a), simde_mm256_castps256_ps128(a))
OPERATION(four, high_four, (lanes a), simde_mm256_extractf128_ps(a, 1))
OPERATION(lanes, splat, (float value), simde_mm256_set1_ps(value))
OPERATION(lanes, splat_bits, (uint32_t bits), AS_LANES(simde_mm256_set1_epi32((int)bits)))
OPERATION(lanes, lane_load, (const void *from), simde_mm256_loadu_ps(from))
ALWAYS_INLINE void lane_store(void *to, lanes a) {
    simde_mm256_storeu_ps(to, a);
}
LANES_OF_ONE(sqrt, simde_mm256_sqrt_ps(a))
LANES_OF_ONE(truncate, AS_LANES(simde_mm256_cvttps_epi32(a)))
LANES_OF_ONE(abs, lane_and(a, splat_bits(0x7fffffff)))
ALWAYS_INLINE lanes lane_shift_left(lanes a, int count) {
    return AS_LANES(simde_mm256_sll_epi32(LANE_BITS(a), simde_mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lanes lane_shift_right(lanes a, int count) {
    return AS_LANES(simde_mm256_srl_epi32(LANE_BITS(a), simde_mm_cvtsi32_si128(count)));
}
OPERATION(lanes, lane_add_product, (lanes sum, lanes a, lanes b), simde_mm256_fmadd_ps(a, b, sum))
OPERATION(lanes, lane_sub_product, (lanes sum, lanes a, lanes b), simde_mm256_fnmadd_ps(a, b, sum))
OPERATION(lanes, lane_select, (lanes where, lanes then, lanes otherwise), simde_mm256_blendv_ps(otherwise, then, where))
OPERATION(uint32_t, mask_bits, (lanes mask), (uint32_t)simde_mm256_movemask_ps(mask))
// One instruction finds the least of eight 16-bit numbers, in half the time that a tree of comparisons takes.
ALWAYS_INLINE uint32_t earliest_lane(lanes times) {
    const simde__m256i halves = simde_mm256_srai_epi32(LANE_BITS(times), 16);
    const simde__m128i packed =
        simde_mm_packs_epi32(simde_mm256_castsi256_si128(halves), simde_mm256_extracti128_si256(halves, 1));
    return (uint32_t)simde_mm_cvtsi128_si32(simde_mm_minpos_epu16(packed)) >> 16;
}
typedef lanes lane_order;
ALWAYS_INLINE lane_order order_of_chosen(size_t chosen) {
    return AS_LANES(simde_mm256_cvtepu8_epi32(simde_mm_loadl_epi64((const void *)vl_chosen_lanes[chosen])));
}
ALWAYS_INLINE void lane_store_in_order(void *to, lanes a, lane_order order) {
    lane_store(to, simde_mm256_permutevar8x32_ps(a, LANE_BITS(order)));
}
OPERATION(size_t, count_lanes, (size_t chosen), (size_t)_mm_popcnt_u64(chosen))

ALWAYS_INLINE void transpose_fours(lanes rows[4]) {
    lanes a = simde_mm256_unpacklo_ps(rows[0], rows[1]), b = simde_mm256_unpackhi_ps(rows[0], rows[1]);
    lanes c = simde_mm256_unpacklo_ps(rows[2], rows[3]), d = simde_mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = simde_mm256_shuffle_ps(a, c, 0x44);
    rows[1] = simde_mm256_shuffle_ps(a, c, 0xee);
    rows[2] = simde_mm256_shuffle_ps(b, d, 0x44);
    rows[3] = simde_mm256_shuffle_ps(b, d, 0xee);
}

#endif
