// Lanes for 64-bit NEON. SIMDe turns some x86 operations into scalar loops there, so these are the native intrinsics.
#ifndef VOLLEY_SIMD_LANES_NEON_H
#define VOLLEY_SIMD_LANES_NEON_H

#include <arm_neon.h>

#define LANES 4
#define FOR_THIS_ISA(name) vl_neon_##name
#define KERNEL_ISA VOLLEY_ISA_NEON

typedef float32x4_t lanes;
typedef uint32x4_t lane_mask;

ALWAYS_INLINE lanes splat(float value) {
    return vdupq_n_f32(value);
}
ALWAYS_INLINE lanes splat_bits(uint32_t bits) {
    return vreinterpretq_f32_u32(vdupq_n_u32(bits));
}
ALWAYS_INLINE lanes lane_load(const void *from) {
    return vreinterpretq_f32_u8(vld1q_u8(from));
}
ALWAYS_INLINE void lane_store(void *to, lanes a) {
    memcpy(to, &a, sizeof a);
}
ALWAYS_INLINE float lane_first(lanes a) {
    return vgetq_lane_f32(a, 0);
}
ALWAYS_INLINE lanes lane_add(lanes a, lanes b) {
    return vaddq_f32(a, b);
}
ALWAYS_INLINE lanes lane_add_bits(lanes a, lanes b) {
    return vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
}
ALWAYS_INLINE lanes lane_mul_bits(lanes a, lanes b) {
    return vreinterpretq_f32_u32(vmulq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
}
ALWAYS_INLINE lanes lane_shift_left(lanes a, int count) {
    return vreinterpretq_f32_u32(vshlq_u32(vreinterpretq_u32_f32(a), vdupq_n_s32(count)));
}
ALWAYS_INLINE lanes lane_shift_right(lanes a, int count) {
    return vreinterpretq_f32_u32(vshlq_u32(vreinterpretq_u32_f32(a), vdupq_n_s32(-count)));
}
ALWAYS_INLINE lane_mask lane_less_bits(lanes a, lanes b) {
    return vcltq_s32(vreinterpretq_s32_f32(a), vreinterpretq_s32_f32(b));
}
ALWAYS_INLINE lane_mask lane_same_bits(lanes a, lanes b) {
    return vceqq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b));
}
ALWAYS_INLINE lanes lane_sub(lanes a, lanes b) {
    return vsubq_f32(a, b);
}
ALWAYS_INLINE lanes lane_mul(lanes a, lanes b) {
    return vmulq_f32(a, b);
}
ALWAYS_INLINE lanes lane_div(lanes a, lanes b) {
    return vdivq_f32(a, b);
}
ALWAYS_INLINE lanes lane_sqrt(lanes a) {
    return vsqrtq_f32(a);
}
ALWAYS_INLINE lanes lane_add_product(lanes sum, lanes a, lanes b) {
    return vfmaq_f32(sum, a, b);
}
ALWAYS_INLINE lanes lane_sub_product(lanes sum, lanes a, lanes b) {
    return vfmsq_f32(sum, a, b);
}
ALWAYS_INLINE lanes lane_min(lanes a, lanes b) {
    return vminnmq_f32(a, b);
}
ALWAYS_INLINE lanes lane_max(lanes a, lanes b) {
    return vmaxnmq_f32(a, b);
}
ALWAYS_INLINE lanes lane_abs(lanes a) {
    return vabsq_f32(a);
}
ALWAYS_INLINE lanes lane_max_abs(lanes a, lanes b) {
    return lane_max(lane_abs(a), lane_abs(b));
}
ALWAYS_INLINE lanes lane_and(lanes a, lanes b) {
    return vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
}
ALWAYS_INLINE lanes lane_or(lanes a, lanes b) {
    return vreinterpretq_f32_u32(vorrq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
}
ALWAYS_INLINE lanes lane_xor(lanes a, lanes b) {
    return vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
}
ALWAYS_INLINE lane_mask lane_less(lanes a, lanes b) {
    return vcltq_f32(a, b);
}
ALWAYS_INLINE lane_mask lane_at_most(lanes a, lanes b) {
    return vcleq_f32(a, b);
}
ALWAYS_INLINE lane_mask lane_disjoint(lanes a, lanes b) {
    return vceqzq_u32(vreinterpretq_u32_f32(lane_and(a, b)));
}
ALWAYS_INLINE lane_mask mask_and(lane_mask a, lane_mask b) {
    return vandq_u32(a, b);
}
ALWAYS_INLINE lane_mask mask_or(lane_mask a, lane_mask b) {
    return vorrq_u32(a, b);
}
ALWAYS_INLINE lane_mask mask_without(lane_mask a, lane_mask b) {
    return vbicq_u32(a, b);
}
ALWAYS_INLINE lanes lane_where(lane_mask where, lanes then) {
    return lane_and(vreinterpretq_f32_u32(where), then);
}
ALWAYS_INLINE lanes lane_select(lane_mask where, lanes then, lanes otherwise) {
    return vbslq_f32(where, then, otherwise);
}
ALWAYS_INLINE lanes lane_least(lanes a) {
    return splat(vminnmvq_f32(a));
}
ALWAYS_INLINE uint32_t count_lanes(uint32_t bits) {
    return (uint32_t)(0x4332322132212110u >> (4 * bits)) & 7;
}

ALWAYS_INLINE uint32_t mask_bits(lane_mask a) {
    static const uint32_t weights[LANES] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(a, vld1q_u32(weights)));
}

ALWAYS_INLINE void lane_store_chosen(void *to, lanes a, uint32_t bits) {
    enum { A = 0x03020100, B = 0x07060504, C = 0x0b0a0908, D = 0x0f0e0d0c }; // The bytes of each lane
    static const uint32_t orders[16][LANES] = {{A},    {A},       {B},       {A, B},      {C},    {A, C},
                                               {B, C}, {A, B, C}, {D},       {A, D},      {B, D}, {A, B, D},
                                               {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D}};
    lane_store(
        to, vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(a), vreinterpretq_u8_u32(vld1q_u32(orders[bits])))));
}

ALWAYS_INLINE void transpose_quads(lanes rows[4]) {
    lanes a = vzip1q_f32(rows[0], rows[2]), b = vzip2q_f32(rows[0], rows[2]);
    lanes c = vzip1q_f32(rows[1], rows[3]), d = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(a, c);
    rows[1] = vzip2q_f32(a, c);
    rows[2] = vzip1q_f32(b, d);
    rows[3] = vzip2q_f32(b, d);
}

ALWAYS_INLINE lanes load_quads(const void *from, size_t offset) {
    return lane_load(address_at(from, 0, offset));
}

ALWAYS_INLINE void store_quads(const void *to, size_t offset, lanes quads) {
    lane_store(address_at(to, 0, offset), quads);
}

#endif
