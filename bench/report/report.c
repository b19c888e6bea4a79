// volley-bench report: one HTML page that needs no other file.
#include "commands.h"
#include "report/figures.h"
#include "support/output.h"

#include <stdlib.h>
#include <string.h>

// A change counts if the ranges of the two runs' repeats are apart, and the means differ by more than this share.
#define LEAST_CHANGE 0.05

static void add_element(text *page, const char *tag, const char *words) {
    text_char(page, '<');
    text_word(page, tag);
    text_char(page, '>');
    text_markup(page, words ? words : "");
    text_word(page, "</");
    text_word(page, tag);
    text_char(page, '>');
}

static void add_number(text *page, double number) {
    char digits[64] = "";
    if (number > 0)
        (void)snprintf(digits, sizeof digits, "%.*f", number < 100 ? 2 : 0, number);
    add_element(page, "td", digits);
}

static void begin_table(text *page, const char *const *more) {
    text_word(page, "<div class='wide'><table><tr>");
    for (axis which = 0; which < AXIS_COUNT; which++)
        add_element(page, "th", axis_names[which]);
    for (; *more; more++)
        add_element(page, "th", *more);
}

static void begin_row(text *page, const result *row) {
    text_word(page, "</tr>\n<tr>");
    for (axis which = 0; which < AXIS_COUNT; which++)
        add_element(page, "td", row->fields[which]);
}

static void describe_run(const run_results *run, const char *label, text *page) {
    char counts[96];
    size_t skipped = 0, index;
    const char *host;
    json_t *value;
    for (size_t i = 0; i < run->count; i++)
        skipped += !(run->rows[i].mean > 0);
    text_word(page, "<p>");
    add_element(page, "b", label);
    json_array_foreach (json_object_get(run->facts, "folders"), index, value) {
        text_char(page, ' ');
        add_element(page, "code", json_string_value(value));
    }
    (void)snprintf(counts, sizeof counts, ": %zu of %zu points, of which %zu were skipped.</p><ul>", run->count,
                   run->planned, skipped);
    text_word(page, counts);
    json_object_foreach (json_object_get(run->facts, "machines"), host, value) {
        text_word(page, "<li>");
        text_markup(page, host);
        for (const char *const *key = (const char *const[]){"cpu", "best_isa", "compiler", "commit", NULL}; *key;
             key++) {
            text_word(page, " &middot; ");
            add_element(page, "span", json_string_value(json_object_get(value, *key)));
        }
        text_word(page, "</li>");
    }
    text_word(page, "</ul>\n");
}

// Equal texts are one pointer, so their bytes are a key.
static int by_axes(const void *a, const void *b) {
    return memcmp(a, b, AXIS_COUNT * sizeof(const char *));
}

static void write_changes(run_results *before, const run_results *after, text *page) {
    size_t common = 0, changed = 0;
    char summary[256];
    text table = {0};
    qsort(before->rows, before->count, sizeof(result), by_axes);
    begin_table(&table, (const char *const[]){"before_us", "after_us", "after / before", "verdict", NULL});
    for (const result *now = after->rows; now < after->rows + after->count; now++) {
        const result *then = bsearch(now, before->rows, before->count, sizeof(result), by_axes);
        if (!then || !(then->mean > 0) || !(now->mean > 0))
            continue;
        bool slower = now->low > then->high && now->mean > then->mean * (1 + LEAST_CHANGE),
             faster = now->high < then->low && then->mean > now->mean * (1 + LEAST_CHANGE);
        // A peer's answers depend on which of its modes was fastest.
        bool differs = now->fields[HASH] != then->fields[HASH] && now->fields[STUDY] == then->fields[STUDY] &&
                       strncmp(now->fields[ENGINE], "volley", 6) == 0;
        common++;
        if (!slower && !faster && !differs)
            continue;
        changed++;
        begin_row(&table, now);
        add_number(&table, then->mean);
        add_number(&table, now->mean);
        add_number(&table, now->mean / then->mean);
        add_element(&table, "td", differs ? "the answers differ" : slower ? "slower" : "faster");
    }
    (void)snprintf(summary, sizeof summary,
                   "<h2>What changed</h2><p>%zu of the %zu points in common changed beyond the noise: their repeats' "
                   "ranges are apart, and their means differ by over %.0f%%.</p>\n",
                   changed, common, 100 * LEAST_CHANGE);
    text_word(page, summary);
    text_word(&table, "</tr></table></div>\n");
    text_bytes(page, table.data, changed ? table.length : 0);
    free(table.data);
}

static void write_points(const run_results *run, text *page) {
    text_word(page, "<h2>All points</h2>");
    begin_table(page, (const char *const[]){"median_us", "p99_us", "mean_us", "low_us", "high_us",
                                            "answers, or why skipped", NULL});
    for (const result *row = run->rows; row < run->rows + run->count; row++) {
        const double times[] = {row->median, row->p99, row->mean, row->low, row->high};
        begin_row(page, row);
        for (size_t i = 0; i < sizeof times / sizeof *times; i++)
            add_number(page, times[i]);
        add_element(page, "td", row->fields[row->mean > 0 ? HASH : REASON]);
    }
    text_word(page, "</tr></table></div>\n");
}

static int run(const command *command, int argc, char **argv) {
    const char *output = NULL;
    int folder_count =
        parse_arguments(command, argc, argv,
                        (const option[]){{"-o", .value = &output}, {"--output", .value = &output}, {0}}, NULL, 1, argc);
    run_results runs[2];
    size_t count = results_read(argv, (size_t)folder_count, runs);
    const run_results *latest = &runs[count - 1];
    const char *name = json_string_value(json_object_get(latest->facts, "name"));
    name = name && *name ? name : "Volley study";
    text page = {0};
    text_word(&page, "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'><meta name='viewport' "
                     "content='width=device-width'>");
    add_element(&page, "title", name);
    text_word(
        &page,
        "<style>body{font:15px sans-serif;max-width:1200px;margin:2em auto;padding:0 1em;background:white;color:#222}"
        "figure{display:inline-block;vertical-align:top;width:560px;max-width:100%;margin:0 1em 1em "
        "0}figcaption{font-size:13px}svg{max-width:100%;height:auto}"
        ".wide{overflow-x:auto}table{border-collapse:collapse;font-size:13px}td,th{padding:2px "
        "6px;text-align:right;white-space:nowrap}"
        "td:last-child{white-space:normal}tr:nth-child(even){background:#f2f2f2}</style></head><body>\n");
    add_element(&page, "h1", name);
    for (size_t i = 0; i < count; i++)
        describe_run(&runs[i], count == 1 ? "Results" : i ? "After" : "Before", &page);
    text_word(&page, "<p>A time is the median of the repeats' means, and an error bar runs from the fastest repeat to "
                     "the slowest.</p>\n");
    if (count == 2)
        write_changes(&runs[0], latest, &page);
    figures_write(latest, &page);
    write_points(latest, &page);
    text_word(&page, "</body></html>\n");
    (void)output_open(output);
    output_write(page.data, page.length);
    output_close();
    free(page.data);
    results_free(runs, count);
    return 0;
}

const command report_command = {
    "report", "Turn a study's results into one HTML page",
    "Usage: volley-bench report DIR... [-o FILE.html]\n\n"
    "Folders of one study with no point in common are shards, and are merged. A folder that repeats points, or is of\n"
    "another study, begins a second run: the page then charts that one, and lists what changed. It needs gnuplot.\n\n"
    "Example:\n  volley-bench report before after -o report.html\n",
    run};
