// Four floats in a register, which every platform has: for points and boxes, and as half of the lanes where the
// registers are no wider. lanes.h says what the operations do.
#ifndef VOLLEY_LANES_FOUR_H
#define VOLLEY_LANES_FOUR_H

#include "core/compiler.h"
#include "core/vector.h"
#include <string.h>

#if defined(__aarch64__) || defined(_M_ARM64)
#define FOUR_IS_NEON
#endif

// For each set of eight lanes, each of them in order: its number, or for NEON those of its four bytes, high half first.
#ifdef FOUR_IS_NEON
typedef uint32_t lane_choice;
#else
typedef uint8_t lane_choice;
#endif
extern PRIVATE_DATA const lane_choice vl_chosen_lanes[256][8];

// A row of an instruction set's table of operations.
#define OPERATION(type, name, parameters, value)                                                                       \
    ALWAYS_INLINE type name parameters {                                                                               \
        return value;                                                                                                  \
    }
#define FOUR_OF_ONE(name, value) OPERATION(four, four_##name, (four a), value)
#define FOUR_OF_TWO(name, value) OPERATION(four, four_##name, (four a, four b), value)

#ifdef FOUR_IS_NEON
#include "lanes/four_neon.h"
#else
#include "lanes/four_sse2.h"
#endif

ALWAYS_INLINE float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
ALWAYS_INLINE uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
ALWAYS_INLINE float four_first(four a) {
    return float_of_bits(four_first_bits(a));
}

ALWAYS_INLINE four four_of_vec(vec v) {
    return four_of((float)v.x, (float)v.y, (float)v.z, 0);
}

// Clears the fourth word, which beside a point is often an integer, and as a float would be slow to multiply.
ALWAYS_INLINE four four_point(four a) {
    static const uint32_t axes[4] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 0};
    return four_and(a, four_load(axes));
}

// These give every lane the result.
ALWAYS_INLINE four four_most(four a) {
    a = four_max(a, four_swap_pairs(a));
    return four_max(a, four_rotate(a));
}
ALWAYS_INLINE four four_sum(four a) {
    a = four_add(a, four_swap_pairs(a));
    return four_add(a, four_rotate(a));
}

#endif
