// The envelope of cooked data, and cursors for what is in it. docs/cooked.md has the format.
#ifndef VOLLEY_CORE_COOKED_H
#define VOLLEY_CORE_COOKED_H

#include <string.h>
#include <volley/base.h>

enum { ENVELOPE_BYTES = 32 };

// With no `bytes` it only counts.
typedef struct cooked_writer {
    char *bytes;
    size_t size;
} cooked_writer;

static inline void put_bytes(cooked_writer *self, const void *data, size_t size) {
    if (self->bytes && size)
        memcpy(self->bytes + self->size, data, size);
    self->size += size;
}

// The size of cooked data whose envelope has been checked.
static inline size_t cooked_size(const void *bytes) {
    uint64_t size;
    memcpy(&size, (const char *)bytes + 2 * sizeof size, sizeof size);
    return (size_t)size;
}

typedef struct cooked_reader {
    const char *next;
    size_t left;
    bool ran_out;
    uint32_t version; // Of the envelope
} cooked_reader;

// The next `count` elements, which may not be aligned. Null if they are not all there.
static inline const char *take_array(cooked_reader *self, uint64_t count, size_t element_size) {
    self->ran_out |= element_size && count > self->left / element_size;
    if (self->ran_out)
        return NULL;
    self->next += count * element_size;
    self->left -= (size_t)count * element_size;
    return self->next - count * element_size;
}

// Gives zeros if the bytes are not there.
static inline void take_bytes(cooked_reader *self, void *value, size_t size) {
    const char *from = take_array(self, 1, size);
    if (from)
        memcpy(value, from, size);
    else
        memset(value, 0, size);
}

// Of a multiple of 32 bytes.
uint64_t vl_checksum(const void *rows, size_t size);

typedef void cooked_contents(const void *what, cooked_writer *to);

// Does the whole of a `save` function. `magic` has 8 characters.
volley_status vl_save_cooked(const char *magic, cooked_contents *write, const void *what, void *bytes, size_t capacity,
                             size_t *size);

// Checks the envelope, and gives a reader of what it holds.
volley_status vl_open_cooked(const char *magic, const void *bytes, size_t size, cooked_reader *contents);

#endif
