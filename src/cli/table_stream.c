// While the threads answer one block of rows, one of them first reads the next. So memory holds two blocks, however
// long the file is.
#include "cli/output.h"
#include "cli/table.h"

#include <stdlib.h>
#include <string.h>

void table_answer_block(const table_job *job, const table *settled, const rows *block, block_answers *answers,
                        table *reader, rows *next) {
    answers->count = (block->count + CHUNK_ROWS - 1) / CHUNK_ROWS;
    if (answers->count > answers->capacity) {
        answers->chunks = reallocate(answers->chunks, answers->count, sizeof *answers->chunks);
        memset(answers->chunks + answers->capacity, 0, (answers->count - answers->capacity) * sizeof *answers->chunks);
        answers->capacity = answers->count;
    }
#pragma omp parallel num_threads((int)job->threads) if (answers->count > 1)
    {
#pragma omp single nowait
        if (reader)
            (void)table_read(reader, next);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < answers->count; i++) {
            chunk_answers *chunk = &answers->chunks[i];
            size_t first = i * CHUNK_ROWS,
                   count = block->count - first < CHUNK_ROWS ? block->count - first : CHUNK_ROWS;
            chunk->text.length = 0;
            chunk->invalid = job->answer(job->context, (row){settled, block, first, chunk->fault}, count, &chunk->text);
        }
    }
}

void block_answers_free(block_answers *self) {
    for (size_t i = 0; i < self->capacity; i++)
        free(self->chunks[i].text.data);
    free(self->chunks);
}

void table_show_progress(const table *self) {
    progress_show(self->input.size ? (double)self->input.read / (double)self->input.size : -1, "rows", self->row_count);
}

void table_finish(table *self, uint64_t invalid) {
    progress_end();
    output_close();
    if (invalid)
        warn("warning: %s: %llu of %llu rows are invalid: they hold nan, inf, a negative size or a number past 1e9",
             self->input.name, (unsigned long long)invalid, (unsigned long long)self->row_count);
    table_close(self);
}

void table_stream(const table_job *job) {
    table file;
    rows blocks[2] = {{.count = 0}, {.count = 0}};
    table_open(&file, job->path, job->layout);
    (void)table_read(&file, &blocks[0]);
    // The workers read the table's settings, which the first block has fixed, while the reader changes the rest.
    const table settled = file;
    const char *header = job->header;
    block_answers answers = {0};
    uint64_t invalid = 0;
    (void)output_open(job->output);
    for (int turn = 0; blocks[turn].count; turn = !turn) {
        table_answer_block(job, &settled, &blocks[turn], &answers, &file, &blocks[!turn]);
        for (size_t i = 0; i < answers.count; i++)
            if (*answers.chunks[i].fault) {
                progress_end();
                fail("%s", answers.chunks[i].fault);
            }
        output_write(header, strlen(header));
        header = "";
        for (size_t i = 0; i < answers.count; i++) {
            output_write(answers.chunks[i].text.data, answers.chunks[i].text.length);
            invalid += answers.chunks[i].invalid;
        }
        table_show_progress(&file);
    }
    output_write(header, strlen(header));
    table_finish(&file, invalid);
    block_answers_free(&answers);
    rows_free(&blocks[0]);
    rows_free(&blocks[1]);
}
