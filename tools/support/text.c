#include "support/text.h"
#include "support/numbers.h"
#include "support/program.h"
#include <math.h>
#include <string.h>

void text_grow(text *self, size_t extra) {
    self->capacity = 2 * (self->length + extra) + 64;
    self->data = reallocate(self->data, self->capacity, 1);
}

void text_bytes(text *self, const char *bytes, size_t length) {
    memcpy(text_room(self, length), bytes, length);
    self->length += length;
}

void text_word(text *self, const char *word) {
    text_bytes(self, word, strlen(word));
}

void text_float(text *self, float value) {
    char *at = text_room(self, NUMBER_BYTES);
    self->length += (size_t)(vl_write_float(at, value) - at);
}

void text_integer(text *self, int64_t value) {
    char *at = text_room(self, NUMBER_BYTES);
    self->length += (size_t)(vl_write_integer(at, value) - at);
}

// The bytes of the character that XML allows here, or 0.
static size_t character_length(const unsigned char *at) {
    size_t length = *at < 0x80 ? 1 : *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf5 ? 4 : 0;
    uint32_t code = length > 1 ? *at & (0x7fu >> length) : *at;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fu);
    }
    bool allowed = code >= (length == 4   ? 0x10000u
                            : length == 3 ? 0x800u
                                          : ' ') &&
                   code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && code != 0xfffe && code != 0xffff;
    return allowed ? length : 0;
}

void text_printable(text *self, const char *word) {
    for (size_t length; *word; word += length ? length : 1) {
        length = character_length((const unsigned char *)word);
        text_bytes(self, length ? word : "?", length ? length : 1);
    }
}

void text_markup(text *self, const char *word) {
    while (*word) {
        size_t length = character_length((const unsigned char *)word);
        if (strchr("<>&'\"", *word)) {
            text_word(self, "&#");
            text_integer(self, *word);
            text_char(self, ';');
        } else {
            text_bytes(self, length ? word : "?", length ? length : 1);
        }
        word += length ? length : 1;
    }
}

static bool reads_as_formula(const char *bytes, size_t length) {
    size_t first = 0;
    while (first < length && bytes[first] == ' ')
        first++;
    float number;
    return first < length && bytes[first] && strchr("=+-@\t\r\n", bytes[first]) &&
           !(parse_float(bytes, length, &number) && isfinite(number));
}

void text_cell(text *self, const char *bytes, size_t length) {
    // Semicolons and tabs are quoted too, since a spreadsheet may take either as the separator.
    bool quoted = false;
    for (size_t i = 0; i < length; i++)
        quoted |= bytes[i] == ',' || bytes[i] == '"' || bytes[i] == ';' || (unsigned char)bytes[i] < ' ';
    if (quoted)
        text_char(self, '"');
    if (reads_as_formula(bytes, length))
        text_char(self, '\'');
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '"')
            text_char(self, '"');
        text_char(self, bytes[i]);
    }
    if (quoted)
        text_char(self, '"');
}
