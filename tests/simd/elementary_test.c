// The functions that have the same bits everywhere, beside the C library's.
#include "aim.h"
#include "core/elementary.h"

#include <criterion/criterion.h>

Test(elementary, an_angle_is_as_exact_as_it_says) {
    generator random = {1};
    for (int i = 0; i < 20000; i++) {
        const vec a = in_cube(&random, 1), nudge = in_cube(&random, some_share(&random, 40)),
                  b = i % 3 ? add(scaled(a, i % 2 ? 3 : -3), nudge) : nudge;
        cr_assert_leq(fabs(angle_between(a, b) - atan2(length(cross(a, b)), dot(a, b))), 1e-15, "case %d", i);
    }
    cr_assert_eq(angle_between((vec){0, 0, 0}, (vec){1, 2, 3}), 0);
}

Test(elementary, so_are_powers_and_logarithms) {
    generator random = {2};
    for (int i = 0; i < 20000; i++) {
        const double power = -80 * some_share(&random, 20), value = some_share(&random, 100);
        cr_assert_leq(fabs(exponential(power) / exp(power) - 1), 1e-11, "of %g", power);
        cr_assert_leq(fabs(logarithm(value) - log(value)), 1e-11, "of %g", value);
    }
}
