// Times are compared as logarithms, and every interval is widened for the number of comparisons (Bonferroni).
//
// A point's error is its own, or that of the runs as a whole if that is greater, since a few repeats can agree by luck.
// They can also all fall in a busy spell, so its interval is at least as wide as the spells that the runs show.
//
// A group's ratio is the trimmed mean of its points' (Tukey and McLaughlin, 1963), which shows a small change that they
// share. The machine's own drift is such a change, so it is measured by a yardstick and taken out.
#include "report/changes.h"
#include "statistics.h"
#include "support/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_GROUP = 4, MOST_DEGREES = 30, TRIMMED_ONE_IN = 8 };

// A spell is the most that a point's slowest repeat took over its fastest. Past this it was a stall, which hits only
// one.
#define LONGEST_SPELL 3.0

// An engine feels the machine's drift more or less than the yardstick does, so a share of it widens every interval. The
// yardstick is like Volley's work. The peers do less in a cycle, and feel about half as much.
#define DRIFT_DOUBT 0.2
#define PEERS_DRIFT_DOUBT 0.5

// Equal texts are one pointer, so their bytes are a key.
static int by_axes(const void *a, const void *b) {
    return memcmp(a, b, AXIS_COUNT * sizeof(const char *));
}

static const result *earlier_row(const run_results *before, const result *now) {
    const result *then = before->count ? bsearch(now, before->rows, before->count, sizeof(result), by_axes) : NULL;
    return then && then->low > 0 && now->low > 0 ? then : NULL;
}

// Another kind of processor is what the user is comparing, and no drift.
static double find_drift(const run_results *before, const run_results *after) {
    double sum = 0, count = 0;
    for (const result *now = after->rows; now < after->rows + after->count; now++) {
        const result *then = earlier_row(before, now);
        if (then && (!(then->yardstick > 0 && now->yardstick > 0) || then->fields[CPU] != now->fields[CPU]))
            return 0;
        sum += then ? log(now->yardstick / then->yardstick) : 0;
        count += then != NULL;
    }
    return count > 0 ? exp(sum / count) : 0;
}

// Until the comparisons have been counted, `low` holds a change's standard error and `high` its degrees of freedom.
static void match_points(changes *self, const run_results *before, const run_results *after) {
    double squares = 0, degrees = 0;
    for (const result *now = after->rows; now < after->rows + after->count; now++) {
        const result *then = earlier_row(before, now);
        if (!then)
            continue;
        bool has_best = then->best > 0 && now->best > 0;
        // A peer's answers depend on which of its modes was fastest.
        bool differs = now->fields[HASH] != then->fields[HASH] && *now->fields[HASH] && *then->fields[HASH] &&
                       now->fields[STUDY] == then->fields[STUDY] && is_volley(now->fields[ENGINE]);
        change *made = &self->items[self->count++];
        *made = (change){now,
                         1,
                         false,
                         has_best ? then->best : then->low,
                         has_best ? now->best : now->low,
                         .low = hypot(then->error, now->error),
                         .verdict = differs ? ANSWERS_DIFFER : UNCHANGED};
        made->ratio = made->after / made->before / (self->drift > 0 ? self->drift : 1);
        squares += made->low * made->low;
        degrees += (double)(then->repeats + now->repeats - 2);
    }
    self->point_count = self->count;
    for (change *each = self->items; each < self->items + self->count; each++) {
        each->low = fmax(each->low, sqrt(squares / (double)self->count));
        each->high = fmin(degrees, MOST_DEGREES);
    }
}

static double busy_spell(const run_results *run) {
    double spell = 1;
    for (const result *each = run->rows; each < run->rows + run->count; each++)
        spell = each->high < LONGEST_SPELL * each->low ? fmax(spell, each->high / each->low) : spell;
    return spell;
}

static bool is_in(const change *group, const result *row) {
    return row->fields[ENGINE] == group->row->fields[ENGINE] &&
           (group->of_all_workloads || row->fields[WORKLOAD] == group->row->fields[WORKLOAD]);
}

static void add_group(changes *self, change group, double *ratios) {
    size_t of_engine = 0;
    for (const change *each = self->items + self->point_count; each < self->items + self->count; each++)
        if (each->of_all_workloads == group.of_all_workloads && is_in(each, group.row))
            return;
    for (const change *each = self->items; each < self->items + self->point_count; each++) {
        of_engine += each->row->fields[ENGINE] == group.row->fields[ENGINE];
        if (is_in(&group, each->row))
            ratios[group.point_count++] = each->ratio;
    }
    size_t count = group.point_count, trimmed = count / TRIMMED_ONE_IN, kept = count - 2 * trimmed;
    double sum = 0;
    (void)quantile(ratios, count, 0);
    for (size_t i = trimmed; i < trimmed + kept; i++)
        sum += log(ratios[i]);
    for (size_t i = 0; i < count; i++)
        ratios[i] = fmin(fmax(ratios[i], ratios[trimmed]), ratios[count - 1 - trimmed]);
    group.ratio = exp(sum / (double)kept);
    group.low = log_deviation(ratios, count) * sqrt((double)count) / (double)kept;
    group.high = (double)kept - 1;
    if (group.point_count >= LEAST_GROUP && (group.of_all_workloads || group.point_count < of_engine))
        self->items[self->count++] = group;
}

changes changes_find(run_results *before, const run_results *after) {
    changes found = {allocate(2 * after->count, sizeof(change))};
    double *ratios = allocate(after->count, sizeof *ratios), t = 0, degrees = -1;
    double spell = fmax(busy_spell(before), busy_spell(after));
    if (before->count)
        qsort(before->rows, before->count, sizeof(result), by_axes);
    found.drift = find_drift(before, after);
    double drift = found.drift > 0 ? fabs(log(found.drift)) : 0;
    match_points(&found, before, after);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < found.point_count; i++)
            add_group(&found, (change){found.items[i].row, .of_all_workloads = pass == 0}, ratios);
    for (change *each = found.items; each < found.items + found.count; each++) {
        if (each->high != degrees)
            t = student_t(FALSE_ALARM / (double)found.count, (size_t)(degrees = each->high));
        double doubt = exp(drift * (is_volley(each->row->fields[ENGINE]) ? DRIFT_DOUBT : PEERS_DRIFT_DOUBT));
        double reach = degrees > 0 ? doubt * fmax(exp(t * each->low), each->point_count == 1 ? spell : 1) : INFINITY;
        each->low = each->ratio / reach;
        each->high = each->ratio * reach;
        if (!each->verdict)
            each->verdict = each->low > 1 + LEAST_CHANGE          ? SLOWER
                            : each->high < 1 / (1 + LEAST_CHANGE) ? FASTER
                                                                  : UNCHANGED;
    }
    free(ratios);
    return found;
}
