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
        json_t *record = json_pack("{ss si sI sO}", "id", plan->id, "id_version", 2, "points",
                                   (json_int_t)plan->point_count, "study", plan->values);
        (void)json_dumpf(record, output_open(path), JSON_INDENT(2));
        output_write("\n", 1);
        output_close();
        json_decref(record);
    }
    json_t *record = read_folder_plan(self->study->folder);
    const char *id = json_string_value(json_object_get(record, "id"));
    if (!id || strcmp(id, plan->id) != 0)
        fail_as_another(self);
    json_decref(record);
}

static void note_done(void *context, const row *at, const char *study, size_t point) {
    journal *self = context;
    if (study && strlen(study) == strlen(self->study->plan.id) && strcmp(study, self->study->plan.id) != 0)
        fail_as_another(self);
    if (point >= self->study->plan.point_count)
        row_fault(at, POINT_COLUMN, "is not a point of this study");
    else
        self->done[point] = true;
}

static void read_folder(journal *self) {
    DIR *folder = opendir(self->study->folder);
    for (const struct dirent *each; folder && (errno = 0, each = readdir(folder));) {
        char path[sizeof self->path];
        (void)snprintf(path, sizeof path, "%s/%s", self->study->folder, each->d_name);
        if (is_results_file(each->d_name))
            results_visit(path, POINT_COLUMN, note_done, self);
    }
    if (!folder || errno)
        fail("%s: %s", self->study->folder, strerror(errno));
    (void)closedir(folder);
}

static void append(const journal *self, const char *bytes, size_t length) {
    for (ssize_t wrote = 0; length; bytes += wrote, length -= (size_t)wrote)
        if ((wrote = write(self->descriptor, bytes, length)) < 0)
            fail_to_write(self->path);
    if (fsync(self->descriptor) != 0)
        fail_to_write(self->path);
}

// The shard's own file, or the first beside it that rows can be appended to.
static void choose_file(journal *self) {
    const study *study = self->study;
    char shard[32] = "", more[32] = "";
    if (study->shard_count > 1)
        (void)snprintf(shard, sizeof shard, "-%u-of-%u", study->shard, study->shard_count);
    for (unsigned next = 2;; (void)snprintf(more, sizeof more, "-part-%u", next++)) {
        (void)snprintf(self->path, sizeof self->path, "%s/results%s%s.csv", study->folder, shard, more);
        results_form form = results_form_of(self->path);
        if (form.is_empty || form.format)
            return;
    }
}

static void open_file(journal *self) {
    self->descriptor = open(self->path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (self->descriptor < 0)
        fail_to_write(self->path);
    // Some cluster file systems have no locks, and there it goes on without.
    if (flock(self->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail("another process is writing %s", self->path);
    results_form form = results_form_of(self->path);
    results_visit(self->path, POINT_COLUMN, note_done, self);
    if (form.torn_bytes &&
        ftruncate(self->descriptor, lseek(self->descriptor, 0, SEEK_END) - (off_t)form.torn_bytes) != 0)
        fail_to_write(self->path);
    if (form.is_empty || form.lacks_newline)
        append(self, form.is_empty ? RESULT_HEADER "\n" : "\n", form.is_empty ? sizeof RESULT_HEADER : 1);
    self->format = form.is_empty ? RESULTS_FORMAT : form.format;
}

static size_t count_left(const journal *self) {
    size_t left = 0;
    for (size_t number = 0; number < self->study->plan.point_count; number++)
        left += !self->done[number] && study_has_point(self->study, number);
    return left;
}

void journal_open(journal *self, const study *study) {
    *self = (journal){study, .descriptor = -1, .done = allocate(study->plan.point_count, sizeof(bool))};
    make_folders(study->folder);
    read_folder(self);
    claim_folder(self);
    choose_file(self);
    if (count_left(self) || access(self->path, F_OK) == 0 || study->shard_count > 1)
        open_file(self);
    self->left = count_left(self);
}

size_t journal_take(journal *self, size_t workers, size_t *numbers) {
    const plan *plan = &self->study->plan;
    size_t count = 0, engines = json_array_size(json_object_get(plan->values, "engine"));
    size_t most = (self->left - self->written) / (workers > 1 ? 2 * workers : 1) + engines;
    for (; self->next < plan->point_count; self->next++) {
        if (self->next % engines == 0 && count + engines > (most < MAX_INTERLEAVED ? most : MAX_INTERLEAVED))
            break;
        if (!self->done[self->next] && study_has_point(self->study, self->next))
            numbers[count++] = self->next;
    }
    progress_show((double)self->written / (double)(self->left + !self->left), "points", self->written);
    return count;
}

// A file of format 1 lacks the last columns, which are plain numbers.
void journal_append(journal *self, const text *rows) {
    text fitted = {0};
    for (const char *row = rows->data, *end; row < rows->data + rows->length; row = end + 1, self->written++) {
        const char *kept = end = memchr(row, '\n', (size_t)(rows->data + rows->length - row));
        for (int dropped = 0; self->format == 1 && dropped < ADDED_COLUMNS;)
            dropped += *--kept == ',';
        text_bytes(&fitted, row, (size_t)(kept - row));
        text_char(&fitted, '\n');
    }
    append(self, fitted.data, fitted.length);
    free(fitted.data);
}

void journal_close(journal *self) {
    progress_end();
    if (self->descriptor >= 0 && close(self->descriptor) != 0)
        fail_to_write(self->path);
    warn("%zu points added to %s", self->written, self->descriptor >= 0 ? self->path : self->study->folder);
    free(self->done);
}
