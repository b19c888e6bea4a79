// volley-mpi study. Rank 0 measures nothing, so that it is always free to hand out points and to record their rows.
#include "mpi/ranks.h"
#include "study/journal.h"
#include "study/runner.h"
#include "support/output.h"

#include <stdlib.h>
#include <string.h>

static bool hand_out(journal *results, int rank) {
    size_t numbers[MAX_INTERLEAVED], count = journal_take(results, (size_t)rank_count - 1, numbers);
    if (count)
        send_text(&(text){(char *)numbers, count * sizeof *numbers, 0}, rank, TAG_WORK);
    return count > 0;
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
        size_t numbers[MAX_INTERLEAVED], count = message.length / sizeof *numbers;
        if (first) {
            make_folders(self->folder);
            machine_record(&measuring.machine, self->folder);
        }
        memcpy(numbers, message.data, message.length);
        message.length = 0;
        for (size_t done = 0; done < count;)
            done += runner_measure(&measuring, numbers + done, count - done, &message);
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

const command mpi_study_command = {"study", "Run a study, handing points to each rank that is free",
                                   "Usage: mpirun volley-mpi" STUDY_HELP
                                   "With several ranks, rank 0 only hands out the points.\n\nExample:\n  mpirun -n 3 "
                                   "volley-mpi study s.json -o results\n",
                                   run};
