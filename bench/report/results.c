#include "report/results.h"
#include "study/rows.h"
#include "support/table.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *texts;

static const char *interned(const char *bytes, size_t length) {
    texts = texts ? texts : json_object();
    if (!json_object_getn(texts, bytes, length) &&
        json_object_setn_new_nocheck(texts, bytes, length, json_stringn_nocheck(bytes, length)) != 0)
        fail("out of memory");
    return json_string_value(json_object_getn(texts, bytes, length));
}

// A spreadsheet may have written 4096 as 4096.00.
static const char *axis_value(const row *at, axis which) {
    uint32_t column = FIRST_AXIS_COLUMN + which;
    if (!row_has(at, column) || !((which >= OBJECTS && which <= SECTORS && which != SEED) || which == THREADS))
        return interned(row_text(at, column), row_cell(at, column).length);
    text number = {0};
    text_float(&number, row_number(at, column, 0));
    const char *found = interned(number.data, number.length);
    free(number.data);
    return found;
}

static void add_row(void *context, const row *at, const char *study, size_t point) {
    run_results *into = context;
    const char *planned = json_string_value(json_object_get(into->facts, "id"));
    if (!(into->count & (into->count - 1)))
        into->rows = reallocate(into->rows, 2 * into->count + 1, sizeof *into->rows);
    result *next = &into->rows[into->count++];
    study = study ? study : planned ? planned : "";
    *next = (result){.fields[STUDY] = interned(study, strlen(study)),
                     .point = point,
                     .repeats = (size_t)fminf(fmaxf(row_number(at, REPEATS_COLUMN, 1), 1), 1000)};
    for (axis which = 0; which < AXIS_COUNT; which++)
        next->fields[which] = axis_value(at, which);
    for (uint32_t column = STATUS_COLUMN; column <= COMMIT_COLUMN; column++)
        next->fields[STATUS + column - STATUS_COLUMN] = interned(row_text(at, column), row_cell(at, column).length);
    double *numbers[] = {&next->median, &next->p99, &next->mean, &next->low, &next->high, &next->best};
    for (uint32_t column = MEDIAN_COLUMN; column <= BEST_COLUMN; column++)
        *numbers[column - MEDIAN_COLUMN] = row_number(at, column, 0);
    next->yardstick = row_number(at, YARDSTICK_COLUMN, 0);
    // Format 1 has only the range of the repeats, which for a few is about the root of their number in deviations.
    double root = sqrt((double)next->repeats),
           from_range = next->low > 0 && next->high > next->low ? log(next->high / next->low) / fmin(root, 3.5) : 0;
    next->error = row_number(at, DEVIATION_COLUMN, (float)from_range) / root;
}

static run_results read_folder(const char *name) {
    run_results found = {.facts = json_pack("{s[] s{} s{}}", "folders", "machines", "points")};
    DIR *folder = opendir(name);
    if (!folder)
        fail("%s: %s", name, strerror(errno));
    (void)json_array_append_new(json_object_get(found.facts, "folders"), json_string_nocheck(name));
    json_t *plan = read_folder_plan(name);
    found.planned = (size_t)json_integer_value(json_object_get(plan, "points"));
    (void)json_object_set(found.facts, "id", json_object_get(plan, "id"));
    (void)json_object_set(found.facts, "name", json_object_get(json_object_get(plan, "study"), "name"));
    json_decref(plan);
    for (const struct dirent *each; (each = readdir(folder));) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/%s", name, each->d_name);
        json_t *record = strstr(each->d_name, ".json") ? json_load_file(path, 0, NULL) : NULL;
        if (is_results_file(each->d_name))
            results_visit(path, FIRST_AXIS_COLUMN + ENGINE, add_row, &found);
        if (json_is_string(json_object_get(record, "host")))
            (void)json_object_set(json_object_get(found.facts, "machines"),
                                  json_string_value(json_object_get(record, "host")), record);
        json_decref(record);
    }
    (void)closedir(folder);
    if (!found.count && !found.planned)
        fail("%s holds no results of a study", name);
    return found;
}

static const char *point_key(const result *row) {
    static char key[24];
    (void)snprintf(key, sizeof key, "%zu", row->point);
    return key;
}

static bool continues(const run_results *run, const run_results *shard) {
    for (size_t i = 0; run->count && i < shard->count; i++)
        if (shard->rows[i].fields[STUDY] != run->rows->fields[STUDY] ||
            json_object_get(json_object_get(run->facts, "points"), point_key(&shard->rows[i])))
            return false;
    return true;
}

// Shards of different sizes that ran at once in one folder may both have done a point. The first counts.
static void merge(run_results *run, run_results *shard) {
    run->facts = run->facts ? run->facts : json_deep_copy(shard->facts);
    json_t *points = json_object_get(run->facts, "points");
    if (run->planned || run->count)
        (void)json_array_extend(json_object_get(run->facts, "folders"), json_object_get(shard->facts, "folders"));
    (void)json_object_update(json_object_get(run->facts, "machines"), json_object_get(shard->facts, "machines"));
    run->planned = shard->planned;
    run->rows = reallocate(run->rows, run->count + shard->count, sizeof *run->rows);
    for (size_t i = 0; i < shard->count; i++)
        if (!json_object_get(points, point_key(&shard->rows[i]))) {
            (void)json_object_set_new_nocheck(points, point_key(&shard->rows[i]), json_true());
            run->rows[run->count++] = shard->rows[i];
        }
    free(shard->rows);
    json_decref(shard->facts);
}

static int by_point(const void *a, const void *b) {
    return (((const result *)a)->point > ((const result *)b)->point) -
           (((const result *)a)->point < ((const result *)b)->point);
}

size_t results_read(char *const *folders, size_t folder_count, run_results runs[2]) {
    size_t count = 1;
    runs[0] = runs[1] = (run_results){.count = 0};
    for (size_t i = 0; i < folder_count; i++) {
        run_results shard = read_folder(folders[i]);
        count += !continues(&runs[count - 1], &shard);
        if (count > 2)
            fail("%s begins a third run, and a report compares two. Give the older run's folders first", folders[i]);
        merge(&runs[count - 1], &shard);
    }
    for (size_t i = 0; i < count; i++)
        if (runs[i].rows)
            qsort(runs[i].rows, runs[i].count, sizeof(result), by_point);
    return count;
}

void results_free(run_results *runs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(runs[i].rows);
        json_decref(runs[i].facts);
    }
    json_decref(texts);
}
