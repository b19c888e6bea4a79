// While the threads answer one block of rows, one of them first reads the next. So memory holds two blocks, however
// long the file is.
#include "cli/output.h"
#include "cli/table.h"
#include <stdlib.h>
#include <string.h>

typedef struct chunk {
    text answers;
    size_t invalid;
    char fault[FAULT_BYTES];
} chunk;

void table_stream(table *self, uint32_t threads, const char *output, const char *header, chunk_answerer *answer,
                  const void *context) {
    rows blocks[2] = {{.count = 0}, {.count = 0}};
    bool more = table_read(self, &blocks[0]);
    // The workers read the table's settings, which the first block has fixed, while the reader changes the rest.
    const table settled = *self;
    chunk *chunks = NULL;
    size_t chunk_capacity = 0;
    uint64_t invalid = 0;
    (void)output_open(output);
    (void)threads;
    for (int turn = 0; more; turn = !turn) {
        const rows *current = &blocks[turn];
        size_t chunk_count = (current->count + CHUNK_ROWS - 1) / CHUNK_ROWS;
        if (chunk_count > chunk_capacity) {
            chunks = reallocate(chunks, chunk_count, sizeof *chunks);
            memset(chunks + chunk_capacity, 0, (chunk_count - chunk_capacity) * sizeof *chunks);
            chunk_capacity = chunk_count;
        }
#pragma omp parallel num_threads((int)threads) if (chunk_count > 1)
        {
#pragma omp single nowait
            more = table_read(self, &blocks[!turn]);
#pragma omp for schedule(dynamic)
            for (size_t i = 0; i < chunk_count; i++) {
                size_t first = i * CHUNK_ROWS,
                       count = current->count - first < CHUNK_ROWS ? current->count - first : CHUNK_ROWS;
                chunks[i].answers.length = 0;
                chunks[i].invalid =
                    answer(context, (row){&settled, current, first, chunks[i].fault}, count, &chunks[i].answers);
            }
        }
        for (size_t i = 0; i < chunk_count; i++)
            if (*chunks[i].fault) {
                progress_end();
                fail("%s", chunks[i].fault);
            }
        output_write(header, strlen(header));
        header = "";
        for (size_t i = 0; i < chunk_count; i++) {
            output_write(chunks[i].answers.data, chunks[i].answers.length);
            invalid += chunks[i].invalid;
        }
        progress_show(self->input.size ? (double)self->input.read / (double)self->input.size : -1, "rows",
                      self->row_count);
    }
    progress_end();
    output_write(header, strlen(header));
    output_close();
    if (invalid)
        warn("warning: %s: %llu of %llu rows are invalid: they hold nan, inf, a negative size or a number past 1e9",
             self->input.name, (unsigned long long)invalid, (unsigned long long)self->row_count);
    for (size_t i = 0; i < chunk_capacity; i++)
        free(chunks[i].answers.data);
    free(chunks);
    rows_free(&blocks[0]);
    rows_free(&blocks[1]);
}
