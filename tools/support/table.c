// Cuts the rows into cells with libcsv, and keeps the cells of known columns.
#include "support/table.h"
#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 16384, BLOCK_BYTES = 4 << 20, FEED_BYTES = 1 << 14 };

void table_open(table *self, const char *path, table_layout layout) {
    *self = (table){.layout = layout, .block_rows = BLOCK_ROWS, .line = 1};
    input_open(&self->input, path);
    table_read_header(self);
    if (csv_init(&self->parser, CSV_REPALL_NL) != 0)
        fail_for_memory();
    csv_set_delim(&self->parser, (unsigned char)self->separator);
    csv_set_blk_size(&self->parser, FEED_BYTES);
    self->row_line = self->line;
}

static cell *open_row(table *self) {
    rows *into = self->filling;
    if (into->count == into->capacity) {
        into->capacity = 2 * into->capacity + 256;
        into->cells = reallocate(into->cells, into->capacity * self->layout.count, sizeof(cell));
        into->lines = reallocate(into->lines, into->capacity, sizeof *into->lines);
    }
    cell *cells = into->cells + into->count * self->layout.count;
    if (self->field == 0)
        memset(cells, 0, self->layout.count * sizeof *cells);
    return cells;
}

static void take_field(void *data, size_t length, void *context) {
    table *self = context;
    cell *cells = open_row(self);
    size_t field = self->field++;
    if (!length)
        return;
    self->row_has_text = true;
    if (field >= self->field_count)
        fail("%s: line %llu has more cells than the header's %zu%s", self->input.name,
             (unsigned long long)self->row_line, self->field_count,
             self->separator == ',' ? "; a decimal comma needs quotes, or semicolons between the cells" : "");
    if (self->column_of_field[field] >= 0) {
        cells[self->column_of_field[field]] = (cell){(uint32_t)self->filling->bytes.length, (uint32_t)length};
        text_bytes(&self->filling->bytes, data, length);
    }
}

static void end_row(int ending, void *context) {
    table *self = context;
    (void)ending;
    if (self->row_has_text)
        self->filling->lines[self->filling->count++] = self->row_line;
    self->field = self->row_bytes = 0;
    self->row_has_text = false;
}

// Gives the parser one line, or as much of one as there is. Rows end only at its end, which keeps their line numbers
// true.
static void feed_line(table *self) {
    input *in = &self->input;
    const char *start = in->bytes.data + in->taken;
    size_t available = in->bytes.length - in->taken, length = 0;
    while (length < available && start[length] != '\n' && start[length] != '\r')
        length++;
    bool ends = length < available, second_half = length == 0 && *start == '\n' && self->after_return;
    self->after_return = ends && start[length] == '\r';
    length += ends;
    if (self->row_bytes == 0)
        self->row_line = self->line;
    self->row_bytes += length;
    if (self->row_bytes > MAX_LINE_BYTES)
        fail("%s: the row at line %llu is longer than the limit of 1 MiB; is a quote left open?", in->name,
             (unsigned long long)self->row_line);
    if (csv_parse(&self->parser, start, length, take_field, end_row, self) != length)
        fail("%s: line %llu: %s", in->name, (unsigned long long)self->line, csv_strerror(csv_error(&self->parser)));
    in->taken += length;
    self->line += ends && !second_half;
}

bool table_read(table *self, rows *rows) {
    input *in = &self->input;
    self->filling = rows;
    rows->count = rows->bytes.length = 0;
    rows->first_number = self->row_count;
    (void)text_room(&rows->bytes, 1);
    while (!self->finished &&
           (self->row_bytes || (rows->count < self->block_rows && rows->bytes.length < BLOCK_BYTES))) {
        if (in->taken < in->bytes.length) {
            feed_line(self);
        } else if (!input_more(in)) {
            (void)csv_set_opts(&self->parser, CSV_STRICT | CSV_STRICT_FINI);
            if (csv_fini(&self->parser, take_field, end_row, self) != 0)
                fail("%s: the quote in the row at line %llu is never closed", in->name,
                     (unsigned long long)self->row_line);
            self->finished = true;
        }
    }
    if (!self->decimal_mark)
        table_choose_decimal_mark(self, rows);
    self->row_count += rows->count;
    return rows->count > 0;
}

void table_close(table *self) {
    csv_free(&self->parser);
    input_close(&self->input);
    free(self->column_of_field);
}

void rows_free(rows *self) {
    free(self->bytes.data);
    free(self->cells);
    free(self->lines);
}
