// Games often flush denormals or unmask exceptions. Volley computes in the IEEE default mode, and puts the caller's
// back.
#ifndef VOLLEY_CORE_FLOAT_MODE_H
#define VOLLEY_CORE_FLOAT_MODE_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t float_mode;

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>

enum { DEFAULT_MODE = 0x1f80, STICKY_FLAGS = 0x3f };

static inline float_mode read_float_mode(void) {
    return _mm_getcsr();
}
static inline void write_float_mode(float_mode mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { DEFAULT_MODE = 0, STICKY_FLAGS = 0 };

static inline float_mode read_float_mode(void) {
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void write_float_mode(float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
// WebAssembly has only the default mode.
enum { DEFAULT_MODE = 0, STICKY_FLAGS = 0 };

static inline float_mode read_float_mode(void) {
    return DEFAULT_MODE;
}
static inline void write_float_mode(float_mode mode) {
    (void)mode;
}
#endif

static inline bool is_default_mode(float_mode mode) {
    return (mode & ~(float_mode)STICKY_FLAGS) == DEFAULT_MODE;
}

// Not inline: a call keeps the compiler from moving arithmetic across the change.
float_mode vl_enter_float_mode(void);
void vl_leave_float_mode(float_mode callers);

#endif
