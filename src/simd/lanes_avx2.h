// Lanes for AVX2 with FMA, through SIMDe.
#ifndef VOLLEY_SIMD_LANES_AVX2_H
#define VOLLEY_SIMD_LANES_AVX2_H

#include <simde/x86/avx2.h>
#include <simde/x86/fma.h>

#define LANES 8
#define FOR_THIS_ISA(name) vl_avx2_##name
#define KERNEL_ISA VOLLEY_ISA_AVX2

typedef simde__m256 lanes;
typedef simde__m256 lane_mask;

ALWAYS_INLINE lanes splat(float value) {
    return simde_mm256_set1_ps(value);
}
ALWAYS_INLINE lanes splat_bits(uint32_t bits) {
    return simde_mm256_castsi256_ps(simde_mm256_set1_epi32((int)bits));
}
ALWAYS_INLINE lanes lane_load(const void *from) {
    return simde_mm256_loadu_ps(from);
}
ALWAYS_INLINE void lane_store(void *to, lanes a) {
    simde_mm256_storeu_ps(to, a);
}
ALWAYS_INLINE float lane_first(lanes a) {
    return simde_mm_cvtss_f32(simde_mm256_castps256_ps128(a));
}
ALWAYS_INLINE lanes lane_add(lanes a, lanes b) {
    return simde_mm256_add_ps(a, b);
}
ALWAYS_INLINE lanes lane_add_bits(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(simde_mm256_add_epi32(simde_mm256_castps_si256(a), simde_mm256_castps_si256(b)));
}
ALWAYS_INLINE lanes lane_mul_bits(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(simde_mm256_mullo_epi32(simde_mm256_castps_si256(a), simde_mm256_castps_si256(b)));
}
ALWAYS_INLINE lanes lane_shift_left(lanes a, int count) {
    return simde_mm256_castsi256_ps(simde_mm256_sll_epi32(simde_mm256_castps_si256(a), simde_mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lanes lane_shift_right(lanes a, int count) {
    return simde_mm256_castsi256_ps(simde_mm256_srl_epi32(simde_mm256_castps_si256(a), simde_mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lane_mask lane_less_bits(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(simde_mm256_cmpgt_epi32(simde_mm256_castps_si256(b), simde_mm256_castps_si256(a)));
}
ALWAYS_INLINE lane_mask lane_same_bits(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(simde_mm256_cmpeq_epi32(simde_mm256_castps_si256(a), simde_mm256_castps_si256(b)));
}
ALWAYS_INLINE lanes lane_sub(lanes a, lanes b) {
    return simde_mm256_sub_ps(a, b);
}
ALWAYS_INLINE lanes lane_mul(lanes a, lanes b) {
    return simde_mm256_mul_ps(a, b);
}
ALWAYS_INLINE lanes lane_div(lanes a, lanes b) {
    return simde_mm256_div_ps(a, b);
}
ALWAYS_INLINE lanes lane_sqrt(lanes a) {
    return simde_mm256_sqrt_ps(a);
}
ALWAYS_INLINE lanes lane_add_product(lanes sum, lanes a, lanes b) {
    return simde_mm256_fmadd_ps(a, b, sum);
}
ALWAYS_INLINE lanes lane_sub_product(lanes sum, lanes a, lanes b) {
    return simde_mm256_fnmadd_ps(a, b, sum);
}
ALWAYS_INLINE lanes lane_min(lanes a, lanes b) {
    return simde_mm256_min_ps(a, b);
}
ALWAYS_INLINE lanes lane_max(lanes a, lanes b) {
    return simde_mm256_max_ps(a, b);
}
// Floats that are not negative compare as their bits do, and that takes a quarter of the time.
ALWAYS_INLINE lanes lane_later(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(simde_mm256_max_epi32(simde_mm256_castps_si256(a), simde_mm256_castps_si256(b)));
}
ALWAYS_INLINE lanes lane_earlier(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(simde_mm256_min_epi32(simde_mm256_castps_si256(a), simde_mm256_castps_si256(b)));
}
ALWAYS_INLINE lane_mask lane_after(lanes a, lanes b) {
    return lane_less_bits(b, a);
}
ALWAYS_INLINE lanes lane_and(lanes a, lanes b) {
    return simde_mm256_and_ps(a, b);
}
ALWAYS_INLINE lanes lane_or(lanes a, lanes b) {
    return simde_mm256_or_ps(a, b);
}
ALWAYS_INLINE lanes lane_xor(lanes a, lanes b) {
    return simde_mm256_xor_ps(a, b);
}
ALWAYS_INLINE lanes lane_abs(lanes a) {
    return lane_and(a, splat_bits(0x7fffffff));
}
ALWAYS_INLINE lanes lane_max_abs(lanes a, lanes b) {
    return lane_max(lane_abs(a), lane_abs(b));
}
ALWAYS_INLINE lane_mask lane_less(lanes a, lanes b) {
    return simde_mm256_cmp_ps(a, b, SIMDE_CMP_LT_OQ);
}
ALWAYS_INLINE lane_mask lane_at_most(lanes a, lanes b) {
    return simde_mm256_cmp_ps(a, b, SIMDE_CMP_LE_OQ);
}
ALWAYS_INLINE lane_mask lane_disjoint(lanes a, lanes b) {
    return simde_mm256_castsi256_ps(
        simde_mm256_cmpeq_epi32(simde_mm256_castps_si256(lane_and(a, b)), simde_mm256_setzero_si256()));
}
ALWAYS_INLINE lane_mask mask_and(lane_mask a, lane_mask b) {
    return lane_and(a, b);
}
ALWAYS_INLINE lane_mask mask_or(lane_mask a, lane_mask b) {
    return lane_or(a, b);
}
ALWAYS_INLINE lane_mask mask_without(lane_mask a, lane_mask b) {
    return simde_mm256_andnot_ps(b, a);
}
ALWAYS_INLINE uint32_t mask_bits(lane_mask a) {
    return (uint32_t)simde_mm256_movemask_ps(a);
}
ALWAYS_INLINE lanes lane_where(lane_mask where, lanes then) {
    return lane_and(where, then);
}
ALWAYS_INLINE lanes lane_select(lane_mask where, lanes then, lanes otherwise) {
    return simde_mm256_blendv_ps(otherwise, then, where);
}
ALWAYS_INLINE uint32_t count_lanes(uint32_t bits) {
    return (uint32_t)_mm_popcnt_u32(bits);
}

ALWAYS_INLINE lanes lane_least(lanes a) {
    a = lane_min(a, simde_mm256_permute2f128_ps(a, a, 1));
    a = lane_min(a, simde_mm256_shuffle_ps(a, a, 0x4e));
    return lane_min(a, simde_mm256_shuffle_ps(a, a, 0xb1));
}

// For each set of lanes, their numbers in order, a byte each: from the top lane down, a chosen one is shifted in.
#define SHIFT_IN(order, set, lane) ((order) * (1 + 255 * (((set) >> (lane)) & 1u)) + (lane) * (((set) >> (lane)) & 1u))
#define ORDER_1(set)                                                                                                   \
    SHIFT_IN(SHIFT_IN(SHIFT_IN(SHIFT_IN(SHIFT_IN(SHIFT_IN(SHIFT_IN(SHIFT_IN(0ull, set, 7ull), set, 6ull), set, 5ull),  \
                                                 set, 4ull),                                                           \
                                        set, 3ull),                                                                    \
                               set, 2ull),                                                                             \
                      set, 1ull),                                                                                      \
             set, 0ull)
#define ORDER_4(set) ORDER_1(set), ORDER_1((set) + 1), ORDER_1((set) + 2), ORDER_1((set) + 3)
#define ORDER_16(set) ORDER_4(set), ORDER_4((set) + 4), ORDER_4((set) + 8), ORDER_4((set) + 12)
#define ORDER_64(set) ORDER_16(set), ORDER_16((set) + 16), ORDER_16((set) + 32), ORDER_16((set) + 48)
static const uint64_t chosen_order[256] = {ORDER_64(0u), ORDER_64(64u), ORDER_64(128u), ORDER_64(192u)};

ALWAYS_INLINE void lane_store_chosen(void *to, lanes a, uint32_t bits) {
    simde__m256i order = simde_mm256_cvtepu8_epi32(simde_mm_loadl_epi64((const simde__m128i *)&chosen_order[bits]));
    lane_store(to, simde_mm256_permutevar8x32_ps(a, order));
}

ALWAYS_INLINE void transpose_quads(lanes rows[4]) {
    lanes a = simde_mm256_unpacklo_ps(rows[0], rows[1]), b = simde_mm256_unpackhi_ps(rows[0], rows[1]);
    lanes c = simde_mm256_unpacklo_ps(rows[2], rows[3]), d = simde_mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = simde_mm256_shuffle_ps(a, c, 0x44);
    rows[1] = simde_mm256_shuffle_ps(a, c, 0xee);
    rows[2] = simde_mm256_shuffle_ps(b, d, 0x44);
    rows[3] = simde_mm256_shuffle_ps(b, d, 0xee);
}

ALWAYS_INLINE lanes load_quads(const void *from, size_t offset) {
    return simde_mm256_insertf128_ps(simde_mm256_castps128_ps256(simde_mm_loadu_ps(address_at(from, 0, offset))),
                                     simde_mm_loadu_ps(address_at(from, 4, offset)), 1);
}

ALWAYS_INLINE void store_quads(const void *to, size_t offset, lanes quads) {
    simde_mm_storeu_ps(address_at(to, 0, offset), simde_mm256_castps256_ps128(quads));
    simde_mm_storeu_ps(address_at(to, 4, offset), simde_mm256_extractf128_ps(quads, 1));
}

#endif
