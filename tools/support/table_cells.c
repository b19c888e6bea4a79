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

// The first rows decide. Where they do not, a file with semicolons is taken to have decimal commas if it has commas.
void table_choose_decimal_mark(table *self, const rows *sample) {
    for (size_t index = 0; index < sample->count && !self->decimal_mark; index++)
        for (uint32_t column = 1; column <= self->layout.required && !self->decimal_mark; column++) {
            row at = {self, sample, index, NULL};
            const char *text = row_text(&at, column), *comma = memchr(text, ',', row_cell(&at, column).length),
                       *point = memchr(text, '.', row_cell(&at, column).length);
            if (comma && point)
                self->decimal_mark = comma > point ? ',' : '.';
            else if ((comma || point) && !could_group(text, row_cell(&at, column).length, comma ? comma : point))
                self->decimal_mark = comma ? ',' : '.';
        }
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

static float unusual_number(const row *self, uint32_t column) {
    char plain[LONGEST_NUMBER + 1] = "", mark = self->table->decimal_mark;
    size_t length = tidy(row_text(self, column), row_cell(self, column).length, plain);
    char *comma = memchr(plain, ',', length), *point = memchr(plain, '.', length);
    float value = 0;
    if (comma)
        *comma = '.';
    if (comma && point)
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
