// Checks of the caller's input.
#ifndef VOLLEY_CORE_CHECK_H
#define VOLLEY_CORE_CHECK_H

#include <math.h>
#include <string.h>
#include <volley/base.h>

// Returns from the enclosing function unless the expression gives VOLLEY_OK.
#define TRY(expression)                                                                                                \
    do {                                                                                                               \
        volley_status tried = (expression);                                                                            \
        if (tried != VOLLEY_OK)                                                                                        \
            return tried;                                                                                              \
    } while (0)

// False for NaN too.
static inline bool in_range(float value) {
    return fabsf(value) <= VOLLEY_MAX_COORDINATE;
}
static inline bool point_in_range(volley_vec3 p) {
    return in_range(p.x) && in_range(p.y) && in_range(p.z);
}
static inline bool size_in_range(float size) {
    return size >= 0 && size <= VOLLEY_MAX_COORDINATE;
}

static inline volley_status check_coordinate(float value) {
    return in_range(value) ? VOLLEY_OK : isfinite(value) ? VOLLEY_ERROR_OUT_OF_RANGE : VOLLEY_ERROR_NOT_FINITE;
}

static inline volley_status check_point(volley_vec3 p) {
    if (point_in_range(p))
        return VOLLEY_OK;
    TRY(check_coordinate(p.x));
    TRY(check_coordinate(p.y));
    return check_coordinate(p.z);
}

static inline volley_status check_size(float size) {
    TRY(check_coordinate(size));
    return size < 0 ? VOLLEY_ERROR_NEGATIVE_SIZE : VOLLEY_OK;
}

// Whether its squared length suits float arithmetic.
static inline bool rotation_in_range(volley_quat q) {
    float squared = q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w;
    return squared >= 1e-12f && squared <= 1e12f;
}

// All zeros is valid too, and means no rotation.
static inline volley_status check_rotation(volley_quat q) {
    if (rotation_in_range(q) || (q.x == 0 && q.y == 0 && q.z == 0 && q.w == 0))
        return VOLLEY_OK;
    return isfinite(q.x) && isfinite(q.y) && isfinite(q.z) && isfinite(q.w) ? VOLLEY_ERROR_OUT_OF_RANGE
                                                                            : VOLLEY_ERROR_NOT_FINITE;
}

// Elements that overlap come from a flat array of numbers given as one of vectors.
static inline volley_status check_stride(volley_array array, size_t element_size) {
    return array.data && array.stride && array.stride < element_size ? VOLLEY_ERROR_BAD_STRIDE : VOLLEY_OK;
}

// The same for an array that cannot be meant to repeat one value if `must_vary`. A zeroed struct has a stride of 0.
static inline volley_status check_varying(volley_array array, size_t element_size, bool must_vary) {
    return array.data && !array.stride && must_vary ? VOLLEY_ERROR_BAD_STRIDE : check_stride(array, element_size);
}

// Copies element `index` to `value`. The caller's data need not be aligned.
static inline void read_element(volley_array array, size_t index, void *value, size_t size) {
    memcpy(value, (const char *)array.data + index * array.stride, size);
}

#endif
