// The header is the first line that has all the required columns, with any of the separators. What stands above it,
// such as a title, is skipped.
#include "support/table.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_LINES = 100, LONGEST_NAME = 40, MAX_WARNINGS = 20 };

typedef struct header {
    const table_layout *layout;
    text columns;             // For each field, its column in the layout or -1
    text ignored;             // The names that are not in the layout, each ending with a zero
    uint32_t found, repeated; // Sets of columns
    uint32_t required_count;
} header;

static bool is_filler(char c) {
    return c == ' ' || c == '_' || c == '-' || c == '#';
}

// "Half Length (m)" names half_length.
static bool names_column(const char *given, size_t length, const char *column) {
    for (const char *end = given + length; given < end && *given != '(' && *given != '['; given++) {
        column += is_filler(*column);
        if (!is_filler(*given) && (!*column || tolower((unsigned char)*given) != *column++))
            return false;
    }
    return !*column;
}

static void take_name(void *name, size_t length, void *context) {
    header *self = context;
    int8_t column = -1;
    for (uint32_t i = 0; i < self->layout->count; i++)
        if (names_column(name, length, self->layout->names[i])) {
            column = (int8_t)i;
            self->required_count += i >= 1 && i <= self->layout->required && !(self->found >> i & 1);
            self->repeated |= self->found & 1u << i;
            self->found |= 1u << i;
        }
    text_char(&self->columns, (char)column);
    for (size_t i = 0; column < 0 && i < length && i < LONGEST_NAME; i++)
        text_char(&self->ignored, (char)(((unsigned char *)name)[i] < ' ' ? '?' : ((char *)name)[i]));
    if (column < 0 && length)
        text_char(&self->ignored, 0);
}

// Levenshtein's distance, a row of its table at a time. Changing a letter costs as much as dropping one and adding
// another, so a short form such as hx is near to half_x.
static size_t edit_distance(const char *given, const char *known) {
    size_t costs[LONGEST_NAME + 1], length = strcspn(given, "([");
    for (size_t i = 0; i <= length; i++)
        costs[i] = i;
    for (; *known; known++)
        for (size_t i = 1, diagonal = costs[0]++; i <= length; i++) {
            size_t above = costs[i], shorter = above < costs[i - 1] ? above : costs[i - 1];
            costs[i] = tolower((unsigned char)given[i - 1]) == *known ? diagonal : shorter + 1;
            diagonal = above;
        }
    return costs[length];
}

// Of two names that are equally near, one that the file lacks is the likelier.
static void warn_of_ignored(const table *self, const text *names) {
    size_t warned = 0;
    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1) {
        if (warned++ == MAX_WARNINGS) {
            warn("warning: %s: more columns are ignored", self->input.name);
            return;
        }
        size_t nearest = 0, least = SIZE_MAX;
        for (uint32_t i = 0; i < self->layout.count; i++) {
            size_t cost = 2 * edit_distance(names->data + at, self->layout.names[i]) + self->has_column[i];
            nearest = cost < least ? i : nearest;
            least = cost < least ? cost : least;
        }
        warn("warning: %s: the column '%s' is ignored; the nearest known name is '%s'", self->input.name,
             names->data + at, self->layout.names[nearest]);
    }
}

static header parse_line(const table_layout *layout, const char *line, size_t length, char separator) {
    header parsed = {.layout = layout};
    struct csv_parser parser;
    if (csv_init(&parser, 0) != 0)
        fail_for_memory();
    csv_set_delim(&parser, (unsigned char)separator);
    (void)csv_parse(&parser, line, length, take_name, NULL, &parsed);
    (void)csv_fini(&parser, take_name, NULL, &parsed);
    csv_free(&parser);
    return parsed;
}

// The length of the next line, which is then wholly in the buffer with its ending.
static size_t next_line(table *self) {
    input *in = &self->input;
    for (size_t length = 0;; length++) {
        while (in->taken + length + 1 >= in->bytes.length && input_more(in)) {
        }
        if (in->taken + length == in->bytes.length || in->bytes.data[in->taken + length] == '\n' ||
            in->bytes.data[in->taken + length] == '\r')
            return length;
        if (length > MAX_LINE_BYTES)
            fail("%s: line %llu is longer than the limit of 1 MiB", in->name, (unsigned long long)self->line);
    }
}

static void adopt(table *self, header *found, char separator) {
    for (uint32_t i = 0; i < self->layout.count; i++) {
        if (found->repeated >> i & 1)
            fail("%s: line %llu has the column '%s' twice", self->input.name, (unsigned long long)self->line,
                 self->layout.names[i]);
        self->has_column[i] = found->found >> i & 1;
    }
    self->separator = separator;
    self->column_of_field = (int8_t *)found->columns.data;
    self->field_count = found->columns.length;
    if (!self->layout.expects_others)
        warn_of_ignored(self, &found->ignored);
}

void table_read_header(table *self) {
    input *in = &self->input;
    uint32_t best_found = 0, best_count = 0;
    for (; self->line <= MAX_TITLE_LINES && !self->separator && (in->taken < in->bytes.length || !in->ended);
         self->line++) {
        size_t length = next_line(self);
        const char *line = in->bytes.data + in->taken;
        for (const char *separator = ",;\t|"; *separator && !self->separator; separator++) {
            header parsed = parse_line(&self->layout, line, length, *separator);
            if (parsed.required_count > best_count) {
                best_found = parsed.found;
                best_count = parsed.required_count;
            }
            if (best_count == self->layout.required)
                adopt(self, &parsed, *separator);
            else
                free(parsed.columns.data);
            free(parsed.ignored.data);
        }
        size_t rest = in->bytes.length - in->taken - length;
        in->taken += length + (rest >= 2 && line[length] == '\r' && line[length + 1] == '\n' ? 2 : rest > 0);
    }
    if (self->separator)
        return;
    text missing = {0};
    for (uint32_t i = 1; i <= self->layout.required; i++)
        if (!(best_found >> i & 1)) {
            text_word(&missing, missing.length ? ", " : "");
            text_word(&missing, self->layout.names[i]);
        }
    fail(best_count ? "%s: the header lacks the columns: %.*s" : "%s: found no header with the columns %.*s", in->name,
         (int)missing.length, missing.data);
}
