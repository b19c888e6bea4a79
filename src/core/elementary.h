// Functions from the four basic operations alone, since the C library's differ between platforms in their last bits.
#ifndef VOLLEY_CORE_ELEMENTARY_H
#define VOLLEY_CORE_ELEMENTARY_H

#include "core/compiler.h"
#include "core/vector.h"
#include <assert.h>

#define LOG_OF_2 0.6931471805599453

// To 1e-11 of itself, for a power that is not positive.
static inline double exponential(double power) {
    static const double inverse_factorials[] = {
        1 / 479001600.0, 1 / 39916800.0, 1 / 3628800.0, 1 / 362880.0, 1 / 40320.0, 1 / 5040.0, 1 / 720.0,
        1 / 120.0,       1 / 24.0,       1 / 6.0,       0.5,          1,           1};
    assert(power <= 0 && power > -700);
    int halvings = (int)(power / -LOG_OF_2);
    double rest = power + halvings * LOG_OF_2, sum = 0;
    for (size_t i = 0; i < sizeof inverse_factorials / sizeof(double); i++)
        sum = sum * rest + inverse_factorials[i];
    return ldexp(sum, -halvings);
}

// To 1e-11, by the series of the inverse hyperbolic tangent.
static inline double logarithm(double value) {
    assert(value > 0);
    int exponent;
    double mantissa = frexp(value, &exponent), ratio = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (int odd = 21; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return 2 * ratio * sum + exponent * LOG_OF_2;
}

// Between two vectors, or 0 if either is zero. It is off by 1e-15, and has no branch. The arc tangent's series is taken
// from the nearest multiple of a quarter of pi.
ALWAYS_INLINE double angle_between(vec a, vec b) {
    const double across = length(cross(a, b)), along = dot(a, b), quarter = 0.7853981633974483,
                 less = min_d(across, fabs(along)), more = max_d(max_d(across, fabs(along)), 1e-300);
    const bool is_diagonal = less > 0.4142135623730950 * more;
    const double tangent = (is_diagonal ? less - more : less) / (is_diagonal ? less + more : more),
                 squared = tangent * tangent, fourth = squared * squared;
    double even = 0, odd = 0;
    UNROLLED
    for (int term = 16; term >= 0; term -= 2) {
        even = even * fourth + 1.0 / (2 * term + 1);
        odd = odd * fourth + 1.0 / (2 * term + 3);
    }
    const double least = (even - odd * squared) * tangent + (is_diagonal ? quarter : 0),
                 acute = across > fabs(along) ? 2 * quarter - least : least;
    return along < 0 ? 4 * quarter - acute : acute;
}

#endif
