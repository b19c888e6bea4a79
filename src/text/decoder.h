// A text file's bytes as UTF-8 with no byte-order mark, through iconv. Text that is not UTF-16 or UTF-32 passes as it
// is.
#ifndef VOLLEY_TEXT_DECODER_H
#define VOLLEY_TEXT_DECODER_H

#include <iconv.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct decoder {
    iconv_t converter; // Null for UTF-8
    bool started;
} decoder;

// All zeros is a decoder at the start of a file. It takes as many of the `*left` bytes as make whole characters, and
// moves both pointers on. `*to` needs room for twice those bytes. False if the text is damaged.
bool vl_decode(decoder *self, char **from, size_t *left, char **to);
void vl_decoder_close(decoder *self);

// Whether decoding would change a file that starts so.
bool vl_needs_decoding(const char *start, size_t length);

#endif
