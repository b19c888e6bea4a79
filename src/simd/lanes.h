// The lanes of the instruction set being compiled for, and what is built on them. Each set's header provides:
//
//   splat, splat_bits, lane_load, lane_store, lane_first   moving floats in and out; no alignment is needed
//   lane_add, _sub, _mul, _div, _sqrt, _abs                exact, so the same on every set
//   lane_add_product, lane_sub_product                     fused on some sets
//   lane_min, lane_max, lane_max_abs, lane_least           NaN may go either way; the last gives every lane the least
//   lane_and, _or, _xor, _disjoint, _shift_left, _right    on the bits
//   lane_add_bits, _mul_bits, _less_bits, _same_bits       on them as signed integers
//   lane_less, lane_at_most                                false for NaN
//   mask_and, mask_or, mask_without, mask_bits, lane_select, lane_where, count_lanes
//   lane_store_chosen                                      packs the chosen lanes; it may write all LANES
//   transpose_quads, load_quads, store_quads               for the two functions below
#ifndef VOLLEY_SIMD_LANES_H
#define VOLLEY_SIMD_LANES_H

#include "kernel/kernels.h"
#include <string.h>

// Reads an array of pointers to any type of struct, which only memcpy may do under strict aliasing.
ALWAYS_INLINE float *address_at(const void *pointers, size_t index, size_t offset) {
    char *pointer;
    memcpy(&pointer, (const char *)pointers + index * sizeof pointer, sizeof pointer);
    return (float *)(pointer + offset);
}

#if defined(VOLLEY_LANES_AVX512)
#include "simd/lanes_avx512.h"
#elif defined(VOLLEY_LANES_AVX2)
#include "simd/lanes_avx2.h"
#elif defined(VOLLEY_LANES_NEON)
#include "simd/lanes_neon.h"
#else
#include "simd/lanes_sse2.h"
#endif

// Max, min and > for times, where all negative ones are alike. AVX2 has its own, on the bits.
#ifndef VOLLEY_LANES_AVX2
ALWAYS_INLINE lanes lane_later(lanes a, lanes b) {
    return lane_max(a, b);
}
ALWAYS_INLINE lanes lane_earlier(lanes a, lanes b) {
    return lane_min(a, b);
}
ALWAYS_INLINE lane_mask lane_after(lanes a, lanes b) {
    return lane_less(b, a);
}
#endif

// Runs its body for each register's worth of a node or quad block, with `first` at its first lane.
#define FOR_EACH_LANE_GROUP(first)                                                                                     \
    UNROLLED                                                                                                           \
    for (uint32_t first = 0; (first) < WIDTH; (first) += LANES)

// Four floats from each of LANES structs, as four registers of one field each. `structs` is an array of pointers.
ALWAYS_INLINE void gather_fields(const void *structs, size_t offset, lanes fields[4]) {
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        fields[i] = load_quads((const char *)structs + i * sizeof(void *), offset);
    transpose_quads(fields);
}

// The reverse.
ALWAYS_INLINE void scatter_fields(const void *structs, size_t offset, lanes a, lanes b, lanes c, lanes d) {
    lanes fields[4] = {a, b, c, d};
    transpose_quads(fields);
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        store_quads((const char *)structs + i * sizeof(void *), offset, fields[i]);
}

// From an array with a number for each quad of a block, that of each triangle's quad. AVX-512 has its own.
#ifndef VOLLEY_LANES_AVX512
ALWAYS_INLINE lanes load_for_quads(const void *numbers, uint32_t first) {
    return lane_load((const float *)numbers + first % QUADS);
}
#endif

// Each lane's own number.
ALWAYS_INLINE lanes lane_numbers(uint32_t first) {
    static const uint32_t numbers[WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return lane_add_bits(lane_load(numbers), splat_bits(first));
}

// The lanes whose bits are clear.
ALWAYS_INLINE lane_mask lanes_not_in(uint32_t bits) {
    return lane_disjoint(lane_load(lane_bits), splat_bits(bits));
}

#define ALL_LANES ((1u << LANES) - 1)

// Whether each lane of the group from `first` is among the first `count`.
ALWAYS_INLINE lane_mask lanes_below(uint32_t first, uint32_t count) {
    static const uint32_t steps[2 * WIDTH] = {[WIDTH] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    lanes beyond = lane_load(&steps[WIDTH - count + first]);
    return lane_disjoint(beyond, beyond);
}

ALWAYS_INLINE lanes lane_sign(lanes a) {
    return lane_and(a, splat(-0.0f));
}
ALWAYS_INLINE lanes lane_negate(lanes a) {
    return lane_xor(a, splat(-0.0f));
}

// Gives every lane the most.
ALWAYS_INLINE lanes lane_most(lanes a) {
    return lane_negate(lane_least(lane_negate(a)));
}
ALWAYS_INLINE lane_mask lane_is_zero(lanes bits) {
    return lane_same_bits(bits, splat_bits(0));
}
ALWAYS_INLINE lane_mask lane_has_bit(lanes bits, uint32_t bit) {
    return lane_same_bits(lane_and(bits, splat_bits(bit)), splat_bits(bit));
}
// Moves `a` away from zero until it is at least that large.
ALWAYS_INLINE lanes lane_at_least(lanes a, lanes size) {
    return lane_or(lane_max(lane_abs(a), size), lane_sign(a));
}

// A vector in each lane.
typedef struct lanes3 {
    lanes x, y, z;
} lanes3;

ALWAYS_INLINE lanes3 splat3(const float v[3]) {
    return (lanes3){splat(v[0]), splat(v[1]), splat(v[2])};
}
ALWAYS_INLINE lanes3 sub3(lanes3 a, lanes3 b) {
    return (lanes3){lane_sub(a.x, b.x), lane_sub(a.y, b.y), lane_sub(a.z, b.z)};
}
ALWAYS_INLINE lanes3 mul3(lanes3 a, lanes factor) {
    return (lanes3){lane_mul(a.x, factor), lane_mul(a.y, factor), lane_mul(a.z, factor)};
}
ALWAYS_INLINE lanes3 product3(lanes3 a, lanes3 b) {
    return (lanes3){lane_mul(a.x, b.x), lane_mul(a.y, b.y), lane_mul(a.z, b.z)};
}
ALWAYS_INLINE lanes3 add_scaled3(lanes3 a, lanes3 b, lanes factor) {
    return (lanes3){lane_add_product(a.x, b.x, factor), lane_add_product(a.y, b.y, factor),
                    lane_add_product(a.z, b.z, factor)};
}
ALWAYS_INLINE lanes component3(lanes3 a, uint32_t axis) {
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
ALWAYS_INLINE lanes3 first3(const lanes fields[4]) {
    return (lanes3){fields[0], fields[1], fields[2]};
}
ALWAYS_INLINE lanes3 abs3(lanes3 a) {
    return (lanes3){lane_abs(a.x), lane_abs(a.y), lane_abs(a.z)};
}
ALWAYS_INLINE lanes sum3(lanes3 a) {
    return lane_add(lane_add(a.x, a.y), a.z);
}
ALWAYS_INLINE lanes least_of(lanes a, lanes b, lanes c) {
    return lane_min(lane_min(a, b), c);
}
ALWAYS_INLINE lanes most_of(lanes a, lanes b, lanes c) {
    return lane_max(lane_max(a, b), c);
}
ALWAYS_INLINE lanes magnitude3(lanes3 a) {
    return lane_max_abs(lane_max_abs(a.x, a.y), a.z);
}
ALWAYS_INLINE lanes dot3(lanes3 a, lanes3 b) {
    return lane_add_product(lane_add_product(lane_mul(a.x, b.x), a.y, b.y), a.z, b.z);
}

// a * b - c * d
ALWAYS_INLINE lanes lane_determinant(lanes a, lanes b, lanes c, lanes d) {
    return lane_sub_product(lane_mul(a, b), c, d);
}

ALWAYS_INLINE lanes3 cross3(lanes3 a, lanes3 b) {
    return (lanes3){lane_determinant(a.y, b.z, a.z, b.y), lane_determinant(a.z, b.x, a.x, b.z),
                    lane_determinant(a.x, b.y, a.y, b.x)};
}

#endif
