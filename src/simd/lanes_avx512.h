// Lanes for AVX-512. SIMDe lacks several of these, so they are the native intrinsics.
#ifndef VOLLEY_SIMD_LANES_AVX512_H
#define VOLLEY_SIMD_LANES_AVX512_H

#include <immintrin.h>

#define LANES 16
#define FOR_THIS_ISA(name) vl_avx512_##name
#define KERNEL_ISA VOLLEY_ISA_AVX512

typedef __m512 lanes;
typedef __mmask16 lane_mask;

ALWAYS_INLINE lanes splat(float value) {
    return _mm512_set1_ps(value);
}
ALWAYS_INLINE lanes splat_bits(uint32_t bits) {
    return _mm512_castsi512_ps(_mm512_set1_epi32((int)bits));
}
ALWAYS_INLINE lanes lane_load(const void *from) {
    return _mm512_loadu_ps(from);
}
ALWAYS_INLINE lanes load_for_quads(const void *numbers, uint32_t first) {
    (void)first;
    return _mm512_broadcast_f32x8(_mm256_loadu_ps(numbers));
}
ALWAYS_INLINE void lane_store(void *to, lanes a) {
    _mm512_storeu_ps(to, a);
}
ALWAYS_INLINE float lane_first(lanes a) {
    return _mm512_cvtss_f32(a);
}
ALWAYS_INLINE lanes lane_add(lanes a, lanes b) {
    return _mm512_add_ps(a, b);
}
ALWAYS_INLINE lanes lane_add_bits(lanes a, lanes b) {
    return _mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)));
}
ALWAYS_INLINE lanes lane_mul_bits(lanes a, lanes b) {
    return _mm512_castsi512_ps(_mm512_mullo_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)));
}
ALWAYS_INLINE lanes lane_shift_left(lanes a, int count) {
    return _mm512_castsi512_ps(_mm512_sll_epi32(_mm512_castps_si512(a), _mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lanes lane_shift_right(lanes a, int count) {
    return _mm512_castsi512_ps(_mm512_srl_epi32(_mm512_castps_si512(a), _mm_cvtsi32_si128(count)));
}
ALWAYS_INLINE lane_mask lane_less_bits(lanes a, lanes b) {
    return _mm512_cmplt_epi32_mask(_mm512_castps_si512(a), _mm512_castps_si512(b));
}
ALWAYS_INLINE lane_mask lane_same_bits(lanes a, lanes b) {
    return _mm512_cmpeq_epi32_mask(_mm512_castps_si512(a), _mm512_castps_si512(b));
}
ALWAYS_INLINE lanes lane_sub(lanes a, lanes b) {
    return _mm512_sub_ps(a, b);
}
ALWAYS_INLINE lanes lane_mul(lanes a, lanes b) {
    return _mm512_mul_ps(a, b);
}
ALWAYS_INLINE lanes lane_div(lanes a, lanes b) {
    return _mm512_div_ps(a, b);
}
ALWAYS_INLINE lanes lane_sqrt(lanes a) {
    return _mm512_sqrt_ps(a);
}
ALWAYS_INLINE lanes lane_add_product(lanes sum, lanes a, lanes b) {
    return _mm512_fmadd_ps(a, b, sum);
}
ALWAYS_INLINE lanes lane_sub_product(lanes sum, lanes a, lanes b) {
    return _mm512_fnmadd_ps(a, b, sum);
}
ALWAYS_INLINE lanes lane_min(lanes a, lanes b) {
    return _mm512_min_ps(a, b);
}
ALWAYS_INLINE lanes lane_max(lanes a, lanes b) {
    return _mm512_max_ps(a, b);
}
ALWAYS_INLINE lanes lane_abs(lanes a) {
    return _mm512_abs_ps(a);
}
ALWAYS_INLINE lanes lane_max_abs(lanes a, lanes b) {
    return _mm512_range_ps(a, b, 11);
}
ALWAYS_INLINE lanes lane_and(lanes a, lanes b) {
    return _mm512_and_ps(a, b);
}
ALWAYS_INLINE lanes lane_or(lanes a, lanes b) {
    return _mm512_or_ps(a, b);
}
ALWAYS_INLINE lanes lane_xor(lanes a, lanes b) {
    return _mm512_xor_ps(a, b);
}
ALWAYS_INLINE lane_mask lane_less(lanes a, lanes b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}
ALWAYS_INLINE lane_mask lane_at_most(lanes a, lanes b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}
ALWAYS_INLINE lane_mask lane_disjoint(lanes a, lanes b) {
    return _mm512_testn_epi32_mask(_mm512_castps_si512(a), _mm512_castps_si512(b));
}
ALWAYS_INLINE lane_mask mask_and(lane_mask a, lane_mask b) {
    return _kand_mask16(a, b);
}
ALWAYS_INLINE lane_mask mask_or(lane_mask a, lane_mask b) {
    return _kor_mask16(a, b);
}
ALWAYS_INLINE lane_mask mask_without(lane_mask a, lane_mask b) {
    return _kandn_mask16(b, a);
}
ALWAYS_INLINE uint32_t mask_bits(lane_mask a) {
    return _cvtmask16_u32(a);
}
ALWAYS_INLINE lanes lane_where(lane_mask where, lanes then) {
    return _mm512_maskz_mov_ps(where, then);
}
ALWAYS_INLINE lanes lane_select(lane_mask where, lanes then, lanes otherwise) {
    return _mm512_mask_blend_ps(where, otherwise, then);
}
ALWAYS_INLINE uint32_t count_lanes(uint32_t bits) {
    return (uint32_t)_mm_popcnt_u32(bits);
}

ALWAYS_INLINE lanes lane_least(lanes a) {
    a = lane_min(a, _mm512_shuffle_f32x4(a, a, 0x4e));
    a = lane_min(a, _mm512_shuffle_f32x4(a, a, 0xb1));
    a = lane_min(a, _mm512_permute_ps(a, 0x4e));
    return lane_min(a, _mm512_permute_ps(a, 0xb1));
}

// Merging into the source avoids a false dependency that the zeroing form has on AMD processors.
ALWAYS_INLINE void lane_store_chosen(void *to, lanes a, uint32_t bits) {
    lane_store(to, _mm512_mask_compress_ps(a, (__mmask16)bits, a));
}

ALWAYS_INLINE void transpose_quads(lanes rows[4]) {
    lanes a = _mm512_unpacklo_ps(rows[0], rows[1]), b = _mm512_unpackhi_ps(rows[0], rows[1]);
    lanes c = _mm512_unpacklo_ps(rows[2], rows[3]), d = _mm512_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm512_shuffle_ps(a, c, 0x44);
    rows[1] = _mm512_shuffle_ps(a, c, 0xee);
    rows[2] = _mm512_shuffle_ps(b, d, 0x44);
    rows[3] = _mm512_shuffle_ps(b, d, 0xee);
}

ALWAYS_INLINE lanes load_quads(const void *from, size_t offset) {
    lanes quads = _mm512_castps128_ps512(_mm_loadu_ps(address_at(from, 0, offset)));
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(address_at(from, 4, offset)), 1);
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(address_at(from, 8, offset)), 2);
    return _mm512_insertf32x4(quads, _mm_loadu_ps(address_at(from, 12, offset)), 3);
}

ALWAYS_INLINE void store_quads(const void *to, size_t offset, lanes quads) {
    _mm_storeu_ps(address_at(to, 0, offset), _mm512_castps512_ps128(quads));
    _mm_storeu_ps(address_at(to, 4, offset), _mm512_extractf32x4_ps(quads, 1));
    _mm_storeu_ps(address_at(to, 8, offset), _mm512_extractf32x4_ps(quads, 2));
    _mm_storeu_ps(address_at(to, 12, offset), _mm512_extractf32x4_ps(quads, 3));
}

#endif
