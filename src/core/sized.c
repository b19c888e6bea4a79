#include "core/sized.h"

volley_status vl_check_input(sized_type type, const void *theirs, size_t size, size_t count) {
    TRY(check_struct_size(type, size));
    unsigned char unknown = 0;
    for (size_t i = 0; size > type.own && i < count; i++)
        for (size_t byte = type.own; byte < size; byte++)
            unknown |= ((const unsigned char *)theirs)[i * size + byte];
    return unknown ? VOLLEY_ERROR_UNKNOWN_FIELD : VOLLEY_OK;
}

void vl_copy_structs(void *to, size_t to_size, const void *from, size_t from_size, size_t count) {
    if (to_size == from_size) {
        memcpy(to, from, count * to_size);
        return;
    }
    size_t shared = to_size < from_size ? to_size : from_size;
    for (size_t i = 0; i < count; i++) {
        char *next = (char *)to + i * to_size;
        memcpy(next, (const char *)from + i * from_size, shared);
        memset(next + shared, 0, to_size - shared);
    }
}

const void *vl_in_own_layout(sized_type type, const void *theirs, size_t size, size_t count,
                             const volley_allocator *allocator, buffer *copy) {
    if (size == type.own || !count)
        return theirs;
    if (!vl_buffer_reserve(allocator, copy, count, type.own))
        return NULL;
    vl_copy_structs(copy->data, type.own, theirs, size, count);
    return copy->data;
}

volley_status vl_read_sized(void *ours, sized_type type, const void *theirs) {
    size_t own = type.own;
    if (!theirs) {
        memset(ours, 0, own);
    } else if (stated_size(theirs) == own) {
        memcpy(ours, theirs, own);
    } else {
        TRY(vl_check_input(type, theirs, stated_size(theirs), 1));
        vl_copy_structs(ours, own, theirs, stated_size(theirs), 1);
        memcpy(ours, &own, sizeof own);
    }
    return VOLLEY_OK;
}

volley_status vl_write_sized(void *theirs, const void *ours, sized_type type) {
    const size_t skipped = sizeof(size_t);
    TRY(check_output(type, theirs));
    vl_copy_structs((char *)theirs + skipped, stated_size(theirs) - skipped, (const char *)ours + skipped,
                    type.own - skipped, 1);
    return VOLLEY_OK;
}
