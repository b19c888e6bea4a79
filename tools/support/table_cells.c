// Numbers and ids from a row's cells.
#include "support/numbers.h"
#include "support/table.h"
#include <string.h>

enum { LONGEST_NUMBER = 80 };

void row_fault(const row *self, uint32_t column, const char *problem) {
    uint32_t length = row_cell(self, column).length;
    if (!*self->fault)
        (void)snprintf(self->fault, FAULT_BYTES, "%s: line %llu, column %s: '%.*s' %s", self->table->input.name,
                       (unsigned long long)self->rows->lines[self->index], self->table->layout.names[column],
                       (int)(length < 40 ? length : 40), row_text(self, column), problem);
}

// Whether the mark could as well be separating thousands, as in 1,234.
static bool could_group(const char *text, size_t length, const char *mark) {
    const char *digits = text + (*text == '-' || *text == '+');
    return text + length - mark == 4 && mark - digits >= 1 && mark - digits <= 3 && *digits != '0';
}

// Copies the text without spaces around it, and with the plain minus for the typographic one.
static size_t tidy(const char *text, size_t length, char *plain) {
    size_t used = 0;
    for (size_t i = 0; i < length && used < LONGEST_NUMBER; i++) {
        if (length - i >= 3 && memcmp(text + i, "\xe2\x88\x92", 3) == 0) {
            plain[used++] = '-';
            i += 2;
        } else if (length - i >= 2 && memcmp(text + i, "\xc2\xa0", 2) == 0) {
            plain[used] = ' ';
            used += used > 0;
            i++;
        } else if (used || text[i] != ' ') {
            plain[used++] = text[i];
        }
    }
    while (used && plain[used - 1] == ' ')
        used--;
    return used < LONGEST_NUMBER ? used : 0;
}

// What one cell says of the decimal mark: the mark, or 0. `certain` is cleared if it could be separating thousands.
static char mark_of(const row *self, uint32_t column, bool *certain) {
    char plain[LONGEST_NUMBER + 1] = "";
    size_t length = tidy(row_text(self, column), row_cell(self, column).length, plain);
    const char *comma = memchr(plain, ',', length), *point = memchr(plain, '.', length),
               *last = comma && (!point || comma > point) ? comma : point;
    if (!last || strspn(plain, "0123456789+-eE,.") < length)
        return 0;
    // A mark that comes twice separates thousands.
    *certain = (comma && point) || (!could_group(plain, length, last) && !strchr(last + 1, *last));
    return *last;
}

// The first number in any column that can be read only one way decides. If the block has none, a point is a decimal
// point, and between semicolons a comma is a decimal comma.
void table_choose_decimal_mark(table *self, const rows *sample) {
    const text *bytes = &sample->bytes;
    if (!memchr(bytes->data, '.', bytes->length) && !memchr(bytes->data, ',', bytes->length))
        return;
    uint64_t point_line = 0;
    bool has_comma = false;
    for (row at = {self, sample, 0, NULL}; at.index < sample->count; at.index++)
        for (uint32_t column = 1; column < self->layout.count; column++) {
            bool certain = false;
            char mark = mark_of(&at, column, &certain);
            if (certain) {
                self->decimal_mark = mark;
                return;
            }
            point_line = mark == '.' && !point_line ? sample->lines[at.index] : point_line;
            has_comma |= mark == ',';
        }
    self->decimal_mark = (char)(point_line ? '.' : has_comma && self->separator == ';' ? ',' : 0);
    if (point_line && self->separator == ';' && !self->layout.expects_others)
        warn("warning: %s: line %llu has a number such as 1.250, whose point could separate thousands; it is read as "
             "a decimal point",
             self->input.name, (unsigned long long)point_line);
}

static float unusual_number(const row *self, uint32_t column) {
    char plain[LONGEST_NUMBER + 1] = "", mark = self->table->decimal_mark;
    size_t length = tidy(row_text(self, column), row_cell(self, column).length, plain);
    char *comma = memchr(plain, ',', length), *point = memchr(plain, '.', length);
    float value = 0;
    if (comma)
        *comma = '.';
    if ((comma && point) || (comma && strchr(comma + 1, ',')) || (point && strchr(point + 1, '.')))
        row_fault(self, column, "has a thousands separator; save the numbers without");
    else if (!parse_float(plain, length, &value))
        row_fault(self, column, "is not a number");
    else if ((comma && mark == '.') || (point && mark == ','))
        row_fault(self, column,
                  comma ? "has a comma, but other numbers have a decimal point"
                        : "has a point, but other numbers have a decimal comma");
    else if (comma && !mark && self->table->separator != ';' && could_group(plain, length, comma))
        row_fault(self, column, "could have a decimal comma or a thousands separator; write it with a decimal point");
    return value;
}

float row_number(const row *self, uint32_t column, float fallback) {
    uint32_t length = row_cell(self, column).length;
    float value = fallback;
    if (!length && column <= self->table->layout.required)
        row_fault(self, column, "is empty, but needs a number");
    if (length && (self->table->decimal_mark == ',' || !parse_float(row_text(self, column), length, &value)))
        return unusual_number(self, column);
    return value;
}

volley_vec3 row_point(const row *self, uint32_t first_column) {
    float x = row_number(self, first_column, 0), y = row_number(self, first_column + 1, 0);
    return (volley_vec3){x, y, row_number(self, first_column + 2, 0)};
}

void row_write_id(const row *self, text *to) {
    if (row_has(self, 0))
        text_cell(to, row_text(self, 0), row_cell(self, 0).length);
    else
        text_integer(to, (int64_t)(self->rows->first_number + self->index));
}
