#include "core/float_mode.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>

enum { DEFAULT_MODE = 0x1f80, STICKY_FLAGS = 0x3f };

static float_mode read_mode(void) {
    return _mm_getcsr();
}
static void write_mode(float_mode mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { DEFAULT_MODE = 0, STICKY_FLAGS = 0 };

static float_mode read_mode(void) {
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void write_mode(float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
// WebAssembly has only the default mode.
enum { DEFAULT_MODE = 0, STICKY_FLAGS = 0 };

static float_mode read_mode(void) {
    return DEFAULT_MODE;
}
static void write_mode(float_mode mode) {
    (void)mode;
}
#endif

float_mode vl_enter_float_mode(void) {
    float_mode callers = read_mode();
    if ((callers & ~(float_mode)STICKY_FLAGS) != DEFAULT_MODE)
        write_mode(DEFAULT_MODE);
    return callers;
}

void vl_leave_float_mode(float_mode callers) {
    if ((callers & ~(float_mode)STICKY_FLAGS) != DEFAULT_MODE)
        write_mode(callers);
}
