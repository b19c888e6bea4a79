// Double-precision vectors for the narrow phase. Each operation has one fixed order, so its bits are the same
// everywhere.
#ifndef VOLLEY_CORE_VECTOR_H
#define VOLLEY_CORE_VECTOR_H

#include <math.h>
#include <volley/base.h>

typedef struct vec {
    double x, y, z;
} vec;

// Rows.
typedef struct matrix {
    vec x, y, z;
} matrix;

// Unlike fmin and fmax, these compile to one instruction.
static inline double min_d(double a, double b) {
    return a < b ? a : b;
}
static inline double max_d(double a, double b) {
    return a > b ? a : b;
}
static inline float min_f(float a, float b) {
    return a < b ? a : b;
}
static inline float max_f(float a, float b) {
    return a > b ? a : b;
}
static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}
static inline uint64_t min_count(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}
static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}
static inline size_t divide_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}
static inline double clamp(double value, double low, double high) {
    return min_d(max_d(value, low), high);
}

static inline vec widen(volley_vec3 v) {
    return (vec){v.x, v.y, v.z};
}

// Adding zero turns -0 into 0.
static inline volley_vec3 narrow(vec v) {
    return (volley_vec3){(float)v.x + 0.0f, (float)v.y + 0.0f, (float)v.z + 0.0f};
}

static inline vec add(vec a, vec b) {
    return (vec){a.x + b.x, a.y + b.y, a.z + b.z};
}
static inline vec sub(vec a, vec b) {
    return (vec){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline vec scaled(vec a, double factor) {
    return (vec){a.x * factor, a.y * factor, a.z * factor};
}
static inline vec negated(vec a) {
    return (vec){-a.x, -a.y, -a.z};
}
static inline vec add_scaled(vec a, vec b, double factor) {
    return add(a, scaled(b, factor));
}
static inline vec product(vec a, vec b) {
    return (vec){a.x * b.x, a.y * b.y, a.z * b.z};
}
static inline vec absolute(vec a) {
    return (vec){fabs(a.x), fabs(a.y), fabs(a.z)};
}
static inline vec lower(vec a, vec b) {
    return (vec){min_d(a.x, b.x), min_d(a.y, b.y), min_d(a.z, b.z)};
}
static inline vec upper(vec a, vec b) {
    return (vec){max_d(a.x, b.x), max_d(a.y, b.y), max_d(a.z, b.z)};
}
static inline vec all_axes(double value) {
    return (vec){value, value, value};
}
static inline double dot(vec a, vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline vec cross(vec a, vec b) {
    return (vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline double length(vec a) {
    return sqrt(dot(a, a));
}
static inline vec normalized(vec a) {
    return scaled(a, 1 / length(a));
}
static inline bool is_zero(vec a) {
    return a.x == 0 && a.y == 0 && a.z == 0;
}

// The largest coordinate, without its sign.
static inline double magnitude(vec a) {
    return max_d(max_d(fabs(a.x), fabs(a.y)), fabs(a.z));
}
static inline double component(vec a, uint32_t axis) {
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
static inline vec unit_axis(uint32_t axis) {
    return (vec){axis == 0, axis == 1, axis == 2};
}

static inline vec times(const matrix *m, vec v) {
    return (vec){dot(m->x, v), dot(m->y, v), dot(m->z, v)};
}
static inline vec transposed_times(const matrix *m, vec v) {
    return add(add(scaled(m->x, v.x), scaled(m->y, v.y)), scaled(m->z, v.z));
}

static inline vec column(const matrix *m, uint32_t axis) {
    return (vec){component(m->x, axis), component(m->y, axis), component(m->z, axis)};
}
static inline matrix identity_matrix(void) {
    return (matrix){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
}

static inline bool is_unrotated(volley_quat q) {
    return q.x == 0 && q.y == 0 && q.z == 0;
}

// The rotation of a quaternion (v, w) of any length but zero.
static inline matrix rotation_of(vec v, double w) {
    double s = 2 / (dot(v, v) + w * w);
    return (matrix){{1 - s * (v.y * v.y + v.z * v.z), s * (v.x * v.y - v.z * w), s * (v.x * v.z + v.y * w)},
                    {s * (v.x * v.y + v.z * w), 1 - s * (v.x * v.x + v.z * v.z), s * (v.y * v.z - v.x * w)},
                    {s * (v.x * v.z - v.y * w), s * (v.y * v.z + v.x * w), 1 - s * (v.x * v.x + v.y * v.y)}};
}

static inline matrix rotation_matrix(volley_quat q) {
    return is_unrotated(q) ? identity_matrix() : rotation_of((vec){q.x, q.y, q.z}, q.w);
}

// The C library's sine and cosine differ between platforms in the last bit; these do not. For |angle| <= 2 pi.
static inline void sine_cosine(double angle, double *sine, double *cosine) {
    double x = angle / 8, s = 1, c = 1;
    for (int n = 18; n > 0; n -= 2) {
        s = 1 - s * x * x / (n * (n + 1));
        c = 1 - c * x * x / (n * (n - 1));
    }
    s *= x;
    for (int doubling = 0; doubling < 3; doubling++) {
        double twice = 2 * s * c;
        c = (c - s) * (c + s);
        s = twice;
    }
    *sine = s;
    *cosine = c;
}

#endif
