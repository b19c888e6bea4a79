#include "simd/dispatch.h"

#if defined(VOLLEY_HAS_AVX2) && defined(_MSC_VER)
// The features of leaf 7 that the kernels use, and the registers that the operating system must save.
static bool cpu_has(uint32_t features, uint32_t saved_registers) {
    enum { FMA_POPCNT_OSXSAVE = 1 << 12 | 1 << 23 | 1 << 27 };
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    return (basic[2] & FMA_POPCNT_OSXSAVE) == FMA_POPCNT_OSXSAVE && (_xgetbv(0) & saved_registers) == saved_registers &&
           ((uint32_t)extended[1] & features) == features;
}

static bool has_avx2(void) {
    return cpu_has(1u << 3 | 1u << 5 | 1u << 8, 0x06);
}
static bool has_avx512(void) {
    return has_avx2() && cpu_has(1u << 16 | 1u << 17 | 1u << 30 | 1u << 31, 0xe6);
}
#elif defined(VOLLEY_HAS_AVX2)
static bool has_avx2(void) {
    __builtin_cpu_init(); // A constructor of the host may get here before the compiler's own has run
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}
#endif

const kernels *vl_kernels_for(volley_isa isa) {
#ifdef VOLLEY_HAS_AVX2
    if ((isa == VOLLEY_ISA_BEST || isa == VOLLEY_ISA_AVX512) && has_avx512())
        return &vl_avx512_kernels;
    if ((isa == VOLLEY_ISA_BEST || isa == VOLLEY_ISA_AVX2) && has_avx2())
        return &vl_avx2_kernels;
#endif
#ifdef VOLLEY_HAS_SSE2
    if (isa == VOLLEY_ISA_BEST || isa == VOLLEY_ISA_SSE2)
        return &vl_sse2_kernels;
#endif
#ifdef VOLLEY_HAS_NEON
    if (isa == VOLLEY_ISA_BEST || isa == VOLLEY_ISA_NEON)
        return &vl_neon_kernels;
#endif
    return isa == VOLLEY_ISA_BEST || isa == VOLLEY_ISA_SCALAR ? &vl_scalar_kernels : NULL;
}

bool volley_isa_available(volley_isa isa) {
    return vl_kernels_for(isa) != NULL;
}
volley_isa volley_isa_best(void) {
    return vl_kernels_for(VOLLEY_ISA_BEST)->isa;
}
