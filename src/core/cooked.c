#include "core/cooked.h"
#include <assert.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Cooked data is little-endian, and is copied as it is"
#endif

enum { VERSION = 2, ROW_WORDS = 4, ROW_BYTES = 8 * ROW_WORDS };

typedef struct envelope {
    char magic[8];
    uint64_t version, size, checksum;
} envelope;
static_assert(sizeof(envelope) == ENVELOPE_BYTES && sizeof(envelope) == ROW_BYTES, "The format fixes this");

// It is one to one in each argument, so no change to a single word goes unseen.
static uint64_t mix(uint64_t sum, uint64_t word) {
    uint64_t product = (sum ^ word) * 0x9e3779b97f4a7c15u;
    return product << 31 | product >> 33;
}

// Four sums run side by side, which keeps up with memory.
uint64_t vl_checksum(const void *rows, size_t size) {
    assert(size % ROW_BYTES == 0);
    uint64_t sums[ROW_WORDS] = {1, 2, 3, 4}, all = size;
    for (size_t at = 0; at < size; at += ROW_BYTES) {
        uint64_t words[ROW_WORDS];
        memcpy(words, (const char *)rows + at, sizeof words);
        sums[0] = mix(sums[0], words[0]);
        sums[1] = mix(sums[1], words[1]);
        sums[2] = mix(sums[2], words[2]);
        sums[3] = mix(sums[3], words[3]);
    }
    for (size_t i = 0; i < ROW_WORDS; i++)
        all = mix(all, sums[i]);
    return all;
}

volley_status vl_save_cooked(const char *magic, cooked_contents *write, const void *what, void *bytes, size_t capacity,
                             size_t *size) {
    if (!what || !size)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    cooked_writer to = {NULL, sizeof(envelope)};
    write(what, &to);
    *size = (to.size + ROW_BYTES - 1) / ROW_BYTES * ROW_BYTES;
    if (!bytes || *size > capacity)
        return bytes ? VOLLEY_ERROR_TOO_LARGE : VOLLEY_OK;
    to = (cooked_writer){bytes, sizeof(envelope)};
    write(what, &to);
    memset(to.bytes + to.size, 0, *size - to.size);
    envelope head = {"", VERSION, *size, vl_checksum(to.bytes + sizeof head, *size - sizeof head)};
    memcpy(head.magic, magic, sizeof head.magic);
    memcpy(bytes, &head, sizeof head);
    return VOLLEY_OK;
}

volley_status vl_open_cooked(const char *magic, const void *bytes, size_t size, cooked_reader *contents) {
    envelope head;
    if (!bytes)
        return size ? VOLLEY_ERROR_NULL_ARGUMENT : VOLLEY_ERROR_CUT_SHORT;
    if (memcmp(bytes, magic, size < sizeof head.magic ? size : sizeof head.magic) != 0)
        return VOLLEY_ERROR_FORMAT;
    if (size < sizeof head)
        return VOLLEY_ERROR_CUT_SHORT;
    memcpy(&head, bytes, sizeof head);
    if (head.version > VERSION)
        return VOLLEY_ERROR_NEWER_FORMAT;
    if (!head.version || head.size < sizeof head || head.size % ROW_BYTES)
        return VOLLEY_ERROR_FORMAT;
    if (head.size > size)
        return VOLLEY_ERROR_CUT_SHORT;
    *contents = (cooked_reader){(const char *)bytes + sizeof head, (size_t)head.size - sizeof head, false,
                                (uint32_t)head.version};
    return vl_checksum(contents->next, contents->left) == head.checksum ? VOLLEY_OK : VOLLEY_ERROR_CHECKSUM;
}
