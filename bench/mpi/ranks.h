// Rank 0 hands out work and writes all output. The other ranks answer it, and tell it if they fail.
#ifndef VOLLEY_BENCH_MPI_RANKS_H
#define VOLLEY_BENCH_MPI_RANKS_H

#include "support/program.h"
#include "support/text.h"

#include <mpi.h>

typedef enum message_tag { TAG_READY, TAG_WORK, TAG_RESULT, TAG_STOP, TAG_FAILURE } message_tag;

extern int own_rank, rank_count;

// Starts MPI, and makes a failure on any rank end all of them.
void join_ranks(int *argc, char ***argv);

void send_text(const text *message, int rank, message_tag tag);

// Whether a message is waiting for this rank.
bool has_message(void);

// Replaces `message` with the next one, and returns its sender. A rank's failure ends the program here. If `patient`,
// it sleeps while it waits, which leaves the core to others.
int receive_text(text *message, message_tag *tag, bool patient);

// Every rank calls this once it has loaded all that it needs. All must have the same fingerprint of that. On request it
// warns if two ranks share a core.
void meet_ranks(const char *loaded, uint64_t fingerprint, bool needs_own_cores);

// For rank 0.
void stop_ranks(void);

extern const command mpi_study_command, mpi_trace_command;

#endif
