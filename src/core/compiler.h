// The few things that compilers spell differently.
#ifndef VOLLEY_CORE_COMPILER_H
#define VOLLEY_CORE_COMPILER_H

#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>
#define ALWAYS_INLINE static __forceinline
#define NEVER_INLINE __declspec(noinline)
#define PREFETCH(address) ((void)(address))
#define UNROLLED
static inline uint32_t lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}
static inline uint32_t highest_bit(uint32_t bits) {
    unsigned long index;
    _BitScanReverse(&index, bits);
    return index;
}
static inline uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define PREFETCH(address) __builtin_prefetch(address)
#define UNROLLED _Pragma("GCC unroll 16")
static inline uint32_t lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}
static inline uint32_t highest_bit(uint32_t bits) {
    return 31 ^ (uint32_t)__builtin_clz(bits);
}
static inline uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}
#endif

#define CACHE_LINE 64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Runs its body with `index` at each set bit, lowest first.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `index`
#define FOR_EACH_BIT(index, bits)                                                                                      \
    for (uint64_t index##_rest = (bits), index = 0; index##_rest && ((index) = lowest_bit(index##_rest), 1);           \
         index##_rest &= index##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

#endif
