#include "mpi/ranks.h"
#include "study/machine.h"
#include "support/output.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int own_rank, rank_count;

void send_text(const text *message, int rank, message_tag tag) {
    if (message->length > INT_MAX)
        fail("a block of rows is too large to send");
    MPI_Send(message->data, (int)message->length, MPI_BYTE, rank, (int)tag, MPI_COMM_WORLD);
}

bool has_message(void) {
    int waiting;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting, MPI_STATUS_IGNORE);
    return waiting;
}

int receive_text(text *message, message_tag *tag, bool patient) {
    MPI_Status status;
    int length;
    while (patient && !has_message())
        (void)nanosleep(&(struct timespec){0, 1000000}, NULL);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &length);
    message->length = 0;

    MPI_Recv(text_room(message, (size_t)length), length, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    message->length = (size_t)length;
    *tag = (message_tag)status.MPI_TAG;
    if (*tag == TAG_FAILURE)
        fail("%.*s (on rank %d)", length, message->data, status.MPI_SOURCE);
    return status.MPI_SOURCE;
}

typedef struct seat {
    char host[MPI_MAX_PROCESSOR_NAME];
    uint64_t cores[CORE_WORDS], fingerprint;
} seat;

static bool share_a_core(const seat *a, const seat *b) {
    uint64_t common = 0;
    for (int word = 0; word < CORE_WORDS; word++)
        common |= a->cores[word] & b->cores[word];
    return common && strcmp(a->host, b->host) == 0;
}

void meet_ranks(const char *loaded, uint64_t fingerprint, bool needs_own_cores) {
    seat *seats = allocate(own_rank ? 1 : (size_t)rank_count, sizeof *seats);
    text message = {allocate(2, sizeof *seats), 0, 2 * sizeof *seats};
    MPI_Get_processor_name(seats->host, &(int){0});
    machine_cores(seats->cores);
    seats->fingerprint = fingerprint;
    if (own_rank)
        send_text(&(text){(char *)seats, sizeof *seats, 0}, 0, TAG_READY);
    for (int i = 1; !own_rank && i < rank_count; i++) {
        int sender = receive_text(&message, &(message_tag){TAG_READY}, true);
        memcpy(&seats[sender], message.data, sizeof *seats);
        if (seats[sender].fingerprint != fingerprint)
            fail("%s is not the same on rank %d, on %s, as on rank 0", loaded, sender, seats[sender].host);
    }
    for (int a = 1; !own_rank && needs_own_cores && a < rank_count; a++)
        for (int b = 0; needs_own_cores && b < a; b++)
            if (share_a_core(&seats[a], &seats[b])) {
                warn("warning: ranks %d and %d share cores on %s, so ranks may disturb each other's times; bind each "
                     "to cores of its own",
                     b, a, seats[a].host);
                needs_own_cores = false;
            }
    free(message.data);
    free(seats);
}

void stop_ranks(void) {
    for (int rank = 1; rank < rank_count; rank++)
        send_text(&(text){0}, rank, TAG_STOP);
}

// Only rank 0 speaks, so a fault that every rank meets gives one message.
static void on_failure(const char *message, int status) {
#pragma omp critical
    {
        if (own_rank)
            MPI_Send(message, (int)strlen(message), MPI_BYTE, 0, TAG_FAILURE, MPI_COMM_WORLD);
        if (own_rank) // Rank 0 ends this one, unless it has stopped listening
            (void)nanosleep(&(struct timespec){120, 0}, NULL);
        progress_end();
        output_discard();
        warn("%s", message);
        if (rank_count > 1)
            MPI_Abort(MPI_COMM_WORLD, status);
    }
}

static void finalize(void) {
    MPI_Finalize();
}

void join_ranks(int *argc, char ***argv) {
    (void)setenv("OMPI_MCA_orte_execute_quiet", "1", 0); // Open MPI would add a banner of its own to the message
    MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    failure_handler = on_failure;
    if (atexit(finalize) != 0 || (own_rank && !freopen("/dev/null", "w", stdout)))
        fail("cannot set up a rank");
}
