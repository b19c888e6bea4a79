// volley-bench study
#include "commands.h"
#include "study/journal.h"
#include "study/runner.h"
#include "support/numbers.h"
#include "support/output.h"

#include <stdlib.h>
#include <string.h>

void study_open(study *self, const command *command, int argc, char **argv) {
    const char *shard = "0/1";
    *self = (study){.folder = NULL};
    const option options[] = {{"-o", .value = &self->folder},
                              {"--output", .value = &self->folder},
                              {"--shard", .value = &shard},
                              {"--dry-run", .flag = &self->dry_run},
                              {0}};
    (void)parse_arguments(command, argc, argv, options, NULL, 1, 1);
    size_t slash = strcspn(shard, "/");
    uint64_t index, count;
    if (!shard[slash] || !parse_unsigned(shard, slash, &index) ||
        !parse_unsigned(shard + slash + 1, strlen(shard + slash + 1), &count) || !count || count > 1000000 ||
        index > count)
        fail_usage("--shard needs I/N, with I from 0 to N - 1 or from 1 to N, not '%s'", shard);
    if (!self->folder && !self->dry_run)
        fail_usage("study needs -o DIR");
    self->shard = (uint32_t)(index % count);
    self->shard_count = (uint32_t)count;
    plan_open(&self->plan, argv[0], self->folder);
}

bool study_has_point(const study *self, size_t number) {
    return number / json_array_size(json_object_get(self->plan.values, "engine")) % self->shard_count == self->shard;
}

void study_list_points(const study *self) {
    runner trying;
    json_t *trials = json_object();
    text row = {0};
    double seconds = 0;
    size_t count = 0;
    runner_open(&trying, &self->plan);
    (void)fputs(POINT_COLUMNS ",status,reason,seconds\n", output_open(NULL));
    for (size_t number = 0; number < self->plan.point_count; number++)
        if (study_has_point(self, number)) {
            row.length = 0;
            seconds += runner_estimate(&trying, number, trials, &row);
            output_write(row.data, row.length);
            count++;
        }
    output_close();
    warn("%zu points, in about %.0f seconds (%.1f hours) on this machine", count, seconds, seconds / 3600);
    runner_close(&trying);
    json_decref(trials);
    free(row.data);
}

void study_run_here(const study *self) {
    journal results;
    runner measuring;
    text row = {0};
    journal_open(&results, self);
    runner_open(&measuring, &self->plan);
    machine_record(&measuring.machine, self->folder);
    size_t numbers[MAX_INTERLEAVED];
    for (size_t count; (count = journal_take(&results, 1, numbers)) > 0;)
        for (size_t done = 0; done < count; row.length = 0) {
            done += runner_measure(&measuring, numbers + done, count - done, &row);
            journal_append(&results, &row);
        }
    journal_close(&results);
    runner_close(&measuring);
    free(row.data);
}

static int run(const command *command, int argc, char **argv) {
    study self;
    study_open(&self, command, argc, argv);
    (self.dry_run ? study_list_points : study_run_here)(&self);
    plan_close(&self.plan);
    return 0;
}

const command study_command = {"study", "Run a study: every combination of some parameters, resumably",
                               "Usage: volley-bench" STUDY_HELP
                               "Example:\n  echo '{\"threads\": [1, 2], \"batch\": [1024, 16384]}' >s.json; "
                               "volley-bench study s.json -o results\n",
                               run};
