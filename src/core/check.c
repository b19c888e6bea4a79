#include "core/check.h"

static bool read_size(const void *theirs, size_t our_size, size_t *size) {
    memcpy(size, theirs, sizeof *size);
    return *size >= sizeof *size && *size <= our_size;
}

volley_status vl_read_sized(void *ours, size_t our_size, const void *theirs) {
    size_t size = 0;
    if (theirs && !read_size(theirs, our_size, &size))
        return VOLLEY_ERROR_STRUCT_SIZE;
    if (theirs)
        memcpy(ours, theirs, size);
    memset((char *)ours + size, 0, our_size - size);
    return VOLLEY_OK;
}

volley_status vl_write_sized(void *theirs, const void *ours, size_t our_size) {
    size_t size;
    if (!theirs)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!read_size(theirs, our_size, &size))
        return VOLLEY_ERROR_STRUCT_SIZE;
    memcpy((char *)theirs + sizeof size, (const char *)ours + sizeof size, size - sizeof size);
    return VOLLEY_OK;
}
