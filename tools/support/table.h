// Streams a CSV file as people save it, in blocks of rows.
#ifndef VOLLEY_SUPPORT_TABLE_H
#define VOLLEY_SUPPORT_TABLE_H

#include "support/program.h"
#include "support/text.h"
#include "text/decoder.h"
#include <csv.h>
#include <stdio.h>

enum { MAX_COLUMNS = 32, MAX_LINE_BYTES = 1 << 20, FAULT_BYTES = 1024 };

// The columns that a command reads. The first is the id, and the required ones follow it.
typedef struct table_layout {
    const char *const *names;
    uint32_t count, required;
    bool expects_others; // Then a column that it lacks draws no warning
} table_layout;

typedef struct cell {
    uint32_t start, length;
} cell;

typedef struct rows {
    text bytes;
    cell *cells;     // For each row, one for each column of the layout
    uint64_t *lines; // Where each row starts
    size_t count, capacity;
    uint64_t first_number; // Of the first row, among all rows from 0
} rows;

// The file as UTF-8.
typedef struct input {
    FILE *stream;
    const char *name;
    decoder decoder;
    text raw, bytes;
    size_t taken; // Of `bytes`
    uint64_t size, read;
    bool ended;
} input;

typedef struct table {
    input input;
    table_layout layout;
    struct csv_parser parser;
    size_t block_rows;
    char separator;
    char decimal_mark; // 0 until the file has shown which it uses
    int8_t *column_of_field;
    size_t field_count;
    bool has_column[MAX_COLUMNS];
    // Where the parser is
    rows *filling;
    size_t field, row_bytes;
    bool row_has_text, after_return, finished;
    uint64_t line, row_line, row_count;
} table;

// table_input.c. `input_more` drops what was taken and appends more; false at the end.
void input_open(input *self, const char *path);
bool input_more(input *self);
void input_close(input *self);

// table_header.c: finds the header and the separator, and leaves the input after them.
void table_read_header(table *self);

// table.c. "-" is standard input. `table_read` replaces the rows with the next block; false if there are none.
void table_open(table *self, const char *path, table_layout layout);
bool table_read(table *self, rows *rows);
void table_close(table *self);
void rows_free(rows *self);

// table_cells.c: one row's cells. A bad cell puts a message in `fault`, unless it has one.
typedef struct row {
    const table *table;
    const rows *rows;
    size_t index;
    char *fault;
} row;

static inline cell row_cell(const row *self, uint32_t column) {
    return self->rows->cells[self->index * self->table->layout.count + column];
}
static inline bool row_has(const row *self, uint32_t column) {
    return row_cell(self, column).length > 0;
}
static inline const char *row_text(const row *self, uint32_t column) {
    return self->rows->bytes.data + row_cell(self, column).start;
}

// An empty cell gives the fallback, or a fault if its column is required.
float row_number(const row *self, uint32_t column, float fallback);
volley_vec3 row_point(const row *self, uint32_t first_column);

// Says what is wrong with a cell, after the file, line, column and the cell's text.
void row_fault(const row *self, uint32_t column, const char *problem);

// The id, or else the row's number.
void row_write_id(const row *self, text *to);
void table_choose_decimal_mark(table *self, const rows *sample);

// table_stream.c: answers every row on the threads, and writes the text in order. `answer` gets `count` rows from
// `first` on, at most CHUNK_ROWS, and returns how many were invalid.
enum { CHUNK_ROWS = 256 };
typedef size_t chunk_answerer(const void *context, row first, size_t count, text *to);
typedef struct table_job {
    const char *path, *output, *header;
    table_layout layout;
    uint32_t threads;
    chunk_answerer *answer;
    const void *context;
} table_job;
void table_stream(const table_job *job);

// Its steps.
typedef struct chunk_answers {
    text text;
    size_t invalid;
    char fault[FAULT_BYTES];
} chunk_answers;

typedef struct block_answers {
    chunk_answers *chunks;
    size_t count, capacity;
} block_answers;

// One of the threads first does what `meanwhile` says, unless that is null.
void table_answer_block(const table_job *job, const table *settled, const rows *block, block_answers *answers,
                        void (*meanwhile)(void *), void *context);
void block_answers_free(block_answers *self);
void table_show_progress(const table *self);
// Closes the output and the table, and warns of invalid rows.
void table_finish(table *self, uint64_t invalid);

#endif
