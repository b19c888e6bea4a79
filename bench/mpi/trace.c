// volley-mpi trace. Rank 0 cuts the file into blocks of rows and keeps a few waiting at each rank. When no answer is
// in, it does a block itself. Answers are written in the order of the blocks, from a ring whose size bounds the memory.
#include "mpi/ranks.h"
#include "study/plan.h"
#include "support/output.h"
#include "support/tracing.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCKS_WAITING = 3, ROWS_PER_THREAD = 1024 };

// Before a block's lines, cells and bytes. It has all that reading a cell needs to know of the file.
typedef struct block_header {
    uint64_t place, first_number, count;
    char separator, decimal_mark;
} block_header;

// After a block's answers.
typedef struct result_trailer {
    uint64_t place, invalid;
    char fault[FAULT_BYTES];
} result_trailer;

typedef struct slot {
    text message; // The block on its way out, and then its result
    MPI_Request sending;
    bool answered;
} slot;

typedef struct leader {
    const table_job *job;
    table file;
    rows block;
    block_answers answers;
    slot *ring;
    size_t ring_size, read_count, written_count;
    int *waiting; // For each rank
    bool ended;
    uint64_t invalid;

} leader;

static void answer_block(const table_job *job, const table *file, const rows *block, block_answers *answers,
                         uint64_t place, text *result) {
    result_trailer trailer = {.place = place};
    table_answer_block(job, file, block, answers, NULL, NULL);
    result->length = 0;
    for (const chunk_answers *each = answers->chunks; each < answers->chunks + answers->count; each++) {
        text_bytes(result, each->text.data, each->text.length);
        trailer.invalid += each->invalid;
        if (*each->fault && !*trailer.fault)
            memcpy(trailer.fault, each->fault, FAULT_BYTES);
    }
    text_bytes(result, (const char *)&trailer, sizeof trailer);
}

static result_trailer trailer_of(const text *result) {
    result_trailer trailer;
    memcpy(&trailer, result->data + result->length - sizeof trailer, sizeof trailer);
    return trailer;
}

static void follow(const table_job *job) {
    table file = {.input.name = strcmp(job->path, "-") == 0 ? "standard input" : job->path, .layout = job->layout};
    text message = {0}, results[BLOCKS_WAITING] = {{0}};
    MPI_Request sending[BLOCKS_WAITING] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    block_answers answers = {0};
    message_tag tag;
    for (size_t turn = 0; receive_text(&message, &tag, false), tag == TAG_WORK; turn = (turn + 1) % BLOCKS_WAITING) {
        const block_header *header = (const block_header *)message.data;
        rows block = {.lines = (uint64_t *)(header + 1), .count = header->count, .first_number = header->first_number};
        block.cells = (cell *)(block.lines + block.count);
        block.bytes.data = (char *)(block.cells + block.count * job->layout.count);
        file.separator = header->separator;
        file.decimal_mark = header->decimal_mark;
        MPI_Wait(&sending[turn], MPI_STATUS_IGNORE);
        answer_block(job, &file, &block, &answers, header->place, &results[turn]);
        MPI_Isend(results[turn].data, (int)results[turn].length, MPI_BYTE, 0, TAG_RESULT, MPI_COMM_WORLD,
                  &sending[turn]);
    }
    MPI_Waitall(BLOCKS_WAITING, sending, MPI_STATUSES_IGNORE);
    for (size_t turn = 0; turn < BLOCKS_WAITING; turn++)
        free(results[turn].data);
    block_answers_free(&answers);
    free(message.data);
}

// Reads the next block and sends it to the rank, or for rank 0 answers it. False if there is no block or no room.
static bool give_block(leader *self, int rank) {
    if (self->ended || self->read_count - self->written_count == self->ring_size)
        return false;
    const rows *block = &self->block;
    self->ended = !table_read(&self->file, &self->block);
    if (self->ended)
        return false;
    // The first block settles the decimal mark, so it is as long as one process would make it.
    self->file.block_rows = (size_t)ROWS_PER_THREAD * self->job->threads;
    block_header header = {self->read_count++ % self->ring_size, block->first_number, block->count,
                           self->file.separator, self->file.decimal_mark};
    slot *place = &self->ring[header.place];
    place->answered = !rank;
    if (!rank) {
        answer_block(self->job, &self->file, block, &self->answers, header.place, &place->message);
        return true;
    }
    place->message.length = 0;
    text_bytes(&place->message, (const char *)&header, sizeof header);
    text_bytes(&place->message, (const char *)block->lines, block->count * sizeof *block->lines);
    text_bytes(&place->message, (const char *)block->cells,
               block->count * self->job->layout.count * sizeof *block->cells);
    text_bytes(&place->message, block->bytes.data, block->bytes.length);
    MPI_Isend(place->message.data, (int)place->message.length, MPI_BYTE, rank, TAG_WORK, MPI_COMM_WORLD,
              &place->sending);
    self->waiting[rank]++;
    return true;
}

static void take_result(leader *self, text *spare) {
    self->waiting[receive_text(spare, &(message_tag){TAG_RESULT}, false)]--;
    slot *place = &self->ring[trailer_of(spare).place];
    MPI_Wait(&place->sending, MPI_STATUS_IGNORE);
    text result = *spare;
    *spare = place->message;
    place->message = result;
    place->answered = true;
}

static void write_answered(leader *self) {
    for (; self->written_count < self->read_count && self->ring[self->written_count % self->ring_size].answered;
         self->written_count++) {
        const text *result = &self->ring[self->written_count % self->ring_size].message;
        result_trailer trailer = trailer_of(result);
        if (*trailer.fault)
            fail("%s", trailer.fault);
        output_write(result->data, result->length - sizeof trailer);
        self->invalid += trailer.invalid;
    }
    table_show_progress(&self->file);
}

static void lead(const table_job *job) {
    leader self = {job, .ring_size = (size_t)(4 * BLOCKS_WAITING * rank_count),
                   .waiting = allocate((size_t)rank_count, sizeof(int))};
    text spare = {0};
    self.ring = allocate(self.ring_size, sizeof *self.ring);
    table_open(&self.file, job->path, job->layout);
    (void)fputs(job->header, output_open_whole(job->output));
    while (!self.ended || self.written_count < self.read_count) {
        for (int rank = 1; rank < rank_count; rank++)
            while (self.waiting[rank] < BLOCKS_WAITING && give_block(&self, rank)) {
            }
        if (has_message() || (!give_block(&self, 0) && self.written_count < self.read_count))
            take_result(&self, &spare);
        write_answered(&self);
    }
    table_finish(&self.file, self.invalid);
    stop_ranks();
    for (size_t i = 0; i < self.ring_size; i++)
        free(self.ring[i].message.data);
    block_answers_free(&self.answers);
    rows_free(&self.block);
    free(self.ring);
    free(self.waiting);
    free(spare.data);
}

// Not a hash of every triangle, but an older copy of a scene is unlikely to match it.
static uint64_t fingerprint_of(const session *loaded) {
    uint64_t hash = 0;
    for (uint32_t index = 0; index < volley_scene_object_count(loaded->scene); index++) {
        volley_object_desc object = {.size = sizeof object};
        volley_shape_info shape = {.size = sizeof shape};
        require(volley_view_get_object(loaded->view, volley_scene_object(loaded->scene, index), &object), "an object");
        require(volley_shape_get_info(object.shape, &shape), "a shape");
        hash = hash_more(hash, &object.position,
                         offsetof(volley_object_desc, flags) - offsetof(volley_object_desc, position));
        hash = hash_more(hash_more(hash, &shape.bounds, sizeof shape.bounds), &shape.primitive_count,
                         sizeof shape.primitive_count);
    }
    return hash;
}

static int run(const command *command, int argc, char **argv) {
    tracing self;
    table_job job = tracing_open(&self, command, argc, argv);
    meet_ranks(argv[0], fingerprint_of(&self.session), false);
    (own_rank ? follow : lead)(&job);
    session_close(&self.session);
    return 0;
}

const command mpi_trace_command = {
    "trace", "Trace a CSV file over all ranks, with the bytes that volley trace gives",
    "Usage: mpirun volley-mpi trace SCENE QUERIES [OPTIONS]\n\n" TRACE_HELP
    "\nEvery rank loads SCENE, and --threads counts for each. Only rank 0 reads QUERIES.\n"
    "\nExample:\n  mpirun -n 4 volley-mpi trace level.bsp sweeps.csv -o hits.csv\n",
    run};
