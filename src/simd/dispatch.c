// Chooses the kernels at run time. No instruction-set flag reaches this code.
#include "kernel/kernels.h"
#include <stdatomic.h>

// The processor is asked directly, since __builtin_cpu_supports needs a runtime library that some toolchains lack.
#ifdef VOLLEY_HAS_AVX2
#ifdef _MSC_VER
static void read_leaf(int leaf, uint32_t registers[4]) {
    __cpuidex((int *)registers, leaf, 0);
}
static uint32_t saved_registers(void) {
    return (uint32_t)_xgetbv(0);
}
#else
#include <cpuid.h>

static void read_leaf(unsigned leaf, uint32_t registers[4]) {
    __cpuid_count(leaf, 0, registers[0], registers[1], registers[2], registers[3]);
}
static uint32_t saved_registers(void) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static bool has_all(uint32_t bits, uint32_t wanted) {
    return (bits & wanted) == wanted;
}

// The processor must have the instructions, and the operating system must save their registers.
static volley_isa find_widest_isa(void) {
    const uint32_t fma_popcnt_osxsave = 1u << 12 | 1u << 23 | 1u << 27, bmi_avx2_bmi2 = 1u << 3 | 1u << 5 | 1u << 8,
                   avx512_f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31, ymm = 0x06, zmm = 0xe6;
    uint32_t basic[4], extended[4];
    read_leaf(1, basic);
    read_leaf(7, extended);
    if (!has_all(basic[2], fma_popcnt_osxsave) || !has_all(extended[1], bmi_avx2_bmi2) ||
        !has_all(saved_registers(), ymm))
        return VOLLEY_ISA_SSE2;
    return has_all(extended[1], avx512_f_dq_bw_vl) && has_all(saved_registers(), zmm) ? VOLLEY_ISA_AVX512
                                                                                      : VOLLEY_ISA_AVX2;
}

// In a virtual machine, asking takes many microseconds.
static bool can_run(volley_isa isa) {
    static atomic_int known = VOLLEY_ISA_BEST;
    if (atomic_load_explicit(&known, memory_order_relaxed) == VOLLEY_ISA_BEST)
        atomic_store_explicit(&known, (int)find_widest_isa(), memory_order_relaxed);
    return (int)isa <= atomic_load_explicit(&known, memory_order_relaxed);
}
#else
#define can_run(isa) true
#endif

const kernels *vl_kernels_for(volley_isa isa) {
#define TABLE_OF(ISA, isa) &vl_##isa##_kernels,
    static const kernels *const narrowest_first[] = {EACH_ISA(TABLE_OF)};
    for (size_t i = COUNT_OF(narrowest_first); i-- > 0;)
        if (can_run(narrowest_first[i]->isa) && (isa == VOLLEY_ISA_BEST || isa == narrowest_first[i]->isa))
            return narrowest_first[i];
    return NULL;
}

bool volley_isa_available(volley_isa isa) {
    return vl_kernels_for(isa) != NULL;
}
volley_isa volley_isa_best(void) {
    return vl_kernels_for(VOLLEY_ISA_BEST)->isa;
}
