#include "core/check.h"

// There is one version of each struct so far. When one grows, its older sizes are to be accepted here, and filled with
// zeros.
static bool has_size(const void *theirs, size_t our_size) {
    return memcmp(theirs, &our_size, sizeof our_size) == 0;
}

volley_status vl_read_sized(void *ours, size_t our_size, const void *theirs) {
    if (theirs && !has_size(theirs, our_size))
        return VOLLEY_ERROR_STRUCT_SIZE;
    if (theirs)
        memcpy(ours, theirs, our_size);
    else
        memset(ours, 0, our_size);
    return VOLLEY_OK;
}

volley_status vl_write_sized(void *theirs, const void *ours, size_t our_size) {
    if (!theirs)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!has_size(theirs, our_size))
        return VOLLEY_ERROR_STRUCT_SIZE;
    memcpy((char *)theirs + sizeof our_size, (const char *)ours + sizeof our_size, our_size - sizeof our_size);
    return VOLLEY_OK;
}
