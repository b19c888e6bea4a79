// Four floats in a register of 64-bit NEON. SIMDe turns some x86 operations into scalar loops there, so these are the
// native intrinsics.
#ifndef VOLLEY_LANES_FOUR_NEON_H
#define VOLLEY_LANES_FOUR_NEON_H

#include <arm_neon.h>

typedef float32x4_t four;

#define AS_BITS vreinterpretq_u32_f32
#define AS_SIGNED vreinterpretq_s32_f32
#define AS_FOUR vreinterpretq_f32_u32

FOUR_OF_TWO(add, vaddq_f32(a, b))
FOUR_OF_TWO(sub, vsubq_f32(a, b))
FOUR_OF_TWO(mul, vmulq_f32(a, b))
FOUR_OF_TWO(div, vdivq_f32(a, b))
FOUR_OF_TWO(min, vminnmq_f32(a, b))
FOUR_OF_TWO(max, vmaxnmq_f32(a, b))
FOUR_OF_TWO(and, AS_FOUR(vandq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(or, AS_FOUR(vorrq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(xor, AS_FOUR(veorq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(without, AS_FOUR(vbicq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(less, AS_FOUR(vcltq_f32(a, b)))
FOUR_OF_TWO(at_most, AS_FOUR(vcleq_f32(a, b)))
FOUR_OF_TWO(add_bits, AS_FOUR(vaddq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(mul_bits, AS_FOUR(vmulq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(min_bits, vreinterpretq_f32_s32(vminq_s32(AS_SIGNED(a), AS_SIGNED(b))))
FOUR_OF_TWO(max_bits, vreinterpretq_f32_s32(vmaxq_s32(AS_SIGNED(a), AS_SIGNED(b))))
FOUR_OF_TWO(less_bits, AS_FOUR(vcltq_s32(AS_SIGNED(a), AS_SIGNED(b))))
FOUR_OF_TWO(same_bits, AS_FOUR(vceqq_u32(AS_BITS(a), AS_BITS(b))))
FOUR_OF_TWO(join_halves, vreinterpretq_f32_u16(vtrn1q_u16(vreinterpretq_u16_f32(a),
                                                          vreinterpretq_u16_u32(vshrq_n_u32(AS_BITS(b), 16)))))
FOUR_OF_ONE(sqrt, vsqrtq_f32(a))
FOUR_OF_ONE(abs, vabsq_f32(a))
FOUR_OF_ONE(truncate, vreinterpretq_f32_s32(vcvtq_s32_f32(a)))
FOUR_OF_ONE(swap_pairs, vextq_f32(a, a, 2))
FOUR_OF_ONE(rotate, vextq_f32(a, a, 1))
FOUR_OF_ONE(least_bits, vreinterpretq_f32_s32(vdupq_n_s32(vminvq_s32(AS_SIGNED(a)))))

OPERATION(four, four_splat, (float value), vdupq_n_f32(value))
OPERATION(four, four_splat_bits, (uint32_t bits), AS_FOUR(vdupq_n_u32(bits)))
ALWAYS_INLINE four four_of(float a, float b, float c, float d) {
    return vsetq_lane_f32(d, vsetq_lane_f32(c, vsetq_lane_f32(b, vdupq_n_f32(a), 1), 2), 3);
}
OPERATION(four, four_of_words, (uint64_t low, uint64_t high), vcombine_f32(vcreate_f32(low), vcreate_f32(high)))
ALWAYS_INLINE four four_load(const void *from) {
    four loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}
ALWAYS_INLINE void four_store(void *to, four a) {
    memcpy(to, &a, sizeof a);
}
OPERATION(uint32_t, four_first_bits, (four a), vgetq_lane_u32(AS_BITS(a), 0))
OPERATION(four, four_shift_left, (four a, int count), AS_FOUR(vshlq_u32(AS_BITS(a), vdupq_n_s32(count))))
OPERATION(four, four_shift_right, (four a, int count), AS_FOUR(vshlq_u32(AS_BITS(a), vdupq_n_s32(-count))))
OPERATION(four, four_add_product, (four sum, four a, four b), vfmaq_f32(sum, a, b))
OPERATION(four, four_sub_product, (four sum, four a, four b), vfmsq_f32(sum, a, b))
OPERATION(four, four_select, (four where, four then, four otherwise), vbslq_f32(AS_BITS(where), then, otherwise))
ALWAYS_INLINE uint32_t eight_mask_bits(four low, four high) {
    static const uint16_t weights[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_u16(
        vandq_u16(vuzp1q_u16(vreinterpretq_u16_f32(low), vreinterpretq_u16_f32(high)), vld1q_u16(weights)));
}
OPERATION(uint32_t, four_mask_bits, (four mask), eight_mask_bits(mask, four_splat(0)))
ALWAYS_INLINE void four_transpose(four *a, four *b, four *c, four *d) {
    four p = vzip1q_f32(*a, *c), q = vzip2q_f32(*a, *c), r = vzip1q_f32(*b, *d), s = vzip2q_f32(*b, *d);
    *a = vzip1q_f32(p, r);
    *b = vzip2q_f32(p, r);
    *c = vzip1q_f32(q, s);
    *d = vzip2q_f32(q, s);
}

typedef uint8x16x2_t lane_order;
OPERATION(lane_order, order_of_chosen, (size_t chosen), vld1q_u8_x2((const uint8_t *)vl_chosen_lanes[chosen]))

// Only the high lanes can end in the high half. A table of both registers would do, but GCC makes one on the stack.
ALWAYS_INLINE void eight_store_chosen(void *to, four low, four high, lane_order order) {
    const uint8x16_t from_low = vqtbl1q_u8(vreinterpretq_u8_f32(low), veorq_u8(order.val[0], vdupq_n_u8(16))),
                     first = vqtbx1q_u8(from_low, vreinterpretq_u8_f32(high), order.val[0]),
                     second = vqtbl1q_u8(vreinterpretq_u8_f32(high), order.val[1]);
    four_store(to, vreinterpretq_f32_u8(first));
    four_store((four *)to + 1, vreinterpretq_f32_u8(second));
}

#endif
