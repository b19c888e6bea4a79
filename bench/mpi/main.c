#include "mpi/ranks.h"

int main(int argc, char **argv) {
    static const command *const commands[] = {&mpi_study_command, &mpi_trace_command, NULL};
    join_ranks(&argc, &argv);
    return dispatch("volley-mpi", "Spreads a study or a file of queries over MPI ranks.", commands, argc, argv);
}
