#include "cli/text.h"
#include "cli/numbers.h"
#include "cli/program.h"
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
    self->length += (size_t)(format_float(at, value) - at);
}

void text_integer(text *self, int64_t value) {
    char *at = text_room(self, NUMBER_BYTES);
    self->length += (size_t)(format_integer(at, value) - at);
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
