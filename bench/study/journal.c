#include "study/journal.h"
#include "study/runner.h"
#include "support/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

__attribute__((noreturn)) static void fail_to_write(const char *path) {
    fail("cannot write %s: %s", path, strerror(errno));
}

__attribute__((noreturn)) static void fail_as_another(const journal *self) {
    fail("%s holds the results of a different study, or %s or one of its levels has changed; choose another folder",
         self->study->folder, self->study->plan.path);
}

static void claim_folder(const journal *self) {
    const plan *plan = &self->study->plan;
    char path[sizeof self->path];
    (void)snprintf(path, sizeof path, "%s/plan.json", self->study->folder);
    if (access(path, F_OK) != 0) {
        json_t *record =
            json_pack("{ss sI sO}", "id", plan->id, "points", (json_int_t)plan->point_count, "study", plan->values);
        (void)json_dumpf(record, output_open(path), JSON_INDENT(2));
        output_write("\n", 1);
        output_close();
        json_decref(record);
    }
    json_t *record = json_load_file(path, 0, NULL);
    const char *id = json_string_value(json_object_get(record, "id"));
    if (!id || strcmp(id, plan->id) != 0)
        fail_as_another(self);
    json_decref(record);
}

// Returns the length of the file's whole rows.
static off_t read_rows(journal *self, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("%s: %s", path, strerror(errno));
    const plan *plan = &self->study->plan;
    char *line = NULL;
    size_t room = 0, id_length = strlen(plan->id);
    off_t whole = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n'; whole += length) {
        if (!whole && strcmp(line, RESULT_HEADER) != 0)
            fail("%s does not start with the header that this release writes; choose another folder", path);
        if (!whole)
            continue;
        size_t number = strncmp(line, plan->id, id_length) == 0 ? strtoul(line + id_length + 1, NULL, 10) : SIZE_MAX;
        if (number >= plan->point_count)
            fail_as_another(self);
        self->done[number] = true;
    }
    if (ferror(file))
        fail("%s: %s", path, strerror(errno));
    (void)fclose(file);
    free(line);
    return whole;
}

static void read_folder(journal *self) {
    DIR *folder = opendir(self->study->folder);
    for (const struct dirent *each; folder && (errno = 0, each = readdir(folder));) {
        char path[sizeof self->path];
        (void)snprintf(path, sizeof path, "%s/%s", self->study->folder, each->d_name);
        if (is_results_file(each->d_name))
            (void)read_rows(self, path);
    }
    if (!folder || errno)
        fail("%s: %s", self->study->folder, strerror(errno));
    (void)closedir(folder);
}

bool is_results_file(const char *name) {
    return strncmp(name, "results", 7) == 0 && strcmp(name + strlen(name) - 4, ".csv") == 0;
}

static void append(const journal *self, const char *bytes, size_t length) {
    for (ssize_t wrote = 0; length; bytes += wrote, length -= (size_t)wrote)
        if ((wrote = write(self->descriptor, bytes, length)) < 0)
            fail_to_write(self->path);
    if (fsync(self->descriptor) != 0)
        fail_to_write(self->path);
}

void journal_open(journal *self, const study *study) {
    *self = (journal){study, .done = allocate(study->plan.point_count, sizeof(bool))};
    char shard[32] = "";
    if (study->shard_count > 1)
        (void)snprintf(shard, sizeof shard, "-%u-of-%u", study->shard, study->shard_count);
    (void)snprintf(self->path, sizeof self->path, "%s/results%s.csv", study->folder, shard);
    make_folders(study->folder);
    read_folder(self);
    claim_folder(self);
    self->descriptor = open(self->path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (self->descriptor < 0)
        fail_to_write(self->path);
    // Some cluster file systems have no locks, and there it goes on without.
    if (flock(self->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail("another process is writing %s", self->path);
    off_t whole = read_rows(self, self->path);
    if (ftruncate(self->descriptor, whole) != 0)
        fail_to_write(self->path);
    if (!whole)
        append(self, RESULT_HEADER, strlen(RESULT_HEADER));
    for (size_t number = 0; number < study->plan.point_count; number++)
        self->left += !self->done[number] && study_has_point(study, number);
}

bool journal_take(journal *self, size_t *number) {
    size_t count = self->study->plan.point_count;
    while (self->next < count && (self->done[self->next] || !study_has_point(self->study, self->next)))
        self->next++;
    *number = self->next++;
    progress_show((double)self->written / (double)(self->left + !self->left), "points", self->written);
    return *number < count;
}

void journal_append(journal *self, const text *row) {
    append(self, row->data, row->length);
    self->written++;
}

void journal_close(journal *self) {
    progress_end();
    if (close(self->descriptor) != 0)
        fail_to_write(self->path);
    warn("%zu points added to %s", self->written, self->path);
    free(self->done);
}
