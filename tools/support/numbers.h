// A cell or an argument as a number. All of the text must be one.
#ifndef VOLLEY_SUPPORT_NUMBERS_H
#define VOLLEY_SUPPORT_NUMBERS_H

#include "text/numbers.h"

static inline bool parse_float(const char *text, size_t length, float *value) {
    return length && vl_read_float(text, length, value) == length;
}

static inline bool parse_unsigned(const char *text, size_t length, uint64_t *value) {
    return length && vl_read_unsigned(text, length, value) == length;
}

#endif
