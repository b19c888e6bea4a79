// Memory from the caller's allocator, and buffers that only grow.
#ifndef VOLLEY_CORE_MEMORY_H
#define VOLLEY_CORE_MEMORY_H

#include <volley/base.h>

// Takes the caller's allocator, or the C library's for null.
volley_status vl_choose_allocator(const volley_allocator *given, volley_allocator *chosen);

// Aligned to a cache line. The second also fills with zeros.
void *vl_allocate(const volley_allocator *allocator, size_t size);
void *vl_allocate_zeroed(const volley_allocator *allocator, size_t size);
void vl_release(const volley_allocator *allocator, void *memory, size_t size);

typedef struct buffer {
    void *data;
    size_t bytes;
} buffer;

// Makes room for `count` elements and keeps what the buffer held. On failure the buffer is as it was.
bool vl_buffer_reserve(const volley_allocator *allocator, buffer *buffer, size_t count, size_t element_size);
void vl_buffer_release(const volley_allocator *allocator, buffer *buffer);

#endif
