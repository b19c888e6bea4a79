#include "allocator.h"
#include <stdlib.h>
#include <string.h>

// The block's own address and size stand before the memory, so a release with the wrong size is caught.
typedef struct header {
    void *block;
    size_t size;
} header;

static void *allocate(void *user, size_t size, size_t alignment) {
    ledger *self = user;
    char *block = ++self->calls == self->failing_call ? NULL : malloc(size + sizeof(header) + alignment);
    if (!block)
        return NULL;
    char *memory = block + sizeof(header);
    memory += (alignment - (uintptr_t)memory % alignment) % alignment;
    memcpy(memory - sizeof(header), &(header){block, size}, sizeof(header));
    self->bytes += size;
    return memset(memory, 0xa5, size);
}

static void release(void *user, void *memory, size_t size) {
    header found;
    memcpy(&found, (char *)memory - sizeof found, sizeof found);
    if (found.size != size)
        abort();
    ((ledger *)user)->bytes -= size;
    free(found.block);
}

volley_allocator ledger_allocator(ledger *ledger) {
    return (volley_allocator){allocate, release, ledger};
}
