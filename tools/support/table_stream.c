// While the threads answer one block of rows, one of them first writes the last one's answers and reads the next. So
// memory holds two blocks, however long the file is.
#include "support/output.h"
#include "support/table.h"

#include <stdlib.h>
#include <string.h>

void table_answer_block(const table_job *job, const table *settled, const rows *block, block_answers *answers,
                        void (*meanwhile)(void *), void *context) {
    answers->count = (block->count + CHUNK_ROWS - 1) / CHUNK_ROWS;
    if (answers->count > answers->capacity) {
        answers->chunks = reallocate(answers->chunks, answers->count, sizeof *answers->chunks);
        memset(answers->chunks + answers->capacity, 0, (answers->count - answers->capacity) * sizeof *answers->chunks);
        answers->capacity = answers->count;
    }
#pragma omp parallel num_threads((int)job->threads) if (answers->count > 1)
    {
#pragma omp single nowait
        if (meanwhile)
            meanwhile(context);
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

typedef struct stream {
    table file;
    rows blocks[2];
    block_answers answers[2];
    int idle; // The pair that the threads are not working on
    const char *header;
    uint64_t invalid;
} stream;

// The header waits for the first answers, so that a fault among them leaves no output.
static void write_idle(stream *self) {
    const block_answers *answers = &self->answers[self->idle];
    for (size_t i = 0; i < answers->count; i++)
        if (*answers->chunks[i].fault) {
            progress_end();
            fail("%s", answers->chunks[i].fault);
        }
    for (size_t i = 0; i < answers->count; i++) {
        output_write(self->header, strlen(self->header));
        self->header = "";
        output_write(answers->chunks[i].text.data, answers->chunks[i].text.length);
        self->invalid += answers->chunks[i].invalid;
    }
}

static void write_and_read(void *context) {
    stream *self = context;
    write_idle(self);
    table_show_progress(&self->file);
    (void)table_read(&self->file, &self->blocks[self->idle]);
}

void table_stream(const table_job *job) {
    stream self = {.idle = 1, .header = job->header};
    table_open(&self.file, job->path, job->layout);
    (void)table_read(&self.file, &self.blocks[0]);
    (void)output_open(job->output);
    for (; self.blocks[!self.idle].count; self.idle = !self.idle) {
        // The workers read a copy of the table's settings, since the reader goes on to the next block.
        const table settled = self.file;
        table_answer_block(job, &settled, &self.blocks[!self.idle], &self.answers[!self.idle], write_and_read, &self);
    }
    write_idle(&self);
    output_write(self.header, strlen(self.header));
    table_finish(&self.file, self.invalid);
    for (int i = 0; i < 2; i++) {
        block_answers_free(&self.answers[i]);
        rows_free(&self.blocks[i]);
    }
}
