// Numbers to and from text, in any locale and fast enough for millions of rows.
#ifndef VOLLEY_SUPPORT_NUMBERS_H
#define VOLLEY_SUPPORT_NUMBERS_H

#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

enum { NUMBER_BYTES = 32 };

// All of the text must be one number. "nan" and "inf" are numbers, and so is one too large for a float.
bool parse_float(const char *text, size_t length, float *value);

// Decimal, or hexadecimal after "0x".
bool parse_unsigned(const char *text, size_t length, uint64_t *value);

// These write at most NUMBER_BYTES and return the end. A float is the shortest text that reads back to the same bits.
char *format_float(char *to, float value);
char *format_integer(char *to, int64_t value);

VOLLEY_END_DECLARATIONS

#endif
