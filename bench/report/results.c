#include "report/results.h"
#include "study/journal.h"
#include "support/table.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    NUMBER_COUNT = 5,
    FIRST_FIELD = 1,
    FIRST_NUMBER = FIRST_FIELD + FIELD_COUNT,
    COLUMN_COUNT = FIRST_NUMBER + NUMBER_COUNT
};

static json_t *texts;

static const char *interned(const char *bytes, size_t length) {
    texts = texts ? texts : json_object();
    if (!json_object_getn(texts, bytes, length) &&
        json_object_setn_new_nocheck(texts, bytes, length, json_stringn_nocheck(bytes, length)) != 0)
        fail("out of memory");
    return json_string_value(json_object_getn(texts, bytes, length));
}

static void add_row(run_results *into, const row *at) {
    if (!(into->count & (into->count - 1)))
        into->rows = reallocate(into->rows, 2 * into->count + 1, sizeof *into->rows);
    result *next = &into->rows[into->count++];
    double *numbers[NUMBER_COUNT] = {&next->median, &next->p99, &next->mean, &next->low, &next->high};
    for (uint32_t i = 0; i < FIELD_COUNT; i++)
        next->fields[i] = interned(row_text(at, FIRST_FIELD + i), row_cell(at, FIRST_FIELD + i).length);
    for (uint32_t i = 0; i < NUMBER_COUNT; i++)
        *numbers[i] = row_number(at, FIRST_NUMBER + i, 0);
}

// A study may have been killed in the middle of its last row.
static bool ends_whole(const char *path) {
    FILE *file = fopen(path, "rb");
    bool whole = file && fseek(file, -1, SEEK_END) == 0 && fgetc(file) == '\n';
    if (file)
        (void)fclose(file);
    return whole;
}

static void read_rows(run_results *into, const char *path) {
    const char *names[COLUMN_COUNT] = {"id",        [FIRST_FIELD + STUDY] = "study",
                                       "point",     "status",
                                       "reason",    "answers_hash",
                                       "cpu",       "commit",
                                       "median_us", "p99_us",
                                       "mean_us",   "low_us",
                                       "high_us"};
    memcpy(names + FIRST_FIELD, axis_names, sizeof axis_names);
    table file;
    rows block = {.count = 0};
    char fault[FAULT_BYTES] = "";
    size_t before = into->count;
    table_open(&file, path, (table_layout){names, COLUMN_COUNT, FIRST_FIELD + ENGINE, .expects_others = true});
    while (table_read(&file, &block))
        for (row at = {&file, &block, 0, fault}; at.index < block.count; at.index++) {
            if (*fault)
                fail("%s", fault);
            add_row(into, &at);
        }
    if (into->count > before && !ends_whole(path))
        into->count--;
    else if (*fault)
        fail("%s", fault);
    rows_free(&block);
    table_close(&file);
}

static run_results read_folder(const char *name) {
    run_results found = {.facts = json_pack("{s[] s{} s{}}", "folders", "machines", "points")};
    DIR *folder = opendir(name);
    if (!folder)
        fail("%s: %s", name, strerror(errno));
    (void)json_array_append_new(json_object_get(found.facts, "folders"), json_string_nocheck(name));
    for (const struct dirent *each; (each = readdir(folder));) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/%s", name, each->d_name);
        json_t *record = strstr(each->d_name, ".json") ? json_load_file(path, 0, NULL) : NULL;
        if (is_results_file(each->d_name))
            read_rows(&found, path);
        if (strcmp(each->d_name, "plan.json") == 0) {
            found.planned = (size_t)json_integer_value(json_object_get(record, "points"));
            (void)json_object_set(found.facts, "name", json_object_get(json_object_get(record, "study"), "name"));
        }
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

static bool continues(const run_results *run, const run_results *shard) {
    for (size_t i = 0; run->count && i < shard->count; i++)
        if (shard->rows[i].fields[STUDY] != run->rows->fields[STUDY] ||
            json_object_get(json_object_get(run->facts, "points"), shard->rows[i].fields[POINT]))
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
        if (!json_object_get(points, shard->rows[i].fields[POINT])) {
            (void)json_object_set_new_nocheck(points, shard->rows[i].fields[POINT], json_true());
            run->rows[run->count++] = shard->rows[i];
        }
    free(shard->rows);
    json_decref(shard->facts);
}

static int by_point(const void *a, const void *b) {
    double difference =
        strtod(((const result *)a)->fields[POINT], NULL) - strtod(((const result *)b)->fields[POINT], NULL);
    return (difference > 0) - (difference < 0);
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
