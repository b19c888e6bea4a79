#include "trace/raycasts.h"

static volley_status check_vectors(const volley_vectors *vectors) {
    if (!vectors->x || !vectors->y || !vectors->z)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    return check_stride(volley_array_of(vectors->x, vectors->stride), sizeof(float));
}

volley_status vl_check_raycasts(const volley_raycasts *casts, size_t count) {
    if (casts->ends.x && (casts->directions.x || casts->ranges.data))
        return VOLLEY_ERROR_BAD_OPTION;
    const volley_vectors *second = casts->ends.x ? &casts->ends : &casts->directions;
    TRY(check_vectors(&casts->origins));
    TRY(check_vectors(second));
    TRY(check_stride(casts->ranges, sizeof(float)));
    TRY(check_stride(casts->keys, sizeof(uint64_t)));
    // If nothing varies, the strides were most likely never set.
    return count > 1 && !(casts->origins.stride | second->stride | casts->ranges.stride) ? VOLLEY_ERROR_BAD_STRIDE
                                                                                         : VOLLEY_OK;
}
