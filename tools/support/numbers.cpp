// C has no counterpart of <charconv>: printf and strtof follow the locale, and are several times slower.
#include "support/numbers.h"
#include <charconv>
#include <cstdlib>
#include <string>

bool parse_float(const char *text, size_t length, float *value) {
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-')
        text++;
    std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ec == std::errc::result_out_of_range)
        *value = std::strtof(std::string(text, end).c_str(), nullptr);
    return result.ec != std::errc::invalid_argument && result.ptr == end;
}

bool parse_unsigned(const char *text, size_t length, uint64_t *value) {
    bool hexadecimal = length > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    std::from_chars_result result =
        std::from_chars(text + (hexadecimal ? 2 : 0), text + length, *value, hexadecimal ? 16 : 10);
    return result.ec == std::errc() && result.ptr == text + length;
}

char *format_float(char *to, float value) {
    return std::to_chars(to, to + NUMBER_BYTES, value).ptr;
}
char *format_integer(char *to, int64_t value) {
    return std::to_chars(to, to + NUMBER_BYTES, value).ptr;
}
