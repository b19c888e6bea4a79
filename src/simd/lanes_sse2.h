// Lanes for SSE2, through SIMDe, which also maps them to WebAssembly's.
#ifndef VOLLEY_SIMD_LANES_SSE2_H
#define VOLLEY_SIMD_LANES_SSE2_H

#include <simde/x86/sse4.1.h>

#define LANES 4
#define FOR_THIS_ISA(name) vl_sse2_##name
#define KERNEL_ISA VOLLEY_ISA_SSE2

typedef simde__m128 lanes;
typedef simde__m128 lane_mask;

ALWAYS_INLINE lanes splat(float value) {
    return simde_mm_set1_ps(value);
}
ALWAYS_INLINE lanes splat_bits(uint32_t bits) {
    return simde_mm_castsi128_ps(simde_mm_set1_epi32((int)bits));
}
ALWAYS_INLINE lanes lane_load(const void *from) {
    return simde_mm_loadu_ps(from);
}
ALWAYS_INLINE void lane_store(void *to, lanes a) {
    simde_mm_storeu_ps(to, a);
}
ALWAYS_INLINE float lane_first(lanes a) {
    return simde_mm_cvtss_f32(a);
}
ALWAYS_INLINE lanes lane_add(lanes a, lanes b) {
    return simde_mm_add_ps(a, b);
}
ALWAYS_INLINE lanes lane_add_bits(lanes a, lanes b) {
    return simde_mm_castsi128_ps(simde_mm_add_epi32(simde_mm_castps_si128(a), simde_mm_castps_si128(b)));
}
ALWAYS_INLINE lanes lane_mul_bits(lanes a, lanes b) {
    return simde_mm_castsi128_ps(simde_mm_mullo_epi32(simde_mm_castps_si128(a), simde_mm_castps_si128(b)));
}
ALWAYS_INLINE lanes lane_shift_left(lanes a, int count) {
    return simde_mm_castsi128_ps(simde_mm_sll_epi32(simde_mm_castps_si128(a), simde_mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lanes lane_shift_right(lanes a, int count) {
    return simde_mm_castsi128_ps(simde_mm_srl_epi32(simde_mm_castps_si128(a), simde_mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lane_mask lane_less_bits(lanes a, lanes b) {
    return simde_mm_castsi128_ps(simde_mm_cmpgt_epi32(simde_mm_castps_si128(b), simde_mm_castps_si128(a)));
}
ALWAYS_INLINE lane_mask lane_same_bits(lanes a, lanes b) {
    return simde_mm_castsi128_ps(simde_mm_cmpeq_epi32(simde_mm_castps_si128(a), simde_mm_castps_si128(b)));
}
ALWAYS_INLINE lanes lane_sub(lanes a, lanes b) {
    return simde_mm_sub_ps(a, b);
}
ALWAYS_INLINE lanes lane_mul(lanes a, lanes b) {
    return simde_mm_mul_ps(a, b);
}
ALWAYS_INLINE lanes lane_div(lanes a, lanes b) {
    return simde_mm_div_ps(a, b);
}
ALWAYS_INLINE lanes lane_sqrt(lanes a) {
    return simde_mm_sqrt_ps(a);
}
ALWAYS_INLINE lanes lane_add_product(lanes sum, lanes a, lanes b) {
    return lane_add(sum, lane_mul(a, b));
}
ALWAYS_INLINE lanes lane_sub_product(lanes sum, lanes a, lanes b) {
    return lane_sub(sum, lane_mul(a, b));
}
ALWAYS_INLINE lanes lane_min(lanes a, lanes b) {
    return simde_mm_min_ps(a, b);
}
ALWAYS_INLINE lanes lane_max(lanes a, lanes b) {
    return simde_mm_max_ps(a, b);
}
ALWAYS_INLINE lanes lane_and(lanes a, lanes b) {
    return simde_mm_and_ps(a, b);
}
ALWAYS_INLINE lanes lane_or(lanes a, lanes b) {
    return simde_mm_or_ps(a, b);
}
ALWAYS_INLINE lanes lane_xor(lanes a, lanes b) {
    return simde_mm_xor_ps(a, b);
}
ALWAYS_INLINE lanes lane_abs(lanes a) {
    return lane_and(a, splat_bits(0x7fffffff));
}
ALWAYS_INLINE lanes lane_max_abs(lanes a, lanes b) {
    return lane_max(lane_abs(a), lane_abs(b));
}
ALWAYS_INLINE lane_mask lane_less(lanes a, lanes b) {
    return simde_mm_cmplt_ps(a, b);
}
ALWAYS_INLINE lane_mask lane_at_most(lanes a, lanes b) {
    return simde_mm_cmple_ps(a, b);
}
ALWAYS_INLINE lane_mask lane_disjoint(lanes a, lanes b) {
    return simde_mm_castsi128_ps(simde_mm_cmpeq_epi32(simde_mm_castps_si128(lane_and(a, b)), simde_mm_setzero_si128()));
}
ALWAYS_INLINE lane_mask mask_and(lane_mask a, lane_mask b) {
    return lane_and(a, b);
}
ALWAYS_INLINE lane_mask mask_or(lane_mask a, lane_mask b) {
    return lane_or(a, b);
}
ALWAYS_INLINE lane_mask mask_without(lane_mask a, lane_mask b) {
    return simde_mm_andnot_ps(b, a);
}
ALWAYS_INLINE uint32_t mask_bits(lane_mask a) {
    return (uint32_t)simde_mm_movemask_ps(a);
}
ALWAYS_INLINE lanes lane_where(lane_mask where, lanes then) {
    return lane_and(where, then);
}
ALWAYS_INLINE lanes lane_select(lane_mask where, lanes then, lanes otherwise) {
    return lane_or(lane_and(where, then), mask_without(otherwise, where));
}

// SSE2 has no instruction for it, so the counts of all sixteen sets stand in one word.
ALWAYS_INLINE uint32_t count_lanes(uint32_t bits) {
    return (uint32_t)(0x4332322132212110u >> (4 * bits)) & 7;
}

ALWAYS_INLINE lanes lane_least(lanes a) {
    a = lane_min(a, simde_mm_shuffle_ps(a, a, 0x4e));
    return lane_min(a, simde_mm_shuffle_ps(a, a, 0xb1));
}

// SSE2 cannot shuffle by a variable either.
ALWAYS_INLINE void lane_store_chosen(void *to, lanes a, uint32_t bits) {
    uint32_t values[LANES], kept = 0;
    lane_store(values, a);
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++) {
        memcpy((uint32_t *)to + kept, &values[lane], sizeof *values);
        kept += bits >> lane & 1;
    }
}

ALWAYS_INLINE void transpose_quads(lanes rows[4]) {
    SIMDE_MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
}
ALWAYS_INLINE lanes load_quads(const void *from, size_t offset) {
    return lane_load(address_at(from, 0, offset));
}

ALWAYS_INLINE void store_quads(const void *to, size_t offset, lanes quads) {
    lane_store(address_at(to, 0, offset), quads);
}

#endif
