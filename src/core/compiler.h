// The few things that compilers spell differently.
#ifndef VOLLEY_CORE_COMPILER_H
#define VOLLEY_CORE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>
#define ALWAYS_INLINE static __forceinline
#define NEVER_INLINE __declspec(noinline)
#define RARELY(condition) (condition)
#define PREFETCH(address) ((void)(address))
#define UNROLLED
#define NOT_UNROLLED
#define KEEP_IN_REGISTER(variable) ((void)0)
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
#else
#ifdef __has_feature
#define CLANG_HAS(feature) __has_feature(feature)
#else
#define CLANG_HAS(feature) 0
#endif
// In these builds, inlined kernels take minutes to compile, and their locals pile up on the stack.
#if defined(__SANITIZE_ADDRESS__) || CLANG_HAS(thread_sanitizer) || !defined(__OPTIMIZE__)
#define ALWAYS_INLINE static inline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif
#define NEVER_INLINE __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define PREFETCH(address) __builtin_prefetch(address)
#define UNROLLED _Pragma("GCC unroll 32")
#define NOT_UNROLLED _Pragma("GCC unroll 1") // GCC does not vectorise a short loop that it has unrolled
#ifdef __wasm__
#define KEEP_IN_REGISTER(variable) ((void)0)
#else
// It keeps the compiler from working the value out again for each use.
#define KEEP_IN_REGISTER(variable) __asm__("" : "+r"(variable))
#endif
static inline uint32_t lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}
static inline uint32_t highest_bit(uint32_t bits) {
    return 31 ^ (uint32_t)__builtin_clz(bits);
}
#endif

// Where the compiler may not use the instruction, its own routine would cost a call.
static inline uint32_t count_bits(uint64_t bits) {
#if defined(__POPCNT__) || defined(__aarch64__)
    return (uint32_t)__builtin_popcountll(bits);
#else
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
#endif
}

// Code for several instruction sets reaches a table with no detour through the shared library's own.
#if defined(__GNUC__) && !defined(_WIN32)
#define PRIVATE_DATA __attribute__((visibility("hidden")))
#else
#define PRIVATE_DATA
#endif

#define CACHE_LINE 64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Runs its body with `index` at each set bit, lowest first. The outer loop only declares the bits, which may be wider
// than a size.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `index`
#define FOR_EACH_BIT(index, bits)                                                                                      \
    for (uint64_t index##_rest = (bits); index##_rest; index##_rest = 0)                                               \
        for (size_t index = 0; index##_rest && ((index) = lowest_bit(index##_rest), 1);                                \
             index##_rest &= index##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

#endif
