// Four floats in a register of SSE2, through SIMDe, which also maps them to WebAssembly and to plain C.
#ifndef VOLLEY_LANES_FOUR_SSE2_H
#define VOLLEY_LANES_FOUR_SSE2_H

#include <simde/x86/fma.h>
#include <simde/x86/sse4.1.h>

typedef simde__m128 four;

#define AS_BITS simde_mm_castps_si128
#define AS_FOUR simde_mm_castsi128_ps

FOUR_OF_TWO(add, simde_mm_add_ps(a, b))
FOUR_OF_TWO(sub, simde_mm_sub_ps(a, b))
FOUR_OF_TWO(mul, simde_mm_mul_ps(a, b))
FOUR_OF_TWO(div, simde_mm_div_ps(a, b))
FOUR_OF_TWO(min, simde_mm_min_ps(a, b))
FOUR_OF_TWO(max, simde_mm_max_ps(a, b))
FOUR_OF_TWO(and, simde_mm_and_ps(a, b))
FOUR_OF_TWO(or, simde_mm_or_ps(a, b))
FOUR_OF_TWO(xor, simde_mm_xor_ps(a, b))
FOUR_OF_TWO(without, simde_mm_andnot_ps(b, a))
FOUR_OF_TWO(less, simde_mm_cmplt_ps(a, b))
FOUR_OF_TWO(at_most, simde_mm_cmple_ps(a, b))
FOUR_OF_TWO(add_bits, AS_FOUR(simde_mm_add_epi32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(mul_bits, AS_FOUR(simde_mm_mullo_epi32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(min_bits, AS_FOUR(simde_mm_min_epi32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(max_bits, AS_FOUR(simde_mm_max_epi32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(less_bits, AS_FOUR(simde_mm_cmpgt_epi32(AS_BITS(b), AS_BITS(a))))
FOUR_OF_TWO(same_bits, AS_FOUR(simde_mm_cmpeq_epi32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(join_halves, four_or(four_and(a, AS_FOUR(simde_mm_set1_epi32(0xffff))), b))
FOUR_OF_ONE(sqrt, simde_mm_sqrt_ps(a))
FOUR_OF_ONE(abs, four_without(a, simde_mm_set1_ps(-0.0f)))
FOUR_OF_ONE(truncate, AS_FOUR(simde_mm_cvttps_epi32(a)))
FOUR_OF_ONE(swap_pairs, simde_mm_shuffle_ps(a, a, 0x4e))
FOUR_OF_ONE(rotate, simde_mm_shuffle_ps(a, a, 0x39))

OPERATION(four, four_splat, (float value), simde_mm_set1_ps(value))
OPERATION(four, four_splat_bits, (uint32_t bits), AS_FOUR(simde_mm_set1_epi32((int)bits)))
OPERATION(four, four_of, (float a, float b, float c, float d), simde_mm_setr_ps(a, b, c, d))
OPERATION(four, four_of_words, (uint64_t low, uint64_t high), AS_FOUR(simde_mm_set_epi64x((int64_t)high, (int64_t)low)))
OPERATION(four, four_load, (const void *from), AS_FOUR(simde_mm_loadu_si128(from)))
ALWAYS_INLINE void four_store(void *to, four a) {
    simde_mm_storeu_ps(to, a);
}
OPERATION(uint32_t, four_first_bits, (four a), (uint32_t)simde_mm_cvtsi128_si32(AS_BITS(a)))
ALWAYS_INLINE four four_shift_left(four a, int count) {
    return AS_FOUR(simde_mm_sll_epi32(AS_BITS(a), simde_mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE four four_shift_right(four a, int count) {
    return AS_FOUR(simde_mm_srl_epi32(AS_BITS(a), simde_mm_cvtsi32_si128(count)));
}
OPERATION(four, four_add_product, (four sum, four a, four b), simde_mm_fmadd_ps(a, b, sum))
OPERATION(four, four_sub_product, (four sum, four a, four b), simde_mm_fnmadd_ps(a, b, sum))
ALWAYS_INLINE four four_select(four where, four then, four otherwise) {
    return four_or(four_and(where, then), four_without(otherwise, where));
}
OPERATION(uint32_t, four_mask_bits, (four mask), (uint32_t)simde_mm_movemask_ps(mask))
OPERATION(uint32_t, eight_mask_bits, (four low, four high), four_mask_bits(low) | four_mask_bits(high) << 4)
ALWAYS_INLINE four four_least_bits(four a) {
    a = four_min_bits(a, four_swap_pairs(a));
    return four_min_bits(a, four_rotate(a));
}
ALWAYS_INLINE void four_transpose(four *a, four *b, four *c, four *d) {
    SIMDE_MM_TRANSPOSE4_PS(*a, *b, *c, *d);
}

#ifndef VOLLEY_WIDE_LANES
// SSE2 cannot shuffle by a variable.
typedef size_t lane_order;
OPERATION(lane_order, order_of_chosen, (size_t chosen), chosen)
ALWAYS_INLINE void eight_store_chosen(void *to, four low, four high, lane_order chosen) {
    uint32_t values[8];
    four_store(values, low);
    four_store(values + 4, high);
    UNROLLED
    for (uint32_t lane = 0; lane < 8; lane++)
        memcpy((uint32_t *)to + lane, &values[vl_chosen_lanes[chosen][lane] % 8], sizeof *values);
}
#endif

#endif
