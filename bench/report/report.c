// volley-bench report: one HTML page that needs no other file.
#include "commands.h"
#include "report/changes.h"
#include "report/figures.h"
#include "support/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static void add_change(text *page, const change *shown) {
    char interval[96];
    (void)snprintf(interval, sizeof interval, "%.2f to %.2f", shown->low, shown->high);
    add_number(page, shown->ratio);
    add_element(page, "td", isfinite(shown->high) ? interval : "");
    add_element(page, "td", (const char *const[]){"", "faster", "slower", "the answers differ"}[shown->verdict]);
}

static void write_groups(const changes *found, text *page) {
    if (found->count == found->point_count)
        return;
    text_word(page, "<table><tr><th>engine</th><th>workload</th><th>points</th><th>after / "
                    "before</th><th>interval</th><th>verdict</th>");
    for (const change *each = found->items + found->point_count; each < found->items + found->count; each++) {
        text_word(page, "</tr>\n<tr>");
        add_element(page, "td", each->row->fields[ENGINE]);
        add_element(page, "td", each->of_all_workloads ? "all" : each->row->fields[WORKLOAD]);
        text_word(page, "<td>");
        text_integer(page, (int64_t)each->point_count);
        text_word(page, "</td>");
        add_change(page, each);
    }
    text_word(page, "</tr></table>\n");
}

// Returns whether Volley got slower, or gave other answers.
static bool write_changes(run_results *before, const run_results *after, text *page) {
    changes found = changes_find(before, after);
    size_t changed[2] = {0, 0};
    bool is_worse = false;
    for (size_t i = 0; i < found.count; i++) {
        changed[i >= found.point_count] += found.items[i].verdict != UNCHANGED;
        is_worse |= found.items[i].verdict >= SLOWER && is_volley(found.items[i].row->fields[ENGINE]);
    }
    char summary[512];
    (void)snprintf(summary, sizeof summary,
                   "<h2>What changed</h2><p>%zu of the %zu points in common changed beyond the noise, and %zu of %zu "
                   "groups of them. "
                   "The intervals hold together with %.0f%% confidence, and a change counts if all of its interval is "
                   "past %.0f%%.</p>\n",
                   changed[0], found.point_count, changed[1], found.count - found.point_count, 100 * (1 - FALSE_ALARM),
                   100 * LEAST_CHANGE);
    text_word(page, summary);
    (void)snprintf(summary, sizeof summary,
                   "<p>A fixed yardstick took %.2f times as long in the later run. That is the machine's own drift, "
                   "and the ratios are divided by it.</p>\n",
                   found.drift);
    text_word(page, found.drift > 0 ? summary
                                    : "<p>The runs have no yardstick in common, so the ratios include any change of "
                                      "the machine. If the peers changed too, the machine did.</p>\n");
    write_groups(&found, page);
    text_word(page,
              changed[0] ? "<details open><summary>Each point</summary>" : "<details><summary>Each point</summary>");
    begin_table(page, (const char *const[]){"before_us", "after_us", "after / before", "interval", "verdict", NULL});
    for (int is_same = 0; is_same < 2; is_same++)
        for (const change *each = found.items; each < found.items + found.point_count; each++)
            if ((each->verdict == UNCHANGED) == is_same) {
                begin_row(page, each->row);
                add_number(page, each->before);
                add_number(page, each->after);
                add_change(page, each);
            }
    text_word(page, "</tr></table></div></details>\n");
    free(found.items);
    return is_worse;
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
    bool fails_if_slower = false;
    int folder_count = parse_arguments(command, argc, argv,
                                       (const option[]){{"-o", .value = &output},
                                                        {"--output", .value = &output},
                                                        {"--fail-if-slower", .flag = &fails_if_slower},
                                                        {0}},
                                       NULL, 1, argc);
    run_results runs[2];
    size_t count = results_read(argv, (size_t)folder_count, runs);
    if (fails_if_slower && count < 2)
        fail("--fail-if-slower needs two runs, the older first");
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
    text_word(
        &page,
        "<p>In the charts, a time is the median of the repeats' means, and its bar runs from the fastest repeat to "
        "the slowest. A ratio's bar is its 95% confidence interval.</p>\n");
    bool is_worse = count == 2 && write_changes(&runs[0], latest, &page);
    figures_write(latest, &page);
    write_points(latest, &page);
    text_word(&page, "</body></html>\n");
    (void)output_open(output);
    output_write(page.data, page.length);
    output_close();
    free(page.data);
    results_free(runs, count);
    if (is_worse && fails_if_slower)
        fail("Volley is slower in the later run, or its answers differ; the report says where");
    return 0;
}

const command report_command = {
    "report", "Turn a study's results into one HTML page",
    "Usage: volley-bench report DIR... [-o FILE.html] [--fail-if-slower]\n\n"
    "Folders of one study with no point in common are shards, and are merged. A folder that repeats points, or is of\n"
    "another study, begins a second run: the page then charts that one, and lists what changed. It needs gnuplot.\n\n"
    "  --fail-if-slower  Exit with 1 if Volley got slower beyond the noise, or its answers differ\n\n"
    "Example:\n  volley-bench report before after -o report.html\n",
    run};
