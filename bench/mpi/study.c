// volley-mpi study. Rank 0 measures nothing, so that it is always free to hand out a point and to record a row.
#include "mpi/ranks.h"
#include "study/journal.h"
#include "study/runner.h"
#include "support/output.h"

#include <stdlib.h>
#include <string.h>

static bool hand_out(journal *results, int rank) {
    size_t number;
    bool any = journal_take(results, &number);
    if (any)
        send_text(&(text){(char *)&number, sizeof number, 0}, rank, TAG_WORK);
    return any;
}

static void lead(const study *self) {
    journal results;
    text row = {0};
    int busy = 0;
    journal_open(&results, self);
    for (int rank = 1; rank < rank_count; rank++)
        busy += hand_out(&results, rank);
    while (busy) {
        int rank = receive_text(&row, &(message_tag){TAG_RESULT}, true);
        journal_append(&results, &row);
        busy -= !hand_out(&results, rank);
    }
    journal_close(&results);
    stop_ranks();
    free(row.data);
}

static void follow(const study *self) {
    runner measuring;
    text message = {0};
    message_tag tag;
    runner_open(&measuring, &self->plan);
    for (bool first = true; receive_text(&message, &tag, true), tag == TAG_WORK; first = false) {
        size_t number;
        if (first) {
            make_folders(self->folder);
            machine_record(&measuring.machine, self->folder);
        }
        memcpy(&number, message.data, sizeof number);
        message.length = 0;
        runner_measure(&measuring, number, &message);
        send_text(&message, 0, TAG_RESULT);
    }
    runner_close(&measuring);
    free(message.data);
}

static int run(const command *command, int argc, char **argv) {
    study self;
    study_open(&self, command, argc, argv);
    meet_ranks(argv[0], hash_more(0, self.plan.id, sizeof self.plan.id), true);
    if (!self.dry_run)
        (rank_count == 1 ? study_run_here : own_rank ? follow : lead)(&self);
    else if (!own_rank)
        study_list_points(&self);
    plan_close(&self.plan);
    return 0;
}

const command mpi_study_command = {"study", "Run a study, handing each point to a rank that is free",
                                   "Usage: mpirun volley-mpi" STUDY_HELP
                                   "With several ranks, rank 0 only hands out the points.\n\nExample:\n  mpirun -n 3 "
                                   "volley-mpi study s.json -o results\n",
                                   run};
