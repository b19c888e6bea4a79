// Growing text, and users' text made safe for CSV and markup.
#ifndef VOLLEY_SUPPORT_TEXT_H
#define VOLLEY_SUPPORT_TEXT_H

#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct text {
    char *data;
    size_t length, capacity;
} text;

void text_grow(text *self, size_t extra);

static inline char *text_room(text *self, size_t extra) {
    if (extra >= self->capacity - self->length)
        text_grow(self, extra);
    return self->data + self->length;
}

static inline void text_char(text *self, char c) {
    *text_room(self, 1) = c;
    self->length++;
}

void text_bytes(text *self, const char *bytes, size_t length);
void text_word(text *self, const char *word);
void text_float(text *self, float value);
void text_integer(text *self, int64_t value);

// A byte that is no part of a UTF-8 character becomes a question mark. The second is for the text of an SVG element.
void text_printable(text *self, const char *word);
void text_markup(text *self, const char *word);

// As one CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void text_cell(text *self, const char *bytes, size_t length);

VOLLEY_END_DECLARATIONS

#endif
