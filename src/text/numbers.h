// Numbers to and from text, in any locale and fast enough for millions of rows.
#ifndef VOLLEY_TEXT_NUMBERS_H
#define VOLLEY_TEXT_NUMBERS_H

#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

enum { NUMBER_BYTES = 32 };

// Each reads the number that the text starts with, and returns its length: 0, with `value` unchanged, if there is none.
// "nan" and "inf" are numbers, and so is one too large for its type. An unsigned one may be hexadecimal, after "0x".
size_t vl_read_float(const char *text, size_t length, float *value);
size_t vl_read_double(const char *text, size_t length, double *value);
size_t vl_read_unsigned(const char *text, size_t length, uint64_t *value);

// These write at most NUMBER_BYTES and return the end. A float is the shortest text that reads back to the same bits.
char *vl_write_float(char *to, float value);
char *vl_write_integer(char *to, int64_t value);

VOLLEY_END_DECLARATIONS

#endif
