// Four doubles: a coordinate of a quad's corners, or a vector and a spare. They are one register where that is wide
// enough, and otherwise left to the compiler. Every operation is exact, so the bits are those that core/vector.h gives.
#ifndef VOLLEY_LANES_DOUBLES_H
#define VOLLEY_LANES_DOUBLES_H

#include "core/vector.h"
#include "lanes/four.h"

#ifdef VOLLEY_WIDE_LANES
#include <simde/x86/avx2.h>

typedef simde__m256d doubles;

#define doubles_of simde_mm256_setr_pd
#define doubles_load simde_mm256_loadu_pd
#define doubles_store simde_mm256_storeu_pd
#define doubles_add simde_mm256_add_pd
#define doubles_sub simde_mm256_sub_pd
#define doubles_mul simde_mm256_mul_pd
#define doubles_min simde_mm256_min_pd
#define doubles_max simde_mm256_max_pd
#define doubles_abs(a) simde_mm256_andnot_pd(simde_mm256_set1_pd(-0.0), a)
#define doubles_times_sign(a, of) simde_mm256_xor_pd(a, simde_mm256_and_pd(of, simde_mm256_set1_pd(-0.0)))
#define doubles_shuffle(a, i, j, k, l) simde_mm256_permute4x64_pd(a, (i) | (j) << 2 | (k) << 4 | (l) << 6)
#define doubles_swap_neighbours(a) simde_mm256_permute_pd(a, 5)
#define doubles_at(a, i)                                                                                               \
    simde_mm256_cvtsd_f64((i) == 0 ? (a) : (i) == 1 ? doubles_swap_neighbours(a) : doubles_shuffle(a, i, i, i, i))
#define bits_of_less(a, b) ((uint32_t)simde_mm256_movemask_pd(simde_mm256_cmp_pd(a, b, SIMDE_CMP_LT_OQ)))
#define doubles_of_four simde_mm256_cvtps_pd
#define four_of_doubles simde_mm256_cvtpd_ps
#else
typedef struct doubles {
    double at[4];
} doubles;

#define doubles_of(...) ((doubles){{__VA_ARGS__}})
#define doubles_at(a, i) ((a).at[i])
#define EACH_DOUBLE(of)                                                                                                \
    doubles_of(of(a.at[0], b.at[0]), of(a.at[1], b.at[1]), of(a.at[2], b.at[2]), of(a.at[3], b.at[3]))
#define DOUBLES_OF_TWO(name, value)                                                                                    \
    OPERATION(double, one_##name, (double a, double b), value)                                                         \
    OPERATION(doubles, doubles_##name, (doubles a, doubles b), EACH_DOUBLE(one_##name))

DOUBLES_OF_TWO(add, a + b)
DOUBLES_OF_TWO(sub, a - b)
DOUBLES_OF_TWO(mul, (a * b))
DOUBLES_OF_TWO(min, min_d(a, b))
DOUBLES_OF_TWO(max, max_d(a, b))
DOUBLES_OF_TWO(times_sign, copysign(1, b) * a)
OPERATION(doubles, doubles_load, (const double *from), doubles_of(from[0], from[1], from[2], from[3]))
OPERATION(doubles, doubles_abs, (doubles a), doubles_of(fabs(a.at[0]), fabs(a.at[1]), fabs(a.at[2]), fabs(a.at[3])))
OPERATION(doubles, doubles_shuffle, (doubles a, int i, int j, int k, int l),
          doubles_of(a.at[i], a.at[j], a.at[k], a.at[l]))
OPERATION(four, four_of_doubles, (doubles a), four_of((float)a.at[0], (float)a.at[1], (float)a.at[2], (float)a.at[3]))
#define doubles_swap_neighbours(a) doubles_shuffle(a, 1, 0, 3, 2)
ALWAYS_INLINE void doubles_store(double *to, doubles a) {
    memcpy(to, a.at, sizeof a.at);
}
ALWAYS_INLINE uint32_t bits_of_less(doubles a, doubles b) {
    return (uint32_t)((a.at[0] < b.at[0]) | (a.at[1] < b.at[1]) << 1 | (a.at[2] < b.at[2]) << 2 |
                      (a.at[3] < b.at[3]) << 3);
}
ALWAYS_INLINE doubles doubles_of_four(four a) {
    float each[4];
    four_store(each, a);
    return doubles_of(each[0], each[1], each[2], each[3]);
}
#endif

#define doubles_rotate(a) doubles_shuffle(a, 1, 2, 3, 0)
#define doubles_swap_pairs(a) doubles_shuffle(a, 2, 3, 0, 1)

ALWAYS_INLINE doubles doubles_splat(double value) {
    return doubles_of(value, value, value, value);
}
ALWAYS_INLINE doubles doubles_scaled(doubles a, double factor) {
    return doubles_mul(a, doubles_splat(factor));
}

// ---- Vectors

// A vec with room to be loaded and stored whole.
typedef union wide_vec {
    double at[4];
    vec v;
} wide_vec;

ALWAYS_INLINE doubles doubles_of_vec(vec v) {
    return doubles_of(v.x, v.y, v.z, v.z);
}
ALWAYS_INLINE vec vec_of_doubles(doubles a) {
    return (vec){doubles_at(a, 0), doubles_at(a, 1), doubles_at(a, 2)};
}
ALWAYS_INLINE double doubles_dot(doubles a, doubles b) {
    const vec terms = vec_of_doubles(doubles_mul(a, b));
    return terms.x + terms.y + terms.z;
}
ALWAYS_INLINE doubles doubles_cross(doubles a, doubles b) {
    const doubles turned =
        doubles_sub(doubles_mul(a, doubles_shuffle(b, 1, 2, 0, 3)), doubles_mul(doubles_shuffle(a, 1, 2, 0, 3), b));
    return doubles_shuffle(turned, 1, 2, 0, 3);
}
ALWAYS_INLINE double doubles_magnitude(doubles a) {
    const vec sizes = vec_of_doubles(doubles_abs(a));
    return max_d(max_d(sizes.x, sizes.y), sizes.z);
}

// As narrow does.
ALWAYS_INLINE four doubles_narrow(doubles a) {
    return four_add(four_of_doubles(a), four_splat(0));
}

#endif
