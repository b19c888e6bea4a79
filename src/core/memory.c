#include "core/memory.h"
#include "core/compiler.h"
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <malloc.h>
#endif

enum { LARGE_BUFFER = 1 << 18 };

static void *system_allocate(void *user, size_t size, size_t alignment) {
    (void)user;
#ifdef _WIN32
    return _aligned_malloc(size, alignment);
#else
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
#endif
}

static void system_release(void *user, void *memory, size_t size) {
    (void)user;
    (void)size;
#ifdef _WIN32
    _aligned_free(memory);
#else
    free(memory);
#endif
}

volley_status vl_choose_allocator(const volley_allocator *given, volley_allocator *chosen) {
    *chosen = given ? *given : (volley_allocator){system_allocate, system_release, NULL};
    return chosen->allocate && chosen->release ? VOLLEY_OK : VOLLEY_ERROR_NULL_ARGUMENT;
}

void *vl_allocate(const volley_allocator *allocator, size_t size) {
    return size <= SIZE_MAX / 2 ? allocator->allocate(allocator->user, size ? size : 1, CACHE_LINE) : NULL;
}

void *vl_allocate_zeroed(const volley_allocator *allocator, size_t size) {
    void *memory = vl_allocate(allocator, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void vl_release(const volley_allocator *allocator, void *memory, size_t size) {
    if (memory)
        allocator->release(allocator->user, memory, size ? size : 1);
}

bool vl_buffer_reserve(const volley_allocator *allocator, buffer *buffer, size_t count, size_t element_size) {
    if (count > SIZE_MAX / 4 / element_size)
        return false;
    size_t bytes = count * element_size;
    if (buffer->data && bytes <= buffer->bytes)
        return true;
    // Room to spare, so that a buffer whose use wavers soon stops growing.
    if (bytes < buffer->bytes * 2)
        bytes += bytes < LARGE_BUFFER ? bytes / 2 : bytes / 8;
    void *data = vl_allocate(allocator, bytes);
    if (!data)
        return false;
    if (buffer->data)
        memcpy(data, buffer->data, buffer->bytes);
    vl_buffer_release(allocator, buffer);
    buffer->data = data;
    buffer->bytes = bytes;
    return true;
}

void vl_buffer_release(const volley_allocator *allocator, buffer *buffer) {
    vl_release(allocator, buffer->data, buffer->bytes);
    buffer->data = NULL;
    buffer->bytes = 0;
}
