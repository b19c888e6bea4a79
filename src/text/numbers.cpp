// C has no counterpart of <charconv>: printf and strtof follow the locale, and are several times slower.
#include "text/numbers.h"
#include <charconv>
#include <cmath>

template <typename real> static size_t read_real(const char *text, size_t length, real *value) {
    const char *first = text + (length > 1 && text[0] == '+' && text[1] != '-'), *end = text + length;
    std::from_chars_result result = std::from_chars(first, end, *value);
    // Rounding a wider number gives the zero or infinity that from_chars withholds.
    if (result.ec == std::errc::result_out_of_range) {
        long double wide = HUGE_VALL;
        (void)std::from_chars(first, end, wide);
        *value = static_cast<real>(wide);
    }
    return result.ec == std::errc::invalid_argument ? 0 : static_cast<size_t>(result.ptr - text);
}

size_t vl_read_float(const char *text, size_t length, float *value) {
    return read_real(text, length, value);
}
size_t vl_read_double(const char *text, size_t length, double *value) {
    return read_real(text, length, value);
}

size_t vl_read_unsigned(const char *text, size_t length, uint64_t *value) {
    bool hexadecimal = length > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    std::from_chars_result result =
        std::from_chars(text + (hexadecimal ? 2 : 0), text + length, *value, hexadecimal ? 16 : 10);
    return result.ec == std::errc() ? static_cast<size_t>(result.ptr - text) : 0;
}

char *vl_write_float(char *to, float value) {
    return std::to_chars(to, to + NUMBER_BYTES, value).ptr;
}
char *vl_write_integer(char *to, int64_t value) {
    return std::to_chars(to, to + NUMBER_BYTES, value).ptr;
}
