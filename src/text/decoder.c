#include "text/decoder.h"
#include <errno.h>
#include <stdint.h>
#include <string.h>

// Every format that Volley reads starts with a byte-order mark or a Latin character, and either shows a wide encoding.
static const char *wide_encoding(const char *start, size_t length) {
    if (length >= 4 && (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1])))
        return start[2] || start[3] ? "UTF-16LE" : "UTF-32LE";
    return length >= 4 && (memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1])) ? "UTF-16BE" : NULL;
}

static size_t mark_bytes(const char *start, size_t length) {
    size_t bytes = 0;
    while (length >= bytes + 3 && memcmp(start + bytes, "\xef\xbb\xbf", 3) == 0)
        bytes += 3;
    return bytes;
}

bool vl_needs_decoding(const char *start, size_t length) {
    return wide_encoding(start, length) || mark_bytes(start, length);
}

bool vl_decode(decoder *self, char **from, size_t *left, char **to) {
    const char *encoding = self->started ? NULL : wide_encoding(*from, *left);
    if (encoding) {
        iconv_t opened = iconv_open("UTF-8", encoding);
        if ((intptr_t)opened == -1)
            return false;
        self->converter = opened;
    }
    char *first = *to;
    if (!self->converter) {
        memcpy(*to, *from, *left);
        *from += *left;
        *to += *left;
        *left = 0;
    } else if (iconv(self->converter, from, left, to, &(size_t){2 * *left}) == (size_t)-1 && errno != EINVAL) {
        return false;
    }
    size_t mark = self->started ? 0 : mark_bytes(first, (size_t)(*to - first));
    *to -= mark;
    memmove(first, first + mark, mark ? (size_t)(*to - first) : 0);
    self->started = true;
    return true;
}

void vl_decoder_close(decoder *self) {
    if (self->converter)
        (void)iconv_close(self->converter);
    *self = (decoder){0};
}
