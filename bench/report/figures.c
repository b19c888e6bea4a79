#include "report/figures.h"
#include "report/chart.h"
#include "statistics.h"
#include "support/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIGURES = 24 };

typedef enum measure { SPEED_UP, EFFICIENCY, FRAME_TIME, REQUEST_TIME, PEER_RATIO } measure;

typedef struct section {
    const char *title, *remark;
    axis x;
    measure measure;
} section;

static const section sections[] = {
    {"Ratios to the peers", "The peer's fastest mode over Volley: above 1, Volley is faster.", WORKLOAD, PEER_RATIO},
    {"Strong scaling", "The largest batch, on more threads. The dashed line is ideal.", THREADS, SPEED_UP},
    {"Weak scaling", "The batch grows with the threads. The dashed line is ideal.", THREADS, EFFICIENCY},
    {"Cost against object count", "Moving the objects and committing is included.", OBJECTS, FRAME_TIME},
    {"Cost against batch size", "", BATCH, REQUEST_TIME},
    {"Instruction sets", "", ISA, REQUEST_TIME},
    {"Cost against move length", "", MOVE_LENGTH, REQUEST_TIME},
    {"Cost against sector count", "", SECTORS, REQUEST_TIME}};

static const char *const measure_labels[] = {"speed-up", "efficiency", "microseconds a frame", "nanoseconds a request",
                                             "times as fast"};

typedef struct figure {
    const section *section;
    const result *first, *end; // The rows of its level and workload; for ratios, of its level
    const result *base;
    uint32_t held; // A bit for each axis
} figure;

static double number_in(const result *row, axis which) {
    return strtod(row->fields[which], NULL);
}

static bool agree(const result *a, const result *b, uint32_t axes) {
    for (axis which = 0; which < AXIS_COUNT; which++)
        if (axes >> which & 1 && a->fields[which] != b->fields[which])
            return false;
    return true;
}

static const result *find(const figure *self, const result *like, uint32_t axes) {
    for (const result *row = self->first; row < self->end; row++)
        if (row->mean > 0 && agree(row, like, axes))
            return row;
    return NULL;
}

// With its 95% confidence interval.
static mark quotient(const result *row, axis x, const result *above, const result *below) {
    double ratio = above->mean / below->mean,
           reach =
               row->repeats > 1 ? exp(student_t(0.05, 2 * row->repeats - 2) * hypot(above->error, below->error)) : 1;
    return (mark){0, row->fields[x], ratio, ratio / reach, ratio * reach};
}

// False if the row has no place in the figure.
static bool mark_row(const figure *self, const result *row, mark *made) {
    const uint32_t all = (1u << AXIS_COUNT) - 1;
    axis x = self->section->x;
    result wanted = *row;
    const result *other;
    switch (self->section->measure) {
    case PEER_RATIO:
        for (other = row; other > self->first && agree(other - 1, row, all >> 1);)
            other--;
        while (other < self->end && agree(other, row, all >> 1) && strcmp(other->fields[ENGINE], "volley") != 0)
            other++;
        if (is_volley(row->fields[ENGINE]) || other == self->end || !agree(other, row, all >> 1) ||
            !(other->mean > 0) || other->fields[CPU] != row->fields[CPU] ||
            find(self, row, 1u << WORKLOAD | 1u << ENGINE) != row)
            return false;
        *made = quotient(row, x, row, other);
        return true;
    case EFFICIENCY:
    case SPEED_UP:
        wanted.fields[THREADS] = self->base->fields[THREADS];
        wanted.fields[BATCH] = self->base->fields[BATCH];
        other = find(self, &wanted, all);
        if (!other || (self->section->measure == EFFICIENCY && number_in(row, BATCH) * number_in(other, THREADS) !=
                                                                   number_in(other, BATCH) * number_in(row, THREADS)))
            return false;
        *made = quotient(row, x, other, row);
        return true;
    default: {
        double unit = self->section->measure == FRAME_TIME ? 1 : 1000 / number_in(row, BATCH);
        *made = (mark){0, row->fields[x], row->mean * unit, row->low * unit, row->high * unit};
        return true;
    }
    }
}

static void choose_base(figure *self) {
    measure kind = self->section->measure;
    self->held = kind == PEER_RATIO ? 0 : ((1u << AXIS_COUNT) - 1) & ~(1u << self->section->x | 1u << ENGINE);
    self->base = find(self, self->first, 0);
    if (kind != SPEED_UP && kind != EFFICIENCY)
        return;
    self->held &= ~(1u << PINNING | (kind == EFFICIENCY ? 1u << BATCH : 0));
    for (const result *row = self->first; self->base && row < self->end; row++) {
        double more = (number_in(row, BATCH) - number_in(self->base, BATCH)) * (kind == SPEED_UP ? 1 : -1);
        if (row->mean > 0 && agree(row, self->base, self->held & ~(1u << BATCH)) &&
            (more > 0 || (more == 0 && number_in(row, THREADS) < number_in(self->base, THREADS))))
            self->base = row;
    }
}

static int by_x(const void *a, const void *b) {
    double difference = strtod(((const mark *)a)->x, NULL) - strtod(((const mark *)b)->x, NULL);
    return (difference > 0) - (difference < 0);
}

static void write_caption(const figure *self, text *page) {
    text_word(page, "<figcaption><b>");
    text_markup(page, self->base->fields[LEVEL]);
    text_word(page, self->held ? ", " : "");
    text_markup(page, self->held ? self->base->fields[WORKLOAD] : "");
    text_word(page, "</b>");
    for (axis which = OBJECTS; which < AXIS_COUNT; which++)
        if (self->held >> which & 1 && *self->base->fields[which]) {
            text_word(page, " &middot; ");
            text_word(page, axis_names[which]);
            text_word(page, "&nbsp;");
            text_markup(page, self->base->fields[which]);
        }
    text_word(page, self->held ? "</figcaption>" : " &middot; each workload's first point with a peer</figcaption>");
}

// False if there is nothing to show.
static bool write_figure(figure *self, text *page) {
    static chart drawn;
    measure kind = self->section->measure;
    axis x = self->section->x;
    char guide[64] = "1";
    choose_base(self);
    if (!self->base)
        return false;
    if (kind == SPEED_UP)
        (void)snprintf(guide, sizeof guide, "x / %.1f", number_in(self->base, THREADS));
    drawn = (chart){axis_names[x], measure_labels[kind], x == ISA || x == WORKLOAD, x != THREADS,
                    kind == FRAME_TIME || kind == REQUEST_TIME ? NULL : guide};
    bool varies = false;
    for (const result *row = self->first; row < self->end; row++) {
        mark made;
        char series[96];
        if (!(row->mean > 0) || !agree(row, self->base, self->held) || !mark_row(self, row, &made))
            continue;
        bool pinned = x == THREADS && strcmp(row->fields[PINNING], "none") != 0;
        (void)snprintf(series, sizeof series, "%s%s%s", row->fields[ENGINE], pinned ? ", " : "",
                       pinned ? row->fields[PINNING] : "");
        chart_add(&drawn, series, made);
        varies |= kind == PEER_RATIO || made.x != drawn.marks->x;
    }
    if (!varies)
        return false;
    if (!drawn.has_categories)
        qsort(drawn.marks, drawn.mark_count, sizeof *drawn.marks, by_x);
    text_word(page, "<figure>");
    write_caption(self, page);
    chart_draw(&drawn, page);
    text_word(page, "</figure>\n");
    return true;
}

void figures_write(const run_results *run, text *page) {
    for (const section *each = sections; each < sections + sizeof sections / sizeof *sections; each++) {
        size_t start = page->length, shown = 0;
        text_word(page, "<h2>");
        text_word(page, each->title);
        text_word(page, "</h2><p>");
        text_word(page, each->remark);
        text_word(page, "</p>\n");
        figure next = {each, .end = run->rows};
        while (next.end < run->rows + run->count && shown < MAX_FIGURES) {
            for (next.first = next.end;
                 next.end < run->rows + run->count &&
                 agree(next.end, next.first, each->measure == PEER_RATIO ? 1u << LEVEL : 1u << LEVEL | 1u << WORKLOAD);)
                next.end++;
            shown += write_figure(&next, page);
        }
        if (next.end < run->rows + run->count)
            text_word(page, "<p>The other levels and workloads are only in the table.</p>\n");
        page->length = shown ? page->length : start;
    }
}
