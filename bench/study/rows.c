#include "study/rows.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool is_results_file(const char *name) {
    return strncmp(name, "results", 7) == 0 && strcmp(name + strlen(name) - 4, ".csv") == 0;
}

// The cells up to the last that has any text.
static size_t count_cells(const char *line) {
    size_t commas = 0, count = 0;
    for (bool quoted = false; *line; line++) {
        quoted ^= *line == '"';
        commas += *line == ',' && !quoted;
        count = *line == ',' ? count : commas + 1;
    }
    return count;
}

results_form results_form_of(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file && errno != ENOENT)
        fail("%s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    ssize_t length = file ? getline(&line, &room, file) : 0;
    results_form form = {.is_empty = length <= 0};
    if (length > 0 && line[length - 1] != '\n' && strncmp(line, RESULT_HEADER, (size_t)length) == 0)
        form = (results_form){.is_empty = true, .torn_bytes = (size_t)length};
    else if (length > 0)
        form.format = strcmp(line, RESULT_HEADER "\n") == 0 ? RESULTS_FORMAT : strcmp(line, FIRST_HEADER "\n") == 0;
    while (form.format && (length = getline(&line, &room, file)) > 0) {
        form.lacks_newline = line[length - 1] != '\n';
        if (form.lacks_newline && count_cells(line) < count_cells(form.format == 1 ? FIRST_HEADER : RESULT_HEADER))
            form = (results_form){form.format, .torn_bytes = (size_t)length};
        form.format = memchr(line, '\r', (size_t)length) ? 0 : form.format;
    }
    if (file && (ferror(file) || fclose(file) != 0))
        fail("%s: %s", path, strerror(errno));
    free(line);
    form.torn_bytes = form.format || form.is_empty ? form.torn_bytes : 0;
    return form;
}

static void visit_row(const row *at, row_visitor *visit, void *context) {
    char study[64];
    if (!row_has(at, POINT_COLUMN) || !row_has(at, STUDY_COLUMN))
        return;
    (void)snprintf(study, sizeof study, "%.*s", (int)row_cell(at, STUDY_COLUMN).length, row_text(at, STUDY_COLUMN));
    float point = row_number(at, POINT_COLUMN, 0);
    if (!(point >= 0 && point < 1e7f) || point != floorf(point))
        row_fault(at, POINT_COLUMN, "is not the number of a point");
    if (!*at->fault)
        visit(context, at, study[strspn(study, "0123456789eE+.,")] ? study : NULL, (size_t)point);
    if (*at->fault)
        fail("%s", at->fault);
}

void results_visit(const char *path, uint32_t required, row_visitor *visit, void *context) {
    const char *names[RESULT_COLUMN_COUNT] = {"id",          "study",        "point",   [STATUS_COLUMN] = "status",
                                              "reason",      "answers_hash", "cpu",     "commit",
                                              "repeats",     "median_us",    "p99_us",  "mean_us",
                                              "low_us",      "high_us",      "best_us", "deviation",
                                              "yardstick_us"};
    memcpy(names + FIRST_AXIS_COLUMN, axis_names, sizeof axis_names);
    results_form form = results_form_of(path);
    if (form.is_empty)
        return;
    table file;
    rows block = {.count = 0};
    char fault[FAULT_BYTES] = "";
    table_open(&file, path, (table_layout){names, RESULT_COLUMN_COUNT, required, .expects_others = true});
    while (table_read(&file, &block)) {
        size_t whole = block.count - (file.finished && form.torn_bytes);
        for (row at = {&file, &block, 0, fault}; at.index < whole; at.index++)
            visit_row(&at, visit, context);
    }
    rows_free(&block);
    table_close(&file);
}
