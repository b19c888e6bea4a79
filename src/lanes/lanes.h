// Eight lanes of floats, and what is built on them. Each instruction set's header provides:
//
//   splat, splat_bits, lane_load, lane_store               moving floats in and out; no alignment is needed
//   lanes_of, low_four, high_four, transpose_fours         the lanes as two halves
//   lane_add, _sub, _mul, _div, _sqrt, _abs, _truncate     exact, so the same on every set
//   lane_add_product, lane_sub_product                     fused on some sets
//   lane_min, lane_max                                     NaN may go either way
//   lane_less, lane_at_most                                false for NaN
//   lane_earlier, lane_later, lane_before                  min, max and < for times, where all negative ones are alike
//   lane_and, _or, _xor, _without, _shift_left, _right     on the bits
//   lane_add_bits, _mul_bits, _less_bits, _same_bits       on them as signed integers
//   lane_min_bits, _max_bits                               the same
//   earliest_lane                                          of times, to within 1%; all bits set is later than any
//   lane_join_halves                                       the low 16 bits of one, under another that has none
//   lane_select, mask_bits, count_lanes                    a mask has all of a lane's bits or none
//   order_of_chosen, lane_store_in_order                   packs the chosen lanes; it may write all eight
#ifndef VOLLEY_LANES_LANES_H
#define VOLLEY_LANES_LANES_H

#include "lanes/four.h"

enum { LANES = 8, ALL_LANES = 255 };

#define LANES_OF_ONE(name, value) OPERATION(lanes, lane_##name, (lanes a), value)
#define LANES_OF_TWO(name, value) OPERATION(lanes, lane_##name, (lanes a, lanes b), value)

#ifdef VOLLEY_WIDE_LANES
#include "lanes/lanes_avx2.h"
#else
#include "lanes/lanes_pairs.h"
#endif

typedef lanes lane_mask;

#define FOR_EACH_LANE(lane)                                                                                            \
    UNROLLED                                                                                                           \
    for (size_t lane = 0; (lane) < LANES; (lane)++)

// Reads an array of pointers to any type of struct, which only memcpy may do under strict aliasing.
ALWAYS_INLINE char *address_at(const void *pointers, size_t index, size_t offset) {
    char *pointer;
    memcpy(&pointer, (const char *)pointers + index * sizeof pointer, sizeof pointer);
    return pointer + offset;
}

// For lanes that are then read one by one. Loads do that with less work than the extractions which GCC would choose.
ALWAYS_INLINE const uint32_t *lanes_in_memory(uint32_t room[LANES], lanes a) {
    lane_store(room, a);
    KEEP_IN_REGISTER(room);
    return room;
}

// NEON loads both halves at once, but only from a register and a constant, and GCC only if it needs both at once.
ALWAYS_INLINE lanes lane_load_at(const char *base, size_t constant) {
#if defined(FOUR_IS_NEON) && defined(__GNUC__)
    KEEP_IN_REGISTER(base);
    lanes loaded = lane_load(base + constant);
    __asm__("" : "+w"(loaded.low), "+w"(loaded.high));
    return loaded;
#else
    return lane_load(base + constant);
#endif
}

// Four words from each of LANES structs, as four registers of one field each. `structs` is an array of pointers.
ALWAYS_INLINE void gather_fields(const void *structs, size_t offset, lanes fields[4]) {
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        fields[i] = lanes_of(four_load(address_at(structs, i, offset)), four_load(address_at(structs, i + 4, offset)));
    transpose_fours(fields);
}

// The reverse.
ALWAYS_INLINE void scatter_fields(const void *structs, size_t offset, lanes a, lanes b, lanes c, lanes d) {
    lanes fields[4] = {a, b, c, d};
    transpose_fours(fields);
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        four_store(address_at(structs, i, offset), low_four(fields[i]));
        four_store(address_at(structs, i + 4, offset), high_four(fields[i]));
    }
}

// Appends the chosen lanes to a list of words, and returns its new length.
ALWAYS_INLINE size_t append_lanes(void *list, size_t length, lanes a, size_t chosen) {
    lane_store_in_order((uint32_t *)list + length, a, order_of_chosen(chosen));
    return length + count_lanes(chosen);
}

// Repeats a list's last item until its length is a whole number of registers.
#define PAD_TO_LANES(items, count)                                                                                     \
    for (size_t padding = (count); padding % LANES; padding++)                                                         \
    (items)[padding] = (items)[(count)-1]

// The bits of the first `count` lanes, or of all if it is more.
ALWAYS_INLINE uint32_t first_lanes(size_t count) {
    return (1u << (count < LANES ? count : LANES)) - 1;
}

// Each lane's own number, counted from `first`.
ALWAYS_INLINE lanes lane_numbers(uint32_t first) {
    static const uint32_t numbers[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    return lane_add_bits(lane_load(numbers), splat_bits(first));
}

LANES_OF_ONE(sign, lane_and(a, splat(-0.0f)))
LANES_OF_ONE(negate, lane_xor(a, splat(-0.0f)))
LANES_OF_ONE(has_sign, lane_less_bits(a, splat_bits(0)))
LANES_OF_ONE(is_zero, lane_same_bits(a, splat_bits(0)))
LANES_OF_TWO(disjoint, lane_is_zero(lane_and(a, b)))

ALWAYS_INLINE lane_mask lane_has_bit(lanes bits, uint32_t bit) {
    return lane_same_bits(lane_and(bits, splat_bits(bit)), splat_bits(bit));
}

// The lanes whose bits are clear.
ALWAYS_INLINE lane_mask lanes_not_in(uint32_t bits) {
    static const uint32_t each[LANES] = {1, 2, 4, 8, 16, 32, 64, 128};
    return lane_disjoint(lane_load(each), splat_bits(bits));
}

ALWAYS_INLINE float lane_first(lanes a) {
    return four_first(low_four(a));
}
ALWAYS_INLINE float most_in_lanes(lanes a) {
    return four_first(four_most(four_max(low_four(a), high_four(a))));
}
ALWAYS_INLINE float least_in_lanes(lanes a) {
    return -most_in_lanes(lane_negate(a));
}

// The most in each of four registers.
ALWAYS_INLINE four most_in_each(lanes a, lanes b, lanes c, lanes d) {
    lanes rows[4] = {a, b, c, d};
    transpose_fours(rows);
    lanes most = lane_max(lane_max(rows[0], rows[1]), lane_max(rows[2], rows[3]));
    return four_max(low_four(most), high_four(most));
}

// Moves `a` away from zero until it is at least that large.
ALWAYS_INLINE lanes lane_at_least(lanes a, lanes size) {
    return lane_or(lane_max(lane_abs(a), size), lane_sign(a));
}

// A vector in each lane.
typedef struct lanes3 {
    lanes x, y, z;
} lanes3;

#define ON_EACH_AXIS(name, of)                                                                                         \
    OPERATION(lanes3, name, (lanes3 a, lanes3 b), ((lanes3){of(a.x, b.x), of(a.y, b.y), of(a.z, b.z)}))
ON_EACH_AXIS(min3, lane_min)
ON_EACH_AXIS(max3, lane_max)
ON_EACH_AXIS(sub3, lane_sub)
ON_EACH_AXIS(product3, lane_mul)

ALWAYS_INLINE lanes3 splat3(const float v[3]) {
    return (lanes3){splat(v[0]), splat(v[1]), splat(v[2])};
}
ALWAYS_INLINE lanes3 select3(lane_mask where, lanes3 then, lanes3 otherwise) {
    return (lanes3){lane_select(where, then.x, otherwise.x), lane_select(where, then.y, otherwise.y),
                    lane_select(where, then.z, otherwise.z)};
}
ALWAYS_INLINE lanes3 mul3(lanes3 a, lanes factor) {
    return (lanes3){lane_mul(a.x, factor), lane_mul(a.y, factor), lane_mul(a.z, factor)};
}
ALWAYS_INLINE lanes3 add_scaled3(lanes3 a, lanes3 b, lanes factor) {
    return (lanes3){lane_add_product(a.x, b.x, factor), lane_add_product(a.y, b.y, factor),
                    lane_add_product(a.z, b.z, factor)};
}
ALWAYS_INLINE lanes component3(lanes3 a, uint32_t axis) {
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
ALWAYS_INLINE lanes3 first3(const lanes *fields) {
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
    return most_of(lane_abs(a.x), lane_abs(a.y), lane_abs(a.z));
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
