// Functions from the four basic operations alone, since the C library's differ between platforms in their last bits.
#ifndef VOLLEY_CORE_ELEMENTARY_H
#define VOLLEY_CORE_ELEMENTARY_H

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

// Between two vectors, or 0 if either is zero. Each step adds the sine of the error, which cubes it.
static inline double angle_between(vec a, vec b) {
    double sizes = length(a) * length(b);
    if (!(sizes > 0))
        return 0;
    double across = length(cross(a, b)) / sizes, along = dot(a, b) / sizes, angle = (1 - along) * 1.5707963267948966;
    for (int step = 0; step < 3; step++) {
        double sine, cosine;
        sine_cosine(angle, &sine, &cosine);
        angle = max_d(angle + across * cosine - along * sine, 0);
    }
    return angle;
}

#endif
